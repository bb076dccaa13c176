//! Makes a tool's input smaller for as long as the tool accepts it and the symptom, the difference
//! or failure that `samebits why` is explaining, stays.
//!
//! `lines` and `ops` propose candidates. This file tests them, and keeps the best. A replay is a
//! tool's command with its input, and a `Reproducer` is a replay with the evidence that it shows
//! the symptom.

mod edits;
mod functions;
mod lines;
mod ops;
mod sweep;

use std::collections::HashSet;
use std::path::Path;
use std::time::{Duration, Instant};

use anyhow::Result;

use super::ir::Module;
use super::replay::Replay;
use super::replayer::Replayer;
use super::symptom::{Evidence, Reproducer};
use crate::base::digest::Digest;
use crate::base::progress;
use crate::base::system::files::write_atomically;
use crate::model::kind::Kind;
use crate::model::record::{Exit, Observation, Reduction};

const PROGRESS_INTERVAL: Duration = Duration::from_secs(2);

/// What a size counts.
#[derive(Clone, Copy, PartialEq)]
enum Unit {
    Line,
    Op,
}

impl Unit {
    fn name(self) -> &'static str {
        match self {
            Self::Line => "line",
            Self::Op => "op",
        }
    }
}

#[derive(Clone, Copy)]
struct Size {
    unit: Unit,
    original: usize,
    best: usize,
}

pub struct Reducer<'a> {
    replayer: Replayer<'a>,
    /// Reads an input and prints it again, if a tool can do that for MLIR.
    printer: Option<Replay>,
    /// The kind of difference that a candidate must show. For an unstable case any will do.
    required_kind: Option<Kind>,
    /// A file that always holds the best input, so that even a kill does not lose it.
    checkpoint: Option<&'a Path>,
    pub best: Reproducer,
    /// `None` while the input is neither text nor MLIR.
    size: Option<Size>,
    /// The search came to its end, and was not cut short by the deadline or an error.
    is_finished: bool,
    /// The hashes of the candidates that failed, so that none is run twice.
    rejected: HashSet<Digest>,
    attempts: usize,
    last_report: Instant,
}

impl<'a> Reducer<'a> {
    /// `kind` is that of the finding which is being explained.
    pub fn new(
        replayer: Replayer<'a>,
        start: Reproducer,
        printer: Option<Replay>,
        kind: Option<Kind>,
        checkpoint: Option<&'a Path>,
    ) -> Self {
        let required_kind = if replayer.symptom.is_instability() {
            None
        } else {
            start.evidence.sign(kind).map(|sign| sign.kind)
        };
        Self {
            replayer,
            printer,
            required_kind,
            checkpoint,
            best: start,
            size: None,
            is_finished: false,
            rejected: HashSet::new(),
            attempts: 0,
            last_report: Instant::now(),
        }
    }

    /// After an error, `best` is the smallest input so far.
    pub fn run(&mut self) -> Result<()> {
        self.save_checkpoint()?;
        let original_ops = self.best_in_generic_form()?.as_deref().map(count_ops);
        let input = &self.best.replay.input;
        let original_lines = input.split_inclusive(|byte| *byte == b'\n').count();
        let (size, unit) = match original_ops {
            Some(ops) => (ops, Unit::Op.name()),
            None => (original_lines, Unit::Line.name()),
        };
        progress::report(progress::Why::Reducing { size, unit });

        if let Some(text) = self.best_as_text() {
            self.size = Some(Size {
                unit: Unit::Line,
                original: original_lines,
                best: original_lines,
            });
            lines::drop_chunks(&text, &mut |text, size| self.offer(text, size))?;
        }
        // The generic form has to be tested too: a bug in the parser may not survive printing.
        if let Some(generic) = self.best_in_generic_form()?
            && let Some(module) = Module::parse(&generic)
            && self.offer(&module.print(), module.op_count())?
        {
            self.size = Some(Size {
                unit: Unit::Op,
                original: original_ops.unwrap_or(0),
                best: module.op_count(),
            });
            ops::reduce(module, &mut |text, size| self.offer(text, size))?;
        } else if let Some(text) = self.best_as_text() {
            let syntax = lines::Syntax::of_file(&self.best.replay.input_name);
            lines::drop_blocks(&text, syntax, &mut |text, size| self.offer(text, size))?;
        }
        self.is_finished = true;
        Ok(())
    }

    /// Gives the best input back its dialects' own syntax. This has a `deadline` of its own, so
    /// that it is done even if the reduction ran out of time.
    pub fn restore_custom_syntax(&mut self, deadline: Instant) -> Result<()> {
        self.replayer.runner.deadline = deadline;
        if let Some(printer) = self.printer.clone()
            && let Some(size) = self.size
            && size.unit == Unit::Op
        {
            let printer = printer
                .without_args(pattern!("^--?mlir-print-op-generic"))
                .with_input(&self.best.replay.input);
            if let Some(printed) = self.replayer.output(&printer)? {
                let text = format!("{}\n", String::from_utf8_lossy(&printed).trim_end());
                self.offer(&text, size.best)?;
            }
        }
        Ok(())
    }

