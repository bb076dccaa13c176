//! Adds the cases that are known only after the build: one for each pass that a built tool
//! registers and each corpus file, and the tests of lit suites, whose configuration the build
//! writes.

use anyhow::Result;

use super::{Case, check_count, lit, passes};
use crate::base::system::process::{in_parallel, stop_if_interrupted};
use crate::engine::prepare::{Prepared, Ready};
use crate::model::kind::Kind;
use crate::project::config::Config;

/// Asks each ready target for its passes and lit tests. One that cannot answer gets a finding, and
/// runs nothing.
pub fn add_built<'a>(
    cases: &mut Vec<Case<'a>>,
    config: &'a Config,
    prepared: &mut Prepared<'_>,
    jobs: usize,
) -> Result<()> {
    for pipeline in &config.pipelines {
        if let Some(selection) = &pipeline.passes {
            let registered = ask_targets(prepared, jobs, &selection.tool, |ready| {
                passes::registered(config, selection, ready)
            })?;
            cases.extend(passes::cases(config, pipeline, selection, registered)?);
            check_count(config, cases.len())?;
        }
    }
    for suite in &config.lit_suites {
        let tests = ask_targets(prepared, jobs, &suite.name, |ready| {
            lit::tests(config, suite, ready)
        })?;
        cases.extend(lit::cases(suite, tests));
    }
    // The cases of `pipelines:` go in the configuration's order. The suites' tests stay as they
    // are, after them.
    cases.sort_by_cached_key(|case| {
        let mut pipelines = config.pipelines.iter();
        pipelines
            .position(|pipeline| pipeline.name.value == case.group)
            .unwrap_or(usize::MAX)
    });
    check_count(config, cases.len())
}

/// Each target's name with its answer. A target on which `ask` fails is no longer ready, and gets
/// a finding about `subject`.
fn ask_targets<T: Send>(
    prepared: &mut Prepared<'_>,
    jobs: usize,
    subject: &str,
    ask: impl Fn(&Ready<'_>) -> Result<T> + Sync,
) -> Result<Vec<(String, T)>> {
    let results = in_parallel(&prepared.ready, jobs, |ready| ask(ready));
    stop_if_interrupted()?;
    let mut answers = Vec::new();
    for (ready, result) in std::mem::take(&mut prepared.ready).into_iter().zip(results) {
        if let Some(answer) = prepared.keep(result, ready.target, Kind::Configuration, subject) {
            answers.push((ready.target.name.clone(), answer));
            prepared.ready.push(ready);
        }
    }
    Ok(answers)
}
