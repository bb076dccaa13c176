//! The Rust toolchain that a configuration chooses, and its standard libraries.

mod debian;

use std::path::{Path, PathBuf};
use std::process::Command;

use anyhow::Result;

use crate::analysis::diagnose::first_errors;
use crate::base::progress;
use crate::base::system::files::text_of;
use crate::base::system::process::{ask, first_line, run_logged};
use crate::base::system::programs;
use crate::model::kind::Kind;
use crate::model::problem::Problem;
use crate::project::config::{Cargo, Config, RustChoice, Target};
use crate::store::cache::Cache;

const OR_DEBIAN: &str = "or write `toolchain: debian` to take Rust from apt";

/// A toolchain's own programs, not rustup's proxies, which choose anew in every folder.
pub struct Rust {
    pub rustc: PathBuf,
    pub cargo: PathBuf,
    pub sysroot: PathBuf,
    /// As `rustc --version` prints it.
    pub version: String,
}

impl Rust {
    pub fn provide(
        config: &Config,
        settings: &Cargo,
        cache: &Cache,
        install: bool,
        log: &Path,
    ) -> Result<Self> {
        let (program, fix) = match &settings.toolchain {
            RustChoice::Default => ("rustc".into(), format!("install Rust, {OR_DEBIAN}")),
            RustChoice::Rustup(_) => ("rustup".into(), format!("install rustup, {OR_DEBIAN}")),
            RustChoice::Folder(folder) => (
                text_of(&folder.join("bin/rustc")),
                "name a folder that has bin/rustc and lib/rustlib".into(),
            ),
            RustChoice::Debian => (
                text_of(&debian::provide(config, cache, log)?.join("bin/rustc")),
                "run `samebits clean`".into(),
            ),
        };
        let program = programs::find(&program).ok_or_else(|| missing(&program, &fix))?;
        let ask_for_sysroot = |may_install: bool| {
            let mut command = Command::new(&program);
            if let RustChoice::Rustup(name) = &settings.toolchain {
                command
                    .arg("run")
                    .args(may_install.then_some("--install"))
                    .args([name, "rustc"]);
            }
            command
                .args(["--print", "sysroot"])
                .current_dir(&settings.source);
            command.env("RUSTUP_AUTO_INSTALL", if may_install { "1" } else { "0" });
            command
        };
        if install {
            run_logged(&mut ask_for_sysroot(true), log)?;
        }
        let answer = ask(&mut ask_for_sysroot(false))?;
        let Some(sysroot) = answer
            .text
            .lines()
            .rfind(|line| answer.success && line.starts_with('/'))
        else {
            let fix = match answer.text.contains("is not installed") {
                true if install => format!(
                    "rustup could not install it, as {} tells; {OR_DEBIAN}",
                    log.display()
                ),
                true => format!("pass --install, {OR_DEBIAN}"),
                false => fix,
            };
            let finding = Problem::error(
                Kind::Dependency,
                "rustc",
                "the Rust toolchain cannot be started",
            );
            return Err(finding
                .with_output(first_errors(&answer.text))
                .with_fix(fix)
                .into());
        };
        Self::at(PathBuf::from(sysroot), &program)
    }

    fn at(sysroot: PathBuf, asked: &Path) -> Result<Self> {
        let own = |name: &str| programs::find(&text_of(&sysroot.join("bin").join(name)));
        let rustc = own("rustc").unwrap_or_else(|| asked.to_owned());
        let cargo = own("cargo").or_else(|| programs::find("cargo"));
        let cargo =
            cargo.ok_or_else(|| missing("cargo", &format!("install Cargo, {OR_DEBIAN}")))?;
        let version =
            first_line(Command::new(&rustc).arg("--version")).unwrap_or_else(|| "rustc".into());
        Ok(Self {
            rustc,
            cargo,
            sysroot,
            version,
        })
    }

