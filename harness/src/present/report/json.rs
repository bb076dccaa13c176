//! The `--json` report.

use std::io::Write;

use anyhow::Result;

use super::Format;
use crate::analysis::judge::Report;

pub struct Json;

impl Format for Json {
    fn write(&self, report: &Report, out: &mut dyn Write) -> Result<()> {
        Ok(out.write_all(render(report)?.as_bytes())?)
    }
}

pub fn render(document: &impl serde::Serialize) -> Result<String> {
    // DEL is legal in a JSON string, but the colour filter on standard output would drop it, and a CI
    // runner would obey `##[`.
    Ok(serde_json::to_string_pretty(document)?
        .replace('\x7f', "\\u007f")
        .replace("##[", "##\\u005b")
        + "\n")
}
