//! The obstacle of a step that started a program, or loaded a library, which a build made and which
//! was not compiled for the step's target.

use std::path::{Path, PathBuf};

use super::Collector;
use super::activity::name_of;
use crate::engine::execute::step_files::RecordedStep;
use crate::model::kind::Kind;
use crate::model::lit_helpers::is_meant_for_host;
use crate::model::record::Obstacle;
use crate::toolchain::build::Usage;
use crate::toolchain::observe::StepFacts;

pub fn find(collector: &Collector<'_>, steps: &[RecordedStep]) -> Option<Obstacle> {
    let Collector {
        config,
        case,
        folder,
        world,
        ..
    } = *collector;
    let unfit = &collector.ready.built.as_ref()?.unfit;
    let build = world.build.as_deref()?;
    let originals = folder
        .scene(config, world, case, collector.script)
        .originals;
    // A copy in the case's folder has lost its original's age, and may be gone by now.
    let file_behind = |path: &Path| -> PathBuf {
        match originals
            .as_ref()
            .and_then(|originals| originals.original_of(path))
        {
            Some(original) if folder.is_untouched_input(path) || !path.exists() => original,
            _ => path.to_owned(),
        }
    };
    let input = world.project.join(&case.file);

    let mut found = Vec::new();
    for step in steps {
        let facts = collector.facts.steps.get(&step.files.id);
        for (path, usage) in facts.into_iter().flat_map(used_files) {
            let file = file_behind(path);
            // A library that is the case's input is data.
            if usage == Usage::Read && file == input {
                continue;
            }
            if let Some(flaw) = unfit.flaw(&file, usage, build) {
                let (tool, name) = (&step.note.tool, name_of(collector, path));
                let message = format!("`{tool}` used {name}, which {}", flaw.complaint);
                found.push(Obstacle {
                    fix: Some(flaw.fix.clone()),
                    ..Obstacle::new(Kind::Build, message)
                });
            }
        }
    }
    // The steps are in no particular order, and every run should report the same one.
    found
        .into_iter()
        .min_by_key(|obstacle| obstacle.message.clone())
}

fn used_files(facts: &StepFacts) -> impl Iterator<Item = (&Path, Usage)> {
    let started = facts.started.iter();
    let started = started
        .filter(|program| !is_meant_for_host(program.name.as_ref()))
        .map(|program| (program.path.as_path(), Usage::Started));
    started.chain(facts.read.iter().map(|path| (path.as_path(), Usage::Read)))
}
