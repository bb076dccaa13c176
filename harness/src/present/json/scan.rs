//! The JSON of `scan`, and its SARIF 2.1.0. docs/scan.md describes both.

use percent_encoding::{AsciiSet, NON_ALPHANUMERIC, utf8_percent_encode};
use serde_json::{Value, json};

use super::SCHEMA;
use crate::engine::scan::{Outcome, Rewritten};
use crate::model::hazard::{Detail, Hazard, Level, Rule};
use crate::model::location::Location;
use crate::present::wording::hazard as words;

const ESCAPED_IN_PATHS: &AsciiSet = &NON_ALPHANUMERIC
    .remove(b'/')
    .remove(b'.')
    .remove(b'-')
    .remove(b'_');

pub fn document(outcome: &Outcome, rewritten: Option<&Rewritten>) -> Value {
    let complaints = outcome
        .complaints
        .iter()
        .map(|(at, complaint)| format!("{at}: {}", words::complaint(complaint)));
    let unread = outcome.unread.iter().map(|unread| {
        format!(
            "{} was not scanned: {}",
            unread.file,
            words::unread(&unread.cause)
        )
    });
    let mut document = json!({
        "schema": SCHEMA,
        "files": outcome.files,
        "lines": outcome.lines,
        "unparsed_lines": outcome.unparsed_lines,
        "unread": outcome.unread.iter().map(|unread| &unread.file).collect::<Vec<_>>(),
        "skipped": outcome.skipped.iter().map(|(folder, _)| folder).collect::<Vec<_>>(),
        "silenced": outcome.silenced,
        "warnings": unread.chain(complaints).collect::<Vec<_>>(),
        "sites": outcome.hazards.iter().map(site).collect::<Vec<_>>(),
    });
    if let Some(rewritten) = rewritten {
        document["fixed"] = rewritten.fixed.iter().map(site).collect();
        document["patch"] = rewritten.patch().into();
    }
    document
}

fn site(hazard: &Hazard) -> Value {
    json!({
        "rule": hazard.detail.rule().name(),
        "level": if hazard.level == Level::Likely { "likely" } else { "possible" },
        "file": hazard.file,
        "line": hazard.line,
        "end_line": hazard.end_line,
        "message": words::message(hazard),
        "declared": declared(hazard).map(|at| json!({ "file": at.file, "line": at.line })),
        "fixable": hazard.fix.is_ok(),
        "not_fixable_because": hazard.fix.as_ref().err().map(words::refusal),
    })
}

fn declared(hazard: &Hazard) -> Option<&Location> {
    match &hazard.detail {
        Detail::Iteration { container, .. } => container.declared.as_ref(),
        _ => None,
    }
}

pub fn sarif(outcome: &Outcome) -> Value {
    let rules = Rule::ALL.map(|rule| json!({ "id": rule.name(), "shortDescription": { "text": words::summary_of(rule) } }));
    let notifications = outcome.unread.iter().map(|unread| {
        json!({
            "level": "warning",
            "message": sarif_text(&format!("Not scanned: {}.", words::unread(&unread.cause))),
            "locations": [sarif_location(&unread.file, 1, 1)],
        })
    });
    json!({
        "version": "2.1.0",
        "runs": [{
            "tool": { "driver": { "name": "samebits", "version": env!("CARGO_PKG_VERSION"), "rules": rules } },
            "invocations": [{ "executionSuccessful": true, "toolExecutionNotifications": notifications.collect::<Vec<_>>() }],
            "results": outcome.hazards.iter().map(sarif_result).collect::<Vec<_>>(),
        }],
    })
}

fn sarif_result(hazard: &Hazard) -> Value {
    let related = declared(hazard).map(|at| {
        let mut location = sarif_location(&at.file, at.line, at.line);
        location["message"] = sarif_text("The container is declared here.");
        location
    });
    json!({
        "ruleId": hazard.detail.rule().name(),
        "level": if hazard.level == Level::Likely { "error" } else { "note" },
        "message": sarif_text(&words::message(hazard)),
        "locations": [sarif_location(&hazard.file, hazard.line, hazard.end_line)],
        "relatedLocations": Vec::from_iter(related),
    })
}

/// In SARIF's messages `[…](…)` is a link, and `{0}` a placeholder.
fn sarif_text(text: &str) -> Value {
    let unlinked = text.replace('[', "\\[").replace(']', "\\]");
    json!({ "text": unlinked.replace('{', "{{").replace('}', "}}") })
}

fn sarif_location(file: &str, line: u32, end_line: u32) -> Value {
    json!({
        "physicalLocation": {
            "artifactLocation": { "uri": utf8_percent_encode(file, ESCAPED_IN_PATHS).to_string() },
            "region": { "startLine": line, "endLine": end_line },
        },
    })
}
