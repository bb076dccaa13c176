//! Judges one case: its failures, its stability, its differences, the policy and its goldens.
//!
//! A case is one test, or one command on one input. It runs on each target, a build of the compiler
//! under test. It is stable if reruns on one target agree. The policy is what the configuration
//! accepts under `allow:` and `known:`. A golden is a saved, expected output.

use anyhow::Result;

use super::mismatch::Comparer;
use super::stderr::{Noise, is_repeat};
use super::varying::Varying;
use super::{cause, disagreement, failures, golden, stability, varying_arguments};
use crate::base::digest::Digest;
use crate::model::finding::{Acceptance, Aspect, Caveat, Detail, Excuse, Finding, Status};
use crate::model::kind::Kind;
use crate::model::policy::Policy;
use crate::model::record::{Blobs, CaseRecord, Exit, Observation, Outcome, Run, Step, TestResult};
use crate::model::report::{CaseReport, TargetReport};
use crate::model::run_finding::NothingToCompare;

pub fn judge_case(run: &Run, case: &CaseRecord, blobs: &dyn Blobs) -> Result<CaseReport> {
    let with_placeholders = varying_arguments::with_placeholders(case);
    let compared = with_placeholders.as_ref().unwrap_or(case);
    let noise = Noise::of_case(compared, blobs)?;
    let varying = Varying::of_case(compared, blobs)?;
    let comparer = Comparer {
        varying: &varying,
        has_varying_arguments: with_placeholders.is_some(),
        noise: &noise,
        declared: &run.policy.ops,
        blobs,
    };
    let differences = disagreement::findings(run, compared, &comparer)?;
    let mut findings = find(run, case, differences, blobs)?;
    for finding in &mut findings {
        finding
            .targets
            .sort_by_key(|target| case.outcomes.get_index_of(target));
        let explanation = case
            .explanations
            .iter()
            .find(|explanation| explanation.kind == Some(finding.kind()));
        finding.explanation = explanation.cloned().map(Box::new);
        if matches!(finding.detail, Detail::Failed(_)) {
            finding.twins = cause::passing_twins(&finding.targets, case, &run.targets);
        }
        add_caveats(case, &varying, finding);
    }
    let targets = run
        .targets
        .iter()
        .map(|target| (target.name.clone(), target_report(case, &target.name)));
    Ok(CaseReport {
        id: case.id.clone(),
        file: case.file.clone(),
        config: run.config.clone(),
        not_compared: nothing_to_compare(case),
        has_varying_stderr: !noise.is_silent(),
        unrecorded: unrecorded(case),
        targets: targets.collect(),
        findings,
    })
}

fn nothing_to_compare(case: &CaseRecord) -> Option<NothingToCompare> {
    let is_empty = |stream: Option<Digest>| stream.is_none_or(Digest::is_of_nothing);
    let is_mute = |step: &Step| {
        step.exit == Some(Exit::SUCCESS)
            && step.stdout.is_of_nothing()
            && is_empty(step.compared_stderr)
            && step
                .activity
                .iter()
                .all(|activity| activity.written.is_empty())
    };
    let has_no_output = |observed: &Observation| {
        observed.exit == Some(Exit::SUCCESS)
            && observed.stdout.is_of_nothing()
            && is_empty(observed.compared_stderr)
            && observed.files.is_empty()
            && observed.steps.iter().all(is_mute)
    };
    let mut started = case
        .outcomes
        .values()
        .flat_map(|outcome| &outcome.observation);
    if case.groups().is_empty() {
        None
    } else if started.clone().all(|observed| observed.steps.is_empty()) {
        Some(NothingToCompare::NoTool)
    } else if started.all(has_no_output) {
        Some(NothingToCompare::NoOutput)
    } else {
        None
    }
}

fn unrecorded(case: &CaseRecord) -> Vec<Aspect> {
    let mut finished = case.outcomes.values().filter_map(Outcome::finished);
    let mut aspects = Vec::new();
    let mut steps = finished.clone().flat_map(|observed| &observed.steps);
    if steps.any(|step| step.activity.is_none()) {
        aspects.push(Aspect::WrittenFiles);
    }
    let lacks_stderr = |observed: &Observation| {
        let mut steps = observed.steps.iter();
        observed.compared_stderr.is_none() && steps.all(|step| step.compared_stderr.is_none())
    };
    if finished.any(lacks_stderr) {
        aspects.push(Aspect::Stderr);
    }
    aspects
}

