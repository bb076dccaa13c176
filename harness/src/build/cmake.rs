//! The `cmake` builder: a generated toolchain file, then CMake and Ninja.

use std::path::{Path, PathBuf};
use std::process::Command;

use anyhow::Result;

use super::{Builder, Site};
use crate::cases::shell::Places;
use crate::provision::{host, llvm, requires};
use crate::system::files::{create_folder, remove_tree, text_of, write_atomically};
use crate::system::process::{ask, run_logged};

const HOST_TOOLS: &str = include_str!("host-tools.cmake");

pub struct Cmake<'a> {
    pub root: &'a Path,
    pub source: &'a Path,
    pub args: &'a [String],
    pub targets: &'a [String],
}

impl Cmake<'_> {
    fn ninja(&self, site: &Site<'_>) -> Command {
        let mut command = site.toolchain.command("ninja");
        command.arg("-C").arg(site.products());
        command
    }

    fn configure(&self, site: &Site<'_>) -> Result<bool> {
        // A failed attempt leaves what it did not find in CMake's cache.
        remove_tree(&site.products())?;
        create_folder(&site.products())?;
        let toolchain = site.toolchain;
        let file = site.own("toolchain.cmake");
        write_atomically(&file, toolchain_file(site)?.as_bytes())?;

        let mut command = toolchain.command("cmake");
        command.current_dir(self.root).arg("-S").arg(self.source).arg("-B").arg(site.products());
        command.args(["-G", "Ninja", "--no-warn-unused-cli"]).arg(define("CMAKE_TOOLCHAIN_FILE", &file));
        let root = toolchain.sysroot.for_compiler();
        for (variable, folder) in [("LLVM_DIR", "lib/cmake/llvm"), ("MLIR_DIR", "lib/cmake/mlir")] {
            let found = root.and_then(|root| llvm::installed(root, folder));
            command.args(found.map(|llvm| define(variable, &llvm.prefix.join(folder))));
        }
        let lit = root.and_then(requires::lit).or_else(|| host::find("lit"));
        command.args(lit.map(|lit| define("LLVM_EXTERNAL_LIT", &lit)));
        let places = Places::new(&toolchain.target.name, &toolchain.sysroot.root, Some(&site.products()));
        run_logged(command.args(self.args.iter().map(|arg| places.fill(arg))), &site.log)
    }
}

impl Builder for Cmake<'_> {
    fn identity(&self) -> serde_json::Value {
        serde_json::json!(["cmake", env!("CARGO_PKG_VERSION"), HOST_TOOLS, self.root, self.source, self.args])
    }

    fn is_fresh(&self, site: &Site<'_>) -> Result<bool> {
        if !site.own("configured").exists() {
            return Ok(false);
        }
        let plan = ask(self.ninja(site).args(["-n", "--"]).args(self.targets))?;
        Ok(plan.success && plan.text.contains("ninja: no work to do."))
    }

    fn build(&self, site: &Site<'_>, jobs: usize) -> Result<bool> {
        if !site.own("configured").exists() || !site.products().join("build.ninja").exists() {
            if !self.configure(site)? {
                return Ok(false);
            }
            write_atomically(&site.own("configured"), b"")?;
        }
        let built = run_logged(self.ninja(site).arg(format!("-j{jobs}")).arg("--").args(self.targets), &site.log)?;
        // A program that the project no longer makes must not be tested as if it did.
        Ok(built && run_logged(self.ninja(site).args(["-t", "cleandead"]), &site.log)?)
    }

    fn stays_in_its_folder(&self) -> bool {
        true
    }
}

fn define(variable: &str, path: &Path) -> String {
    format!("-D{variable}={}", path.display())
}

fn toolchain_file(site: &Site<'_>) -> Result<String> {
    let toolchain = site.toolchain;
    let mut file = String::new();
    let mut set = |variable: &str, values: &[String]| {
        let values: Vec<String> = values.iter().map(|value| format!("[==[{value}]==]")).collect();
        file += &format!("set({variable} {})\n", values.join(" "));
    };
    let [cc, cxx] = toolchain.write_compilers(&site.entry.folder)?;
    set("CMAKE_C_COMPILER", &[text_of(&cc)]);
    set("CMAKE_CXX_COMPILER", &[text_of(&cxx)]);
    // The host's architecture is cross-built too when it has a sysroot: one recipe for every target.
    if !toolchain.emulator.is_empty() {
        set("CMAKE_SYSTEM_NAME", &["Linux".into()]);
        set("CMAKE_SYSTEM_PROCESSOR", std::slice::from_ref(&toolchain.target.processor));
        set("CMAKE_CROSSCOMPILING_EMULATOR", &toolchain.emulator);
        let variable =
            if toolchain.sysroot.for_compiler().is_some() { "CMAKE_SYSROOT" } else { "CMAKE_FIND_ROOT_PATH" };
        set(variable, &[text_of(&toolchain.sysroot.root)]);
        for (what, mode) in [("PROGRAM", "NEVER"), ("LIBRARY", "ONLY"), ("INCLUDE", "ONLY"), ("PACKAGE", "ONLY")] {
            set(&format!("CMAKE_FIND_ROOT_PATH_MODE_{what}"), &[mode.into()]);
        }
    }
    if let Some(folder) = host_llvm(site) {
        set("SAMEBITS_HOST_LLVM", &[text_of(&folder)]);
        file += "list(APPEND CMAKE_PROGRAM_PATH \"${SAMEBITS_HOST_LLVM}\")\n\n";
        file += HOST_TOOLS;
    }
    Ok(file)
}

/// For a sysroot of the user's own, the host's installation of the same LLVM serves.
fn host_llvm(site: &Site<'_>) -> Option<PathBuf> {
    let installed = || {
        let version = llvm::installed(site.toolchain.sysroot.for_compiler()?, "lib/cmake/llvm")?.version;
        Some(PathBuf::from(format!("/usr/lib/llvm-{version}/bin"))).filter(|folder| folder.is_dir())
    };
    site.toolchain.host_llvm.clone().or_else(installed)
}
