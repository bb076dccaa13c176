//! The key of a case's results on a target: a hash of all that decides them and is not a file that
//! the case reads.

use std::path::Path;

use anyhow::{Context, Result, bail};
use nix::sys::resource::{Resource, getrlimit};
use nix::unistd::getuid;
use serde_json::json;

use super::inputs::Files;
use crate::base::digest::Digest;
use crate::base::system::files::Stamp;
use crate::engine::cases::{Case, Script};
use crate::engine::execute::mask::Masker;
use crate::engine::prepare::Ready;
use crate::project::config::Config;
use crate::toolchain::require::helpers::Helpers;

/// A case inherits these, and they can decide whether a tool crashes.
const LIMITS: [Resource; 4] = [
    Resource::RLIMIT_STACK,
    Resource::RLIMIT_AS,
    Resource::RLIMIT_DATA,
    Resource::RLIMIT_NOFILE,
];

/// The part that is the same for every case and target.
pub fn of_run(files: &Files, helpers: &Helpers, bash: &Path) -> Result<Digest> {
    let samebits = std::env::current_exe()?;
    let Stamp::File(version) = Stamp::of(&samebits) else {
        bail!("samebits's own file has gone");
    };
    let samebits = files.digest(&samebits, version);
    let helpers = serde_json::to_string(&(&helpers.found, &helpers.missing))?;
    Digest::of_json(&(
        samebits.context("samebits cannot read its own file")?,
        files.archives.hide_in(&helpers),
        bash,
        std::env::var_os("PATH"),
        LIMITS.map(|limit| getrlimit(limit).ok()),
        getuid().as_raw(),
        std::thread::available_parallelism().ok(),
    ))
}

/// One case on one target.
pub struct Subject<'a> {
    pub config: &'a Config,
    pub ready: &'a Ready<'a>,
    pub case: &'a Case<'a>,
    pub script: &'a Script,
    /// The run's temporary folder.
    pub scratch: &'a Path,
}

impl Subject<'_> {
    pub fn key(&self, of_run: Digest, files: &Files) -> Result<Digest> {
        let Self {
            config,
            ready,
            case,
            script,
            ..
        } = *self;
        // Its name is random. Its length shows in binary outputs.
        let scratch = "x".repeat(self.scratch.as_os_str().len());
        let masker = Masker::new(config, ready, &Path::new(&scratch).join("case"), script);
        let parts = json!({
            "run": of_run,
            "target": ready.target.name,
            "tools": serde_json::to_value(&ready.tools)?,
            "launcher": ready.launcher,
            "environment": ready.env,
            "case": case.id,
            "file": case.file,
            "staged": case.staged_files(),
            "timeout": case.timeout,
            "script": serde_json::to_value(script)?,
            "masks": masker.identity(),
            "ignored": case.ignored_files().patterns(),
            "stderr": case.compares_stderr(),
            "unlisted": serde_json::to_value(&config.golden)?,
        });
        let text = files.archives.hide_in(&parts.to_string());
        Ok(Digest::of(text.as_bytes()))
    }
}
