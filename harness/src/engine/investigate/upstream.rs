//! Asks whether the stock `mlir-opt` of each target's LLVM shows the same.

use std::path::Path;

use anyhow::Result;

use super::lab::{Evidence, Lab, Symptom};
use super::replay::Replay;
use crate::engine::prepare::Ready;
use crate::model::failure::FailureMode;
use crate::model::kind::Kind;
use crate::toolchain::launch;

const STOCK: &str = "stock-mlir-opt";

/// A target whose LLVM has none that starts goes without.
pub fn add_stock_tool(ready: &mut Ready<'_>) {
    let path = ready
        .places
        .llvm
        .as_ref()
        .map(|llvm| Path::new(llvm).join("bin/mlir-opt"));
    let program = path.and_then(|path| launch::inspect(STOCK, &path, ready.target).ok());
    let started = program.and_then(|program| {
        launch::prove(
            "mlir-opt",
            &program,
            ready.target,
            &ready.sysroot,
            &ready.env,
        )
        .ok()
    });
    ready
        .tools
        .extend(started.map(|invocation| (STOCK.to_owned(), invocation)));
}

/// `None` if there is no stock tool to ask.
pub fn shows(lab: &Lab<'_, '_>, replay: &Replay, evidence: &Evidence) -> Result<Option<bool>> {
    // Turning an input down is no bug. Making an op that the verifier refuses is.
    if matches!(
        lab.symptom,
        Symptom::Fails {
            kind: Kind::Diagnostic,
            ..
        }
    ) && (!replay.is_opt
        || evidence
            .failure
            .as_ref()
            .is_none_or(|found| !matches!(&found.mode, FailureMode::Diagnostic(diagnostic) if diagnostic.is_from_verifier)))
    {
        return Ok(None);
    }
    let tools = || {
        lab.symptom
            .sides()
            .iter()
            .map(|side| &lab.targets[side.target].tools)
    };
    // A plugin's pass is the project's, whatever loads it.
    let has_plugin = replay
        .pipeline
        .rest
        .iter()
        .any(|arg| pattern!(r"^--?(load|f(pass-)?plugin)").is_match(arg));
    let ready = &lab.targets[lab.first_side().target];
    if !has_plugin
        && ready
            .places
            .llvm
            .as_ref()
            .is_some_and(|llvm| ready.tools[&replay.tool].program.starts_with(llvm))
    {
        return Ok(Some(true));
    }
    if !replay.is_opt || !tools().all(|tools| tools.contains_key(STOCK)) {
        return Ok(None);
    }
    let mut symptom = lab.symptom.clone();
    // A stripped tool's stack has other names.
    if let Symptom::Fails {
        kind: Kind::Crash,
        signature,
        ..
    } = &mut symptom
    {
        *signature = None;
    }
    let bare = replay
        .pipeline
        .without(pattern!(r"^--?load-(pass|dialect)-plugin|\.so$"));
    let stock = Replay {
        tool: STOCK.to_owned(),
        ..replay.with(bare)
    };
    let theirs = Lab {
        symptom,
        ..lab.clone()
    }
    .observe_if(&stock, |run| {
        evidence.failure.is_some() || run.exit == evidence.runs[0].exit
    })?;
    Ok(Some(theirs.is_some_and(|theirs| {
        lab.symptom.is_instability() || theirs.kinds() == evidence.kinds()
    })))
}
