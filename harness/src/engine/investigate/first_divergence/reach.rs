//! Finds the first difference in yosys's design that reaches what the script writes.
//!
//! The printed design has the numbers of generated names, which most backends replace. So it can
//! differ from an early command on, while the finding comes from a later one.

use anyhow::Result;

use super::history::describe_pass;
use super::prefixes::{Observed, Prefixes, Until};
use crate::engine::investigate::pipeline::yosys;
use crate::engine::investigate::replay::Replay;
use crate::engine::investigate::replayer::Replayer;
use crate::engine::investigate::symptom::Evidence;
use crate::model::record::{Blobs, Explanation};

/// `step` prints its design. What is observed ends at the start. Each difference that was passed
/// over gets a line in the explanation's `course`.
pub fn first_start_that_matters(
    replayer: &Replayer<'_>,
    step: &Replay,
    explanation: &mut Explanation,
) -> Result<(Prefixes, Observed)> {
    let passes = &super::for_people(step);
    let mut prefixes = Prefixes::of(step);
    let mut passed_over = None;
    loop {
        let mut observed = prefixes.observe(replayer, Until::FirstStart)?;
        let Some(start) = observed.iter().position(Option::is_some) else {
            return Ok((prefixes, observed));
        };
        observed.truncate(start + 1);
        let rest = match &observed[start] {
            Some(evidence) if start < passes.len() && passed_over < Some(start) => {
                rest_if_harmless(replayer, &prefixes, start, evidence)?
            }
            _ => None,
        };
        let Some(rest) = rest else {
            return Ok((prefixes, observed));
        };
        let place = match start {
            0 => "reading".to_owned(),
            _ => describe_pass(passes, start),
        };
        let line =
            format!("the design differs after {place} too, but that does not reach the output");
        explanation.course.push(line);
        (prefixes, passed_over) = (rest, Some(start));
    }
}

/// The passes after `start`, on the first side's design. `None` unless only the design differs so
/// far, and they make the same of both sides' designs, and show the symptom by themselves.
fn rest_if_harmless(
    replayer: &Replayer<'_>,
    prefixes: &Prefixes,
    start: usize,
    evidence: &Evidence,
) -> Result<Option<Prefixes>> {
    let mut rests = Vec::new();
    let mut results = Vec::new();
    for run in &evidence.runs {
        let printed = replayer.runner.store.get(run.stdout)?;
        let before_design = printed[..printed.len() - yosys::design_in(&printed).len()].to_vec();
        let so_far = (run.exit, before_design, &run.files);
        let rest = prefixes.resumed_at(start, &printed);
        let result = replayer.run_first_side(&without_design(rest.whole()))?;
        results.push((so_far, result.map(|run| (run.exit, run.stdout, run.files))));
        rests.push(rest);
    }
    let rest = rests.swap_remove(0);
    let is_harmless = results.iter().all(|result| *result == results[0]);
    if is_harmless && replayer.shows_symptom(&without_design(rest.whole()))? {
        Ok(Some(rest))
    } else {
        Ok(None)
    }
}

fn without_design(replay: &Replay) -> Replay {
    let mut replay = replay.clone();
    if let Some(script) = &mut replay.pipeline.script {
        script.prints_design = false;
    }
    replay
}
