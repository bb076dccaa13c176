//! The obstacles that only observing shows. Each means that something other than the target's own
//! programs gave the case its result.

use super::Collector;
use super::activity::name_of;
use crate::base::limits::{self, MOST_NOTED_PATHS};
use crate::base::system::files::text_of;
use crate::engine::execute::step_files::RecordedStep;
use crate::model::kind::Kind;
use crate::model::record::{Obstacle, Side};
use crate::toolchain::launch::request::StepId;
use crate::toolchain::observe::Fault;

pub fn first(collector: &Collector<'_>, steps: &[RecordedStep]) -> Option<Obstacle> {
    let obstacles = collector.facts.faults.iter();
    // Steps' ids differ from run to run, and every run should report the same one.
    obstacles
        .map(|fault| describe(collector, steps, fault))
        .min_by_key(|obstacle| obstacle.message.clone())
}

fn describe(collector: &Collector<'_>, steps: &[RecordedStep], fault: &Fault) -> Obstacle {
    let (kind, message, fix) = match fault {
        Fault::HostsCopy {
            step,
            name,
            used,
            own,
        } => {
            let own = collector.ready.places.abbreviate(&text_of(own));
            let message = format!(
                "{} ran the host's `{name}` ({}), although the target has its own",
                starter(steps, *step),
                name_of(collector, used),
            );
            let fix = format!("list `{name}: \"{own}\"` under `tools:`, and call it by that name");
            (Kind::Configuration, message, Some(fix))
        }
        Fault::CannotStart {
            step,
            program,
            reason,
        } => {
            let (starter, program) = (starter(steps, *step), name_of(collector, program));
            let message = format!("{starter} could not start {program}: {reason}");
            (Kind::Emulator, message, None)
        }
        Fault::CannotCopy { path, reason } => {
            let message = format!("cannot copy {}: {reason}", name_of(collector, path));
            (Kind::Harness, message, None)
        }
        Fault::TooManyPaths => {
            let most = limits::number(MOST_NOTED_PATHS);
            let message = format!("it used more than {most} paths; split it, or stop its loop");
            (Kind::Harness, message, None)
        }
        Fault::Deadlock { path } => {
            let message = format!(
                "it and another case each waited for a file that the other had written, here {}",
                name_of(collector, path)
            );
            let fix = "have each case write below its own `%t` or TMPDIR, or pass `--jobs 1`";
            (Kind::Configuration, message, Some(fix.to_owned()))
        }
    };
    Obstacle {
        fix,
        ..Obstacle::new(kind, message)
    }
}

fn starter(steps: &[RecordedStep], step: Option<StepId>) -> String {
    match steps
        .iter()
        .find(|recorded| Some(recorded.files.id) == step)
    {
        Some(recorded) => format!("`{}`", recorded.note.tool),
        None => "the script".to_owned(),
    }
}

/// On an emulated target, a tool that is a script has to start some program of the target.
pub fn ran_only_on_host(collector: &Collector<'_>, steps: &[RecordedStep]) -> Option<Obstacle> {
    let ready = collector.ready;
    ready.target.qemu.as_ref()?;
    let is_script = |tool: &str| ready.tools.get(tool).is_some_and(|tool| !tool.is_emulated);
    let reached_target = |step: &RecordedStep| {
        let facts = collector.facts.steps.get(&step.files.id);
        facts.is_some_and(|facts| {
            facts
                .started
                .iter()
                .any(|program| program.side == Side::Target)
        })
    };
    let tool = steps
        .iter()
        .filter(|step| is_script(&step.note.tool) && !reached_target(step))
        .map(|step| &step.note.tool)
        .min()?;
    let message =
        format!("`{tool}` is a script, and was not seen to start any program of the target");
    let fix =
        "add its interpreter to `packages:`, or have it start the target's build of the compiler";
    Some(Obstacle {
        fix: Some(fix.to_owned()),
        ..Obstacle::new(Kind::Configuration, message)
    })
}
