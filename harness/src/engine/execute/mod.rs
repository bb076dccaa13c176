//! Runs cases on targets in parallel, and tells of it as one ordered stream of events.

mod collect;
mod hindrance;
mod mask;
mod order;
mod probe;
mod queue;
mod relay;
mod rounds;
mod scratch;
mod script;
mod shake;
mod stack;
mod stand_in;
mod start;
mod step_files;
mod sweeper;
pub mod trampoline;
mod trust;
mod warmth;

use std::collections::HashMap;
use std::sync::{Mutex, mpsc};
use std::time::{Duration, Instant};

use anyhow::Result;

use crate::engine::cases::{Case, Plan, Script};
use crate::engine::prepare::Ready;
use crate::model::kind::Kind;
use crate::model::problem::Problem;
use crate::model::record::{Outcome, TestResult, Variation};
use crate::project::config::Config;
use crate::store::cache::Cache;
use crate::store::objects::Store;
use crate::toolchain::launch::Invocation;

use crate::base::system::process::{interrupted, supervise};
use crate::toolchain::require::helpers::Helpers;
pub use probe::Captured;
use queue::{Estimate, Queue};
use rounds::Rounds;
pub use rounds::{Expected, Repeats};
use scratch::Scratch;
pub use shake::HEAP_VARIABLES;
pub use stack::source_folders;
pub use warmth::FEWEST_WARM_CASES;
use warmth::Warmth;

/// One case on one target, as indexes into the executor's lists.
#[derive(Clone, Copy)]
pub struct Job {
    pub case: usize,
    pub target: usize,
    pub trial: Trial,
    not_before: Option<Instant>,
    /// For an audit, the time that it gets whatever the case's limit is; otherwise zero.
    least_limit: Duration,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Trial {
    /// The only one that may start warm.
    First,
    /// In place of a first run that was warm.
    Cold {
        is_traced: bool,
    },
    Again,
    /// Again, with QEMU logging system calls: the only way to see that an `exec` failed.
    Traced,
    /// Again, with the allocator tuned to give other addresses.
    MovedHeap,
    /// Again, with the stack and the libraries moved by so many pages.
    Shifted(u8),
    Shaken(Variation),
    /// As `Shaken(HeapLayout)`, with one of many further layouts.
    Layout(u8),
}

impl Trial {
    /// These show whether a case depends on the addresses that a warm start changes.
    const PROBES: [Self; 3] = [Self::MovedHeap, Self::Shifted(1), Self::Shifted(43)];
}

/// What an outcome is to its case's record.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Role {
    /// The one that is reported, in place of any before it.
    First,
    Rerun,
}

type Tools = indexmap::IndexMap<String, Invocation>;

pub enum Event {
    Planned {
        jobs: usize,
    },
    Finished {
        job: Job,
        outcome: Box<Outcome>,
        role: Role,
    },
    /// Something about the run as a whole.
    Found(Box<Problem>),
}

