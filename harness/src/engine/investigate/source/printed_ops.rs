//! Ties the ops that a tool like `mlir-opt` prints under the debugger to what was recorded of them,
//! and to the ops of the output that differs.

use anyhow::{Context, Result};

use super::debugger::Traced;
use super::op_matching::Matching;
use super::trace::Event;
use crate::engine::investigate::ir::Module;
use crate::engine::investigate::replay::Replay;
use crate::engine::investigate::replayer::Replayer;
use crate::model::record::Blobs;

const NO_MLIR_SYMBOLS: &str = "the debugger does not find MLIR's functions; keep the symbols, and link without link-time optimisation";

pub struct PrintedOps<'t> {
    /// What happened to each op, in printed order.
    pub histories: Vec<&'t [Event]>,
    pub matching: Matching,
}

/// Whether the debugger can follow the ops of `replay`'s passes.
pub fn has_ops(replay: &Replay) -> bool {
    replay.is_mlir_opt && !replay.pipeline.passes.is_empty()
}

/// In generic form, on one thread, and in one piece.
pub fn for_debugger(replay: &Replay) -> Replay {
    replay
        .clone()
        .printing_ir()
        .with_flags(&["--mlir-print-op-generic", "--mlir-disable-threading"])
        .without_args(pattern!("^--?split-input-file"))
}

pub fn output_of(traced: &Traced) -> Result<Module> {
    Module::parse(&traced.printed).context("the tool printed no generic MLIR under the debugger")
}

impl<'t> PrintedOps<'t> {
    pub fn new(traced: &'t Traced, theirs: &Module) -> Result<Self> {
        let ours = output_of(traced)?;
        Ok(Self {
            histories: traced.trace.histories_in(&ours).context(NO_MLIR_SYMBOLS)?,
            matching: Matching::new(&ours, theirs),
        })
    }

    /// The first op that the other output does not have. Those that use it are missing there too.
    pub fn first_unmatched(&self) -> Option<&'t [Event]> {
        let position = (0..self.histories.len()).find(|op| self.matching.is_unmatched(*op))?;
        Some(self.histories[position])
    }
}

/// An output of `replay` that is not the traced one. That repeats the first of the two runs that
/// differ (the sides). The first is tried too, as under the debugger an unstable tool may print what
/// either side printed.
pub fn differing_output(
    replayer: &Replayer<'_>,
    replay: &Replay,
    traced: &Traced,
) -> Result<Module> {
    let ours = output_of(traced)?.print();
    let mut sides = replayer.symptom.second_sides();
    sides.push(replayer.symptom.first_side());
    for side in sides {
        if let Some(run) = replayer.runner.run(replay, side)?
            && let Some(theirs) = Module::parse(&replayer.runner.store.text(run.stdout)?)
            && theirs.print() != ours
        {
            return Ok(theirs);
        }
    }
    anyhow::bail!("it does not show in generic form on one thread, as the debugger needs it")
}
