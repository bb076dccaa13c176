//! `samebits explain`: the findings in a log from any machine.

use std::fs::File;
use std::io::IsTerminal;
use std::path::Path;

use anyhow::{Context, Result, ensure};

use super::Status;
use crate::analysis::diagnose::catalog::Audience;
use crate::analysis::diagnose::log::{self, Reading};
use crate::base::text::{count, list};
use crate::model::problem::Severity;
use crate::present::json;
use crate::present::report::{self, entry};

pub fn command(path: Option<&Path>, as_json: bool) -> Result<Status> {
    let reading = match path.filter(|path| *path != Path::new("-")) {
        Some(path) => File::open(path)
            .map_err(Into::into)
            .and_then(|file| log::read(file, Audience::Anyone))
            .with_context(|| format!("cannot read the log {}", path.display()))?,
        None => {
            ensure!(
                path.is_some() || !std::io::stdin().is_terminal(),
                "name a log, or pipe one in"
            );
            log::read(std::io::stdin().lock(), Audience::Anyone)
                .context("cannot read the log on standard input")?
        }
    };
    if as_json {
        report::print_json(&json::commands::explain(&reading))?;
    } else {
        report::print(entry::of_problems(reading.findings.clone()) + &summary(&reading))?;
    }
    Ok(Status::of_findings(&reading.findings))
}

fn summary(reading: &Reading) -> String {
    if reading.lines == 0 {
        return "The log is empty: 0 lines. For a pipe, add `2>&1`: errors go to standard error.\n"
            .into();
    }
    let mut text = String::new();
    if let Some(lit) = &reading.lit {
        text += &format!(
            "lit: {}\n",
            list(
                lit.counts
                    .iter()
                    .map(|(result, number)| format!("{number} {result}"))
            )
        );
    }
    let with = |severity| {
        reading
            .findings
            .iter()
            .filter(|finding| finding.severity == severity)
            .count()
    };
    let counts = [
        (Severity::Error, "error"),
        (Severity::Warning, "warning"),
        (Severity::Note, "note"),
    ];
    text += &format!(
        "{}: {}",
        count(reading.lines as usize, "line"),
        list(counts.map(|(severity, noun)| count(with(severity), noun)))
    );
    if reading.left_out > 0 {
        text += &format!(", and {} more that are not shown", reading.left_out);
    }
    text + if with(Severity::Error) == 0 {
        ". Nothing that samebits recognises stopped this job.\n"
    } else {
        "\n"
    }
}
