//! From a reduced replay to the line of the compiler that is at fault.

mod debugger;
mod listing;
mod moved;
mod site;

use anyhow::{Context, Result, bail};

use super::ir::Module;
use super::lab::{Evidence, Lab};
use super::replay::Replay;
use crate::base::progress;
use crate::model::failure::Failure;
use crate::model::kind::Kind;
use crate::model::record::{Blobs, Mistake, SourceLine};
pub use debugger::program_for;
use listing::Listing;

const ADD_DEBUG_INFORMATION: &str =
    "build with -g1 or more, and do not strip; for CMake, add -DCMAKE_CXX_FLAGS=-g1 to `args`";

/// An error says why there is no line, and what to add.
pub fn find(lab: &Lab<'_, '_>, replay: &Replay, evidence: &Evidence) -> Result<Option<SourceLine>> {
    match &evidence.failure {
        Some(failure) if failure.kind() == Kind::Crash => of_crash(lab, replay, failure).map(Some),
        None if replay.is_opt && !replay.pipeline.passes.is_empty() => {
            of_difference(lab, replay).map(Some)
        }
        _ => Ok(None),
    }
}

fn of_crash(lab: &Lab<'_, '_>, replay: &Replay, crash: &Failure) -> Result<SourceLine> {
    // Not every tool prints its stack.
    let by_debugger = || -> Result<_> {
        let ready = &lab.targets[lab.first_side().target];
        let (trace, _) = debugger::trace(&debugger::find(ready)?, lab, ready, replay, false)?;
        site::Sites::new(lab.config, ready, &[]).place_in(&trace.stopped).with_context(|| {
            format!(
                "no frame of the stack has a line of this project. If the crash is in its code, {ADD_DEBUG_INFORMATION}"
            )
        })
    };
    let (place, function) = crash
        .location
        .clone()
        .zip(crash.signature.as_ref().map(ToString::to_string))
        .map_or_else(by_debugger, Ok)?;
    Ok(SourceLine {
        file: place.file.clone(),
        line: place.line,
        function,
        mistake: Mistake::Crash,
        loop_line: None,
        cause: "this is the innermost frame in the project's own code.".into(),
        fix: None,
        lines: Listing::read(lab.config, &place.file)
            .lines(place.line.saturating_sub(2), place.line.saturating_add(2)),
    })
}

fn of_difference(lab: &Lab<'_, '_>, replay: &Replay) -> Result<SourceLine> {
    let generic = replay
        .printing()
        .and(&["--mlir-print-op-generic", "--mlir-disable-threading"]);
    let generic = generic.with(generic.pipeline.without(pattern!("^--?split-input-file")));
    let ready = &lab.targets[lab.first_side().target];
    let debugger = debugger::find(ready)?;
    progress::report(progress::Why::Debugging {
        tool: &replay.tool,
        target: &ready.target.name,
    });
    let (trace, printed) = debugger::trace(&debugger, lab, ready, &generic, true)?;
    let ours =
        Module::parse(&printed).context("the tool printed no generic MLIR under the debugger")?;
    let placed = trace.placements(&ours).context(
        "the debugger does not find MLIR's functions; keep the symbols, and link without link-time optimisation",
    )?;

    // Under the debugger an unstable tool may do as either side did.
    for side in lab
        .symptom
        .second_sides()
        .into_iter()
        .chain([lab.first_side()])
    {
        let Some(run) = lab.run(&generic, side)? else {
            continue;
        };
        let Some(theirs) = Module::parse(&lab.store.text(run.stdout)?)
            .filter(|theirs| theirs.print() != ours.print())
        else {
            continue;
        };
        let sites = site::Sites::new(lab.config, ready, &placed);
        if let Some(source) = sites.blame(
            &moved::positions(&ours, &theirs),
            lab.symptom.is_instability(),
        ) {
            return Ok(source);
        }
        if sites.has_debug_information() {
            bail!("the ops that differ are not created by this project's code, but by a library's");
        }
        bail!(
            "`{}` has no debug information. If the pass is this project's, {ADD_DEBUG_INFORMATION}",
            replay.tool
        );
    }
    bail!("it does not show in generic form on one thread, as the debugger needs it")
}
