//! `samebits doctor`: checks every dependency on every target, without building the project.
//!
//! The result is a table with a row for each dependency and a column for each target.

mod column;
mod compilers;
mod host_programs;
mod rust;
mod sysroot;
mod table;

use anyhow::Result;
use indexmap::IndexMap;

use crate::analysis::judge::{consolidate, versions};
use crate::base::system::process::{in_parallel, stop_if_interrupted};
use crate::engine::cases;
use crate::engine::prepare::{
    Blocking, BuildOptions, Prepared, Purpose, Request, host_llvm_folders, provision,
};
use crate::model::run_finding::RunFinding;
use crate::project::config::Config;
use crate::store::cache::Cache;
use crate::store::project::Project;
use column::Column;
use rust::RustSetup;
pub use table::{Cell, Row, State};

pub struct Diagnosis {
    pub findings: Vec<RunFinding>,
    pub dependencies: Vec<Row>,
}

pub fn diagnose(config: &Config, options: &BuildOptions) -> Result<Diagnosis> {
    let cases = if config.has_cases() {
        cases::discover(config)?
    } else {
        Vec::new()
    };
    let targets = config.select_targets(&options.targets)?;
    let cache = Cache::open()?;
    let mut logs = Project::of(&cache, config)?.fresh_logs()?;
    let request = Request {
        helpers: cases::helpers_named(&cases),
        purpose: Purpose::Examine,
        ..Request::new(config, &cache, &targets, options, logs.path())
    };
    let diagnosis = examine(&request)?;
    // The logs are kept if a finding blocks a target, because its message points at them.
    if diagnosis
        .findings
        .iter()
        .any(|finding| finding.blocks_target)
    {
        logs.disable_cleanup(true);
    }
    Ok(diagnosis)
}

fn examine(request: &Request<'_>) -> Result<Diagnosis> {
    let mut prepared = Prepared::new(request);
    // As little as possible blocks a target, so that one missing program hides no other problem.
    let provisioned = provision(request, &[], Blocking::Compilers, &mut prepared)?;
    let host_llvm = host_llvm_folders(&provisioned);
    let cargo = request.config.cargo();
    let rust = cargo.map(|settings| RustSetup::examine(request, settings));

    let columns = in_parallel(request.targets, request.jobs, |target| {
        let mut column = Column::new(request, target);
        host_programs::check(&mut column);
        if let Some(rust) = &rust {
            rust.check(&mut column);
        }
        let provisioned = provisioned
            .iter()
            .find(|other| other.target.name == target.name);
        sysroot::check(&mut column, provisioned, &host_llvm)?;
        Ok(column)
    });
    stop_if_interrupted()?;
    Ok(join_columns(
        columns.into_iter().collect::<Result<_>>()?,
        prepared,
    ))
}

/// `columns` are in the order of the requested targets, like the records in `prepared`.
fn join_columns(columns: Vec<Column<'_>>, mut prepared: Prepared<'_>) -> Diagnosis {
    let mut rows: IndexMap<String, IndexMap<String, Cell>> = IndexMap::new();
    for (column, record) in columns.into_iter().zip(&mut prepared.records) {
        for (row, cell) in column.cells {
            rows.entry(row)
                .or_default()
                .insert(column.target.name.clone(), cell);
        }
        prepared.findings.extend(column.problems);
        record.dependencies = column.dependencies;
    }
    let mut findings = consolidate(prepared.findings);
    findings.extend(versions::skew(&prepared.records));
    let rows = rows
        .into_iter()
        .map(|(name, targets)| Row { name, targets });
    Diagnosis {
        findings,
        dependencies: rows.collect(),
    }
}
