//! samebits's own cost: its time on cases of one trivial step, less the time of the steps alone.

use std::path::{Path, PathBuf};
use std::process::Command;
use std::time::Instant;

use anyhow::{Result, ensure};

use crate::ROUNDS;
use crate::run::Run;
use crate::statistics::median;
use crate::workload::write;

/// Cases in the project.
const SIZES: [usize; 2] = [1_000, 10_000];
const TOOL: &str = "/bin/cat";

pub fn measure(folder: &Path) -> Result<()> {
    println!("\nOwn cost, with one job and one step in each case");
    let mut projects = Vec::new();
    for size in SIZES {
        projects.push(Project::create(folder.join(size.to_string()), size)?);
    }
    let mut costs_by_size = vec![Vec::new(); SIZES.len()];
    for _ in 0..ROUNDS {
        for (project, costs) in projects.iter().zip(&mut costs_by_size) {
            costs.push(project.milliseconds_per_step()?);
        }
    }
    for (size, costs) in SIZES.into_iter().zip(costs_by_size) {
        println!(
            "  {size:6} cases: {:.2} ms for each step, of {costs:.2?}",
            median(costs.iter().copied())
        );
    }
    Ok(())
}

struct Project {
    folder: PathBuf,
    cases: usize,
}

impl Project {
    fn create(folder: PathBuf, cases: usize) -> Result<Self> {
        let project = Self { folder, cases };
        for case in 0..cases {
            write(&project.input(case), format!("case {case}\n"))?;
        }
        let config = format!(
            "version: 1\ntargets: [x86_64]\ntools: {{ tool: {TOOL} }}\n\
             corpus: [in/*]\npipelines: {{ copy: 'tool {{input}}' }}\n"
        );
        write(&project.config(), config)?;
        Ok(project)
    }

    fn config(&self) -> PathBuf {
        self.folder.join("samebits.yaml")
    }

    fn input(&self, case: usize) -> PathBuf {
        self.folder.join(format!("in/{case}.txt"))
    }

    /// What samebits adds to each step.
    fn milliseconds_per_step(&self) -> Result<f64> {
        let started = Instant::now();
        for case in 0..self.cases {
            let output = Command::new(TOOL).arg(self.input(case)).output()?;
            ensure!(output.status.success());
        }
        let steps_alone = started.elapsed().as_secs_f64();

        // A warm start makes the step itself faster, which would hide some of samebits's cost.
        let run = Run::measure(&self.config(), 1, &["--repeat", "1", "--cold"])?;
        let results = run.results();
        ensure!(results.get("pass") == Some(&self.cases), "{results:?}");
        Ok((run.seconds - steps_alone) * 1e3 / self.cases as f64)
    }
}
