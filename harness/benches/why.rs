//! How long `samebits why` takes on the reference compiler's faults, against a plain run of the same case.

mod statistics;

use std::process::{Command, Stdio};
use std::time::Instant;

use anyhow::{Result, ensure};
use serde_json::Value;

use crate::statistics::median;

const ROUNDS: usize = 3;
const CASES: [&str; 3] = ["buried::", "pointer-order::", "use-after-free::"];

/// The seconds that each command took on one case.
struct Round {
    run: f64,
    cold_why: f64,
    why: f64,
    /// What `why --json` printed.
    answer: Value,
}

/// Runs samebits on `faults.yaml`. Returns the seconds that it took, and what it printed.
fn timed(args: &[&str]) -> Result<(f64, Vec<u8>)> {
    let mut command = Command::new(env!("CARGO_BIN_EXE_samebits"));
    command
        .args(["-c", "faults.yaml"])
        .args(args)
        .current_dir(env!("CARGO_MANIFEST_DIR"))
        .stderr(Stdio::null());
    let started = Instant::now();
    let output = command.output()?;
    Ok((started.elapsed().as_secs_f64(), output.stdout))
}

fn time_round(case: &str) -> Result<Round> {
    let (run, _) = timed(&["run", case])?;
    let (cold_why, _) = timed(&["why", case, "--cold"])?;
    let (why, json) = timed(&["why", case, "--json", "--install"])?;
    let answer: Value = serde_json::from_slice(&json)?;
    ensure!(
        answer["pass"] == "plant-fault" && answer["source"].is_object(),
        "no whole answer: {answer}"
    );
    Ok(Round {
        run,
        cold_why,
        why,
        answer,
    })
}

fn measure(case: &str) -> Result<()> {
    let mut rounds = Vec::new();
    for _ in 0..ROUNDS {
        rounds.push(time_round(case)?);
    }
    let seconds = median(rounds.iter().map(|round| round.why));
    let against_run = median(rounds.iter().map(|round| round.why / round.run));
    let cold_slowdown = median(rounds.iter().map(|round| round.cold_why / round.why));
    let answer = &rounds[ROUNDS - 1].answer;
    println!(
        "{case:18} {seconds:4.1} s, {against_run:.1} times the run's; \
         --cold takes {cold_slowdown:.1} times as long; {} ops to {}; {}:{}",
        answer["reduction"]["from"],
        answer["reduction"]["to"],
        answer["source"]["file"],
        answer["source"]["line"]
    );
    Ok(())
}

fn main() -> Result<()> {
    // Build first, so that no round is timed for it.
    timed(&["build", "--install"])?;
    for case in CASES {
        measure(case)?;
    }
    Ok(())
}
