//! Fills in the rows for the host's compilers, CMake, Ninja, ccache and QEMU in the table of
//! dependencies that `samebits doctor` prints.
//!
//! An earlier step, `prepare::provision`, has reported those that are missing. The problems here
//! are about versions.

use std::fs;

use super::column::{C_COMPILER, CXX_COMPILER, Column, QEMU};
use super::{Cell, State};
use crate::base::system::programs;
use crate::model::kind::Kind;
use crate::model::problem::{Problem, Severity};
use crate::project::config::{Build, Config, VersionRange};
use crate::toolchain::provision::host;

const CMAKE: &str = "CMake";
const NINJA: &str = "Ninja";

pub fn check(column: &mut Column<'_>) {
    let config = column.request.config;
    let target = column.target;
    let needs_c = column.is_compiled_on_host();
    let needs_cxx = needs_c && config.cargo().is_none();
    let needs_cmake =
        matches!(config.build, Some(Build::Cmake { .. })) || target.llvm_source().is_some();

    column.set(C_COMPILER, program_cell(&target.cc, needs_c));
    column.set(CXX_COMPILER, program_cell(&target.cxx, needs_cxx));
    column.set(CMAKE, program_cell("cmake", needs_cmake));
    column.set(NINJA, program_cell("ninja", needs_cmake));
    if host::would_use_ccache(config, &[target]) {
        column.set("ccache", program_cell("ccache", false));
    }
    let qemu = match &target.qemu {
        Some(qemu) => program_cell(qemu, true),
        None => Cell::new(State::NotNeeded),
    };
    column.set(QEMU, qemu);

    check_cmake_version(column);
    check_qemu_version(column);
}

fn program_cell(program: &str, is_needed: bool) -> Cell {
    match programs::find(program) {
        Some(path) => Cell::found_with_version(&path),
        None if is_needed => Cell::new(State::Missing),
        None => Cell::new(State::Absent),
    }
}

fn check_cmake_version(column: &mut Column<'_>) {
    if let Some(version) = &column.cells[CMAKE].version
        && let Some(required) = required_cmake(column.request.config)
        && !required.admits(version)
    {
        let message = format!("the project needs CMake {required}");
        let problem = Problem {
            instead: vec![format!("version {version}")],
            ..Problem::error(Kind::Dependency, CMAKE, message)
                .with_fix("put a newer CMake first on PATH")
        };
        column.mark_unusable(CMAKE, problem);
    }
}

/// What the project's `cmake_minimum_required` admits.
fn required_cmake(config: &Config) -> Option<VersionRange> {
    let Some(Build::Cmake { source, .. }) = &config.build else {
        return None;
    };
    let text = fs::read_to_string(source.join("CMakeLists.txt")).ok()?;
    let call = pattern!(r"(?mi)^\s*cmake_minimum_required\s*\(\s*VERSION\s+(\d+(?:\.\d+)*)")
        .captures(&text)?;
    VersionRange::parse(&format!(">={}", &call[1]))
}

fn check_qemu_version(column: &mut Column<'_>) {
    let version = column.cells[QEMU].version.as_deref();
    if column.target.processor == "s390x" && version == Some("7.2.0") {
        let message = "QEMU 7.2.0 miscomputes some s390x instructions, among them float-to-integer conversions";
        let problem = Problem::error(Kind::Emulator, "qemu-s390x", message)
            .with_fix("use a later QEMU, such as Debian 12's")
            .with_severity(Severity::Note);
        column.report(problem);
    }
}
