//! What makes a script's status meaningless, so that `not` and XFAIL must not make a pass of it.

use std::fs;

use anyhow::Result;
use nix::libc::{SIGKILL, SIGXFSZ};

use super::collect::Collector;
use super::step_files::{SYSTEM_CALLS, StepFiles, StepNote};
use super::trampoline;
use crate::diagnose::obstacle;
use crate::finding::Kind;
use crate::launch::elf::Program;
use crate::limits::{self, LARGEST_FILE};
use crate::record::{Blobs, Exit, Observation, Obstacle};
use crate::system::files::is_disk_full;

/// With less than this free, a write may have failed unnoticed.
const LEAST_ROOM: u64 = 64 << 10;

impl Collector<'_> {
    pub fn obstacle(&self, notes: &[(StepFiles, StepNote)], observed: &Observation) -> Result<Option<Obstacle>> {
        if let Some(found) = self.lack_of_room(notes, observed)? {
            return Ok(Some(found));
        }
        if let Some(problem) = trampoline::breakdown(&self.folder.path) {
            return Ok(Some(harness(problem)));
        }
        if let Ok(missing) = fs::read_to_string(self.folder.path.join("missing")) {
            let name = self.masker.word(missing.lines().min().unwrap_or(""));
            let message = format!("`{name}` is neither a tool under test nor a program on PATH");
            return Ok(Some(Obstacle { name: Some(name), ..Obstacle::new(Kind::Dependency, message) }));
        }
        if let Some(message) =
            notes.iter().filter_map(|(_, note)| Some(format!("`{}`: {}", note.tool, note.problem.as_ref()?))).min()
        {
            let kind = if message.contains("cannot start") { Kind::Emulator } else { Kind::Harness };
            return Ok(Some(Obstacle::new(kind, message)));
        }
        if let Some(found) = notes.iter().find_map(|(files, note)| self.refused_exec(files, note)) {
            return Ok(Some(found));
        }
        if observed.exit.is_none() {
            return Ok(None);
        }
        if let Some(step) = observed.steps.iter().find(|step| step.exit.is_none()) {
            return Ok(Some(harness(format!(
                "`{}` was killed, or still running when the script ended; `wait` for it",
                step.tool
            ))));
        }
        if let Some(found) = self.killed_from_outside(observed) {
            return Ok(Some(found));
        }
        if let Some(found) = obstacle::find(
            observed,
            self.script.expects_failure,
            self.ready.target.qemu.is_some(),
            self.executor.store,
        )? {
            return Ok(Some(found));
        }
        if let Some(found) = obstacle::missing_dependency(observed, self.ready.audience, self.executor.store)? {
            return Ok(Some(found));
        }
        let tested_nothing =
            self.case.is_pipeline() && observed.steps.is_empty() && observed.exit == Some(Exit::SUCCESS);
        let message = "the pipeline ran none of the programs under `tools:`; call them by their names alone".to_owned();
        Ok(tested_nothing.then_some(Obstacle::new(Kind::Configuration, message)))
    }

    /// The kernel also refuses a script without `#!`, which its caller then hands to a shell.
    fn refused_exec(&self, files: &StepFiles, note: &StepNote) -> Option<Obstacle> {
        let log = fs::read(files.path(SYSTEM_CALLS)).ok()?;
        let is_script =
            |path: &str| Program::read(&self.folder.current().join(path)).is_ok_and(|program| program.kind.is_none());
        let program =
            obstacle::refused_execs(&String::from_utf8_lossy(&log)).into_iter().find(|path| !is_script(path))?;
        Some(obstacle::cannot_exec(&note.tool, &self.masker.word(&program)))
    }

    fn lack_of_room(&self, notes: &[(StepFiles, StepNote)], observed: &Observation) -> Result<Option<Obstacle>> {
        // A test may ask for that error.
        let is_meant = self.script.lines.iter().any(|line| line.command.contains("/dev/full"));
        let failed = observed.steps.iter().filter(|step| step.exit != Some(Exit::SUCCESS)).map(|step| step.stderr);
        let complaint = pattern!(regex::bytes::Regex, "No space left on device|Disk quota exceeded");
        let mut problems = notes.iter().filter_map(|(_, note)| note.problem.as_ref()).filter(|_| !is_meant);
        let mut is_full = is_disk_full(&self.folder.path, LEAST_ROOM)
            || problems.any(|problem| complaint.is_match(problem.as_bytes()));
        for errors in failed.chain([observed.stderr]).filter(|_| !is_meant) {
            is_full |= complaint.is_match(&self.executor.store.get(errors)?);
        }
        let fix = Some("free some space, or set TMPDIR to a folder on another disk".into());
        Ok(is_full.then(|| Obstacle { fix, ..harness("the disk was full while it ran".into()) }))
    }

    /// Where it fails the case anyway, it is reported as the tool's failure.
    fn killed_from_outside(&self, observed: &Observation) -> Option<Obstacle> {
        let is_excused = self.script.expects_failure || observed.exit == Some(Exit::SUCCESS);
        observed.steps.iter().find_map(|step| {
            let problem = match step.exit? {
                Exit::Signal(SIGXFSZ) => format!("wrote more than {} to a file", limits::size(LARGEST_FILE)),
                Exit::Signal(SIGKILL) if is_excused => "was killed, as happens when memory runs out".into(),
                _ => return None,
            };
            Some(harness(format!("`{}` {problem}", step.tool)))
        })
    }
}

pub fn harness(message: String) -> Obstacle {
    Obstacle::new(Kind::Harness, message)
}
