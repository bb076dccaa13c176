//! The baseline: one lit process with a suite for each target.

use std::collections::BTreeMap;
use std::fs::{self, Permissions};
use std::os::unix::fs::PermissionsExt;
use std::path::PathBuf;
use std::process::Command;

use anyhow::{Context, Result};

use crate::measure::timed;
use crate::run::Run;
use crate::workload::{LLVM, TARGETS, TOOLS, Workload, stock_mlir, write};

pub struct Lit {
    folder: PathBuf,
    jobs: usize,
}

impl Lit {
    pub fn set_up(workload: &Workload, jobs: usize) -> Result<Self> {
        let folder = workload.folder.join("lit");
        // This also fetches the sysroots and installs QEMU, which neither side should be timed for.
        let config = folder.join("where.yaml");
        let run = format!(
            "mlir-opt --version >/dev/null && printf %s {{sysroot}} >'{}'/{{target}}.root",
            folder.display()
        );
        write(
            &config,
            format!(
                "{}corpus: [where.yaml]\npipelines: {{ where: {run:?} }}\n",
                stock_mlir()
            ),
        )?;
        Run::of(&config, jobs, &["--install"])?;

        for target in TARGETS {
            let (suite, sysroot) = (
                folder.join(target),
                fs::read_to_string(folder.join(format!("{target}.root")))?,
            );
            // samebits's own choice, so that the ratio owes nothing to it.
            let cpu = if target == "aarch64" {
                "-cpu max,pauth=off"
            } else {
                ""
            };
            for tool in TOOLS.iter().filter(|_| target != TARGETS[0]) {
                let wrapper = suite.join("bin").join(tool);
                let command =
                    format!("qemu-{target} {cpu} -L '{sysroot}' '{sysroot}{LLVM}/bin/{tool}'");
                write(&wrapper, format!("#!/bin/sh\nexec {command} \"$@\"\n"))?;
                fs::set_permissions(&wrapper, Permissions::from_mode(0o755))?;
            }
            let settings = format!(
                "import lit.formats\nconfig.name = {target:?}\nconfig.test_format = lit.formats.ShTest()\n\
                 config.suffixes = ['.mlir']\nconfig.test_source_root = {:?}\nconfig.test_exec_root = {suite:?}\n\
                 config.available_features.add('target={target}-unknown-linux-gnu')\n\
                 config.environment['PATH'] = {:?}\n",
                workload.tests,
                format!("{}/bin:{LLVM}/bin:/usr/bin:/bin", suite.display()),
            );
            write(&suite.join("lit.site.cfg.py"), settings)?;
        }
        Ok(Self { folder, jobs })
    }

    /// The seconds it took, and how many tests had each result.
    pub fn run(&self, targets: &[&str]) -> Result<(f64, BTreeMap<String, usize>)> {
        let mut command = Command::new("/usr/bin/python3");
        command
            .arg(format!("{LLVM}/build/utils/lit/lit.py"))
            .args(["-q", "-o", "results.json"])
            .args(targets);
        let measured = timed(
            command
                .arg(format!("-j{}", self.jobs))
                .current_dir(&self.folder),
            false,
        )?;
        let results = fs::read(self.folder.join("results.json")).context(measured.stderr)?;
        fs::remove_file(self.folder.join("results.json"))?;
        let mut counts = BTreeMap::new();
        for test in serde_json::from_slice::<serde_json::Value>(&results)?["tests"]
            .as_array()
            .into_iter()
            .flatten()
        {
            *counts
                .entry(test["code"].as_str().context("no result")?.to_lowercase())
                .or_default() += 1;
        }
        Ok((measured.seconds, counts))
    }
}
