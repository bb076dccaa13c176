//! What a run found and used on each target, and what has changed since the run before.

use indexmap::{IndexMap, IndexSet};
use maud::{Markup, html};

use super::parts;
use crate::base::text::{count, printable};
use crate::model::record::TargetRecord;
use crate::store::history::summary::Summary;
use crate::store::history::timeline::Entry;

fn headings<'a>(first: &'a str, summary: &'a Summary) -> Vec<&'a str> {
    [first]
        .into_iter()
        .chain(summary.targets.iter().map(|target| target.name.as_str()))
        .collect()
}

pub fn dependencies(summary: &Summary) -> Markup {
    let all = || {
        summary
            .targets
            .iter()
            .flat_map(|target| &target.dependencies)
    };
    // LLVM's own files look for much that no target has and the project never asks for.
    let names: IndexSet<&String> = all()
        .filter(|each| each.found || each.location.is_some())
        .map(|each| &each.name)
        .collect();
    let rows = html! {
        @for name in &names {
            tr {
                th scope="row" { (printable(name)) }
                @for target in &summary.targets {
                    td { @match target.dependencies.iter().find(|each| each.name == **name) {
                        Some(found) if found.found => {
                            span.text-good { "✓ " } (printable(found.version.as_deref().unwrap_or("found")))
                        }
                        Some(_) => span.text-bad { "✕ missing" },
                        None => span.muted { "not looked for" },
                    } }
                }
            }
        }
    };
    html! {
        section id="dependencies" {
            h2 { "Dependencies" }
            @if names.is_empty() { p.muted { "The build looked for none, and the configuration requires none." } }
            @else { (parts::table("Dependencies by target", &headings("Dependency", summary), &rows)) }
        }
    }
}

/// Each name with its version, and whether it is shown even if it has not changed.
fn versions<'a>(samebits: &'a str, target: &'a TargetRecord) -> IndexMap<&'a str, (&'a str, bool)> {
    let tools = [
        ("compiler", &target.compiler),
        ("LLVM", &target.llvm),
        ("QEMU", &target.qemu),
    ];
    let tools = tools
        .into_iter()
        .filter_map(|(name, version)| Some((name, (version.as_deref()?, true))));
    let found = target
        .dependencies
        .iter()
        .filter_map(|each| Some((each.name.as_str(), (each.version.as_deref()?, false))));
    let packages = target.packages.iter().map(|(name, version)| {
        (
            name.as_str(),
            (version.as_str(), target.named_packages.contains(name)),
        )
    });
    let mut all = IndexMap::from([("samebits", (samebits, true))]);
    tools
        .chain(packages)
        .chain(found)
        .for_each(|(name, version)| _ = all.entry(name).or_insert(version));
    all
}

pub fn used(summary: &Summary, before: Option<(&Entry, &Summary)>) -> Markup {
    let old = |target: &TargetRecord| {
        let (_, summary) = before?;
        Some(versions(
            &summary.samebits,
            summary
                .targets
                .iter()
                .find(|other| other.name == target.name)?,
        ))
    };
    let columns: Vec<_> = summary
        .targets
        .iter()
        .map(|target| (versions(&summary.samebits, target), old(target)))
        .collect();
    let was = |column: usize, name: &str| {
        let (now, old) = &columns[column];
        old.as_ref()?
            .get(name)
            .map(|(version, _)| *version)
            .filter(|old| now.get(name).is_some_and(|(version, _)| version != old))
    };
    let names: IndexSet<&str> = columns
        .iter()
        .flat_map(|(now, _)| now.keys().copied())
        .collect();
    let has_changed = |name: &str| (0..columns.len()).any(|column| was(column, name).is_some());
    let is_notable = |name: &&str| {
        has_changed(name)
            || columns
                .iter()
                .any(|(now, _)| now.get(name).is_some_and(|(_, is_shown)| *is_shown))
    };
    let (notable, rest): (Vec<&str>, Vec<&str>) = names.iter().copied().partition(is_notable);
    let table = |label: &str, names: &[&str]| {
        let rows = html! {
            @for name in names {
                tr {
                    th scope="row" { (printable(name)) @if has_changed(name) { " " span.pill.wary { "changed" } } }
                    @for (column, (now, _)) in columns.iter().enumerate() {
                        td { (printable(now.get(name).map_or("–", |(version, _)| version)))
                            @if let Some(old) = was(column, name) { br; span.muted { "was " (printable(old)) } } }
                    }
                }
            }
        };
        parts::table(label, &headings("What", summary), &rows)
    };
    let changed = names.iter().filter(|name| has_changed(name)).count();
    html! {
        section id="versions" {
            h2 { "Versions" }
            @if let Some((entry, _)) = before {
                p.muted {
                    @if changed == 0 { "None has" } @else { (changed) } " changed since " (parts::commit(entry)) "."
                }
            }
            (table("Versions", &notable))
            @if !rest.is_empty() {
                details { summary { (count(rest.len(), "other")) } (table("Other versions", &rest)) }
            }
        }
    }
}
