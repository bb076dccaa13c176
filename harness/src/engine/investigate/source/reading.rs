//! The line that reads the clock or the system's random bytes, for an output that depends on that.
//!
//! The library of `--shake` can hold the first readings still and vary the rest. The fewest that
//! have to be held end with one that matters, and a last run stops there to show its stack. No
//! debugger is needed. To vary the first ones instead would make the clock run backwards.

use anyhow::{Context, Result, bail, ensure};

use super::project_code::ProjectCode;
use super::{ADD_DEBUG_INFORMATION, Answer};
use crate::analysis::diagnose::crash::bare_name;
use crate::engine::execute::Trial;
use crate::engine::investigate::replay::Replay;
use crate::engine::investigate::replayer::Replayer;
use crate::engine::investigate::symptom::Side;
use crate::model::location::Location;
use crate::model::record::{Frame, Mistake, Observation, Variation};

const MOST_READINGS: u32 = 1 << 24;

/// What follows the readings that are held still.
#[derive(Clone, Copy)]
enum Then {
    /// The clock gains a second. A greater jump could reach a time limit that is not at fault.
    Nudge,
    /// The date changes too.
    Vary,
    Stop,
}

pub fn find(
    replayer: &Replayer<'_>,
    replay: &Replay,
    varied: Variation,
    code: &ProjectCode<'_>,
) -> Result<Answer> {
    let side = Side {
        trial: Trial::Shaken(varied),
        ..replayer.symptom.first_side()
    };
    let run = |held: u32, then: Then| -> Result<Observation> {
        let letter = match then {
            Then::Nudge => 'n',
            Then::Vary => 'v',
            Then::Stop => 's',
        };
        // Of one length in every run, or it would move the stack.
        let variable = format!("SAMEBITS_READINGS={letter}{held:09}");
        let run = replayer.runner.run_with(&variable, replay, side)?;
        run.context("the tool does not end when only some readings are varied")
    };
    let steady = run(MOST_READINGS, Then::Vary)?;
    let shows = |held, then| replayer.differ(&steady, &run(held, then)?);
    let then = if shows(0, Then::Nudge)? {
        Then::Nudge
    } else {
        Then::Vary
    };
    ensure!(shows(0, then)?, "it did not show again");
    let reading =
        least_that(|held| Ok(!shows(held, then)?))?.context("there are too many readings")?;
    let stopped = run(reading, Then::Stop)?;
    let frames = stopped.steps.first().map_or(&[][..], |step| &step.frames);

    let (mistake, what, fix) = if varied == Variation::Clock {
        (
            Mistake::Clock,
            "the clock",
            "use a fixed seed or a count of steps, or `mask:` a time that is printed",
        )
    } else {
        (
            Mistake::Random,
            "the system's random bytes",
            "use a fixed seed, or one from an option",
        )
    };
    let Some(own) = frames.iter().position(|frame| frame.is_own) else {
        bail!(
            "no frame at the reading has a line of this project. If that is in its code, {ADD_DEBUG_INFORMATION}"
        );
    };
    if let Some(library) = frames[..own]
        .iter()
        .find(|frame| is_librarys_own_doing(frame))
    {
        bail!(
            "a library reads {what} of its own accord, in {}",
            bare_name(&library.function)
        );
    }
    let (Some(file), Some(line)) = (frames[own].file.clone(), frames[own].line) else {
        bail!(
            "{what} is read in {}, which has no lines; {ADD_DEBUG_INFORMATION}",
            bare_name(&frames[own].function)
        );
    };
    let cause =
        format!("this reads {what}. The output changes with this reading, and with none after it.");
    let mut source = code.source_line(
        &Location { file, line },
        &bare_name(&frames[own].function),
        mistake,
        cause,
    );
    source.fix = Some(fix.into());
    Ok(Answer::proved(source))
}

/// Whether it is more than a wrapper around the reading, such as `std::chrono`'s.
fn is_librarys_own_doing(frame: &Frame) -> bool {
    let name = bare_name(&frame.function);
    let is_wrapper =
        pattern!(r"^(std|__\w+|absl|boost)::|^llvm::(sys::|TimeRecord|getRandomBytes)")
            .is_match(&name);
    name.contains("::") && !is_wrapper
}

/// The least positive number that `holds`, if all greater ones do too.
fn least_that(mut holds: impl FnMut(u32) -> Result<bool>) -> Result<Option<u32>> {
    let (mut too_small, mut enough) = (0, 1);
    while !holds(enough)? {
        if enough >= MOST_READINGS {
            return Ok(None);
        }
        (too_small, enough) = (enough, enough * 4);
    }
    while enough - too_small > 1 {
        let middle = too_small.midpoint(enough);
        if holds(middle)? {
            enough = middle;
        } else {
            too_small = middle;
        }
    }
    Ok(Some(enough))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_first_reading_that_matters_is_found() {
        for first in [1, 2, 4, 5, 1000, MOST_READINGS] {
            assert_eq!(
                least_that(|readings| Ok(readings >= first)).unwrap(),
                Some(first)
            );
        }
        assert_eq!(least_that(|_| Ok(false)).unwrap(), None);
    }
}
