//! Times samebits against the usual practice: lit, with the same tools behind scripts that start QEMU.
//! `scripts/bench-speed` runs it, and `docs/performance.md` has the method.

mod linking;
mod lit;
mod measure;
mod observing;
mod overhead;
mod plot;
mod run;
#[path = "../statistics.rs"]
mod statistics;
mod workload;

use std::path::Path;

use anyhow::{Result, bail, ensure};

use crate::lit::Lit;
use crate::plot::Bars;
use crate::run::Run;
use crate::statistics::median;
use crate::workload::{NATIVE_TARGET, TARGETS, Workload};

const ROUNDS: usize = 3;
const PARTS: [&str; 7] = [
    "pipelines",
    "upstream",
    "few",
    "linking",
    "observing",
    "faults",
    "overhead",
];
const FEW_TESTS: usize = 50;

fn main() -> Result<()> {
    let parts = requested_parts()?;
    let folder = tempfile::tempdir()?;
    let jobs = std::thread::available_parallelism()?.get();
    println!("{jobs} jobs; medians of {ROUNDS} rounds");

    let mut bars = Vec::new();
    if parts.contains(&"pipelines") {
        let workload = Workload::pipelines(&folder.path().join("pipelines"))?;
        bars.push(compare_with_lit(&workload, jobs)?);
    }
    if parts.contains(&"upstream") {
        let workload = Workload::upstream(&folder.path().join("upstream"))?;
        bars.push(compare_with_lit(&workload, jobs)?);
    }
    if parts.contains(&"few") {
        let workload = Workload::some_of_upstream(&folder.path().join("few"), FEW_TESTS)?;
        bars.push(compare_with_lit(&workload, jobs)?);
    }
    if !bars.is_empty() {
        let file = Path::new(env!("CARGO_TARGET_TMPDIR")).join("speed.svg");
        std::fs::write(&file, plot::draw(&bars)?)?;
        println!("\nThe plot is {}", file.display());
    }
    if parts.contains(&"linking") {
        linking::measure(jobs)?;
    }
    if parts.contains(&"observing") {
        let folder = folder.path().join("observing");
        observing::measure(&Workload::pipelines(&folder.join("pipelines"))?, jobs)?;
        observing::measure(&Workload::upstream(&folder.join("upstream"))?, jobs)?;
    }
    if parts.contains(&"faults") {
        check_planted_faults(jobs)?;
    }
    if parts.contains(&"overhead") {
        overhead::measure(&folder.path().join("overhead"))?;
    }
    Ok(())
}

/// The parts that the arguments name, or all if they name none.
fn requested_parts() -> Result<Vec<&'static str>> {
    let mut parts = Vec::new();
    for argument in std::env::args().skip(1) {
        // Cargo adds this one.
        if argument == "--bench" {
            continue;
        }
        match PARTS.into_iter().find(|part| *part == argument) {
            Some(part) => parts.push(part),
            None => bail!("the parts are {}", PARTS.join(", ")),
        }
    }
    if parts.is_empty() {
        parts.extend(PARTS);
    }
    Ok(parts)
}

/// Checks that a warm start finds the same in the reference compiler's faults as a cold one.
fn check_planted_faults(jobs: usize) -> Result<()> {
    println!("\nThe planted faults");
    let config = Path::new(env!("CARGO_MANIFEST_DIR")).join("faults.yaml");
    let cold = Run::measure(&config, jobs, &["--cold", "--fresh", "--install"])?;
    let mut warm_runs = Vec::new();
    for _ in 0..ROUNDS {
        warm_runs.push(Run::measure(&config, jobs, &["--fresh"])?);
    }
    cold.require_same(&warm_runs)
}

/// Prints the figures after a change, and those of a first run. Returns the times of the latter.
fn compare_with_lit(workload: &Workload, jobs: usize) -> Result<Bars> {
    let lit = Lit::set_up(workload, jobs)?;
    println!(
        "\n{} on three targets, after one file has changed",
        workload.title
    );
    let reusing = run_after_changes(workload, &lit, jobs)?;

    println!("{} on three targets, with --fresh", workload.title);
    // One run of lit under QEMU takes long enough to even out the machine's noise.
    let lit_run = lit.run(&TARGETS)?;
    let mut runs = Vec::new();
    for _ in 0..ROUNDS {
        let run = Run::measure(&workload.config, jobs, &["--fresh"])?;
        // Without this check, one of the two could be faster by doing less.
        ensure!(
            lit_run.results == run.results(),
            "lit has {:?}, and samebits {:?}",
            lit_run.results,
            run.results()
        );
        runs.push(run);
    }
    let times = Vec::from_iter(runs.iter().map(|run| run.seconds));
    let warm = median(times.iter().copied());
    println!(
        "  lit {:.1} s, samebits {times:.2?} s; both have {:?}",
        lit_run.seconds, lit_run.results
    );
    println!("  {:.2} times lit's speed", lit_run.seconds / warm);
    let peak_bytes = runs.iter().map(|run| run.peak_bytes).max().unwrap_or(0);
    println!(
        "  most memory: {} MB for each job",
        peak_bytes / jobs as u64 / 1_000_000
    );

    let cold = Run::measure(&workload.config, jobs, &["--cold", "--fresh"])?;
    println!("  --cold --fresh, once: {:.1} s", cold.seconds);
    runs.push(reusing);
    cold.require_same(&runs)?;
    Ok(Bars {
        title: workload.title.clone(),
        lit: lit_run.seconds,
        cold: cold.seconds,
        warm,
    })
}

/// In each round, changes a file and runs samebits, and then lit natively. Returns samebits's last run.
fn run_after_changes(workload: &Workload, lit: &Lit, jobs: usize) -> Result<Run> {
    let mut run = Run::measure(&workload.config, jobs, &[])?;
    let mut ratios = Vec::new();
    for round in 1..=ROUNDS {
        workload.change_one_file(round)?;
        run = Run::measure(&workload.config, jobs, &[])?;
        let native = lit.run(&[NATIVE_TARGET])?;
        println!(
            "  round {round}: lit on x86_64 alone {:.2} s, samebits {:.2} s",
            native.seconds, run.seconds
        );
        ratios.push(run.seconds / native.seconds);
    }
    println!(
        "  {:.2} times as long as one native run of lit",
        median(ratios)
    );
    Ok(run)
}
