//! The `cargo` builder: Cargo on the host, with the target's C compiler as the linker.

use std::path::Path;

use anyhow::Result;

use super::{Project, TARGET_FOLDER};
use crate::base::text::quote;
use crate::model::problem::Problem;
use crate::toolchain::build::{Builder, Site, Survey};

pub struct Cargo<'a> {
    pub project: Project<'a>,
}

impl Builder for Cargo<'_> {
    fn identity(&self) -> serde_json::Value {
        self.project.identity("cargo")
    }

    /// Only Cargo can tell, and it has no dry run.
    fn is_fresh(&self, _: &Site<'_>) -> Result<bool> {
        Ok(false)
    }

    fn build(&self, site: &Site<'_>, jobs: usize) -> Result<bool> {
        let (project, toolchain) = (&self.project, site.toolchain);
        project.rust.standard_library(toolchain.target)?;
        let [cc, cxx] = toolchain.write_compilers(&site.entry.folder)?;
        let mut command = toolchain.command(&project.rust.cargo);
        project
            .rust
            .confine(command.current_dir(&project.settings.source));

        let triple = toolchain.target.triple.replace(['-', '.'], "_");
        command.env(
            format!("CARGO_TARGET_{}_LINKER", triple.to_uppercase()),
            &cc,
        );
        // For build scripts, through the cc, pkg-config and bindgen crates.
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
        let manifest = project
            .workspace
            .mirror
            .as_ref()
            .map(|mirror| mirror.join("Cargo.toml"));
        project.build(
            &mut command,
            site,
            jobs,
            manifest.as_deref(),
            &site.own(TARGET_FOLDER),
        )
    }

    fn survey(&self, site: &Site<'_>) -> Result<Survey> {
        self.project.survey(site)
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
