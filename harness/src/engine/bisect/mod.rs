//! `samebits bisect`: finds the first commit at which a case has its finding, and records it in the
//! history. The user's checkout is only read.

mod bench;
mod sought;

use std::collections::HashMap;
use std::path::Path;

use anyhow::{Result, bail, ensure};

use crate::analysis::bisection::Search;
use crate::base::progress::{self, Bisect, OptionalStep};
use crate::base::system::process::stop_if_interrupted;
use crate::base::system::programs;
use crate::engine::history;
use crate::engine::prepare::BuildOptions;
use crate::engine::run::Filter;
use crate::model::kind::Kind;
use crate::project::config::Config;
use crate::project::work_tree::{self, Revision};
use crate::store::cache::Cache;
use crate::store::history::bisection::Bisection;
use crate::toolchain::build::top_folder;
use bench::Bench;
use sought::Sought;

pub struct Question<'a> {
    /// A case's id, or a part of it that no other has.
    pub case: &'a str,
    pub good: &'a [String],
    pub bad: &'a str,
    /// Without it, the gravest.
    pub kind: Option<Kind>,
    /// How often an unstable case runs at each commit. Without it, that is estimated.
    pub runs: Option<usize>,
    pub build: BuildOptions,
    /// No result of an earlier run is reused.
    pub is_fresh: bool,
}

pub struct Answer {
    pub case: String,
    pub kind: Kind,
    pub targets: Vec<String>,
    /// The commits that may be the first bad one, the oldest first. All but the last are untestable.
    pub candidates: Vec<Revision>,
    /// Each commit that was tried in vain, with the reason.
    pub untestable: Vec<(Revision, String)>,
    /// The parent of the first bad commit does not have the case.
    pub adds_the_case: bool,
    pub tried: usize,
    /// How many commits there were to choose from.
    pub searched: usize,
}

impl Answer {
    pub fn first_bad(&self) -> Option<&Revision> {
        match &self.candidates[..] {
            [only] => Some(only),
            _ => None,
        }
    }
}

#[derive(Clone, Copy, PartialEq)]
enum Outcome {
    Bad,
    Good,
    /// Good, for lack of the case.
    WithoutCase,
    Untestable,
}

pub fn bisect(config: &Config, question: &Question<'_>) -> Result<Answer> {
    programs::require("git")?;
    config.select_targets(&question.build.targets)?;
    let top = top_folder(config);
    let bad = work_tree::resolve(&top, question.bad)?;
    let good: Vec<Revision> = question
        .good
        .iter()
        .map(|name| work_tree::resolve(&top, name))
        .collect::<Result<_>>()?;
    let commits = work_tree::range(&top, &good, &bad)?;
    ensure!(
        !commits.is_empty(),
        "the bad commit, {:.7}, is a good one or an ancestor of it; are --good and --bad the wrong way round?",
        bad.hash
    );

    let cache = Cache::open()?;
    let history = history::of_config(config, &cache)?;
    let bench = Bench::open(config, &top, &cache, question)?;
    announce_try(&bad, commits.len());
    let is_configured = |name: &String| config.targets.iter().any(|target| target.name == *name);
    let hint = sought::last_finding(&history, question.case)
        .filter(|case| case.targets.keys().all(is_configured));
    let sought = Sought::at(&bench, &bad.hash, question, hint.as_ref())?;
    progress::report(Bisect::Seeking {
        kind: &sought.kind.to_string(),
        targets: &sought.method.targets,
        runs: Some(sought.method.repeats.extra).filter(|runs| *runs > 0),
    });

    let mut trials = Trials {
        bench: &bench,
        sought,
        outcomes: HashMap::from([(bad.hash.clone(), Outcome::Bad)]),
        untestable: Vec::new(),
    };
    for commit in &good {
        trials.confirm_good(commit, commits.len())?;
    }
    let candidates = trials.narrow(&commits)?;
    trials.confirm_parents(&top, &candidates)?;
    let mut parents = candidates.iter().flat_map(|commit| &commit.parents);
    let answer = Answer {
        adds_the_case: parents
            .any(|parent| trials.outcomes.get(parent) == Some(&Outcome::WithoutCase)),
        tried: trials.outcomes.len(),
        searched: commits.len(),
        untestable: trials.untestable,
        candidates,
        case: trials.sought.case,
        kind: trials.sought.kind,
        targets: trials.sought.method.targets,
    };
    if let Some(first_bad) = answer.first_bad()
        && config.history.records
    {
        let bisection = Bisection {
            case: answer.case.clone(),
            kind: answer.kind,
            targets: answer.targets.clone(),
            bad: bad.hash,
            first_bad: first_bad.hash.clone(),
            subject: first_bad.subject.clone(),
        };
        progress::carry_on(
            OptionalStep::RecordBisection,
            history.add_bisection(&bisection),
        );
    }
    Ok(answer)
}

