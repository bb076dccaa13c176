//! Finds the targets that disagree with themselves, and what the output depends on.
//!
//! A case is one test, or one command on one input. It runs on each target, a build of the compiler
//! under test. It is unstable if a rerun on one target gives another output. A variation is the one
//! thing that a rerun changes on purpose.

use std::collections::{BTreeSet, HashSet};

use anyhow::Result;

use super::divergence::{Divergence, How, divergences};
use crate::analysis::compare::classify;
use crate::model::excerpt::Excerpt;
use crate::model::finding::{Detail, Discrepancy, Finding, Instability, Place, SourceLanguage};
use crate::model::policy::Declared;
use crate::model::record::{Blobs, CaseRecord, Outcome, Rerun, Run, TargetRecord, Variation};

pub struct UnstableCase {
    pub finding: Finding,
    /// The steps and files that change between runs. Comparing those between targets proves
    /// nothing.
    pub places: HashSet<Place>,
}

/// Two runs on one target that should have agreed, and did not.
struct RunPair<'a> {
    target: &'a str,
    before: &'a Outcome,
    after: &'a Outcome,
    /// The one thing that was different the second time, if that is known.
    varied: Option<Variation>,
}

impl RunPair<'_> {
    fn divergences(&self) -> Vec<Divergence> {
        match (self.before.finished(), self.after.finished()) {
            (Some(before), Some(after)) => divergences(before, after),
            _ => Vec::new(),
        }
    }
}

/// `None` if the case is stable.
pub fn examine(run: &Run, case: &CaseRecord, blobs: &dyn Blobs) -> Result<Option<UnstableCase>> {
    let mut pairs = Vec::new();
    for (target, first) in &case.outcomes {
        if first.finished().is_some()
            && let Some(reruns) = case.reruns.get(target)
        {
            pairs.extend(differing_pairs(target, first, reruns));
        }
    }
    let varies_with = causes(&pairs);
    let with_known_cause = pairs.iter().find(|pair| {
        pair.varied
            .is_some_and(|varied| varies_with.contains(&varied))
    });
    let Some(example) = with_known_cause.or(pairs.first()) else {
        return Ok(None);
    };

    let mut instability = Instability {
        varies_with,
        was_shaken: case.reruns.values().flatten().any(|rerun| rerun.is_shaken),
        language: if run.targets.iter().any(TargetRecord::is_rust) {
            SourceLanguage::Rust
        } else {
            SourceLanguage::Cpp
        },
        pipeline: case.id_before_file().to_owned(),
        target: example.target.to_owned(),
        varied: example.varied,
        results: [example.before.result, example.after.result],
        discrepancy: None,
        excerpt: None,
    };
    let mut place = None;
    if let Some(first) = example.divergences().into_iter().next() {
        place = Some(first.place);
        (instability.discrepancy, instability.excerpt) =
            gravest_discrepancy(first.how, &run.policy.ops, blobs)?;
    }
    let mut targets: Vec<String> = pairs.iter().map(|pair| pair.target.to_owned()).collect();
    targets.dedup();
    Ok(Some(UnstableCase {
        finding: Finding {
            place,
            ..Finding::new(Detail::Unstable(instability), targets)
        },
        places: pairs
            .iter()
            .flat_map(RunPair::divergences)
            .map(|divergence| divergence.place)
            .collect(),
    }))
}

/// The reruns that differ from the run that they should equal.
///
/// A plain rerun should equal the first run. `--shake` varies one thing at a time, such as the
/// heap's layout, and its reruns should equal its steady run, which varies nothing.
fn differing_pairs<'a>(
    target: &'a str,
    first: &'a Outcome,
    reruns: &'a [Rerun],
) -> Vec<RunPair<'a>> {
    let outcome_of = |rerun: &'a Rerun| rerun.differently.as_deref().unwrap_or(first);
    let steady: Vec<&Outcome> = reruns
        .iter()
        .filter(|rerun| rerun.variation == Some(Variation::Steady))
        .map(outcome_of)
        .collect();
    // Only then can a change be put down to the one thing that was varied.
    let steady_runs_agree = steady
        .windows(2)
        .all(|pair| pair[0].sha256 == pair[1].sha256);

    let mut pairs = Vec::new();
    for rerun in reruns {
        let (before, varied) = match (rerun.variation, steady.first()) {
            (None | Some(Variation::Steady), _) => (first, None),
            (varied, _) if !rerun.is_shaken => (first, varied),
            (varied, Some(&steady)) if steady_runs_agree => (steady, varied),
            (_, Some(&steady)) => (steady, None),
            (_, None) => continue,
        };
        let after = outcome_of(rerun);
        if before.sha256 != after.sha256 {
            pairs.push(RunPair {
                target,
                before,
                after,
                varied,
            });
        }
    }
    pairs
}

fn causes(pairs: &[RunPair<'_>]) -> Vec<Variation> {
    let mut causes: BTreeSet<Variation> = pairs.iter().filter_map(|pair| pair.varied).collect();
    // Threads, a locale and a longer path all allocate, and so move the heap as well.
    if causes.contains(&Variation::HeapLayout) {
        for variation in [
            Variation::ThreadCount,
            Variation::Locale,
            Variation::WorkingFolder,
        ] {
            causes.remove(&variation);
        }
    }
    causes.into_iter().collect()
}

fn gravest_discrepancy(
    how: How,
    declared: &Declared,
    blobs: &dyn Blobs,
) -> Result<(Option<Discrepancy>, Option<Excerpt>)> {
    Ok(match how {
        How::Course(course) => (Some(Discrepancy::Course(course)), None),
        How::Contents(before, after) => {
            match classify(&blobs.get(before)?, &blobs.get(after)?, declared).pop() {
                Some(gravest) => (
                    Some(Discrepancy::of_output(&gravest)),
                    Some(gravest.excerpt),
                ),
                None => (None, None),
            }
        }
    })
}
