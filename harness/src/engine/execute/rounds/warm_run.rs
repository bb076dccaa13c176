//! Compares a warm run with the cold one that replaces it, and reports a fault of the warm
//! launcher, the part of samebits that reuses processes.
//!
//! A warm run reuses a process of the tool, and a cold one starts a new process. They should agree.

use std::time::Duration;

use crate::base::digest::Digest;
use crate::base::text::{count, list, quote};
use crate::model::kind::Kind;
use crate::model::problem::{Problem, Severity};
use crate::model::record::{Exit, Outcome};

/// No cold run is this many times as slow as its warm run, unless it hangs.
const MOST_COLD_SLOWDOWN: u64 = 50;
const MOST_SHOWN_CASES: usize = 10;

/// What is kept of an outcome in which some step started warm.
pub struct WarmRun {
    /// The tools that started warm. There is at least one.
    pub tools: Vec<String>,
    /// The observer saw that its servers used nothing of any case as they loaded.
    pub was_observed: bool,
    milliseconds: u64,
    /// What kept the case from being tested, if anything did.
    obstacle: Option<String>,
    steps: Vec<StepSummary>,
}

/// One start of a tool within the case.
#[derive(PartialEq)]
struct StepSummary {
    tool: String,
    stdout: Digest,
    exit: Option<Exit>,
    /// The hash of the files that it wrote, if it was observed.
    written: Option<Digest>,
}

/// A difference between a warm run and a cold one.
pub struct Mismatch {
    /// The tools whose warm start may have caused it. There is at least one.
    pub suspects: Vec<String>,
    /// Where the runs first differ, for the user.
    pub description: String,
}

impl WarmRun {
    /// `None` if every step started cold.
    pub fn of(outcome: &Outcome) -> Option<Self> {
        if outcome.warm.is_empty() {
            return None;
        }
        let obstacle = outcome.obstacle.as_ref();
        Some(Self {
            tools: outcome.warm.clone(),
            was_observed: outcome.unseen.is_empty(),
            milliseconds: outcome.milliseconds,
            obstacle: obstacle.map(|obstacle| obstacle.message.clone()),
            steps: summarize_steps(outcome),
        })
    }

    pub fn step_count(&self) -> usize {
        self.steps.len()
    }

    /// The time limit for the cold run that checks this one. It is so long that reaching it shows a
    /// fault, and not just a slower start.
    pub fn audit_limit(&self) -> Duration {
        Duration::from_millis(self.milliseconds.max(1).saturating_mul(MOST_COLD_SLOWDOWN))
    }

    pub fn mismatch_with(self, cold: &Outcome) -> Mismatch {
        let cold_steps = summarize_steps(cold);
        let pairs = self.steps.iter().zip(&cold_steps);
        let agreeing = pairs.take_while(|(warm, cold)| warm == cold).count();
        Mismatch {
            suspects: self.warm_tools_of_first(agreeing + 1),
            description: match self.obstacle {
                Some(message) => message,
                None => describe(self.steps.get(agreeing), cold_steps.get(agreeing)),
            },
        }
    }

    /// The warm tools among the first `count` steps. If there is none, no tool can be ruled out.
    fn warm_tools_of_first(&self, count: usize) -> Vec<String> {
        let mut tools = self.tools.clone();
        tools.retain(|tool| self.steps.iter().take(count).any(|step| step.tool == *tool));
        if tools.is_empty() {
            return self.tools.clone();
        }
        tools
    }
}

fn summarize_steps(outcome: &Outcome) -> Vec<StepSummary> {
    let summaries = outcome.steps().iter().map(|step| StepSummary {
        tool: step.tool.clone(),
        stdout: step.stdout,
        exit: step.exit,
        written: step.hash_of_written(),
    });
    summaries.collect()
}

/// Describes the first steps that differ.
fn describe(warm: Option<&StepSummary>, cold: Option<&StepSummary>) -> String {
    let (Some(warm), Some(cold)) = (warm, cold) else {
        return "its steps agree as far as they go, and the rest does not".into();
    };
    if warm.exit == cold.exit {
        let verb = if warm.stdout == cold.stdout && warm.written != cold.written {
            "writes"
        } else {
            "prints"
        };
        return format!("`{}` {verb} something else", warm.tool);
    }
    let ending = |step: &StepSummary| match step.exit {
        Some(exit) => exit.to_string(),
        None => "no end".to_owned(),
    };
    format!(
        "`{}` has {} warm and {} cold",
        warm.tool,
        ending(warm),
        ending(cold)
    )
}

/// A mismatch that no cold run could explain, so the warm launcher is to blame.
pub struct LauncherFault {
    pub case: usize,
    pub target: usize,
    pub mismatch: Mismatch,
}

impl LauncherFault {
    /// `id` and `target` are the names of the fault's case and target.
    pub fn problem(&self, id: &str, target: &str) -> Problem {
        let tools = list(
            self.mismatch
                .suspects
                .iter()
                .map(|tool| format!("`{tool}`")),
        );
        let message = format!(
            "{id} ran differently warm and cold, and other addresses do not change it, so the warm launcher is at \
             fault. Every case of {tools} was run again cold, and only those results count"
        );
        let fix = format!(
            "pass --cold to save the wasted runs. To rule out a rare race in the tool: \
             samebits run {} --target {target} --repeat 20",
            quote(id)
        );
        Problem::error(Kind::Emulator, "warm launcher", message)
            .with_output(vec![self.mismatch.description.clone()])
            .with_severity(Severity::Warning)
            .on(target)
            .with_fix(fix)
    }
}

/// The warning for the cases `ids`, whose warm repeat on the native `target` had other outputs than
/// all their cold runs.
pub fn unexplained_repeats(ids: &[&str], target: &str) -> Option<Problem> {
    let first = ids.first()?;
    let message = format!(
        "{} ran differently in a warm process than in every cold run, so the tool may notice a warm start. \
         Only the cold runs count",
        count(ids.len(), "case")
    );
    let fix = format!(
        "pass --cold to save the wasted runs. To rule out a rare race in the tool: \
         samebits run {} --target {target} --repeat 200",
        quote(first)
    );
    let shown = ids.iter().take(MOST_SHOWN_CASES);
    let problem = Problem::error(Kind::Emulator, "warm repeat", message)
        .with_output(shown.map(ToString::to_string).collect())
        .with_severity(Severity::Warning);
    Some(problem.on(target).with_fix(fix))
}
