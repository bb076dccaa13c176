//! Turns what a finished script left in its folder into an outcome.

use std::collections::{BTreeMap, BTreeSet};
use std::fs;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, ensure};

use super::mask::Masker;
use super::scratch::CaseFolder;
use super::script::LINES;
use super::stack::{self, Whereabouts};
use super::stand_in::UNCHECKED;
use super::step_files::{SYSTEM_CALLS, StepFiles, StepNote};
use super::{Executor, LARGEST_OUTPUT, order};
use crate::cases::{Case, Script};

use crate::diagnose::{crash, failure, obstacle};
use crate::finding::Kind;
use crate::launch::elf::Program;
use crate::prepare::Ready;
use crate::record::{Blobs, Digest, Exit, Frame, Observation, Obstacle, Outcome, Step, TestResult, transcript};
use crate::system::files::{read, text_of};
use crate::text::is_binary;

pub struct Collector<'a> {
    pub folder: &'a CaseFolder<'a>,
    pub case: &'a Case<'a>,
    pub script: &'a Script,
    pub masker: Masker<'a>,
    pub executor: &'a Executor<'a>,
    pub ready: &'a Ready<'a>,
    pub has_shell: bool,
}

impl Collector<'_> {
    /// `exit` is `None` if the script reached its time limit.
    pub fn outcome(&self, exit: Option<Exit>) -> Result<Outcome> {
        let notes = StepFiles::read_all(&self.folder.path)?;
        let crashed = notes.iter().any(|(_, note)| matches!(note.exit, Some(Exit::Signal(_))));
        let own = |name: &str| read_output(&self.folder.path.join(name));
        let line = match self.has_shell {
            true => String::from_utf8_lossy(&own(LINES)?).lines().next_back().and_then(|line| line.parse().ok()),
            false => self.script.lines.first().map(|line| line.number),
        };
        let last = self.script.lines.iter().find(|candidate| Some(candidate.number) == line);
        let observed = Observation {
            exit,
            line: line.unwrap_or(0),
            command: self.masker.word(last.map_or("", |last| &last.command)),
            stdout: self.executor.store.put(&self.masker.compared(own("stdout")?, crashed))?,
            stderr: self.executor.store.put(&self.masker.paths(own("stderr")?))?,
            steps: self.steps(&notes, crashed)?,
            files: if exit.is_some() { self.files(&notes, crashed)? } else { BTreeMap::new() },
        };
        let obstacle = match line {
            None if exit.is_some() => Some(harness(format!(
                "the shell did not reach the first command: {}",
                self.executor.store.text(observed.stderr)?.trim()
            ))),
            _ => self.obstacle(&notes, &observed)?,
        };
        // A tool that fails, or hangs, fails its test whatever FileCheck would have said.
        let is_decided = exit.is_none() || obstacle.is_some() || failure::culprit(&observed).is_some();
        let unchecked = fs::read_to_string(self.folder.path.join(UNCHECKED)).ok().filter(|_| !is_decided);
        let result = match (exit, self.script.expects_failure) {
            _ if unchecked.is_some() => TestResult::NotRun,
            _ if obstacle.is_some() => TestResult::Error,
            (None, _) => TestResult::Timeout,
            (Some(Exit::SUCCESS), false) => TestResult::Pass,
            (Some(Exit::SUCCESS), true) => TestResult::Xpass,
            (Some(_), false) => TestResult::Fail,
            (Some(_), true) => TestResult::Xfail,
        };
        let sha256 = if obstacle.is_some() {
            None
        } else {
            Some(Digest::of(&transcript(result, &observed, self.executor.store)?))
        };
        let warm = self.warm_tools(&notes);
        let pass = self.case.pass().filter(|_| result == TestResult::Fail);
        Ok(Outcome {
            rejection: pass.map_or(Ok(None), |pass| failure::rejection(&observed, pass, self.executor.store))?,
            sha256,
            observation: Some(observed),
            obstacle,
            unchecked,
            warm,
            ..Outcome::without_running(result)
        })
    }

    fn warm_tools(&self, notes: &[(StepFiles, StepNote)]) -> Vec<String> {
        for (_, note) in notes {
            note.declined.iter().for_each(|declined| self.executor.warmth.declined(&note.tool, declined));
        }
        let warm: BTreeSet<&String> =
            notes.iter().filter(|(_, note)| note.is_warm).map(|(_, note)| &note.tool).collect();
        warm.into_iter().cloned().collect()
    }

    /// What, if anything, makes the script's status meaningless.
    fn obstacle(&self, notes: &[(StepFiles, StepNote)], observed: &Observation) -> Result<Option<Obstacle>> {
        let marker = |name| fs::read_to_string(self.folder.path.join(name)).ok();
        if let Some(problem) = marker("broken") {
            return Ok(Some(harness(problem)));
        }
        if let Some(missing) = marker("missing") {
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

    fn steps(&self, notes: &[(StepFiles, StepNote)], crashed: bool) -> Result<Vec<Step>> {
        let ranks = order::ranks(&notes.iter().map(|(_, note)| note).collect::<Vec<_>>(), self.script);
        let mut steps = Vec::new();
        for ((files, note), (rank, expects)) in notes.iter().zip(ranks) {
            let compared =
                |name| self.executor.store.put(&self.masker.compared(read_output(&files.path(name))?, crashed));
            let errors = read_output(&files.path(if note.merged { "stdout" } else { "stderr" }))?;
            let step = Step {
                line: note.line,
                tool: note.tool.clone(),
                args: note.args.iter().map(|arg| self.masker.name(arg)).collect(),
                expects,
                exit: note.exit,
                frames: self.frames(note, &errors),
                stdin: compared("stdin")?,
                stdout: compared("stdout")?,
                stderr: self.executor.store.put(&if is_binary(&errors) {
                    errors
                } else {
                    self.masker.paths(errors)
                })?,
            };
            steps.push((rank, step));
        }
        steps.sort_by_cached_key(|(rank, step)| (*rank, step.command(), step.stdin, step.stdout, step.exit));
        Ok(steps.into_iter().map(|(_, step)| step).collect())
    }

    fn frames(&self, note: &StepNote, errors: &[u8]) -> Vec<Frame> {
        if note.exit != Some(Exit::SUCCESS)
            && let Some((place, _)) = crash::panic_in(note.exit, &String::from_utf8_lossy(errors))
        {
            return vec![stack::of_panic(self.executor.config, place)];
        }
        let Some(invocation) = self.ready.tools.get(&note.tool).filter(|_| matches!(note.exit, Some(Exit::Signal(_))))
        else {
            return Vec::new();
        };
        let (places, sources) = (&self.ready.places, stack::source_folders(self.executor.config, self.ready));
        let at = Whereabouts {
            invocation,
            tool: &note.tool,
            sysroot: &places.sysroot,
            build: places.build.as_deref(),
            sources,
        };
        self.executor.symbolizer.frames(&String::from_utf8_lossy(errors), &at)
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

    fn files(&self, notes: &[(StepFiles, StepNote)], crashed: bool) -> Result<BTreeMap<String, Digest>> {
        let (work, current) = (self.folder.work(), self.folder.current());
        let mut files = BTreeMap::new();
        // Host programs litter TMPDIR, so there only what a tool was pointed at counts.
        let temporary = self.folder.path.join("tmp");
        let mut notes: Vec<&StepNote> = notes.iter().map(|(_, note)| note).collect();
        notes.sort_by_cached_key(|note| {
            (note.line, &note.tool, note.args.iter().map(|arg| self.masker.name(arg)).collect::<Vec<_>>())
        });
        let prefix = text_of(&temporary.join(""));
        let named =
            notes.iter().flat_map(|note| &note.args).filter_map(|arg| Some(PathBuf::from(&arg[arg.find(&prefix)?..])));
        let named: indexmap::IndexSet<PathBuf> = named.filter(|path| path.exists()).collect();
        let roots = [work, self.folder.path.join("home")].into_iter().chain(named);
        for entry in roots.flat_map(|root| walkdir::WalkDir::new(root).sort_by(|a, b| a.file_name().cmp(b.file_name())))
        {
            let entry = entry.context("cannot list the files that the case wrote")?;
            let path = entry.path();
            let contents = if entry.path_is_symlink() {
                format!("a link to {}\n", fs::read_link(path)?.display()).into_bytes()
            } else if entry.file_type().is_file() && !self.folder.is_untouched_input(path) {
                read_output(path)?
            } else {
                continue;
            };
            let mut name = match path.strip_prefix(&current) {
                Ok(below) => self.masker.name(&text_of(below)),
                Err(_) if path.starts_with(&temporary) => "<temporary>".to_owned(),
                Err(_) => format!("<scratch>/{}", path.strip_prefix(&self.folder.path)?.display()),
            };
            // Temporary names, and names that are not UTF-8, can read the same.
            while files.contains_key(&name) {
                name.push('\'');
            }
            files.insert(name, self.executor.store.put(&self.masker.compared(contents, crashed))?);
        }
        Ok(files)
    }
}

fn harness(message: String) -> Obstacle {
    Obstacle::new(Kind::Harness, message)
}

/// A stream that was never opened is empty.
fn read_output(path: &Path) -> Result<Vec<u8>> {
    let Ok(file) = fs::metadata(path) else { return Ok(Vec::new()) };
    let name = path.file_name().unwrap_or_default().display();
    ensure!(file.len() < LARGEST_OUTPUT, "the case wrote more than {} GiB to {name}", LARGEST_OUTPUT >> 30);
    read(path)
}
