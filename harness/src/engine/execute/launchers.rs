//! Chooses how a job starts each tool: warm or cold, and with whatever its trial varies.

use std::collections::HashMap;

use anyhow::Result;
use indexmap::IndexMap;

use super::scratch::Scratch;
use super::shake::{HEAP_VARIABLES, Shaker};
use super::step_files::Manifest;
use super::warm_plan::WarmPlan;
use super::{Job, Trial};
use crate::engine::prepare::Ready;
use crate::toolchain::launch::{AnyLauncher, Invocation};

pub struct Launchers {
    pub warm_plan: WarmPlan,
    /// What `--shake` needs, for each target that has been prepared for it.
    pub shakers: HashMap<usize, Shaker>,
    /// Each target's tools, by name.
    tools: Vec<IndexMap<String, Invocation>>,
}

impl Launchers {
    /// At first every tool starts cold.
    pub fn new(scratch: &Scratch, targets: &[Ready<'_>]) -> Result<Self> {
        let tools = targets.iter().map(|ready| scratch.with_aliases(ready));
        Ok(Self {
            warm_plan: WarmPlan::default(),
            shakers: HashMap::new(),
            tools: tools.collect::<Result<_>>()?,
        })
    }

    pub fn manifest(&self, job: Job) -> Manifest {
        self.tools[job.target]
            .iter()
            .map(|(name, tool)| (name.clone(), self.launcher(job, name, tool.clone())))
            .collect()
    }

    /// How `job` starts the tool called `name`.
    fn launcher(&self, job: Job, name: &str, tool: Invocation) -> AnyLauncher {
        let shaker = || &self.shakers[&job.target];
        match job.trial {
            Trial::First | Trial::Reused | Trial::WarmAgain => {
                self.warm_plan.launcher(job, name, tool)
            }
            Trial::Again | Trial::Cold { .. } => AnyLauncher::cold(tool),
            Trial::Shifted(pages) => AnyLauncher::cold(tool.shifted_by(pages.into())),
            Trial::MovedHeap => AnyLauncher::cold(tool.with_variables(&HEAP_VARIABLES)),
            Trial::Shaken(variation) => AnyLauncher::cold(shaker().shaken(tool, variation)),
            Trial::Layout(number) => AnyLauncher::cold(shaker().with_heap_layout(tool, number)),
        }
    }
}
