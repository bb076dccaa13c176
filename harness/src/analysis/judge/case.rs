//! Judges one case: its failures, its stability, its differences, the policy and its goldens.

use anyhow::Result;

use super::{CaseReport, TargetReport, difference, golden, stability};
use crate::analysis::diagnose::failure;
use crate::base::text::saved::false_space;
use crate::base::text::{command_line, list};
use crate::model::finding::{Finding, Status};
use crate::model::kind::Kind;
use crate::model::policy::Policy;
use crate::model::record::DEFAULT_NAMES;
use crate::model::record::{Blobs, CaseRecord, Run, TargetRecord, TestResult};

pub fn judge(run: &Run, case: &CaseRecord, blobs: &dyn Blobs) -> Result<CaseReport> {
    let is_not_applicable = case.is_not_applicable();
    let mut findings = if is_not_applicable {
        Vec::new()
    } else {
        failures(case, blobs)?
    };
    let instability = stability::examine(
        case,
        &run.policy.ops,
        run.targets.iter().any(TargetRecord::is_rust),
        blobs,
    )?;
    let differences = difference::findings(
        run,
        case,
        instability.as_ref().map(|found| &found.places),
        blobs,
    )?;
    findings
        .iter_mut()
        .filter(|finding| finding.kind == Kind::Check)
        .for_each(|check| tie_to_order(check, &differences));
    findings.extend(differences);
    // No golden can pin an output that changes from run to run.
    let is_stable = instability.is_none();
    findings.extend(instability.map(|found| found.finding));
    findings
        .iter_mut()
        .for_each(|finding| apply_policy(&run.policy, &case.id, finding));
    // A golden says that the input used to be accepted.
    if is_stable && !(is_not_applicable && case.goldens.iter().all(Vec::is_empty)) {
        let disputed = findings
            .iter()
            .any(|finding| finding.status == Status::Failing);
        findings.extend(golden::finding(case, disputed, blobs)?);
    }
    for finding in &mut findings {
        finding
            .targets
            .sort_by_key(|target| case.outcomes.get_index_of(target));
        finding.reproduce = reproduce(run, case, finding);
        add_explanation(run, case, finding);
        if let (Some(form), Kind::Diagnostic | Kind::Check | Kind::Golden) =
            (case.saved_as, finding.kind)
        {
            finding.message += &format!("; {} {}", case.file, form.description());
        }
        if case.differs_only_when_merged && !finding.groups.is_empty() {
            finding.message += "; it was first seen in `merge`, so it could not be run again to rule out flakiness";
        }
        if !case.differs_only_when_merged && rests_on_warm_run(case, finding) {
            finding.message += "; the run ended before a cold start could confirm it";
        }
        if finding.kind == Kind::Unstable && finding.status != Status::Failing {
            finding.message +=
                "; what varies is compared neither between targets nor with a golden";
        } else if finding.status == Status::Known
            && !finding.groups.is_empty()
            && case.goldens.is_none()
        {
            finding.message +=
                "; no golden pins it, so another difference of this kind would pass too";
        }
    }

    let outcome_on = |target: &TargetRecord| {
        let outcome = case.outcomes.get(&target.name);
        let rejection = outcome
            .and_then(|outcome| outcome.rejection.clone())
            .filter(|_| is_not_applicable);
        let result = outcome.map_or(TestResult::NotRun, |outcome| outcome.result);
        let report = TargetReport {
            result: if rejection.is_some() {
                TestResult::NotApplicable
            } else {
                result
            },
            sha256: outcome.and_then(|outcome| outcome.sha256),
            skipped_by: rejection.or_else(|| outcome?.skipped_by.clone()),
            missing: None,
            milliseconds: outcome.map_or(0, |outcome| outcome.milliseconds),
        };
        (target.name.clone(), report)
    };
    Ok(CaseReport {
        id: case.id.clone(),
        file: case.file.clone(),
        not_compared: !case.groups().is_empty()
            && case
                .outcomes
                .values()
                .all(|outcome| outcome.steps().is_empty()),
        targets: run.targets.iter().map(outcome_on).collect(),
        findings,
    })
}

/// A missing golden is missing however the case ran.
fn rests_on_warm_run(case: &CaseRecord, finding: &Finding) -> bool {
    let is_warm = |target: &String| {
        case.outcomes
            .get(target)
            .is_some_and(|outcome| !outcome.warm.is_empty())
    };
    finding.targets.iter().any(is_warm)
        && (finding.kind != Kind::Golden || !finding.excerpts.is_empty())
}