    pub fn summary(&self) -> Option<Reduction> {
        let size = self.size?;
        Some(Reduction {
            from: size.original,
            to: size.best,
            unit: size.unit.name().into(),
            finished: self.is_finished,
        })
    }

    fn best_as_text(&self) -> Option<String> {
        String::from_utf8(self.best.replay.input.to_vec()).ok()
    }

    /// `None` if the input is not MLIR.
    fn best_in_generic_form(&self) -> Result<Option<String>> {
        let Some(printer) = self.printer.clone() else {
            return Ok(None);
        };
        let printer = printer
            .with_flags(&["--mlir-print-op-generic"])
            .with_input(&self.best.replay.input);
        let printed = self.replayer.output(&printer)?;
        let text = printed.and_then(|bytes| String::from_utf8(bytes).ok());
        // To MLIR, a file of comments is an empty module. So another tool's input needs two ops.
        let fewest_ops = if self.best.replay.is_mlir_opt { 1 } else { 2 };
        Ok(text.filter(|text| count_ops(text) >= fewest_ops))
    }

    /// The oracle: makes `text` the best input if it still shows the symptom, and says whether it
    /// did. An error, such as the deadline, ends the reduction.
    fn offer(&mut self, text: &str, size: usize) -> Result<bool> {
        let digest = Digest::of(text.as_bytes());
        if self.rejected.contains(&digest) {
            return Ok(false);
        }
        self.attempts += 1;
        let replay = self.best.replay.clone().with_input(text.as_bytes());
        let evidence = self.test(&replay)?;
        let is_accepted = evidence.is_some();
        if let Some(evidence) = evidence {
            self.best = Reproducer { replay, evidence };
            if let Some(Size { best, .. }) = &mut self.size {
                *best = size;
            }
            self.save_checkpoint()?;
        } else {
            self.rejected.insert(digest);
        }
        self.report_progress();
        Ok(is_accepted)
    }

    /// `None` unless the candidate is valid and shows the same problem.
    fn test(&self, candidate: &Replay) -> Result<Option<Evidence>> {
        let is_failure = self.replayer.symptom.is_failure();
        // The status need not be 0: a file of several chunks may have some that are meant to fail.
        let is_valid = |run: &Observation| {
            is_failure
                || run.exit == Some(Exit::SUCCESS)
                || run.exit == self.best.evidence.runs[0].exit
        };
        let Some(evidence) = self.replayer.observe_if(candidate, is_valid)? else {
            return Ok(None);
        };
        if let Some(kind) = self.required_kind
            && !evidence.kinds().contains(&kind)
        {
            return Ok(None);
        }
        // The verifier gives the same error for IR that a pass broke and IR that an edit broke.
        // Only the latter fails without the passes too.
        if is_failure && !candidate.pipeline.passes.is_empty() {
            let without_passes = candidate.clone().with_passes(&[]);
            if self.replayer.shows_symptom(&without_passes)? {
                return Ok(None);
            }
        }
        Ok(Some(evidence))
    }

    fn save_checkpoint(&self) -> Result<()> {
        match self.checkpoint {
            Some(file) => write_atomically(file, &self.best.replay.input),
            None => Ok(()),
        }
    }

    fn report_progress(&mut self) {
        if let Some(size) = self.size
            && self.last_report.elapsed() > PROGRESS_INTERVAL
        {
            progress::report(progress::Why::Reduced {
                size: size.best,
                unit: size.unit.name(),
                attempts: self.attempts,
            });
            self.last_report = Instant::now();
        }
    }
}

/// Counts by lines, so it works on several chunks too.
fn count_ops(generic: &str) -> usize {
    let op = pattern!(r#"^\s*(%[^="]+ = )?"[^"]+"\("#);
    generic.lines().filter(|line| op.is_match(line)).count()
}

/// For the fuzzers: reduces `text` a little with no tool, accepting candidates by their length.
#[cfg(feature = "internals")]
pub fn reduce_blindly(text: &str) {
    use super::runner::OutOfTime;

    let oracle = |mut offers_left: usize| {
        move |text: &str, _| {
            offers_left = offers_left.checked_sub(1).ok_or(OutOfTime)?;
            Ok(text.len().is_multiple_of(5))
        }
    };
    let _ = lines::drop_chunks(text, &mut oracle(4));
    let _ = lines::drop_blocks(text, lines::Syntax::Other, &mut oracle(4));
    if let Some(module) = Module::parse(text) {
        let _ = ops::reduce(module, &mut oracle(40));
    }
}
