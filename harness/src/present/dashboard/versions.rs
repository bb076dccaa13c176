//! Two tables on a run's page in the dashboard: the dependencies that each target found, and the
//! versions that it used. They show whether a new failure came with a change of toolchain.

use indexmap::{IndexMap, IndexSet};
use maud::{Markup, html};

use super::parts;
use crate::base::text::{count, printable};
use crate::model::record::TargetRecord;
use crate::store::history::summary::Summary;

/// The run before the page's own, whose versions it is compared with.
pub struct Previous {
    /// A link to it.
    pub link: Markup,
    pub summary: Summary,
}

/// One target's versions, by the name of the tool, package or dependency.
type Versions<'a> = IndexMap<&'a str, Version<'a>>;

struct Version<'a> {
    number: &'a str,
    /// A tool, or a package that the configuration names. Others are folded away until they change.
    is_prominent: bool,
}

/// One target's versions, in this run and in the previous one.
struct Column<'a> {
    target: &'a str,
    now: Versions<'a>,
    before: Versions<'a>,
}

pub fn dependencies_section(summary: &Summary) -> Markup {
    // LLVM's own CMake files look for much that no target has. So a missing dependency is listed
    // only if it has a `location`: the line at which the project itself asks for it.
    let names: IndexSet<&str> = summary
        .targets
        .iter()
        .flat_map(|target| &target.dependencies)
        .filter(|dependency| dependency.found || dependency.location.is_some())
        .map(|dependency| dependency.name.as_str())
        .collect();
    let rows = html! {
        @for name in &names {
            tr {
                th scope="row" { (printable(name)) }
                @for target in &summary.targets { td data-label=(printable(&target.name)) { (dependency_on(target, name)) } }
            }
        }
    };
    html! {
        section.stacks.by-target id="dependencies" {
            h2 { "Dependencies" }
            @if names.is_empty() {
                p.muted { "The build looked for none, and the configuration requires none." }
            } @else {
                (parts::table("Dependencies by target", &headings("Dependency", summary), &rows))
            }
        }
    }
}

fn dependency_on(target: &TargetRecord, name: &str) -> Markup {
    let mut dependencies = target.dependencies.iter();
    match dependencies.find(|dependency| dependency.name == name) {
        Some(dependency) if dependency.found => {
            let version = dependency.version.as_deref().unwrap_or("found");
            html! { span.text-good { "✓ " } (printable(version)) }
        }
        Some(_) => html! { span.text-bad { "✕ missing" } },
        None => html! { span.muted { "not looked for" } },
    }
}

fn headings<'a>(first: &'a str, summary: &'a Summary) -> Vec<&'a str> {
    let mut headings = vec![first];
    headings.extend(summary.targets.iter().map(|target| target.name.as_str()));
    headings
}

pub fn section(summary: &Summary, previous: Option<Previous>) -> Markup {
    let columns: Vec<Column<'_>> = summary
        .targets
        .iter()
        .map(|target| Column::new(summary, target, previous.as_ref()))
        .collect();
    let names: IndexSet<&str> = columns
        .iter()
        .flat_map(|column| column.now.keys().copied())
        .collect();
    let changed = names
        .iter()
        .filter(|name| has_changed(&columns, name))
        .count();
    let (shown, folded): (Vec<&str>, Vec<&str>) = names
        .into_iter()
        .partition(|name| has_changed(&columns, name) || is_prominent(&columns, name));
    let headings = headings("What", summary);
    html! {
        section.stacks.by-target id="versions" {
            h2 { "Versions" }
            @if let Some(previous) = &previous {
                p.muted {
                    @if changed == 0 { "None has" } @else { (changed) }
                    " changed since " (previous.link) "."
                }
            }
            (parts::table("Versions", &headings, &version_rows(&columns, &shown)))
            @if !folded.is_empty() {
                details {
                    summary { (count(folded.len(), "other")) }
                    (parts::table("Other versions", &headings, &version_rows(&columns, &folded)))
                }
            }
        }
    }
}

fn has_changed(columns: &[Column<'_>], name: &str) -> bool {
    columns.iter().any(|column| column.replaced(name).is_some())
}

fn is_prominent(columns: &[Column<'_>], name: &str) -> bool {
    let mut versions = columns.iter().filter_map(|column| column.now.get(name));
    versions.any(|version| version.is_prominent)
}

fn version_rows(columns: &[Column<'_>], names: &[&str]) -> Markup {
    html! {
        @for name in names {
            tr {
                th scope="row" {
                    (printable(name))
                    @if has_changed(columns, name) { " " span.pill.wary { "changed" } }
                }
                @for column in columns {
                    td data-label=(printable(column.target)) {
                        (printable(column.now.get(name).map_or("–", |version| version.number)))
                        @if let Some(old) = column.replaced(name) {
                            br;
                            span.muted { "was " (printable(old)) }
                        }
                    }
                }
            }
        }
    }
}

impl<'a> Column<'a> {
    fn new(summary: &'a Summary, target: &'a TargetRecord, previous: Option<&'a Previous>) -> Self {
        let mut before = Versions::new();
        if let Some(Previous { summary, .. }) = previous
            && let Some(same) = summary.targets.iter().find(|old| old.name == target.name)
        {
            before = versions_on(same, &summary.samebits);
        }
        Self {
            target: &target.name,
            now: versions_on(target, &summary.samebits),
            before,
        }
    }

    /// The previous version of `name`, if the target has another now.
    fn replaced(&self, name: &str) -> Option<&'a str> {
        let old = self.before.get(name)?.number;
        let new = self.now.get(name)?.number;
        if old == new { None } else { Some(old) }
    }
}

/// Where two things have one name, the first counts.
fn versions_on<'a>(target: &'a TargetRecord, samebits: &'a str) -> Versions<'a> {
    let mut versions = Versions::new();
    let tools = [
        ("samebits", Some(samebits)),
        ("compiler", target.compiler.as_deref()),
        ("LLVM", target.llvm.as_deref()),
        ("QEMU", target.qemu.as_deref()),
    ];
    for (name, number) in tools {
        if let Some(number) = number {
            versions.entry(name).or_insert(Version {
                number,
                is_prominent: true,
            });
        }
    }
    for (name, number) in &target.packages {
        versions.entry(name).or_insert(Version {
            number,
            is_prominent: target.named_packages.contains(name),
        });
    }
    for dependency in &target.dependencies {
        if let Some(number) = &dependency.version {
            versions.entry(&dependency.name).or_insert(Version {
                number,
                is_prominent: false,
            });
        }
    }
    versions
}
