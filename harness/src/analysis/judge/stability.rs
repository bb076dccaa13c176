//! Finds the targets that disagree with themselves, and what the output depends on.
//!
//! A case is one test, or one command on one input. It runs on each target, a build of the compiler
//! under test. It is unstable if a rerun on one target gives another output. A variation is the one
//! thing that a rerun changes on purpose.

use std::collections::BTreeSet;

use anyhow::Result;
use indexmap::IndexMap;

use super::divergence::{Divergence, How, divergences};
use crate::analysis::compare::classify;
use crate::model::excerpt::Excerpt;
use crate::model::finding::{
    Aspect, Detail, Discrepancy, Finding, Instability, Shaking, Site, SourceLanguage,
};
use crate::model::kind::Kind;
use crate::model::policy::Declared;
use crate::model::record::{
    Blobs, CaseRecord, Channel, Outcome, Rerun, Run, TargetRecord, Variation,
};

/// Two runs on one target that should have agreed, and did not.
pub struct RunPair<'a> {
    pub target: &'a str,
    pub before: &'a Outcome,
    pub after: &'a Outcome,
    /// The one thing that was different the second time, if that is known.
    varied: Option<Variation>,
}

impl RunPair<'_> {
    pub fn divergences(&self, blobs: &dyn Blobs) -> Result<Vec<Divergence>> {
        let (Some(before), Some(after)) = (self.before.finished(), self.after.finished()) else {
            return Ok(Vec::new());
        };
        let mut found = divergences(before, after);
        // The script's own output is stable if it only passes on a step's that is not.
        if let Some(last) = found.last()
            && let (Channel::ScriptStdout, How::Contents(left, right)) = (&last.channel, &last.how)
            && let [left, right] = last.read([*left, *right], blobs)?
            && left == right
        {
            found.pop();
        }
        Ok(found)
    }

    /// Where the runs start to differ. What follows from that is caught only by chance.
    fn origins<'d>(&self, divergences: &'d [Divergence]) -> Vec<Option<&'d Divergence>> {
        let mut origins = Vec::new();
        let results_differ = self.before.result != self.after.result;
        if !results_differ {
            let own = divergences.iter().filter(|found| !found.has_other_input);
            origins.extend(own.map(Some));
        }
        let is_in_transcript = |found: &Divergence| found.aspect() == Aspect::Transcript;
        let is_shown = origins
            .iter()
            .flatten()
            .any(|found| is_in_transcript(found));
        if origins.is_empty() || (self.before.sha256 != self.after.sha256 && !is_shown) {
            origins.push(None);
        }
        origins
    }
}

/// `None` stands for the case's result.
fn site_of(divergence: Option<&Divergence>) -> Site {
    Site {
        kind: Kind::Unstable,
        place: divergence.map(Divergence::place),
        pinned_at: divergence.and_then(Divergence::pinned_at),
        aspect: divergence.map_or(Aspect::Transcript, Divergence::aspect),
        other_name: None,
        targets: Vec::new(),
        changes: 1,
        evidence: 0,
    }
}

pub fn differing_runs(case: &CaseRecord) -> Vec<RunPair<'_>> {
    let mut pairs = Vec::new();
    for (target, first) in &case.outcomes {
        if first.finished().is_some()
            && let Some(reruns) = case.reruns.get(target)
        {
            pairs.extend(differing_pairs(target, first, reruns));
        }
    }
    pairs
}

/// The pair that a finding describes: one with a known cause, if there is any.
pub fn example<'p, 'a>(pairs: &'p [RunPair<'a>]) -> Option<&'p RunPair<'a>> {
    let varies_with = causes(pairs);
    let has_known_cause = |pair: &&RunPair<'_>| {
        pair.varied
            .is_some_and(|varied| varies_with.contains(&varied))
    };
    pairs.iter().find(has_known_cause).or(pairs.first())
}

