//! Makes the record of each step, which is one start of a tool under test, from the files that it
//! left and from what the observer saw of it.

use anyhow::Result;

use super::backtrace::{self, CrashedTool};
use super::read::read_abridged;
use super::{Collector, StreamRules, activity, output, stderr, step_order, was_signalled};
use crate::analysis::diagnose::crash;
use crate::base::text::is_binary;
use crate::engine::execute::step_files::{RecordedStep, StepNote, Stream};
use crate::model::record::{Exit, Expects, Frame, Step};

pub fn in_order(
    collector: &Collector<'_>,
    recorded: &[RecordedStep],
    rules: StreamRules,
) -> Result<Vec<Step>> {
    let notes: Vec<&StepNote> = recorded.iter().map(|step| &step.note).collect();
    let mask = |text: &str| {
        let masked = collector.masker.shown(text.into());
        String::from_utf8_lossy(&masked).into_owned()
    };
    let placements = step_order::place(&notes, collector.script, &mask);
    let mut steps = Vec::new();
    for (step, placement) in recorded.iter().zip(placements) {
        steps.push((
            placement.rank,
            record(collector, step, placement.expects, rules)?,
        ));
    }
    // Steps of one rank, as from a loop, are ordered by their contents and never by timing.
    steps.sort_by_cached_key(|(rank, step)| {
        let streams = (step.stdin, step.stdout, step.exit);
        (
            *rank,
            step.command(),
            streams,
            step.hash_of_written(),
            step.compared_stderr,
        )
    });
    Ok(steps.into_iter().map(|(_, step)| step).collect())
}

fn record(
    collector: &Collector<'_>,
    recorded: &RecordedStep,
    expects: Expects,
    rules: StreamRules,
) -> Result<Step> {
    let RecordedStep { files, note } = recorded;
    let error_stream = if note.is_merged {
        Stream::Stdout
    } else {
        Stream::Stderr
    };
    let mut errors = read_abridged(&files.stream(error_stream))?;
    let frames = crash_frames(collector, note, &errors);
    if !is_binary(&errors) {
        errors = collector.masker.shown(errors);
    }
    Ok(Step {
        line: note.line,
        tool: note.tool.clone(),
        args: collector.masker.names(&note.args),
        expects,
        exit: note.exit,
        frames,
        activity: match collector.facts.steps.get(&files.id) {
            Some(facts) if rules.is_compared => Some(activity::record(collector, facts, rules)?),
            _ => None,
        },
        stdin: output::store(collector, &files.stream(Stream::Stdin), rules)?,
        stdout: output::store(collector, &files.stream(Stream::Stdout), rules)?,
        stderr: collector.store.put(&errors)?,
        compared_stderr: if note.exit.is_some() {
            stderr::of_step(collector, recorded)?
        } else {
            None
        },
    })
}

/// Where a step panicked or crashed, if its unmasked `errors` say so.
fn crash_frames(collector: &Collector<'_>, note: &StepNote, errors: &[u8]) -> Vec<Frame> {
    if note.exit == Some(Exit::SUCCESS) {
        return Vec::new();
    }
    let errors = String::from_utf8_lossy(errors);
    if let Some((location, _)) = crash::panic_in(note.exit, &errors) {
        return vec![backtrace::panic_frame(collector.config, location)];
    }
    match collector.ready.tools.get(&note.tool) {
        Some(invocation) if was_signalled(note) => {
            let tool = CrashedTool::new(&note.tool, invocation, collector.config, collector.ready);
            collector.symbolizer.frames(&errors, &tool)
        }
        _ => Vec::new(),
    }
}
