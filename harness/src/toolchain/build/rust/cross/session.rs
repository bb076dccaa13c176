//! One start of cross, which finds scripts of ours in place of rustup, Cargo and the container
//! engine. They keep it from installing anything or building on the host, and they record which
//! image it chooses.

use std::env;
use std::fs;
use std::path::Path;
use std::process::Command;

use anyhow::Result;

use super::{Cross, Image};
use crate::analysis::diagnose::first_errors;
use crate::base::system::files::{text_of, write_script, write_wrapper};
use crate::base::system::temporary::Temporary;
use crate::base::text::{command_line, quote};
use crate::model::kind::Kind;
use crate::model::problem::Problem;
use crate::toolchain::provision::rust::Rust;

// The files in which the scripts record what cross did.
/// Exists if cross tried to build with the host's Cargo.
const FELL_BACK: &str = "fell-back";
/// The standard error of `cargo metadata`.
const METADATA_ERRORS: &str = "metadata";
/// The arguments of the engine's `run`, each followed by a NUL.
const RUN_ARGUMENTS: &str = "run";
/// Exists if cross asked the engine to build an image.
const BUILT_IMAGE: &str = "derived";

#[derive(Clone, Copy)]
pub enum Mode<'a> {
    /// The engine only records what it is asked to run or build.
    DryRun,
    Build {
        container: &'a str,
    },
}

pub struct Session {
    /// Holds the scripts and their records.
    folder: Temporary,
    /// cross, still without arguments.
    pub command: Command,
}

impl Session {
    pub fn new(cross: &Cross<'_>, mode: Mode<'_>) -> Result<Self> {
        let rust = &cross.project.rust;
        let folder = Temporary::new()?;
        let records = quoted(folder.path());
        let bin = folder.path().join("bin");
        write_script(&bin.join("rustup"), &rustup_script(rust))?;
        write_wrapper(&bin.join("rustc"), &[text_of(&rust.rustc)])?;
        write_script(&bin.join("cargo"), &cargo_script(rust, mode, &records))?;
        write_script(&bin.join("engine"), &engine_script(cross, mode, &records))?;

        let mut path = vec![bin.clone()];
        path.extend(env::split_paths(&env::var_os("PATH").unwrap_or_default()));
        let mut command = Command::new(&cross.program);
        command.current_dir(cross.project.locked_package());
        rust.confine(&mut command);
        command
            .env("PATH", env::join_paths(path)?)
            .env("CARGO", bin.join("cargo"))
            .env("CROSS_CONTAINER_ENGINE", bin.join("engine"))
            .env("CROSS_CUSTOM_TOOLCHAIN", "1")
            .env("XARGO_HOME", folder.path().join("xargo"))
            .env("NO_COLOR", "1");
        Ok(Self { folder, command })
    }

    pub fn folder(&self) -> &Path {
        self.folder.path()
    }

    /// The image of the container that cross asked for, if it got that far. It is an error if cross
    /// turned to the host's Cargo, and `output`, which cross printed, then tells why.
    pub fn requested_image(&self, triple: &str, output: &str) -> Result<Option<Image>> {
        if self.record(FELL_BACK).is_some() {
            let metadata_errors = self.record(METADATA_ERRORS).unwrap_or_default();
            return Err(explain_fallback(triple, output, &metadata_errors).into());
        }
        let arguments = self.record(RUN_ARGUMENTS).unwrap_or_default();
        // They end with `IMAGE sh -c COMMAND`.
        let name = arguments.split_terminator('\0').rev().nth(3);
        Ok(name.map(|name| Image {
            name: name.to_owned(),
            is_derived: self.record(BUILT_IMAGE).is_some(),
        }))
    }

    fn record(&self, name: &str) -> Option<String> {
        fs::read_to_string(self.folder().join(name)).ok()
    }
}

fn quoted(path: &Path) -> String {
    quote(&text_of(path)).into_owned()
}

/// Lists the toolchain as installed, and does nothing else. cross misreads the list of a current
/// rustup, and would install the toolchain anew each time.
fn rustup_script(rust: &Rust) -> String {
    let name = rust
        .sysroot
        .file_name()
        .unwrap_or_default()
        .to_string_lossy();
    format!(
        r#"[ "$1 $2" != 'toolchain list' ] || printf '%s\n' {}"#,
        quote(&name)
    )
}

/// Allows only `cargo metadata`. `records` is the session's folder, quoted for the shell.
fn cargo_script(rust: &Rust, mode: Mode<'_>, records: &str) -> String {
    let cargo = quoted(&rust.cargo);
    let flag = match mode {
        Mode::DryRun => "--no-deps",
        Mode::Build { .. } => "--locked",
    };
    format!(
        r#"[ "$1" = metadata ] || {{ : >{records}/{FELL_BACK}; exit 1; }}
exec {cargo} "$@" {flag} 2>{records}/{METADATA_ERRORS}"#
    )
}

/// Records `run` and `build`, and names the container so that samebits can remove it.
fn engine_script(cross: &Cross<'_>, mode: Mode<'_>, records: &str) -> String {
    let engine = quoted(&cross.engine.path);
    let (on_run, on_build) = match mode {
        Mode::DryRun => ("exit".to_owned(), "exit"),
        Mode::Build { container } => {
            let volumes = command_line(extra_volumes(cross));
            let run = format!(r#"shift; exec {engine} run --name {container} {volumes} "$@""#);
            (run, "")
        }
    };
    format!(
        r#"case $1 in
  run) printf '%s\0' "$@" >{records}/{RUN_ARGUMENTS}; {on_run} ;;
  build) : >{records}/{BUILT_IMAGE}; {on_build} ;;
esac
exec {engine} "$@""#
    )
}

/// A project without a Cargo.lock is built in a mirror, which consists of links into the project.
/// The container then needs the project too.
fn extra_volumes(cross: &Cross<'_>) -> Vec<String> {
    let workspace = &cross.project.workspace;
    if workspace.mirror.is_none() {
        return Vec::new();
    }
    let root = text_of(&workspace.root);
    vec![format!("--volume={root}:{root}:ro,z")]
}

fn explain_fallback(triple: &str, output: &str, metadata_errors: &str) -> Problem {
    let problem = |kind, reason: &str| {
        let message =
            format!("cross falls back to the host's cargo, because {reason}; samebits stopped it");
        Problem::error(kind, "cross", message)
    };
    if output.contains("does not provide a Docker image") {
        let fix = format!(
            "name one in Cross.toml, as `image` under [target.{triple}], or use the `cargo` builder"
        );
        problem(Kind::Dependency, &format!("it has no image for {triple}")).with_fix(fix)
    } else if output.contains("unable to get metadata") {
        problem(Kind::Build, "`cargo metadata` fails").with_output(first_errors(metadata_errors))
    } else {
        problem(Kind::Build, &format!("it uses no container for {triple}"))
            .with_output(first_errors(output))
    }
}
