//! Asks a tool which passes it has, and which well-known tool it is built like. `samebits why`
//! needs this to tell passes from other arguments, and to know which flags it may add.

use std::collections::{BTreeSet, HashMap};

use anyhow::Result;

use crate::engine::cases::passes;
use crate::engine::prepare::{Ready, ask_tool};
use crate::project::config::Config;

#[derive(Clone, Default)]
pub struct Capabilities {
    pub passes: BTreeSet<String>,
    /// It is built like `mlir-opt`, and takes its flags.
    pub is_mlir_opt: bool,
    pub family: Family,
}

/// The tools that give their passes in a way of their own.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub enum Family {
    LlvmOpt,
    Llc,
    /// A compiler driver that hands options to LLVM with `-mllvm`.
    Clang,
    Yosys,
    /// Its passes, if it has any, are given as `mlir-opt`'s are.
    #[default]
    Other,
}

impl Family {
    /// A tool is known by its help and not by its name, which a fork or a configuration changes.
    fn from_help(help: &str) -> Self {
        if help.contains("OVERVIEW: llvm .bc -> .bc modular optimizer") {
            Self::LlvmOpt
        } else if help.contains("OVERVIEW: llvm system compiler") {
            Self::Llc
        } else if help.contains("  -mllvm <") {
            Self::Clang
        } else if help.contains("scriptfile") && pattern!(r"(?i)\byosys\b").is_match(help) {
            Self::Yosys
        } else {
            Self::Other
        }
    }
}

/// Asks each tool once, on the first target for which it is wanted.
pub struct CapabilityCache<'a> {
    config: &'a Config,
    by_tool: HashMap<String, Capabilities>,
}

impl<'a> CapabilityCache<'a> {
    pub fn new(config: &'a Config) -> Self {
        Self {
            config,
            by_tool: HashMap::new(),
        }
    }

    pub fn get(&mut self, tool: &str, ready: &Ready<'_>) -> Result<&Capabilities> {
        if !self.by_tool.contains_key(tool) {
            let capabilities = read_capabilities(self.config, tool, ready)?;
            self.by_tool.insert(tool.to_owned(), capabilities);
        }
        Ok(&self.by_tool[tool])
    }

    /// Any of the target's tools that is built like `mlir-opt`, and whose name ends in `opt`.
    pub fn find_mlir_opt(&mut self, ready: &Ready<'_>) -> Result<Option<String>> {
        for tool in ready.tools.keys() {
            if tool.ends_with("opt") && self.get(tool, ready)?.is_mlir_opt {
                return Ok(Some(tool.clone()));
            }
        }
        Ok(None)
    }
}

fn read_capabilities(config: &Config, tool: &str, ready: &Ready<'_>) -> Result<Capabilities> {
    let help = ask_tool(config, ready, tool, ["--help"])?.text;
    let mut passes = passes::in_help(&help);
    let is_mlir_opt = !passes.is_empty() && help.contains("--mlir-print-debuginfo");
    // In `samebits.yaml`, `passes-listed-by:` under `pipelines:` may give another way to ask.
    for pipeline in &config.pipelines {
        if let Some(selection) = &pipeline.passes
            && selection.tool == tool
            && selection.listed_by.is_some()
        {
            passes.extend(passes::registered(config, selection, ready).unwrap_or_default());
        }
    }
    let family = if is_mlir_opt {
        Family::Other
    } else {
        Family::from_help(&help)
    };
    Ok(Capabilities {
        passes,
        is_mlir_opt,
        family,
    })
}
