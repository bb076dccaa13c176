//! One case: its history on a branch, and what a run found of it.

use indexmap::IndexSet;
use maud::{Markup, html};

use super::parts::{self, Look};
use super::{Site, evidence, layout, run_link};
use crate::base::text::{command_line, count, list, printable};
use crate::store::history::changes::{self, Change};
use crate::store::history::summary::State;
use crate::store::history::timeline::Entry;

const STRIP: usize = 40;

/// The run whose findings the page shows: the newest with `evidence`, or with any. The first branch is preferred.
pub fn shown(site: &Site, case: usize, evidence: Option<u64>) -> Option<&Entry> {
    newest(site, |entry| {
        entry.evidence.get(&case).is_some_and(|hash| {
            evidence.map_or(!site.left_out.contains(&(case, *hash)), |wanted| {
                wanted == *hash
            })
        })
    })
}

fn newest(site: &Site, wanted: impl Fn(&Entry) -> bool) -> Option<&Entry> {
    let mut all = site
        .timeline
        .entries
        .iter()
        .rev()
        .filter(|entry| wanted(entry))
        .peekable();
    let any = all.peek().copied();
    all.find(|entry| Some(&entry.head.branch) == site.branches.first())
        .or(any)
}

pub fn page(site: &Site, case: usize, evidence: Option<u64>) -> Option<String> {
    let found = shown(site, case, evidence);
    let anchor = if evidence.is_some() {
        found
    } else {
        newest(site, |entry| entry.has(case))
    }?;
    let (id, branch) = (&site.timeline.cases[case], &anchor.head.branch);
    let found = found.filter(|entry| entry.head.branch == *branch);
    let mut line = site.timeline.line(branch);
    line.retain(|entry| entry.has(case));
    let at = |wanted: &Entry| {
        line.iter()
            .position(|entry| entry.head.id == wanted.head.id)
            .unwrap_or(0)
    };
    let until = |wanted: &Entry| &line[..=at(wanted)];
    let end = (at(anchor) + STRIP / 2).max(STRIP).min(line.len());
    let content = html! {
        p.eyebrow { "Case" }
        h1.id { (printable(id)) }
        section.card {
            (strip(site, case, &line[end.saturating_sub(STRIP)..end], found))
            (story(site, case, &line, found.map(until)))
        }
        @match found {
            Some(entry) => (findings(site, case, until(entry))),
            None => (without_findings(id, &line, line.iter().any(|entry| entry.evidence.contains_key(&case)))),
        }
    };
    Some(layout::page(site, id, Some(branch), None, &content))
}

/// Those of the last run of `line`.
fn findings(site: &Site, case: usize, line: &[&Entry]) -> Markup {
    let Some(entry) = line.last() else {
        return html! {};
    };
    let alike: Vec<_> = line
        .iter()
        .filter(|other| other.evidence.get(&case) == entry.evidence.get(&case))
        .collect();
    let id = &site.timeline.cases[case];
    html! {
        h2 { "Found at " (parts::commit_with_subject(entry)) }
        @if alike.len() > 1 {
            p.muted { "Just the same in " (alike.len()) " runs, first at " (parts::commit(alike[0])) "." }
        }
        @match site.findings_of(entry).and_then(|run| evidence::of_case(&run, id, &site.history.store)) {
            Ok(cards) => (cards),
            Err(error) => p.notice role="alert" { "They cannot be shown: " (printable(&format!("{error:#}"))) },
        }
    }
}

fn without_findings(id: &str, line: &[&Entry], are_left_out: bool) -> Markup {
    let (title, text) = match are_left_out {
        true => (
            "Its findings are not in this export",
            "There was no room. samebits dashboard serves them all.".into(),
        ),
        false => (
            "Nothing was found",
            format!(
                "It has no finding in {} on this branch.",
                count(line.len(), "run")
            ),
        ),
    };
    html! { (parts::nothing(title, &text)) (parts::command(&command_line(["samebits", "run", id]))) }
}

fn strip(site: &Site, case: usize, runs: &[&Entry], found: Option<&Entry>) -> Markup {
    let targets: IndexSet<&String> = runs
        .iter()
        .rev()
        .flat_map(|entry| &entry.head.targets)
        .collect();
    let column = |entry: &Entry| {
        let looks: Vec<Look> = targets
            .iter()
            .map(|target| parts::of_state(entry.state(case, target)))
            .collect();
        let words: IndexSet<&String> = looks.iter().map(|look| &look.word).collect();
        let each = targets
            .iter()
            .zip(&looks)
            .map(|(target, look)| format!("{target} {}", look.word));
        let label = format!(
            "{}: {}",
            entry.head.name(),
            if words.len() == 1 {
                list(words)
            } else {
                list(each)
            }
        );
        let link = if entry.evidence.contains_key(&case) {
            site.case_link_at(case, entry)
        } else {
            run_link(entry)
        };
        let current = found
            .filter(|found| found.head.id == entry.head.id)
            .map(|_| "true");
        html! {
            a href=(link) title=(printable(&label)) aria-current=[current] {
                @for look in &looks { i.(look.class) aria-hidden="true" { (look.sign) } }
            }
        }
    };
    html! {
        div.strip {
            div.names aria-hidden="true" { @for target in &targets { span { (printable(target)) } } }
            // Reversed, so that a narrow screen starts at the newest.
            div.columns role="group" aria-label="Its history, the newest first" {
                @for entry in runs.iter().rev() { (column(entry)) }
            }
        }
        p.muted.legend {
            "Newest on the right. ✓ passes, ✕ fails, ~ unstable, ○ accepted, ? not tested, · not compared, – skipped"
        }
    }
}

/// What became of it in the run whose findings are shown, and when that ended.
fn story(site: &Site, case: usize, line: &[&Entry], until_found: Option<&[&Entry]>) -> Markup {
    let then = until_found.unwrap_or(line);
    let told = |change: &Change<'_>| {
        let is_mended = |entry: &&Entry| {
            change
                .targets
                .iter()
                .all(|target| entry.state(case, target) == State::Good)
        };
        facts(change, line[then.len()..].iter().copied().find(is_mended))
    };
    let story = then
        .last()
        .map(|entry| site.timeline.story_of(entry))
        .unwrap_or_default();
    html! { @for change in changes::of_case(&story, case) { (told(&change)) } }
}

fn facts(change: &Change<'_>, mended: Option<&Entry>) -> Markup {
    let commits = change
        .last_good
        .and_then(|good| good.head.commit.as_ref())
        .zip(change.first_bad.head.commit.as_ref());
    let is_hash = |text: &str| text.bytes().all(|byte| byte.is_ascii_hexdigit());
    html! {
        dl.facts {
            dt { @if mended.is_none() { (parts::trend(change.trend)) } @else { "Was" } }
            dd { (parts::kind(change.kind)) " on " (printable(&list(&change.targets))) }
            dt { "First bad" } dd.first-bad { (parts::first_bad(change)) }
            dt { "Last good" }
            dd.last-good {
                @if let Some(good) = change.last_good {
                    (parts::commit_with_subject(good))
                } @else { "none in this history" }
            }
            @if let Some(entry) = mended { dt { "Gone at" } dd { (parts::commit_with_subject(entry)) } }
            @if let Some((good, bad)) = commits.filter(|(good, bad)| good != bad && is_hash(good) && is_hash(bad)) {
                dt { "Between" } dd { (parts::command(&format!("git log {good:.12}..{bad:.12}"))) }
            }
        }
    }
}
