//! The line of a difference in order, or of one that comes from addresses.
//!
//! The scan knows the sites at which an order is open, and the debugger sees which of them run. In
//! a tool like `mlir-opt` it also sees where two ops that changed places were created, which can
//! single out one site, or show a call that the scan does not know.

use anyhow::Result;

use super::Answer;
use super::debugger::{self, Watch};
use super::printed_ops::{PrintedOps, differing_output, for_debugger, has_ops};
use super::project_code::ProjectCode;
use super::sites::{self, ARGUMENTS_FIX, ORDER_OF_ARGUMENTS, Site};
use super::swaps::{self, Swap};
use super::trace::Frame;
use crate::engine::investigate::replay::Replay;
use crate::engine::investigate::replayer::Replayer;
use crate::model::location::Location;
use crate::model::record::{Mistake, SourceLine};

pub fn find(replayer: &Replayer<'_>, replay: &Replay, code: &ProjectCode<'_>) -> Result<Answer> {
    let mut sites = sites::fitting(replayer, code);
    let watch = Watch {
        ops: has_ops(replay),
        lines: sites.iter().flat_map(Site::lines).collect(),
        ..Watch::default()
    };
    let replay = if watch.ops {
        &for_debugger(replay)
    } else {
        replay
    };
    let traced = debugger::trace_first_side(replayer, replay, &watch)?;
    code.require_lines(traced.trace.stacks(), &replay.tool)?;
    sites.retain(|site| site.has_run(&traced.trace, code, |stack| !watch.ops || is_in_pass(stack)));
    if !watch.ops {
        return Ok(among_sites(&sites, &[], code, "in this step"));
    }

    let theirs = differing_output(replayer, replay, &traced)?;
    let ops = PrintedOps::new(&traced, &theirs)?;
    let swaps = swaps::closest(&ops, code);
    if replayer.evaluates_in_two_orders()
        && let Some(source) = swaps.iter().find_map(|swap| in_arguments(swap, code))
    {
        return Ok(Answer::proved(source));
    }
    let mut answer = among_sites(&sites, &swaps, code, "in this pass");
    if answer.line.is_err() {
        let of_unmatched = || Some(&*ops.first_unmatched()?.last()?.stack);
        if let Some(stack) = swaps.first().map(Swap::shared_stack).or_else(of_unmatched) {
            answer
                .candidates
                .extend(code.callers(stack, "on the stack that places the ops that differ"));
        }
    }
    Ok(answer)
}

fn is_in_pass(stack: &[Frame]) -> bool {
    stack.iter().any(|frame| {
        frame.function.contains("OpToOpPassAdaptor") || frame.function.contains("runOnOperation")
    })
}

/// Blames the order in which arguments are evaluated, if the two stacks part within one statement.
fn in_arguments(swap: &Swap<'_>, code: &ProjectCode<'_>) -> Option<SourceLine> {
    let [first, second] = swap.fork()?.map(|frame| code.own_frame(frame));
    let (first, second) = (first?, second?);
    let statement = code.statement(&first.place());
    if first.file != second.file
        || code.statement(&second.place()) != statement
        || !code.has_open_order(&first.place())
    {
        return None;
    }
    let place = Location {
        file: first.file.clone(),
        line: *statement.start(),
    };
    let cause = format!("the ops are created in the arguments of one call. {ORDER_OF_ARGUMENTS}");
    let mut source = code.source_line(&place, &first.function(), Mistake::Arguments, cause);
    source.fix = Some(ARGUMENTS_FIX.into());
    Some(source)
}

/// `ran` are the sites that ran, and `scope` says where.
fn among_sites(ran: &[Site], swaps: &[Swap<'_>], code: &ProjectCode<'_>, scope: &str) -> Answer {
    let likely: Vec<&Site> = ran.iter().filter(|site| site.is_likely()).collect();
    // If a likely site ran, it may have decided the order that a doubtful loop only passes on.
    let suspects = if likely.is_empty() {
        ran.iter().collect()
    } else {
        likely.clone()
    };
    let shared = swaps
        .iter()
        .flat_map(|swap| code.own_frames(swap.shared_stack()));
    let around = shared.map(|own| own.place()).find_map(|frame| {
        suspects
            .iter()
            .find(|site| site.is_loop_around(&frame, code))
    });
    let (chosen, evidence) = match (around, &likely[..]) {
        (Some(site), _) => (
            *site,
            "The ops that change places are created or moved in this loop.".to_owned(),
        ),
        (None, [only]) => (
            *only,
            format!("Of the scan's likely sites, only this one ran {scope}."),
        ),
        (None, _) => {
            let reason = match (ran, &likely[..]) {
                ([], _) => {
                    format!("none of the sites that `samebits scan --all` lists ran {scope}")
                }
                (_, []) => format!("only sites that the scan is not sure of ran {scope}"),
                _ => format!("several of the scan's likely sites ran {scope}"),
            };
            return Answer::unproved(reason, ran.iter().map(Site::candidate).collect());
        }
    };
    let others = ran.iter().filter(|site| site.place() != chosen.place());
    Answer {
        line: Ok(chosen.source_line(code, &evidence)),
        candidates: others.map(Site::candidate).collect(),
    }
}
