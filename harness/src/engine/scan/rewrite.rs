//! `scan --fix`: applies the planned edits in memory, formats them, and writes the files.

use std::collections::{BTreeMap, BTreeSet};
use std::fs;
use std::path::PathBuf;

use anyhow::{Context, Result, anyhow, ensure};
use similar::TextDiff;

use super::{Scan, clang_format};
use crate::analysis::scan::{File, apply};
use crate::base::system::files::rewrite_in_place;
use crate::base::system::process::in_parallel;
use crate::model::hazard::{Edit, Hazard};

/// Fixes that overlap take turns, and an ordered container can expose the loop that fills it.
const MOST_ROUNDS: usize = 8;

#[derive(Default)]
pub struct Rewritten {
    pub fixed: Vec<Hazard>,
    pub changes: Vec<Change>,
    /// Why some changes are not formatted.
    pub warnings: BTreeSet<String>,
}

pub struct Change {
    /// Relative to the current folder.
    pub file: String,
    pub path: PathBuf,
    before: String,
    pub after: String,
}

impl Scan {
    /// Changes the files as this scan holds them, and none on the disk.
    pub fn rewrite(&mut self) -> Result<Rewritten> {
        self.rewrite_in_rounds(MOST_ROUNDS, |_| true)
    }

    /// As `rewrite`, for the hazards that `is_chosen` picks. Their lines are those of today, so
    /// there is only one round.
    pub fn rewrite_only(&mut self, is_chosen: impl Fn(&Hazard) -> bool) -> Result<Rewritten> {
        self.rewrite_in_rounds(1, is_chosen)
    }

    fn rewrite_in_rounds(
        &mut self,
        rounds: usize,
        is_chosen: impl Fn(&Hazard) -> bool,
    ) -> Result<Rewritten> {
        let mut rewritten = Rewritten::default();
        let mut originals: BTreeMap<String, String> = BTreeMap::new();
        for _ in 0..rounds {
            let mut hazards = self.outcome().hazards;
            hazards.retain(&is_chosen);
            let (fixed, edits) = compatible_fixes(&hazards);
            if fixed.is_empty() {
                break;
            }
            let mut texts = Vec::new();
            for (file, edits) in edits {
                originals
                    .entry(file.to_owned())
                    .or_insert_with(|| self.text_of(file).to_owned());
                texts.push((file, apply(self.text_of(file), &edits)));
            }
            self.parse_again(&texts)?;
            rewritten.fixed.extend(fixed.into_iter().cloned());
        }
        for (file, before) in originals {
            let loaded = self
                .sources
                .find(&file)
                .context("an edited file is unknown")?;
            let after = loaded.file.source.text.clone();
            rewritten.changes.push(Change {
                file,
                path: loaded.path.clone(),
                before,
                after,
            });
        }
        let format = |change: &Change| {
            clang_format::changed_lines(&change.path, &change.before, &change.after)
        };
        let formatted = in_parallel(&rewritten.changes, self.jobs, format);
        for (change, formatted) in rewritten.changes.iter_mut().zip(formatted) {
            match formatted {
                Ok(text) => change.after = text,
                Err(error) => {
                    rewritten.warnings.insert(format!("{error:#}"));
                }
            }
        }
        let texts: Vec<_> = rewritten
            .changes
            .iter()
            .map(|change| (change.file.as_str(), change.after.clone()))
            .collect();
        self.parse_again(&texts)?;
        Ok(rewritten)
    }

    fn parse_again(&mut self, texts: &[(&str, String)]) -> Result<()> {
        let parse = |(file, text): &(&str, String)| {
            let full_path = self.sources.find(file)?.file.source.full_path.clone();
            File::parse((*file).to_owned(), full_path, text.clone()).ok()
        };
        for ((name, _), file) in texts.iter().zip(in_parallel(texts, self.jobs, parse)) {
            let file = file.ok_or_else(|| anyhow!("{name} could not be read after its fixes, so nothing was written; fix it by hand"))?;
            self.sources.replace(file);
        }
        Ok(())
    }
}

impl Rewritten {
    /// For `git apply`.
    pub fn patch(&self) -> String {
        let of_file = |Change {
                           file,
                           before,
                           after,
                           ..
                       }: &Change| {
            let diff = TextDiff::from_lines(before, after);
            diff.unified_diff()
                .header(&format!("a/{file}"), &format!("b/{file}"))
                .to_string()
        };
        self.changes.iter().map(of_file).collect()
    }

    /// A fix may span files, so all are checked before any is written.
    pub fn write(&self) -> Result<()> {
        for Change {
            file, path, before, ..
        } in &self.changes
        {
            let is_as_read = fs::read(path).is_ok_and(|bytes| bytes == before.as_bytes());
            ensure!(
                is_as_read,
                "{file} changed during the scan, so nothing was written; scan again"
            );
            let is_read_only = path.metadata()?.permissions().readonly();
            ensure!(
                !is_read_only,
                "{file} is read-only, so nothing was written; make it writable"
            );
        }
        self.changes
            .iter()
            .try_for_each(|change| rewrite_in_place(&change.path, change.after.as_bytes()))
    }
}

/// As many fixes as can be made at once, and their edits by file.
fn compatible_fixes(hazards: &[Hazard]) -> (Vec<&Hazard>, BTreeMap<&str, Vec<&Edit>>) {
    let mut fixed = Vec::new();
    let mut chosen: BTreeMap<&str, Vec<&Edit>> = BTreeMap::new();
    for hazard in hazards {
        let Ok(edits) = &hazard.fix else { continue };
        let overlaps = |edit: &Edit| {
            let mut others = chosen.get(edit.file.as_str()).into_iter().flatten();
            others.any(|other| {
                *other != edit
                    && other.span.start < edit.span.end
                    && edit.span.start < other.span.end
            })
        };
        if edits.iter().any(overlaps) {
            continue;
        }
        fixed.push(hazard);
        for edit in edits {
            let of_file = chosen.entry(&edit.file).or_default();
            if !of_file.contains(&edit) {
                of_file.push(edit);
            }
        }
    }
    (fixed, chosen)
}