/// Adds the other findings to the `differences` between targets, and applies the policy to all.
fn find(
    run: &Run,
    case: &CaseRecord,
    mut differences: Vec<Finding>,
    blobs: &dyn Blobs,
) -> Result<Vec<Finding>> {
    // That is, every target rejected the input in the same way, which is no failure.
    let is_not_applicable = case.is_not_applicable();
    let mut findings = Vec::new();
    if !is_not_applicable {
        findings = failures::findings(case, blobs)?;
    }
    let mut unstable = stability::examine(run, case, blobs)?;
    let has_stable_transcript = !unstable.as_ref().is_some_and(Finding::is_in_transcript);
    for finding in findings
        .iter_mut()
        .chain(&mut differences)
        .chain(&mut unstable)
    {
        apply_policy(&run.policy, &case.id, finding);
    }
    failures::absorb_own_words(&mut findings, &mut differences);
    for finding in &mut findings {
        failures::blame_order(finding, &differences);
    }
    findings.extend(differences);
    findings.extend(unstable);

    // No golden can pin an output that varies. A rejected input needs no golden, but one that it
    // has shows that the input used to be accepted.
    let has_golden = case
        .goldens
        .as_ref()
        .is_some_and(|goldens| !goldens.is_empty());
    if has_stable_transcript && (has_golden || !is_not_applicable) {
        let mismatch = golden::finding(case, &findings, blobs)?;
        findings.extend(mismatch);
    }
    Ok(findings)
}

fn apply_policy(policy: &Policy, id: &str, finding: &mut Finding) {
    let kind = finding.kind();
    if !kind.can_be_accepted() || !finding.is_failing() {
        return;
    }
    if let Some(known) = policy.known_entry(id, kind) {
        finding.acceptance = Some(Acceptance::Known(Excuse::Listed(known.reason.clone())));
    } else if policy.allow.contains(&kind) {
        finding.acceptance = Some(Acceptance::Allowed);
    }
}

fn add_caveats(case: &CaseRecord, varying: &Varying, finding: &mut Finding) {
    let kind = finding.kind();
    if let Some(form) = case.saved_as
        && matches!(kind, Kind::Diagnostic | Kind::Check | Kind::Golden)
    {
        finding.caveats.push(Caveat::SavedAs {
            file: case.file.clone(),
            form,
        });
    }
    if case.differs_only_when_merged {
        if finding.is_difference() {
            finding.caveats.push(Caveat::FirstSeenInMerge);
        }
    } else if rests_on_warm_run(case, finding) {
        finding.caveats.push(Caveat::NotConfirmedCold);
    }
    if kind == Kind::Unstable && !finding.is_failing() {
        finding.caveats.push(match varying {
            Varying::Lines(_) => Caveat::VaryingLinesNotCompared,
            Varying::Whole(_) => Caveat::VaryingOutputNotCompared,
        });
    }
    let is_pinned = case.goldens.is_some()
        && finding
            .sites
            .iter()
            .all(|site| site.aspect == Aspect::Transcript);
    if finding.status() == Status::Known && finding.is_difference() && !is_pinned {
        finding.caveats.push(Caveat::NotPinnedByGolden);
    }
}

/// Whether a target of `finding` ran a tool in a warm server, which saves the time of starting it,
/// and no fresh process on any target did the same.
fn rests_on_warm_run(case: &CaseRecord, finding: &Finding) -> bool {
    // A golden that is missing, or saved in another form, is so however the case was started.
    if finding.kind() == Kind::Golden && finding.excerpts().is_empty() {
        return false;
    }
    let mut outcomes = finding
        .targets
        .iter()
        .filter_map(|target| case.outcomes.get(target));
    let has_cold_twin = |warm: &Outcome| {
        let mut others = case.outcomes.values();
        others.any(|other| other.warm.is_empty() && is_repeat(other, warm))
    };
    outcomes.any(|outcome| !outcome.warm.is_empty() && !has_cold_twin(outcome))
}

fn target_report(case: &CaseRecord, target: &str) -> TargetReport {
    let not_run = Outcome::without_running(TestResult::NotRun);
    let outcome = case.outcomes.get(target).unwrap_or(&not_run);
    let (result, skipped_by) = if outcome.rejection.is_some() && case.is_not_applicable() {
        (TestResult::NotApplicable, &outcome.rejection)
    } else {
        (outcome.result, &outcome.skipped_by)
    };
    TargetReport {
        result,
        sha256: outcome.sha256,
        skipped_by: skipped_by.clone(),
        missing: None,
        milliseconds: outcome.milliseconds,
        is_reused: outcome.is_reused,
    }
}
