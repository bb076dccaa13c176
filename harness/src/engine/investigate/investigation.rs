//! Answers the questions of `samebits why` for one command of a tool (a replay): which pass, which
//! smallest input, whose bug (the project's or LLVM's) and which line. The symptom is the
//! difference or failure to explain.
//!
//! Each answer goes into the explanation at once, so it stands even if a later one fails.

use std::path::Path;
use std::time::{Duration, Instant};

use anyhow::{Result, bail};

use super::first_divergence::{self, Divergence};
use super::notes::add_note;
use super::pipeline::Pipeline;
use super::reduce::Reducer;
use super::replay::Replay;
use super::replayer::Replayer;
use super::symptom::{Reproducer, Symptom};
use super::{bug_report, source, upstream};
use crate::base::text::is_binary;
use crate::model::kind::Kind;
use crate::model::record::{Explanation, Run};

/// Of the time that is left, the reduction may take this much. The answers after it need the rest.
const REDUCTION_SHARE: f64 = 0.7;
/// A run may take this many times as long as the whole step did.
const TIMEOUT_FACTOR: u32 = 10;
const SHORTEST_TIMEOUT: Duration = Duration::from_secs(10);

pub struct Investigation<'a> {
    pub replayer: Replayer<'a>,
    pub run: &'a Run,
    /// Which difference to follow, if the passes start several.
    pub wanted: Divergence<'a>,
    /// `None` if no bug report is wanted.
    pub report_folder: Option<&'a Path>,
    /// A tool like `mlir-opt` to print the input with, if the step's own tool is not one.
    pub printing_tool: Option<String>,
    pub explanation: &'a mut Explanation,
}

