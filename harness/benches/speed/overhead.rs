//! samebits's own cost: its time on cases of one trivial step, less the time of the steps alone.

use std::path::Path;
use std::process::Command;
use std::time::Instant;

use anyhow::{Result, ensure};

use crate::ROUNDS;
use crate::measure::median;
use crate::run::Run;
use crate::workload::write;

const SIZES: [usize; 2] = [1_000, 10_000];
const TOOL: &str = "/bin/cat";

pub fn measure(folder: &Path) -> Result<()> {
    println!("\nOwn cost, with one job and one step in each case");
    let input = |size: usize, case: usize| folder.join(format!("{size}/in/{case}.txt"));
    let config = |size: usize| folder.join(format!("{size}/samebits.yaml"));
    for size in SIZES {
        (0..size).try_for_each(|case| write(&input(size, case), format!("case {case}\n")))?;
        let rest = "corpus: [in/*]\npipelines: { copy: 'tool {input}' }";
        write(
            &config(size),
            format!("version: 1\ntargets: [x86_64]\ntools: {{ tool: {TOOL} }}\n{rest}\n"),
        )?;
    }
    let mut costs = SIZES.map(|_| Vec::new());
    for _ in 0..ROUNDS {
        for (size, costs) in SIZES.into_iter().zip(&mut costs) {
            let started = Instant::now();
            for case in 0..size {
                ensure!(
                    Command::new(TOOL)
                        .arg(input(size, case))
                        .output()?
                        .status
                        .success()
                );
            }
            let bare = started.elapsed().as_secs_f64();
            // Cold, or what a warm start saves the step would be taken off samebits's cost.
            let run = Run::of(&config(size), 1, &["--repeat", "1", "--cold"])?;
            ensure!(
                run.results().get("pass") == Some(&size),
                "{:?}",
                run.results()
            );
            costs.push((run.seconds - bare) * 1e3 / size as f64);
        }
    }
    for (size, costs) in SIZES.into_iter().zip(costs) {
        println!(
            "  {size:6} cases: {:.2} ms for each step, of {costs:.2?}",
            median(costs.iter().copied())
        );
    }
    Ok(())
}
