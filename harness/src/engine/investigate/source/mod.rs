//! Finds for `samebits why` the line of the compiler at which the mistake is.
//!
//! It starts from the tool's command with its reduced input (a replay). The place where an op is
//! created is seldom that line, so each kind of mistake has a search of its own: `crash`,
//! `invalid_op`, `reading` (the clock and random bytes), `order` and `value`. A line that the
//! evidence does not prove is only a candidate.

mod crash;
mod debugger;
mod invalid_op;
mod op_matching;
mod order;
mod printed_ops;
mod project_code;
mod reading;
mod sites;
mod swaps;
mod trace;
mod value;

use anyhow::{Result, bail};

use super::replayer::Replayer;
use super::symptom::Reproducer;
use crate::model::failure::FailureMode;
use crate::model::kind::Kind;
use crate::model::record::{Candidate, SourceLine, Variation};
pub use debugger::install as install_debugger;
use project_code::ProjectCode;

const ADD_DEBUG_INFORMATION: &str =
    "build with -g1 or more, and do not strip; for CMake, add -DCMAKE_CXX_FLAGS=-g1 to `args`";
const MOST_CANDIDATES: usize = 6;

pub struct Answer {
    /// The line, or else why there is none.
    pub line: Result<SourceLine, String>,
    pub candidates: Vec<Candidate>,
}

impl Answer {
    fn proved(line: SourceLine) -> Self {
        Self {
            line: Ok(line),
            candidates: Vec::new(),
        }
    }

    fn unproved(reason: impl Into<String>, candidates: Vec<Candidate>) -> Self {
        Self {
            line: Err(reason.into()),
            candidates,
        }
    }
}

/// An error says why there is not even a candidate, and what the build needs for one.
pub fn find(replayer: &Replayer<'_>, reproducer: &Reproducer) -> Result<Answer> {
    let code = ProjectCode::new(replayer.runner.config, replayer.first_target());
    let replay = &reproducer.replay;
    let shows_order = reproducer.evidence.kinds().into_iter().any(Kind::is_order);
    let mut answer = match (&reproducer.evidence.failure, replayer.symptom.variation()) {
        (Some(failure), _) if failure.kind() == Kind::Crash => {
            crash::find(replayer, replay, &code, failure)?
        }
        (Some(failure), _)
            if printed_ops::has_ops(replay)
                && matches!(failure.mode, FailureMode::Diagnostic(_)) =>
        {
            invalid_op::find(replayer, replay, &code)?
        }
        (Some(_), _) => {
            bail!("the tool reports this error on purpose, so its message is the place to start")
        }
        (None, Some(varied @ (Variation::Clock | Variation::RandomBytes))) => {
            reading::find(replayer, replay, varied, &code)?
        }
        (None, Some(Variation::ThreadCount)) => {
            bail!(
                "a debugger cannot tell what threads share; ThreadSanitizer (-fsanitize=thread) finds what they share without a lock"
            )
        }
        (None, Some(Variation::MemoryContents)) => {
            bail!(
                "the place of the read is not known; AddressSanitizer finds a use after free, and Valgrind an uninitialised value"
            )
        }
        (None, Some(Variation::Locale | Variation::WorkingFolder)) => {
            bail!("the code that reads the locale or the working folder is not traced")
        }
        _ if shows_order || replayer.has_one_compiler() => order::find(replayer, replay, &code)?,
        _ => value::find(replayer, replay, &code)?,
    };
    let mut places = Vec::new();
    answer.candidates.retain(|candidate| {
        let is_new = !places.contains(&candidate.place);
        places.push(candidate.place.clone());
        is_new
    });
    answer.candidates.truncate(MOST_CANDIDATES);
    Ok(answer)
}
