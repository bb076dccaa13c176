//! Makes the input smaller for as long as the tool accepts it and the symptom stays.

mod edits;
mod lines;
mod ops;

use std::collections::HashSet;
use std::path::Path;
use std::time::{Duration, Instant};

use anyhow::Result;

use super::ir::Module;
use super::lab::{Evidence, Lab, Symptom};
use super::replay::Replay;
use crate::base::digest::Digest;
use crate::base::progress;
use crate::base::system::files::write_atomically;
use crate::model::kind::Kind;
use crate::model::record::{Exit, Reduction};

const QUIET_FOR: Duration = Duration::from_secs(2);

/// Says whether a text of some size is as good as the best so far, which it then replaces. An error ends the search.
type Oracle<'o> = dyn FnMut(&str, usize) -> Result<bool> + 'o;

/// Offers ever smaller groups of `items`, the last ones first as they use the earlier. Says whether any went.
fn sweep<T>(mut items: Vec<T>, mut goes: impl FnMut(&[T]) -> Result<bool>) -> Result<bool> {
    let (mut size, mut any) = (items.len(), false);
    while size > 0 {
        let mut end = items.len();
        while end > 0 {
            let start = end.saturating_sub(size);
            if goes(&items[start..end])? {
                items.drain(start..end);
                any = true;
            }
            end = start;
        }
        size = if size == 1 {
            0
        } else {
            size.div_ceil(2).min(items.len())
        };
    }
    Ok(any)
}

pub struct Reducer<'a, 'l, 'e> {
    lab: &'a Lab<'l, 'e>,
    /// What prints an input again, if it is MLIR.
    printer: Option<Replay>,
    /// The kind of difference to keep; any will do for an unstable case.
    kind: Option<Kind>,
    /// Always holds the best input, so that no way of ending loses it.
    file: Option<&'a Path>,
    pub best: Replay,
    pub evidence: Evidence,
    pub reduction: Option<Reduction>,
    refused: HashSet<Digest>,
    tries: usize,
    last_line: Instant,
}

impl<'a, 'l, 'e> Reducer<'a, 'l, 'e> {
    pub fn new(
        lab: &'a Lab<'l, 'e>,
        (best, evidence): (Replay, Evidence),
        printer: Option<Replay>,
        kind: Option<Kind>,
        file: Option<&'a Path>,
    ) -> Self {
        let kind = evidence
            .sign(kind)
            .map(|sign| sign.kind)
            .filter(|_| !lab.symptom.is_instability());
        let (refused, last_line) = (HashSet::new(), Instant::now());
        Self {
            lab,
            printer,
            kind,
            file,
            best,
            evidence,
            reduction: None,
            refused,
            tries: 0,
            last_line,
        }
    }

    pub fn run(&mut self) -> Result<()> {
        self.file
            .map_or(Ok(()), |file| write_atomically(file, &self.best.input))?;
        let whole = self
            .generic()?
            .map(|text| text.lines().filter(|line| is_op(line)).count());
        let lines = self
            .best
            .input
            .split_inclusive(|byte| *byte == b'\n')
            .count();
        progress::report(match whole {
            Some(ops) => progress::Why::Reducing {
                size: ops,
                unit: "op",
            },
            None => progress::Why::Reducing {
                size: lines,
                unit: "line",
            },
        });
        if let Ok(text) = String::from_utf8(self.best.input.to_vec()) {
            self.reduction = Some(Reduction {
                from: lines,
                to: lines,
                unit: "line".into(),
                finished: false,
            });
            lines::drop_chunks(&text, &mut |text, lines| self.offer(text, lines))?;
        }
        // Printing loses what only the parser mishandles.
        let module = self.generic()?.as_deref().and_then(Module::parse);
        match module {
            Some(module) if self.offer(&module.print(), module.top.all().len())? => {
                let (from, to) = (whole.unwrap_or(0), module.top.all().len());
                self.reduction = Some(Reduction {
                    from,
                    to,
                    unit: "op".into(),
                    finished: false,
                });
                ops::reduce(module, &mut |text, ops| self.offer(text, ops))?;
            }
            _ => {
                let Ok(text) = String::from_utf8(self.best.input.to_vec()) else {
                    return Ok(());
                };

                lines::reduce(&text, &mut |text, lines| self.offer(text, lines))?;
            }
        }
        self.reduction
            .iter_mut()
            .for_each(|reduction| reduction.finished = true);
        Ok(())
    }

