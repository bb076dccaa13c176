//! The line of a value that differs between two targets: where it is computed, and not where it is
//! put into an op or printed.
//!
//! The debugger records the stack at which the value shows, and `walk` follows it up that stack. If
//! that takes arguments which the build's debug information lacks, their files are compiled again.

mod walk;

use std::collections::BTreeSet;

use anyhow::{Context, Result, bail, ensure};

use super::Answer;
use super::debugger::{self, Traced, Watch};
use super::printed_ops::{PrintedOps, differing_output, for_debugger, has_ops, output_of};
use super::project_code::ProjectCode;
use super::trace::Frame;
use crate::base::progress;
use crate::base::system::process::in_parallel;
use crate::engine::investigate::ir::Module;
use crate::engine::investigate::replay::Replay;
use crate::engine::investigate::replayer::Replayer;
use crate::engine::prepare::Ready;
use crate::model::record::Candidate;
use crate::toolchain::build::{DebugCopy, Optimisation};
use walk::{End, Walk, WholeFrames};

/// The frames whose files are compiled again.
const MOST_FRAMES: usize = 4;
/// Each may show further files that the value passes through.
const MOST_ROUNDS: usize = 3;

/// Where the value shows on one side.
pub struct Sighting {
    stack: Vec<Frame>,
    /// The innermost frame of the project's puts it there itself, and not by running a library's
    /// patterns, or by emptying a buffer.
    is_direct: bool,
    /// Other code that may have put it there.
    rivals: Vec<Candidate>,
}

struct Search<'s, 'a> {
    replayer: &'s Replayer<'a>,
    replay: Replay,
    code: &'s ProjectCode<'a>,
    targets: [&'a Ready<'a>; 2],
    watch: Watch,
}

pub fn find<'a>(
    replayer: &Replayer<'a>,
    replay: &Replay,
    code: &ProjectCode<'a>,
) -> Result<Answer> {
    let has_ops = has_ops(replay);
    let second = replayer.symptom.sides().last().context("it has no sides")?;
    let search = Search {
        replayer,
        replay: if has_ops {
            for_debugger(replay)
        } else {
            replay.clone()
        },
        code,
        targets: [
            replayer.first_target(),
            &replayer.runner.targets[second.target],
        ],
        watch: Watch {
            ops: has_ops,
            changes: has_ops,
            writes: !has_ops,
            arguments: true,
            ..Watch::default()
        },
    };
    let first = search.on_first_side()?;
    let mut answer = match Walk::new(code, &first, None, WholeFrames::Of(&[])).run() {
        End::Found(answer) => answer,
        End::Needs(files) => search
            .with_arguments(&first, files)
            .unwrap_or_else(|error| {
                Answer::unproved(
                    format!("the arguments on the two targets could not be compared: {error:#}"),
                    Vec::new(),
                )
            }),
    };
    if answer.line.is_err() {
        answer
            .candidates
            .extend(code.callers(&first.stack, "on the stack at which the value shows"));
        answer.candidates.extend(first.rivals);
    }
    Ok(answer)
}

impl Search<'_, '_> {
    fn on_first_side(&self) -> Result<Sighting> {
        if !self.watch.ops {
            let [first, _] = self
                .on_both_sides([None, None])?
                .context("it does not show in what the tool writes under the debugger")?;
            return Ok(first);
        }
        let traced = debugger::trace_first_side(self.replayer, &self.replay, &self.watch)?;
        self.code
            .require_lines(traced.trace.stacks(), &self.replay.tool)?;
        let theirs = differing_output(self.replayer, &self.replay, &traced)?;
        self.sighting_of_op(&traced, &theirs)?.context(
            "the other output has every op of this one, and more, or differs outside the ops",
        )
    }

    /// `needed` are the files in which the walk got stuck.
    fn with_arguments(&self, first: &Sighting, needed: Vec<String>) -> Result<Answer> {
        let mut own_frames = self.code.own_frames(&first.stack);
        if own_frames.any(|own| !own.frame.arguments.is_empty())
            && let Some(End::Found(answer)) = self.walk([None, None], WholeFrames::Of(&[]))?
        {
            return Ok(answer);
        }
        let frames = first
            .stack
            .iter()
            .map(|frame| self.code.own_frame_or_main(frame));
        // A value is not followed through a library's frame.
        let followed = frames
            .skip_while(Option::is_none)
            .map_while(|own| own)
            .take(MOST_FRAMES);
        let mut files: BTreeSet<String> = followed.map(|own| own.file).chain(needed).collect();
        for _ in 0..MOST_ROUNDS {
            let listed = Vec::from_iter(files.clone());
            let copies = self.debug_copies(&listed, Optimisation::Off)?;
            match self.walk(copies.map(Some), WholeFrames::Of(&listed))? {
                Some(End::Found(answer)) => return Ok(answer),
                Some(End::Needs(more)) => files.extend(more),
                // The difference needs the optimiser, as a fused multiply-add does.
                None => return self.with_optimised_arguments(&listed),
            }
            ensure!(files.len() > listed.len(), "the debugger cannot read them");
        }
        bail!("the value passes through too many files")
    }

