//! The cases that only the built tools can tell of: registered passes, and the tests of lit suites.

use anyhow::Result;

use super::{Case, check_count, lit, passes};
use crate::base::system::process::{in_parallel, stop_if_interrupted};
use crate::engine::prepare::{Prepared, Ready};
use crate::model::kind::Kind;
use crate::model::record::group_of;
use crate::project::config::Config;

/// Adds them to `cases`. A target that cannot be asked gets a finding, and runs nothing.
pub fn add_built<'a>(
    cases: &mut Vec<Case<'a>>,
    config: &'a Config,
    prepared: &mut Prepared<'_>,
    jobs: usize,
) -> Result<()> {
    for pipeline in &config.pipelines {
        if let Some(passes) = &pipeline.passes {
            let registered = ask_each(prepared, jobs, &passes.tool, |ready| {
                passes::registered(passes, ready)
            })?;
            cases.extend(passes::cases(config, pipeline, passes, registered)?);
            check_count(config, cases.len())?;
        }
    }
    for suite in &config.lit_suites {
        cases.extend(lit::cases(
            suite,
            ask_each(prepared, jobs, &suite.name, |ready| {
                lit::tests(config, suite, ready)
            })?,
        ));
    }
    let rank = |case: &Case<'_>| {
        config
            .pipelines
            .iter()
            .position(|pipeline| pipeline.name.value == group_of(&case.id))
    };
    cases.sort_by_cached_key(|case| rank(case).unwrap_or(usize::MAX));
    check_count(config, cases.len())
}

fn ask_each<T: Send>(
    prepared: &mut Prepared<'_>,
    jobs: usize,
    name: &str,
    ask: impl Fn(&Ready<'_>) -> Result<T> + Sync,
) -> Result<Vec<(String, T)>> {
    let answers = in_parallel(&prepared.ready, jobs, |ready| ask(ready));
    stop_if_interrupted()?;
    let mut kept = Vec::new();
    for (ready, answer) in std::mem::take(&mut prepared.ready).into_iter().zip(answers) {
        if let Some(answer) = prepared.keep(answer, ready.target, Kind::Configuration, name) {
            kept.push((ready.target.name.clone(), answer));
            prepared.ready.push(ready);
        }
    }
    Ok(kept)
}
