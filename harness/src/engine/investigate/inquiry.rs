//! One investigation, answer by answer. Whatever stops it, the answers so far stand.

use std::path::Path;
use std::process::Command;
use std::time::{Duration, Instant};

use anyhow::{Result, bail};

use super::lab::{Evidence, Lab, OutOfTime, Symptom};
use super::parting::{self, Aim};
use super::pipeline::Pipeline;
use super::reduce::Reducer;
use super::replay::Replay;
use super::{bundle, source, upstream};
use crate::base::system::process::{interrupted, supervise};
use crate::base::text::is_binary;
use crate::model::kind::Kind;
use crate::model::record::{Explanation, Run};

/// Of the time that is left, the reduction may take this much. The answers after it need the rest.
const REDUCTIONS_SHARE: f64 = 0.7;
/// A run may take so many times as long as the whole step did, and at least so long.
const SLOWEST: (u32, Duration) = (10, Duration::from_secs(10));

pub struct Inquiry<'i, 'a, 'e> {
    pub lab: Lab<'a, 'e>,
    pub run: &'i Run,
    pub aim: Aim<'i>,
    /// For the bug report.
    pub folder: Option<&'i Path>,
    /// A tool that prints MLIR, for a step whose own does not.
    pub other_printer: Option<String>,
    pub explanation: &'i mut Explanation,
}

impl Inquiry<'_, '_, '_> {
    /// Says whether the symptom showed at all.
    pub fn conduct(&mut self, replay: Replay) -> Result<bool> {
        self.explanation.sides = self.lab.labels();
        let replay = self.settle(replay)?;
        let Some(found) = parting::find(&self.lab, &replay, self.aim, self.explanation)? else {
            return Ok(false);
        };
        let first = found.1.sign(self.explanation.kind).cloned();
        self.explanation.first = self.explanation.first.take().or(first);

        let is_rejection = matches!(
            self.lab.symptom,
            Symptom::Fails {
                kind: Kind::Diagnostic,
                is_everywhere: true,
                ..
            }
        );
        if is_rejection && self.explanation.pass.is_none() {
            self.explanation.course =
                vec!["no pass is needed for it, so look at the input and the arguments".into()];
            return Ok(true);
        }
        let (replay, evidence) = self.reduce(found);
        self.explanation.command = Some(replay.command(None));
        self.explanation.reduced = String::from_utf8(replay.input.to_vec())
            .ok()
            .filter(|text| !is_binary(text.as_bytes()));
        if let Some(folder) = self.folder {
            bundle::write(folder, &self.lab, self.run, &replay, &evidence)?;
        }
        let is_upstream = upstream::shows(&self.lab, &replay, &evidence);
        self.explanation.upstream = self
            .note("the stock mlir-opt was not asked", is_upstream)
            .flatten();
        if self.explanation.upstream == Some(true)
            && self.lab.targets[self.lab.first_side().target]
                .target
                .llvm
                .is_some()
        {
            self.explanation.notes.push(
                "that LLVM is the one under `llvm:`, so the bug may be in a patch to it".into(),
            );
        }
        let source = source::find(&self.lab, &replay, &evidence);
        // MLIR's own sources are no concern of the project's build.
        if source.is_ok() || self.explanation.upstream != Some(true) {
            self.explanation.source = self.note("no source line", source).flatten();
        }
        if let Some(folder) = self.folder {
            let tried = self.try_script(folder);
            self.note(bundle::SCRIPT, tried);
        }
        Ok(true)
    }

    fn note<T>(&mut self, subject: &str, result: Result<T>) -> Option<T> {
        let add = |error: anyhow::Error| {
            self.explanation
                .notes
                .extend((!interrupted()).then(|| describe(subject, &error)))
        };
        result.map_err(add).ok()
    }

    /// Finds how the step has to be run to show the symptom, and drops the flags that only hinder.
    fn settle(&mut self, replay: Replay) -> Result<Replay> {
        if self.explanation.kind.is_none() {
            return Ok(replay.printing());
        }
        let started = Instant::now();
        if self.lab.observe(&replay)?.is_none() {
            self.lab.is_cold = true;
            if self.lab.observe(&replay)?.is_none() {
                bail!(
                    "`{}` does not show it when it runs alone. It may depend on a variable, on a file beside its input, or on \
                     chance",
                    replay.command(None)
                );
            }
        }
        self.lab.limit = self
            .lab
            .limit
            .min((started.elapsed() * SLOWEST.0).max(SLOWEST.1));
        let plain = Replay {
            is_merged: replay.is_merged,
            ..replay.printing()
        };
        let is_better = replay.is_opt
            && plain.pipeline.rest != replay.pipeline.rest
            && self.lab.observe(&plain)?.is_some();
        Ok(if is_better { plain } else { replay })
    }

    fn printer(&self, replay: &Replay) -> Option<Replay> {
        if replay.is_opt {
            return Some(replay.without_passes().printing());
        }
        let own = replay
            .pipeline
            .rest
            .iter()
            .filter(|arg| arg.ends_with("-no-implicit-module"))
            .cloned();
        let rest = ["--allow-unregistered-dialect", "--split-input-file"]
            .map(str::to_owned)
            .into_iter()
            .chain(own)
            .collect();
        let (tool, pipeline) = (
            self.other_printer.clone()?,
            Pipeline {
                rest,
                ..Pipeline::default()
            },
        );
        Some(Replay {
            tool,
            pipeline,
            reads_stdin: true,
            is_merged: false,
            ..replay.clone()
        })
    }

    fn reduce(&mut self, start: (Replay, Evidence)) -> (Replay, Evidence) {
        let file = self
            .folder
            .map(|folder| folder.join(bundle::input_name(&start.0)));
        let share = self
            .lab
            .time_left()
            .unwrap_or_default()
            .mul_f64(REDUCTIONS_SHARE);
        let (whole, hurried) = (
            self.lab.clone(),
            Lab {
                deadline: Instant::now() + share,
                ..self.lab.clone()
            },
        );
        let mut reducer = Reducer::new(
            &hurried,
            start.clone(),
            self.printer(&start.0),
            self.explanation.kind,
            file.as_deref(),
        );
        let result = reducer.run();
        self.note("the input may not be the smallest", result);
        // Only its looks depend on this.
        let _ = reducer.prettify(&whole);
        self.explanation.reduction = reducer.reduction;
        // As in a run, no answer rests on a warm start.
        match (Lab {
            is_cold: true,
            ..whole.clone()
        })
        .observe(&reducer.best)
        {
            Ok(None) => {
                self.explanation.notes.push(
                    "the reduced input did not show it again in a fresh process, so it is not used"
                        .into(),
                );
                self.explanation.reduction = None;
                start
            }
            Ok(Some(evidence)) => (reducer.best, evidence),
            Err(_) => (reducer.best, reducer.evidence),
        }
    }

    fn try_script(&self, folder: &Path) -> Result<()> {
        let mut command = Command::new(folder.join(bundle::SCRIPT));
        let quiet = std::process::Stdio::null;
        match supervise(
            command.stdout(quiet()).stderr(quiet()),
            Some(self.lab.time_left()?),
        )?
        .map(|status| status.code())
        {
            Some(Some(1)) => Ok(()),
            Some(_) => bail!("it did not show the problem when it was tried"),
            None => Err(OutOfTime.into()),
        }
    }
}

pub fn describe(subject: &str, error: &anyhow::Error) -> String {
    let more = if error.is::<OutOfTime>() {
        "; raise the budget"
    } else {
        ""
    };
    format!("{subject}: {error:#}{more}")
}
