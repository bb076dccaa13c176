//! Random graphs of commits, on which the history has to agree with a naive model.

use proptest::prelude::*;

use super::{hash, state, timeline};
use crate::base::seeded;
use crate::model::kind::Kind;
use crate::store::history::changes::{Comparison, Trend};
use crate::store::history::entry::Entry;
use crate::store::history::flakes::STEADY_RUNS;
use crate::store::history::onset::Culprit;
use crate::store::history::state::State;
use crate::store::history::timeline::Timeline;

const MOST_COMMITS: usize = 14;

/// Commits are indexes, each after its parents.
#[derive(Clone, Debug)]
struct Commit {
    parents: Vec<usize>,
    branch: &'static str,
    /// The state in its whole, clean run, if it has one.
    sign: Option<char>,
    /// A partial or uncommitted run.
    beside: Option<(char, &'static str)>,
    /// Orders the runs in time, whatever their commits.
    time: u8,
}

fn graphs() -> impl Strategy<Value = Vec<Commit>> {
    let sign = || proptest::sample::select(Vec::from_iter("......FFFFVUfc?-_".chars()));
    let commit = (
        proptest::collection::vec(0..4usize, 1..4),
        proptest::sample::select(vec!["main", "main", "topic", "other"]),
        proptest::option::weighted(0.7, sign()),
        proptest::option::weighted(
            0.3,
            (sign(), proptest::sample::select(vec!["dirty", "partial"])),
        ),
        any::<u8>(),
    );
    proptest::collection::vec(commit, 2..=MOST_COMMITS).prop_map(|drawn| {
        let mut commits = Vec::new();
        for (index, (steps_back, branch, sign, beside, time)) in drawn.into_iter().enumerate() {
            let parents = steps_back
                .iter()
                .filter_map(|back| index.checked_sub(back + 1));
            let parents = indexmap::IndexSet::<usize>::from_iter(parents)
                .into_iter()
                .collect();
            commits.push(Commit {
                parents,
                branch,
                sign,
                beside,
                time,
            });
        }
        // So that there is a default branch.
        (commits[0].branch, commits[0].sign) = ("main", commits[0].sign.or(Some('.')));
        commits
    })
}

fn letter(commit: usize) -> char {
    char::from(b'a' + commit as u8)
}

fn history_of(commits: &[Commit]) -> Timeline {
    let mut words = Vec::new();
    let mut runs = Vec::new();
    for (index, commit) in commits.iter().enumerate() {
        words.push(String::from_iter(
            [index]
                .iter()
                .chain(&commit.parents)
                .map(|commit| letter(*commit)),
        ));
        let place = format!("#{}:@{}", letter(index), commit.branch);
        runs.extend(
            commit
                .sign
                .map(|sign| (commit.time, format!("{sign}:{place}"))),
        );
        runs.extend(
            commit
                .beside
                .map(|(sign, how)| (!commit.time, format!("{sign}:{place}:{how}"))),
        );
    }
    runs.sort();
    words.push("|".to_owned());
    words.extend(runs.into_iter().map(|(_, run)| run));
    timeline(&words.join(" "))
}

fn commit_of(run: &Entry) -> usize {
    (0..MOST_COMMITS)
        .find(|commit| run.head.commit == Some(hash(&letter(*commit).to_string())))
        .unwrap()
}

/// Knows nothing of time, nor of the runs beside the commits, and follows every path anew.
struct Naive<'a>(&'a [Commit]);

