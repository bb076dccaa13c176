//! The baseline: one lit process with a suite for each target.

use std::collections::BTreeMap;
use std::fs::{self, Permissions};
use std::os::unix::fs::PermissionsExt;
use std::path::{Path, PathBuf};
use std::process::Command;

use anyhow::{Context, Result};
use serde_json::Value;

use crate::measure::{Memory, timed};
use crate::run::{Run, items};
use crate::workload::{LLVM, NATIVE_TARGET, TARGETS, TOOLS, Workload, stock_mlir_config, write};

pub struct Lit {
    folder: PathBuf,
    jobs: usize,
}

pub struct LitRun {
    pub seconds: f64,
    /// How many tests had each result.
    pub results: BTreeMap<String, usize>,
}

impl Lit {
    pub fn set_up(workload: &Workload, jobs: usize) -> Result<Self> {
        let folder = workload.folder.join("lit");
        record_sysroots(&folder, jobs)?;
        for target in TARGETS {
            let suite = folder.join(target);
            if target != NATIVE_TARGET {
                let sysroot = fs::read_to_string(folder.join(format!("{target}.root")))?;
                write_qemu_wrappers(&suite.join("bin"), target, &sysroot)?;
            }
            write_site_config(&suite, target, &workload.tests)?;
        }
        Ok(Self { folder, jobs })
    }

    pub fn run(&self, targets: &[&str]) -> Result<LitRun> {
        let mut command = Command::new("/usr/bin/python3");
        command
            .arg(format!("{LLVM}/build/utils/lit/lit.py"))
            .args(["-q", "-o", "results.json"])
            .args(targets)
            .arg(format!("-j{}", self.jobs))
            .current_dir(&self.folder);
        let measured = timed(&mut command, Memory::Ignored)?;

        let report_file = self.folder.join("results.json");
        let report = fs::read(&report_file).context(measured.stderr)?;
        // A later round that fails must not find this one's report.
        fs::remove_file(report_file)?;
        let report: Value = serde_json::from_slice(&report)?;
        let mut results = BTreeMap::new();
        for test in items(&report["tests"]) {
            let result = test["code"].as_str().context("no result")?.to_lowercase();
            *results.entry(result).or_default() += 1;
        }
        Ok(LitRun {
            seconds: measured.seconds,
            results,
        })
    }
}

/// Has samebits write the path of each target's sysroot to `TARGET.root` in `folder`. This also
/// fetches the sysroots and installs QEMU, which neither side should be timed for.
fn record_sysroots(folder: &Path, jobs: usize) -> Result<()> {
    let command = format!(
        "mlir-opt --version >/dev/null && printf %s {{sysroot}} >'{}'/{{target}}.root",
        folder.display()
    );
    let cases = format!("corpus: [where.yaml]\npipelines: {{ where: {command:?} }}\n");
    let config = folder.join("where.yaml");
    write(&config, stock_mlir_config() + &cases)?;
    Run::measure(&config, jobs, &["--install"])?;
    Ok(())
}

/// Writes a script for each tool into `bin`, which starts the tool of `sysroot` under QEMU.
fn write_qemu_wrappers(bin: &Path, target: &str, sysroot: &str) -> Result<()> {
    // lit gets the same fast CPU model as samebits, so that the model does not affect the ratio.
    let cpu = if target == "aarch64" {
        "-cpu max,pauth=off"
    } else {
        ""
    };
    for tool in TOOLS {
        let wrapper = bin.join(tool);
        let command = format!("qemu-{target} {cpu} -L '{sysroot}' '{sysroot}{LLVM}/bin/{tool}'");
        write(&wrapper, format!("#!/bin/sh\nexec {command} \"$@\"\n"))?;
        fs::set_permissions(&wrapper, Permissions::from_mode(0o755))?;
    }
    Ok(())
}

/// Makes `suite` a lit suite of `tests`, which finds its own wrappers before the host's tools.
fn write_site_config(suite: &Path, target: &str, tests: &Path) -> Result<()> {
    let path = format!("{}/bin:{LLVM}/bin:/usr/bin:/bin", suite.display());
    let settings = format!(
        "import lit.formats\n\
         config.name = {target:?}\n\
         config.test_format = lit.formats.ShTest()\n\
         config.suffixes = ['.mlir']\n\
         config.test_source_root = {tests:?}\n\
         config.test_exec_root = {suite:?}\n\
         config.available_features.add('target={target}-unknown-linux-gnu')\n\
         config.environment['PATH'] = {path:?}\n"
    );
    write(&suite.join("lit.site.cfg.py"), settings)
}
