//! Turns what a case's finished script left in its folder into an outcome: the result, and the
//! outputs that are compared across targets. Those are masked first: paths and other text that is
//! bound to vary become placeholders.
//!
//! A step is one start of a tool under test by the script. Each has left its streams and a note of
//! its arguments and exit. An obstacle is something that kept the case from being tested, such as a
//! full disk.

mod activity;
mod backtrace;
mod faults;
mod obstacles;
mod output;
mod project_files;
mod read;
mod stderr;
mod step_order;
mod steps;
mod unfit_code;
mod written_files;

use std::collections::BTreeSet;
use std::fs;
use std::sync::Arc;

use anyhow::{Result, ensure};

use super::layout::{LINES_REACHED, STDERR, STDOUT, UNCHECKED};
use super::mask::{CrashReports, Masker};
use super::scratch::CaseFolder;
use super::step_files::{RecordedStep, StepNote, read_steps};
use super::warm_plan::WarmPlan;
use crate::analysis::diagnose::failure;
use crate::base::digest::Digest;
use crate::base::limits::{self, MOST_STEPS};
use crate::engine::cases::{Case, Script};
use crate::engine::prepare::Ready;
use crate::model::record::{Exit, Observation, Outcome, TestResult, Unseen, transcript};
use crate::project::config::Config;
use crate::store::objects::Store;
use crate::toolchain::launch::StartMode;
use crate::toolchain::observe::{Facts, World};
pub use backtrace::Symbolizer;
pub use project_files::ProjectFiles;
use read::{read_abridged, read_whole};
use written_files::LeftFiles;

/// Only this many steps are kept after a timeout. None is compared, and a loop may have started any
/// number.
const MOST_STEPS_OF_A_TIMEOUT: usize = 100;

/// A script that has run, and all that is needed to read its folder.
pub struct Collector<'a> {
    pub config: &'a Config,
    pub ready: &'a Ready<'a>,
    pub case: &'a Case<'a>,
    pub script: &'a Script,
    pub folder: &'a CaseFolder<'a>,
    /// It ran in bash, and not as one plain command.
    pub has_shell: bool,
    pub world: &'a Arc<World>,
    /// What the observer saw.
    pub facts: &'a Facts,
    /// The hashes of the case's expected outputs.
    pub goldens: &'a [Digest],
    pub masker: Masker<'a>,
    pub store: &'a Store,
    pub symbolizer: &'a Symbolizer,
    /// Is told of each step that was meant to reuse a process (start warm) and could not.
    pub warm_plan: &'a WarmPlan,
}

/// How a case's streams and files are read.
#[derive(Clone, Copy)]
struct StreamRules {
    /// False after a timeout or a step's error. A long one may then be abridged.
    is_compared: bool,
    crash_reports: CrashReports,
}