impl Naive<'_> {
    fn state(&self, commit: usize) -> Option<State> {
        self.0[commit].sign.map(state)
    }

    fn decides(&self, commit: usize) -> bool {
        self.state(commit).is_some_and(State::is_decided)
    }

    fn reaches(&self, commit: usize, ancestor: usize) -> bool {
        commit == ancestor
            || self.0[commit]
                .parents
                .iter()
                .any(|parent| self.reaches(*parent, ancestor))
    }

    fn first_on_each_path(&self, commit: usize, wanted: &dyn Fn(usize) -> bool) -> Vec<usize> {
        let on_path = |parent: &usize| match wanted(*parent) {
            true => vec![*parent],
            false => self.first_on_each_path(*parent, wanted),
        };
        self.0[commit].parents.iter().flat_map(on_path).collect()
    }

    fn newest(&self, commits: &[usize]) -> Vec<usize> {
        let is_newest = |commit: &usize| {
            !commits
                .iter()
                .any(|other| other != commit && self.reaches(*other, *commit))
        };
        commits.iter().copied().filter(is_newest).collect()
    }

    fn nearest(&self, commit: usize, wanted: &dyn Fn(usize) -> bool) -> Vec<usize> {
        self.newest(&self.first_on_each_path(commit, wanted))
    }

    fn bases(&self, commit: usize, wanted: &dyn Fn(usize) -> bool) -> Vec<usize> {
        let first_parent = |commit: &usize| self.0[*commit].parents.first().copied();
        let on_main_line =
            std::iter::successors(first_parent(&commit), first_parent).find(|other| wanted(*other));
        let mut found = self.first_on_each_path(commit, wanted);
        found.retain(|other| {
            Some(*other) == on_main_line
                || ["main", self.0[commit].branch].contains(&self.0[*other].branch)
        });
        self.newest(&found)
    }

    fn is_flaky(&self, commit: usize) -> bool {
        let steady_since = |flake: usize| {
            let since = (flake + 1..=commit)
                .filter(|other| self.reaches(commit, *other) && self.reaches(*other, flake));
            since.filter(|other| self.decides(*other)).count()
        };
        (0..=commit).any(|flake| {
            self.0[flake].sign == Some('U')
                && self.reaches(commit, flake)
                && steady_since(flake) < STEADY_RUNS
        })
    }

    /// The trend, the kind, and a commit that has the failure, unless chance decides which.
    fn status(&self, commit: usize) -> Option<(Trend, Kind, Option<usize>)> {
        let now = self.state(commit)?;
        let is_left_out =
            |other: usize| matches!(self.state(other), Some(State::Absent | State::Skipped));
        let passes = now.is_decided() && !now.is_bad();
        let bases = self.bases(commit, &|other| {
            self.decides(other) || (is_left_out(other) && !passes)
        });
        let failed = bases.iter().find_map(|base| match self.state(*base)? {
            State::Bad(kind) => Some((*base, kind)),
            _ => None,
        });
        let may_be_luck =
            now == State::Good && failed.is_none_or(|(_, kind)| kind == Kind::Unstable);
        let (trend, kind, failing) = match (now, failed) {
            (State::Bad(Kind::Unstable), _) => (Trend::Flaky, Kind::Unstable, commit),
            (State::Bad(kind), _) if bases.iter().any(|base| self.state(*base) == Some(now)) => {
                (Trend::StillFailing, kind, commit)
            }
            (State::Bad(kind), _) => (Trend::New, kind, commit),
            _ if may_be_luck && self.is_flaky(commit) => {
                return Some((Trend::Flaky, Kind::Unstable, None));
            }
            _ if may_be_luck && bases.iter().any(|base| self.is_flaky(*base)) => {
                return Some((Trend::Fixed, Kind::Unstable, None));
            }
            (State::Good, Some((base, kind))) => (Trend::Fixed, kind, base),
            (State::Accepted(_), Some((base, kind))) => (Trend::Accepted, kind, base),
            (State::Absent | State::Skipped, Some((base, kind))) => (Trend::Dropped, kind, base),
            _ => return None,
        };
        Some((trend, kind, Some(failing)))
    }

    fn first_bad(&self, failing: usize, kind: Kind) -> usize {
        let has_it = |other: &usize| {
            self.state(*other).unwrap().shows(kind)
                || (kind == Kind::Unstable && self.is_flaky(*other))
        };
        match self
            .nearest(failing, &|other| self.decides(other))
            .into_iter()
            .find(has_it)
        {
            Some(earlier) => self.first_bad(earlier, kind),
            None => failing,
        }
    }

    fn last_good(&self, first_bad: usize) -> Option<usize> {
        self.nearest(first_bad, &|other| {
            self.state(other).is_some_and(State::is_sound)
        })
        .first()
        .copied()
    }
}

proptest! {
    #![proptest_config(seeded::cases(2000))]

    #[test]
    fn every_status_first_bad_and_last_good_is_the_naive_models(commits in graphs()) {
        let (timeline, naive) = (history_of(&commits), Naive(&commits));
        for run in timeline.entries.iter().filter(|run| run.speaks_for_commit()) {
            let comparison = Comparison::with_ancestors(&timeline, run);
            let (changes, expected) = (comparison.changes(), naive.status(commit_of(run)));
            let statuses = Vec::from_iter(expected.map(|(trend, kind, _)| (trend, kind)));
            prop_assert_eq!(&Vec::from_iter(changes.iter().map(|change| (change.trend, change.kind))), &statuses, "at {}", commit_of(run));
            prop_assert_eq!(&Vec::from_iter(comparison.trends().iter().map(|(_, trend, kind)| (*trend, *kind))), &statuses);
            if let Some((_, kind, Some(failing))) = expected {
                let first_bad = naive.first_bad(failing, kind);
                prop_assert_eq!(commit_of(changes[0].onset.first_bad), first_bad);
                prop_assert_eq!(changes[0].onset.last_good.map(commit_of), naive.last_good(first_bad));
            }
        }
    }

    /// This needs no model: the commit that broke the case is known.
    #[test]
    fn a_planted_commit_is_the_first_bad_or_among_those_without_a_run(mut commits in graphs(), planted in 1..MOST_COMMITS) {
        let planted = planted.min(commits.len() - 1);
        for commit in 0..commits.len() {
            let sign = if Naive(&commits).reaches(commit, planted) { 'F' } else { '.' };
            commits[commit].sign = commits[commit].sign.and(Some(sign));
        }
        let (timeline, naive) = (history_of(&commits), Naive(&commits));
        for run in timeline.entries.iter().filter(|run| run.speaks_for_commit() && run.state(0, "a").is_bad()) {
            let change = &Comparison::with_ancestors(&timeline, run).changes()[0];
            let first_bad = commit_of(change.onset.first_bad);
            let is_cleared = |commit: usize| {
                (0..first_bad).any(|good| naive.decides(good) && naive.reaches(first_bad, good) && naive.reaches(good, commit))
            };
            let suspects = Vec::from_iter((0..first_bad).filter(|commit| naive.reaches(first_bad, *commit) && !is_cleared(*commit)));
            prop_assert!(first_bad == planted || (suspects.contains(&planted) && !naive.decides(planted)));
            match change.culprit(&timeline) {
                Culprit::Among { commits_without_run, .. } => prop_assert_eq!(commits_without_run, Some(suspects.len())),
                _ => prop_assert!(first_bad == planted || change.onset.last_good.is_none()),
            }
        }
    }
}
