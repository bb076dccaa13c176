//! Turns what a finished script left in its folder into an outcome.

use std::collections::{BTreeMap, BTreeSet, HashMap};
use std::fs;
use std::os::unix::fs::FileExt;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, ensure};

use super::hindrance::harness;
use super::mask::Masker;
use super::scratch::CaseFolder;
use super::script::LINES;
use super::stack::{self, Whereabouts};
use super::stand_in::UNCHECKED;
use super::step_files::{StepFiles, StepNote};
use super::{Executor, order};
use crate::analysis::diagnose::{crash, failure};
use crate::base::digest::Digest;
use crate::base::limits::{self, LARGEST_FILE, LARGEST_SHOWN, MOST_STEPS, MOST_WRITTEN_FILES};
use crate::base::system::files::{read, text_of};
use crate::base::text::is_binary;
use crate::engine::cases::{Case, Script};
use crate::engine::prepare::Ready;
use crate::model::record::{
    Blobs, Exit, Frame, Observation, Outcome, Step, TestResult, transcript,
};

/// Nothing of it is compared, and a loop may have started any number.
const STEPS_OF_A_TIMEOUT: usize = 100;
/// Files that read the same get one more `'` each, and from here on a number.
const MOST_PRIMES: usize = 1000;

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
        let mut notes = StepFiles::read_all(&self.folder.path)?;
        ensure!(
            notes.len() <= MOST_STEPS || exit.is_none(),
            "it started more than {} steps; split it",
            limits::number(MOST_STEPS)
        );
        if exit.is_none() && notes.len() > STEPS_OF_A_TIMEOUT {
            notes.sort_by_key(|(_, note)| note.exit.is_some());
            notes.truncate(STEPS_OF_A_TIMEOUT);
        }
        let is_compared = exit.is_some() && notes.iter().all(|(_, note)| note.problem.is_none());
        let read_compared = if is_compared { read_output } else { read_shown };
        let crashed = notes
            .iter()
            .any(|(_, note)| matches!(note.exit, Some(Exit::Signal(_))));
        let own = |name: &str| self.folder.path.join(name);
        let line = match self.has_shell {
            true => String::from_utf8_lossy(&read_output(&own(LINES))?)
                .lines()
                .next_back()
                .and_then(|line| line.parse().ok()),
            false => self.script.lines.first().map(|line| line.number),
        };
        let last = self
            .script
            .lines
            .iter()
            .find(|candidate| Some(candidate.number) == line);
        let observed = Observation {
            exit,
            line: line.unwrap_or(0),
            command: self.masker.word(last.map_or("", |last| &last.command)),
            stdout: self.executor.store.put(
                &self
                    .masker
                    .compared(read_compared(&own("stdout"))?, crashed),
            )?,
            stderr: self
                .executor
                .store
                .put(&self.masker.paths(read_shown(&own("stderr"))?))?,
            steps: self.steps(&notes, crashed, read_compared)?,
            files: if exit.is_some() {
                self.files(&notes, crashed)?
            } else {
                BTreeMap::new()
            },
        };
        let obstacle = match line {
            None if exit.is_some() => Some(harness(format!(
                "the shell did not reach the first command: {}",
                self.executor.store.text(observed.stderr)?.trim()
            ))),
            _ => self.obstacle(&notes, &observed)?,
        };
        // A tool that fails, or hangs, fails its test whatever FileCheck would have said.
        let is_decided =
            exit.is_none() || obstacle.is_some() || failure::culprit(&observed).is_some();
        let unchecked = fs::read_to_string(self.folder.path.join(UNCHECKED))
            .ok()
            .filter(|_| !is_decided);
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
            Some(transcript::hash(result, &observed, self.executor.store)?)
        };
        let warm = self.warm_tools(&notes);
        let pass = self.case.pass().filter(|_| result == TestResult::Fail);
        Ok(Outcome {
            rejection: pass.map_or(Ok(None), |pass| {
                failure::rejection(&observed, pass, self.executor.store)
            })?,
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
            note.declined
                .iter()
                .for_each(|declined| self.executor.warmth.declined(&note.tool, declined));
        }
        let warm: BTreeSet<&String> = notes
            .iter()
            .filter(|(_, note)| note.is_warm)
            .map(|(_, note)| &note.tool)
            .collect();
        warm.into_iter().cloned().collect()
    }

    fn steps(
        &self,
        notes: &[(StepFiles, StepNote)],
        crashed: bool,
        read_compared: fn(&Path) -> Result<Vec<u8>>,
    ) -> Result<Vec<Step>> {
        let ranks = order::ranks(
            &notes.iter().map(|(_, note)| note).collect::<Vec<_>>(),
            self.script,
        );
        let mut steps = Vec::new();
        for ((files, note), (rank, expects)) in notes.iter().zip(ranks) {
            let compared = |name| {
                self.executor.store.put(
                    &self
                        .masker
                        .compared(read_compared(&files.path(name))?, crashed),
                )
            };
            let errors = read_shown(&files.path(if note.merged { "stdout" } else { "stderr" }))?;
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
        steps.sort_by_cached_key(|(rank, step)| {
            (*rank, step.command(), step.stdin, step.stdout, step.exit)
        });
        Ok(steps.into_iter().map(|(_, step)| step).collect())
    }

    fn frames(&self, note: &StepNote, errors: &[u8]) -> Vec<Frame> {
        if note.exit != Some(Exit::SUCCESS)
            && let Some((place, _)) = crash::panic_in(note.exit, &String::from_utf8_lossy(errors))
        {
            return vec![stack::of_panic(self.executor.config, place)];
        }
        let Some(invocation) = self
            .ready
            .tools
            .get(&note.tool)
            .filter(|_| matches!(note.exit, Some(Exit::Signal(_))))
        else {
            return Vec::new();
        };
        let (places, sources) = (
            &self.ready.places,
            stack::source_folders(self.executor.config, self.ready),
        );
        let at = Whereabouts {
            invocation,
            tool: &note.tool,
            sysroot: &places.sysroot,
            build: places.build.as_deref(),
            sources,
        };
        self.executor
            .symbolizer
            .frames(&String::from_utf8_lossy(errors), &at)
    }

    fn files(
        &self,
        notes: &[(StepFiles, StepNote)],
        crashed: bool,
    ) -> Result<BTreeMap<String, Digest>> {
        let (work, current) = (self.folder.work(), self.folder.current());
        let (mut files, mut namesakes) = (BTreeMap::new(), HashMap::<String, usize>::new());
        // Host programs litter TMPDIR, so there only what a tool was pointed at counts.
        let temporary = self.folder.path.join("tmp");
        let mut notes: Vec<&StepNote> = notes.iter().map(|(_, note)| note).collect();
        notes.sort_by_cached_key(|note| {
            (
                note.line,
                &note.tool,
                note.args
                    .iter()
                    .map(|arg| self.masker.name(arg))
                    .collect::<Vec<_>>(),
            )
        });
        let prefix = text_of(&temporary.join(""));
        let named = notes
            .iter()
            .flat_map(|note| &note.args)
            .filter_map(|arg| Some(PathBuf::from(&arg[arg.find(&prefix)?..])));
        let named: indexmap::IndexSet<PathBuf> = named.filter(|path| path.exists()).collect();
        let roots = [work, self.folder.path.join("home")]
            .into_iter()
            .chain(named);
        for entry in roots.flat_map(|root| {
            walkdir::WalkDir::new(root).sort_by(|a, b| a.file_name().cmp(b.file_name()))
        }) {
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
                Err(_) => format!(
                    "<scratch>/{}",
                    path.strip_prefix(&self.folder.path)?.display()
                ),
            };
            // Temporary names, and names that are not UTF-8, can read the same.
            let earlier = namesakes.entry(name.clone()).or_default();
            *earlier += 1;
            match *earlier - 1 {
                few @ ..MOST_PRIMES => name += &"'".repeat(few),
                many => name += &format!("'{many}"),
            }
            while files.contains_key(&name) {
                name.push('\'');
            }
            ensure!(
                files.len() < MOST_WRITTEN_FILES,
                "it left more than {} files; remove those that need no comparing",
                limits::number(MOST_WRITTEN_FILES)
            );
            files.insert(
                name,
                self.executor
                    .store
                    .put(&self.masker.compared(contents, crashed))?,
            );
        }
        Ok(files)
    }
}

