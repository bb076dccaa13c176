//! Finds the first pass after which the symptom shows, and the replay that runs that pass alone.

use anyhow::Result;

use super::lab::{Evidence, Lab, Symptom};
use super::pipeline::{self, Pass, Pipeline};
use super::replay::Replay;
use crate::base::progress;
use crate::base::text::{count, list};
use crate::model::record::{Blobs, Exit, Explanation};

/// A difference can start, be hidden, and start again.
#[derive(Clone, Copy)]
pub enum Aim<'a> {
    First,
    /// The start of the one that reaches the output.
    Lasting,
    /// What shows after the pass `NAME`, or `NAME:NUMBER`.
    At(&'a str),
}

/// Fills in `pass` and `course`. `None` if the symptom shows after no pass.
pub fn find(
    lab: &Lab<'_, '_>,
    whole: &Replay,
    aim: Aim<'_>,
    explanation: &mut Explanation,
) -> Result<Option<(Replay, Evidence)>> {
    let (whole, is_opaque) = expand(lab, whole)?;
    let passes = &whole.pipeline.passes;
    if !passes.is_empty() {
        progress::report(progress::Why::Tracing {
            passes: passes.len(),
            tool: &whole.tool,
            sides: &lab.labels(),
        });
    }
    let until = |done: usize| whole.with(whole.pipeline.with(&passes[..done]));
    // Every prefix is run: a search by halves would miss what a later pass hides.
    let mut seen: Vec<Option<Evidence>> = Vec::new();
    for done in 0..=passes.len() {
        match lab.observe(&until(done)) {
            Ok(evidence) => seen.push(evidence),
            Err(_) if seen.iter().any(Option::is_some) => break,
            Err(error) => return Err(error),
        }
        if matches!(lab.symptom, Symptom::Fails { .. }) && seen[done].is_some() {
            break;
        }
    }
    let Some((done, evidence)) =
        choose(&seen, passes, aim).and_then(|done| Some((done, seen[done].clone()?)))
    else {
        return Ok(None);
    };
    explanation.course = course(&seen, passes, done);
    let Some(pass) = done.checked_sub(1).map(|index| &passes[index]) else {
        return Ok(Some((until(0), evidence)));
    };
    explanation.pass = Some(pass.name.clone());
    explanation.first = evidence.sign(explanation.kind).cloned();

    let mut found = (until(done), evidence);
    if done > 1 {
        let before = lab.output(&until(done - 1).printing())?.unwrap_or_default();
        let alone = whole
            .with(whole.pipeline.with(std::slice::from_ref(pass)))
            .on(&before);
        match lab.observe(&alone)? {
            Some(evidence) => found = (alone, evidence),
            None => explanation.notes.push(format!(
                "`{}` alone does not show it, so the passes before it stay. They leave something that is not printed, such \
                 as the order of uses or the heap's layout",
                pass.name
            )),
        }
    }
    if is_opaque && let Some(inner) = by_dumps(lab, &found.0)?.filter(|inner| *inner != pass.name) {
        explanation.course.insert(
            1,
            format!("that is a pipeline, and within it `{inner}` is the pass"),
        );
        explanation.pass = Some(inner);
    }
    Ok(Some(found))
}

/// How many passes have run when it starts.
fn choose(seen: &[Option<Evidence>], passes: &[Pass], aim: Aim<'_>) -> Option<usize> {
    let mut starts = (0..seen.len())
        .filter(|done| seen[*done].is_some() && (*done == 0 || seen[done - 1].is_none()));
    match aim {
        Aim::First => starts.next(),
        Aim::Lasting => starts.next_back(),
        Aim::At(wanted) => {
            let is_it = |done: &usize| {
                let name = done.checked_sub(1).map(|index| &passes[index].name);
                name.is_some_and(|name| name == wanted || format!("{name}:{done}") == wanted)
            };
            starts.find(is_it).or_else(|| {
                (0..seen.len())
                    .filter(is_it)
                    .find(|done| seen[*done].is_some())
            })
        }
    }
}

fn course(seen: &[Option<Evidence>], passes: &[Pass], start: usize) -> Vec<String> {
    let named = |done: usize| {
        let pass = &passes[done - 1];
        let within = pass
            .within
            .as_ref()
            .map_or(String::new(), |pipeline| format!(", in `{pipeline}`"));
        let shown = if pass.within.is_some() {
            &pass.name
        } else {
            &pass.text
        };
        format!("`{shown}` (pass {done} of {}{within})", passes.len())
    };
    let mut lines = vec![match start {
        0 if passes.is_empty() => "it starts in this step, which names no pass".to_owned(),
        0 => "it starts before any pass, in reading the input or writing the output".to_owned(),
        _ => format!("it starts in {}", named(start)),
    }];
    for done in start + 1..seen.len() {
        let kinds = |evidence: &Evidence| list(evidence.kinds().iter().map(ToString::to_string));
        lines.extend(match (&seen[done - 1], &seen[done]) {
            (Some(_), None) => Some(format!("{} hides it", named(done))),
            (None, Some(now)) => Some(format!(
                "{} starts another: {}; --pass {}:{done} follows that one",
                named(done),
                kinds(now),
                passes[done - 1].name
            )),
            (Some(before), Some(now)) if before.kinds() != now.kinds() => {
                Some(format!("after {} it is: {}", named(done), kinds(now)))
            }
            _ => None,
        });
    }
    lines
}

