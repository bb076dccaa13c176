//! Finds the LLVM sources that a project pins, and guesses from the project's own scripts and tests
//! how they should be built, so that `samebits init` can write `llvm: { source }`.

use std::collections::BTreeSet;
use std::path::Path;

use super::files::Files;
use super::outline::Outline;
use super::tools::Tools;
use crate::base::system::files::{relative, text_of};
use crate::project::submodules::{self, Submodule};

/// The settings that change what a project may call, or what its tests see.
const SWITCHES: [&str; 3] = [
    "LLVM_ENABLE_ASSERTIONS",
    "LLVM_ENABLE_RTTI",
    "LLVM_ENABLE_EH",
];

pub struct PinnedLlvm {
    /// The top of llvm-project, from the configuration's folder.
    pub folder: String,
    pub args: Vec<String>,
    /// LLVM's programs that the tests start or depend on, and that are not under test.
    pub programs: BTreeSet<String>,
    /// The project's name inside LLVM's build, if it cannot be built by itself.
    pub external_name: Option<String>,
}

/// The folder of the LLVM sources that the project holds, checked out or not.
pub fn folder(root: &Path, warnings: &mut Vec<String>) -> Option<String> {
    let has_sources = |folder: &Path| folder.join("llvm/utils/TableGen").is_dir();
    let is_llvm = |submodule: &Submodule| {
        pattern!(r"(?i)[/:]llvm(-project)?(\.git)?/?$").is_match(&submodule.url)
            || submodule.path.ends_with("llvm-project")
            || has_sources(&submodule.folder())
    };
    let all = submodules::around(root);
    if let Some(submodule) = all.iter().find(|submodule| is_llvm(submodule)) {
        if submodule.is_empty() {
            warnings.push(format!("{}; {}", submodule.complaint(), submodule.advice()));
        }
        return Some(text_of(&relative(&submodule.folder(), root)));
    }
    has_sources(&root.join("llvm-project")).then(|| "llvm-project".to_owned())
}

/// `source` is the folder of the project's top CMakeLists.txt, if it has one.
pub fn settings(
    folder: String,
    files: &Files,
    outline: &Outline,
    tools: &Tools,
    source: Option<&str>,
    warnings: &mut Vec<String>,
) -> PinnedLlvm {
    let text_of_all = |names| {
        let texts = files.texts(names).map(|(_, text)| text);
        Vec::from_iter(texts).join("\n")
    };
    let cmake = text_of_all(pattern!(r"(CMakeLists\.txt|\.cmake)$"));
    let instructions = text_of_all(pattern!(
        r"(?i)(\.sh|\.ya?ml|\.md|\.rst|Dockerfile|Makefile|setup\.py|CMakePresets\.json)$"
    ));
    let mut programs = programs_in_tests(files);
    programs.retain(|program| !tools.contains_key(program));

    if pattern!(r"MLIR_ENABLE_BINDINGS_PYTHON|MLIRDetectPythonEnv").is_match(&cmake) {
        warnings.push(
            "the project can use MLIR's Python bindings, and this LLVM has none. Switch them off \
             in the project, or see docs/llvm.md before the first build"
                .to_owned(),
        );
    }

    let mut args = switches_in(&instructions);
    args.extend(projects(outline, &cmake));
    let links_code_generator = pattern!(r"ExecutionEngine|(?i:nativecodegen)|AllTargets|OrcJIT");
    let runs_code_generator = programs
        .iter()
        .any(|program| pattern!(r"^ll[ci]$|runner$").is_match(program));
    if links_code_generator.is_match(&cmake) || runs_code_generator {
        args.push("-DLLVM_TARGETS_TO_BUILD=host".to_owned());
    }
    let mut external_name = None;
    if let Some(source) = source
        && !["LLVM", "MLIR", "Clang"]
            .iter()
            .any(|name| outline.depends_on(name))
        && let Some(found) =
            pattern!(r#"LLVM_EXTERNAL_PROJECTS"?[=:] ?["']?([\w-]+)"#).captures(&instructions)
    {
        let name = &found[1];
        let variable = name.to_uppercase().replace('-', "_");
        let source = if source.is_empty() { "." } else { source };
        args.push(format!("-DLLVM_EXTERNAL_PROJECTS={name}"));
        args.push(format!("-DLLVM_EXTERNAL_{variable}_SOURCE_DIR={source}"));
        external_name = Some(name.to_owned());
    }
    PinnedLlvm {
        folder,
        args,
        programs,
        external_name,
    }
}

fn switches_in(instructions: &str) -> Vec<String> {
    let settings = pattern!(r#"(LLVM_ENABLE_\w+)(?::BOOL)?"?[=:] ?["']?(?i:ON|TRUE|YES|1)\b"#);
    let named = BTreeSet::from_iter(
        settings
            .captures_iter(instructions)
            .map(|on| on[1].to_owned()),
    );
    let switches = SWITCHES.into_iter().filter(|name| named.contains(*name));
    switches.map(|name| format!("-D{name}=ON")).collect()
}

/// The argument for LLVM's projects, unless the recipe's own, which is MLIR alone, will do.
fn projects(outline: &Outline, cmake: &str) -> Option<String> {
    let mut projects = Vec::new();
    if outline.depends_on("Clang") || pattern!(r"\bclang(AST|Basic|Frontend)\b").is_match(cmake) {
        projects.push("clang");
    }
    if pattern!(r"MLIR|mlir").is_match(cmake) {
        projects.push("mlir");
    }
    if projects == ["mlir"] || cmake.is_empty() {
        return None;
    }
    Some(format!("-DLLVM_ENABLE_PROJECTS={}", projects.join(";")))
}

fn programs_in_tests(files: &Files) -> BTreeSet<String> {
    let started = pattern!(concat!(
        r"(?:RUN:|\|)\s*(?:not +)?",
        r"(mlir-(?:opt|translate|cpu-runner|runner)|opt|llc|lli|llvm-(?:as|dis|link))\s"
    ));
    let mut programs = BTreeSet::new();
    let depended_on =
        pattern!(r"^(mlir-(opt|translate|(cpu-)?runner)|opt|ll[ci]|llvm-(as|dis|link|config))$");
    for (name, text) in files.texts(pattern!(r"(?i)(^|/)tests?/")) {
        if name.ends_with("CMakeLists.txt") {
            let code = text.lines().filter_map(|line| line.split('#').next());
            let words = code.flat_map(|line| line.split([' ', '\t', '(', ')']));
            programs.extend(
                words
                    .filter(|word| depended_on.is_match(word))
                    .map(str::to_owned),
            );
        }
        for line in text.lines().filter(|line| line.contains("RUN:")) {
            programs.extend(started.captures_iter(line).map(|found| found[1].to_owned()));
        }
    }
    programs
}
