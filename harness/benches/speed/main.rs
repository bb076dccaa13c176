//! samebits against today's practice: lit, with the same tools behind scripts that start QEMU.
//! `scripts/bench-speed` runs it, and `docs/performance.md` has the method.

mod lit;
mod measure;
mod overhead;
mod plot;
mod run;
mod workload;

use std::path::Path;

use anyhow::{Result, ensure};

use lit::Lit;
use measure::median;
use plot::Bars;
use run::Run;
use workload::{TARGETS, Workload};

const ROUNDS: usize = 3;
const PARTS: [&str; 4] = ["pipelines", "upstream", "faults", "overhead"];

fn main() -> Result<()> {
    let named: Vec<String> = std::env::args()
        .skip(1)
        .filter(|word| word != "--bench")
        .collect();
    ensure!(
        named.iter().all(|name| PARTS.contains(&name.as_str())),
        "the parts are {}",
        PARTS.join(", ")
    );
    let is_wanted = |part: &str| named.is_empty() || named.iter().any(|name| name == part);
    let folder = tempfile::tempdir()?;
    let jobs = std::thread::available_parallelism()?.get();
    println!("{jobs} jobs; medians of {ROUNDS} rounds");

    let mut plot = Vec::new();
    if is_wanted("pipelines") {
        plot.push(compare(
            &Workload::pipelines(&folder.path().join("pipelines"))?,
            jobs,
        )?);
    }
    if is_wanted("upstream") {
        plot.push(compare(
            &Workload::upstream(&folder.path().join("upstream"))?,
            jobs,
        )?);
    }
    if !plot.is_empty() {
        let file = Path::new(env!("CARGO_TARGET_TMPDIR")).join("speed.svg");
        std::fs::write(&file, plot::draw(&plot)?)?;
        println!("\nThe plot is {}", file.display());
    }
    if is_wanted("faults") {
        println!("\nThe planted faults");
        let config = Path::new(env!("CARGO_MANIFEST_DIR")).join("faults.yaml");
        let cold = Run::of(&config, jobs, &["--cold", "--install"])?;
        let warm = (0..ROUNDS)
            .map(|_| Run::of(&config, jobs, &[]))
            .collect::<Result<Vec<_>>>()?;
        cold.require_same(&warm)?;
    }
    if is_wanted("overhead") {
        overhead::measure(&folder.path().join("overhead"))?;
    }
    Ok(())
}

fn compare(workload: &Workload, jobs: usize) -> Result<Bars> {
    let lit = Lit::set_up(workload, jobs)?;
    println!("\n{} on x86_64, one pass", workload.title);
    pairs(
        workload,
        &lit,
        &TARGETS[..1],
        &["--target", TARGETS[0], "--repeat", "1"],
        jobs,
    )?;

    println!("\n{} on three targets", workload.title);
    let (lit_seconds, warm) = pairs(workload, &lit, &TARGETS, &[], jobs)?;
    let peak = warm.iter().map(|run| run.peak_bytes).max().unwrap_or(0);
    println!(
        "  most memory: {} MB for each job",
        peak / jobs as u64 / 1_000_000
    );
    let cold = Run::of(&workload.config, jobs, &["--cold"])?;
    println!("  --cold, once: {:.1} s", cold.seconds);
    cold.require_same(&warm)?;
    let warm = median(warm.iter().map(|run| run.seconds));
    Ok(Bars {
        title: workload.title.clone(),
        lit: lit_seconds,
        cold: cold.seconds,
        warm,
    })
}

/// Runs the two in turn. Returns lit's median time and samebits's runs.
fn pairs(
    workload: &Workload,
    lit: &Lit,
    targets: &[&str],
    args: &[&str],
    jobs: usize,
) -> Result<(f64, Vec<Run>)> {
    let (mut times, mut runs) = (Vec::new(), Vec::new());
    for round in 1..=ROUNDS {
        let (seconds, results) = lit.run(targets)?;
        let run = Run::of(&workload.config, jobs, args)?;
        println!(
            "  round {round}: lit {seconds:.2} s, samebits {:.2} s",
            run.seconds
        );
        // Or one of them could be quick by doing less.
        ensure!(
            results == run.results(),
            "lit has {results:?}, and samebits {:?}",
            run.results()
        );
        times.push(seconds);
        runs.push(run);
    }
    let ratio = median(times.iter().zip(&runs).map(|(lit, run)| lit / run.seconds));
    println!(
        "  {ratio:.2} times lit's speed; both have {:?}",
        runs[0].results()
    );
    Ok((median(times.into_iter()), runs))
}
