//! The dashboard's tab that lists a branch's runs, the newest first.

use maud::{Markup, html};

use super::parts;
use crate::store::history::timeline::Entry;

const HEADINGS: [&str; 5] = ["Commit", "Verdict", "Failing", "Kinds", "Started"];

/// `runs` has the oldest first. Each one's `head` holds its totals, counted in test cases.
pub fn content(runs: &[&Entry]) -> Markup {
    let rows = html! {
        @for run in runs.iter().rev() {
            tr {
                th scope="row" { (parts::commit_with_subject(run)) }
                td { (parts::verdict(run)) }
                td data-label="Failing" { (run.head.failing) " of " (run.head.cases) }
                td { @for kind in run.head.kinds.keys() { (parts::kind(*kind)) " " } }
                td { (parts::time(run.head.started)) }
            }
        }
    };
    html! {
        h1 { "Runs" }
        section.stacks { (parts::table("Runs", &HEADINGS, &rows)) }
    }
}
