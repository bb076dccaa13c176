//! The `cmake` builder: a generated toolchain file, then CMake and Ninja.

use std::path::{Path, PathBuf};
use std::process::Command;

use anyhow::Result;

use super::{Builder, Site, Survey, inventory};
use crate::base::system::files::{create_folder, read, remove_tree, text_of, write_atomically};
use crate::base::system::process::{ask, run_logged};
use crate::base::system::programs;
use crate::project::config::Requirement;
use crate::toolchain::compilers::Toolchain;
use crate::toolchain::provision::llvm;
use crate::toolchain::shell::Places;

const HOST_TOOLS: &str = include_str!("host-tools.cmake");
/// What is installed beside a project's own LLVM is found too, by CMake and by the linker.
const OWN_LLVM: &str = r#"list(APPEND CMAKE_FIND_ROOT_PATH "${SAMEBITS_OWN_LLVM}")
list(APPEND CMAKE_PREFIX_PATH "${SAMEBITS_OWN_LLVM}")
foreach(kind EXE SHARED MODULE)
  set(CMAKE_${kind}_LINKER_FLAGS_INIT "\"-Wl,-rpath-link,${SAMEBITS_OWN_LLVM}/lib\"")
endforeach()
"#;
const AGGREGATES: &str = include_str!("aggregates.cmake");
const SURVEY: &str = include_str!("survey.cmake");
/// The output of CMake's last successful run.
const CONFIGURE_LOG: &str = "configure.log";

pub struct Cmake<'a> {
    pub root: &'a Path,
    pub source: &'a Path,
    pub args: &'a [String],
    pub targets: &'a [String],
    pub requires: &'a [Requirement],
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
        let mut command =
            configure_command(site.toolchain, self.source, &site.entry.folder, self.args)?;
        run_logged(command.current_dir(self.root), &site.log)
    }

    /// Ninja cannot know that the user has followed a finding's advice, and provided what was missing.
    fn should_look_again(&self, site: &Site<'_>) -> bool {
        let is_required = |name: &String| {
            self.requires
                .iter()
                .any(|each| each.name == *name && !each.is_optional)
        };
        Survey::load(site).is_some_and(|survey| {
            survey
                .awaited
                .iter()
                .any(|name| programs::find(name).is_some())
                || survey
                    .dependencies
                    .iter()
                    .any(|each| !each.found && is_required(&each.name))
        })
    }

    /// Brings `build.ninja` up to date, and keeps the output if CMake ran.
    fn refresh(&self, site: &Site<'_>) -> Result<bool> {
        let is_configured =
            site.own(CONFIGURE_LOG).exists() && site.products().join("build.ninja").exists();
        let succeeded = match is_configured {
            false => self.configure(site)?,
            true if self.should_look_again(site) => run_logged(
                site.toolchain.command("cmake").arg(site.products()),
                &site.log,
            )?,
            true => run_logged(self.ninja(site).arg("build.ninja"), &site.log)?,
        };
        let log = read(&site.log)?;
        if succeeded && memchr::memmem::find(&log, b"-- Configuring done").is_some() {
            Survey::discard(site);
            write_atomically(&site.own(CONFIGURE_LOG), &log)?;
        }
        Ok(succeeded)
    }
}

/// Configures `source` into `folder/build`, with the toolchain file and compilers in `folder`.
pub fn configure_command(
    toolchain: &Toolchain<'_>,
    source: &Path,
    folder: &Path,
    args: &[String],
) -> Result<Command> {
    let (file, products) = (folder.join("toolchain.cmake"), folder.join("build"));
    write_atomically(&file, toolchain_file(toolchain, folder)?.as_bytes())?;
    let mut command = toolchain.command("cmake");
    command.arg("-S").arg(source).arg("-B").arg(&products);
    command
        .args(["-G", "Ninja", "--no-warn-unused-cli"])
        .arg(define("CMAKE_TOOLCHAIN_FILE", &file));
    let sysroot = toolchain.sysroot;
    for (variable, folder) in [
        ("LLVM_DIR", "lib/cmake/llvm"),
        ("MLIR_DIR", "lib/cmake/mlir"),
    ] {
        command.args(
            sysroot
                .llvm_for_builds(folder)
                .map(|prefix| define(variable, &prefix.join(folder))),
        );
    }
    let own_lit = sysroot.own_llvm.as_deref().and_then(llvm::lit_in);
    let lit = own_lit
        .or_else(|| llvm::lit(sysroot.for_compiler()?))
        .or_else(|| programs::find("lit"));
    command.args(lit.map(|lit| define("LLVM_EXTERNAL_LIT", &lit)));
    let places = Places::new(&toolchain.target.name, sysroot, Some(&products));
    command.args(args.iter().map(|arg| places.fill(arg)));
    Ok(command)
}