/// One finding for each distinct way in which the case failed or could not be tested.
fn failures(case: &CaseRecord, blobs: &dyn Blobs) -> Result<Vec<Finding>> {
    let mut findings: Vec<Finding> = Vec::new();
    for (target, outcome) in &case.outcomes {
        let mut finding = match (&outcome.obstacle, &outcome.observation) {
            (Some(obstacle), _) => Finding {
                name: obstacle.name.clone(),
                fix: obstacle.fix.clone(),
                ..Finding::new(obstacle.kind, Vec::new(), &obstacle.message)
            },
            (None, Some(observed)) if outcome.result.is_failure() => {
                failure::explain(case, outcome.result, observed, blobs)?
            }
            (None, Some(observed)) => match failure::hidden_crash(outcome.result, observed, blobs)?
            {
                Some(crash) => crash,
                None => continue,
            },
            _ => continue,
        };
        let hidden = outcome
            .observation
            .as_ref()
            .and_then(|observed| false_space(&observed.command));
        finding
            .message
            .extend(hidden.map(|space| format!("; the command has {space}")));
        let index = findings
            .iter()
            .position(|other| is_same_failure(other, &finding))
            .unwrap_or(findings.len());
        findings.extend((index == findings.len()).then_some(finding));
        findings[index].targets.push(target.clone());
    }

    let fine = case
        .outcomes
        .iter()
        .filter(|(_, outcome)| matches!(outcome.result, TestResult::Pass | TestResult::Xfail));
    let is_clear = |target: &&String| {
        findings
            .iter()
            .all(|finding| !finding.targets.contains(target))
    };
    let fine: Vec<&String> = fine.map(|(target, _)| target).filter(is_clear).collect();
    for finding in findings
        .iter_mut()
        .filter(|finding| finding.kind.can_be_accepted() && finding.status == Status::Failing)
    {
        if !fine.is_empty() {
            finding.message += &format!(" (not on {})", list(&fine));
        } else if finding.targets.len() > 1 && finding.targets.len() == case.outcomes.len() {
            finding.message += " (on every target, so the architecture is not the cause)";
        }
    }
    Ok(findings)
}

/// One bad pointer is SIGSEGV on one architecture and SIGBUS on another, so for crashes an equal
/// signature is enough.
fn is_same_failure(a: &Finding, b: &Finding) -> bool {
    let is_one_crash = a.kind == Kind::Crash && a.signature == b.signature;
    (a.kind, a.status) == (b.kind, b.status)
        && (is_one_crash || (&a.message, &a.location) == (&b.message, &b.location))
}

/// Where a CHECK fails on just one side of a difference in order, and nothing else differs, the
/// order is what broke it.
fn tie_to_order(check: &mut Finding, differences: &[Finding]) {
    let divides = |difference: &&Finding| {
        let fails = |group: &Vec<String>| group.iter().all(|target| check.targets.contains(target));
        difference.groups.iter().any(fails) && !difference.groups.iter().all(fails)
    };
    let dividing: Vec<&Finding> = differences.iter().filter(divides).collect();
    let is_order = |difference: &&Finding| {
        difference.kind.is_equivalent()
            || matches!(difference.kind, Kind::EffectOrder | Kind::ParameterOrder)
    };
    if let Some(order) = dividing
        .first()
        .filter(|_| check.signature.is_some() && dividing.iter().all(is_order))
    {
        check.cause = Some(format!("the test expects one order: {}", order.message));
        check.excerpts = order.excerpts.clone();
    }
}

fn apply_policy(policy: &Policy, id: &str, finding: &mut Finding) {
    if !finding.kind.can_be_accepted() || finding.status != Status::Failing {
        return;
    }
    if let Some(known) = policy
        .known
        .iter()
        .find(|known| known.case == id && known.kind == finding.kind)
    {
        finding.status = Status::Known;
        finding.reason = Some(known.reason.clone());
    } else if policy.allow.contains(&finding.kind) {
        finding.status = Status::Allowed;
    }
}

/// What `why` has found takes the place of a guess.
fn add_explanation(run: &Run, case: &CaseRecord, finding: &mut Finding) {
    finding.why = case
        .explanations
        .iter()
        .find(|each| each.kind == Some(finding.kind))
        .cloned()
        .map(Box::new);
    let source = finding.why.as_ref().and_then(|why| why.source.as_ref());
    if let Some(source) = source.filter(|source| source.fix.is_some()) {
        (finding.cause, finding.fix) = (Some(source.cause.clone()), source.fix.clone());
    }
    let is_worth_asking = finding.can_be_traced()
        && !matches!(finding.kind, Kind::Diagnostic | Kind::Check)
        && finding.why.is_none();
    finding.next = (is_worth_asking && finding.status == Status::Failing)
        .then(|| command_line(command("why", run, case)));
}

fn command<'a>(name: &'a str, run: &'a Run, case: &'a CaseRecord) -> Vec<&'a str> {
    let config = ["-c", &run.config]
        .into_iter()
        .filter(|_| !DEFAULT_NAMES.contains(&run.config.as_str()));
    ["samebits", name]
        .into_iter()
        .chain(config)
        .chain([case.id.as_str()])
        .collect()
}

fn reproduce(run: &Run, case: &CaseRecord, finding: &Finding) -> String {
    let mut words = command("run", run, case);
    words.extend((finding.kind == Kind::Unstable).then_some("--shake"));
    let firsts = finding.groups.iter().filter_map(|group| group.first());
    for target in firsts.chain(
        finding
            .targets
            .first()
            .filter(|_| finding.groups.is_empty()),
    ) {
        words.extend(["--target", target]);
    }
    command_line(words)
}
