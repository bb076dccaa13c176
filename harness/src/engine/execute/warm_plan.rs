//! Decides which tools start warm on which targets, and reports once why any other starts cold.
//!
//! A warm start runs in a server: a process of the tool that is reused, by means of a preloaded
//! library called the shim. That saves QEMU translating the tool's code again. A cold start is a
//! new process.

use std::collections::{HashMap, HashSet};
use std::fs::File;
use std::path::PathBuf;
use std::sync::{Mutex, PoisonError};

use anyhow::{Result, anyhow};
use indexmap::{IndexMap, IndexSet};

use super::job::{Job, Repeats, Trial};
use super::scratch::Scratch;
use crate::base::progress::{self, ColdStart};
use crate::base::system::process::{in_parallel, interrupted};
use crate::engine::cases::Case;
use crate::engine::prepare::Ready;
use crate::project::config::Config;
use crate::store::cache::Cache;
use crate::toolchain::launch::warm::pool::Pool;
use crate::toolchain::launch::warm::shim;
use crate::toolchain::launch::{AnyLauncher, Declined, Invocation};
use crate::toolchain::observe::{Observer, Service};

/// A tool that fewer cases use starts cold. A server's first step, and the three cold runs that
/// check its results, already cost as much as four cold starts.
const FEWEST_CASES_FOR_THREE_AUDITS: usize = 8;
/// The same where a native target's warm repeats leave only one such run to make.
pub const FEWEST_WARM_CASES: usize = 4;

/// For each tool, the number of cases that may start it.
pub type Uses<'a> = IndexMap<&'a str, usize>;

/// By default every tool starts cold.
#[derive(Default)]
pub struct WarmPlan {
    /// The process that owns the servers. Without it, every tool starts cold.
    pool: Option<Pool>,
    /// Observes the servers. Declared after `pool`, which needs it until it has ended.
    service: Option<Service>,
    /// The shim's path, by the target's index and the name of each tool that starts warm.
    shims: HashMap<(usize, String), PathBuf>,
    /// The targets that run each case twice. The first run is reported, and so is cold.
    repeating: HashSet<usize>,
    reported: Mutex<HashSet<Fallback>>,
}

/// A reason why steps fell back to a cold start, as far as a report tells them apart. A step
/// is one start of a tool.
#[derive(PartialEq, Eq, Hash)]
enum Fallback {
    Tool { tool: String, reason: String },
    Steps { reason: String },
}

impl WarmPlan {
    /// The launcher of `tool` for a job that may start warm.
    pub fn launcher(&self, job: Job, tool: &str, invocation: Invocation) -> AnyLauncher {
        if let Some(pool) = &self.pool
            && (job.trial == Trial::WarmAgain || !self.repeating.contains(&job.target))
            && let Some(shim) = self.shims.get(&(job.target, tool.to_owned()))
        {
            return AnyLauncher::warm(invocation, pool.folder.clone(), shim.clone());
        }
        AnyLauncher::cold(invocation)
    }

    /// From here on, every tool starts cold.
    pub fn end_servers(&mut self) {
        self.pool = None;
        self.service = None;
    }

    /// Reports that a step of `tool` started cold after all, unless that has been reported.
    pub fn report_fallback(&self, tool: &str, declined: &Declined) {
        let (fallback, event) = match declined {
            Declined::Tool(reason) => (
                Fallback::Tool {
                    tool: tool.to_owned(),
                    reason: reason.clone(),
                },
                ColdStart::Tool { tool, reason },
            ),
            Declined::Step(reason) => (
                Fallback::Steps {
                    reason: reason.clone(),
                },
                ColdStart::Steps { reason },
            ),
        };
        let is_new = self
            .reported
            .lock()
            .unwrap_or_else(PoisonError::into_inner)
            .insert(fallback);
        if is_new {
            report_cold(event);
        }
    }
}

pub struct WarmPlanner<'a> {
    pub targets: &'a [Ready<'a>],
    pub scratch: &'a Scratch,
    pub observer: &'a Observer,
    pub cache: &'a Cache,
    pub threads: usize,
}

/// The tools and targets that start cold for one reason.
#[derive(Default)]
struct ColdGroup<'a> {
    tools: IndexSet<&'a str>,
    targets: IndexSet<&'a str>,
}

