//! Single runs for an investigation: a case's step as it really was, and scripts in a case's surroundings.

use std::path::Path;
use std::time::Duration;

use anyhow::{Context, Result};

use super::mask::Masker;
use super::step_files::StepFiles;
use super::{Executor, Job, Repeats, Trial, Warmth, shake};
use crate::base::digest::Digest;
use crate::base::system::files::{relative, text_of};
use crate::base::system::process::supervise;
use crate::engine::cases::{Plan, Script, WORK_FOLDER};
use crate::model::record::{Outcome, Step};
use crate::store::cache::Cache;

/// A step without any masking.
pub struct Captured {
    /// With paths into the case's folder made relative.
    pub args: Vec<String>,
    pub stdin: Vec<u8>,
    /// The script sent both of its streams to one place.
    pub is_merged: bool,
    /// The files that were in the case's folder, as seen from where the script starts.
    pub files: Vec<(String, Vec<u8>)>,
}

fn job(case: usize, target: usize, trial: Trial) -> Job {
    Job {
        case,
        target,
        trial,
        not_before: None,
        least_limit: Duration::ZERO,
    }
}

impl Executor<'_> {
    /// Lets `Trial::First` start `tools` warm, however few cases there are.
    pub fn warm_up<'t>(&mut self, cache: &Cache, tools: impl Iterator<Item = &'t str>) {
        let repeats = Repeats {
            count: None,
            shake: false,
            is_cold: false,
        };
        self.warmth = Warmth::for_uses(
            self,
            repeats,
            cache,
            tools.map(|tool| (tool, usize::MAX)).collect(),
        );
    }

    /// Makes `Trial::Shaken` possible on `target`.
    pub fn prepare_to_shake(&mut self, cache: &Cache, target: usize) -> Result<()> {
        if !self.kits.contains_key(&target) {
            let link = self.scratch.path(&format!("shake-{target}"));
            self.kits.insert(
                target,
                shake::Kit::provide(cache, &self.targets[target], &link)?,
            );
        }
        Ok(())
    }

    pub fn script_of(&self, case: usize, target: usize) -> Option<Script> {
        let ready = &self.targets[target];
        match self.cases[case].plan(ready.target, &ready.features, &ready.places) {
            Plan::Run(script) => Some(script),
            _ => None,
        }
    }

    pub fn probe(
        &self,
        case: usize,
        target: usize,
        trial: Trial,
        script: &Script,
        limit: Duration,
    ) -> Result<Outcome> {
        self.run_script(job(case, target, trial), script, limit)
    }

    /// Runs the case as far as `step`'s line, so that no later line can change the files that it read.
    pub fn capture(
        &self,
        case: usize,
        target: usize,
        step: &Step,
        limit: Duration,
    ) -> Result<Captured> {
        let mut script = self
            .script_of(case, target)
            .context("the case does not run on this target")?;
        let reached = script
            .lines
            .iter()
            .position(|line| line.number == step.line);
        script
            .lines
            .truncate(reached.map_or(usize::MAX, |index| index + 1));
        let (ready, tools) = (
            &self.targets[target],
            self.tools_for(job(case, target, Trial::Again)),
        );
        let folder = self.scratch.case_folder(
            &self.config.root,
            &self.cases[case],
            &script,
            &tools,
            false,
        )?;
        supervise(&mut folder.shell(&script, ready)?, Some(limit))?;

        let masker = Masker::new(self.config, ready, &folder.path, &script);
        let mut steps = StepFiles::read_all(&folder.path)?;
        steps.retain(|(_, note)| {
            let args = note.args.iter().map(|arg| masker.name(arg));
            (note.line, &note.tool) == (step.line, &step.tool) && args.eq(step.args.iter().cloned())
        });
        let stdin_of = |files: &StepFiles| std::fs::read(files.path("stdin")).unwrap_or_default();
        // One line may hold the same command twice.
        let is_fed_alike =
            |files| Digest::of(&masker.compared(stdin_of(files), false)) == step.stdin;
        let found = steps
            .iter()
            .find(|(files, _)| is_fed_alike(files))
            .or(steps.first());
        let (files, note) = found.context("the step did not run when the case was run again")?;

        let (work, current) = (folder.work(), folder.current());
        let up = text_of(&Path::new(".").join(relative(&work, &current)));
        let local = |arg: &String| {
            arg.replace(&text_of(&work), WORK_FOLDER)
                .replace(WORK_FOLDER, up.trim_end_matches('/'))
        };
        let present = walkdir::WalkDir::new(&work)
            .sort_by_file_name()
            .into_iter()
            .flatten();
        let copy = |entry: walkdir::DirEntry| {
            Some((
                text_of(&relative(entry.path(), &current)),
                std::fs::read(entry.path()).ok()?,
            ))
        };
        Ok(Captured {
            args: note.args.iter().map(local).collect(),
            stdin: stdin_of(files),
            is_merged: note.merged,
            files: present
                .filter(|entry| entry.file_type().is_file())
                .filter_map(copy)
                .collect(),
        })
    }
}