/// The passes that the tool makes of `replay`'s.
fn dump(lab: &Lab<'_, '_>, replay: &Replay) -> Result<Option<Vec<Pass>>> {
    let asking = replay.printing().and(&["--dump-pass-pipeline"]).on(b"");
    let Some(run) = lab.run(&asking, lab.first_side())? else {
        return Ok(None);
    };
    let errors = lab.store.text(run.stderr)?;
    let found = pattern!(r"(?s)Pass Manager with \d+ pass\S*:\n(.*?)\n(\n|$)").captures(&errors);
    Ok(found.and_then(|found| pipeline::parse(&pattern!(r"\n *").replace_all(&found[1], ""))))
}

/// Puts each registered pipeline's passes in its place. Also says whether that was wanted and
/// could not be done: a pass need not be registered, nor print all that it was made with.
fn expand(lab: &Lab<'_, '_>, replay: &Replay) -> Result<(Replay, bool)> {
    let names = |passes: &[Pass]| {
        passes
            .iter()
            .map(|pass| pass.name.clone())
            .collect::<Vec<_>>()
    };
    let own = &replay.pipeline.passes;
    if !replay.is_opt
        || own.is_empty()
        || dump(lab, replay)?.is_some_and(|all| names(&all) == names(own))
    {
        return Ok((replay.clone(), false));
    }
    let mut passes = Vec::new();
    for pass in own {
        match dump(
            lab,
            &replay.with(replay.pipeline.with(std::slice::from_ref(pass))),
        )?
        .as_deref()
        {
            None => return Ok((replay.clone(), true)),
            Some([only]) if only.name == pass.name => passes.push(Pass {
                text: pass.as_text(),
                ..only.clone()
            }),
            Some(inner) => passes.extend(inner.iter().map(|each| Pass {
                within: Some(pass.name.clone()),
                ..each.clone()
            })),
        }
    }
    let expanded = replay.with(Pipeline {
        passes,
        flag: Some("--pass-pipeline".into()),
        rest: replay.pipeline.rest.clone(),
    });
    let [theirs, ours] = [replay, &expanded].map(|each| lab.run(each, lab.first_side()));
    let is_faithful = theirs?.zip(ours?).is_some_and(|(theirs, ours)| {
        theirs.exit == ours.exit && (theirs.stdout == ours.stdout || lab.symptom.is_instability())
    });
    // Text that the tool cannot read ends as a diagnostic does.
    let is_faithful = is_faithful
        && (!matches!(lab.symptom, Symptom::Fails { .. }) || lab.observe(&expanded)?.is_some());
    Ok(if is_faithful {
        (expanded, false)
    } else {
        (replay.clone(), true)
    })
}

/// Names the pass by the IR that MLIR prints around each.
fn by_dumps(lab: &Lab<'_, '_>, replay: &Replay) -> Result<Option<String>> {
    let fails = matches!(lab.symptom, Symptom::Fails { .. });
    let flag = if fails {
        "--mlir-print-ir-before-all"
    } else {
        "--mlir-print-ir-after-all"
    };
    let dumping = replay.printing().and(&[flag, "--mlir-disable-threading"]);
    let dumps = |side| -> Result<Vec<String>> {
        let run = lab
            .run(&dumping, side)?
            .filter(|run| fails || run.exit == Some(Exit::SUCCESS));
        let log = run.map_or(Ok(String::new()), |run| lab.store.text(run.stderr))?;
        Ok(log
            .split("// -----// IR Dump ")
            .skip(1)
            .map(str::to_owned)
            .collect())
    };
    let ours = dumps(lab.first_side())?;
    let mut chosen = ours.last().filter(|_| fails);
    for side in lab.symptom.second_sides() {
        if chosen.is_none() {
            chosen = ours
                .iter()
                .zip(dumps(side)?)
                .find(|(a, b)| *a != b)
                .map(|(a, _)| a);
        }
    }
    let header = chosen.and_then(|dump| {
        pattern!(r"^(?:Before|After) (.+?)(?: \(([\w.+-]*)\))? //").captures(dump)
    });
    Ok(header.map(|found| {
        found
            .get(2)
            .filter(|argument| !argument.is_empty())
            .map_or(&found[1], |argument| argument.as_str())
            .to_owned()
    }))
}
