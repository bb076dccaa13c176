//! Replaces each pass of a replay that stands for many by those, so that they can be run one by one
//! and `samebits why` can blame a single pass. A replay is a tool's command that can be run again
//! with other passes.

mod llvm;
mod mlir;
mod yosys;

use anyhow::Result;

use crate::engine::investigate::capabilities::Family;
use crate::engine::investigate::replay::Replay;
use crate::engine::investigate::replayer::Replayer;

pub enum Expansion {
    NotNeeded,
    Done(Box<Replay>),
    /// No list of passes behaves like the pipeline. That happens if one of its passes is not
    /// registered, or does not print all its options.
    Failed,
}

pub fn pipelines(replayer: &Replayer<'_>, step: &Replay) -> Result<Expansion> {
    match step.pipeline.family {
        _ if step.is_mlir_opt => mlir::expand(replayer, step),
        Family::LlvmOpt => llvm::expand(replayer, step),
        Family::Yosys => yosys::expand(replayer, step),
        Family::Llc | Family::Clang | Family::Other => Ok(Expansion::NotNeeded),
    }
}

/// Accepts `expanded` if it leaves the same IR as `step` on the first side, and does not lose the
/// symptom.
fn checked(replayer: &Replayer<'_>, step: &Replay, expanded: Replay) -> Result<Expansion> {
    let result = |replay: &Replay| {
        let run = replayer.run_first_side(&replay.clone().printing_ir())?;
        anyhow::Ok(run.map(|run| (run.exit, run.stdout)))
    };
    let (Some(original), Some(new)) = (result(step)?, result(&expanded)?) else {
        return Ok(Expansion::Failed);
    };
    let ends_alike = original == new || (replayer.symptom.is_instability() && original.0 == new.0);
    if ends_alike && (replayer.shows_symptom(&expanded)? || !replayer.shows_symptom(step)?) {
        Ok(Expansion::Done(Box::new(expanded)))
    } else {
        Ok(Expansion::Failed)
    }
}
