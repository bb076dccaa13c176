//! Finds the pass after which the symptom starts to show, and a replay that runs that pass alone.
//!
//! The symptom is the difference or failure that `samebits why` is explaining. A replay is the
//! tool's command, which can be run again with other passes and another input.

mod expand;
mod history;
mod ir_dumps;

use anyhow::Result;

use super::replay::Replay;
use super::replayer::Replayer;
use super::symptom::{Evidence, Reproducer};
use crate::base::progress;
use crate::model::record::Explanation;
use expand::Expansion;
use history::History;

/// Which divergence to follow: a difference can start, be hidden by a later pass, and start again.
#[derive(Clone, Copy)]
pub enum Divergence<'a> {
    First,
    /// The last to start, which is the one that reaches the output.
    Last,
    /// What shows after the pass `NAME`, or `NAME:NUMBER`, where the number is its position among
    /// all the passes, from 1.
    AfterPass(&'a str),
}

/// Fills in the explanation's `pass`, `course` (what each pass does to the symptom) and `first`
/// (how it first shows) as soon as each is known. `None` if the wanted divergence does not show.
pub fn find(
    replayer: &Replayer<'_>,
    step: &Replay,
    wanted: Divergence<'_>,
    explanation: &mut Explanation,
) -> Result<Option<Reproducer>> {
    let expansion = expand::registered_pipelines(replayer, step)?;
    let step = match &expansion {
        Expansion::Done(expanded) => expanded,
        Expansion::NotNeeded | Expansion::Failed => step,
    };
    let passes = &step.pipeline.passes;
    let mut observed = observe_prefixes(replayer, step)?;
    let history = History::new(passes, &observed);
    let Some(start) = history.start_of(wanted) else {
        return Ok(None);
    };
    explanation.course = history.describe_from(start);
    let Some(evidence) = observed.swap_remove(start) else {
        return Ok(None);
    };
    explanation.first = evidence.sign(explanation.kind).cloned();
    let mut reproducer = Reproducer {
        replay: prefix(step, start),
        evidence,
    };
    let Some(pass) = passes[..start].last() else {
        return Ok(Some(reproducer));
    };
    explanation.pass = Some(pass.name.clone());

    if start > 1 {
        match isolate_pass(replayer, step, start - 1)? {
            Some(alone) => reproducer = alone,
            None => explanation.notes.push(format!(
                "`{}` alone does not show it, so the passes before it stay. They leave something \
                 that is not printed, such as the order of uses or the heap's layout",
                pass.name
            )),
        }
    }
    if matches!(expansion, Expansion::Failed)
        && let Some(inner) = ir_dumps::find_pass(replayer, &reproducer.replay)?
        && inner != pass.name
    {
        let line = format!("that is a pipeline, and within it `{inner}` is the pass");
        explanation.course.insert(1, line);
        explanation.pass = Some(inner);
    }
    Ok(Some(reproducer))
}

/// `step` with only its first `length` passes.
fn prefix(step: &Replay, length: usize) -> Replay {
    step.clone().with_passes(&step.pipeline.passes[..length])
}

/// What shows after no pass, after one, after two, and so on. Every prefix is run, as a bisection
/// would miss what a later pass hides.
fn observe_prefixes(replayer: &Replayer<'_>, step: &Replay) -> Result<Vec<Option<Evidence>>> {
    let passes = step.pipeline.passes.len();
    if passes > 0 {
        progress::report(progress::Why::Tracing {
            passes,
            tool: &step.tool,
            sides: &replayer.side_labels(),
        });
    }
    let mut observed = Vec::new();
    for length in 0..=passes {
        match replayer.observe(&prefix(step, length)) {
            Ok(evidence) => observed.push(evidence),
            // If the time runs out after a start was found, that start is still an answer.
            Err(_) if observed.iter().any(Option::is_some) => break,
            Err(error) => return Err(error),
        }
        // No later pass runs after a failure.
        if replayer.symptom.is_failure() && observed[length].is_some() {
            break;
        }
    }
    Ok(observed)
}

/// Runs the pass at `index` alone, on the IR that the passes before it print. `None` if the symptom
/// does not show then.
fn isolate_pass(
    replayer: &Replayer<'_>,
    step: &Replay,
    index: usize,
) -> Result<Option<Reproducer>> {
    let ir_before = replayer.output(&prefix(step, index).printing_ir())?;
    let replay = step
        .clone()
        .with_passes(&step.pipeline.passes[index..=index])
        .with_input(&ir_before.unwrap_or_default());
    let evidence = replayer.observe(&replay)?;
    Ok(evidence.map(|evidence| Reproducer { replay, evidence }))
}
