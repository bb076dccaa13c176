//! How a target's program is started on this host, and the proof that it can be.

pub mod elf;
mod invocation;
pub mod native;
mod qemu;
pub mod warm;

use std::path::Path;

use anyhow::Result;

use crate::analysis::diagnose::first_errors;
use crate::base::system::files::read_start;
use crate::base::system::process::ask;
use crate::base::system::programs;
use crate::base::system::programs::TRACE_LIBRARIES;
use crate::base::text::saved::Form;
use crate::model::kind::Kind;
use crate::model::problem::Problem;
use crate::project::config::Target;
use crate::project::config::target::describe_elf;
use crate::toolchain::provision::sysroot::{Origin, Sysroot};
use elf::Program;
pub use invocation::Invocation;

pub trait Launcher {
    /// Starts `program` with `name` as its `argv[0]`.
    fn invocation(&self, name: &str, program: &Program) -> Invocation;

    /// Words that run any program of this target when put before it, for a build's own generators.
    fn prefix(&self) -> Vec<String>;

    /// Proves that a program without a loader reaches its first system call.
    fn prove_static(&self, invocation: &Invocation) -> Result<()>;
}

pub fn launcher<'a>(target: &'a Target, sysroot: &'a Sysroot) -> Result<Box<dyn Launcher + 'a>> {
    Ok(match &target.qemu {
        Some(qemu) => Box::new(qemu::Qemu {
            qemu: programs::require(qemu)?,
            cpu: target.cpu.as_deref(),
            sysroot,
        }),
        None => Box::new(native::Native { sysroot }),
    })
}

/// Checks that the file at `path` is a program for `target`.
pub fn inspect(name: &str, path: &Path, target: &Target) -> Result<Program> {
    let refuse = |problem: String, fix: &str| {
        Err(Problem::error(
            Kind::Build,
            name,
            format!("tool `{name}`: {} {problem}", path.display()),
        )
        .with_fix(fix)
        .into())
    };
    if !path.is_file() {
        return refuse(
            "does not exist".into(),
            "check its path under `tools:`, and that the build or a package makes it",
        );
    }
    let program = Program::read(path)?;
    match program.kind {
        Some(kind) if kind != target.elf => refuse(
            format!(
                "is a program for {}, not for {}",
                describe_elf(kind),
                target.name
            ),
            "build it with the compilers that samebits supplies ($CC and $CXX in a script)",
        ),
        None if target.qemu.is_some() => refuse(
            "is not an ELF program, so it would not run on the target".into(),
            "for a script, list the target's interpreter under `tools:` and call the script through it",
        ),
        None if Form::of(first_line(&read_start(path))) == Some(Form::Crlf) => refuse(
            "is a script with CRLF line endings, and cannot start".into(),
            "save it with LF, and give it `eol=lf` in .gitattributes",
        ),
        _ if which::which(path).is_err() => {
            refuse("is not executable".into(), "run `chmod +x` on it")
        }
        _ => Ok(program),
    }
}

fn first_line(text: &[u8]) -> &[u8] {
    text.split_inclusive(|byte| *byte == b'\n')
        .next()
        .unwrap_or_default()
}

/// Proves that the tool starts, without running its code where there is a loader to ask: a tool
/// need not have a harmless flag. A launcher that fails would otherwise satisfy `not` and XFAIL.
pub fn prove(
    name: &str,
    program: &Program,
    target: &Target,
    sysroot: &Sysroot,
    env: &[(String, String)],
) -> Result<Invocation> {
    let launcher = launcher(target, sysroot)?;
    let invocation = launcher.invocation(name, program);
    let Some(loader) = &program.loader else {
        launcher.prove_static(&invocation)?;
        return Ok(invocation);
    };
    if !sysroot.inside(loader).is_file() {
        let message = format!(
            "`{name}` cannot start: its loader {loader} is missing from {}",
            sysroot.root.display()
        );
        let fix = match sysroot.origin {
            Origin::Packages => "run `samebits clean` to have the sysroot made again",
            Origin::User => "add the target's C library to the sysroot",
            Origin::Toolchain => "add `packages: [libc6]`, or install the target's cross compiler",
        };
        let kind = if target.qemu.is_some() {
            Kind::Emulator
        } else {
            Kind::Dependency
        };
        return Err(Problem::error(kind, loader, message).with_fix(fix).into());
    }

    let trace = ask(&mut invocation
        .clone()
        .with_variable(TRACE_LIBRARIES, "1")
        .command_in(env))?;
    let from_host = |path: &str| {
        let is_system = path.starts_with("/lib") || path.starts_with("/usr/lib");
        let is_own = sysroot
            .own_llvm
            .as_ref()
            .is_some_and(|prefix| Path::new(path).starts_with(prefix));
        is_system
            && !is_own
            && invocation.library_path.is_some()
            && !Path::new(path).starts_with(&sysroot.root)
    };
    for library in pattern!(r"(?m)^\t([^/\s]+) => (not found|/\S+)").captures_iter(&trace.text) {
        let [library, place] = library.extract().1;
        if place == "not found" || from_host(place) {
            let message = format!(
                "`{name}` cannot start: the library {library} is not in {}",
                sysroot.root.display()
            );
            return Err(Problem::error(Kind::Dependency, library, message)
                .with_fix("add the package that has it to `packages:`")
                .into());
        }
    }
    let listed = pattern!(r"(?m)^\t.*\(0x[0-9a-f]+\)$").is_match(&trace.text);
    let unresolved = pattern!(r"version `.*' not found|undefined symbol: ").is_match(&trace.text);
    if trace.success && listed && !unresolved {
        return Ok(invocation);
    }
    let (kind, fix) = match &target.qemu {
        Some(_) if !unresolved => (
            Kind::Emulator,
            "check the target's `qemu:`, `cpu:` and sysroot",
        ),
        _ => (
            Kind::Dependency,
            "the sysroot's libraries must be the ones that it was linked against",
        ),
    };
    let message = format!(
        "`{name}` does not start through {}",
        invocation.executable.display()
    );
    Err(Problem::error(kind, name, message)
        .with_output(first_errors(&trace.text))
        .with_fix(fix)
        .into())
}
