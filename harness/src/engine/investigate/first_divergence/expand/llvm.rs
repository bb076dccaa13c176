//! Lists the passes of LLVM's standard pipelines, such as `-O2` or `default<O2>`, as `opt` prints
//! them with `--print-pipeline-passes`.

use anyhow::Result;

use super::{Expansion, checked};
use crate::engine::investigate::pipeline::{self, Pass};
use crate::engine::investigate::replay::Replay;
use crate::engine::investigate::replayer::Replayer;

pub fn expand(replayer: &Replayer<'_>, step: &Replay) -> Result<Expansion> {
    let written = &step.pipeline.passes;
    if !written.iter().any(Pass::is_llvm_pipeline) {
        return Ok(Expansion::NotNeeded);
    }
    let mut passes = Vec::new();
    for pass in written {
        if !pass.is_llvm_pipeline() {
            passes.push(pass.clone());
            continue;
        }
        let Some(members) = members_of(replayer, step, pass)? else {
            return Ok(Expansion::Failed);
        };
        passes.extend(members.into_iter().map(|member| Pass {
            within: Some(pass.text.clone()),
            ..member
        }));
    }
    let mut expanded = step.clone().with_passes(&passes);
    expanded.pipeline.flag = Some("-passes".into());
    checked(replayer, step, expanded)
}

/// The input stays, because its target adds passes of its own.
fn members_of(replayer: &Replayer<'_>, step: &Replay, pass: &Pass) -> Result<Option<Vec<Pass>>> {
    // The last two keep the verifier and the writer out of the list.
    let flags = [
        "--print-pipeline-passes",
        "--disable-verify",
        "--disable-output",
    ];
    let listing = step
        .clone()
        .with_passes(std::slice::from_ref(pass))
        .printing_ir()
        .with_flags(&flags);
    let printed = replayer.output(&listing)?.unwrap_or_default();
    let members = pipeline::parse(String::from_utf8_lossy(&printed).trim());
    Ok(members.filter(|members| !members.is_empty()))
}