    /// Its name, if rustup looks after it.
    fn in_rustup(&self) -> Option<&str> {
        let is_managed = self
            .sysroot
            .join("lib/rustlib/multirust-config.toml")
            .exists();
        self.sysroot.file_name()?.to_str().filter(|_| is_managed)
    }

    /// The triple of the machine that it runs on.
    pub fn host(&self) -> Option<String> {
        let answer = ask(Command::new(&self.rustc).arg("-vV")).ok()?;
        answer
            .text
            .lines()
            .find_map(|line| line.strip_prefix("host: "))
            .map(str::to_owned)
    }

    /// The folder of `target`'s standard library; `None` if the project may build one from source.
    pub fn standard_library(&self, target: &Target) -> Result<Option<PathBuf>> {
        let triple = &target.triple;
        let answer =
            ask(Command::new(&self.rustc).args(["--print", "target-libdir", "--target", triple]))?;
        let Some(folder) = answer
            .text
            .lines()
            .rfind(|line| answer.success && line.starts_with('/'))
        else {
            let finding = Problem::error(
                Kind::Dependency,
                triple,
                format!("{} does not know {triple}", self.version),
            );
            return Err(finding
                .with_fix("give the target a `triple:` from `rustc --print target-list`")
                .into());
        };
        let mut files = std::fs::read_dir(folder).into_iter().flatten().flatten();
        if files.any(|file| file.file_name().to_string_lossy().starts_with("libstd-")) {
            return Ok(Some(folder.into()));
        }
        if self.version.contains("nightly") && self.sysroot.join("lib/rustlib/src").is_dir() {
            return Ok(None);
        }
        let fix = match self.in_rustup() {
            Some(name) => format!(
                "pass --install, or run: rustup target add --toolchain {name} {triple}\n{OR_DEBIAN}"
            ),
            None => {
                format!("put the one of exactly this compiler there, or use rustup, {OR_DEBIAN}")
            }
        };
        let finding = Problem::error(
            Kind::Dependency,
            triple,
            format!("Rust's standard library for {triple} is not installed"),
        );
        Err(Problem {
            searched: vec![folder.to_owned()],
            ..finding.with_fix(fix)
        }
        .into())
    }

    /// Asks rustup for the standard libraries that are missing. Each that stays so gets its finding later.
    pub fn install_standard_libraries(&self, targets: &[&Target], log: &Path) -> Result<()> {
        let Some((name, rustup)) = self.in_rustup().zip(programs::find("rustup")) else {
            return Ok(());
        };
        for Target { triple, .. } in targets
            .iter()
            .filter(|target| !matches!(self.standard_library(target), Ok(Some(_))))
        {
            progress::report(progress::Prepare::InstallingRustTarget { triple });
            if !run_logged(
                Command::new(&rustup).args(["target", "add", "--toolchain", name, triple]),
                log,
            )? {
                progress::report(progress::Prepare::RustTargetNotInstalled { log: &log });
            }
        }
        Ok(())
    }

    /// Makes `command` and its children use this toolchain, and none of the caller's flags or targets.
    pub fn confine(&self, command: &mut Command) {
        let leaks = pattern!(
            r"^(RUSTFLAGS|CARGO_(ENCODED_RUSTFLAGS|BUILD_(RUSTFLAGS|TARGET|\w+_DIR)|TARGET_\w+))$"
        );
        for (name, _) in
            std::env::vars_os().filter(|(name, _)| leaks.is_match(&name.to_string_lossy()))
        {
            command.env_remove(name);
        }
        command
            .env("RUSTC", &self.rustc)
            .env("CARGO", &self.cargo)
            .env("RUSTUP_AUTO_INSTALL", "0");
        command
            .env("CARGO_TERM_COLOR", "never")
            .env("CARGO_TERM_PROGRESS_WHEN", "never");
    }
}

fn missing(program: &str, fix: &str) -> Problem {
    let name = program.rsplit('/').next().unwrap_or(program);
    Problem::error(Kind::Dependency, name, programs::absence_of(program)).with_fix(fix)
}
