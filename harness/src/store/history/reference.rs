//! Finds the run that a name on the command line refers to, such as `main~2`.
//!
//! A *whole* run is one from which no filter, `--target` or `--shard` left anything out.

use anyhow::{Context, Result};

use super::entry::Entry;
use super::timeline::Timeline;

// The shortest prefixes that may stand for a commit and for the id of a run.
const SHORTEST_COMMIT: usize = 4;
const SHORTEST_ID: usize = 8;

/// `reference` is a branch for the run that gives it its verdict, `latest` for the newest whole run,
/// or the start of a commit or of a run's id. `~N` after it goes back by N whole runs.
pub fn resolve<'t>(timeline: &'t Timeline, reference: &str) -> Result<&'t Entry> {
    let (name, steps_back) = split_reference(reference)?;
    let named = by_branch(timeline, name)
        .or_else(|| by_commit(timeline, name))
        .or_else(|| by_id(timeline, name))
        .with_context(|| {
            format!(
                "`{name}` is no run's folder or id, and no branch or commit with a whole run; \
                 `samebits history list` shows them"
            )
        })?;
    // Other branches' runs count only before this one's first, and not where it was fast-forwarded.
    let step_back = |run: &&'t Entry| {
        let own = timeline.nearest(run, |other| {
            !other.head.partial && other.head.branch == named.head.branch
        });
        let any = || {
            timeline
                .nearest(run, |other| !other.head.partial)
                .first()
                .copied()
        };
        own.first().copied().or_else(any)
    };
    std::iter::successors(Some(named), step_back)
        .nth(steps_back)
        .with_context(|| {
            format!(
                "the history of {} does not go back to `{reference}`",
                named.head.branch
            )
        })
}

/// The name, and the number after its `~`. As in git, `~` alone means `~1`.
fn split_reference(reference: &str) -> Result<(&str, usize)> {
    match reference.rsplit_once('~') {
        None => Ok((reference, 0)),
        Some((name, "")) => Ok((name, 1)),
        Some((name, number)) => {
            let steps_back = number
                .parse()
                .with_context(|| format!("`{reference}` has no number after its ~"))?;
            Ok((name, steps_back))
        }
    }
}

fn whole_runs_newest_first(timeline: &Timeline) -> impl Iterator<Item = &Entry> {
    let newest_first = timeline.entries.iter().rev();
    newest_first.filter(|run| !run.head.partial)
}

fn by_branch<'t>(timeline: &'t Timeline, name: &str) -> Option<&'t Entry> {
    if name == "latest" {
        return whole_runs_newest_first(timeline).next();
    }
    timeline.tip(name).filter(|run| !run.head.partial)
}

/// Of a commit's runs, it prefers one without uncommitted changes, then one from CI, then the
/// newest.
fn by_commit<'t>(timeline: &'t Timeline, prefix: &str) -> Option<&'t Entry> {
    if prefix.len() < SHORTEST_COMMIT {
        return None;
    }
    whole_runs_newest_first(timeline)
        .filter(|run| {
            let commit = run.head.commit.as_ref();
            commit.is_some_and(|commit| commit.starts_with(prefix))
        })
        .min_by_key(|run| (run.head.is_dirty, !run.head.is_from_ci))
}

/// `None` unless just one id starts with `prefix`.
fn by_id<'t>(timeline: &'t Timeline, prefix: &str) -> Option<&'t Entry> {
    if prefix.len() < SHORTEST_ID {
        return None;
    }
    let runs = timeline.entries.iter();
    let matching: Vec<&Entry> = runs.filter(|run| run.head.id.starts_with(prefix)).collect();
    match matching[..] {
        [only] => Some(only),
        _ => None,
    }
}
