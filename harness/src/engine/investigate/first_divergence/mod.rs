//! Finds the pass after which the symptom starts to show, and a replay that runs that pass alone.
//!
//! The symptom is the difference or failure that `samebits why` is explaining. A replay is the
//! tool's command, which can be run again with other passes and another input.

mod expand;
mod history;
mod ir_dumps;
mod opt_bisect;
mod prefixes;
mod reach;

use anyhow::Result;

use super::capabilities::Family;
use super::notes::add_note;
use super::pipeline::{Pass, yosys};
use super::replay::Replay;
use super::replayer::Replayer;
use super::symptom::Reproducer;
use crate::base::progress;
use crate::base::text::is_binary;
use crate::model::record::Explanation;
use expand::Expansion;
use history::History;
use prefixes::{Observed, Prefixes, Until};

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
    let step = showing_ir(replayer, step, explanation)?;
    let expansion = expand::pipelines(replayer, &step)?;
    let step = match &expansion {
        Expansion::Done(expanded) => expanded,
        Expansion::NotNeeded | Expansion::Failed => &step,
    };
    let passes = &step.pipeline.passes;
    let (prefixes, mut observed) = observe(replayer, step, wanted, explanation)?;
    let shown = for_people(step);
    let history = History::new(&shown, &observed);
    let Some(start) = history.start_of(wanted) else {
        return Ok(None);
    };
    explanation
        .course
        .splice(0..0, history.describe_from(start));
    let Some(evidence) = observed.swap_remove(start) else {
        return Ok(None);
    };
    explanation.first = evidence.sign(explanation.kind).cloned();
    let mut reproducer = Reproducer {
        replay: prefixes.replay(start),
        evidence,
    };
    let Some(pass) = passes[..start].last() else {
        if passes.is_empty() {
            look_inside_step(replayer, step, explanation);
        }
        return Ok(Some(reproducer));
    };
    explanation.pass = Some(pass.name.clone());

    // A tool like `mlir-opt` has its input printed when that is reduced.
    let is_input_binary = step.pipeline.family == Family::LlvmOpt && is_binary(&step.input);
    if start > 1 || is_input_binary {
        match isolate_pass(replayer, &prefixes, start - 1)? {
            Some(alone) => reproducer = alone,
            None => explanation.notes.push(format!(
                "`{}` alone does not show it, so the passes before it stay. They leave something \
                 that is not printed, such as the order of uses or the heap's layout",
                pass.name
            )),
        }
    }
    if step.pipeline.script.is_some() && ["script", "tcl"].contains(&pass.name.as_str()) {
        explanation.notes.push(format!(
            "the pass within `{}` is not named: only a whole yosys script that all targets share \
             is cut into commands",
            pass.name
        ));
    } else if matches!(expansion, Expansion::Failed) {
        look_inside_pass(replayer, &reproducer.replay, pass, explanation)?;
    }
    Ok(Some(reproducer))
}

/// The passes of `step`, with placeholders such as `{build}` for the folders of a target.
fn for_people(step: &Replay) -> Vec<Pass> {
    let mut passes = step.pipeline.passes.clone();
    for pass in &mut passes {
        pass.text = step.places.abbreviate(&pass.text);
    }
    passes
}

/// `step`, made to print its IR as text if the symptom shows then too. A part of a yosys script
/// prints nothing otherwise, and bitcode shows no kind of difference.
fn showing_ir(replayer: &Replayer<'_>, step: &Replay, explanation: &Explanation) -> Result<Replay> {
    let has_script = step.pipeline.script.is_some();
    // Without a finding, it prints its IR already.
    if explanation.kind.is_none() || !(has_script || step.pipeline.family == Family::LlvmOpt) {
        return Ok(step.clone());
    }
    let printing = step.clone().printing_ir();
    if printing.display_command() == step.display_command() || replayer.shows_symptom(&printing)? {
        Ok(printing)
    } else {
        Ok(step.clone())
    }
}

