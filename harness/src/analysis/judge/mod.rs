//! Turns a recorded run into findings and a verdict. The run and its outputs are all that it sees.
//!
//! A case is one test, or one command on one input. It runs on each target, a build of the compiler
//! under test. A finding is something to report, about one case or about the whole run. `Blobs`
//! gives the bytes of the outputs, of which the run holds only hashes.

mod agreement;
pub mod baseline;
mod case;
mod cause;
pub mod changed_outputs;
mod consolidate;
mod coverage;
mod dependency_gaps;
mod differing_words;
mod disagreement;
pub mod divergence;
mod divide;
mod failures;
mod files;
#[cfg(test)]
pub mod fixtures;
mod golden;
mod mismatch;
mod missing;
mod observed;
mod own_output;
pub mod same_failure;
mod sides;
mod skipped;
pub mod stability;
pub mod stderr;
#[cfg(test)]
mod tests;
mod unexercised;
mod varying;
mod varying_arguments;
pub mod versions;

use anyhow::Result;

use crate::model::record::{Blobs, Run};
use crate::model::report::Report;
pub use case::judge_case;
pub use consolidate::consolidate;
pub use disagreement::between_files;

pub fn judge(run: &Run, blobs: &dyn Blobs) -> Result<Report> {
    let mut cases = Vec::with_capacity(run.cases.len());
    for case in &run.cases {
        cases.push(judge_case(run, case, blobs)?);
    }
    let mut findings = missing::findings(run, &mut cases);
    findings.extend(versions::skew(&run.targets));
    findings.extend(skipped::tests(run, &cases));
    findings.extend(skipped::suites(run));
    findings.extend(coverage::untested(run, &cases));
    findings.extend(coverage::not_compared(run, &cases));
    findings.extend(observed::findings(run, &cases));
    findings.extend(coverage::stale_known_entries(run, &cases));
    findings.extend(unexercised::findings(run));
    Ok(Report::new(
        run.partial,
        findings,
        run.targets.clone(),
        cases,
    ))
}
