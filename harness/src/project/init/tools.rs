//! Chooses the programs to test, which `samebits init` lists under `tools:` in the configuration
//! that it proposes.

use indexmap::IndexMap;

use super::files::Files;
use super::outline::{BuildSystem, Outline};
use crate::base::text::{is_name, list};

const PLACEHOLDER: &str = "my-compiler";

/// The proposed tools, by their executable's name.
pub type Tools = IndexMap<String, Tool>;

pub struct Tool {
    pub folder: Folder,
    /// It may not be built, so it is only offered in a comment.
    pub is_optional: bool,
}

/// Where a tool's executable is.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Folder {
    AnywhereInBuild,
    BuildBin,
    LlvmBin,
}

pub fn built_by_project(outline: &Outline, build_system: &BuildSystem) -> Tools {
    let folder = if build_system.is_cargo() {
        Folder::BuildBin
    } else {
        Folder::AnywhereInBuild
    };
    let programs: Vec<_> = outline
        .programs
        .iter()
        .filter(|program| is_name(&program.name))
        .collect();
    // A configuration needs a tool, so they cannot all be in comments.
    let all_are_optional = programs.iter().all(|program| program.is_optional);
    let mut tools = Tools::new();
    for program in programs {
        let is_optional = program.is_optional && !all_are_optional;
        tools.insert(
            program.name.clone(),
            Tool {
                folder,
                is_optional,
            },
        );
    }
    tools
}

/// Adds LLVM's programs into which the tests load a plugin. The host's copy of such a program could
/// not load a plugin that was built for the target.
pub fn add_plugin_hosts(tools: &mut Tools, files: &Files) {
    // A command that starts a RUN line or follows a pipe, and has an option that loads a plugin.
    let loads_plugin = pattern!(
        r"(?:RUN:|\|)\s*(?:not +)?(mlir-opt|opt|clang) [^|\n]*-(?:load|fplugin|fpass-plugin)"
    );
    for (_, test) in files.tests() {
        for command in loads_plugin.captures_iter(&test) {
            tools.entry(command[1].to_owned()).or_insert(Tool {
                folder: Folder::LlvmBin,
                is_optional: false,
            });
        }
    }
}

/// Warns of the tools that are only in comments. If there is no tool at all, adds a placeholder.
pub fn review(tools: &mut Tools, warnings: &mut Vec<String>) {
    if tools.is_empty() {
        warnings.push("no program was found; name yours under `tools:`".into());
        let placeholder = Tool {
            folder: Folder::AnywhereInBuild,
            is_optional: false,
        };
        tools.insert(PLACEHOLDER.into(), placeholder);
    }
    let optional: Vec<&String> = tools
        .iter()
        .filter(|(_, tool)| tool.is_optional)
        .map(|(name, _)| name)
        .collect();
    if !optional.is_empty() {
        let names = list(optional);
        warnings.push(format!(
            "these may not be built, so they are in comments: {names}"
        ));
    }
}
