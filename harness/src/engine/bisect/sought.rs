//! Learns at the bad commit which finding a bisection seeks, on which targets it shows, and how often
//! the case has to run for that.

use std::collections::HashMap;

use anyhow::{Context, Result, bail};

use super::Question;
use super::bench::{Bench, Method, Observed};
use crate::analysis::judge::judge_case;
use crate::base::text::list;
use crate::engine::execute::Repeats;
use crate::engine::run::Filter;
use crate::model::finding::Finding;
use crate::model::kind::Kind;
use crate::model::record::CaseRecord;
use crate::model::report::CaseReport;
use crate::store::history::History;
use crate::store::history::marks::{Mark, Marks};
use crate::store::history::state::gravity;

/// The runs from which it is estimated how seldom an unstable case varies.
const RUNS_TO_ESTIMATE: usize = 32;
/// The chance with which an unstable commit may be taken for good.
const ACCEPTED_RISK: f64 = 0.001;
/// A case that fails in one of these ways may never get as far as another finding.
const HIDING_KINDS: [Kind; 4] = [Kind::Crash, Kind::Diagnostic, Kind::Timeout, Kind::Unstable];

pub struct Sought {
    pub case: String,
    pub kind: Kind,
    pub method: Method,
    /// The kinds of all that the case has at the bad commit.
    kinds_at_bad: Vec<Kind>,
    marks_at_bad: Marks,
    /// If the good commit has a finding of this kind too: the part that only the bad one has.
    growth: Option<Mark>,
}

impl Sought {
    /// `hint` is the case as it was when it last had a finding.
    pub fn at(
        bench: &Bench<'_>,
        bad: &str,
        question: &Question<'_>,
        hint: Option<&CaseReport>,
    ) -> Result<Self> {
        let asked = &question.build.targets;
        let mut choices_of_targets = vec![asked.clone()];
        if asked.is_empty()
            && let Some(finding) = hint.and_then(|case| choose(case, question.kind))
        {
            choices_of_targets.insert(0, targets_that_show(finding));
        }
        let repeated = Repeats {
            extra: question.runs.unwrap_or(RUNS_TO_ESTIMATE),
            ..Repeats::default()
        };
        let shaken = Repeats {
            shake: true,
            ..Repeats::default()
        };
        let mut kinds_seen = Vec::new();
        for targets in choices_of_targets {
            for repeats in [Repeats::default(), repeated, shaken] {
                let method = Method {
                    targets: targets.clone(),
                    repeats,
                };
                let observed = bench
                    .run(bad, Filter::One(question.case.to_owned()), &method)
                    .with_context(|| format!("the bad commit, {bad:.7}, cannot be tested"))?
                    .with_context(|| format!("the bad commit, {bad:.7}, does not have the case"))?;
                kinds_seen.extend(observed.judged.findings.iter().map(Finding::kind));
                let Some(finding) = choose(&observed.judged, question.kind) else {
                    continue;
                };
                let is_plain = repeats.extra == 0 && !repeats.shake;
                if finding.kind() == Kind::Unstable && is_plain {
                    // That does not tell how seldom it varies.
                    continue;
                }
                return Ok(Self::new(&observed, finding, method, question));
            }
        }
        kinds_seen.sort();
        kinds_seen.dedup();
        if let Some(kind) = question
            .kind
            .filter(|kind| !kinds_seen.is_empty() && !kinds_seen.contains(kind))
        {
            let seen = list(kinds_seen.iter().map(Kind::to_string));
            bail!("at {bad:.7} the case has no `{kind}` finding, only: {seen}");
        }
        if kinds_seen.contains(&Kind::Unstable) {
            bail!(
                "at {bad:.7} the case varied once, and then not in {} runs; give --repeat a larger number",
                repeated.extra
            );
        }
        bail!(
            "at {bad:.7} the case has no finding, even when repeated and shaken. Only what is committed \
             is tried; name a commit that has it with --bad"
        )
    }

    fn new(
        observed: &Observed,
        finding: &Finding,
        mut method: Method,
        question: &Question<'_>,
    ) -> Self {
        if question.build.targets.is_empty() {
            method.targets = targets_that_show(finding);
        }
        if method.repeats.extra > 0 && question.runs.is_none() {
            method.repeats.extra =
                runs_needed(share_that_varies(&observed.record, &finding.targets[0]));
        }
        Self {
            case: observed.judged.id.clone(),
            kind: question.kind.unwrap_or(finding.kind()),
            marks_at_bad: Marks::of(&observed.judged),
            growth: None,
            method,
            kinds_at_bad: observed.judged.findings.iter().map(Finding::kind).collect(),
        }
    }

