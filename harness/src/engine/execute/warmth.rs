//! Decides which tools start warm on which targets, and says once why any other starts cold.

use std::collections::{HashMap, HashSet};
use std::fs::File;
use std::path::PathBuf;
use std::sync::{Mutex, PoisonError};

use anyhow::Result;
use indexmap::{IndexMap, IndexSet};

use super::{Executor, Repeats};
use crate::base::progress;
use crate::base::system::process::{in_parallel, interrupted};
use crate::engine::prepare::Ready;
use crate::store::cache::Cache;
use crate::toolchain::launch::warm::pool::Pool;
use crate::toolchain::launch::warm::{Declined, Warm, shim};

/// A first step and three audits cost as much as four cold starts.
pub const FEWEST_WARM_CASES: usize = 8;

#[derive(Default)]
pub struct Warmth {
    pool: Option<Pool>,
    /// The shim for each target and tool that starts warm.
    shims: HashMap<(usize, String), PathBuf>,
    said: Mutex<HashSet<String>>,
}

impl Warmth {
    pub fn plan(executor: &Executor<'_>, repeats: Repeats, cache: &Cache) -> Self {
        Self::for_uses(executor, repeats, cache, uses(executor))
    }

    /// `uses` says how often each tool will start.
    pub fn for_uses(
        executor: &Executor<'_>,
        repeats: Repeats,
        cache: &Cache,
        uses: IndexMap<&str, usize>,
    ) -> Self {
        let is_emulated = |ready: &Ready<'_>| ready.target.qemu.is_some();
        if !repeats.may_start_warm() {
            if executor.targets.iter().any(is_emulated) {
                progress::report(progress::Run::Cold(progress::ColdStart::RepeatOrShake));
            }
            return Self::default();
        }
        let run_once: Vec<_> = executor
            .targets
            .iter()
            .enumerate()
            .filter(|(_, ready)| repeats.times(is_emulated(ready)) == 1)
            .collect();

        let (many, few): (Vec<_>, Vec<_>) = uses
            .iter()
            .filter(|(_, cases)| **cases > 0)
            .partition(|(_, cases)| **cases >= FEWEST_WARM_CASES);
        let mut reasons: IndexMap<String, (IndexSet<&str>, IndexSet<&str>)> = IndexMap::new();
        let mut warmth = Self::default();
        let attempts = in_parallel(&run_once, executor.threads, |(_, ready)| {
            many.iter()
                .map(|(tool, _)| {
                    (
                        **tool,
                        shim_for(tool, ready, cache).map_err(|error| format!("{error:#}")),
                    )
                })
                .collect::<Vec<_>>()
        });
        for ((target, ready), attempts) in run_once.iter().zip(attempts) {
            let too_few = few.iter().map(|(tool, _)| {
                (
                    **tool,
                    Err(format!(
                        "fewer than {FEWEST_WARM_CASES} cases would not repay a warm server"
                    )),
                )
            });
            for (tool, attempt) in attempts.into_iter().chain(too_few) {
                match attempt {
                    Ok(shim) => drop(warmth.shims.insert((*target, tool.to_owned()), shim)),
                    // A native tool loses too little for that to be news.
                    Err(_) if !is_emulated(ready) => {}
                    Err(reason) => {
                        let (tools, targets) = reasons.entry(reason).or_default();
                        _ = (tools.insert(tool), targets.insert(&ready.target.name));
                    }
                }
            }
        }
        for (reason, (tools, targets)) in reasons.into_iter().filter(|_| !interrupted()) {
            progress::report(progress::Run::Cold(progress::ColdStart::Tools {
                tools: &Vec::from_iter(tools.iter().copied()),
                targets: &Vec::from_iter(targets.iter().map(|name| &name[..])),
                reason: &reason,
            }));
        }
        if !warmth.shims.is_empty() {
            let pool = executor.scratch.start_pool(executor.threads);
            warmth.pool = pool
                .inspect_err(|error| {
                    progress::report(progress::Run::Cold(progress::ColdStart::NoPool { error }))
                })
                .ok();
        }
        warmth
    }

    pub fn for_tool(&self, target: usize, tool: &str) -> Option<Warm> {
        let pool = self.pool.as_ref()?.folder.clone();
        Some(Warm {
            pool,
            shim: self.shims.get(&(target, tool.to_owned()))?.clone(),
        })
    }

    /// Only first runs are warm, so once those are over the servers' memory is better freed.
    pub fn end(&mut self) {
        self.pool = None;
    }

    pub fn declined(&self, tool: &str, declined: &Declined) {
        let (key, cold) = match declined {
            Declined::Tool(reason) => (
                format!("{tool} {reason}"),
                progress::ColdStart::Tool { tool, reason },
            ),
            Declined::Step => (String::new(), progress::ColdStart::StepsWithOwnSettings),
        };
        if self
            .said
            .lock()
            .unwrap_or_else(PoisonError::into_inner)
            .insert(key)
        {
            progress::report(progress::Run::Cold(cold));
        }
    }
}

/// How many cases name each tool. One that names none may reach any through a script.
fn uses<'a>(executor: &Executor<'a>) -> IndexMap<&'a str, usize> {
    let mut uses: IndexMap<&str, usize> = executor
        .config
        .tools
        .keys()
        .map(|tool| (tool.as_str(), 0))
        .collect();
    for case in executor.cases {
        let names_none = !uses.keys().any(|tool| case.names(tool));
        uses.iter_mut()
            .for_each(|(tool, cases)| *cases += usize::from(names_none || case.names(tool)));
    }
    uses
}

fn shim_for(tool: &str, ready: &Ready<'_>, cache: &Cache) -> Result<PathBuf> {
    let invocation = &ready.tools[tool];
    shim::check_program(invocation)?;
    let shim = ready
        .archived_shim
        .clone()
        .map_or_else(|| shim::provide(cache, ready.target), Ok)?;
    shim::prove(invocation, &File::open(&shim)?, &ready.env)?;
    Ok(shim)
}
