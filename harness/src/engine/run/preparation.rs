//! The stage that gets a run's targets ready, by fetching their sysroots and building their tools.
//! Whatever fails in it becomes a problem in the run's report, so that a run is still recorded.

use anyhow::Result;

use super::RunOptions;
use super::selection::{Selected, Selector};
use crate::base::system::process::interrupted;
use crate::engine::cases::{self, Case};
use crate::engine::execute::FEWEST_WARM_CASES;
use crate::engine::prepare::{Prepared, Request, prepare};
use crate::model::kind::Kind;
use crate::model::problem::Problem;
use crate::project::config::{Config, Target};
use crate::store::cache::Cache;
use crate::store::run::RunFolder;

pub fn request<'a>(
    config: &'a Config,
    cache: &'a Cache,
    targets: &'a [&'a Target],
    selected: &Selected<'_>,
    options: &'a RunOptions,
    folder: &RunFolder,
) -> Request<'a> {
    let may_have_many_cases = selected.is_pending() || selected.cases.len() >= FEWEST_WARM_CASES;
    let run_may_start_warm = options.repeats.may_start_warm() && may_have_many_cases;
    let why_may_start_warm = options.why.as_ref().is_some_and(|why| !why.is_cold);
    Request {
        helpers: selected.helpers.clone(),
        // A warm start reuses a tool's process by means of a library, which has to be compiled
        // unless an archived build brings it.
        may_start_warm: options.archive.is_none() && (run_may_start_warm || why_may_start_warm),
        archive: options.archive.as_deref(),
        shake: options.repeats.shake,
        ..Request::new(config, cache, targets, &options.build, &folder.logs())
    }
}

pub fn prepare_targets<'a>(request: &Request<'a>) -> Prepared<'a> {
    prepare(request).unwrap_or_else(|error| {
        let mut nothing_ready = Prepared::new(request);
        if !interrupted() {
            nothing_ready.findings.push(Problem::from_error(
                error,
                Kind::Dependency,
                "preparation",
            ));
        }
        nothing_ready
    })
}

/// Completes a pending selection with the cases that only the built tools know: registered passes
/// and lit tests. If that fails, no target stays ready.
pub fn select_with_tools<'a>(
    selector: &Selector<'_>,
    mut selected: Selected<'a>,
    request: &mut Request<'a>,
    prepared: &mut Prepared<'_>,
) -> Selected<'a> {
    let configured = selected.pending.take().unwrap_or_default();
    match ask_and_select(selector, configured, request, prepared) {
        Ok(complete) => complete,
        Err(error) => {
            // With no target to ask, a filter is bound to miss, and another problem says why.
            if !interrupted() && !prepared.ready.is_empty() {
                prepared.findings.push(Problem::from_error(
                    error,
                    Kind::Configuration,
                    "selection",
                ));
            }
            prepared.ready.clear();
            selected
        }
    }
}

fn ask_and_select<'a>(
    selector: &Selector<'_>,
    mut cases: Vec<Case<'a>>,
    request: &mut Request<'a>,
    prepared: &mut Prepared<'_>,
) -> Result<Selected<'a>> {
    cases::add_built(&mut cases, request.config, prepared, request.jobs)?;
    let selected = selector.select(cases)?;
    request.helpers.clone_from(&selected.helpers);
    if !prepared.ready.is_empty() {
        prepared.find_more_helpers(request)?;
    }
    Ok(selected)
}
