//! The command that configures a CMake project for a target, and the toolchain file that it reads.

use std::path::{Path, PathBuf};
use std::process::Command;

use anyhow::Result;

use crate::base::debian;
use crate::base::system::files::{text_of, write_atomically};
use crate::base::system::programs;
use crate::toolchain::build::builder::products_in;
use crate::toolchain::build::llvm::in_tree_arguments;
use crate::toolchain::compilers::Toolchain;
use crate::toolchain::provision::llvm;
use crate::toolchain::provision::sysroot::Sysroot;
use crate::toolchain::shell::Places;

const TOOLCHAIN_FILE: &str = "toolchain.cmake";

// These five scripts are parts of the toolchain file.
/// Makes the build run the host's tablegen and other LLVM programs, and not the target's.
pub const HOST_TOOLS_SCRIPT: &str = include_str!("host-tools.cmake");
/// The same, for a project inside LLVM's tree.
pub const IN_TREE_SCRIPT: &str = include_str!("in-tree.cmake");
/// Writes down which packages the project found, and what it builds.
pub const SURVEY_SCRIPT: &str = include_str!("survey.cmake");
/// Lets `add_mlir_aggregate` work with an MLIR that was installed without its object files.
pub const AGGREGATES_SCRIPT: &str = include_str!("aggregates.cmake");

/// Lets CMake and the linker find what is installed beside a project's own LLVM: the one that its
/// configuration names under `llvm:`, in place of the sysroot's.
pub const OWN_LLVM_SCRIPT: &str = r#"list(APPEND CMAKE_FIND_ROOT_PATH "${SAMEBITS_OWN_LLVM}")
list(APPEND CMAKE_PREFIX_PATH "${SAMEBITS_OWN_LLVM}")
foreach(kind EXE SHARED MODULE)
  set(CMAKE_${kind}_LINKER_FLAGS_INIT "\"-Wl,-rpath-link,${SAMEBITS_OWN_LLVM}/lib\"")
endforeach()
"#;

/// The command that configures `source` into `folder/build`. This also writes into `folder` the
/// toolchain file, and wrapper scripts that call the C and C++ compilers with the target's flags.
pub fn configure_command(
    toolchain: &Toolchain<'_>,
    source: &Path,
    folder: &Path,
    args: &[String],
) -> Result<Command> {
    let toolchain_file = folder.join(TOOLCHAIN_FILE);
    write_atomically(
        &toolchain_file,
        project_settings(toolchain, folder)?.as_bytes(),
    )?;

    let products = products_in(folder);
    let mut command = toolchain.command("cmake");
    command.arg("-S").arg(source).arg("-B").arg(&products);
    command.args(["-G", "Ninja", "--no-warn-unused-cli"]);
    command.arg(define("CMAKE_TOOLCHAIN_FILE", &toolchain_file));
    let sysroot = toolchain.sysroot;
    for (variable, package) in [
        ("LLVM_DIR", "lib/cmake/llvm"),
        ("MLIR_DIR", "lib/cmake/mlir"),
    ] {
        if let Some(prefix) = sysroot.llvm_for_builds(package) {
            command.arg(define(variable, &prefix.join(package)));
        }
    }
    if let Some(lit) = find_lit(sysroot) {
        let lit = llvm::standalone_lit(lit, folder)?;
        command.arg(define("LLVM_EXTERNAL_LIT", &lit));
    }
    // `Places` fills in `{target}`, `{sysroot}`, `{llvm}` and `{build}` in the user's arguments.
    let places = Places::new(&toolchain.target.name, sysroot, Some(&products));
    let of_llvm = in_tree_arguments(toolchain);
    command.args(of_llvm.iter().chain(args).map(|arg| places.fill(arg)));
    Ok(command)
}

/// The lit of the project's own LLVM, or else the sysroot's, or else the host's.
fn find_lit(sysroot: &Sysroot) -> Option<PathBuf> {
    let own = sysroot.own_llvm.as_deref().and_then(llvm::lit_in);
    own.or_else(|| debian::llvm::lit(sysroot.for_compiler()?))
        .or_else(|| programs::find("lit"))
}

/// Writes a toolchain file for building LLVM itself. It has only the cross-compiling settings,
/// because LLVM's build finds the programs that it runs on the host by itself.
pub fn write_plain_toolchain_file(toolchain: &Toolchain<'_>, folder: &Path) -> Result<PathBuf> {
    let file = folder.join(TOOLCHAIN_FILE);
    write_atomically(&file, cross_settings(toolchain, folder)?.as_bytes())?;
    Ok(file)
}

