//! The JSON of `history list` and `compare`.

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