impl Collector<'_> {
    /// `exit` is `None` if the script reached its time limit.
    pub fn outcome(&self, exit: Option<Exit>) -> Result<Outcome> {
        let recorded = self.recorded_steps(exit)?;
        let last_line = self.last_line_reached()?;
        let mut observed = self.observe(exit, last_line, &recorded)?;
        let obstacle = if last_line.is_none() && exit.is_some() {
            Some(obstacles::shell_failed(self, &observed)?)
        } else {
            obstacles::find(self, &recorded, &observed)?
        };

        let mut outcome = Outcome::without_running(TestResult::Error);
        if obstacle.is_none() {
            outcome.unchecked = self.skipped_check(&observed);
            outcome.result = match outcome.unchecked {
                Some(_) => TestResult::NotRun,
                None => result_of(exit, self.script),
            };
            outcome.sha256 = Some(self.hash(outcome.result, &mut observed)?);
        }
        self.report_fallbacks(&recorded);
        // The pass may just not apply to this input. Its diagnostic is kept, to see whether every
        // target rejects the input alike.
        if outcome.result == TestResult::Fail
            && let Some(pass) = self.case.pass()
        {
            outcome.rejection = failure::rejection(&observed, pass, self.store)?;
        }
        Ok(Outcome {
            observation: Some(observed),
            obstacle,
            warm: warm_tools(&recorded),
            unseen: self.unseen(&recorded),
            ..outcome
        })
    }

    /// A golden that has ignored files still pins them. Otherwise they are dropped.
    fn hash(&self, result: TestResult, observed: &mut Observation) -> Result<Digest> {
        if !observed.ignored_files.is_empty() {
            let hash = transcript::hash(result, observed, self.store)?;
            if self.goldens.contains(&hash) {
                return Ok(hash);
            }
            observed.ignored_files.clear();
        }
        transcript::hash(result, observed, self.store)
    }

    fn recorded_steps(&self, exit: Option<Exit>) -> Result<Vec<RecordedStep>> {
        let mut steps = read_steps(&self.folder.path)?;
        if exit.is_some() {
            ensure!(
                steps.len() <= MOST_STEPS,
                "it started more than {} steps; split it",
                limits::number(MOST_STEPS)
            );
        } else if steps.len() > MOST_STEPS_OF_A_TIMEOUT {
            // The steps that were still running sort first, so they are kept.
            steps.sort_by_key(|step| step.note.exit.is_some());
            steps.truncate(MOST_STEPS_OF_A_TIMEOUT);
        }
        Ok(steps)
    }

    fn last_line_reached(&self) -> Result<Option<u32>> {
        if !self.has_shell {
            return Ok(self.script.lines.first().map(|line| line.number));
        }
        let numbers = read_whole(&self.folder.path.join(LINES_REACHED))?;
        let numbers = String::from_utf8_lossy(&numbers);
        Ok(numbers
            .lines()
            .next_back()
            .and_then(|last| last.parse().ok()))
    }

    /// Masks the outputs of the script and its steps, and puts them in the store.
    fn observe(
        &self,
        exit: Option<Exit>,
        last_line: Option<u32>,
        recorded: &[RecordedStep],
    ) -> Result<Observation> {
        let has_crashed = recorded.iter().any(|step| was_signalled(&step.note));
        let rules = StreamRules {
            is_compared: exit.is_some() && recorded.iter().all(|step| step.note.error.is_none()),
            crash_reports: if has_crashed {
                CrashReports::Remove
            } else {
                CrashReports::Keep
            },
        };
        let lines = &self.script.lines;
        let last = lines.iter().find(|line| Some(line.number) == last_line);
        let stdout = output::store(self, &self.folder.path.join(STDOUT), rules)?;
        let errors = read_abridged(&self.folder.path.join(STDERR))?;
        let files = match exit {
            Some(_) => written_files::store_all(self, recorded, rules)?,
            None => LeftFiles::default(),
        };
        Ok(Observation {
            exit,
            line: last_line.unwrap_or(0),
            command: self.masker.text(last.map_or("", |line| &line.command)),
            stdout,
            stderr: self.store.put(&self.masker.shown(errors))?,
            steps: steps::in_order(self, recorded, rules)?,
            compared_stderr: if rules.is_compared {
                stderr::of_script(self, recorded)?
            } else {
                None
            },
            files: files.compared,
            ignored_files: files.ignored,
        })
    }

    /// The missing helper, such as FileCheck, that would have decided the result.
    fn skipped_check(&self, observed: &Observation) -> Option<String> {
        // A tool that fails, or hangs, fails its test whatever the helper would have said.
        if observed.exit.is_none() || failure::culprit(observed).is_some() {
            return None;
        }
        fs::read_to_string(self.folder.path.join(UNCHECKED)).ok()
    }

    fn unseen(&self, recorded: &[RecordedStep]) -> Vec<Unseen> {
        let mut unseen = self.facts.unseen.clone();
        if !matches!(unseen.first(), Some(Unseen::Everything(_))) {
            // The observer could not read this step's first request.
            for RecordedStep { files, note } in recorded {
                if note.exit.is_some() && !self.facts.steps.contains_key(&files.id) {
                    let name = note.tool.clone();
                    unseen.insert(Unseen::Process { name });
                }
            }
        }
        unseen.into_iter().collect()
    }

    fn report_fallbacks(&self, recorded: &[RecordedStep]) {
        for RecordedStep { note, .. } in recorded {
            if let StartMode::FellBack(declined) = &note.mode {
                self.warm_plan.report_fallback(&note.tool, declined);
            }
        }
    }
}

fn result_of(exit: Option<Exit>, script: &Script) -> TestResult {
    match exit {
        None => TestResult::Timeout,
        Some(Exit::SUCCESS) if script.expects_failure => TestResult::Xpass,
        Some(Exit::SUCCESS) => TestResult::Pass,
        Some(_) if script.expects_failure => TestResult::Xfail,
        Some(_) => TestResult::Fail,
    }
}

fn was_signalled(note: &StepNote) -> bool {
    matches!(note.exit, Some(Exit::Signal(_)))
}

/// The tools of which some step ran in a reused process.
fn warm_tools(recorded: &[RecordedStep]) -> Vec<String> {
    let tools: BTreeSet<&String> = recorded
        .iter()
        .filter(|step| step.note.mode == StartMode::Warm)
        .map(|step| &step.note.tool)
        .collect();
    tools.into_iter().cloned().collect()
}
