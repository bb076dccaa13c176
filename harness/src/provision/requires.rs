//! Checks the names under `requires:`.

use std::path::{Path, PathBuf};

use super::sysroot::Sysroot;
use super::{host, llvm};
use crate::config::Target;
use crate::finding::{Kind, RunFinding};

/// A finding, unless `name` is in the target's sysroot or is a program on the host.
pub fn check(name: &str, target: &Target, sysroot: &Sysroot) -> Option<RunFinding> {
    let lower = name.to_lowercase();
    let mut folders = sysroot.library_folders(&target.processor);
    folders.extend(["usr/share", "usr/local/lib", "usr/local/share"].map(|folder| sysroot.root.join(folder)));
    folders.extend(llvm::installed(&sysroot.root, "lib").map(|llvm| llvm.prefix.join("lib")));
    let files = [
        format!("cmake/{name}/{name}Config.cmake"),
        format!("cmake/{lower}/{name}Config.cmake"),
        format!("cmake/{lower}/{lower}-config.cmake"),
        format!("pkgconfig/{name}.pc"),
        format!("lib{}.so", name.trim_start_matches("lib")),
    ];
    let in_sysroot = folders.iter().any(|folder| files.iter().any(|file| folder.join(file).exists()));
    let is_lit = name == "lit" && lit(&sysroot.root).is_some();
    if in_sysroot || is_lit || host::find(name).is_some() {
        return None;
    }
    let message = format!(
        "`{name}` is required, and is neither a program on PATH nor a CMake package, pkg-config module or library in {}",
        sysroot.root.display()
    );
    let package = if name == "pybind11" { "pybind11-dev" } else { "the package that has it" };
    Some(RunFinding::error(Kind::Dependency, name, message).with_fix(format!("add {package} to `packages:`")))
}

/// lit is Python, so any architecture's copy serves.
pub fn lit(root: &Path) -> Option<PathBuf> {
    const SCRIPT: &str = "build/utils/lit/lit.py";
    llvm::installed(root, SCRIPT).map(|llvm| llvm.prefix.join(SCRIPT))
}