pub struct Executor<'a> {
    config: &'a Config,
    cases: &'a [Case<'a>],
    targets: &'a [Ready<'a>],
    store: &'a Store,
    /// Before `scratch`, so that its servers end before their folder goes.
    warmth: Warmth,
    scratch: Scratch,
    /// For each target.
    tools: Vec<Tools>,
    threads: usize,
    symbolizer: stack::Symbolizer,
    /// For each target that is shaken.
    kits: HashMap<usize, shake::Kit>,
    estimates: Mutex<Vec<Estimate>>,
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
        let estimate = |case: &Case<'_>| Estimate {
            milliseconds: None,
            bytes: config
                .root
                .join(&case.file)
                .metadata()
                .map_or(0, |file| file.len()),
        };
        let names: indexmap::IndexSet<&String> = targets
            .iter()
            .flat_map(|ready| ready.tools.keys())
            .collect();
        let scratch = Scratch::new(names.into_iter(), helpers)?;
        Ok(Self {
            config,
            cases,
            targets,
            store,
            tools: targets
                .iter()
                .map(|ready| scratch.with_aliases(&ready.target.name, &ready.tools))
                .collect::<Result<_>>()?,
            scratch,
            threads,
            symbolizer: stack::Symbolizer::default(),
            kits: HashMap::new(),
            warmth: Warmth::default(),
            estimates: Mutex::new(cases.iter().map(estimate).collect()),
        })
    }

    /// Runs every case on every target, then again as `repeats` and the outcomes demand. After an
    /// interrupt the remaining jobs send no event.
    pub fn run_all(
        &mut self,
        cache: &Cache,
        repeats: Repeats,
        expected: Vec<Expected>,
        on_event: &mut dyn FnMut(Event),
    ) -> Result<()> {
        for target in (0..self.targets.len()).filter(|_| repeats.shake) {
            self.prepare_to_shake(cache, target)?;
        }
        let emulated: Vec<bool> = self
            .targets
            .iter()
            .map(|ready| ready.target.qemu.is_some())
            .collect();
        if !repeats.is_cold {
            self.warmth = Warmth::plan(self, repeats, cache);
        }
        let mut rounds = Rounds::new(repeats, emulated.clone(), expected);
        while let Some(jobs) = rounds.next().filter(|_| !interrupted()) {
            on_event(Event::Planned { jobs: jobs.len() });
            self.run_jobs(
                &Queue::new(&jobs, &emulated, &self.estimates),
                jobs.len(),
                &mut |job, outcome| {
                    let role = rounds.observe(&job, &outcome);
                    on_event(Event::Finished { job, outcome, role });
                },
            );
            self.warmth.end();
        }
        for fault in &rounds.faults {
            let finding = fault.finding(
                &self.cases[fault.case].id,
                &self.targets[fault.target].target.name,
            );
            on_event(Event::Found(Box::new(finding)));
        }
        Ok(())
    }

    fn run_jobs(
        &self,
        queue: &Queue<'_>,
        jobs: usize,
        on_outcome: &mut dyn FnMut(Job, Box<Outcome>),
    ) {
        let (sender, outcomes) = mpsc::channel();
        std::thread::scope(|scope| {
            for sender in std::iter::repeat_n(sender, self.threads.min(jobs)) {
                scope.spawn(move || {
                    let mut finished = None;
                    while let Some((job, outcome)) = queue
                        .next(finished)
                        .and_then(|job| Some((job, self.run_job(job)?)))
                    {
                        finished = Some((job, outcome.milliseconds));
                        let _ = sender.send((job, Box::new(outcome)));
                    }
                });
            }
            outcomes
                .into_iter()
                .for_each(|(job, outcome)| on_outcome(job, outcome));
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
            Plan::Unsupported {
                directive,
                lacks,
                skip,
            } => Some(Outcome {
                skip,
                skipped_by: Some(directive),
                lacks,
                ..Outcome::without_running(TestResult::Unsupported)
            }),
            Plan::Invalid(problem) => Some(Outcome::obstructed(
                Kind::Configuration,
                format!("the test cannot run: {problem}"),
            )),
            Plan::Run(script) => {
                match self.run_script(job, &script, case.timeout.max(job.least_limit)) {
                    Ok(outcome) => Some(outcome),
                    Err(_) if interrupted() => None,
                    Err(error) => Some(Outcome::obstructed(Kind::Harness, format!("{error:#}"))),
                }
            }
        }
    }

    fn tools_for(&self, job: Job) -> Tools {
        let adapt = |name: &str, invocation: &Invocation| match job.trial {
            Trial::First => Invocation {
                warm: self.warmth.for_tool(job.target, name),
                ..invocation.clone()
            },
            Trial::Again | Trial::Cold { is_traced: false } => invocation.clone(),
            Trial::Shifted(pages) => invocation.clone().shifted_by(pages.into()),
            Trial::Traced | Trial::Cold { is_traced: true } => Invocation {
                is_traced: true,
                ..invocation.clone()
            },
            Trial::MovedHeap => shake::HEAP_VARIABLES
                .iter()
                .fold(invocation.clone(), |tuned, (name, value)| {
                    tuned.with_variable(name, value)
                }),
            Trial::Shaken(variation) => self.kits[&job.target].shaken(invocation, variation),
            Trial::Layout(number) => self.kits[&job.target]
                .shaken(invocation, Variation::HeapLayout)
                .with_variable("SAMEBITS_LAYOUT", &number.to_string()),
        };
        self.tools[job.target]
            .iter()
            .map(|(name, invocation)| (name.clone(), adapt(name, invocation)))
            .collect()
    }

    fn run_script(&self, job: Job, script: &Script, limit: Duration) -> Result<Outcome> {
        let (case, ready) = (&self.cases[job.case], &self.targets[job.target]);
        let elsewhere = job.trial == Trial::Shaken(Variation::WorkingFolder);
        let folder = self.scratch.case_folder(
            &self.config.root,
            case,
            script,
            &self.tools_for(job),
            elsewhere,
        )?;
        let started = Instant::now();
        let plain = if case.is_pipeline() {
            folder.plain(script, ready)?
        } else {
            None
        };
        let has_shell = plain.is_none();
        let status = supervise(
            &mut plain.map_or_else(|| folder.shell(script, ready), Ok)?,
            Some(limit),
        )?;
        let milliseconds = started.elapsed().as_millis() as u64;
        let masker = mask::Masker::new(self.config, ready, &folder.path, script);
        let collector = collect::Collector {
            executor: self,
            ready,
            folder: &folder,
            case,
            script,
            masker,
            has_shell,
        };
        Ok(Outcome {
            milliseconds,
            ..collector.outcome(status.map(Into::into))?
        })
    }
}
