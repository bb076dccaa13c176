//! Proves, before any test runs, that a program under test (a tool) is built for its target and
//! that it starts.
//!
//! If QEMU or the dynamic loader fails to start a tool, the exit status looks like the tool's own
//! failure, which would satisfy lit's `not` and XFAIL.

use std::path::Path;

use anyhow::Result;

use super::elf::Program;
use super::{Invocation, Starter, qemu};
use crate::analysis::diagnose::first_errors;
use crate::base::debian::packages::C_LIBRARY;
use crate::base::system::files::read_start;
use crate::base::system::process::ask;
use crate::base::system::programs::TRACE_LIBRARIES;
use crate::base::text::saved::Form;
use crate::model::kind::Kind;
use crate::model::problem::Problem;
use crate::project::config::Target;
use crate::project::config::target::describe_elf;
use crate::toolchain::provision::sysroot::{Origin, Sysroot};

/// Checks that the file at `path` is a program for `target`.
pub fn inspect(name: &str, path: &Path, target: &Target) -> Result<Program> {
    let refuse = |problem: &str, fix: &str| {
        let message = format!("tool `{name}`: {} {problem}", path.display());
        Err(Problem::error(Kind::Build, name, message)
            .with_fix(fix)
            .into())
    };
    if !path.is_file() {
        return refuse(
            "does not exist",
            "check its path under `tools:`, and that the build or a package makes it",
        );
    }
    let program = Program::read(path)?;
    match program.kind {
        Some(kind) if kind != target.elf => refuse(
            &format!(
                "is a program for {}, not for {}",
                describe_elf(kind),
                target.name
            ),
            "build it with the compilers that samebits supplies ($CC and $CXX in a script)",
        ),
        None if first_line_ends_in_crlf(path) => refuse(
            "is a script with CRLF line endings, and cannot start",
            "save it with LF, and give it `eol=lf` in .gitattributes",
        ),
        _ if which::which(path).is_err() => refuse("is not executable", "run `chmod +x` on it"),
        _ => Ok(program),
    }
}

fn first_line_ends_in_crlf(path: &Path) -> bool {
    let start = read_start(path);
    let first_line = start.split_inclusive(|byte| *byte == b'\n').next();
    Form::of(first_line.unwrap_or_default()) == Some(Form::Crlf)
}

/// Proves that the tool starts, and returns its command line.
///
/// A tool need not have a harmless flag, so if it has a loader, none of its code is run: the loader
/// is asked to list its libraries, as `ldd` does.
pub fn prove(
    name: &str,
    program: &Program,
    target: &Target,
    sysroot: &Sysroot,
    env: &[(String, String)],
) -> Result<Invocation> {
    let invocation = Starter::new(target, sysroot)?.invocation(name, program);
    match &program.loader {
        Some(loader) => {
            check_loader_exists(&invocation, loader, sysroot)?;
            check_libraries_load(&invocation, sysroot, env)?;
        }
        None if invocation.is_emulated => qemu::prove_static(&invocation)?,
        // The kernel starts it directly, and a failure to do so is a `LaunchFailure` of the step.
        None => {}
    }
    Ok(invocation)
}

fn check_loader_exists(invocation: &Invocation, loader: &str, sysroot: &Sysroot) -> Result<()> {
    if sysroot.inside(loader).is_file() {
        return Ok(());
    }
    let message = format!(
        "`{}` cannot start: its loader {loader} is missing from {}",
        invocation.name(),
        sysroot.root.display()
    );
    let fix = match sysroot.origin {
        Origin::Packages => "run `samebits clean` to have the sysroot made again",
        Origin::User => "add the target's C library to the sysroot",
        Origin::Toolchain => {
            &format!("add `packages: [{C_LIBRARY}]`, or install the target's cross compiler")
        }
    };
    let kind = if invocation.is_emulated {
        Kind::Emulator
    } else {
        Kind::Dependency
    };
    Err(Problem::error(kind, loader, message).with_fix(fix).into())
}

fn check_libraries_load(
    invocation: &Invocation,
    sysroot: &Sysroot,
    env: &[(String, String)],
) -> Result<()> {
    let name = invocation.name();
    let tracing = invocation.clone().with_variable(TRACE_LIBRARIES, "1");
    let listing = ask(&mut tracing.command_in(env))?;

    if let Some(library) = missing_library(&listing.text, invocation, sysroot) {
        let message = format!(
            "`{name}` cannot start: the library {library} is not in {}",
            sysroot.root.display()
        );
        return Err(Problem::error(Kind::Dependency, library, message)
            .with_fix("add the package that has it to `packages:`")
            .into());
    }

    // The loader prints a line such as `libc.so.6 => /lib/libc.so.6 (0x7f00)` for each library.
    let lists_libraries = pattern!(r"(?m)^\t.*\(0x[0-9a-f]+\)$").is_match(&listing.text);
    let has_unresolved_symbol =
        pattern!(r"version `.*' not found|undefined symbol: ").is_match(&listing.text);
    if listing.success && lists_libraries && !has_unresolved_symbol {
        return Ok(());
    }
    let message = format!(
        "`{name}` does not start through {}",
        invocation.executable.display()
    );
    let problem = if invocation.is_emulated && !has_unresolved_symbol {
        Problem::error(Kind::Emulator, name, message)
            .with_fix("check the target's `qemu:`, `cpu:` and sysroot")
    } else {
        Problem::error(Kind::Dependency, name, message)
            .with_fix("the sysroot's libraries must be the ones that it was linked against")
    };
    Err(problem.with_output(first_errors(&listing.text)).into())
}

/// The first library in the loader's `listing` that the sysroot should have, and does not.
fn missing_library<'a>(
    listing: &'a str,
    invocation: &Invocation,
    sysroot: &Sysroot,
) -> Option<&'a str> {
    // A native loader that is given the sysroot's folders falls back on the host's.
    let may_reach_host = invocation.library_path.is_some();
    for line in pattern!(r"(?m)^\t([^/\s]+) => (not found|/\S+)").captures_iter(listing) {
        let (_, [library, place]) = line.extract();
        if place == "not found" || (may_reach_host && is_host_library(place, sysroot)) {
            return Some(library);
        }
    }
    None
}

fn is_host_library(path: &str, sysroot: &Sysroot) -> bool {
    let is_below = |folder: &Path| Path::new(path).starts_with(folder);
    let is_in_system_folder = path.starts_with("/lib") || path.starts_with("/usr/lib");
    let is_targets_own =
        is_below(&sysroot.root) || sysroot.own_llvm.as_deref().is_some_and(is_below);
    is_in_system_folder && !is_targets_own
}
