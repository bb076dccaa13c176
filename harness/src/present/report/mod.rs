//! Renders a judged run for people and for programs.

pub mod entry;
pub mod excerpt;
mod json;
mod junit;
pub mod layout;
pub mod terminal;
pub mod why;

use std::io::{self, Write};
use std::path::Path;

use anyhow::{Context, Result};

use crate::base::system::files::write_atomically;
use crate::base::system::streams::without_runner_commands;
use crate::model::report::Report;

trait Format {
    fn write(&self, report: &Report, out: &mut dyn Write) -> Result<()>;
}

/// Prints the report, as JSON or as text, and writes the JUnit file if there is to be one.
pub fn publish(report: &Report, as_json: bool, junit: Option<&Path>) -> Result<()> {
    let format: &dyn Format = if as_json {
        &json::Json
    } else {
        &terminal::Terminal
    };
    let mut rendered = Vec::new();
    format.write(report, &mut rendered)?;
    print(&rendered)?;
    junit.map_or(Ok(()), |path| write_junit(report, path))
}

pub fn write_junit(report: &Report, path: &Path) -> Result<()> {
    let mut xml = Vec::new();
    junit::Junit.write(report, &mut xml)?;
    // A device such as /dev/stdout must be written to, not replaced.
    if path.exists() && !path.is_file() || path.is_symlink() {
        return std::fs::write(path, xml)
            .with_context(|| format!("cannot write {}", path.display()));
    }
    write_atomically(path, &xml)
}

/// Writes to standard output, in colour only on a terminal. A closed pipe is no error.
pub fn print(text: impl AsRef<[u8]>) -> Result<()> {
    print_verbatim(without_runner_commands(&String::from_utf8_lossy(text.as_ref())).as_bytes())
}

/// Only for text that is meant to hold commands for the runner.
pub fn print_verbatim(text: impl AsRef<[u8]>) -> Result<()> {
    let mut out = anstream::stdout().lock();
    match out.write_all(text.as_ref()).and_then(|()| out.flush()) {
        Err(error) if error.kind() == io::ErrorKind::BrokenPipe => Ok(()),
        other => other.context("cannot write to standard output"),
    }
}

pub fn print_json(document: &impl serde::Serialize) -> Result<()> {
    print(crate::present::json::render(document)?)
}
