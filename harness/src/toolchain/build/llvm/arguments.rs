//! The CMake arguments of samebits's own recipe for LLVM. The user's come after them, and so win.

use std::path::Path;

use crate::project::config::{LlvmSource, Target};

/// The host's programs that LLVM's build runs, each with the variable that names it. From LLVM 16,
/// `LLVM_NATIVE_TOOL_DIR` would do alone.
pub const GENERATORS: [(&str, &str); 6] = [
    ("llvm-tblgen", "LLVM_TABLEGEN"),
    ("mlir-tblgen", "MLIR_TABLEGEN"),
    ("mlir-linalg-ods-yaml-gen", "MLIR_LINALG_ODS_YAML_GEN"),
    ("mlir-pdll", "MLIR_PDLL_TABLEGEN"),
    ("mlir-src-sharder", "MLIR_SRC_SHARDER_TABLEGEN"),
    ("clang-tblgen", "CLANG_TABLEGEN"),
];

const PROJECTS: &str = "LLVM_ENABLE_PROJECTS";

/// These would have to be in every sysroot, and most are used if they happen to be there.
const NEED_PACKAGES: [&str; 7] = [
    "LLVM_ENABLE_ZLIB",
    "LLVM_ENABLE_ZSTD",
    "LLVM_ENABLE_LIBXML2",
    "LLVM_ENABLE_LIBEDIT",
    "LLVM_ENABLE_LIBPFM",
    "LLVM_ENABLE_TERMINFO",
    "LLVM_ENABLE_BINDINGS",
];

const NEVER_NEEDED: [&str; 5] = [
    "LLVM_INCLUDE_BENCHMARKS",
    "LLVM_INCLUDE_DOCS",
    "LLVM_INCLUDE_EXAMPLES",
    "LLVM_INCLUDE_RUNTIMES",
    // The commit's hash would be compiled in, and equal sources would give different programs.
    "LLVM_APPEND_VC_REV",
];

/// What is also switched off when LLVM is built without the project.
const NOT_FOR_LIBRARIES: [&str; 6] = [
    "LLVM_INCLUDE_TESTS",
    "LLVM_BUILD_TOOLS",
    "LLVM_BUILD_UTILS",
    "LLVM_TOOL_LTO_BUILD",
    "LLVM_TOOL_REMARKS_SHLIB_BUILD",
    // samebits makes `add_mlir_aggregate` work without a second copy of every object.
    "MLIR_INSTALL_AGGREGATE_OBJECTS",
];

/// For the host's programs. Generators need no setting of the user's but the list of projects, so
/// targets whose `args` differ share them. The user's own `programs` get all the settings.
pub fn for_host(source: &LlvmSource) -> Vec<String> {
    let mut args = common(source);
    args.extend(NOT_FOR_LIBRARIES.map(switched_off));
    // They run briefly, so more optimisation costs more than it saves.
    args.push(define("CMAKE_CXX_FLAGS_RELEASE", "-O1 -DNDEBUG"));
    if source.programs_for_host().is_empty() {
        args.extend(value_of(PROJECTS, &source.args).map(|projects| define(PROJECTS, projects)));
        return args;
    }
    args.extend_from_slice(&source.args);
    // Only the programs' own files are kept.
    args.extend(["BUILD_SHARED_LIBS", "LLVM_LINK_LLVM_DYLIB"].map(switched_off));
    // The targets' `packages` are not on the host.
    args.extend(NEED_PACKAGES.map(switched_off));
    args.push(switched_off("MLIR_ENABLE_BINDINGS_PYTHON"));
    args
}

/// For a target's libraries, without the user's.
pub fn for_libraries(source: &LlvmSource, target: &Target, host: Option<&Path>) -> Vec<String> {
    let mut args = in_tree(source, target, host);
    args.extend(NOT_FOR_LIBRARIES.map(switched_off));
    args
}

/// For a project that is a part of LLVM's build, without the user's. `host` is the folder of the
/// host's programs.
pub fn in_tree(source: &LlvmSource, target: &Target, host: Option<&Path>) -> Vec<String> {
    let mut args = common(source);
    // Its absence would be reported as if the project lacked something.
    args.push(define("OCaml_FIND_QUIETLY", "ON"));
    args.push(define("LLVM_HOST_TRIPLE", &target.triple));
    let Some(host) = host else {
        return args;
    };
    args.push(define("LLVM_NATIVE_TOOL_DIR", host.display()));
    for (program, variable) in GENERATORS {
        if host.join(program).exists() {
            args.push(define(variable, host.join(program).display()));
        }
    }
    args
}

fn common(source: &LlvmSource) -> Vec<String> {
    let mut args = vec![
        define("CMAKE_BUILD_TYPE", "Release"),
        define("CMAKE_INSTALL_LIBDIR", "lib"),
        // Most MLIR compilers use no code generator, and `host` would be another on each target.
        define("LLVM_TARGETS_TO_BUILD", ""),
    ];
    if source.folder.join("mlir").is_dir() {
        args.push(define(PROJECTS, "mlir"));
    }
    args.extend(NEED_PACKAGES.map(switched_off));
    args.extend(NEVER_NEEDED.map(switched_off));
    args
}

/// The value that `args` give `variable` last.
fn value_of<'a>(variable: &str, args: &'a [String]) -> Option<&'a str> {
    args.iter().rev().find_map(|arg| {
        let setting = pattern!(r"^(?:-D)?(\w+)(?::\w+)?=(.*)$").captures(arg)?;
        if &setting[1] != variable {
            return None;
        }
        Some(setting.get(2)?.as_str())
    })
}

pub fn define(variable: &str, value: impl std::fmt::Display) -> String {
    format!("-D{variable}={value}")
}

fn switched_off(variable: &str) -> String {
    define(variable, "OFF")
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_variable_has_its_last_value_however_it_is_written() {
        let value = |args: &[&str]| {
            let args = Vec::from_iter(args.iter().map(ToString::to_string));
            value_of("A", &args).map(str::to_owned)
        };
        assert_eq!(value(&["-DA=x", "-DA:STRING=y;z"]).unwrap(), "y;z");
        assert_eq!(value(&["-D", "A="]).unwrap(), "");
        assert_eq!(value(&["-DAB=x", "-DB=A=x"]), None);
    }
}
