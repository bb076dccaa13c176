//! For `samebits doctor`: builds a small program with each of a target's compilers, and runs it as
//! a tool under test would be run. That shows a broken compiler, sysroot or QEMU without building
//! the project.

use std::path::Path;

use anyhow::{Result, ensure};

use super::State;
use super::column::{C_COMPILER, CXX_COMPILER, Column, QEMU, SYSROOT};
use crate::analysis::diagnose::first_errors;
use crate::base::system::files::write_unsynced;
use crate::base::system::process::ask;
use crate::base::system::temporary::Temporary;
use crate::model::kind::Kind;
use crate::model::problem::Problem;
use crate::toolchain::compilers::Toolchain;
use crate::toolchain::launch;
use crate::toolchain::launch::elf::Program;

/// The file name of the small program.
const PROBE: &str = "probe";
const EXPECTED_OUTPUT: &str = "started\n";

struct Language {
    row: &'static str,
    file: &'static str,
    /// A program that prints `EXPECTED_OUTPUT` with the standard library.
    source: &'static str,
}

const C: Language = Language {
    row: C_COMPILER,
    file: "main.c",
    source: "#include <stdio.h>\nint main(void) { return puts(\"started\") < 0; }\n",
};

const CXX: Language = Language {
    row: CXX_COMPILER,
    file: "main.cpp",
    source: "#include <iostream>\nint main() { std::cout << \"started\\n\"; }\n",
};

/// `Ok(false)` if a compiler does not work, which is then reported in `column`. A program that
/// builds and does not run is not the compilers' fault. `Err` means that the check itself could not
/// be made.
pub fn check(column: &mut Column<'_>, toolchain: &Toolchain<'_>) -> Result<bool> {
    let target = column.target;
    let folder = Temporary::new()?;
    let [cc, cxx] = toolchain.write_compilers(folder.path())?;
    let mut all_work = true;
    for (language, wrapper, name) in [(C, cc, &target.cc), (CXX, cxx, &target.cxx)] {
        if column.state(language.row) == State::Absent {
            continue;
        }
        match compile(&language, name, &wrapper, toolchain, folder.path())? {
            Ok(program) if all_work => check_that_it_runs(column, &program, toolchain),
            Ok(_) => {}
            Err(problem) => {
                column.mark_unusable(language.row, problem);
                all_work = false;
            }
        }
    }
    Ok(all_work)
}

/// The program, or else the problem of the compiler `name`. `wrapper` starts that compiler with the
/// target's flags and sysroot. The outer error means that compiling could not be tried.
fn compile(
    language: &Language,
    name: &str,
    wrapper: &Path,
    toolchain: &Toolchain<'_>,
    folder: &Path,
) -> Result<Result<Program, Problem>> {
    write_unsynced(&folder.join(language.file), language.source.as_bytes())?;
    let mut command = toolchain.command(wrapper);
    let answer = ask(command
        .args([language.file, "-o", PROBE])
        .current_dir(folder))?;
    let failure = |complaint: &str| {
        Problem::error(Kind::Dependency, name, format!("`{name}` {complaint}"))
            .with_output(first_errors(&answer.text))
            .with_fix("check the target's `cc`, `cxx`, `flags` and sysroot")
    };
    if !answer.success {
        return Ok(Err(failure("cannot build a small program")));
    }
    match launch::inspect(PROBE, &folder.join(PROBE), toolchain.target) {
        Ok(program) => Ok(Ok(program)),
        Err(_) => Ok(Err(failure("makes programs for another architecture"))),
    }
}

/// A failure is blamed on QEMU, or on the sysroot if the target is native.
fn check_that_it_runs(column: &mut Column<'_>, program: &Program, toolchain: &Toolchain<'_>) {
    let (row, kind) = match column.target.qemu {
        Some(_) => (QEMU, Kind::Emulator),
        None => (SYSROOT, Kind::Dependency),
    };
    if column.state(row) == State::Found
        && let Err(error) = run(program, toolchain)
    {
        column.mark_unusable(row, Problem::from_error(error, kind, row));
    }
}

fn run(program: &Program, toolchain: &Toolchain<'_>) -> Result<()> {
    let invocation = launch::prove(PROBE, program, toolchain.target, toolchain.sysroot, &[])?;
    let answer = ask(&mut invocation.command_in(&[]))?;
    ensure!(
        answer.success && answer.text == EXPECTED_OUTPUT,
        "a small program does not run: {}",
        answer.text.trim()
    );
    Ok(())
}
