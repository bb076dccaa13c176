//! Asks a tool which passes it has, and whether it is built like `mlir-opt`. `samebits why` needs
//! this to tell passes from other arguments, and to know whether it may add MLIR's flags.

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
    Ok(Capabilities {
        passes,
        is_mlir_opt,
    })
}
