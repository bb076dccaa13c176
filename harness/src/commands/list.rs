//! `samebits list`, and the filters that it shares with `run`.

use std::path::Path;

use anyhow::{Result, bail};
use serde_json::json;

use super::Status;
use crate::cases::{self, Case};
use crate::config::Config;
use crate::report;
use crate::text::printable;

pub fn command(config: Option<&Path>, filters: &[String], as_json: bool) -> Result<Status> {
    let config = Config::load(config)?;
    let cases = filter(cases::discover(&config)?, filters)?;
    if as_json {
        let cases: Vec<_> = cases.iter().map(|case| json!({ "id": case.id, "file": case.file })).collect();
        report::print_json(&json!({ "schema": 1, "cases": cases }))?;
    } else {
        report::print(cases.iter().map(|case| printable(&case.id) + "\n").collect::<String>())?;
    }
    Ok(Status::Success)
}

/// The cases whose id contains one of `filters`. Each filter must select something.
pub fn filter<'a>(mut cases: Vec<Case<'a>>, filters: &[String]) -> Result<Vec<Case<'a>>> {
    if let Some(idle) = filters.iter().find(|filter| cases.iter().all(|case| !case.id.contains(*filter))) {
        bail!("no case's id contains `{idle}`; `samebits list` prints the ids");
    }
    cases.retain(|case| filters.is_empty() || filters.iter().any(|filter| case.id.contains(filter)));
    Ok(cases)
}
