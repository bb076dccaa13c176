//! The `script` builder: any shell command, run in the configuration's folder.

use std::fs;
use std::path::Path;
use std::process::Command;

use anyhow::Result;

use super::Survey;
use super::builder::{BuildDir, Builder, products_in};
use crate::base::digest::Digest;
use crate::base::system::files::{read, write_atomically};
use crate::base::system::process::run_logged;
use crate::project::config::{Config, Text};
use crate::project::glob;
use crate::toolchain::compilers::Toolchain;

/// The file that holds the hash of the inputs of the last successful build.
const INPUTS_STAMP: &str = "inputs";

pub struct Script<'a> {
    root: &'a Path,
    script: &'a str,
    /// `None` if no `inputs:` are declared. Then only the script can know what is out of date.
    inputs_hash: Option<String>,
}

impl<'a> Script<'a> {
    pub fn new(config: &'a Config, script: &'a str, inputs: Option<&[Text]>) -> Result<Self> {
        let inputs_hash = match inputs {
            Some(patterns) => Some(hash_files(config, patterns)?),
            None => None,
        };
        Ok(Self {
            root: &config.root,
            script,
            inputs_hash,
        })
    }
}

impl Builder for Script<'_> {
    fn identity(&self) -> serde_json::Value {
        serde_json::json!(["script", self.root, self.script])
    }

    fn is_fresh(&self, dir: &BuildDir<'_>) -> Result<bool> {
        let Some(hash) = &self.inputs_hash else {
            return Ok(false);
        };
        Ok(fs::read_to_string(dir.state(INPUTS_STAMP)).is_ok_and(|stamp| stamp == *hash))
    }

    fn build(&self, dir: &BuildDir<'_>, jobs: usize) -> Result<bool> {
        // Emptied first, so that a build that fails or is killed does not look fresh.
        write_atomically(&dir.state(INPUTS_STAMP), b"")?;
        let mut command = command(dir.toolchain, self.script, &dir.entry.folder, jobs)?;
        let succeeded = run_logged(command.current_dir(self.root), &dir.log)?;
        if succeeded && let Some(hash) = &self.inputs_hash {
            write_atomically(&dir.state(INPUTS_STAMP), hash.as_bytes())?;
        }
        Ok(succeeded)
    }

    fn survey(&self, dir: &BuildDir<'_>) -> Result<Survey> {
        Survey::default().with_log(dir, &dir.log, self.root, self.root)
    }

    fn source(&self) -> &Path {
        self.root
    }

    /// A script may leave object files beside its sources.
    fn stays_in_its_folder(&self) -> bool {
        false
    }
}

/// One hash of the names and contents of the files that `patterns` match.
pub fn hash_files(config: &Config, patterns: &[Text]) -> Result<String> {
    let mut listing = String::new();
    for file in glob::expand(config, patterns)? {
        let digest = Digest::of(&read(&config.root.join(&file))?);
        listing += &format!("{digest} {file}\n");
    }
    Ok(Digest::of(listing.as_bytes()).to_string())
}

/// The command that runs `script`. `folder` gets its build folder, and the wrapper scripts that are
/// its `$CC` and `$CXX`.
pub fn command(
    toolchain: &Toolchain<'_>,
    script: &str,
    folder: &Path,
    jobs: usize,
) -> Result<Command> {
    let [cc, cxx] = toolchain.write_compilers(folder)?;
    // `for_compiler` is `None` if the target has only the C library that came with its compiler.
    // Debian's cross compilers accept `/` as their sysroot, but not that library's folder.
    let sysroot = toolchain.sysroot.for_compiler().unwrap_or(Path::new("/"));
    let mut command = toolchain.command("bash");
    command
        .args(["-e", "-o", "pipefail", "-c", script])
        .env("CC", cc)
        .env("CXX", cxx)
        .env("BUILD_DIR", products_in(folder))
        .env("SYSROOT", sysroot)
        .env("TARGET", &toolchain.target.name)
        .env("TRIPLE", &toolchain.target.triple)
        .env("JOBS", jobs.to_string());
    if let Some(prefix) = &toolchain.sysroot.own_llvm {
        command.env("LLVM_PREFIX", prefix).env(
            "HOST_LLVM_BIN",
            toolchain.host_llvm.clone().unwrap_or_default(),
        );
    }
    Ok(command)
}
