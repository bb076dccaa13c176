//! Pairs the steps whose arguments vary from run to run, as in `tool $(date +%N)`.
//!
//! Steps are paired by their commands, so such a step would have no partner on another target, and
//! nothing of it would be compared. It is paired by its position on its line instead.

use std::collections::{BTreeMap, BTreeSet};

use super::stability::differing_runs;
use crate::model::record::{CaseRecord, Observation, Outcome, Rerun, Step};

const PLACEHOLDER: &str = "<varies>";

/// Steps that can be taken for each other.
#[derive(Clone, PartialEq, Eq, PartialOrd, Ord)]
struct Group {
    line: u32,
    tool: String,
    argument_count: usize,
}

/// The arguments of each step of a group.
type Commands = Vec<Vec<String>>;

impl Group {
    fn of(step: &Step) -> Self {
        Self {
            line: step.line,
            tool: step.tool.clone(),
            argument_count: step.args.len(),
        }
    }

    fn commands(&self, run: &Observation) -> Commands {
        let steps = run.steps.iter().filter(|step| Self::of(step) == *self);
        steps.map(|step| step.args.clone()).collect()
    }
}

/// The runs of `case` with a placeholder for what varies in the arguments. `None` if no step can be
/// paired that way.
pub fn with_placeholders(case: &CaseRecord) -> Option<CaseRecord> {
    let mut varying: BTreeMap<Group, BTreeSet<Position>> = BTreeMap::new();
    for pair in differing_runs(case) {
        let (Some(before), Some(after)) = (pair.before.finished(), pair.after.finished()) else {
            continue;
        };
        for group in BTreeSet::from_iter(before.steps.iter().map(Group::of)) {
            let positions = differing_positions(&group.commands(before), &group.commands(after));
            if !positions.is_empty() {
                varying.entry(group).or_default().extend(positions);
            }
        }
    }
    let reruns = case.reruns.values().flatten();
    let outcomes = reruns.filter_map(|rerun| rerun.differently.as_deref());
    let runs = outcomes.chain(case.outcomes.values());
    let runs: Vec<&Observation> = runs.flat_map(|run| &run.observation).collect();
    let mut common = BTreeMap::new();
    for (group, positions) in varying {
        let versions: Vec<Commands> = runs.iter().map(|run| group.commands(run)).collect();
        if let Some(commands) = common_commands(versions, &positions) {
            common.insert(group, commands);
        }
    }
    if common.is_empty() {
        return None;
    }
    Some(with_commands(case, &common))
}

#[derive(PartialEq, Eq, PartialOrd, Ord)]
struct Position {
    step: usize,
    argument: usize,
}

fn differing_positions(before: &Commands, after: &Commands) -> Vec<Position> {
    let mut positions = Vec::new();
    for (step, (own, other)) in before.iter().zip(after).enumerate() {
        let differing = (0..own.len()).filter(|&argument| own[argument] != other[argument]);
        positions.extend(differing.map(|argument| Position { step, argument }));
    }
    positions
}

/// `None` unless all runs have the same steps in the same order, apart from `positions`. A run that
/// never reached the group does not count.
fn common_commands(
    mut versions: Vec<Commands>,
    positions: &BTreeSet<Position>,
) -> Option<Commands> {
    versions.retain(|commands| !commands.is_empty());
    let first = versions.first()?;
    let is_out_of_step = |commands: &Commands| {
        let mut pairs = commands.iter().zip(first);
        commands.len() != first.len()
            || pairs.any(|(own, other)| own != other && first.contains(own))
    };
    if versions.iter().any(is_out_of_step) {
        return None;
    }
    for &Position { step, argument } in positions {
        let values = versions.iter().map(|commands| &*commands[step][argument]);
        let text = common_words(values.collect());
        for commands in &mut versions {
            commands[step][argument].clone_from(&text);
        }
    }
    let common = versions.pop()?;
    if versions.iter().any(|commands| *commands != common) {
        return None;
    }
    Some(common)
}

/// The words with which all `values` start and end, around the placeholder.
fn common_words(values: Vec<&str>) -> String {
    let split = |value| Vec::from_iter(pattern!(r"\w+|\W").find_iter(value).map(|it| it.as_str()));
    let values: Vec<Vec<&str>> = values.into_iter().map(split).collect();
    let shortest = values.iter().map(Vec::len).min().unwrap_or(0);
    let first = values.first().map_or(&[][..], Vec::as_slice);
    let starts_alike = |count: &usize| values.iter().all(|it| it.starts_with(&first[..*count]));
    let start = (1..=shortest).take_while(starts_alike).count();
    let last = |count: usize| &first[first.len() - count..];
    let ends_alike = |count: &usize| values.iter().all(|it| it.ends_with(last(*count)));
    let end = (1..=shortest - start).take_while(ends_alike).count();
    [&first[..start], &[PLACEHOLDER], last(end)]
        .concat()
        .concat()
}

/// Only what is compared is copied. The hashes stay those of the real transcripts.
fn with_commands(case: &CaseRecord, common: &BTreeMap<Group, Commands>) -> CaseRecord {
    let rewritten = |outcome: &Outcome| {
        let mut outcome = outcome.clone();
        for (group, commands) in common {
            let steps = outcome
                .observation
                .iter_mut()
                .flat_map(|run| &mut run.steps);
            for (step, args) in steps.filter(|step| Group::of(step) == *group).zip(commands) {
                step.args.clone_from(args);
            }
        }
        outcome
    };
    let mut copy = CaseRecord {
        id: case.id.clone(),
        ..CaseRecord::default()
    };
    for (target, outcome) in &case.outcomes {
        copy.outcomes.insert(target.clone(), rewritten(outcome));
    }
    for (target, reruns) in &case.reruns {
        let reruns = reruns.iter().map(|rerun| Rerun {
            differently: rerun.differently.as_deref().map(rewritten).map(Box::new),
            ..*rerun
        });
        copy.reruns.insert(target.clone(), reruns.collect());
    }
    copy
}

#[cfg(test)]
mod tests {
    use super::*;

    /// A row is the first run, its rerun, a run on another target, and what they have in common.
    /// A `;` ends a step, and a `,` an argument.
    #[test]
    fn steps_are_paired_only_if_they_keep_their_places() {
        let parse = |text: &str| -> Commands {
            let arguments = |step: &str| step.split(',').map(String::from).collect();
            text.split(';').map(arguments).collect()
        };
        for (runs, expected) in [
            (["a 11 b", "a 12 b", "a 3 b"], Some("a <varies> b")),
            (
                ["d;-s=1,x", "d;-s=2,x", "d;-s=3,x"],
                Some("d;-s=<varies>,x"),
            ),
            (["a b c", "a c b", "b a c"], Some("<varies>")),
            (["a", "a a", ""], Some("<varies>")),
            (["a;b", "b;a", "a;b"], None),
            (["1;2", "3;4", "5"], None),
            (["1,a;2,b", "3,a;4,b", "5,b;6,a"], None),
        ] {
            let versions = runs.map(parse);
            let positions = differing_positions(&versions[0], &versions[1]);
            let common = common_commands(versions.into(), &BTreeSet::from_iter(positions));
            assert_eq!(common, expected.map(parse), "{runs:?}");
        }
    }
}
