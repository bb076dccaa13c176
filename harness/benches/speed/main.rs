//! Times samebits against the usual practice: lit, with the same tools behind scripts that start QEMU.
//! `scripts/bench-speed` runs it, and `docs/performance.md` has the method.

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
const PARTS: [&str; 5] = ["pipelines", "upstream", "observing", "faults", "overhead"];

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
    if !bars.is_empty() {
        let file = Path::new(env!("CARGO_TARGET_TMPDIR")).join("speed.svg");
        std::fs::write(&file, plot::draw(&bars)?)?;
        println!("\nThe plot is {}", file.display());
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
    let cold = Run::measure(&config, jobs, &["--cold", "--install"])?;
    let mut warm_runs = Vec::new();
    for _ in 0..ROUNDS {
        warm_runs.push(Run::measure(&config, jobs, &[])?);
    }
    cold.require_same(&warm_runs)
}

/// Prints the figures on the native target and on all three. Returns the times on all three.
fn compare_with_lit(workload: &Workload, jobs: usize) -> Result<Bars> {
    let lit = Lit::set_up(workload, jobs)?;
    println!("\n{} on x86_64, one pass", workload.title);
    let one_native_pass = ["--target", NATIVE_TARGET, "--repeat", "1"];
    run_in_turn(workload, &lit, &[NATIVE_TARGET], &one_native_pass, jobs)?;

    println!("\n{} on three targets", workload.title);
    let (lit_seconds, warm_runs) = run_in_turn(workload, &lit, &TARGETS, &[], jobs)?;
    let peak_bytes = warm_runs
        .iter()
        .map(|run| run.peak_bytes)
        .max()
        .unwrap_or(0);
    println!(
        "  most memory: {} MB for each job",
        peak_bytes / jobs as u64 / 1_000_000
    );

    let cold = Run::measure(&workload.config, jobs, &["--cold"])?;
    println!("  --cold, once: {:.1} s", cold.seconds);
    cold.require_same(&warm_runs)?;
    Ok(Bars {
        title: workload.title.clone(),
        lit: lit_seconds,
        cold: cold.seconds,
        warm: median(warm_runs.iter().map(|run| run.seconds)),
    })
}

/// Runs lit and then samebits in each round. Returns lit's median time and samebits's runs.
fn run_in_turn(
    workload: &Workload,
    lit: &Lit,
    lit_targets: &[&str],
    samebits_args: &[&str],
    jobs: usize,
) -> Result<(f64, Vec<Run>)> {
    let mut lit_times = Vec::new();
    let mut speedups = Vec::new();
    let mut runs = Vec::new();
    for round in 1..=ROUNDS {
        let lit_run = lit.run(lit_targets)?;
        let run = Run::measure(&workload.config, jobs, samebits_args)?;
        println!(
            "  round {round}: lit {:.2} s, samebits {:.2} s",
            lit_run.seconds, run.seconds
        );
        // Without this check, one of the two could be faster by doing less.
        ensure!(
            lit_run.results == run.results(),
            "lit has {:?}, and samebits {:?}",
            lit_run.results,
            run.results()
        );
        lit_times.push(lit_run.seconds);
        speedups.push(lit_run.seconds / run.seconds);
        runs.push(run);
    }
    println!(
        "  {:.2} times lit's speed; both have {:?}",
        median(speedups),
        runs[0].results()
    );
    Ok((median(lit_times), runs))
}