/// A stream that was never opened is empty.
fn length_of(path: &Path) -> Result<u64> {
    let length = fs::metadata(path)
        .ok()
        .filter(fs::Metadata::is_file)
        .map_or(0, |file| file.len());
    let (name, most) = (
        path.file_name().unwrap_or_default().display(),
        limits::size(LARGEST_FILE),
    );
    ensure!(
        length < LARGEST_FILE,
        "it wrote more than {most} to {name}; make the case smaller, or stop its loop"
    );
    Ok(length)
}

fn read_output(path: &Path) -> Result<Vec<u8>> {
    if length_of(path)? == 0 {
        Ok(Vec::new())
    } else {
        read(path)
    }
}

/// For what is not compared: of a flood, its two ends.
fn read_shown(path: &Path) -> Result<Vec<u8>> {
    let Some(left_out @ 1..) = length_of(path)?.checked_sub(LARGEST_SHOWN as u64) else {
        return read_output(path);
    };
    let (file, mut ends) = (
        fs::File::open(path)?,
        [0, 1].map(|_| vec![0; LARGEST_SHOWN / 2]),
    );
    file.read_exact_at(&mut ends[0], 0)?;
    file.read_exact_at(&mut ends[1], LARGEST_SHOWN as u64 / 2 + left_out)?;
    Ok(ends.join(format!("\n[{left_out} bytes left out]\n").as_bytes()))
}