struct Trials<'a> {
    bench: &'a Bench<'a>,
    sought: Sought,
    /// By the commits' hashes.
    outcomes: HashMap<String, Outcome>,
    untestable: Vec<(Revision, String)>,
}

impl Trials<'_> {
    /// A wrong `--good` would end the search on an innocent commit.
    fn confirm_good(&mut self, commit: &Revision, suspects: usize) -> Result<()> {
        if self.try_commit(commit, suspects)? == Outcome::Bad {
            bail!(
                "the case has its finding at {:.7} already, which --good calls good; name an older commit. \
                 If it passed there before, something outside the repository has changed",
                commit.hash
            );
        }
        Ok(())
    }

    /// Those of `commits` that may be the first bad one.
    fn narrow(&mut self, commits: &[Revision]) -> Result<Vec<Revision>> {
        let indexes: HashMap<&String, usize> =
            commits.iter().map(|commit| &commit.hash).zip(0..).collect();
        let parents_of = |commit: &Revision| {
            Vec::from_iter(
                commit
                    .parents
                    .iter()
                    .filter_map(|parent| indexes.get(parent).copied()),
            )
        };
        let mut search = Search::new(commits.iter().map(parents_of).collect());
        while let Some(next) = search.next() {
            match self.try_commit(&commits[next], search.suspects().len())? {
                Outcome::Bad => search.mark_bad(next),
                Outcome::Good | Outcome::WithoutCase => search.mark_good(next),
                Outcome::Untestable => search.skip(next),
            }
        }
        Ok(search
            .suspects()
            .into_iter()
            .map(|index| commits[index].clone())
            .collect())
    }

    /// Each parent of the `candidates` has to be one of them, or good, or an ancestor of a good commit.
    fn confirm_parents(&mut self, top: &Path, candidates: &[Revision]) -> Result<()> {
        for parent in candidates.iter().flat_map(|commit| &commit.parents) {
            let is_cleared = self.outcomes.iter().any(|(commit, outcome)| {
                let is_good = matches!(outcome, Outcome::Good | Outcome::WithoutCase);
                is_good && (commit == parent || work_tree::is_ancestor(top, parent, commit))
            });
            if is_cleared || candidates.iter().any(|commit| commit.hash == *parent) {
                continue;
            }
            if !self.outcomes.contains_key(parent) {
                self.confirm_good(&work_tree::resolve(top, parent)?, candidates.len())?;
            }
            if let Some((_, reason)) = self
                .untestable
                .iter()
                .find(|(commit, _)| commit.hash == *parent)
            {
                bail!(
                    "every commit after {parent:.7} that could be tested has the finding, and that one cannot \
                     be: {reason}. Name an older commit with --good"
                );
            }
        }
        Ok(())
    }

    fn try_commit(&mut self, commit: &Revision, suspects: usize) -> Result<Outcome> {
        announce_try(commit, suspects);
        let outcome = match self.outcome_at(commit) {
            Ok(outcome) => {
                progress::report(if outcome == Outcome::Bad {
                    Bisect::Bad
                } else {
                    Bisect::Good
                });
                outcome
            }
            Err(error) => {
                stop_if_interrupted()?;
                let reason = format!("{error:#}")
                    .lines()
                    .next()
                    .unwrap_or_default()
                    .to_owned();
                progress::report(Bisect::Skipped { reason: &reason });
                self.untestable.push((commit.clone(), reason));
                Outcome::Untestable
            }
        };
        self.outcomes.insert(commit.hash.clone(), outcome);
        Ok(outcome)
    }

    fn outcome_at(&mut self, commit: &Revision) -> Result<Outcome> {
        let filter = Filter::Exactly(self.sought.case.clone());
        let Some(observed) = self.bench.run(&commit.hash, filter, &self.sought.method)? else {
            return Ok(Outcome::WithoutCase);
        };
        if !self.sought.is_in(&observed.judged)? {
            return Ok(Outcome::Good);
        }
        // The first `--good` is tried right after the bad commit, and may have a lesser finding of the kind.
        let is_first_good = self.outcomes.len() == 1;
        if is_first_good && self.sought.narrow_to_growth(&observed.judged) {
            return Ok(Outcome::Good);
        }
        Ok(Outcome::Bad)
    }
}

fn announce_try(commit: &Revision, suspects: usize) {
    progress::report(Bisect::Trying {
        commit: &commit.hash,
        subject: &commit.subject,
        suspects,
    });
}
