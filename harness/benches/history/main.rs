//! How a history of 500 runs of 5,000 cases on three targets and 20 branches performs: recording, every kind of
//! page, and the export. An argument sets another number of runs.

mod commits;
mod pages;
mod project;
#[path = "../statistics.rs"]
mod statistics;
mod synthetic;

use std::path::Path;

use anyhow::Result;

use crate::project::Project;
use crate::statistics::median;

const DEFAULT_RUNS: usize = 500;
/// Runs that are recorded once the history is full, so that each also removes the oldest.
const RUNS_WHEN_FULL: usize = 10;
const REPORT_ROUNDS: usize = 5;

fn main() -> Result<()> {
    let runs: usize = std::env::args()
        .find_map(|arg| arg.parse().ok())
        .unwrap_or(DEFAULT_RUNS);
    let folder = tempfile::tempdir()?;
    let project = Project::create(folder.path())?;

    let recording_times = time_recording(&project, runs)?;
    // The other times are also given as multiples of this one, which depend less on the machine.
    let report_seconds = time_report(&project)?;
    println!("a report of one run: {report_seconds:.2} s");

    let first = recording_times[0];
    let slowest = recording_times.iter().copied().fold(0.0, f64::max);
    let when_full = median(recording_times[runs..].iter().copied());
    println!(
        "recording: the first {first:.2} s, the slowest {slowest:.2} s; when full {when_full:.2} s, {:.1} times a report",
        when_full / report_seconds
    );
    println!("the history: {} MB", megabytes_in(&project.path("history")));

    let reindex = project.timed(&["history", "reindex", "--history", "history"])?;
    println!("making the index again: {:.1} s", reindex.seconds);

    let export = project.timed(&["dashboard", "--history", "history", "--export", "site"])?;
    println!(
        "the export: {} MB in {:.0} s. {}",
        megabytes_in(&project.path("site")),
        export.seconds,
        export.stdout.trim()
    );

    pages::measure(&project, report_seconds, runs + RUNS_WHEN_FULL)
}

/// Fills a history with `runs` runs, and goes on a little. Returns the seconds of each import.
fn time_recording(project: &Project, runs: usize) -> Result<Vec<f64>> {
    // Main's runs are counted apart from the others, of which there are fewer.
    let keep = (runs * commits::RUNS_ON_MAIN / commits::CYCLE).to_string();
    let import = [
        "history",
        "import",
        "run",
        "--history",
        "history",
        "--keep",
        &keep,
    ];
    let mut times = Vec::new();
    for number in 0..runs + RUNS_WHEN_FULL {
        project.write_run(number)?;
        times.push(project.timed(&import)?.seconds);
    }
    Ok(times)
}

/// The median seconds of `samebits report` on the latest run.
fn time_report(project: &Project) -> Result<f64> {
    let mut times = Vec::new();
    for _ in 0..REPORT_ROUNDS {
        times.push(project.timed(&["report", "run"])?.seconds);
    }
    Ok(median(times))
}

fn megabytes_in(folder: &Path) -> u64 {
    let mut bytes = 0;
    for entry in walkdir::WalkDir::new(folder).into_iter().flatten() {
        if let Ok(metadata) = entry.metadata()
            && metadata.is_file()
        {
            bytes += metadata.len();
        }
    }
    bytes / 1_000_000
}
