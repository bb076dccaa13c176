//! The line of an op that MLIR's verifier refuses: where the project created it, or last changed it.

use anyhow::{Context, Result, bail};

use super::Answer;
use super::debugger::{self, Watch};
use super::printed_ops::for_debugger;
use super::project_code::ProjectCode;
use crate::engine::investigate::replay::Replay;
use crate::engine::investigate::replayer::Replayer;
use crate::model::record::Mistake;

pub fn find(replayer: &Replayer<'_>, replay: &Replay, code: &ProjectCode<'_>) -> Result<Answer> {
    let watch = Watch {
        ops: true,
        changes: true,
        ..Watch::default()
    };
    let trace = debugger::trace_first_side(replayer, &for_debugger(replay), &watch)?.trace;
    let refusal = trace
        .refusal
        .as_ref()
        .context("the debugger saw no error on an op, so the message is the place to start")?;
    let is_verifying = refusal
        .stack
        .iter()
        .any(|frame| frame.function.to_lowercase().contains("verif"));
    if !is_verifying {
        bail!("a pass reports this error on purpose, so its message is the place to start");
    }
    let history = trace.history_of(refusal.op);
    let last = history
        .iter()
        .rev()
        .find(|event| code.is_direct(&event.stack));
    let later_sets = trace.attribute_sets_after(last.map_or(0, |event| event.time));
    let mut candidates = code.innermost_of_each(later_sets, "sets an attribute of some op");

    if let Some(event) = last
        && let Some(own) = code.own_frames(&event.stack).next()
    {
        let deed = event.deed.description();
        let cause = format!("the op that the verifier refuses is {deed} here.");
        candidates.retain(|candidate| candidate.place != own.place());
        if candidates.is_empty() {
            return Ok(Answer::proved(code.source_line(
                &own.place(),
                &own.function(),
                Mistake::InvalidOp,
                cause,
            )));
        }
        candidates.insert(0, own.candidate(format!("the op is {deed} here")));
        return Ok(Answer::unproved(
            "attributes are set after that op was placed, perhaps its own",
            candidates,
        ));
    }
    if let Some(event) = history.last() {
        candidates.extend(code.callers(&event.stack, "calls the library's code that made the op"));
    }
    candidates
        .extend(code.innermost_of_each(trace.latest_events(), "places or changes another op"));
    code.require_lines(trace.stacks(), &replay.tool)?;
    Ok(Answer::unproved(
        "the project's code was not seen to create, move or change that op. Setting one operand \
         or a type, or erasing another op, cannot be seen",
        candidates,
    ))
}