/// The toolchain file for the project under test.
fn project_settings(toolchain: &Toolchain<'_>, folder: &Path) -> Result<String> {
    let mut file = cross_settings(toolchain, folder)?;
    if let Some(prefix) = &toolchain.sysroot.own_llvm {
        file += &set("SAMEBITS_OWN_LLVM", &text_of(prefix));
        file += OWN_LLVM_SCRIPT;
    }
    if let Some(programs) = host_llvm(toolchain) {
        file += &set("SAMEBITS_HOST_LLVM", &text_of(&programs));
        file += "list(APPEND CMAKE_PROGRAM_PATH \"${SAMEBITS_HOST_LLVM}\")\n\n";
        if toolchain.target.llvm_source().is_some() {
            file += &set("SAMEBITS_LLVM_HAS_NO_PROGRAMS", "ON");
        }
        if toolchain.target.llvm_tree().is_some() {
            file += IN_TREE_SCRIPT;
        } else {
            file += HOST_TOOLS_SCRIPT;
        }
    }
    Ok([&file, AGGREGATES_SCRIPT, SURVEY_SCRIPT].join("\n"))
}

/// What any toolchain file has: the compilers, the emulator and where to search.
fn cross_settings(toolchain: &Toolchain<'_>, folder: &Path) -> Result<String> {
    let [cc, cxx] = toolchain.write_compilers(folder)?;
    let mut file = set("CMAKE_C_COMPILER", &text_of(&cc));
    file += &set("CMAKE_CXX_COMPILER", &text_of(&cxx));
    // Only the plain host has no emulator command, and is built natively. With a sysroot, even the
    // host's architecture has one: that sysroot's dynamic loader. Such a target goes on below and
    // is cross-built like the others, so that one recipe serves every target.
    if toolchain.emulator.is_empty() {
        return Ok(file);
    }
    file += &set("CMAKE_SYSTEM_NAME", "Linux");
    file += &set("CMAKE_SYSTEM_PROCESSOR", &toolchain.target.processor);
    file += &set_list("CMAKE_CROSSCOMPILING_EMULATOR", &toolchain.emulator);
    // `CMAKE_SYSROOT` directs CMake's searches, and also gives the compiler `--sysroot`.
    // `for_compiler` is `None` if the root is just the C library that came with the cross compiler.
    // The compiler finds that unaided, and does not work with it as `--sysroot`, so only the
    // searches are directed there.
    let root_variable = match toolchain.sysroot.for_compiler() {
        Some(_) => "CMAKE_SYSROOT",
        None => "CMAKE_FIND_ROOT_PATH",
    };
    file += &set(root_variable, &text_of(&toolchain.sysroot.root));
    file += &set("CMAKE_FIND_ROOT_PATH_MODE_PROGRAM", "NEVER");
    file += &set("CMAKE_FIND_ROOT_PATH_MODE_LIBRARY", "ONLY");
    file += &set("CMAKE_FIND_ROOT_PATH_MODE_INCLUDE", "ONLY");
    file += &set("CMAKE_FIND_ROOT_PATH_MODE_PACKAGE", "ONLY");
    Ok(file)
}

/// The folder of LLVM's programs for the host. The toolchain has one if samebits fetched or built
/// the target's LLVM, because it then gets the same for the host. It cannot do so for an LLVM that
/// came in the user's own `sysroot:`, so the host's installation of that version stands in.
fn host_llvm(toolchain: &Toolchain<'_>) -> Option<PathBuf> {
    if let Some(folder) = &toolchain.host_llvm {
        return Some(folder.clone());
    }
    let in_sysroot =
        debian::llvm::newest_with(toolchain.sysroot.for_compiler()?, "lib/cmake/llvm")?;
    Some(debian::llvm::host_prefix(&in_sysroot.version.to_string())?.join("bin"))
}

fn define(variable: &str, path: &Path) -> String {
    format!("-D{variable}={}", path.display())
}

fn set(variable: &str, value: &str) -> String {
    set_list(variable, &[value.to_owned()])
}

/// CMake expands nothing between `[==[` and `]==]`.
fn set_list(variable: &str, values: &[String]) -> String {
    let quoted: Vec<String> = values
        .iter()
        .map(|value| format!("[==[{value}]==]"))
        .collect();
    format!("set({variable} {})\n", quoted.join(" "))
}
