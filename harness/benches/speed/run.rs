//! One `samebits run`, and whether two of them came to the same.

use std::collections::{BTreeMap, BTreeSet};
use std::path::{Path, PathBuf};
use std::process::Command;

use anyhow::{Context, Result, ensure};
use serde_json::{Value, json};

use crate::measure::timed;
use crate::workload::TARGETS;

pub struct Run {
    pub seconds: f64,
    pub peak_bytes: u64,
    config: PathBuf,
    report: Value,
    progress: String,
}

fn items(list: &Value) -> impl Iterator<Item = &Value> {
    list.as_array().into_iter().flatten()
}

fn is_unstable(case: &Value) -> bool {
    items(&case["findings"]).any(|finding| finding["kind"] == "unstable")
}

impl Run {
    pub fn of(config: &Path, jobs: usize, args: &[&str]) -> Result<Self> {
        let out = tempfile::tempdir()?;
        let mut command = Command::new(env!("CARGO_BIN_EXE_samebits"));
        command
            .args(["run", "--json", "-j", &jobs.to_string(), "-c"])
            .arg(config)
            .arg("--out")
            .arg(out.path());
        let measured = timed(command.args(args), true)?;
        let report: Value =
            serde_json::from_slice(&measured.stdout).with_context(|| measured.stderr.clone())?;
        ensure!(
            report["verdict"] != "incomplete",
            "the run is incomplete: {}\n{}",
            report["findings"],
            measured.stderr
        );
        let (seconds, peak_bytes) = (measured.seconds, measured.peak_bytes);
        Ok(Self {
            seconds,
            peak_bytes,
            config: config.to_owned(),
            report,
            progress: measured.stderr,
        })
    }

    /// How often each result occurs, over all cases and targets.
    pub fn results(&self) -> BTreeMap<String, usize> {
        let mut counts = BTreeMap::new();
        for targets in items(&self.report["cases"]).filter_map(|case| case["targets"].as_object()) {
            for result in targets
                .values()
                .filter_map(|target| target["result"].as_str())
            {
                *counts.entry(result.to_owned()).or_default() += 1;
            }
        }
        counts
    }

    /// Two native runs catch a rare race only by chance, so any two reports may differ on such a case.
    fn is_flaky(&self, id: &str) -> Result<bool> {
        let run = Self::of(
            &self.config,
            1,
            &[id, "--cold", "--target", TARGETS[0], "--repeat", "40"],
        )?;
        Ok(items(&run.report["cases"]).any(|case| case["id"] == id && is_unstable(case)))
    }

    /// Fails unless each `warm` run has this run's findings and, for every stable case, its hashes.
    pub fn require_same(&self, warm: &[Self]) -> Result<()> {
        let essence = |case: &Value| {
            let findings = items(&case["findings"])
                .map(|each| json!([each["kind"], each["status"], each["targets"]]));
            let hashes = case["targets"]
                .as_object()
                .into_iter()
                .flatten()
                .filter(|_| !is_unstable(case));
            let hashes =
                hashes.map(|(name, target)| json!([name, target["result"], target["sha256"]]));
            json!([
                case["id"],
                findings.collect::<Vec<_>>(),
                hashes.collect::<Vec<_>>()
            ])
        };
        let cold: Vec<&Value> = items(&self.report["cases"]).collect();
        let mut flaky = BTreeSet::new();
        for run in warm {
            let checked = run
                .progress
                .lines()
                .find(|line| line.contains("by running them cold"));
            println!(
                "  {}",
                checked
                    .with_context(|| format!("nothing ran warm:\n{}", run.progress))?
                    .trim()
            );
            ensure!(
                run.report["findings"] == self.report["findings"],
                "warm has {}",
                run.report["findings"]
            );
            ensure!(
                items(&run.report["cases"]).count() == cold.len(),
                "the runs have other cases"
            );
            for (warm, cold) in items(&run.report["cases"])
                .map(essence)
                .zip(cold.iter().copied().map(essence))
            {
                let id = cold[0].as_str().context("no id")?;
                if warm != cold && !flaky.contains(id) {
                    ensure!(self.is_flaky(id)?, "warm and cold differ:\n{warm}\n{cold}");
                    println!("  left out: {id}, whose cold native runs disagree with each other");
                    flaky.insert(id.to_owned());
                }
            }
        }
        let compared = || {
            cold.iter()
                .filter(|case| !flaky.iter().any(|id| case["id"] == **id))
        };
        let findings: usize = compared()
            .map(|case| items(&case["findings"]).count())
            .sum();
        let stable = compared().filter(|case| !is_unstable(case)).count();
        println!(
            "  warm and cold have the same {findings} findings, and the same hashes for {stable} stable cases of {}",
            cold.len()
        );
        Ok(())
    }
}
