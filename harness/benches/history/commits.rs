//! Makes up the commits and branches that the benchmark's runs belong to.

use std::collections::BTreeSet;

use sha2::{Digest, Sha256};

/// Of so many runs in a row, the first `RUNS_ON_MAIN` are on main, and the rest on a new branch.
pub const CYCLE: usize = 25;
pub const RUNS_ON_MAIN: usize = 15;
const OTHER_BRANCHES: usize = 19;
const RECORDED_COMMITS: usize = 1000;

pub fn branch_of(run: usize) -> String {
    if run % CYCLE < RUNS_ON_MAIN {
        "main".to_owned()
    } else {
        format!("topic-{}", run / CYCLE % OTHER_BRANCHES)
    }
}

/// Each run has a commit, and before that one that nobody ran.
fn commit_of(run: usize) -> usize {
    2 * run + 1
}

pub fn hash_of(run: usize) -> String {
    hash(commit_of(run))
}

fn hash(commit: usize) -> String {
    hex::encode(Sha256::digest(commit.to_string()))[..40].to_owned()
}

/// Every other branch is merged into main.
fn parents(commit: usize) -> Vec<usize> {
    let run = commit / 2;
    if commit == commit_of(run) || !run.is_multiple_of(CYCLE) || run == 0 {
        return Vec::from_iter(commit.checked_sub(1));
    }
    let mut parents = vec![commit_of(run - CYCLE + RUNS_ON_MAIN - 1)];
    if (run / CYCLE).is_multiple_of(2) {
        parents.push(commit - 1);
    }
    parents
}

/// As `run.json` has it.
pub fn ancestry_of(run: usize) -> Vec<String> {
    let mut lines = Vec::new();
    let mut to_visit = BTreeSet::from([commit_of(run)]);
    while lines.len() < RECORDED_COMMITS
        && let Some(commit) = to_visit.pop_last()
    {
        let keys = [commit]
            .into_iter()
            .chain(parents(commit))
            .map(|commit| hash(commit)[..16].to_owned());
        lines.push(Vec::from_iter(keys).join(" "));
        to_visit.extend(parents(commit));
    }
    lines
}
