//! Tells a run that has been changed since it was written. There is no secret in it, so it is no
//! defence against someone who writes a whole run of their own.

use anyhow::{Result, ensure};

use crate::base::digest::Digest;
use crate::model::record::{Blobs, Run, TestResult, transcript};

fn ending(body: &[u8]) -> String {
    format!(",\"checksum\":\"{}\"}}", Digest::of(body))
}

/// `run` as JSON whose last field is the hash of all that comes before it.
pub fn sealed(run: &Run) -> Result<Vec<u8>> {
    let mut json = serde_json::to_vec(run)?;
    json.pop();
    json.extend(ending(&json).into_bytes());
    Ok(json)
}

pub fn is_intact(json: &[u8]) -> bool {
    let json = json.trim_ascii_end();
    let (body, end) = json.split_at(json.len().saturating_sub(ending(b"").len()));
    end == ending(body).as_bytes()
}

/// For a run without a checksum: each result has to be the one that its outputs were hashed with.
pub fn check_outcomes(run: &Run, blobs: &dyn Blobs) -> Result<()> {
    for case in &run.cases {
        for (target, outcome) in &case.outcomes {
            let is_sound = match (&outcome.observation, outcome.sha256) {
                (Some(observed), Some(hash)) => {
                    // The hash tells neither of these from a pass.
                    observed.exit.is_none() == (outcome.result == TestResult::Timeout)
                        && (outcome.unchecked.is_none() || outcome.result == TestResult::NotRun)
                        && transcript::hash(outcome.result, observed, blobs)? == hash
                }
                (None, _) if outcome.result == TestResult::Unsupported => true,
                _ => outcome.result.is_undecided(),
            };
            ensure!(
                is_sound,
                "the result of {} on {target} does not match its outputs",
                case.id
            );
        }
    }
    Ok(())
}
