//! Chooses which of a configuration's cases a run takes.
//!
//! The user narrows them by id, `--failed` or `--shard`. The choice is recorded, so that
//! `samebits merge` can tell whether partial runs add up to a whole one.

use std::collections::BTreeSet;

use anyhow::{Context, Result, ensure};

use super::{CaseChoice, Filter};
use crate::base::text::list;
use crate::engine::cases::{self, Case};
use crate::model::record::Selection;
use crate::project::config::Config;
use crate::project::{glob, repository};
use crate::store::project::Project;

pub struct Selected<'a> {
    pub cases: Vec<Case<'a>>,
    /// `Some` while the selection has to wait for the built tools to list their passes and lit
    /// tests. It holds the configuration's own cases, and `cases` is empty until then.
    pub pending: Option<Vec<Case<'a>>>,
    /// The lit helpers, such as FileCheck, that the cases name before sharding, so that every shard
    /// reports the same missing ones.
    pub helpers: BTreeSet<&'static str>,
    /// What the run records of the choice.
    pub record: Selection,
}

impl Selected<'_> {
    pub fn is_pending(&self) -> bool {
        self.pending.is_some()
    }

    pub fn is_partial(&self) -> bool {
        self.record.shard.is_some() || !self.record.cases.is_empty()
    }
}

pub struct Selector<'s> {
    project: &'s Project,
    choice: &'s CaseChoice,
    /// What the run records of the choice, still without the cases.
    record: Selection,
}

impl<'s> Selector<'s> {
    /// `configured` are the cases that no build changes.
    pub fn new(
        config: &Config,
        project: &'s Project,
        choice: &'s CaseChoice,
        configured: &[Case<'_>],
    ) -> Result<Self> {
        let mut files: Vec<String> = configured.iter().map(|case| case.file.clone()).collect();
        for pipeline in &config.pipelines {
            if let Some(passes) = &pipeline.passes {
                files.extend(glob::expand(config, &pipeline.corpus)?);
                if !passes.options_from.is_empty() {
                    files.extend(glob::expand(config, &passes.options_from)?);
                }
            }
        }
        let record = Selection {
            sources: Some(repository::sources(
                config,
                files.iter().map(String::as_str),
            )?),
            cases: Vec::new(),
            targets: config
                .targets
                .iter()
                .map(|target| target.name.clone())
                .collect(),
            shard: choice.shard.filter(|shard| shard.of > 1),
            discovered: config.discovered_groups().map(str::to_owned).collect(),
        };
        Ok(Self {
            project,
            choice,
            record,
        })
    }

    /// Selects at once if the tools have no cases to add, so that a wrong filter is refused before
    /// the build.
    pub fn before_build<'a>(&self, configured: Vec<Case<'a>>) -> Result<Selected<'a>> {
        if self.record.discovered.is_empty() {
            return self.select(configured);
        }
        Ok(Selected {
            cases: Vec::new(),
            helpers: cases::helpers_named(&configured),
            pending: Some(configured),
            record: self.record.clone(),
        })
    }

    pub fn select<'a>(&self, all: Vec<Case<'a>>) -> Result<Selected<'a>> {
        let all_ids: Vec<String> = all.iter().map(|case| case.id.clone()).collect();
        let mut cases = match &self.choice.filter {
            Filter::AnyOf(parts) => matching(all, parts)?,
            Filter::One(part) => the_one(all, part)?,
            Filter::Exactly(id) => all.into_iter().filter(|case| case.id == *id).collect(),
        };
        if self.choice.only_failed {
            let failed = self
                .project
                .failed()
                .context("this configuration has not been run yet; run it without --failed")?;
            cases.retain(|case| failed.contains_key(&case.id));
            ensure!(
                !cases.is_empty(),
                "no selected case failed when it last ran, so --failed selects nothing"
            );
        }
        let helpers = cases::helpers_named(&cases);
        if let Some(shard) = self.record.shard {
            cases.retain(|case| shard.has(&case.id));
        }
        let mut record = self.record.clone();
        if cases.len() < all_ids.len() {
            // Only a run that leaves cases out lists them all.
            record.cases = all_ids;
        }
        Ok(Selected {
            cases,
            pending: None,
            helpers,
            record,
        })
    }
}

/// The cases whose id contains one of `parts`, or all if there is none. Each part must select
/// something.
pub fn matching<'a>(mut cases: Vec<Case<'a>>, parts: &[String]) -> Result<Vec<Case<'a>>> {
    for part in parts {
        ensure!(
            cases.iter().any(|case| case.id.contains(part)),
            "no case's id contains `{part}`; `samebits list` prints the ids"
        );
    }
    if !parts.is_empty() {
        cases.retain(|case| parts.iter().any(|part| case.id.contains(part)));
    }
    Ok(cases)
}

fn the_one<'a>(all: Vec<Case<'a>>, part: &String) -> Result<Vec<Case<'a>>> {
    let mut cases = matching(all, std::slice::from_ref(part))?;
    if cases.iter().any(|case| case.id == *part) {
        cases.retain(|case| case.id == *part);
    }
    let examples = list(cases.iter().take(5).map(|case| &case.id));
    ensure!(
        cases.len() == 1,
        "that is part of {} ids, such as {examples}; name one",
        cases.len()
    );
    Ok(cases)
}
