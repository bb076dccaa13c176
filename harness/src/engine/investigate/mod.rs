//! `samebits why`: from a finding to the pass, the smallest input and the line of the compiler.
//!
//! It runs single steps of a case (starts of a tool under test) again, and changes no verdict. For
//! each finding that `subjects` chooses:
//!
//! 1. `suspect` picks the recorded step in which it starts, and `replay` makes that step a command
//!    that stands alone. `driver` does this part.
//! 2. `investigation` asks its questions of that replay: which pass (`first_divergence`), which
//!    input (`reduce`), whose bug (`upstream`) and which line (`source`). It writes the
//!    `bug_report`.
//! 3. `check_dag` looks for a patch to the test, if only the order of its CHECK lines is at fault.

mod brackets;
mod bug_report;
mod capabilities;
mod check_dag;
mod driver;
mod first_divergence;
mod instability;
mod investigation;
mod ir;
mod notes;
mod pipeline;
mod reduce;
mod replay;
mod replayer;
mod runner;
mod source;
mod subjects;
mod suspect;
mod symptom;
mod tool_command;
mod upstream;

use std::path::PathBuf;
use std::time::{Duration, Instant};

use anyhow::Result;

use crate::analysis::judge::judge;
use crate::base::progress;
use crate::base::system::process::interrupted;
use crate::base::system::temporary::Temporary;
use crate::engine::cases::Case;
use crate::engine::execute::Executor;
use crate::engine::prepare::{Prepared, Request};
use crate::model::record::{Blobs, Run};
use crate::store::objects::Store;
use driver::Driver;
#[cfg(feature = "internals")]
pub use reduce::reduce_blindly;
use subjects::Subject;

/// The least time that one finding gets. If the budget is too small for that, the last ones are
/// left out.
const SMALLEST_SHARE: Duration = Duration::from_secs(30);
/// A longer budget could overflow the clock.
const LONGEST_BUDGET: Duration = Duration::from_secs(1 << 30);

pub struct WhyOptions {
    /// The time for all findings together.
    pub budget: Duration,
    /// Start a new process for every run of a tool, and never reuse a warm one.
    pub is_cold: bool,
    pub scope: Scope,
}

pub enum Scope {
    /// For `run --why`: one case of each group of failing findings.
    EachCause,
    /// For `why`: the run's only case.
    OnlyCase {
        /// Where the bug report is written.
        folder: PathBuf,
        /// The value of `--pass`: follow the difference that shows after this pass.
        pass: Option<String>,
    },
}

/// Adds explanations to the case records of `run`. `cases` are the same cases, in the same order.
pub fn explain<'a>(
    options: &WhyOptions,
    request: &Request<'a>,
    prepared: &mut Prepared<'a>,
    cases: &[Case<'a>],
    run: &mut Run,
    blobs: &dyn Blobs,
) -> Result<()> {
    let report = judge(run, blobs)?;
    let subjects = subjects::choose(&options.scope, &report);
    if subjects.is_empty() || prepared.ready.is_empty() || interrupted() {
        return Ok(());
    }
    if request.install {
        source::install_debugger(&prepared.ready);
    }
    let deadline = Instant::now() + options.budget.min(LONGEST_BUDGET);
    upstream::add_stock_tools(&mut prepared.ready);

    let scratch = Temporary::new()?;
    let store = Store::in_run(scratch.path());
    let mut executor = Executor::new(
        request.config,
        cases,
        &prepared.ready,
        &prepared.helpers,
        &store,
        request.jobs,
    )?;
    if !options.is_cold {
        executor.warm_up(request.cache, tools_used(&subjects, run));
    }
    let mut driver = Driver::new(request, &options.scope, executor, &prepared.ready, &store);
    explain_each(&mut driver, &subjects, run, deadline);
    Ok(())
}

/// The tool of each step that the subjects' cases ran.
fn tools_used<'a>(subjects: &[Subject<'_>], run: &'a Run) -> impl Iterator<Item = &'a str> {
    subjects
        .iter()
        .flat_map(|subject| run.cases[subject.case].outcomes.values())
        .flat_map(|outcome| outcome.steps())
        .map(|step| step.tool.as_str())
}

/// Each subject gets an equal share of the time that is left when its turn comes.
fn explain_each(
    driver: &mut Driver<'_>,
    subjects: &[Subject<'_>],
    run: &mut Run,
    deadline: Instant,
) {
    for (done, subject) in subjects.iter().enumerate() {
        let waiting = subjects.len() - done;
        let time_left = deadline.saturating_duration_since(Instant::now());
        if (time_left.is_zero() && done > 0) || interrupted() {
            progress::report(progress::Why::OutOfTime {
                left: waiting,
                causes: subjects.len(),
            });
            return;
        }
        progress::report(progress::Why::Started {
            case: &run.cases[subject.case].id,
        });
        let share = (time_left / waiting as u32).max(SMALLEST_SHARE);
        let explanation = driver.explain(run, subject, share.min(time_left));
        run.cases[subject.case].explanations.push(explanation);
    }
}