/// What shows after each number of passes, and the replays in which it does.
fn observe(
    replayer: &Replayer<'_>,
    step: &Replay,
    wanted: Divergence<'_>,
    explanation: &mut Explanation,
) -> Result<(Prefixes, Observed)> {
    let passes = step.pipeline.passes.len();
    if passes > 0 {
        progress::report(progress::Why::Tracing {
            passes,
            tool: &step.tool,
            sides: &replayer.side_labels(),
        });
    }
    let prints_design = step
        .pipeline
        .script
        .as_ref()
        .is_some_and(|it| it.prints_design);
    let follows_finding = explanation.kind.is_some() && !matches!(wanted, Divergence::AfterPass(_));
    if prints_design && follows_finding && !replayer.symptom.is_failure() {
        return reach::first_start_that_matters(replayer, step, explanation);
    }
    let prefixes = Prefixes::of(step);
    let observed = prefixes.observe(replayer, Until::End)?;
    if observed.len() <= passes && !replayer.symptom.is_failure() {
        explanation.notes.push(format!(
            "there was no time to see what the passes after pass {} make of it; raise the budget",
            observed.len() - 1
        ));
    }
    Ok((prefixes, observed))
}

/// Runs the pass at `index` alone, on the IR that the passes before it print. `None` if the symptom
/// does not show then.
fn isolate_pass(
    replayer: &Replayer<'_>,
    prefixes: &Prefixes,
    index: usize,
) -> Result<Option<Reproducer>> {
    let ir_before = replayer.output(&prefixes.replay(index).printing_ir())?;
    let with_pass = prefixes.replay(index + 1);
    let Some(pass) = with_pass.pipeline.passes.last().cloned() else {
        return Ok(None);
    };
    let mut forms = Vec::new();
    // `opt` nests a pass by itself, which reads better than the nesting of a standard pipeline.
    if with_pass.pipeline.family == Family::LlvmOpt && pass.within.is_some() {
        forms.push(Pass {
            anchors: Vec::new(),
            ..pass.clone()
        });
    }
    forms.push(pass);
    for form in forms {
        let replay = with_pass
            .clone()
            .with_passes(&[form])
            .reading_ir(ir_before.as_deref().unwrap_or_default());
        if let Some(evidence) = replayer.observe(&replay)? {
            return Ok(Some(Reproducer { replay, evidence }));
        }
    }
    Ok(None)
}

/// For a step whose arguments name no pass.
fn look_inside_step(replayer: &Replayer<'_>, step: &Replay, explanation: &mut Explanation) {
    if let Some(obstacle) = &step.pipeline.obstacle {
        explanation
            .notes
            .push(format!("no pass is named: {obstacle}"));
    } else if opt_bisect::is_possible(step) {
        match opt_bisect::find_pass(replayer, step) {
            Ok(found) => {
                explanation.course = vec![format!("it starts in {found}")];
                explanation.pass = Some(found.name);
            }
            Err(error) => add_note(explanation, "no pass is named", &error),
        }
    }
}

/// For a `pass` that may stand for others, which could not be run one by one.
fn look_inside_pass(
    replayer: &Replayer<'_>,
    replay: &Replay,
    pass: &Pass,
    explanation: &mut Explanation,
) -> Result<()> {
    let mut inner = None;
    if replay.is_mlir_opt {
        inner = ir_dumps::find_pass(replayer, replay)?.filter(|name| *name != pass.name);
    } else if replay.pipeline.script.is_some() && yosys::is_macro(&pass.name) {
        explanation.notes.push(format!(
            "the pass within `{}` is not named: its commands do something else when they are \
             run one by one",
            pass.name
        ));
    } else if pass.is_llvm_pipeline() {
        match opt_bisect::find_pass(replayer, replay) {
            Ok(found) => inner = Some(found.name),
            Err(error) => add_note(explanation, "the pass within it is not named", &error),
        }
    }
    if let Some(inner) = inner {
        let line = format!("that is a pipeline, and within it `{inner}` is the pass");
        explanation.course.insert(1, line);
        explanation.pass = Some(inner);
    }
    Ok(())
}
