//! The `script` builder: any shell command, run beside the configuration.

use std::path::Path;
use std::process::Command;

use anyhow::Result;

use super::{Builder, Site, Survey};
use crate::base::digest::Digest;
use crate::base::system::files::{read, write_atomically};
use crate::base::system::process::run_logged;
use crate::project::config::{Config, Text};
use crate::project::glob;
use crate::toolchain::compilers::Toolchain;

pub struct Script<'a> {
    root: &'a Path,
    script: &'a str,
    /// A hash of the declared inputs. Without them only the script can know what is out of date.
    inputs: Option<String>,
}

impl<'a> Script<'a> {
    pub fn new(config: &'a Config, script: &'a str, inputs: Option<&[Text]>) -> Result<Self> {
        Ok(Self {
            root: &config.root,
            script,
            inputs: inputs
                .map(|patterns| hash_of(config, patterns))
                .transpose()?,
        })
    }
}

pub fn hash_of(config: &Config, patterns: &[Text]) -> Result<String> {
    let mut listing = String::new();
    for file in glob::expand(config, patterns)? {
        listing += &format!("{} {file}\n", Digest::of(&read(&config.root.join(&file))?));
    }
    Ok(Digest::of(listing.as_bytes()).to_string())
}

/// Runs `script` with its compilers in `folder`, and `folder/build` to build in.
pub fn command(
    toolchain: &Toolchain<'_>,
    script: &str,
    folder: &Path,
    jobs: usize,
) -> Result<Command> {
    let [cc, cxx] = toolchain.write_compilers(folder)?;
    let mut command = toolchain.command("bash");
    command.args(["-e", "-o", "pipefail", "-c", script]);
    command
        .env("CC", cc)
        .env("CXX", cxx)
        .env("BUILD_DIR", folder.join("build"));
    // Debian's cross compilers accept `/` as their sysroot, but not their own library folder.
    command.env(
        "SYSROOT",
        toolchain.sysroot.for_compiler().unwrap_or(Path::new("/")),
    );
    command
        .env("TARGET", &toolchain.target.name)
        .env("TRIPLE", &toolchain.target.triple)
        .env("JOBS", jobs.to_string());
    if let Some(prefix) = &toolchain.sysroot.own_llvm {
        command.env("LLVM_PREFIX", prefix).env(
            "HOST_LLVM_BIN",
            toolchain.host_llvm.as_deref().unwrap_or(Path::new("")),
        );
    }
    Ok(command)
}

impl Builder for Script<'_> {
    fn identity(&self) -> serde_json::Value {
        serde_json::json!(["script", self.root, self.script])
    }

    fn is_fresh(&self, site: &Site<'_>) -> Result<bool> {
        Ok(
            self.inputs.is_some()
                && std::fs::read_to_string(site.own("inputs")).ok() == self.inputs,
        )
    }

    fn build(&self, site: &Site<'_>, jobs: usize) -> Result<bool> {
        write_atomically(&site.own("inputs"), b"")?;
        let mut command = command(site.toolchain, self.script, &site.entry.folder, jobs)?;
        let built = run_logged(command.current_dir(self.root), &site.log)?;
        if let Some(inputs) = self.inputs.as_ref().filter(|_| built) {
            write_atomically(&site.own("inputs"), inputs.as_bytes())?;
        }
        Ok(built)
    }

    fn survey(&self, site: &Site<'_>) -> Result<Survey> {
        Survey::default().with_log(site, &site.log, self.root, self.root)
    }

    fn source(&self) -> &Path {
        self.root
    }

    /// A script may leave object files beside its sources.
    fn stays_in_its_folder(&self) -> bool {
        false
    }
}
