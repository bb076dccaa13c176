//! Chooses the audits: warm runs with nothing to report that are run again cold, as a check.
//!
//! A warm run reuses a process of the tool, and could differ from a cold one in a new process.
//! Checking every case would cost all the time that was saved, so a sample is checked.
//!
//! The choice depends only on ids and outputs. So equal runs audit the same cases, and a changed
//! compiler has others audited.

use std::collections::{BTreeMap, HashMap, HashSet};

use super::Cell;
use crate::base::digest::Digest;

/// For each tool and target, one candidate in `ONE_AUDIT_IN` is audited, and at least this many.
const FEWEST_AUDITS: usize = 3;
const ONE_AUDIT_IN: usize = 50;
/// The same for the candidates that are already checked.
const ONE_CHECKED_AUDIT_IN: usize = 200;

/// A case that ran warm on a target and has no finding.
pub struct Candidate<'a> {
    pub cell: Cell,
    pub id: &'a str,
    /// The hash of the case's output on that target.
    pub hash: Digest,
    /// The tools that started warm.
    pub tools: &'a [String],
    pub steps: usize,
    /// Its servers were seen to use nothing of a case as they loaded, and natively it does the same
    /// warm and cold. Only a fault that needs QEMU is left for an audit to find.
    pub is_already_checked: bool,
}

/// Returns the cells, each one case on one target, to run again cold. `checked_anyway` has the
/// targets and tools for which some warm result is compared with a cold one in any case: to confirm
/// a finding, or in the earlier run that made a reused result.
pub fn choose(
    mut candidates: Vec<Candidate<'_>>,
    checked_anyway: &HashSet<(usize, &String)>,
) -> HashSet<Cell> {
    candidates.sort_by_cached_key(|candidate| {
        // Each step is a cold start. What is left to find after a native check shows in any one.
        let cost = if candidate.is_already_checked {
            candidate.steps
        } else {
            0
        };
        // A shuffle that is the same for the same outputs.
        let chance = Digest::of(format!("{} {}", candidate.id, candidate.hash).as_bytes());
        (cost, chance)
    });
    let mut by_target_and_tool: BTreeMap<_, Vec<&Candidate<'_>>> = BTreeMap::new();
    for candidate in &candidates {
        for tool in candidate.tools {
            let key = (candidate.cell.target, tool, candidate.is_already_checked);
            by_target_and_tool.entry(key).or_default().push(candidate);
        }
    }
    by_target_and_tool
        .iter()
        .flat_map(|(&(target, tool, is_already_checked), shuffled)| {
            let count = if !is_already_checked {
                shuffled.len().div_ceil(ONE_AUDIT_IN).max(FEWEST_AUDITS)
            } else if checked_anyway.contains(&(target, tool)) {
                shuffled.len() / ONE_CHECKED_AUDIT_IN
            } else {
                (shuffled.len() / ONE_CHECKED_AUDIT_IN).max(1)
            };
            sample(shuffled, count)
        })
        .collect()
}

/// The configuration's pipelines and suites, which are its groups of cases, take turns, so that a
/// small one is not left out.
fn sample(shuffled: &[&Candidate<'_>], count: usize) -> Vec<Cell> {
    let mut seen_of_group: HashMap<Option<&str>, usize> = HashMap::new();
    let mut turns = Vec::new();
    for candidate in shuffled {
        // An id names its pipeline or suite before the `::`.
        let group = candidate.id.split("::").next();
        let seen = seen_of_group.entry(group).or_default();
        turns.push((*seen, candidate.cell));
        *seen += 1;
    }
    turns.sort_by_key(|(turn, _)| *turn);
    turns.truncate(count);
    turns.into_iter().map(|(_, cell)| cell).collect()
}

#[cfg(test)]
mod tests {
    use std::ops::Range;

    use super::*;

    #[test]
    fn each_tool_and_target_is_audited_and_less_if_it_is_already_checked() {
        let ids: Vec<String> = (0..1010)
            .map(|case| format!("{}::{case}", if case < 2 { "rare" } else { "usual" }))
            .collect();
        let common = ["opt".to_owned()];
        let seldom = ["translate".to_owned()];
        let mut candidates = Vec::new();
        for (case, id) in ids.iter().enumerate() {
            for target in [1, 2] {
                candidates.push(Candidate {
                    cell: Cell { case, target },
                    id,
                    hash: Digest::of(b""),
                    tools: if case < 1001 { &common } else { &seldom },
                    steps: if case == 1005 { 1 } else { 2 },
                    is_already_checked: target == 2,
                });
            }
        }
        let chosen = choose(candidates, &HashSet::new());
        assert!(chosen.contains(&Cell {
            case: 1005,
            target: 2
        }));
        for (target, expected) in [(1, [2, 19, 3]), (2, [2, 3, 1])] {
            let among = |cases: Range<usize>| {
                cases
                    .filter(|&case| chosen.contains(&Cell { case, target }))
                    .count()
            };
            assert_eq!([among(0..2), among(2..1001), among(1001..1010)], expected);
        }
    }
}
