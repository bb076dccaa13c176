//! The JSON of `history list` and `compare`, which read a project's stored runs.
//!
//! docs/history.md describes the documents, under "JSON".

use jiff::Timestamp;
use serde_json::{Value, json};

use super::SCHEMA;
use crate::engine::compare::Comparison;
use crate::store::history::timeline::{Entry, Timeline};

/// The newest first.
pub fn runs(timeline: &Timeline) -> Value {
    let runs: Vec<Value> = timeline.entries.iter().rev().map(run).collect();
    json!({ "schema": SCHEMA, "runs": runs })
}

/// Each change is one failure of one test case, and its `status` says what became of it between the
/// two runs, such as `new` or `fixed`. `first_bad` is the run in which it began. `last_good` is the
/// last run before that in which the case passed, or null if the history has none.
pub fn comparison(comparison: &Comparison<'_>) -> Value {
    let mut changes = Vec::new();
    for change in &comparison.changes {
        changes.push(json!({
            "case": comparison.timeline.cases[change.case],
            "targets": change.targets,
            "status": change.trend,
            "kind": change.kind,
            "first_bad": run(change.first_bad),
            "last_good": change.last_good.map(run),
        }));
    }
    json!({
        "schema": SCHEMA,
        "before": run(comparison.before),
        "after": run(comparison.after),
        "changes": changes,
    })
}

/// `subject` is the first line of the commit's message, and `dirty` means uncommitted changes. A
/// `partial` run left out some cases or targets. `cases` and `failing` are counts of cases.
fn run(entry: &Entry) -> Value {
    let head = &entry.head;
    let started = Timestamp::from_second(head.started).unwrap_or_default();
    json!({
        "id": head.id,
        "started": started.to_string(),
        "branch": head.branch,
        "commit": head.commit,
        "subject": head.subject,
        "dirty": head.is_dirty,
        "verdict": head.verdict,
        "partial": head.partial,
        "cases": head.cases,
        "failing": head.failing,
    })
}
