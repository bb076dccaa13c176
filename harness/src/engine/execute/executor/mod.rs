//! The `Executor`, which runs one script at a time: for `suite`, which has every job of a run, and
//! for `samebits why`.
//!
//! Cases and targets are known by their indices. A warm start reuses a server, a process that has
//! run the tool before, and a cold one starts a new process. To shake is to vary one thing at a
//! time, such as the clock, to see what an output depends on.

mod suite;

use std::sync::{Arc, Mutex};
use std::time::{Duration, Instant};

use anyhow::{Context, Result};
use indexmap::IndexSet;

use super::capture::{self, Captured};
use super::collect::{Collector, Symbolizer};
use super::launchers::Launchers;
use super::layout::TOOLS;
use super::mask::Masker;
use super::queue::Estimate;
use super::reuse::{Reuse, Subject};
use super::scratch::{CaseFolder, Nesting, Scratch, first_footprint};
use super::shake::Shaker;
use super::warm_plan::{self, Uses, WarmPlanner};
use super::{Cell, Job, Repeats, Trial};
use crate::base::digest::Digest;
use crate::engine::cases::{Case, Plan, Script};
use crate::engine::prepare::{Ready, world_of};
use crate::model::record::{Exit, Outcome, Step, Variation};
use crate::project::config::Config;
use crate::store::cache::Cache;
use crate::store::objects::Store;
use crate::toolchain::observe::{Observer, Scene, World};
use crate::toolchain::require::helpers::Helpers;
pub use suite::Event;

/// How often a case is started anew after it and another each waited for the other's file.
const MOST_RESTARTS: u8 = 20;

pub struct Executor<'a> {
    config: &'a Config,
    cases: &'a [Case<'a>],
    targets: &'a [Ready<'a>],
    store: &'a Store,
    /// Declared before `scratch`, so that its servers end before their folder is removed.
    launchers: Launchers,
    scratch: Scratch,
    observer: Observer,
    /// What the observer knows of each target.
    worlds: Vec<Arc<World>>,
    threads: usize,
    symbolizer: Symbolizer,
    /// How long each case takes, so that the longest can start first.
    estimates: Mutex<Vec<Estimate>>,
    /// The hashes of each case's goldens. Empty outside `run_all`.
    goldens: Vec<Vec<Digest>>,
    uses: Uses<'a>,
    helpers: &'a Helpers,
    /// `None` outside `run_all`, and if no target is emulated.
    reuse: Option<Reuse>,
}