impl Builder for Cmake<'_> {
    fn identity(&self) -> serde_json::Value {
        serde_json::json!([
            "cmake",
            env!("CARGO_PKG_VERSION"),
            HOST_TOOLS,
            SURVEY,
            self.root,
            self.source,
            self.args
        ])
    }

    fn is_fresh(&self, site: &Site<'_>) -> Result<bool> {
        if !site.own(CONFIGURE_LOG).exists() || self.should_look_again(site) {
            return Ok(false);
        }
        let plan = ask(self.ninja(site).args(["-n", "--"]).args(self.targets))?;
        Ok(plan.success && plan.text.contains("ninja: no work to do."))
    }

    fn build(&self, site: &Site<'_>, jobs: usize) -> Result<bool> {
        if !self.refresh(site)? {
            return Ok(false);
        }
        let built = run_logged(
            self.ninja(site)
                .arg(format!("-j{jobs}"))
                .arg("--")
                .args(self.targets),
            &site.log,
        )?;
        // A program that the project no longer makes must not be tested as if it did.
        Ok(built && run_logged(self.ninja(site).args(["-t", "cleandead"]), &site.log)?)
    }

    fn survey(&self, site: &Site<'_>) -> Result<Survey> {
        let inputs = ask(self.ninja(site).args(["-t", "query", "build.ninja"]))?.text;
        let scripts = inputs
            .lines()
            .filter_map(|line| line.trim_start().strip_prefix("| "))
            .map(PathBuf::from);
        // The cache may lie inside the project.
        let is_own = |script: &PathBuf| {
            script.starts_with(self.source)
                && !site
                    .entry
                    .folder
                    .ancestors()
                    .nth(2)
                    .is_some_and(|cache| script.starts_with(cache))
        };
        let mut survey = inventory::take(
            &site.products(),
            self.root,
            &scripts.filter(is_own).collect::<Vec<_>>(),
            site.toolchain.sysroot,
        );
        survey.awaited.retain(|name| programs::find(name).is_none());
        survey.with_log(site, &site.own(CONFIGURE_LOG), self.root, self.source)
    }

    fn source(&self) -> &Path {
        self.source
    }

    fn stays_in_its_folder(&self) -> bool {
        true
    }
}

fn define(variable: &str, path: &Path) -> String {
    format!("-D{variable}={}", path.display())
}

fn assignment(variable: &str, values: &[String]) -> String {
    let values: Vec<String> = values
        .iter()
        .map(|value| format!("[==[{value}]==]"))
        .collect();
    format!("set({variable} {})\n", values.join(" "))
}

/// For building LLVM itself, which knows where its host's programs come from.
pub fn write_plain_toolchain_file(toolchain: &Toolchain<'_>, folder: &Path) -> Result<PathBuf> {
    let file = folder.join("toolchain.cmake");
    write_atomically(&file, cross_settings(toolchain, folder)?.as_bytes()).map(|()| file)
}

fn cross_settings(toolchain: &Toolchain<'_>, folder: &Path) -> Result<String> {
    let mut file = String::new();
    let mut set = |variable: &str, values: &[String]| file += &assignment(variable, values);
    let [cc, cxx] = toolchain.write_compilers(folder)?;
    set("CMAKE_C_COMPILER", &[text_of(&cc)]);
    set("CMAKE_CXX_COMPILER", &[text_of(&cxx)]);
    // The host's architecture is cross-built too when it has a sysroot: one recipe for every target.
    if !toolchain.emulator.is_empty() {
        set("CMAKE_SYSTEM_NAME", &["Linux".into()]);
        set(
            "CMAKE_SYSTEM_PROCESSOR",
            std::slice::from_ref(&toolchain.target.processor),
        );
        set("CMAKE_CROSSCOMPILING_EMULATOR", &toolchain.emulator);
        let variable = if toolchain.sysroot.for_compiler().is_some() {
            "CMAKE_SYSROOT"
        } else {
            "CMAKE_FIND_ROOT_PATH"
        };
        set(variable, &[text_of(&toolchain.sysroot.root)]);
        for (what, mode) in [
            ("PROGRAM", "NEVER"),
            ("LIBRARY", "ONLY"),
            ("INCLUDE", "ONLY"),
            ("PACKAGE", "ONLY"),
        ] {
            set(&format!("CMAKE_FIND_ROOT_PATH_MODE_{what}"), &[mode.into()]);
        }
    }
    Ok(file)
}

fn toolchain_file(toolchain: &Toolchain<'_>, folder: &Path) -> Result<String> {
    let mut file = cross_settings(toolchain, folder)?;
    if let Some(prefix) = &toolchain.sysroot.own_llvm {
        file += &(assignment("SAMEBITS_OWN_LLVM", &[text_of(prefix)]) + OWN_LLVM);
    }
    if let Some(folder) = host_llvm(toolchain) {
        file += &assignment("SAMEBITS_HOST_LLVM", &[text_of(&folder)]);
        file += "list(APPEND CMAKE_PROGRAM_PATH \"${SAMEBITS_HOST_LLVM}\")\n\n";
        file += HOST_TOOLS;
    }
    Ok([&file, AGGREGATES, SURVEY].join("\n"))
}

/// For a sysroot of the user's own, the host's installation of the same LLVM serves.
fn host_llvm(toolchain: &Toolchain<'_>) -> Option<PathBuf> {
    let installed = || {
        let version = llvm::installed(toolchain.sysroot.for_compiler()?, "lib/cmake/llvm")?.version;
        Some(PathBuf::from(format!("/usr/lib/llvm-{version}/bin"))).filter(|folder| folder.is_dir())
    };
    toolchain.host_llvm.clone().or_else(installed)
}
