//! Finds the Rust toolchain with which a Rust project under test is built, and checks that it has a
//! standard library for each target.

mod locate;
mod packaged;

use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;

use anyhow::Result;

use crate::base::debian::advice::PACKAGE_MANAGER;
use crate::base::progress;
use crate::base::system::files::text_of;
use crate::base::system::process::{Answer, ask, first_line, run_logged};
use crate::base::system::programs;
use crate::model::kind::Kind;
use crate::model::problem::Problem;
use crate::project::config::{Cargo, Config, Target};
use crate::store::cache::Cache;
use locate::Locator;

/// A toolchain's own programs. rustup's proxies are avoided, as they choose anew in every folder.
pub struct Rust {
    pub rustc: PathBuf,
    pub cargo: PathBuf,
    /// The toolchain's top folder, as `rustc --print sysroot` gives it.
    pub sysroot: PathBuf,
    /// As `rustc --version` prints it.
    pub version: String,
}

impl Rust {
    /// Finds the toolchain. With `install`, rustup may install it first.
    pub fn provide(
        config: &Config,
        settings: &Cargo,
        cache: &Cache,
        install: bool,
        log: &Path,
    ) -> Result<Self> {
        let locator = Locator::new(config, settings, cache, log)?;
        let sysroot = if install {
            locator.install_and_find_sysroot(log)?
        } else {
            locator.find_sysroot()?
        };
        let own_program = |name: &str| programs::find(&text_of(&sysroot.join("bin").join(name)));
        let rustc = own_program("rustc").unwrap_or(locator.program);
        let Some(cargo) = own_program("cargo").or_else(|| programs::find("cargo")) else {
            let fix = format!("install Cargo, {}", or_use_packaged_rust());
            return Err(missing_program("cargo", &fix).into());
        };
        let version =
            first_line(Command::new(&rustc).arg("--version")).unwrap_or_else(|| "rustc".into());
        Ok(Self {
            rustc,
            cargo,
            sysroot,
            version,
        })
    }

    /// The triple of the machine that it runs on.
    pub fn host(&self) -> Option<String> {
        let answer = ask(Command::new(&self.rustc).arg("-vV")).ok()?;
        let triple = answer
            .text
            .lines()
            .find_map(|line| line.strip_prefix("host: "))?;
        Some(triple.to_owned())
    }

    /// The folder of `target`'s standard library; `None` if the project may build one from source.
    pub fn standard_library(&self, target: &Target) -> Result<Option<PathBuf>> {
        let triple = &target.triple;
        let answer =
            ask(Command::new(&self.rustc).args(["--print", "target-libdir", "--target", triple]))?;
        let Some(folder) = printed_path(&answer) else {
            let message = format!("{} does not know {triple}", self.version);
            let problem = Problem::error(Kind::Dependency, triple, message)
                .with_fix("give the target a `triple:` from `rustc --print target-list`");
            return Err(problem.into());
        };
        if holds_standard_library(&folder) {
            return Ok(Some(folder));
        }
        if self.can_build_standard_library() {
            return Ok(None);
        }
        Err(self.missing_standard_library(triple, &folder).into())
    }

    fn can_build_standard_library(&self) -> bool {
        self.version.contains("nightly") && self.sysroot.join("lib/rustlib/src").is_dir()
    }

    fn missing_standard_library(&self, triple: &str, folder: &Path) -> Problem {
        let alternative = or_use_packaged_rust();
        let fix = match self.rustup_name() {
            Some(name) => format!(
                "pass --install, or run: rustup target add --toolchain {name} {triple}\n{alternative}"
            ),
            None => {
                format!("put the one of exactly this compiler there, or use rustup, {alternative}")
            }
        };
        let message = format!("Rust's standard library for {triple} is not installed");
        Problem {
            searched: vec![text_of(folder)],
            ..Problem::error(Kind::Dependency, triple, message).with_fix(fix)
        }
    }

    /// Asks rustup for the standard libraries that are missing. One that it cannot install is no
    /// error here: `standard_library` reports it for its own target.
    pub fn install_standard_libraries(&self, targets: &[&Target], log: &Path) -> Result<()> {
        let (Some(name), Some(rustup)) = (self.rustup_name(), programs::find("rustup")) else {
            return Ok(());
        };
        for target in targets {
            if let Ok(Some(_)) = self.standard_library(target) {
                continue;
            }
            let triple = &target.triple;
            progress::report(progress::Prepare::InstallingRustTarget { triple });
            let mut command = Command::new(&rustup);
            command.args(["target", "add", "--toolchain", name, triple]);
            if !run_logged(&mut command, log)? {
                progress::report(progress::Prepare::RustTargetNotInstalled { log });
            }
        }
        Ok(())
    }

    /// The toolchain's name, if rustup manages it.
    fn rustup_name(&self) -> Option<&str> {
        if !self
            .sysroot
            .join("lib/rustlib/multirust-config.toml")
            .exists()
        {
            return None;
        }
        self.sysroot.file_name()?.to_str()
    }

    /// Makes `command` and its children use this toolchain, without the caller's flags or targets.
    pub fn confine(&self, command: &mut Command) {
        let changes_the_build = pattern!(
            r"^(RUSTFLAGS|CARGO_(ENCODED_RUSTFLAGS|BUILD_(RUSTFLAGS|TARGET|\w+_DIR)|TARGET_\w+))$"
        );
        for (name, _) in std::env::vars_os() {
            if changes_the_build.is_match(&name.to_string_lossy()) {
                command.env_remove(name);
            }
        }
        command
            .env("RUSTC", &self.rustc)
            .env("CARGO", &self.cargo)
            .env("RUSTUP_AUTO_INSTALL", "0")
            .env("CARGO_TERM_COLOR", "never")
            .env("CARGO_TERM_PROGRESS_WHEN", "never");
    }
}

/// The path that a successful `rustc --print` gave, among any warnings.
fn printed_path(answer: &Answer) -> Option<PathBuf> {
    if !answer.success {
        return None;
    }
    let line = answer.text.lines().rfind(|line| line.starts_with('/'))?;
    Some(PathBuf::from(line))
}

fn holds_standard_library(folder: &Path) -> bool {
    let Ok(files) = fs::read_dir(folder) else {
        return false;
    };
    files
        .flatten()
        .any(|file| file.file_name().to_string_lossy().starts_with("libstd-"))
}

fn missing_program(program: &str, fix: &str) -> Problem {
    let name = program.rsplit('/').next().unwrap_or(program);
    Problem::error(Kind::Dependency, name, programs::absence_of(program)).with_fix(fix)
}

/// The end of every piece of advice on a toolchain that is missing or incomplete.
fn or_use_packaged_rust() -> String {
    format!("or write `toolchain: debian` to take Rust from {PACKAGE_MANAGER}")
}
