//! Finds the targets that disagree with themselves, and what `--shake` says of why.

use std::collections::{BTreeSet, HashSet};

use anyhow::Result;

use super::difference::{How, divergences};
use crate::analysis::compare::classify;
use crate::base::text::list;
use crate::model::excerpt::Excerpt;
use crate::model::finding::Finding;
use crate::model::kind::Kind;
use crate::model::policy::Declared;
use crate::model::record::{Blobs, CaseRecord, Outcome, Rerun, Variation};

pub struct Instability {
    pub finding: Finding,
    /// The steps and files that change between runs; comparing those between targets says nothing.
    pub places: HashSet<String>,
}

/// Two runs on one target that should have agreed.
struct Disagreement<'a> {
    target: &'a str,
    runs: [&'a Outcome; 2],
    /// The one thing that was different the second time, if that is known.
    varied: Option<Variation>,
}

fn disagreements<'a>(
    target: &'a str,
    first: &'a Outcome,
    reruns: &'a [Rerun],
) -> Vec<Disagreement<'a>> {
    let outcome = |rerun: &'a Rerun| rerun.differently.as_deref().unwrap_or(first);
    let steady: Vec<&Outcome> = reruns
        .iter()
        .filter(|rerun| rerun.variation == Some(Variation::Steady))
        .map(outcome)
        .collect();
    let is_held = steady
        .windows(2)
        .all(|pair| pair[0].sha256 == pair[1].sha256);
    let compare = |rerun: &'a Rerun| {
        let (before, varied) = match rerun.variation {
            None | Some(Variation::Steady) => (first, None),
            Some(_) if !rerun.is_shaken => (first, rerun.variation),
            Some(_) => (
                steady.first().copied()?,
                rerun.variation.filter(|_| is_held),
            ),
        };
        (before.sha256 != outcome(rerun).sha256).then(|| Disagreement {
            target,
            runs: [before, outcome(rerun)],
            varied,
        })
    };
    reruns.iter().filter_map(compare).collect()
}

pub fn examine(
    case: &CaseRecord,
    declared: &Declared,
    is_rust: bool,
    blobs: &dyn Blobs,
) -> Result<Option<Instability>> {
    let ran = case
        .outcomes
        .iter()
        .filter(|(_, outcome)| outcome.finished().is_some());
    let all: Vec<Disagreement<'_>> = ran
        .flat_map(|(target, first)| {
            disagreements(
                target,
                first,
                case.reruns.get(target).map_or(&[], Vec::as_slice),
            )
        })
        .collect();
    let mut varied: BTreeSet<Variation> = all.iter().filter_map(|each| each.varied).collect();
    // Threads, a locale and a longer path all allocate, and so move the heap as well.
    if varied.contains(&Variation::HeapLayout) {
        varied.retain(|variation| {
            !matches!(
                variation,
                Variation::ThreadCount | Variation::Locale | Variation::WorkingFolder
            )
        });
    }
    let Some(shown) = all
        .iter()
        .find(|each| each.varied.is_some_and(|one| varied.contains(&one)))
        .or(all.first())
    else {
        return Ok(None);
    };

    let mut targets: Vec<String> = all.iter().map(|each| each.target.to_owned()).collect();
    targets.dedup();
    let was_shaken = case.reruns.values().flatten().any(|rerun| rerun.is_shaken);
    let (what, step, excerpt) = first_difference(shown, declared, blobs)?;
    let headline = match varied.is_empty() {
        true => "two runs on one target differ".to_owned(),
        false => format!(
            "the output changes with {}",
            list(varied.iter().map(|variation| variation.description()))
        ),
    };
    let second = shown.varied.map_or("again".to_owned(), |variation| {
        format!("varying {}", variation.description())
    });
    let finding = Finding {
        signature: Some(format!(
            "{headline} in {}",
            case.id.split("::").next().unwrap_or("")
        )),
        excerpts: Vec::from_iter(excerpt.map(|excerpt| excerpt.between(shown.target, &second))),
        cause: Some(cause(&varied, was_shaken, is_rust)),
        varies_with: varied.into_iter().collect(),
        step,
        ..Finding::new(Kind::Unstable, targets, format!("{headline}: {what}"))
    };
    let observed = all
        .iter()
        .filter_map(|each| each.runs[0].finished().zip(each.runs[1].finished()));
    Ok(Some(Instability {
        finding,
        places: observed
            .flat_map(|(a, b)| divergences(a, b))
            .map(|each| each.place)
            .collect(),
    }))
}

fn first_difference(
    shown: &Disagreement<'_>,
    declared: &Declared,
    blobs: &dyn Blobs,
) -> Result<(String, Option<String>, Option<Excerpt>)> {
    let [a, b] = shown.runs;
    let results = format!("{}, then {}", a.result, b.result);
    let Some(divergence) = a
        .finished()
        .zip(b.finished())
        .and_then(|(a, b)| divergences(a, b).into_iter().next())
    else {
        return Ok((results, None, None));
    };
    let (what, excerpt) = match divergence.how {
        How::Course(what) => (what, None),
        How::Contents(x, y) => {
            let gravest = classify(&blobs.get(x)?, &blobs.get(y)?, declared).pop();
            gravest.map_or((String::new(), None), |difference| {
                (difference.description, Some(difference.excerpt))
            })
        }
    };
    Ok((
        if a.result == b.result {
            what
        } else {
            format!("{results}; {what}")
        },
        Some(divergence.place),
        excerpt,
    ))
}

fn cause(varied: &BTreeSet<Variation>, was_shaken: bool, is_rust: bool) -> String {
    let of = |variation: &Variation| match variation {
        Variation::HeapLayout if is_rust => {
            "an address is hashed, sorted or printed, as by Rc::as_ptr."
        }
        Variation::RandomBytes if is_rust => {
            "a loop over a HashMap or HashSet, whose order is seeded anew in every run.\nUse BTreeMap or IndexMap, or sort first."
        }
        Variation::RandomBytes => {
            "a hash table or a random generator is seeded by the system. Sort first, or fix the seed."
        }
        Variation::HeapLayout => {
            "a loop over a container keyed by pointers (DenseMap, SmallPtrSet), or a printed address.\nUse MapVector or SetVector."
        }
        Variation::MemoryContents => "memory is read before it is written, or after it is freed.",
        Variation::Clock => {
            "the time seeds a random generator or is printed. Fix the seed, or `mask:` the text."
        }
        Variation::ThreadCount => {
            "threads share a counter or a list, or the number of processors is used."
        }
        Variation::Locale => "numbers, sorting or dates follow the locale or the time zone.",
        Variation::WorkingFolder | Variation::Steady => "an absolute path reaches the output.",
    };
    match (varied.is_empty(), was_shaken) {
        (false, _) => varied.iter().map(of).collect::<Vec<_>>().join("\n"),
        (true, false) if is_rust => "a loop over a HashMap or HashSet, or else addresses, the clock or threads;\nnot the architecture. --shake tells which.".into(),
(true, false) => "addresses, the clock or threads, not the architecture. --shake tells which.".into(),
        (true, true) => "something that --shake cannot hold still: /dev/urandom, a process id, or a race.".into(),
    }
}
