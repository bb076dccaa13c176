//! One timed `samebits run`, and the check that warm runs found the same as a cold one.

use std::collections::{BTreeMap, BTreeSet};
use std::path::{Path, PathBuf};
use std::process::Command;

use anyhow::{Context, Result, ensure};
use serde_json::{Value, json};

use crate::measure::{Memory, timed};
use crate::workload::NATIVE_TARGET;

pub struct Run {
    pub seconds: f64,
    pub peak_bytes: u64,
    config: PathBuf,
    report: Value,
    progress: String,
}

impl Run {
    /// Runs the project of `config`, with `args` added. Fails if the run is incomplete.
    pub fn measure(config: &Path, jobs: usize, args: &[&str]) -> Result<Self> {
        Self::measure_with(config, jobs, |command| {
            command.args(args);
        })
    }

    /// As `measure`, with a command that `adjust` has changed.
    pub fn measure_with(config: &Path, jobs: usize, adjust: impl Fn(&mut Command)) -> Result<Self> {
        let out = tempfile::tempdir()?;
        let mut command = Command::new(env!("CARGO_BIN_EXE_samebits"));
        command
            .args(["run", "--json", "-j", &jobs.to_string(), "-c"])
            .arg(config)
            .arg("--out")
            .arg(out.path());
        adjust(&mut command);
        let measured = timed(&mut command, Memory::Sampled)?;
        let report: Value =
            serde_json::from_slice(&measured.stdout).with_context(|| measured.stderr.clone())?;
        ensure!(
            report["verdict"] != "incomplete",
            "the run is incomplete: {}\n{}",
            report["findings"],
            measured.stderr
        );
        Ok(Self {
            seconds: measured.seconds,
            peak_bytes: measured.peak_bytes,
            config: config.to_owned(),
            report,
            progress: measured.stderr,
        })
    }

    pub fn was_observed(&self) -> bool {
        let findings = items(&self.report["findings"]);
        !findings
            .iter()
            .any(|finding| finding["name"] == "not-observed")
    }

    fn cases(&self) -> &[Value] {
        items(&self.report["cases"])
    }

    /// How often each result occurs, over all cases and targets.
    pub fn results(&self) -> BTreeMap<String, usize> {
        let mut counts = BTreeMap::new();
        for case in self.cases() {
            let Some(targets) = case["targets"].as_object() else {
                continue;
            };
            for target in targets.values() {
                if let Some(result) = target["result"].as_str() {
                    *counts.entry(result.to_owned()).or_default() += 1;
                }
            }
        }
        counts
    }

    /// Fails unless each of `warm_runs` has this cold run's findings and, for every stable case, its
    /// hashes. Prints what was compared.
    pub fn require_same(&self, warm_runs: &[Self]) -> Result<()> {
        let mut flaky = BTreeSet::new();
        for warm in warm_runs {
            println!("  {}", warm.shortcuts()?);
            self.require_same_as(warm, &mut flaky)?;
        }

        let mut findings = 0;
        let mut stable = 0;
        for case in self.cases() {
            if flaky.contains(case_id(case)?) {
                continue;
            }
            findings += items(&case["findings"]).len();
            if !is_unstable(case) {
                stable += 1;
            }
        }
        println!(
            "  warm and cold have the same {findings} findings, and the same hashes for {stable} stable cases of {}",
            self.cases().len()
        );
        Ok(())
    }

    /// Only a flaky case may differ. `flaky` gathers their ids, so that each is tried only once.
    fn require_same_as(&self, warm: &Self, flaky: &mut BTreeSet<String>) -> Result<()> {
        ensure!(
            warm.report["findings"] == self.report["findings"],
            "warm has {}",
            warm.report["findings"]
        );
        ensure!(
            warm.cases().len() == self.cases().len(),
            "the runs have other cases"
        );
        for (warm_case, cold_case) in warm.cases().iter().zip(self.cases()) {
            let id = case_id(cold_case)?;
            let warm = reproducible_part(warm_case);
            let cold = reproducible_part(cold_case);
            if warm != cold && !flaky.contains(id) {
                ensure!(self.is_flaky(id)?, "warm and cold differ:\n{warm}\n{cold}");
                println!("  left out: {id}, whose cold native runs disagree with each other");
                flaky.insert(id.to_owned());
            }
        }
        Ok(())
    }

    /// The lines of progress that say what was warm or reused. Fails if nothing was.
    fn shortcuts(&self) -> Result<String> {
        let lines = self.progress.lines().map(str::trim);
        let lines =
            lines.filter(|line| line.starts_with("Checked ") || line.starts_with("Reused "));
        let lines = Vec::from_iter(lines);
        ensure!(!lines.is_empty(), "nothing ran warm:\n{}", self.progress);
        Ok(lines.join(". "))
    }

    /// Whether 40 cold native runs of a case disagree. A usual run has only two, which catch a rare
    /// race by chance, so any two reports may differ on such a case.
    fn is_flaky(&self, id: &str) -> Result<bool> {
        let args = [id, "--cold", "--target", NATIVE_TARGET, "--repeat", "40"];
        let run = Self::measure(&self.config, 1, &args)?;
        Ok(run
            .cases()
            .iter()
            .any(|case| case["id"] == id && is_unstable(case)))
    }
}

/// The items of a JSON array. Any other value has none.
pub fn items(list: &Value) -> &[Value] {
    match list {
        Value::Array(items) => items,
        _ => &[],
    }
}

fn case_id(case: &Value) -> Result<&str> {
    case["id"].as_str().context("no id")
}

fn is_unstable(case: &Value) -> bool {
    items(&case["findings"])
        .iter()
        .any(|finding| finding["kind"] == "unstable")
}

/// What must be the same in every run of `case`: its findings and, if it is stable, each target's
/// result and hash.
fn reproducible_part(case: &Value) -> Value {
    let findings: Vec<Value> = items(&case["findings"])
        .iter()
        .map(|finding| json!([finding["kind"], finding["status"], finding["targets"]]))
        .collect();
    let mut hashes = Vec::new();
    if !is_unstable(case)
        && let Some(targets) = case["targets"].as_object()
    {
        for (name, target) in targets {
            hashes.push(json!([name, target["result"], target["sha256"]]));
        }
    }
    json!([case["id"], findings, hashes])
}
