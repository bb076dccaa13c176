//! The strip on a test case's page in the dashboard, which shows when the case broke: a column for
//! each stored run (`Entry`), with the case's state on each target.

use indexmap::IndexSet;
use maud::{Markup, html};

use super::parts::Look;
use super::site::{Site, run_link};
use crate::base::text::{list, printable};
use crate::present::wording::history::run_name;
use crate::store::history::timeline::Entry;

const MOST_COLUMNS: usize = 40;

/// Shows those of `runs` that are around the index `centre`. `current` is the one whose findings
/// the page has.
pub fn draw(
    site: &Site,
    case: usize,
    runs: &[&Entry],
    centre: usize,
    current: Option<&Entry>,
) -> Markup {
    // The window is centred on `centre`, and shifted where it would run over either end.
    let end = (centre + MOST_COLUMNS / 2)
        .max(MOST_COLUMNS)
        .min(runs.len());
    let runs = &runs[end.saturating_sub(MOST_COLUMNS)..end];
    let targets: IndexSet<&str> = runs.iter().rev().flat_map(|run| run.targets()).collect();
    html! {
        div.strip {
            div.names aria-hidden="true" {
                @for target in &targets { span { (printable(target)) } }
            }
            // The style reverses them again, so that a narrow screen is scrolled to the newest.
            div.columns role="group" aria-label="Its history, the newest first" {
                @for run in runs.iter().rev() { (column(site, case, run, &targets, current)) }
            }
        }
        p.muted.legend {
            "Newest on the right. "
            "✓ passes, ✕ fails, ~ unstable, ○ accepted, ? not tested, · not compared, – skipped"
        }
    }
}

fn column(
    site: &Site,
    case: usize,
    run: &Entry,
    targets: &IndexSet<&str>,
    current: Option<&Entry>,
) -> Markup {
    let looks: Vec<Look> = targets
        .iter()
        .map(|target| Look::of_state(run.state(case, target)))
        .collect();
    let title = format!("{}: {}", run_name(&run.head), describe(targets, &looks));
    let link = if run.has_findings(case) {
        site.case_link_at(case, run)
    } else {
        run_link(run)
    };
    let is_current = current.is_some_and(|current| current.head.id == run.head.id);
    html! {
        a href=(link) title=(printable(&title)) aria-current=[is_current.then_some("true")] {
            @for look in &looks { i.(look.class) aria-hidden="true" { (look.sign) } }
        }
    }
}

/// One word if it fits every target, or else each target with its own.
fn describe(targets: &IndexSet<&str>, looks: &[Look]) -> String {
    if let Some(first) = looks.first()
        && looks.iter().all(|look| look.word == first.word)
    {
        return first.word.clone();
    }
    let pairs = targets.iter().zip(looks);
    list(pairs.map(|(target, look)| format!("{target} {}", look.word)))
}
