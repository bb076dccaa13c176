//! `samebits init`: looks at a project and proposes a configuration, running none of its code.

mod cargo;
mod cases;
mod cmake;
mod files;
mod llvm;
mod llvm_version;
mod make;
mod outline;
mod pinned;
mod render;
mod tools;
mod workflow;

use std::path::Path;

use anyhow::{Result, bail};

use cases::{Pipeline, Suite};
use files::Files;
use outline::{BuildSystem, Outline};
use pinned::PinnedLlvm;
pub use render::configuration;
use tools::{Folder, Tool, Tools};
pub use workflow::{REQUIRED_STATUS, Workflow};

/// The targets of a new configuration.
const TARGETS: [&str; 3] = ["x86_64", "aarch64", "s390x"];
/// Where a top `CMakeLists.txt` is looked for, in this order.
const CMAKE_FOLDERS: [&str; 4] = ["", "mlir", "compiler", "src"];

pub struct Proposal {
    build_system: BuildSystem,
    /// The Debian packages that give the project its LLVM.
    packages: Vec<String>,
    /// The LLVM sources that the project holds.
    llvm_sources: Option<PinnedLlvm>,
    /// Without those: the file that shows that the project builds against one commit of LLVM.
    llvm_pinned_by: Option<String>,
    /// The programs to test.
    tools: Tools,
    /// A shell command to run on each of the project's input files.
    pipeline: Option<Pipeline>,
    /// Folders of tests with RUN lines.
    suites: Vec<Suite>,
    /// What the user should check in the configuration.
    pub warnings: Vec<String>,
}

impl Proposal {
    fn uses_llvm(&self) -> bool {
        let is_llvms = |package: &String| package.contains("llvm") || package.contains("mlir");
        self.packages.iter().any(is_llvms)
            || self.llvm_sources.is_some()
            || self.llvm_pinned_by.is_some()
    }
}

pub fn propose(root: &Path) -> Result<Proposal> {
    let files = Files::of(root);
    let (build_system, outline) = read_build_files(root, &files)?;
    let mut warnings = Vec::new();

    let llvm_folder = pinned::folder(root, &mut warnings);
    let mut llvm_pinned_by = None;
    let mut packages = Vec::new();
    if llvm_folder.is_none() {
        llvm_pinned_by = llvm::pinned_by(&files);
        if let Some(file) = &llvm_pinned_by {
            warnings.push(format!(
                "{file} pins an LLVM, and Debian's may not build the project. \
                 The configuration shows how to name yours"
            ));
        }
        packages = llvm::packages(&files, &outline, &mut warnings);
    }

    let mut tools = tools::built_by_project(&outline, &build_system);
    if !packages.is_empty() || llvm_folder.is_some() {
        tools::add_plugin_hosts(&mut tools, &files);
    }
    tools::review(&mut tools, &mut warnings);

    let cmake_folder = build_system.cmake_folder();
    let mut llvm_sources = llvm_folder.map(|folder| {
        pinned::settings(
            folder,
            &files,
            &outline,
            &tools,
            cmake_folder,
            &mut warnings,
        )
    });
    let mut suites = cases::suites(&files, &outline);
    if let Some(llvm) = &mut llvm_sources
        && let Some(name) = &llvm.external_name
    {
        for program in std::mem::take(&mut llvm.programs) {
            let tool = Tool {
                folder: Folder::BuildBin,
                is_optional: false,
            };
            tools.insert(program, tool);
        }
        for suite in &mut suites {
            suite.folder = suite
                .folder
                .replace("{build}", &format!("{{build}}/tools/{name}"));
        }
    }
    let mut pipeline = cases::every_pass(&files, &tools);
    if suites.is_empty() && pipeline.is_none() {
        pipeline = guess_pipeline(&files, &build_system, &mut warnings);
    }
    Ok(Proposal {
        build_system,
        packages,
        llvm_sources,
        llvm_pinned_by,
        tools,
        pipeline,
        suites,
        warnings,
    })
}

/// CMake in the top folder is preferred, then Cargo, then CMake in a subfolder, then Make.
fn read_build_files(root: &Path, files: &Files) -> Result<(BuildSystem, Outline)> {
    let cmake_folder = CMAKE_FOLDERS
        .into_iter()
        .find(|folder| root.join(folder).join("CMakeLists.txt").is_file());
    if cmake_folder != Some("") && files.has("Cargo.toml") {
        return cargo::read(root, files);
    }
    if let Some(source) = cmake_folder {
        return Ok(cmake::read(root, source));
    }
    if let Some(outline) = make::read(files) {
        return Ok((BuildSystem::Make, outline));
    }
    let unsupported = ["meson.build", "configure", "BUILD.bazel"]
        .into_iter()
        .find(|file| files.has(file));
    let remark = match unsupported {
        Some(file) => format!("; init cannot read {file}"),
        None => String::new(),
    };
    bail!(
        "{} has no CMakeLists.txt or Makefile, and no Cargo.toml{remark}. Run init in the project's top folder, or write the \
         configuration yourself with `build: {{ script: … }}` (docs/building.md)",
        root.display()
    );
}

/// The last resort, for a project that has no tests to show how its tools are called.
fn guess_pipeline(
    files: &Files,
    build_system: &BuildSystem,
    warnings: &mut Vec<String>,
) -> Option<Pipeline> {
    if build_system.is_cargo()
        && let Some(inputs) = cases::likely_inputs(files)
    {
        warnings.push(format!(
            "the pipeline over {inputs} is a guess; give it the arguments that your compiler takes"
        ));
        return Some(Pipeline::Guessed { inputs });
    }
    warnings.push("no tests were found; add `pipelines:` or `suites:`".into());
    None
}
