//! The folder in which the benchmark runs samebits. It holds `run/`, `history/` and the export, `site/`.

use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;
use std::time::Instant;

use anyhow::{Result, ensure};

use crate::synthetic::Template;

const CONFIG: &str = "version: 1\ntargets: [x86_64]\ntools: { cat: /bin/cat }\n\
                      pipelines: { p: { run: 'cat {input}', corpus: [in.mlir] } }";

pub struct Project {
    pub folder: PathBuf,
    template: Template,
}

pub struct Timed {
    pub seconds: f64,
    pub stdout: String,
}

impl Project {
    /// Runs one real case in `folder`, whose record is the template of all later runs.
    pub fn create(folder: &Path) -> Result<Self> {
        fs::write(folder.join("samebits.yaml"), CONFIG)?;
        fs::write(folder.join("in.mlir"), "module {}\n")?;
        timed_in(folder, &["run", "--out", "run"])?;
        Ok(Self {
            folder: folder.to_owned(),
            template: Template::read(&folder.join("run"))?,
        })
    }

    pub fn path(&self, name: &str) -> PathBuf {
        self.folder.join(name)
    }

    /// Makes `run/` the run with this `number`.
    pub fn write_run(&self, number: usize) -> Result<()> {
        self.template.write_run(&self.path("run"), number)
    }

    /// Runs samebits with `args`.
    pub fn timed(&self, args: &[&str]) -> Result<Timed> {
        timed_in(&self.folder, args)
    }
}

fn timed_in(folder: &Path, args: &[&str]) -> Result<Timed> {
    let mut command = Command::new(env!("CARGO_BIN_EXE_samebits"));
    command
        .args(args)
        .current_dir(folder)
        .env("SAMEBITS_CACHE", folder.join("cache"));
    let started = Instant::now();
    let output = command.output()?;
    // Status 1 is expected: it only says that the run has findings.
    ensure!(
        output.status.code() != Some(2),
        "{}",
        String::from_utf8_lossy(&output.stderr)
    );
    Ok(Timed {
        seconds: started.elapsed().as_secs_f64(),
        stdout: String::from_utf8(output.stdout)?,
    })
}