/// `None` if the case is stable.
pub fn examine(run: &Run, case: &CaseRecord, blobs: &dyn Blobs) -> Result<Option<Finding>> {
    let pairs = differing_runs(case);
    let varies_with = causes(&pairs);
    let Some(example) = example(&pairs) else {
        return Ok(None);
    };

    let mut instability = Instability {
        varies_with,
        shaking: shaking(case),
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
    if let Some(first) = example.divergences(blobs)?.into_iter().next() {
        place = Some(first.place());
        (instability.discrepancy, instability.excerpt) =
            gravest_discrepancy(first.how, &run.policy.ops, blobs)?;
    }
    let mut targets: Vec<String> = pairs.iter().map(|pair| pair.target.to_owned()).collect();
    targets.dedup();
    let mut sites = IndexMap::new();
    for pair in &pairs {
        let divergences = pair.divergences(blobs)?;
        for origin in pair.origins(&divergences) {
            let site = sites.entry(origin.map(Divergence::place));
            site.or_insert_with(|| site_of(origin))
                .targets
                .clone_from(&targets);
        }
    }
    Ok(Some(Finding {
        place,
        sites: sites.into_values().collect(),
        ..Finding::new(Detail::Unstable(instability), targets)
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
    let steady = outcomes_with(Variation::Steady, first, reruns);
    // Only then can a change be put down to the one thing that was varied.
    let steady_runs_agree = all_agree(&steady);
    // Where addresses move, a single run may differ by chance.
    let is_confirmed = |rerun: &Rerun, varied, steady: &Outcome| {
        !rerun.has_moving_addresses
            || outcomes_with(varied, first, reruns)
                .iter()
                .all(|outcome| !steady.agrees_with(outcome))
    };

    let mut pairs = Vec::new();
    for rerun in reruns {
        let (before, varied) = match (rerun.variation, steady.first()) {
            (None | Some(Variation::Steady), _) => (first, None),
            (varied, _) if !rerun.is_shaken => (first, varied),
            (Some(varied), Some(&steady))
                if steady_runs_agree && is_confirmed(rerun, varied, steady) =>
            {
                (steady, Some(varied))
            }
            (_, Some(&steady)) => (steady, None),
            (_, None) => continue,
        };
        let after = outcome_of(rerun, first);
        if !before.agrees_with(after) {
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

fn outcome_of<'a>(rerun: &'a Rerun, first: &'a Outcome) -> &'a Outcome {
    rerun.differently.as_deref().unwrap_or(first)
}

/// The outcomes of the runs in which `--shake` varied `variation`.
fn outcomes_with<'a>(
    variation: Variation,
    first: &'a Outcome,
    reruns: &'a [Rerun],
) -> Vec<&'a Outcome> {
    reruns
        .iter()
        .filter(|rerun| rerun.is_shaken && rerun.variation == Some(variation))
        .map(|rerun| outcome_of(rerun, first))
        .collect()
}

fn all_agree(outcomes: &[&Outcome]) -> bool {
    outcomes.windows(2).all(|pair| pair[0].agrees_with(pair[1]))
}

fn shaking(case: &CaseRecord) -> Shaking {
    let mut found = Shaking::NotTried;
    let mut moved = Vec::new();
    for (target, first) in &case.outcomes {
        let reruns = case.reruns.get(target).map_or(&[][..], Vec::as_slice);
        let shaken: Vec<&Outcome> = reruns
            .iter()
            .filter(|rerun| rerun.is_shaken)
            .map(|rerun| outcome_of(rerun, first))
            .collect();
        if reruns.iter().any(|rerun| rerun.has_moving_addresses) {
            if !all_agree(&shaken) {
                moved.push(target.clone());
            }
        } else if !all_agree(&outcomes_with(Variation::Steady, first, reruns)) {
            return Shaking::DiffersWhenHeld;
        }
        if !shaken.is_empty() {
            found = Shaking::SteadyWhenHeld;
        }
    }
    if moved.is_empty() {
        found
    } else {
        Shaking::AddressesMoved { targets: moved }
    }
}

fn causes(pairs: &[RunPair<'_>]) -> Vec<Variation> {
    let mut causes: BTreeSet<Variation> = pairs.iter().filter_map(|pair| pair.varied).collect();
    // Threads, a locale and a longer path all take memory, and so move other things as well.
    if causes.contains(&Variation::HeapLayout) || causes.contains(&Variation::LoadAddresses) {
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
