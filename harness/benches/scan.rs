//! How fast `samebits scan` reads the C++ in a folder, and ten copies of it as one project.

mod statistics;

use std::path::{Path, PathBuf};
use std::process::Command;
use std::time::Instant;

use anyhow::{Context, Result, ensure};
use nix::sys::resource::{UsageWho, getrusage};
use serde_json::Value;

use crate::statistics::median;

const ROUNDS: usize = 3;

struct Measured {
    seconds: f64,
    lines: u64,
    sites: usize,
}

fn scan(folder: &Path) -> Result<Measured> {
    let started = Instant::now();
    let mut command = Command::new(env!("CARGO_BIN_EXE_samebits"));
    let output = command
        .args(["scan", "--json"])
        .current_dir(folder)
        .output()?;
    let seconds = started.elapsed().as_secs_f64();
    let answer: Value = serde_json::from_slice(&output.stdout)?;
    ensure!(
        answer["unread"] == serde_json::json!([]),
        "some files were not read"
    );
    Ok(Measured {
        seconds,
        lines: answer["lines"].as_u64().context("no count of lines")?,
        sites: answer["sites"].as_array().context("no sites")?.len(),
    })
}

fn main() -> Result<()> {
    let sources =
        PathBuf::from(std::env::var_os("SCANNED_SOURCES").context("run scripts/bench-scan")?);
    let project = tempfile::tempdir()?;
    let mut medians = Vec::new();
    let mut copied = 0;
    for copies in [1, 10] {
        while copied < copies {
            let copy = project.path().join(format!("copy-{copied}"));
            ensure!(
                Command::new("cp")
                    .arg("-r")
                    .args([&sources, &copy])
                    .status()?
                    .success(),
                "cannot copy"
            );
            copied += 1;
        }
        let rounds = (0..ROUNDS)
            .map(|_| scan(project.path()))
            .collect::<Result<Vec<_>>>()?;
        let seconds = median(rounds.iter().map(|round| round.seconds));
        let megabytes = getrusage(UsageWho::RUSAGE_CHILDREN)?.max_rss() / 1024;
        let Measured { lines, sites, .. } = rounds[0];
        println!(
            "{lines:>8} lines  {seconds:5.2} s  {:6.0} lines a second  {megabytes:5} MB  {sites} likely sites",
            lines as f64 / seconds
        );
        medians.push(seconds);
    }
    println!(
        "ten times the lines take {:.1} times as long",
        medians[1] / medians[0]
    );
    Ok(())
}
