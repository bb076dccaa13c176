//! Runs cases on targets in parallel, and tells of it as one ordered stream of events.

mod collect;
mod mask;
mod order;
mod relay;
mod scratch;
pub mod trampoline;

use std::collections::BTreeMap;
use std::path::PathBuf;
use std::sync::mpsc;
use std::time::Instant;

use anyhow::Result;

use crate::cases::shell::Places;
use crate::cases::{Case, Plan, Script};
use crate::config::Config;
use crate::finding::Kind;
use crate::prepare::Ready;
use crate::record::{Outcome, Store, TestResult};
use crate::system::process::{in_parallel, interrupted, supervise};
use scratch::Scratch;

/// The most that one stream or file of a case may hold.
const LARGEST_OUTPUT: u64 = 1 << 30;

/// One case on one target, as indexes into the executor's lists.
#[derive(Clone, Copy)]
pub struct Job {
    pub case: usize,
    pub target: usize,
}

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
}

/// The variables of every tool, so that the user's locale, time zone and habits decide nothing.
pub fn fixed_environment(config: &Config, places: &Places) -> Vec<(String, String)> {
    let fixed = [
        ("LC_ALL", "C"),
        ("LANG", "C"),
        ("TZ", "UTC"),
        ("TERM", "dumb"),
        ("LLVM_DISABLE_CRASH_REPORT", "1"),
        ("LLVM_DISABLE_SYMBOLIZATION", "1"),
    ];
    let fixed = fixed.into_iter().filter(|(name, _)| !config.env.contains_key(*name));
    let configured = config.env.iter().map(|(name, value)| (name.clone(), places.fill(value)));
    fixed.map(|(name, value)| (name.to_owned(), value.to_owned())).chain(configured).collect()
}

impl<'a> Executor<'a> {
    pub fn new(
        config: &'a Config,
        cases: &'a [Case<'a>],
        targets: &'a [Ready<'a>],
        helpers: &BTreeMap<&str, PathBuf>,
        store: &'a Store,
        threads: usize,
    ) -> Result<Self> {
        Ok(Self { config, cases, targets, store, scratch: Scratch::new(helpers)?, threads })
    }

    /// Runs every case on every target. After an interrupt the remaining jobs send no event.
    pub fn run_all(&self, on_event: &mut dyn FnMut(Event)) {
        let on_every_target = |case| (0..self.targets.len()).map(move |target| Job { case, target });
        self.run_jobs(&(0..self.cases.len()).flat_map(on_every_target).collect::<Vec<_>>(), on_event);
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
        if interrupted() {
            return None;
        }
        let (case, ready) = (&self.cases[job.case], &self.targets[job.target]);
        match case.plan(ready.target, &ready.places) {
            Plan::Unsupported(directive) => {
                Some(Outcome { skipped_by: Some(directive), ..Outcome::without_running(TestResult::Unsupported) })
            }
            Plan::Invalid(problem) => {
                Some(Outcome::obstructed(Kind::Configuration, format!("the test cannot run: {problem}")))
            }
            Plan::Run(script) => match self.run_script(case, ready, &script) {
                Ok(outcome) => Some(outcome),
                Err(_) if interrupted() => None,
                Err(error) => Some(Outcome::obstructed(Kind::Harness, format!("{error:#}"))),
            },
        }
    }

    fn run_script(&self, case: &Case<'_>, ready: &Ready<'_>, script: &Script) -> Result<Outcome> {
        let folder = self.scratch.case_folder(&self.config.root, case, ready)?;
        let started = Instant::now();
        let status = supervise(&mut folder.shell(script, ready)?, Some(case.timeout))?;
        let milliseconds = started.elapsed().as_millis() as u64;
        let collector = collect::Collector {
            folder: &folder,
            case,
            script,
            masker: mask::Masker::new(self.config, &ready.places, &folder.path),
            store: self.store,
        };
        Ok(Outcome { milliseconds, ..collector.outcome(status.map(Into::into))? })
    }
}
