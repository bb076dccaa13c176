//! What makes a script's status meaningless, so that `not` and XFAIL must not make a pass of it.

use std::fs;

use anyhow::Result;
use nix::libc::{SIGKILL, SIGTERM, SIGXFSZ};

use super::collect::Collector;
use super::step_files::{SYSTEM_CALLS, StepFiles, StepNote};
use super::trampoline;
use crate::analysis::diagnose::obstacle;
use crate::base::limits::{self, LARGEST_FILE};
use crate::base::system::files::{is_disk_full, read};
use crate::model::kind::Kind;
use crate::model::record::{Blobs, Exit, Expects, Observation, Obstacle};
use crate::toolchain::launch::elf::Program;

/// With less than this free, a write may have failed unnoticed.
const LEAST_ROOM: u64 = 64 << 10;

impl Collector<'_> {
    pub fn obstacle(
        &self,
        notes: &[(StepFiles, StepNote)],
        observed: &Observation,
    ) -> Result<Option<Obstacle>> {
        if let Some(found) = self.lack_of_room(notes, observed)? {
            return Ok(Some(found));
        }
        if let Some(problem) = trampoline::breakdown(&self.folder.path) {
            return Ok(Some(harness(problem)));
        }
        if let Ok(missing) = fs::read_to_string(self.folder.path.join("missing")) {
            let name = self.masker.word(missing.lines().min().unwrap_or(""));
            let message = format!("`{name}` is neither a tool under test nor a program on PATH");
            return Ok(Some(Obstacle {
                name: Some(name),
                ..Obstacle::new(Kind::Dependency, message)
            }));
        }
        if let Some(message) = notes
            .iter()
            .filter_map(|(_, note)| Some(format!("`{}`: {}", note.tool, note.problem.as_ref()?)))
            .min()
        {
            let kind = if message.contains("cannot start") {
                Kind::Emulator
            } else {
                Kind::Harness
            };
            return Ok(Some(Obstacle::new(kind, message)));
        }
        if let Some(found) = notes
            .iter()
            .find_map(|(files, note)| self.refused_exec(files, note))
        {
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
            obstacle::Circumstances {
                expects_failure: self.script.expects_failure,
                is_emulated: self.ready.target.qemu.is_some(),
            },
            self.executor.store,
        )? {
            return Ok(Some(found));
        }
        if let Some(found) =
            obstacle::missing_dependency(observed, self.ready.audience, self.executor.store)?
        {
            return Ok(Some(found));
        }
        let tested_nothing = self.case.is_pipeline()
            && observed.steps.is_empty()
            && observed.exit == Some(Exit::SUCCESS);
        let message =
            "the pipeline ran none of the programs under `tools:`; call them by their names alone"
                .to_owned();
        Ok(tested_nothing.then_some(Obstacle::new(Kind::Configuration, message)))
    }

    /// The kernel also refuses a script without `#!`, which its caller then hands to a shell.
    fn refused_exec(&self, files: &StepFiles, note: &StepNote) -> Option<Obstacle> {
        let log = fs::read(files.path(SYSTEM_CALLS)).ok()?;
        let is_script = |path: &str| {
            Program::read(&self.folder.current().join(path))
                .is_ok_and(|program| program.kind.is_none())
        };
        let program = obstacle::refused_execs(&String::from_utf8_lossy(&log))
            .into_iter()
            .find(|path| !is_script(path))?;
        Some(obstacle::cannot_exec(
            &note.tool,
            &self.masker.word(&program),
        ))
    }

    fn lack_of_room(
        &self,
        notes: &[(StepFiles, StepNote)],
        observed: &Observation,
    ) -> Result<Option<Obstacle>> {
        let complaint = pattern!(
            regex::bytes::Regex,
            "No space left on device|Disk quota exceeded"
        );
        let mut problems = notes.iter().filter_map(|(_, note)| note.problem.as_ref());
        let mut has_complained = problems.any(|problem| complaint.is_match(problem.as_bytes()));
        let failed = observed
            .steps
            .iter()
            .filter(|step| step.exit != Some(Exit::SUCCESS))
            .map(|step| step.stderr);
        for errors in failed.chain([observed.stderr]) {
            has_complained |= complaint.is_match(&self.executor.store.get(errors)?);
        }
        // A test may ask for that error, and a diagnostic may quote the input.
        let is_meant = || {
            self.script
                .lines
                .iter()
                .any(|line| line.command.contains("/dev/full"))
                || read(&self.executor.config.root.join(&self.case.file))
                    .is_ok_and(|own| complaint.is_match(&own))
        };
        let is_full =
            is_disk_full(&self.folder.path, LEAST_ROOM) || (has_complained && !is_meant());
        let fix = Some("free some space, or set TMPDIR to a folder on another disk".into());
        Ok(is_full.then(|| Obstacle {
            fix,
            ..harness("the disk was full while it ran".into())
        }))
    }

    fn killed_from_outside(&self, observed: &Observation) -> Option<Obstacle> {
        const KILLED: &str = "was killed, as happens when memory runs out";
        // A shell gives the death of its child as a status.
        let is_killed = |exit| exit == Exit::Signal(SIGKILL) || exit == Exit::Code(128 + SIGKILL);
        let of_a_step = observed.steps.iter().find_map(|step| {
            let is_excused = self.script.expects_failure || step.expects == Expects::Crash;
            let problem = match step.exit? {
                Exit::Signal(SIGXFSZ) => {
                    format!("wrote more than {} to a file", limits::size(LARGEST_FILE))
                }
                Exit::Signal(SIGTERM) if is_excused => {
                    "was ended by SIGTERM, which is no crash".into()
                }
                exit if is_killed(exit) => KILLED.into(),
                _ => return None,
            };
            Some(format!("`{}` {problem}", step.tool))
        });
        of_a_step
            .or(observed
                .exit
                .is_some_and(is_killed)
                .then(|| format!("a command {KILLED}")))
            .map(harness)
    }
}

pub fn harness(message: String) -> Obstacle {
    Obstacle::new(Kind::Harness, message)
}
