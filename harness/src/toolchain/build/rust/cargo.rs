//! The `cargo` builder: Cargo on the host, with the target's C compiler as the linker.

use std::path::Path;
use std::process::Command;

use anyhow::Result;

use super::{Project, TARGET_FOLDER};
use crate::base::text::quote;
use crate::model::problem::Problem;
use crate::toolchain::build::Survey;
use crate::toolchain::build::builder::{BuildDir, Builder};

pub struct Cargo<'a> {
    pub project: Project<'a>,
}

impl Cargo<'_> {
    /// Cargo, set to use the target's compilers and sysroot, and none of the caller's Rust flags.
    fn command(&self, dir: &BuildDir<'_>) -> Result<Command> {
        let toolchain = dir.toolchain;
        let [cc, cxx] = toolchain.write_compilers(&dir.entry.folder)?;
        let mut command = toolchain.command(&self.project.rust.cargo);
        command.current_dir(&self.project.settings.source);
        self.project.rust.confine(&mut command);

        let triple = toolchain.target.triple.replace(['-', '.'], "_");
        command.env(
            format!("CARGO_TARGET_{}_LINKER", triple.to_uppercase()),
            &cc,
        );
        // Build scripts read the rest through the cc, pkg-config and bindgen crates.
        command
            .env(format!("CC_{triple}"), &cc)
            .env(format!("CXX_{triple}"), &cxx)
            .env("PKG_CONFIG_ALLOW_CROSS", "1");
        if let Some(root) = toolchain.sysroot.for_compiler() {
            let flag = format!("--sysroot={}", root.display());
            command.env(
                format!("BINDGEN_EXTRA_CLANG_ARGS_{triple}"),
                quote(&flag).as_ref(),
            );
        }
        Ok(command)
    }
}

impl Builder for Cargo<'_> {
    fn identity(&self) -> serde_json::Value {
        self.project.identity("cargo")
    }

    /// Only Cargo can tell, and it has no dry run.
    fn is_fresh(&self, _: &BuildDir<'_>) -> Result<bool> {
        Ok(false)
    }

    fn build(&self, dir: &BuildDir<'_>, jobs: usize) -> Result<bool> {
        let project = &self.project;
        project.rust.standard_library(dir.toolchain.target)?;
        let mut command = self.command(dir)?;
        // A project without a Cargo.lock is built in a mirror: links to it, plus a lock file.
        let mirror = project.workspace.mirror.as_ref();
        let manifest = mirror.map(|mirror| mirror.join("Cargo.toml"));
        let target_folder = dir.state(TARGET_FOLDER);
        project.build(&mut command, dir, jobs, manifest.as_deref(), &target_folder)
    }

    fn survey(&self, dir: &BuildDir<'_>) -> Result<Survey> {
        self.project.survey(dir)
    }

    fn caveat(&self) -> Option<Problem> {
        self.project.caveat()
    }

    fn source(&self) -> &Path {
        self.project.source()
    }

    fn stays_in_its_folder(&self) -> bool {
        true
    }
}
