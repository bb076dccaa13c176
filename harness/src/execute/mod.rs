//! Runs cases on targets in parallel, and tells of it as one ordered stream of events.

mod collect;
mod mask;
mod order;
mod relay;
mod rounds;
mod scratch;
mod shake;
mod stack;
mod stand_in;
pub mod trampoline;

use std::sync::mpsc;
use std::time::Instant;

use anyhow::Result;

use crate::cases::shell::Places;
use crate::cases::{Case, Plan, Script};
use crate::config::Config;
use crate::finding::Kind;
use crate::launch::Invocation;
use crate::prepare::Ready;
use crate::provision::cache::Cache;
use crate::record::{Digest, Outcome, Store, TestResult, Variation};
use crate::require::helpers::Helpers;
use crate::system::process::{in_parallel, interrupted, supervise};
pub use rounds::Repeats;
use rounds::Rounds;
use scratch::Scratch;

/// The most that one stream or file of a case may hold.
const LARGEST_OUTPUT: u64 = 1 << 30;

/// One case on one target, as indexes into the executor's lists.
#[derive(Clone, Copy)]
pub struct Job {
    pub case: usize,
    pub target: usize,
    pub trial: Trial,
    not_before: Option<Instant>,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Trial {
    First,
    Again,
    /// Again, with QEMU logging system calls: the only way to see that an `exec` failed.
    Traced,
    /// Again, with the allocator tuned to give other addresses.
    MovedHeap,
    Shaken(Variation),
}

type Tools = indexmap::IndexMap<String, Invocation>;

pub enum Event {
    Planned { jobs: usize },
    Finished { job: Job, outcome: Box<Outcome> },
}

pub struct Executor<'a> {
    config: &'a Config,
    cases: &'a [Case<'a>],
    targets: &'a [Ready<'a>],
    store: &'a Store,
    scratch: Scratch,
    threads: usize,
    symbolizer: stack::Symbolizer,
    /// For each target, if the run is shaken.
    kits: Vec<shake::Kit>,
}

/// The variables of every tool, so that the user's locale, time zone and habits decide nothing.
pub fn fixed_environment(config: &Config, places: &Places) -> Vec<(String, String)> {
    let fixed = [("LC_ALL", "C"), ("LANG", "C"), ("TZ", "UTC"), ("TERM", "dumb"), ("LLVM_DISABLE_CRASH_REPORT", "1")];
    let fixed = fixed.into_iter().filter(|(name, _)| !config.env.contains_key(*name));
    let configured = config.env.iter().map(|(name, value)| (name.clone(), places.fill(value)));
    fixed.map(|(name, value)| (name.to_owned(), value.to_owned())).chain(configured).collect()
}

impl<'a> Executor<'a> {
    pub fn new(
        config: &'a Config,
        cases: &'a [Case<'a>],
        targets: &'a [Ready<'a>],
        helpers: &Helpers,
        store: &'a Store,
        threads: usize,
    ) -> Result<Self> {
        Ok(Self {
            config,
            cases,
            targets,
            store,
            scratch: Scratch::new(helpers)?,
            threads,
            symbolizer: stack::Symbolizer::default(),
            kits: Vec::new(),
        })
    }

    /// Runs every case on every target, then again as `repeats` and the outcomes demand. `goldens`
    /// has each case's accepted hashes. After an interrupt the remaining jobs send no event.
    pub fn run_all(
        &mut self,
        cache: &Cache,
        repeats: Repeats,
        goldens: Vec<Vec<Digest>>,
        on_event: &mut dyn FnMut(Event),
    ) -> Result<()> {
        for ready in self.targets.iter().filter(|_| repeats.shake) {
            let link = self.scratch.path(&format!("shake-{}", self.kits.len()));
            self.kits.push(shake::Kit::provide(cache, ready, &link)?);
        }
        let emulated = self.targets.iter().map(|ready| ready.target.qemu.is_some()).collect();
        let mut rounds = Rounds::new(repeats, emulated, goldens);
        while let Some(jobs) = rounds.next().filter(|_| !interrupted()) {
            self.run_jobs(&jobs, &mut |event| {
                if let Event::Finished { job, outcome } = &event {
                    rounds.observe(job, outcome);
                }
                on_event(event);
            });
        }
        Ok(())
    }

    fn run_jobs(&self, jobs: &[Job], on_event: &mut dyn FnMut(Event)) {
        on_event(Event::Planned { jobs: jobs.len() });
        let (sender, events) = mpsc::channel();
        std::thread::scope(|scope| {
            scope.spawn(move || {
                in_parallel(jobs, self.threads, |job| {
                    if let Some(outcome) = self.run_job(*job) {
                        let _ = sender.send(Event::Finished { job: *job, outcome: Box::new(outcome) });
                    }
                });
            });
            events.into_iter().for_each(on_event);
        });
    }

    fn run_job(&self, job: Job) -> Option<Outcome> {
        if let Some(time) = job.not_before {
            std::thread::sleep(time.saturating_duration_since(Instant::now()));
        }
        if interrupted() {
            return None;
        }
        let (case, ready) = (&self.cases[job.case], &self.targets[job.target]);
        match case.plan(ready.target, &ready.features, &ready.places) {
            Plan::Unsupported { directive, lacks } => Some(Outcome {
                skipped_by: Some(directive),
                lacks,
                ..Outcome::without_running(TestResult::Unsupported)
            }),
            Plan::Invalid(problem) => {
                Some(Outcome::obstructed(Kind::Configuration, format!("the test cannot run: {problem}")))
            }
            Plan::Run(script) => match self.run_script(job, &script) {
                Ok(outcome) => Some(outcome),
                Err(_) if interrupted() => None,
                Err(error) => Some(Outcome::obstructed(Kind::Harness, format!("{error:#}"))),
            },
        }
    }

    fn tools_for(&self, job: Job) -> Tools {
        let adapt = |invocation: &Invocation| match job.trial {
            Trial::First | Trial::Again => invocation.clone(),
            Trial::Traced => Invocation { is_traced: true, ..invocation.clone() },
            Trial::MovedHeap => shake::HEAP_VARIABLES
                .iter()
                .fold(invocation.clone(), |tuned, (name, value)| tuned.with_variable(name, value)),
            Trial::Shaken(variation) => self.kits[job.target].shaken(invocation, variation),
        };
        self.targets[job.target].tools.iter().map(|(name, invocation)| (name.clone(), adapt(invocation))).collect()
    }

    fn run_script(&self, job: Job, script: &Script) -> Result<Outcome> {
        let (case, ready) = (&self.cases[job.case], &self.targets[job.target]);
        let elsewhere = job.trial == Trial::Shaken(Variation::WorkingFolder);
        let folder = self.scratch.case_folder(&self.config.root, case, &self.tools_for(job), elsewhere)?;
        let started = Instant::now();
        let status = supervise(&mut folder.shell(script, ready)?, Some(case.timeout))?;
        let milliseconds = started.elapsed().as_millis() as u64;
        let masker = mask::Masker::new(self.config, ready, &folder.path, script);
        let collector = collect::Collector { executor: self, ready, folder: &folder, case, script, masker };
        Ok(Outcome { milliseconds, ..collector.outcome(status.map(Into::into))? })
    }
}
