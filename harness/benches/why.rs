//! How long `samebits why` takes on the reference compiler's faults, against a plain run of the same case.

use std::process::{Command, Stdio};
use std::time::Instant;

use anyhow::{Result, ensure};
use serde_json::Value;

const ROUNDS: usize = 3;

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

fn main() -> Result<()> {
    timed(&["build", "--install"])?;
    for case in ["buried::", "pointer-order::", "use-after-free::"] {
        let (mut rounds, mut answer) = (Vec::new(), Value::Null);
        for _ in 0..ROUNDS {
            let (run, _) = timed(&["run", case])?;
            let (cold, _) = timed(&["why", case, "--cold"])?;
            let (why, json) = timed(&["why", case, "--json", "--install"])?;
            answer = serde_json::from_slice(&json)?;
            ensure!(
                answer["pass"] == "plant-fault" && answer["source"].is_object(),
                "no whole answer: {answer}"
            );
            rounds.push([why, why / run, cold / why]);
        }
        let median = |column: usize| {
            let mut values: Vec<f64> = rounds.iter().map(|round| round[column]).collect();
            values.sort_by(f64::total_cmp);
            values[ROUNDS / 2]
        };
        let (reduction, source) = (&answer["reduction"], &answer["source"]);
        println!(
            "{case:18} {:4.1} s, {:.1} times the run's; --cold takes {:.1} times as long; {} ops to {}; {}:{}",
            median(0),
            median(1),
            median(2),
            reduction["from"],
            reduction["to"],
            source["file"],
            source["line"]
        );
    }
    Ok(())
}
