//! Lists the passes of MLIR's registered pipelines. Such a pipeline is one flag of `mlir-opt` that
//! stands for many passes.

use anyhow::Result;

use super::Expansion;
use crate::engine::investigate::pipeline::{self, Pass};
use crate::engine::investigate::replay::Replay;
use crate::engine::investigate::replayer::Replayer;
use crate::model::record::Blobs;

pub fn expand(replayer: &Replayer<'_>, step: &Replay) -> Result<Expansion> {
    let written = &step.pipeline.passes;
    if written.is_empty() {
        return Ok(Expansion::NotNeeded);
    }
    if let Some(actual) = dump_pipeline(replayer, step)?
        && names(&actual).eq(names(written))
    {
        return Ok(Expansion::NotNeeded);
    }
    let mut passes = Vec::new();
    for pass in written {
        let alone = step.clone().with_passes(std::slice::from_ref(pass));
        let Some(actual) = dump_pipeline(replayer, &alone)? else {
            return Ok(Expansion::Failed);
        };
        passes.extend(replacement_for(pass, actual));
    }
    let mut expanded = step.clone().with_passes(&passes);
    expanded.pipeline.flag = Some("--pass-pipeline".into());
    if behaves_alike(replayer, step, &expanded)? {
        Ok(Expansion::Done(Box::new(expanded)))
    } else {
        Ok(Expansion::Failed)
    }
}

fn names(passes: &[Pass]) -> impl Iterator<Item = &String> {
    passes.iter().map(|pass| &pass.name)
}

/// The passes that the tool makes of those in `replay`, as `--dump-pass-pipeline` prints them.
fn dump_pipeline(replayer: &Replayer<'_>, replay: &Replay) -> Result<Option<Vec<Pass>>> {
    let dumping = replay
        .clone()
        .printing_ir()
        .with_flags(&["--dump-pass-pipeline"])
        .with_input(b"");
    let Some(run) = replayer.run_first_side(&dumping)? else {
        return Ok(None);
    };
    let stderr = replayer.runner.store.text(run.stderr)?;
    let dump = pattern!(r"(?s)Pass Manager with \d+ pass\S*:\n(.*?)\n(\n|$)");
    let Some(parts) = dump.captures(&stderr) else {
        return Ok(None);
    };
    let on_one_line = pattern!(r"\n *").replace_all(&parts[1], "");
    Ok(pipeline::parse(&on_one_line))
}

/// `actual` is what the tool makes of `written`.
fn replacement_for(written: &Pass, mut actual: Vec<Pass>) -> Vec<Pass> {
    match actual.as_mut_slice() {
        // It is an ordinary pass. It is nested on the ops that the tool chose, and keeps its
        // options as written.
        [only] if only.name == written.name => only.text = written.as_pipeline_item(),
        members => {
            for member in members {
                member.within = Some(written.name.clone());
            }
        }
    }
    actual
}

fn behaves_alike(replayer: &Replayer<'_>, step: &Replay, expanded: &Replay) -> Result<bool> {
    let original_run = replayer.run_first_side(step)?;
    let expanded_run = replayer.run_first_side(expanded)?;
    let Some((original_run, expanded_run)) = original_run.zip(expanded_run) else {
        return Ok(false);
    };
    let prints_alike =
        original_run.stdout == expanded_run.stdout || replayer.symptom.is_instability();
    if original_run.exit != expanded_run.exit || !prints_alike {
        return Ok(false);
    }
    // A pipeline that the tool cannot parse gives the same status as a diagnostic does.
    if replayer.symptom.is_failure() {
        return replayer.shows_symptom(expanded);
    }
    Ok(true)
}
