//! `samebits list`, and the filters that it shares with `run`.

use std::path::Path;

use anyhow::{Result, bail};
use serde_json::json;

use super::{Status, build};
use crate::base::system::streams::write_error_line;
use crate::base::text::printable;
use crate::cli::args::BuildArgs;
use crate::engine::cases::{self, Case};
use crate::model::problem::{Problem, Severity};
use crate::present::report::{self, entry};
use crate::project::config::Config;

pub fn command(
    config: Option<&Path>,
    filters: &[String],
    options: &BuildArgs,
    as_json: bool,
) -> Result<Status> {
    let config = Config::load(config)?;
    let mut cases = cases::discover(&config)?;
    if config.discovered_groups().next().is_none() {
        return print(&filter(cases, filters)?, as_json);
    }
    build::with_tools(&config, options, Severity::Error, None, |prepared| {
        let told = prepared.findings.len();
        cases::add_built(&mut cases, &config, prepared, options.jobs())?;
        prepared.findings[told..]
            .iter()
            .for_each(|finding| write_error_line(&entry::of_problem(finding)));
        if prepared.findings.iter().any(Problem::is_error) {
            bail!("some cases are known only from the built tools, and those could not be asked");
        }
        print(&filter(cases, filters)?, as_json)
    })
}

fn print(cases: &[Case<'_>], as_json: bool) -> Result<Status> {
    if as_json {
        let cases: Vec<_> = cases
            .iter()
            .map(|case| json!({ "id": case.id, "file": case.file }))
            .collect();
        report::print_json(&json!({ "schema": 1, "cases": cases }))?;
    } else {
        report::print(
            cases
                .iter()
                .map(|case| printable(&case.id) + "\n")
                .collect::<String>(),
        )?;
    }
    Ok(Status::Success)
}

/// The cases whose id contains one of `filters`. Each filter must select something.
pub fn filter<'a>(mut cases: Vec<Case<'a>>, filters: &[String]) -> Result<Vec<Case<'a>>> {
    if let Some(idle) = filters
        .iter()
        .find(|filter| cases.iter().all(|case| !case.id.contains(*filter)))
    {
        bail!("no case's id contains `{idle}`; `samebits list` prints the ids");
    }
    cases
        .retain(|case| filters.is_empty() || filters.iter().any(|filter| case.id.contains(filter)));
    Ok(cases)
}
