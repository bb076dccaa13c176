//! Finds where two outcomes of a case part, and makes findings of it.

use std::collections::{BTreeSet, HashMap, HashSet};

use anyhow::Result;
use indexmap::IndexMap;

use super::cause;
use crate::analysis::compare::classify;
use crate::analysis::diagnose::failure::{culprit, unexpected_crash};
use crate::base::digest::Digest;
use crate::base::text::list;
use crate::model::difference::Difference;
use crate::model::excerpt::Excerpt;
use crate::model::finding::Finding;
use crate::model::kind::Kind;
use crate::model::policy::Policy;
use crate::model::record::{
    Blobs, CaseRecord, Exit, Group, Observation, Run, Step, TargetRecord, TestResult, transcript,
};

/// A place at which two outcomes part.
pub struct Divergence {
    /// The step's command, or the file.
    pub place: String,
    pub how: How,
    /// The step was given different input, so an earlier place may be all there is to it.
    pub follows: bool,
    /// The step succeeded on both sides, so its output is whole.
    pub is_complete: bool,
}

impl Divergence {
    fn new(place: String, how: How) -> Self {
        Self {
            place,
            how,
            follows: false,
            is_complete: false,
        }
    }
}

pub enum How {
    Contents(Digest, Digest),
    /// An exit status, or something that only one side has.
    Course(String),
}

/// Steps by identity: line, command and, among equal ones, their order in the script.
fn by_identity(observed: &Observation) -> IndexMap<(u32, String, usize), &Step> {
    let mut seen = HashMap::new();
    let identify = |step: &'_ Step| {
        let count = seen.entry((step.line, step.command())).or_insert(0);
        *count += 1;
        (step.line, step.command(), *count)
    };
    observed
        .steps
        .iter()
        .map(identify)
        .zip(&observed.steps)
        .collect()
}

/// Where `right` parts from `left`.
pub fn divergences(left: &Observation, right: &Observation) -> Vec<Divergence> {
    let mut found = Vec::new();
    let mut explained = BTreeSet::new();
    let course = |place: &str, text: String| Divergence::new(place.to_owned(), How::Course(text));
    let (left_steps, right_steps) = (by_identity(left), by_identity(right));
    for (identity, a) in &left_steps {
        let Some(b) = right_steps.get(identity) else {
            continue;
        };
        let follows = a.stdin != b.stdin && !explained.is_empty();
        if a.stdout != b.stdout && explained.insert((a.stdout, b.stdout)) {
            let is_complete = [a.exit, b.exit] == [Some(Exit::SUCCESS); 2];
            found.push(Divergence {
                follows,
                is_complete,
                ..Divergence::new(a.command(), How::Contents(a.stdout, b.stdout))
            });
        }
        if let Some((x, y)) = a.exit.zip(b.exit).filter(|(x, y)| x != y) {
            found.push(course(
                &a.command(),
                format!("`{}` ends differently: {x} against {y}", a.tool),
            ));
        }
    }
    let steps_differ = !explained.is_empty();
    let one_sided = left_steps
        .keys()
        .chain(right_steps.keys())
        .find(|key| !left_steps.contains_key(*key) || !right_steps.contains_key(*key));
    found.extend(
        one_sided.map(|(_, command, _)| course(command, "this step runs on only one side".into())),
    );

    for name in left
        .files
        .keys()
        .chain(right.files.keys())
        .collect::<BTreeSet<_>>()
    {
        let place = format!("file {name}");
        match (left.files.get(name), right.files.get(name)) {
            (Some(a), Some(b)) if a != b && explained.insert((*a, *b)) => {
                found.push(Divergence::new(place, How::Contents(*a, *b)))
            }
            (Some(_), Some(_)) => {}
            _ => found.push(course(
                &place,
                format!("{name} is written on only one side"),
            )),
        }
    }
    if left.stdout != right.stdout && !steps_differ && explained.insert((left.stdout, right.stdout))
    {
        found.push(Divergence::new(
            "the script's stdout".into(),
            How::Contents(left.stdout, right.stdout),
        ));
    }
    found
}

/// The finding for `difference` between `groups` of targets, without its targets and excerpts.
pub fn finding_of(difference: &Difference, groups: &[Vec<&TargetRecord>]) -> Finding {
    let Difference {
        kind,
        description: message,
        needs_pure,
        ..
    } = difference;
    let mut finding = Finding::new(*kind, Vec::new(), message);
    if !needs_pure.is_empty() {
        finding.message += &format!(". {}", cause::undeclared(needs_pure));
        finding.fix = Some(format!(
            "if so, add to the configuration: pure: [{}]",
            list(needs_pure)
        ));
    }
    Finding {
        signature: Some(difference.signature.clone()),
        needs_pure: needs_pure.clone(),
        cause: Some(cause::of_difference(*kind, difference.clue, groups)),
        ..finding
    }
}

