//! The JSON of `samebits bisect`. docs/bisect.md describes it.

use anyhow::Error;
use serde_json::{Value, json};

use super::SCHEMA;
use crate::engine::bisect::Answer;

pub fn answer(answer: &Answer) -> Value {
    let untestable = answer.untestable.iter().map(|(commit, _)| &commit.hash);
    json!({
        "schema": SCHEMA,
        "case": answer.case,
        "first_bad": answer.first_bad().map(|commit| &commit.hash),
        "untestable": Vec::from_iter(untestable),
        "candidates": Vec::from_iter(answer.candidates.iter().map(|commit| &commit.hash)),
        "kind": answer.kind,
        "targets": answer.targets,
        "tried": answer.tried,
    })
}

pub fn failure(case: &str, error: &Error) -> Value {
    json!({
        "schema": SCHEMA,
        "case": case,
        "first_bad": null,
        "untestable": [],
        "error": format!("{error:#}"),
    })
}
