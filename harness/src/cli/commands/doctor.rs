//! `samebits doctor`: a table of dependency by target.

use std::path::Path;

use anyhow::Result;

use super::{Status, show_error};
use crate::base::text::{count, printable};
use crate::cli::args::BuildArgs;
use crate::engine::cases;
use crate::engine::doctor::{Cell, Diagnosis, State, examine};
use crate::engine::prepare::Request;
use crate::model::kind::Kind;
use crate::model::problem::Problem;
use crate::present::json;
use crate::present::report::{self, entry};
use crate::project::config::Config;
use crate::store::cache::Cache;
use crate::store::project::Project;

pub fn command(config: Option<&Path>, options: &BuildArgs, as_json: bool) -> Result<Status> {
    let diagnosis = match diagnose(config, options) {
        Err(error) if as_json => {
            show_error(&error);
            let findings = vec![Problem::from_error(error, Kind::Configuration, "samebits").into()];
            report::print_json(&json::commands::doctor(&Diagnosis {
                findings,
                dependencies: Vec::new(),
            }))?;
            return Ok(Status::Undecided);
        }
        other => other?,
    };
    if as_json {
        report::print_json(&json::commands::doctor(&diagnosis))?;
    } else {
        let verdict = match diagnosis
            .findings
            .iter()
            .filter(|finding| finding.is_error())
            .count()
        {
            0 => "Everything that this configuration needs is there.".to_owned(),
            errors => format!("{} would leave a run incomplete.", count(errors, "problem")),
        };
        report::print(format!(
            "{}\n{}{verdict}\n",
            table(&diagnosis),
            entry::of_problems(&diagnosis.findings)
        ))?;
    }
    Ok(Status::of_findings(&Vec::from_iter(
        diagnosis.findings.iter().map(Problem::from),
    )))
}

fn diagnose(config: Option<&Path>, options: &BuildArgs) -> Result<Diagnosis> {
    let config = Config::load(config)?;
    let cases = if config.has_cases() {
        cases::discover(&config)?
    } else {
        Vec::new()
    };
    let (targets, cache) = (config.select_targets(&options.targets)?, Cache::open()?);
    let logs = Project::of(&cache, &config)?.fresh_logs()?;
    let request = Request {
        helpers: cases::helpers_named(&cases),
        is_quiet: true,
        builds_llvm: false,
        ..Request::new(&config, &cache, &targets, &options.options(), logs.path())
    };
    let diagnosis = examine(&request)?;
    // A finding of apt's points at its log.
    if diagnosis
        .findings
        .iter()
        .any(|finding| finding.blocks_target)
    {
        let _ = logs.keep();
    }
    Ok(diagnosis)
}

fn table(diagnosis: &Diagnosis) -> String {
    let text = |cell: &Cell| match cell.state {
        State::Found => cell.version.clone().unwrap_or_else(|| "found".into()),
        State::Missing => "MISSING".into(),
        State::Unusable => "UNUSABLE".into(),
        State::Absent => "absent".into(),
        State::NotNeeded => "-".into(),
        State::NotChecked => "not checked".into(),
    };
    let targets = diagnosis
        .dependencies
        .iter()
        .take(1)
        .flat_map(|row| row.targets.keys().cloned());
    let mut rows: Vec<Vec<String>> = vec![[String::new()].into_iter().chain(targets).collect()];
    rows.extend(diagnosis.dependencies.iter().map(|row| {
        [row.name.clone()]
            .into_iter()
            .chain(row.targets.values().map(text))
            .collect()
    }));
    let width = |column: usize| {
        rows.iter()
            .filter_map(|row| row.get(column))
            .map(|cell| cell.chars().count())
            .max()
            .unwrap_or(0)
    };
    let line = |row: &Vec<String>| {
        let cells = row
            .iter()
            .enumerate()
            .map(|(column, cell)| format!("{:1$}", printable(cell), width(column) + 3));
        cells.collect::<String>().trim_end().to_owned() + "\n"
    };
    rows.iter().map(line).collect()
}
