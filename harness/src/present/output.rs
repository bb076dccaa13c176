//! Writes to standard output and standard error.

use std::io::{self, Write};

use anyhow::{Context, Result};
use serde::Serialize;

use crate::base::system::streams::{without_runner_commands, write_error_line};
use crate::base::text::printable;
use crate::model::problem::Problem;
use crate::present::json;

/// Writes to standard output, in colour only on a terminal. The text may quote a tool under test,
/// so whatever GitHub's runner would obey as a command, such as `::error`, is made harmless.
pub fn print(text: impl AsRef<[u8]>) -> Result<()> {
    print_verbatim(without_runner_commands(&String::from_utf8_lossy(text.as_ref())).as_bytes())
}

/// Prints `text`, which may hold a user's words, as one line, with control characters spelled out.
pub fn print_line(text: &str) -> Result<()> {
    print(printable(text) + "\n")
}

pub fn print_json(document: &impl Serialize) -> Result<()> {
    print(json::render(document)?)
}

/// Prints without escaping, so it is only for samebits's own text, or for commands that are meant
/// for the runner. A closed pipe, as after `| head`, is no error.
pub fn print_verbatim(text: impl AsRef<[u8]>) -> Result<()> {
    write_to(anstream::stdout().lock(), text.as_ref())
}

/// Prints a patch, which applies only if no byte of it is filtered out.
pub fn print_exactly(patch: &str) -> Result<()> {
    write_to(io::stdout().lock(), patch.as_bytes())
}

fn write_to(mut out: impl Write, bytes: &[u8]) -> Result<()> {
    match out.write_all(bytes).and_then(|()| out.flush()) {
        Err(error) if error.kind() == io::ErrorKind::BrokenPipe => Ok(()),
        other => other.context("cannot write to standard output"),
    }
}

pub fn show_error(error: &anyhow::Error) {
    let mut text = format!("error: {error:#}");
    if let Some(problem) = error.downcast_ref::<Problem>() {
        for line in problem.output.iter().chain(&problem.fix) {
            text = format!("{text}\n  {}", line.replace('\n', "\n  "));
        }
    }
    let lines: Vec<String> = text.lines().map(printable).collect();
    write_error_line(&lines.join("\n"));
}