impl<'a> Executor<'a> {
    pub fn new(
        config: &'a Config,
        cases: &'a [Case<'a>],
        targets: &'a [Ready<'a>],
        helpers: &'a Helpers,
        store: &'a Store,
        threads: usize,
    ) -> Result<Self> {
        let names: IndexSet<&String> = targets
            .iter()
            .flat_map(|ready| ready.tools.keys())
            .collect();
        let scratch = Scratch::new(names.into_iter(), helpers)?;
        let launchers = Launchers::new(&scratch, targets)?;
        let worlds = targets
            .iter()
            .map(|ready| world_of(config, ready, scratch.path(TOOLS)))
            .collect::<Result<_>>()?;
        let observer = Observer::new(&scratch.bash)?;
        let uses = warm_plan::count_uses(config, cases);
        let estimate = |case: &Case<'_>| {
            let own = uses.iter().filter(|(tool, _)| case.mentions_word(tool));
            let fewest = own.map(|(_, cases)| *cases).min();
            Estimate::new(&config.root.join(&case.file), fewest.unwrap_or(cases.len()))
        };
        let estimates = cases.iter().map(estimate).collect();
        Ok(Self {
            config,
            cases,
            targets,
            store,
            launchers,
            scratch,
            observer,
            worlds,
            threads,
            symbolizer: Symbolizer::default(),
            estimates: Mutex::new(estimates),
            goldens: Vec::new(),
            uses,
            helpers,
            reuse: None,
        })
    }

    /// Lets `Trial::First` start `tools` warm, however few cases there are.
    pub fn warm_up<'t>(&mut self, cache: &Cache, tools: impl Iterator<Item = &'t str>) {
        let uses = tools.map(|tool| (tool, usize::MAX)).collect();
        self.launchers.warm_plan = self.warm_planner(cache).plan(Repeats::default(), &uses);
    }

    /// Makes `Trial::Shaken` and `Trial::Layout` possible on `target`.
    pub fn prepare_to_shake(&mut self, cache: &Cache, target: usize) -> Result<()> {
        if !self.launchers.shakers.contains_key(&target) {
            let link = self.scratch.path(&format!("shake-{target}"));
            let shaker = Shaker::provide(cache, &self.targets[target], &link)?;
            self.launchers.shakers.insert(target, shaker);
        }
        Ok(())
    }

    /// Whether `target` has been prepared for shaking, and its addresses could not be held still.
    pub fn addresses_move_when_shaken(&self, target: usize) -> bool {
        let shaker = self.launchers.shakers.get(&target);
        shaker.is_some_and(|shaker| !shaker.holds_addresses())
    }

    /// `None` if the case does not run on that target.
    pub fn script_of(&self, case: usize, target: usize) -> Option<Script> {
        match self.plan_of(case, target) {
            Plan::Run(script) => Some(script),
            Plan::Unsupported { .. } | Plan::Invalid(_) => None,
        }
    }

    /// Runs any `script` once, in the surroundings of a case.
    pub fn probe(
        &self,
        case: usize,
        target: usize,
        trial: Trial,
        script: &Script,
        limit: Duration,
    ) -> Result<Outcome> {
        self.run_script(Job::new(case, target, trial), script, limit)
    }

    /// Runs the case again to see what `step`, one start of a tool, was really given. The record
    /// has placeholders for its paths.
    pub fn capture(
        &self,
        case: usize,
        target: usize,
        step: &Step,
        limit: Duration,
    ) -> Result<Captured> {
        let mut script = self
            .script_of(case, target)
            .context("the case does not run on this target")?;
        capture::stop_after(&mut script, step);
        let ready = &self.targets[target];
        let job = Job::new(case, target, Trial::Again);
        let folder = self.case_folder(job, &script)?;
        let mut command = folder.shell_command(&script, ready)?;
        let scene = self.scene(job, &script, &folder);
        self.observer.run_case(scene, &mut command, limit)?;
        let masker = Masker::new(self.config, ready, &folder.path, &script);
        capture::read_step(&folder, &masker, step)
    }

    fn warm_planner<'p>(&'p self, cache: &'p Cache) -> WarmPlanner<'p> {
        WarmPlanner {
            targets: self.targets,
            scratch: &self.scratch,
            observer: &self.observer,
            cache,
            threads: self.threads,
        }
    }

    fn plan_of(&self, case: usize, target: usize) -> Plan {
        let ready = &self.targets[target];
        self.cases[case].plan(ready.target, &ready.features, &ready.places)
    }

    fn run_script(&self, job: Job, script: &Script, limit: Duration) -> Result<Outcome> {
        let case = &self.cases[job.case];
        let ready = &self.targets[job.target];
        let cell = job.cell();
        let is_reported = matches!(job.trial, Trial::First | Trial::Reused | Trial::Cold { .. });
        let mut footprint = None;
        let has_native_target = !self.targets.iter().all(warm_plan::is_emulated);
        if self.reuse.is_some() && has_native_target && is_reported && warm_plan::is_emulated(ready)
        {
            footprint = Some(first_footprint(
                &self.scratch,
                &self.config.root,
                case,
                script,
            ));
        }
        let mut folder = self.case_folder(job, script)?;

        let started = Instant::now();
        let direct = if case.is_pipeline() {
            folder.direct_command(script, ready)?
        } else {
            None
        };
        let has_shell = direct.is_none();
        let mut command = match direct {
            Some(command) => command,
            None => folder.shell_command(script, ready)?,
        };
        let scene = Scene {
            footprint,
            ..self.scene(job, script, &folder)
        };
        let (status, facts) = self.observer.run_case(scene, &mut command, limit)?;
        // Ending has freed its files, so the other case gets on, and this one then waits its turn.
        if facts.met_deadlock() && job.restarts < MOST_RESTARTS {
            let restarts = job.restarts + 1;
            return self.run_script(Job { restarts, ..job }, script, limit);
        }
        folder.add_inputs(&facts.fetched);
        let milliseconds = started.elapsed().as_millis() as u64;

        let collector = Collector {
            config: self.config,
            ready,
            case,
            script,
            folder: &folder,
            has_shell,
            world: &self.worlds[job.target],
            facts: &facts,
            goldens: self.goldens.get(job.case).map_or(&[], Vec::as_slice),
            masker: Masker::new(self.config, ready, &folder.path, script),
            store: self.store,
            symbolizer: &self.symbolizer,
            warm_plan: &self.launchers.warm_plan,
        };
        let outcome = Outcome {
            milliseconds,
            ..collector.outcome(status.map(Exit::from))?
        };
        if let Some(reuse) = &self.reuse
            && is_reported
        {
            if warm_plan::is_emulated(ready) {
                let (subject, world) = (self.subject(cell, script), &self.worlds[job.target]);
                reuse.note_emulated(cell, &subject, world, facts.footprint.as_ref(), &outcome);
            } else {
                reuse.note_native(job.case, &outcome);
            }
        }
        Ok(outcome)
    }

    fn subject<'s>(&'s self, cell: Cell, script: &'s Script) -> Subject<'s> {
        Subject {
            config: self.config,
            ready: &self.targets[cell.target],
            case: &self.cases[cell.case],
            script,
            scratch: &self.scratch.root,
        }
    }

    fn scene(&self, job: Job, script: &Script, folder: &CaseFolder<'_>) -> Scene {
        let world = &self.worlds[job.target];
        folder.scene(self.config, world, &self.cases[job.case], script)
    }

    fn case_folder(&self, job: Job, script: &Script) -> Result<CaseFolder<'_>> {
        let launchers = self.launchers.manifest(job);
        let nesting = match job.trial {
            Trial::Shaken(Variation::WorkingFolder) => Nesting::Deeper,
            _ => Nesting::Usual,
        };
        let case = &self.cases[job.case];
        let project = &self.config.root;
        CaseFolder::create(&self.scratch, project, case, script, &launchers, nesting)
    }
}
