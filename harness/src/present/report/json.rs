//! The `--json` report of a run, for scripts. `ReportJson` defines its fields.

use std::io::Write;

use anyhow::Result;

use super::Format;
use crate::model::report::Report;
use crate::present::json::{self, report::ReportJson};

pub struct Json;

impl Format for Json {
    fn write(&self, report: &Report, out: &mut dyn Write) -> Result<()> {
        Ok(out.write_all(json::render(&ReportJson::from(report))?.as_bytes())?)
    }
}
