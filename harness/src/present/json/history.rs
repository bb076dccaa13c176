//! The JSON of `history list` and `compare`, which read a project's stored runs.
//!
//! docs/history.md describes the documents, under "JSON".

use jiff::Timestamp;
use serde_json::{Value, json};

use super::SCHEMA;
use crate::engine::compare::Comparison;
use crate::store::history::entry::Entry;
use crate::store::history::onset::Culprit;
use crate::store::history::timeline::Timeline;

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
        let (commits_without_run, bisected) = match change.culprit(comparison.timeline) {
            Culprit::NothingToAdd => (change.onset.last_good.map(|_| 0), None),
            Culprit::Bisected(bisection) => (Some(0), Some(&bisection.first_bad)),
            Culprit::Among {
                commits_without_run,
                ..
            } => (commits_without_run, None),
        };
        changes.push(json!({
            "case": comparison.timeline.cases[change.case],
            "targets": change.targets,
            "status": change.trend,
            "kind": change.kind,
            "first_bad": run(change.onset.first_bad),
            "last_good": change.onset.last_good.map(run),
            "commits_without_run": commits_without_run,
            "bisected": bisected,
        }));
    }
    let changed_outputs = comparison.changed_outputs.iter().map(|changed| {
        json!({ "case": changed.case, "targets": changed.targets, "kinds": changed.kinds })
    });
    json!({
        "schema": SCHEMA,
        "before": run(comparison.before),
        "after": run(comparison.after),
        "order": comparison.timeline.basis(comparison.after),
        "changes": changes,
        "changed_outputs": Vec::from_iter(changed_outputs),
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