    fn with_optimised_arguments(&self, files: &[String]) -> Result<Answer> {
        let copies = self.debug_copies(files, Optimisation::AsBuilt)?;
        match self.walk(copies.map(Some), WholeFrames::Assumed)? {
            Some(End::Found(answer)) => Ok(answer),
            _ => bail!("they are optimised away, and without optimisation the targets agree"),
        }
    }

    /// `None` if the two sides agree.
    fn walk(
        &self,
        copies: [Option<DebugCopy>; 2],
        whole_frames: WholeFrames<'_>,
    ) -> Result<Option<End>> {
        let sightings = self.on_both_sides(copies)?;
        Ok(sightings
            .map(|[ours, theirs]| Walk::new(self.code, &ours, Some(&theirs), whole_frames).run()))
    }

    fn debug_copies(&self, files: &[String], optimisation: Optimisation) -> Result<[DebugCopy; 2]> {
        progress::report(progress::Why::Recompiling { files });
        let config = self.replayer.runner.config;
        let paths: Vec<_> = files.iter().map(|file| config.root.join(file)).collect();
        let limit = self.replayer.runner.time_left()?;
        let copies = in_parallel(&self.targets, self.targets.len(), |ready| {
            let built = ready
                .built
                .as_ref()
                .filter(|_| ready.build_time_paths.is_none());
            let built = built.context("that takes -g, and the tool was not built here")?;
            built.debug_copy(
                &ready.tools[&self.replay.tool].program,
                &paths,
                optimisation,
                limit,
            )
        });
        both(copies)
    }

    /// `None` if the two sides agree.
    fn on_both_sides(&self, copies: [Option<DebugCopy>; 2]) -> Result<Option<[Sighting; 2]>> {
        let sides: Vec<_> = self.targets.iter().zip(&copies).collect();
        let (runner, replay, watch) = (&self.replayer.runner, &self.replay, &self.watch);
        let [ours, theirs] = both(in_parallel(&sides, sides.len(), |(ready, copy)| {
            debugger::trace(runner, ready, copy.as_ref(), replay, watch)
        }))?;
        self.code
            .require_lines(ours.trace.stacks(), &self.replay.tool)?;
        if self.watch.ops {
            let first = self.sighting_of_op(&ours, &output_of(&theirs)?)?;
            let second = self.sighting_of_op(&theirs, &output_of(&ours)?)?;
            return Ok(first.zip(second).map(Into::into));
        }
        let mut writes = ours.trace.writes.iter().zip(&theirs.trace.writes);
        let differing = writes.find(|(ours, theirs)| ours.digest != theirs.digest);
        Ok(differing.map(|(ours, theirs)| {
            [ours, theirs].map(|write| Sighting {
                stack: write.stack.clone(),
                is_direct: write.is_unbuffered() && self.code.is_direct(&write.stack),
                rivals: Vec::new(),
            })
        }))
    }

    /// The last that was seen to happen to the first op that `theirs` does not have.
    fn sighting_of_op(&self, traced: &Traced, theirs: &Module) -> Result<Option<Sighting>> {
        let Some(history) = PrintedOps::new(traced, theirs)?.first_unmatched() else {
            return Ok(None);
        };
        let last = history.iter().rfind(|event| {
            event.deed.gives_values() && self.code.own_frames(&event.stack).next().is_some()
        });
        let mut sets = traced
            .trace
            .attribute_sets_after(last.map_or(0, |event| event.time));
        sets.retain(|stack| self.code.own_frames(stack).next().is_some());
        let rivals = self
            .code
            .innermost_of_each(sets.clone(), "sets an attribute of some op");
        // An op from the input got its value from the only line that sets attributes.
        let (stack, rivals) = match (last, &rivals[..]) {
            (Some(event), _) => (event.stack.clone(), rivals),
            (None, [_]) => (sets[0].to_vec(), Vec::new()),
            (None, _) => (Vec::new(), rivals),
        };
        Ok(Some(Sighting {
            is_direct: self.code.is_direct(&stack),
            stack,
            rivals,
        }))
    }
}

fn both<T>(results: Vec<Result<T>>) -> Result<[T; 2]> {
    let values: Vec<T> = results.into_iter().collect::<Result<_>>()?;
    values.try_into().ok().context("it was interrupted")
}
