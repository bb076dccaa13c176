//! Names the pass at fault inside a registered pipeline (one flag that stands for many passes),
//! from MLIR's IR dumps. `samebits why` falls back on this if it cannot run those passes one by
//! one.
//!
//! The replay is the tool's command. The symptom is a failure of one run, or a difference between
//! two, and those runs are its sides.

use anyhow::Result;

use crate::engine::investigate::replay::Replay;
use crate::engine::investigate::replayer::Replayer;
use crate::engine::investigate::symptom::Side;
use crate::model::record::{Blobs, Exit};

const DUMP_MARKER: &str = "// -----// IR Dump ";

/// `None` if the dumps point at no pass.
pub fn find_pass(replayer: &Replayer<'_>, replay: &Replay) -> Result<Option<String>> {
    let dump = if replayer.symptom.is_failure() {
        // The pass that fails is the last one to begin.
        dumps(replayer, replay, replayer.symptom.first_side())?.pop()
    } else {
        first_differing_dump(replayer, replay)?
    };
    Ok(dump.as_deref().and_then(pass_name))
}

fn first_differing_dump(replayer: &Replayer<'_>, replay: &Replay) -> Result<Option<String>> {
    let ours = dumps(replayer, replay, replayer.symptom.first_side())?;
    for side in replayer.symptom.second_sides() {
        let theirs = dumps(replayer, replay, side)?;
        if let Some((dump, _)) = ours.iter().zip(&theirs).find(|(a, b)| a != b) {
            return Ok(Some(dump.clone()));
        }
    }
    Ok(None)
}

/// For a failure, the dump before each pass. For a difference, the dump after each pass of a run
/// that succeeds.
fn dumps(replayer: &Replayer<'_>, replay: &Replay, side: Side) -> Result<Vec<String>> {
    let is_failure = replayer.symptom.is_failure();
    let flag = if is_failure {
        "--mlir-print-ir-before-all"
    } else {
        "--mlir-print-ir-after-all"
    };
    let dumping = replay
        .clone()
        .printing_ir()
        .with_flags(&[flag, "--mlir-disable-threading"]);
    let stderr = match replayer.runner.run(&dumping, side)? {
        Some(run) if is_failure || run.exit == Some(Exit::SUCCESS) => {
            replayer.runner.store.text(run.stderr)?
        }
        _ => return Ok(Vec::new()),
    };
    Ok(stderr
        .split(DUMP_MARKER)
        .skip(1)
        .map(str::to_owned)
        .collect())
}

/// The flag in a header such as `After Canonicalizer (canonicalize) //`, or else the class.
fn pass_name(dump: &str) -> Option<String> {
    let header = pattern!(r"^(?:Before|After) (.+?)(?: \(([\w.+-]*)\))? //").captures(dump)?;
    match header.get(2) {
        Some(flag) if !flag.is_empty() => Some(flag.as_str().to_owned()),
        _ => Some(header[1].to_owned()),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_pass_is_named_by_its_flag_if_it_has_one() {
        for (dump, expected) in [
            (
                "After Canonicalizer (canonicalize) //----- //\n",
                Some("canonicalize"),
            ),
            (
                "Before {anonymous}::Hidden () //----- //\n",
                Some("{anonymous}::Hidden"),
            ),
            ("Before Hidden //----- //\n", Some("Hidden")),
            ("something else", None),
        ] {
            assert_eq!(pass_name(dump).as_deref(), expected, "{dump}");
        }
    }
}
