//! Runs the scripts and single commands (replays) that `samebits why` tries, in the surroundings of
//! one case, until a deadline.

use std::fmt;
use std::time::{Duration, Instant};

use anyhow::{Result, ensure};

use super::replay::Replay;
use super::symptom::Side;
use crate::base::system::process::stop_if_interrupted;
use crate::base::system::temporary::Temporary;
use crate::engine::cases::{Script, ScriptLine};
use crate::engine::execute::{Executor, Trial};
use crate::engine::prepare::Ready;
use crate::model::policy::Declared;
use crate::model::record::{Observation, Outcome};
use crate::project::config::Config;
use crate::store::objects::Store;

/// The error of anything that is run after the deadline, or that the deadline cuts short.
#[derive(Debug)]
pub struct OutOfTime;

impl fmt::Display for OutOfTime {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.write_str("the time ran out")
    }
}

impl std::error::Error for OutOfTime {}

#[derive(Clone)]
pub struct Runner<'a> {
    pub config: &'a Config,
    /// What the run knows about the project's own ops.
    pub declared: &'a Declared,
    pub executor: &'a Executor<'a>,
    pub targets: &'a [Ready<'a>],
    /// Holds the outputs of the runs.
    pub store: &'a Store,
    /// The case's index in the run.
    pub case: usize,
    pub deadline: Instant,
    /// The limit for a single run. A smaller input can make a pass loop.
    pub timeout: Duration,
    /// Start a new process for every run of a tool, and never reuse a warm one.
    pub is_cold: bool,
}

impl Runner<'_> {
    /// Fails after the deadline, and after an interrupt.
    pub fn time_left(&self) -> Result<Duration> {
        stop_if_interrupted()?;
        let left = self.deadline.saturating_duration_since(Instant::now());
        ensure!(!left.is_zero(), OutOfTime);
        Ok(left)
    }

    /// Called after a run, whose result means nothing if the deadline or an interrupt ended it.
    pub fn check_deadline(&self) -> Result<()> {
        self.time_left()?;
        Ok(())
    }

    /// How long the next run may take.
    pub fn next_timeout(&self) -> Result<Duration> {
        Ok(self.timeout.min(self.time_left()?))
    }

    pub fn target_name(&self, target: usize) -> &String {
        &self.targets[target].target.name
    }

    /// The case's own script, if it runs on `target`.
    pub fn case_script(&self, target: usize) -> Option<Script> {
        self.executor.script_of(self.case, target)
    }

    /// `side` is the target, and the trial: how to run there, such as with another heap layout.
    pub fn run_script(&self, script: &Script, side: Side) -> Result<Outcome> {
        // `Trial::First` may reuse a process, and `Again` is the same run in a new one.
        let trial = if side.trial == Trial::First && self.is_cold {
            Trial::Again
        } else {
            side.trial
        };
        let timeout = self.next_timeout()?;
        let outcome = self
            .executor
            .probe(self.case, side.target, trial, script, timeout)?;
        self.check_deadline()?;
        Ok(outcome)
    }

    /// `None` if the run reached its own `timeout`, or could not be tested. The deadline is an
    /// error.
    pub fn run(&self, replay: &Replay, side: Side) -> Result<Option<Observation>> {
        self.run_with("", replay, side)
    }

    /// As `run`, with `variables`, which are assignments for the shell.
    pub fn run_with(
        &self,
        variables: &str,
        replay: &Replay,
        side: Side,
    ) -> Result<Option<Observation>> {
        let command = replay.command_for(&self.targets[side.target].places);
        let temporary = Temporary::new()?;
        let folder = replay.stage(temporary.path())?;
        let script = Script {
            lines: vec![ScriptLine {
                number: 0,
                command: format!("{variables} {command}").trim_start().to_owned(),
            }],
            copies: Some((folder, replay.file_names().cloned().collect())),
            expects_failure: false,
            // The case's own script has the variables that its suite sets.
            ..self.case_script(side.target).unwrap_or_default()
        };
        Ok(self.run_script(&script, side)?.finished().cloned())
    }
}
