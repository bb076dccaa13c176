//! Detects a `run.json` (the record of a test run) that has been damaged or edited since it was
//! written, so that no verdict rests on it.
//!
//! The checksum uses no secret, so it is no defence against someone who forges a whole run.

use anyhow::{Result, ensure};

use crate::base::digest::Digest;
use crate::model::record::{Blobs, Outcome, Run, TestResult, transcript};
use crate::store::format;

/// The last field of the JSON object that starts with `body`, and its closing brace.
fn checksum_trailer(body: &[u8]) -> String {
    format!(",\"checksum\":\"{}\"}}", Digest::of(body))
}

/// `run` as JSON whose last field is the hash of all that comes before it.
pub fn to_sealed_json(run: &Run) -> Result<Vec<u8>> {
    let mut json = serde_json::to_vec(&format::Run::from(run))?;
    // The trailer has the closing brace.
    json.pop();
    json.extend(checksum_trailer(&json).into_bytes());
    Ok(json)
}

pub fn has_valid_checksum(json: &[u8]) -> bool {
    let json = json.trim_ascii_end();
    let trailer_length = checksum_trailer(b"").len();
    let (body, trailer) = json.split_at(json.len().saturating_sub(trailer_length));
    trailer == checksum_trailer(body).as_bytes()
}

/// The check for a run that has no checksum. An outcome's hash covers its result, so hashing it
/// again shows whether the result was edited.
pub fn check_outcomes(run: &Run, blobs: &dyn Blobs) -> Result<()> {
    for case in &run.cases {
        for (target, outcome) in &case.outcomes {
            ensure!(
                result_matches_outputs(outcome, blobs)?,
                "the result of {} on {target} does not match its outputs",
                case.id
            );
        }
    }
    Ok(())
}

/// `Ok(false)` if the recorded result does not fit the outputs, and `Err` if those cannot be read.
/// An undecided result is that of a case which could not be tested.
fn result_matches_outputs(outcome: &Outcome, blobs: &dyn Blobs) -> Result<bool> {
    let result = outcome.result;
    let Some(observed) = &outcome.observation else {
        return Ok(result == TestResult::Unsupported || result.is_undecided());
    };
    let Some(hash) = outcome.sha256 else {
        return Ok(result.is_undecided());
    };
    // The hash would stay the same if a timeout were edited into a pass, or an `unchecked` case:
    // one whose tools ran while a helper such as FileCheck was missing.
    let has_timed_out = observed.exit.is_none();
    if has_timed_out != (result == TestResult::Timeout) {
        return Ok(false);
    }
    if outcome.unchecked.is_some() && result != TestResult::NotRun {
        return Ok(false);
    }
    Ok(transcript::hash(result, observed, blobs)? == hash)
}

#[cfg(test)]
mod tests {
    use super::*;

    const SEALED: &str = include_str!("../../../tests/cli/fixtures/stored/format-1/run/run.json");

    #[test]
    fn a_released_run_is_sealed_with_the_checksum_that_it_had() {
        let run: format::Run = serde_json::from_str(SEALED).unwrap();
        assert_eq!(to_sealed_json(&run.into()).unwrap(), SEALED.as_bytes());
    }

    #[test]
    fn any_edit_but_a_final_newline_breaks_the_checksum() {
        for (json, is_valid) in [
            (SEALED.to_owned(), true),
            (format!("{SEALED}\n"), true),
            (format!(" {SEALED}"), false),
            (SEALED.replacen(r#""pass""#, r#""fail""#, 1), false),
            (String::new(), false),
        ] {
            assert_eq!(has_valid_checksum(json.as_bytes()), is_valid, "{json}");
        }
    }
}
