//! Finds for `samebits why` the line of the compiler that is at fault, for a crash or a difference
//! in the output.
//!
//! It starts from the tool's command with its reduced input (a replay), and runs that under gdb
//! where it has to.

mod blame;
mod cpp_file;
mod debugger;
mod op_matching;
mod project_code;
mod trace;

use anyhow::{Context, Result, bail};

use super::ir::Module;
use super::replay::Replay;
use super::replayer::Replayer;
use super::symptom::Reproducer;
use crate::analysis::diagnose::crash::bare_name;
use crate::base::progress;
use crate::model::failure::Failure;
use crate::model::kind::Kind;
use crate::model::location::Location;
use crate::model::record::{Blobs, Mistake, SourceLine};
use blame::Blame;
use cpp_file::CppFile;
use debugger::Watch;
pub use debugger::install as install_debugger;
use op_matching::Matching;
use project_code::ProjectCode;
use trace::Placement;

const ADD_DEBUG_INFORMATION: &str =
    "build with -g1 or more, and do not strip; for CMake, add -DCMAKE_CXX_FLAGS=-g1 to `args`";

/// `None` unless the problem is a crash, or a difference in the passes of a tool like `mlir-opt`.
/// An error says why no line was found, and what the build needs for one.
pub fn find(replayer: &Replayer<'_>, reproducer: &Reproducer) -> Result<Option<SourceLine>> {
    let replay = &reproducer.replay;
    match &reproducer.evidence.failure {
        Some(failure) if failure.kind() == Kind::Crash => {
            of_crash(replayer, replay, failure).map(Some)
        }
        None if replay.is_mlir_opt && !replay.pipeline.passes.is_empty() => {
            of_difference(replayer, replay).map(Some)
        }
        _ => Ok(None),
    }
}

fn of_crash(replayer: &Replayer<'_>, replay: &Replay, crash: &Failure) -> Result<SourceLine> {
    let (Location { file, line }, function) = match (&crash.location, &crash.signature) {
        (Some(location), Some(function)) => (location.clone(), function.to_string()),
        // Not every tool prints its stack.
        _ => crash_site_by_debugger(replayer, replay)?,
    };
    let around = line.saturating_sub(2)..=line.saturating_add(2);
    let lines = CppFile::read(&replayer.runner.config.root, &file).excerpt(around);
    Ok(SourceLine {
        file,
        line,
        function,
        mistake: Mistake::Crash,
        loop_line: None,
        cause: "this is the innermost frame in the project's own code.".into(),
        fix: None,
        lines,
    })
}

/// The line, and its function.
fn crash_site_by_debugger(replayer: &Replayer<'_>, replay: &Replay) -> Result<(Location, String)> {
    let ready = replayer.first_target();
    let gdb = debugger::find(ready.target)?;
    let trace = debugger::trace(&gdb, replayer, replay, Watch::Signal)?.trace;
    let code = ProjectCode::new(replayer.runner.config, ready);
    let Some(own) = code.crash_frame(&trace.signal_stack) else {
        bail!(
            "no frame of the stack has a line of this project. If the crash is in its code, \
             {ADD_DEBUG_INFORMATION}"
        );
    };
    let location = Location {
        file: own.file,
        line: own.frame.line,
    };
    Ok((location, bare_name(&own.frame.function)))
}

/// Records under gdb where each op of one output was created, and blames those that the differing
/// output has elsewhere.
fn of_difference(replayer: &Replayer<'_>, replay: &Replay) -> Result<SourceLine> {
    let replay = replay
        .clone()
        .printing_ir()
        .with_flags(&["--mlir-print-op-generic", "--mlir-disable-threading"])
        .without_args(pattern!("^--?split-input-file"));
    let ready = replayer.first_target();
    let gdb = debugger::find(ready.target)?;
    progress::report(progress::Why::Debugging {
        tool: &replay.tool,
        target: &ready.target.name,
    });
    let traced = debugger::trace(&gdb, replayer, &replay, Watch::Ops)?;
    let ours = Module::parse(&traced.printed)
        .context("the tool printed no generic MLIR under the debugger")?;
    let placements = traced.trace.placements_in(&ours).context(
        "the debugger does not find MLIR's functions; keep the symbols, and link without \
         link-time optimisation",
    )?;
    let theirs = differing_output(replayer, &replay, &ours)?
        .context("it does not show in generic form on one thread, as the debugger needs it")?;

    let blame = Blame {
        code: &ProjectCode::new(replayer.runner.config, ready),
        matching: &Matching::new(&ours, &theirs),
        has_one_compiler: replayer.symptom.is_instability() || replayer.compares_twins(),
    };
    if let Some(line) = blame.find(&placements) {
        return Ok(line);
    }
    if has_debug_information(&placements) {
        bail!("the ops that differ are not created by this project's code, but by a library's");
    }
    bail!(
        "`{}` has no debug information. If the pass is this project's, {ADD_DEBUG_INFORMATION}",
        replay.tool
    )
}

/// An output of `replay` that is not `ours`. Of the two runs that differ (the sides), `ours`
/// repeats the first. That one is tried too, as under the debugger an unstable tool may print what
/// either side printed.
fn differing_output(
    replayer: &Replayer<'_>,
    replay: &Replay,
    ours: &Module,
) -> Result<Option<Module>> {
    let mut sides = replayer.symptom.second_sides();
    sides.push(replayer.symptom.first_side());
    for side in sides {
        if let Some(run) = replayer.runner.run(replay, side)?
            && let Some(theirs) = Module::parse(&replayer.runner.store.text(run.stdout)?)
            && theirs.print() != ours.print()
        {
            return Ok(Some(theirs));
        }
    }
    Ok(None)
}

/// Judged by `main`, which is the project's own even where the passes are a library's.
fn has_debug_information(placements: &[&[Placement]]) -> bool {
    let placements = placements.iter().copied().flatten();
    let mut frames = placements.flat_map(|placement| &placement.stack);
    frames.any(|frame| frame.function == "main" && frame.file.is_some())
}