    /// Gives the best input back its dialects' own syntax, in the time that `lab` has.
    pub fn prettify(&mut self, lab: &'a Lab<'l, 'e>) -> Result<()> {
        self.lab = lab;
        let size = self
            .reduction
            .as_ref()
            .filter(|reduction| reduction.unit == "op")
            .map(|reduction| reduction.to);
        if let Some((printer, size)) = self.printer.as_ref().zip(size) {
            let custom = printer.with(
                printer
                    .pipeline
                    .without(pattern!("^--?mlir-print-op-generic")),
            );
            if let Some(text) = self.lab.output(&custom.on(&self.best.input))? {
                self.offer(
                    &(String::from_utf8_lossy(&text).trim_end().to_owned() + "\n"),
                    size,
                )?;
            }
        }
        Ok(())
    }

    fn generic(&self) -> Result<Option<String>> {
        let Some(printer) = &self.printer else {
            return Ok(None);
        };
        // To MLIR, a file of comments is an empty module.
        let is_mlir = |text: &String| {
            text.lines().filter(|line| is_op(line)).count() > usize::from(!self.best.is_opt)
        };
        let printed = self.lab.output(
            &printer
                .and(&["--mlir-print-op-generic"])
                .on(&self.best.input),
        )?;
        Ok(printed
            .and_then(|bytes| String::from_utf8(bytes).ok())
            .filter(is_mlir))
    }

    fn offer(&mut self, text: &str, size: usize) -> Result<bool> {
        let digest = Digest::of(text.as_bytes());
        if self.refused.contains(&digest) {
            return Ok(false);
        }
        self.tries += 1;
        let candidate = self.best.on(text.as_bytes());
        let evidence = self.shows(&candidate)?;
        let is_better = evidence.is_some();
        match evidence {
            None => drop(self.refused.insert(digest)),
            Some(evidence) => {
                (self.best, self.evidence) = (candidate, evidence);
                self.reduction
                    .iter_mut()
                    .for_each(|reduction| reduction.to = size);
                self.file
                    .map_or(Ok(()), |file| write_atomically(file, text.as_bytes()))?;
            }
        }
        if let Some(Reduction { to, unit, .. }) = self
            .reduction
            .as_ref()
            .filter(|_| self.last_line.elapsed() > QUIET_FOR)
        {
            progress::report(progress::Why::Reduced {
                size: *to,
                unit,
                attempts: self.tries,
            });
            self.last_line = Instant::now();
        }
        Ok(is_better)
    }

    fn shows(&self, candidate: &Replay) -> Result<Option<Evidence>> {
        let fails = matches!(self.lab.symptom, Symptom::Fails { .. });
        // A file of several chunks may have some that are meant to be rejected.
        let is_valid =
            |exit| fails || exit == Some(Exit::SUCCESS) || exit == self.evidence.runs[0].exit;
        let evidence = self.lab.observe_if(candidate, |run| is_valid(run.exit))?;
        let evidence = evidence.filter(|evidence| {
            self.kind
                .is_none_or(|kind| evidence.kinds().contains(&kind))
        });
        // The verifier says the same of an input that was wrong from the start.
        if evidence.is_some() && fails && !candidate.pipeline.passes.is_empty() {
            return Ok(self
                .lab
                .observe(&candidate.without_passes())?
                .is_none()
                .then_some(evidence)
                .flatten());
        }
        Ok(evidence)
    }
}

fn is_op(line: &str) -> bool {
    pattern!(r#"^\s*(%[^="]+ = )?"[^"]+"\("#).is_match(line)
}

/// Reduces `text` a little with no tool, taking some offers by their length.
#[cfg(feature = "internals")]
pub fn reduce_blindly(text: &str) {
    let oracle = |mut offers: usize| {
        move |text: &str, _| {
            offers = offers.checked_sub(1).ok_or(super::lab::OutOfTime)?;
            Ok(text.len().is_multiple_of(5))
        }
    };
    let _ = lines::drop_chunks(text, &mut oracle(4));
    let _ = lines::reduce(text, &mut oracle(4));
    let _ = Module::parse(text).map(|module| ops::reduce(module, &mut oracle(40)));
}
