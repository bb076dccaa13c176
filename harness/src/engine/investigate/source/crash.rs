//! The line of a crash: the innermost frame in the project's own code.

use anyhow::{Result, bail};

use super::debugger::{self, Watch};
use super::project_code::ProjectCode;
use super::{ADD_DEBUG_INFORMATION, Answer};
use crate::analysis::diagnose::crash::bare_name;
use crate::engine::investigate::replay::Replay;
use crate::engine::investigate::replayer::Replayer;
use crate::model::failure::{Failure, FailureSignature};
use crate::model::location::Location;
use crate::model::record::{Mistake, SourceLine};

pub fn find(
    replayer: &Replayer<'_>,
    replay: &Replay,
    code: &ProjectCode<'_>,
    crash: &Failure,
) -> Result<Answer> {
    let (place, function) = match (&crash.location, &crash.signature) {
        (
            Some(place),
            Some(
                FailureSignature::CrashPlace(function)
                | FailureSignature::CrashWithin {
                    place: function, ..
                },
            ),
        ) => (place.clone(), function.clone()),
        (Some(place), _) => (place.clone(), String::new()),
        // Not every tool prints its stack.
        (None, _) => by_debugger(replayer, replay, code)?,
    };
    let around = place.line.saturating_sub(2)..=place.line.saturating_add(2);
    Ok(Answer::proved(SourceLine {
        lines: code.excerpt(&place.file, around),
        file: place.file,
        line: place.line,
        function,
        mistake: Mistake::Crash,
        loop_line: None,
        declared: None,
        cause: "this is the innermost frame in the project's own code.".into(),
        fix: None,
    }))
}

/// The line, and its function.
fn by_debugger(
    replayer: &Replayer<'_>,
    replay: &Replay,
    code: &ProjectCode<'_>,
) -> Result<(Location, String)> {
    let trace = debugger::trace_first_side(replayer, replay, &Watch::default())?.trace;
    let Some(own) = code.crash_frame(&trace.signal_stack) else {
        bail!(
            "no frame of the stack has a line of this project. If the crash is in its code, \
             {ADD_DEBUG_INFORMATION}"
        );
    };
    Ok((own.place(), bare_name(&own.frame.function)))
}
