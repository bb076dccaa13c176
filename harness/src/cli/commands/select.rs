//! Which of a configuration's cases a run takes, and what `--failed` needs to know for that.

use std::collections::BTreeSet;

use anyhow::{Context, Result, ensure};

use super::list;
use crate::cli::args::RunArgs;
use crate::engine::cases::{self, Case};
use crate::model::report::Report;

use crate::model::record::Selection;
use crate::project::config::Config;
use crate::project::repository;
use crate::store::project::Project;

#[derive(Default)]
pub struct Selected<'a> {
    pub cases: Vec<Case<'a>>,
    /// Those named before sharding, so that every shard says the same of a missing helper.
    pub helpers: BTreeSet<&'static str>,
    pub selection: Selection,
}

/// What is known of the selection before any case is: `fixed` are the cases that no build changes.
pub fn outline(config: &Config, fixed: &[Case<'_>], options: &RunArgs) -> Result<Selection> {
    let corpora = config
        .pipelines
        .iter()
        .filter(|pipeline| pipeline.passes.is_some());
    let corpora = corpora
        .map(|pipeline| crate::project::glob::expand(config, &pipeline.corpus))
        .collect::<Result<Vec<_>>>()?;
    let files = fixed
        .iter()
        .map(|case| &case.file)
        .chain(corpora.iter().flatten());
    Ok(Selection {
        sources: Some(repository::sources(config, files.map(String::as_str))?),
        cases: Vec::new(),
        targets: config
            .targets
            .iter()
            .map(|target| target.name.clone())
            .collect(),
        shard: options.shard.filter(|shard| shard.of > 1),
        discovered: config.discovered_groups().map(str::to_owned).collect(),
    })
}

pub fn select<'a>(
    all: Vec<Case<'a>>,
    outline: &Selection,
    options: &RunArgs,
    project: &Project,
) -> Result<Selected<'a>> {
    let ids: Vec<String> = all.iter().map(|case| case.id.clone()).collect();
    let mut cases = list::filter(all, &options.filters)?;
    if options.is_for_one_case {
        if cases.iter().any(|case| options.filters.contains(&case.id)) {
            cases.retain(|case| options.filters.contains(&case.id));
        }
        let some = crate::base::text::list(cases.iter().take(5).map(|case| &case.id));
        ensure!(
            cases.len() == 1,
            "that is part of {} ids, such as {some}; name one",
            cases.len()
        );
    }
    if options.failed {
        let failed = project
            .failed()
            .context("this configuration has not been run yet; run it without --failed")?;
        cases.retain(|case| failed.contains_key(&case.id));
        ensure!(
            !cases.is_empty(),
            "no selected case failed when it last ran, so --failed selects nothing"
        );
    }
    let helpers = cases::helpers_named(&cases);
    cases.retain(|case| outline.shard.is_none_or(|shard| shard.has(&case.id)));
    let selection = Selection {
        cases: if cases.len() < ids.len() {
            ids
        } else {
            Vec::new()
        },
        ..outline.clone()
    };
    Ok(Selected {
        cases,
        helpers,
        selection,
    })
}

/// A case leaves the list when it passes on all the targets with which it failed.
pub fn remember_failures(project: &Project, report: &Report) -> Result<()> {
    let mut failed = project.failed().unwrap_or_default();
    for case in &report.cases {
        if case.is_undecided() || case.is_failing() {
            let undecided = case
                .targets
                .iter()
                .filter(|(_, on)| on.result.is_undecided())
                .map(|(target, _)| target);
            let involved = case.findings.iter().flat_map(|each| {
                each.targets
                    .iter()
                    .chain(each.groups().iter().filter_map(|group| group.first()))
            });
            let targets = failed.entry(case.id.clone()).or_default();
            targets.extend(involved.chain(undecided).cloned());
            targets.sort();
            targets.dedup();
        } else if !report.partial
            || failed.get(&case.id).is_some_and(|targets| {
                targets
                    .iter()
                    .all(|target| case.targets.contains_key(target))
            })
        {
            failed.remove(&case.id);
        }
    }
    project.remember_failed(&failed)
}