impl Investigation<'_> {
    /// `Ok(false)` if the wanted difference or failure shows after no pass. An error says why the
    /// investigation stopped; the answers so far stay in the explanation.
    pub fn run(mut self, step: Replay) -> Result<bool> {
        self.explanation.sides = self.replayer.side_labels();
        let step = if self.explanation.kind.is_some() {
            self.confirm_symptom(&step)?;
            self.without_needless_flags(step)?
        } else {
            step.printing_ir()
        };
        let found = first_divergence::find(&self.replayer, &step, self.wanted, self.explanation)?;
        let Some(reproducer) = found else {
            return Ok(false);
        };
        if self.is_plain_rejection() {
            let advice = "no pass is needed for it, so look at the input and the arguments";
            self.explanation.course = vec![advice.into()];
            return Ok(true);
        }

        let reproducer = self.reduce(reproducer);
        self.explanation.command = Some(reproducer.replay.display_command());
        self.explanation.reduced = as_text(&reproducer.replay.input);
        if let Some(folder) = self.report_folder {
            bug_report::write(folder, &self.replayer, self.run, &reproducer)?;
        }
        self.ask_upstream(&reproducer);
        self.find_source_line(&reproducer);
        if let Some(folder) = self.report_folder
            && let Err(error) = bug_report::try_script(folder, &self.replayer.runner)
        {
            add_note(self.explanation, bug_report::SCRIPT, &error);
        }
        Ok(true)
    }

    /// Checks that the step shows the symptom on its own, and sets how later runs are made: cold
    /// (each in a new process) if it shows only then, and with a timeout that fits.
    fn confirm_symptom(&mut self, step: &Replay) -> Result<()> {
        let started = Instant::now();
        if !self.replayer.shows_symptom(step)? {
            self.replayer.runner.is_cold = true;
            if !self.replayer.shows_symptom(step)? {
                step.ensure_no_file_is_lost()?;
                bail!(
                    "`{}` does not show it when it runs alone. It may depend on a variable, on a \
                     file beside its input, or on chance",
                    step.display_command()
                );
            }
        }
        let enough = (started.elapsed() * TIMEOUT_FACTOR).max(SHORTEST_TIMEOUT);
        let runner = &mut self.replayer.runner;
        runner.timeout = runner.timeout.min(enough);
        Ok(())
    }

    /// Drops the flags that keep the IR from being printed, if the symptom does not need them.
    fn without_needless_flags(&self, step: Replay) -> Result<Replay> {
        let plain = Replay {
            merges_stderr: step.merges_stderr,
            ..step.clone().printing_ir()
        };
        let is_better = step.is_mlir_opt
            && plain.pipeline.other_args != step.pipeline.other_args
            && self.replayer.shows_symptom(&plain)?;
        Ok(if is_better { plain } else { step })
    }

    /// Every target rejects the input before any pass runs, so there is no bug to reduce.
    fn is_plain_rejection(&self) -> bool {
        let is_rejected_everywhere = matches!(
            self.replayer.symptom,
            Symptom::Fails {
                kind: Kind::Diagnostic,
                is_everywhere: true,
                ..
            }
        );
        is_rejected_everywhere && self.explanation.pass.is_none()
    }

    fn reduce(&mut self, start: Reproducer) -> Reproducer {
        let checkpoint = self
            .report_folder
            .map(|folder| folder.join(bug_report::input_name(&start.replay)));
        let mut time_limited = self.replayer.clone();
        let time_left = time_limited.runner.time_left().unwrap_or_default();
        time_limited.runner.deadline = Instant::now() + time_left.mul_f64(REDUCTION_SHARE);
        let mut reducer = Reducer::new(
            time_limited,
            start.clone(),
            self.printer(&start.replay),
            self.explanation.kind,
            checkpoint.as_deref(),
        );
        if let Err(error) = reducer.run() {
            add_note(
                self.explanation,
                "the input may not be the smallest",
                &error,
            );
        }
        // A failure here only leaves the input in generic form.
        let _ = reducer.restore_custom_syntax(self.replayer.runner.deadline);
        self.explanation.reduction = reducer.summary();
        self.confirm_cold(reducer.best).unwrap_or_else(|| {
            let note =
                "the reduced input did not show it again in a fresh process, so it is not used";
            self.explanation.notes.push(note.into());
            self.explanation.reduction = None;
            start
        })
    }

    /// Checks the reduced input in a new process, since the reduction may have used warm (reused)
    /// ones. `None` if a cold run does not show the symptom. If no such run can be made, as when
    /// the time is up, the reduced input stands.
    fn confirm_cold(&self, reduced: Reproducer) -> Option<Reproducer> {
        let mut cold = self.replayer.clone();
        cold.runner.is_cold = true;
        match cold.observe(&reduced.replay) {
            Ok(Some(evidence)) => Some(Reproducer {
                evidence,
                ..reduced
            }),
            Ok(None) => None,
            Err(_) => Some(reduced),
        }
    }

    /// A replay that reads the input of `replay` as MLIR, and prints it again.
    fn printer(&self, replay: &Replay) -> Option<Replay> {
        if replay.is_mlir_opt {
            return Some(replay.clone().with_passes(&[]).printing_ir());
        }
        let mut other_args = vec![
            "--allow-unregistered-dialect".to_owned(),
            "--split-input-file".to_owned(),
        ];
        for arg in &replay.pipeline.other_args {
            if arg.ends_with("-no-implicit-module") {
                other_args.push(arg.clone());
            }
        }
        Some(Replay {
            tool: self.printing_tool.clone()?,
            pipeline: Pipeline {
                other_args,
                ..Pipeline::default()
            },
            reads_stdin: true,
            merges_stderr: false,
            ..replay.clone()
        })
    }

    fn ask_upstream(&mut self, reproducer: &Reproducer) {
        let explanation = &mut *self.explanation;
        match upstream::has_the_bug(&self.replayer, reproducer) {
            Ok(answer) => explanation.upstream = answer,
            Err(error) => add_note(explanation, "the stock mlir-opt was not asked", &error),
        }
        let has_own_llvm = self.replayer.first_target().target.llvm.is_some();
        if explanation.upstream == Some(true) && has_own_llvm {
            let note = "that LLVM is the one under `llvm:`, so the bug may be in a patch to it";
            explanation.notes.push(note.into());
        }
    }

    fn find_source_line(&mut self, reproducer: &Reproducer) {
        match source::find(&self.replayer, reproducer) {
            Ok(answer) => {
                self.explanation.candidates = answer.candidates;
                match answer.line {
                    Ok(line) => self.explanation.source = Some(line),
                    Err(reason) => self
                        .explanation
                        .notes
                        .push(format!("no source line: {reason}")),
                }
            }
            // The error would be advice on the project's build, which cannot give a line of MLIR.
            Err(_) if self.explanation.upstream == Some(true) => {
                let note = "no source line: the code at fault is not this project's";
                self.explanation.notes.push(note.into());
            }
            Err(error) => add_note(self.explanation, "no source line", &error),
        }
    }
}

fn as_text(input: &[u8]) -> Option<String> {
    if is_binary(input) {
        return None;
    }
    String::from_utf8(input.to_vec()).ok()
}
