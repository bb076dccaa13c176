//! Finds the folder of the configured Rust toolchain, by asking its rustc for its sysroot.
//!
//! That is rustc's own term for the folder with its `bin` and `lib/rustlib`. samebits builds with
//! the programs in there, because rustup's proxies may choose another toolchain in every folder.

use std::path::{Path, PathBuf};
use std::process::Command;

use anyhow::Result;

use super::{missing_program, or_use_packaged_rust, packaged, printed_path};
use crate::analysis::diagnose::first_errors;
use crate::base::system::files::text_of;
use crate::base::system::process::{ask, run_logged};
use crate::base::system::programs;
use crate::model::kind::Kind;
use crate::model::problem::Problem;
use crate::project::config::{Cargo, Config, RustChoice};
use crate::store::cache::Cache;

pub struct Locator<'a> {
    /// rustc, or rustup if the configuration names one of its toolchains.
    pub program: PathBuf,
    settings: &'a Cargo,
    /// What the user should do if `program` does not work.
    fix: String,
}

/// Whether rustup may install a toolchain that it lacks.
#[derive(Clone, Copy, PartialEq, Eq)]
enum AutoInstall {
    On,
    Off,
}

impl<'a> Locator<'a> {
    pub fn new(config: &Config, settings: &'a Cargo, cache: &Cache, log: &Path) -> Result<Self> {
        let alternative = or_use_packaged_rust();
        let (name, fix) = match &settings.toolchain {
            RustChoice::Default => ("rustc".into(), format!("install Rust, {alternative}")),
            RustChoice::Rustup(_) => ("rustup".into(), format!("install rustup, {alternative}")),
            RustChoice::Folder(folder) => (
                text_of(&folder.join("bin/rustc")),
                "name a folder that has bin/rustc and lib/rustlib".into(),
            ),
            RustChoice::Debian => (
                text_of(&packaged::provide(config, cache, log)?.join("bin/rustc")),
                "run `samebits clean`".into(),
            ),
        };
        let program = programs::find(&name).ok_or_else(|| missing_program(&name, &fix))?;
        Ok(Self {
            program,
            settings,
            fix,
        })
    }

    pub fn find_sysroot(&self) -> Result<PathBuf> {
        self.ask_for_sysroot(format!("pass --install, {}", or_use_packaged_rust()))
    }

    pub fn install_and_find_sysroot(&self, log: &Path) -> Result<PathBuf> {
        run_logged(&mut self.print_sysroot(AutoInstall::On), log)?;
        self.ask_for_sysroot(format!(
            "rustup could not install it, as {} tells; {}",
            log.display(),
            or_use_packaged_rust()
        ))
    }

    fn ask_for_sysroot(&self, fix_if_not_installed: String) -> Result<PathBuf> {
        let answer = ask(&mut self.print_sysroot(AutoInstall::Off))?;
        if let Some(sysroot) = printed_path(&answer) {
            return Ok(sysroot);
        }
        let fix = if answer.text.contains("is not installed") {
            fix_if_not_installed
        } else {
            self.fix.clone()
        };
        let problem = Problem::error(
            Kind::Dependency,
            "rustc",
            "the Rust toolchain cannot be started",
        )
        .with_output(first_errors(&answer.text))
        .with_fix(fix);
        Err(problem.into())
    }

    fn print_sysroot(&self, auto_install: AutoInstall) -> Command {
        let may_install = auto_install == AutoInstall::On;
        let mut command = Command::new(&self.program);
        if let RustChoice::Rustup(name) = &self.settings.toolchain {
            command.arg("run");
            if may_install {
                command.arg("--install");
            }
            command.args([name, "rustc"]);
        }
        // In the project's folder, where rustup reads its rust-toolchain.toml.
        command
            .args(["--print", "sysroot"])
            .current_dir(&self.settings.source)
            .env("RUSTUP_AUTO_INSTALL", if may_install { "1" } else { "0" });
        command
    }
}