/// A tool that failed has a finding of its own, and no output worth comparing with a whole one.
fn tool_failed(group: &Group<'_>) -> bool {
    match group.outcome.result {
        TestResult::Xfail => false,
        result => {
            unexpected_crash(group.observed).is_some()
                || (result == TestResult::Fail && culprit(group.observed).is_some())
        }
    }
}

/// One kind of difference, in all the groups that have it.
struct Spread {
    place: Option<String>,
    first: Difference,
    groups: Vec<Vec<String>>,
    excerpts: Vec<Excerpt>,
}

/// One finding for each kind of difference between the reference's group and any other.
/// `unstable` holds the places that change from run to run, if the case is unstable.
pub fn findings(
    run: &Run,
    case: &CaseRecord,
    unstable: Option<&HashSet<String>>,
    blobs: &dyn Blobs,
) -> Result<Vec<Finding>> {
    let groups = case.groups();

    let Some(reference) = groups
        .iter()
        .find(|group| !tool_failed(group))
        .or(groups.first())
    else {
        return Ok(Vec::new());
    };

    let mut kinds: IndexMap<Kind, Spread> = IndexMap::new();
    for group in groups
        .iter()
        .filter(|group| group.targets != reference.targets)
    {
        for (place, difference) in differences(reference, group, unstable, &run.policy, blobs)? {
            let excerpt = difference
                .excerpt
                .clone()
                .between(&list(&reference.targets), &list(&group.targets));
            let kind = difference.kind;
            let new = || Spread {
                place,
                first: difference,
                groups: vec![reference.targets.clone()],
                excerpts: Vec::new(),
            };
            let spread = kinds.entry(kind).or_insert_with(new);
            if !spread.groups.contains(&group.targets) {
                spread.groups.push(group.targets.clone());
                spread
                    .excerpts
                    .extend((!excerpt.rows.is_empty()).then_some(excerpt));
            }
        }
    }

    let is_equivalent = kinds.keys().all(|kind| kind.is_equivalent());
    let finding = |Spread {
                       place,
                       first,
                       groups,
                       excerpts,
                   }| {
        let records = |group: &Vec<String>| {
            run.targets
                .iter()
                .filter(|target| group.contains(&target.name))
                .collect()
        };
        let mut finding = finding_of(&first, &groups.iter().map(records).collect::<Vec<_>>());
        finding.message += if is_equivalent {
            "; the programs are equivalent"
        } else {
            ""
        };
        Finding {
            targets: groups[1..].concat(),
            step: place,
            groups,
            excerpts,
            ..finding
        }
    };
    Ok(kinds.into_values().map(finding).collect())
}

fn differences(
    left: &Group<'_>,
    right: &Group<'_>,
    unstable: Option<&HashSet<String>>,
    policy: &Policy,
    blobs: &dyn Blobs,
) -> Result<Vec<(Option<String>, Difference)>> {
    // A failure explains why a script went no further.
    let failed = [left, right]
        .into_iter()
        .any(|group| group.outcome.result.is_failure() || tool_failed(group));
    let mut found: Vec<(Option<String>, Difference)> = Vec::new();
    for Divergence {
        place,
        how,
        follows,
        is_complete,
    } in divergences(left.observed, right.observed)
    {
        // What follows from a reported difference is noise, but an allowed kind must hide no other.
        let is_explained = follows
            && (found.is_empty()
                || found
                    .iter()
                    .any(|(_, earlier)| !policy.allow.contains(&earlier.kind)));
        let is_cut_short = tool_failed(left) != tool_failed(right) && !is_complete;
        match how {
            _ if is_explained
                || is_cut_short
                || unstable.is_some_and(|places| places.contains(&place)) => {}
            How::Contents(a, b) => {
                let kinds = classify(&blobs.get(a)?, &blobs.get(b)?, &policy.ops);
                found.extend(kinds.into_iter().map(|each| (Some(place.clone()), each)));
            }
            How::Course(message) if !failed => found.push((
                Some(place),
                Difference::new(Kind::Structure, message, Excerpt::default()),
            )),
            How::Course(_) => {}
        }
    }
    if found.is_empty() && !failed && unstable.is_none() {
        let whole = |group: &Group<'_>| transcript(group.outcome.result, group.observed, blobs);
        let message = format!(
            "the case ends differently: {} against {}",
            left.outcome.result, right.outcome.result
        );
        found.push((
            None,
            Difference::new(
                Kind::Structure,
                message,
                Excerpt::of(&whole(left)?, &whole(right)?),
            ),
        ));
    }
    Ok(found)
}
