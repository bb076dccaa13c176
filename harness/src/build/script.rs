//! The `script` builder: any shell command, run beside the configuration.

use std::path::Path;

use anyhow::Result;

use super::{Builder, Site, Survey};
use crate::cases::glob;
use crate::config::{Config, Text};
use crate::record::Digest;
use crate::system::files::{read, write_atomically};
use crate::system::process::run_logged;

pub struct Script<'a> {
    root: &'a Path,
    script: &'a str,
    /// A hash of the declared inputs. Without them only the script can know what is out of date.
    inputs: Option<String>,
}

impl<'a> Script<'a> {
    pub fn new(config: &'a Config, script: &'a str, inputs: Option<&[Text]>) -> Result<Self> {
        let hash = |patterns| -> Result<String> {
            let mut listing = String::new();
            for file in glob::expand(config, patterns)? {
                listing += &format!("{} {file}\n", Digest::of(&read(&config.root.join(&file))?));
            }
            Ok(Digest::of(listing.as_bytes()).to_string())
        };
        Ok(Self { root: &config.root, script, inputs: inputs.map(hash).transpose()? })
    }
}

impl Builder for Script<'_> {
    fn identity(&self) -> serde_json::Value {
        serde_json::json!(["script", self.root, self.script])
    }

    fn is_fresh(&self, site: &Site<'_>) -> Result<bool> {
        Ok(self.inputs.is_some() && std::fs::read_to_string(site.own("inputs")).ok() == self.inputs)
    }

    fn build(&self, site: &Site<'_>, jobs: usize) -> Result<bool> {
        let toolchain = site.toolchain;
        let [cc, cxx] = toolchain.write_compilers(&site.entry.folder)?;
        write_atomically(&site.own("inputs"), b"")?;
        let mut command = toolchain.command("bash");
        command.args(["-e", "-o", "pipefail", "-c", self.script]).current_dir(self.root);
        command.env("CC", cc).env("CXX", cxx).env("BUILD_DIR", site.products());
        // Debian's cross compilers accept `/` as their sysroot, but not their own library folder.
        command.env("SYSROOT", toolchain.sysroot.for_compiler().unwrap_or(Path::new("/")));
        command
            .env("TARGET", &toolchain.target.name)
            .env("TRIPLE", &toolchain.target.triple)
            .env("JOBS", jobs.to_string());
        let built = run_logged(&mut command, &site.log)?;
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