    /// Seeks only what the bad commit has beyond `good`, which has a finding of the same kind. Returns
    /// whether there is any such thing.
    pub fn narrow_to_growth(&mut self, good: &CaseReport) -> bool {
        // Chance decides where an instability shows.
        if self.kind == Kind::Unstable {
            return false;
        }
        let marks_at_good = Marks::of(good);
        let mut marks = self
            .method
            .targets
            .iter()
            .flat_map(|target| self.marks_at_bad.on(target));
        self.growth = marks
            .find(|mark| mark.kind == self.kind && !marks_at_good.cover(mark))
            .cloned();
        self.growth.is_some()
    }

    /// An accepted finding counts too. An error says why there is no telling.
    pub fn is_in(&self, case: &CaseReport) -> Result<bool> {
        let is_there = match &self.growth {
            Some(mark) => Marks::of(case).cover(mark),
            None => case
                .findings
                .iter()
                .any(|finding| has_kind(finding, self.kind)),
        };
        if is_there {
            return Ok(true);
        }
        let mut kinds = case.findings.iter().map(Finding::kind);
        match kinds.find(|kind| HIDING_KINDS.contains(kind) && !self.kinds_at_bad.contains(kind)) {
            Some(other) => bail!("the case has a `{other}` finding, which may hide this one"),
            None => Ok(false),
        }
    }
}

/// The case as the history's newest run with a finding in it has it, if `part` names just one.
pub fn last_finding(history: &History, part: &str) -> Option<CaseReport> {
    let timeline = history.timeline().ok()?;
    let ids = Vec::from_iter(timeline.cases.iter().filter(|id| id.contains(part)));
    let id = match ids[..] {
        [only] => only.as_str(),
        _ => part,
    };
    let case = timeline.cases.get_index_of(id)?;
    let newest = timeline
        .entries
        .iter()
        .rfind(|run| run.decides(case) && run.has_findings(case))?;
    let run = history.findings(&newest.head.id).ok()?;
    let record = run.cases.iter().find(|record| record.id == id)?;
    judge_case(&run, record, &history.store).ok()
}

fn has_kind(finding: &Finding, kind: Kind) -> bool {
    finding.kind() == kind || finding.sites.iter().any(|site| site.kind == kind)
}

/// Without a `kind`, an instability comes first, as whatever else the case shows may be chance.
fn choose(case: &CaseReport, kind: Option<Kind>) -> Option<&Finding> {
    let findings = case.findings.iter();
    findings
        .filter(|finding| {
            !finding.targets.is_empty() && kind.is_none_or(|kind| has_kind(finding, kind))
        })
        .min_by_key(|finding| {
            (
                !finding.is_failing(),
                finding.kind() != Kind::Unstable,
                gravity(finding.kind()),
            )
        })
}

/// A difference takes one target from each side, and anything else just one.
fn targets_that_show(finding: &Finding) -> Vec<String> {
    let reference = finding.groups().first().and_then(|group| group.first());
    let other = finding
        .targets
        .iter()
        .find(|target| Some(*target) != reference);
    reference.into_iter().chain(other).cloned().collect()
}

/// The share of the runs on `target` that did not give its commonest output.
fn share_that_varies(case: &CaseRecord, target: &str) -> f64 {
    let mut counts = HashMap::from([(None, 1)]);
    for rerun in case.reruns.get(target).into_iter().flatten() {
        let output = rerun.differently.as_ref().map(|outcome| outcome.sha256);
        *counts.entry(output).or_insert(0) += 1;
    }
    let total: u32 = counts.values().sum();
    let commonest = counts.into_values().max().unwrap_or(0);
    f64::from((total - commonest).max(1)) / f64::from(total)
}

/// The share is halved, as it is only an estimate, and may be lower at other commits.
fn runs_needed(share_that_varies: f64) -> usize {
    (ACCEPTED_RISK.ln() / (1.0 - share_that_varies / 2.0).ln()).ceil() as usize
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_case_that_seldom_varies_gets_more_runs() {
        assert_eq!([1.0, 0.5, 0.1].map(runs_needed), [10, 25, 135]);
    }
}