impl WarmPlanner<'_> {
    pub fn plan(&self, repeats: Repeats, uses: &Uses<'_>) -> WarmPlan {
        if !repeats.may_start_warm() {
            if self.targets.iter().any(is_emulated) {
                report_cold(ColdStart::RepeatOrShake);
            }
            return WarmPlan::default();
        }
        let repeating: HashSet<usize> = (0..self.targets.len())
            .filter(|&target| repeats.times(is_emulated(&self.targets[target])) > 1)
            .collect();
        // Native repeats alone would not be worth a C compiler and a pool.
        if repeating.len() == self.targets.len() {
            return WarmPlan::default();
        }
        let fewest = if repeating.is_empty() {
            FEWEST_CASES_FOR_THREE_AUDITS
        } else {
            FEWEST_WARM_CASES
        };
        let mut plan = WarmPlan {
            shims: self.find_shims(uses, fewest),
            repeating,
            ..WarmPlan::default()
        };
        if !plan.shims.is_empty() {
            match self
                .observer
                .start_pool(|| self.scratch.start_pool(self.threads))
            {
                Ok((pool, service)) => {
                    plan.pool = Some(pool);
                    plan.service = service;
                }
                Err(error) => report_cold(ColdStart::NoPool { error: &error }),
            }
        }
        plan
    }

    /// Finds the shim of each target and tool that can start warm, and reports the rest.
    fn find_shims(&self, uses: &Uses<'_>, fewest: usize) -> HashMap<(usize, String), PathBuf> {
        let attempts = in_parallel(self.targets, self.threads, |ready| {
            self.try_tools(ready, uses, fewest)
        });

        let mut shims = HashMap::new();
        let mut cold: IndexMap<String, ColdGroup<'_>> = IndexMap::new();
        for (target, attempts) in attempts.into_iter().enumerate() {
            let ready = &self.targets[target];
            for (tool, attempt) in attempts {
                match attempt {
                    Ok(shim) => {
                        shims.insert((target, tool.to_owned()), shim);
                    }
                    Err(reason) if is_emulated(ready) => {
                        let group = cold.entry(format!("{reason:#}")).or_default();
                        group.tools.insert(tool);
                        group.targets.insert(&ready.target.name);
                    }
                    // A native tool loses too little time for that to be worth a line.
                    Err(_) => {}
                }
            }
        }
        if !interrupted() {
            for (reason, group) in cold {
                report_cold(ColdStart::Tools {
                    tools: &Vec::from_iter(group.tools),
                    targets: &Vec::from_iter(group.targets),
                    reason: &reason,
                });
            }
        }
        shims
    }

    /// For each tool that is used at all, its shim or the reason why it starts cold.
    fn try_tools<'t>(
        &self,
        ready: &Ready<'_>,
        uses: &Uses<'t>,
        fewest: usize,
    ) -> Vec<(&'t str, Result<PathBuf>)> {
        let mut attempts = Vec::new();
        let mut rarely_used = Vec::new();
        for (&tool, &cases) in uses {
            if cases >= fewest {
                attempts.push((tool, self.proved_shim(tool, ready)));
            } else if cases > 0 {
                let reason = anyhow!("fewer than {fewest} cases would not repay a warm server");
                rarely_used.push((tool, Err(reason)));
            }
        }
        attempts.extend(rarely_used);
        attempts
    }

    /// The shim's path, once the tool has been seen to load it.
    fn proved_shim(&self, tool: &str, ready: &Ready<'_>) -> Result<PathBuf> {
        let invocation = &ready.tools[tool];
        shim::check_program(invocation)?;
        let shim = match &ready.archived_shim {
            Some(archived) => archived.clone(),
            None => shim::provide(self.cache, ready.target)?,
        };
        shim::prove(invocation, &File::open(&shim)?, &ready.env)?;
        Ok(shim)
    }
}

/// A case that names no tool counts for all of them, as it may reach any through a script.
pub fn count_uses<'a>(config: &'a Config, cases: &[Case<'_>]) -> Uses<'a> {
    let mut uses: Uses<'a> = config.tools.keys().map(|tool| (tool.as_str(), 0)).collect();
    for case in cases {
        let names_no_tool = !uses.keys().any(|tool| case.mentions_word(tool));
        for (tool, count) in &mut uses {
            if names_no_tool || case.mentions_word(tool) {
                *count += 1;
            }
        }
    }
    uses
}

pub fn is_emulated(ready: &Ready<'_>) -> bool {
    ready.target.qemu.is_some()
}

fn report_cold(reason: ColdStart<'_>) {
    progress::report(progress::Run::Cold(reason));
}
