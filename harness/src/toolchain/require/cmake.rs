//! Looks for a CMake package that the configuration's `requires:` names: by its files, or with
//! CMake and the build's own toolchain file.

use std::env;
use std::path::{Path, PathBuf};

use anyhow::Result;

use super::rejection::{Flaw, Rejection};
use super::search::Search;
use super::{Depth, SearchScope, library};
use crate::analysis::diagnose::{catalog, log};
use crate::base::system::files::write_unsynced;
use crate::base::system::process::{Answer, ask};
use crate::base::system::programs;
use crate::base::system::temporary::Temporary;
use crate::model::problem::Problem;
use crate::project::config::{Build, Requirement};
use crate::toolchain::build;
use crate::toolchain::compilers::Toolchain;
use crate::toolchain::provision::cmake_package::{self, version_in_config};
use crate::toolchain::provision::sysroot::Sysroot;

/// A project that only calls `find_package`, and prints the result as `-- samebits KEY: VALUE`.
const PROBE: &str = include_str!("probe.cmake");
const MOST_COMPLAINTS: usize = 3;

/// Records in `search` the package, or else the candidates that were rejected and why. Not finding
/// it is no `Err`. A copy on the host is noted only to explain the miss to the user.
pub fn look(search: &mut Search<'_>, scope: &SearchScope<'_>) -> Result<()> {
    match scope.toolchain {
        Some(toolchain) if can_run_cmake() => look_with_cmake(search, scope, toolchain)?,
        _ => look_without_cmake(search, scope)?,
    }
    if search.found.is_none() && !scope.sysroot.is_host() {
        let on_host = package_folders(search.name(), &Sysroot::of_host(), env::consts::ARCH);
        if let Some(folder) = on_host.first() {
            search.reject(folder, Flaw::OutsideSysroot);
        }
    }
    Ok(())
}

fn can_run_cmake() -> bool {
    programs::find("cmake").is_some() && programs::find("ninja").is_some()
}

fn look_with_cmake(
    search: &mut Search<'_>,
    scope: &SearchScope<'_>,
    toolchain: &Toolchain<'_>,
) -> Result<()> {
    // Only CMake can tell whether a package has the components.
    if scope.depth == Depth::Quick && search.requirement.components.is_empty() {
        look_at_files(search, scope);
        if search.found.is_some() {
            return Ok(());
        }
    }
    search.note_place(format!(
        "find_package({}) with the build's toolchain file, in {}",
        search.name(),
        scope.sysroot.root.display()
    ));
    let answer = run_probe(search.requirement, scope, toolchain)?;
    if answer.success
        && let Some(path) = reported(&answer, "path:").map(Path::new)
    {
        let version = reported(&answer, "version:").map(str::to_owned);
        search.consider(path, version.or_else(|| version_in_config(path)));
        return Ok(());
    }
    if let Some(paths) = reported(&answer, "refused:") {
        for path in paths.split(';') {
            search.reject(Path::new(path), Flaw::RefusedByCmake);
        }
    }
    let problems = log::read(answer.text.as_bytes(), scope.sysroot.audience())?.findings;
    for complaint in problems.iter().filter_map(complaint).take(MOST_COMPLAINTS) {
        search.rejections.push(Rejection::ProbeFailed { complaint });
    }
    Ok(())
}

fn look_without_cmake(search: &mut Search<'_>, scope: &SearchScope<'_>) -> Result<()> {
    search.note_place(format!(
        "{} in {}",
        cmake_package::config_file_names(search.name()).join(" and "),
        scope.sysroot.root.display()
    ));
    look_at_files(search, scope);
    // Some packages have no files of their own, and CMake's module for one mostly looks for a
    // library of the same name. A requirement that does not say what kind of thing it is (`sought`)
    // has been tried as a library already.
    if search.is_empty_handed() && search.requirement.sought.is_some() {
        library::look(search, scope)?;
    }
    Ok(())
}

fn look_at_files(search: &mut Search<'_>, scope: &SearchScope<'_>) {
    for folder in package_folders(search.name(), scope.sysroot, &scope.target.processor) {
        search.consider(&folder, version_in_config(&folder));
    }
}

fn package_folders(name: &str, sysroot: &Sysroot, processor: &str) -> Vec<PathBuf> {
    let mut parents = Vec::new();
    if let Some(llvm) = sysroot.llvm_with("lib/cmake") {
        parents.push(llvm.join("lib"));
    }
    parents.extend(sysroot.library_folders(processor));
    for folder in ["/usr/share", "/usr/local/lib", "/usr/local/share"] {
        parents.push(sysroot.inside(folder));
    }
    parents
        .iter()
        .flat_map(|parent| cmake_package::folders_below(parent, name))
        .collect()
}

/// Configures the probe as the project itself would be configured.
fn run_probe(
    requirement: &Requirement,
    scope: &SearchScope<'_>,
    toolchain: &Toolchain<'_>,
) -> Result<Answer> {
    let folder = Temporary::new()?;
    write_unsynced(&folder.path().join("CMakeLists.txt"), PROBE.as_bytes())?;
    let project_args = match &scope.config.build {
        Some(Build::Cmake { args, .. }) => args.as_slice(),
        _ => &[],
    };
    let mut command =
        build::configure_command(toolchain, folder.path(), folder.path(), project_args)?;
    command
        .current_dir(&scope.config.root)
        .arg(format!("-DSOUGHT={}", requirement.name))
        .arg(format!(
            "-DSOUGHT_COMPONENTS={}",
            requirement.components.join(";")
        ));
    if let Some(entry) = catalog::exactly(&requirement.name) {
        command.args(entry.defines.iter().map(|name| format!("-D{name}=ON")));
    }
    ask(&mut command)
}

/// The value that the probe printed for `key`, unless it is empty.
fn reported<'a>(answer: &'a Answer, key: &str) -> Option<&'a str> {
    let mut lines = answer.text.lines();
    let value = lines.find_map(|line| line.strip_prefix("-- samebits ")?.strip_prefix(key))?;
    Some(value.trim()).filter(|value| !value.is_empty())
}

/// What to quote of a problem in the probe's output, if it helps to explain the miss.
fn complaint(problem: &Problem) -> Option<String> {
    // The probe's package is not REQUIRED, so CMake lists its missing parts without an error.
    let missing_parts = pattern!(r"Could NOT find .*\(missing: [^)]");
    let lists_missing_parts = problem
        .output
        .iter()
        .any(|line| missing_parts.is_match(line));
    if !problem.is_error() && !lists_missing_parts {
        return None;
    }
    let text = match problem.output.last() {
        Some(line) if problem.is_of_whole_build() => line,
        _ => &problem.message,
    };
    Some(text.trim().to_owned())
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::analysis::diagnose::catalog::Audience;

    #[test]
    fn only_errors_and_lists_of_missing_parts_are_quoted() {
        for (output, expected) in [
            (
                "-- Could NOT find ZLIB (missing: ZLIB_LIBRARY)\n",
                &["CMake did not find ZLIB (missing: ZLIB_LIBRARY)"][..],
            ),
            ("-- Could NOT find ZLIB\n", &[]),
            (
                "CMake Error at AcmeConfig.cmake:1 (message):\n  The moon is full\n\n",
                &["The moon is full"],
            ),
        ] {
            let problems = log::read(output.as_bytes(), Audience::Anyone)
                .unwrap()
                .findings;
            let complaints: Vec<String> = problems.iter().filter_map(complaint).collect();
            assert_eq!(complaints, expected, "{output}");
        }
    }
}
