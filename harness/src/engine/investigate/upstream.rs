//! Asks whether the bug is upstream's: whether the `mlir-opt` of each target's LLVM shows it too.
//! `samebits why` then says whether to look in the project or in LLVM.
//!
//! The symptom is the difference or failure, and its sides are the runs that show it. A reproducer
//! is the tool's reduced command (a replay), with the evidence of what that did.

use std::path::Path;

use anyhow::Result;

use super::replay::Replay;
use super::replayer::Replayer;
use super::symptom::{Reproducer, Symptom};
use crate::engine::prepare::Ready;
use crate::model::failure::{Failure, FailureMode, Reason};
use crate::model::kind::Kind;
use crate::model::record::Observation;
use crate::toolchain::launch::{self, Invocation};

/// The name under which LLVM's own (stock) `mlir-opt` is added to a target's tools.
const STOCK_TOOL: &str = "stock-mlir-opt";

/// Gives each target its stock tool, if its LLVM has an `mlir-opt` that starts.
pub fn add_stock_tools(targets: &mut [Ready<'_>]) {
    for ready in targets {
        if let Some(invocation) = stock_tool(ready) {
            ready.tools.insert(STOCK_TOOL.to_owned(), invocation);
        }
    }
}

fn stock_tool(ready: &Ready<'_>) -> Option<Invocation> {
    let path = Path::new(ready.places.llvm.as_ref()?).join("bin/mlir-opt");
    // That one would have the project's changes to LLVM.
    if ready
        .places
        .build
        .as_ref()
        .is_some_and(|build| path.starts_with(build))
    {
        return None;
    }
    let program = launch::inspect(STOCK_TOOL, &path, ready.target).ok()?;
    launch::prove(
        "mlir-opt",
        &program,
        ready.target,
        &ready.sysroot,
        &ready.env,
    )
    .ok()
}

/// Whether LLVM's own code has the bug. `None` if the symptom is no bug, or there is no stock tool
/// to ask.
pub fn has_the_bug(replayer: &Replayer<'_>, reproducer: &Reproducer) -> Result<Option<bool>> {
    let replay = &reproducer.replay;
    if is_ordinary_diagnostic(&replayer.symptom, reproducer) {
        return Ok(None);
    }
    if runs_only_llvm_code(replay, replayer.first_target()) {
        return Ok(Some(true));
    }
    let every_side_has_stock_tool = replayer.symptom.sides().iter().all(|side| {
        let ready = &replayer.runner.targets[side.target];
        ready.tools.contains_key(STOCK_TOOL)
    });
    if !replay.is_mlir_opt || !every_side_has_stock_tool {
        return Ok(None);
    }
    Ok(Some(stock_tool_shows_it(replayer, reproducer)?))
}

/// Rejecting an input is no bug. Making an op that the verifier refuses is one.
fn is_ordinary_diagnostic(symptom: &Symptom, reproducer: &Reproducer) -> bool {
    let is_diagnostic = matches!(
        symptom,
        Symptom::Fails {
            kind: Kind::Diagnostic,
            ..
        }
    );
    let is_from_verifier = reproducer.evidence.failure.as_ref().is_some_and(|failure| {
        matches!(&failure.mode, FailureMode::Diagnostic(diagnostic) if diagnostic.is_from_verifier)
    });
    is_diagnostic && !(reproducer.replay.is_mlir_opt && is_from_verifier)
}

/// The tool is a part of the target's LLVM, and loads no plugin, which would be the project's code.
fn runs_only_llvm_code(replay: &Replay, ready: &Ready<'_>) -> bool {
    let plugin_flag = pattern!(r"^--?(load|f(pass-)?plugin)");
    let mut args = replay.pipeline.other_args.iter();
    if args.any(|arg| plugin_flag.is_match(arg)) {
        return false;
    }
    let program = &ready.tools[&replay.tool].program;
    let is_in = |folder: &Option<String>| {
        folder
            .as_ref()
            .is_some_and(|folder| program.starts_with(folder))
    };
    // A project that is built inside LLVM's tree has its tools among LLVM's.
    is_in(&ready.places.llvm) && !is_in(&ready.places.build)
}

fn stock_tool_shows_it(replayer: &Replayer<'_>, reproducer: &Reproducer) -> Result<bool> {
    let mut replayer = replayer.clone();
    // Any crash will do, as a stripped tool's stack has other names.
    if let Symptom::Fails {
        kind: Kind::Crash,
        signature,
        ..
    } = &mut replayer.symptom
    {
        *signature = None;
    }
    let plugins = pattern!(r"^--?load-(pass|dialect)-plugin|\.so$");
    let mut replay = reproducer.replay.clone().without_args(plugins);
    replay.tool = STOCK_TOOL.to_owned();

    let ours = &reproducer.evidence;
    let is_comparable = |run: &Observation| ours.failure.is_some() || run.exit == ours.runs[0].exit;
    let Some(theirs) = replayer.observe_if(&replay, is_comparable)? else {
        return Ok(false);
    };
    let shows_the_same = match (&ours.failure, &theirs.failure) {
        (Some(ours), Some(theirs)) => last_words(ours) == last_words(theirs),
        _ => replayer.symptom.is_instability() || theirs.kinds() == ours.kinds(),
    };
    Ok(shows_the_same)
}

/// Such as a failed assertion. A stock tool that crashes with others has a bug of its own.
fn last_words(failure: &Failure) -> Option<&str> {
    match &failure.mode {
        FailureMode::Crash(crash) => crash.reason.as_ref().map(Reason::text),
        _ => None,
    }
}
