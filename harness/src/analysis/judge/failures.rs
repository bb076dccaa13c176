//! Makes one finding of each distinct way in which a case failed, or could not be tested.
//!
//! A case is one test, or one command on one input. It runs on each target, a build of the compiler
//! under test.

use anyhow::Result;

use crate::analysis::diagnose::{crash, failure};
use crate::base::text::saved::false_space;
use crate::model::failure::FailureMode;
use crate::model::finding::{Acceptance, Caveat, Detail, Disagreement, Excuse, Finding, Place};
use crate::model::kind::Kind;
use crate::model::record::{Blobs, CaseRecord, Observation, Outcome, TestResult};

pub fn findings(case: &CaseRecord, blobs: &dyn Blobs) -> Result<Vec<Finding>> {
    let mut findings: Vec<Finding> = Vec::new();
    for (target, outcome) in &case.outcomes {
        let Some(mut finding) = of_outcome(case, outcome, blobs)? else {
            continue;
        };
        // A character that only looks like a space may be why the command failed.
        if let Some(observed) = &outcome.observation
            && let Some(space) = false_space(&observed.command)
        {
            finding.caveats.push(Caveat::FalseSpace(space));
        }
        if let Some(same) = findings
            .iter_mut()
            .find(|other| is_same_failure(other, &finding))
        {
            same.targets.push(target.clone());
        } else {
            finding.targets.push(target.clone());
            findings.push(finding);
        }
    }
    note_other_targets(case, &mut findings);
    Ok(findings)
}

/// The finding has no targets yet.
fn of_outcome(case: &CaseRecord, outcome: &Outcome, blobs: &dyn Blobs) -> Result<Option<Finding>> {
    if let Some(obstacle) = &outcome.obstacle {
        return Ok(Some(Finding::new(
            Detail::Untested(obstacle.clone()),
            Vec::new(),
        )));
    }
    let Some(observed) = &outcome.observation else {
        return Ok(None);
    };
    if !outcome.result.is_failure() {
        return hidden_crash(outcome.result, observed, blobs);
    }
    let (failure, step) = failure::explain(case, outcome.result, observed, blobs)?;
    let mut finding = Finding::new(Detail::Failed(failure), Vec::new());
    finding.place = step.map(|step| Place::Step {
        command: step.command(),
    });
    Ok(Some(finding))
}

/// A crash in a case that did not fail: the script swallowed it, or XFAIL excuses it.
fn hidden_crash(
    result: TestResult,
    observed: &Observation,
    blobs: &dyn Blobs,
) -> Result<Option<Finding>> {
    let Some(step) = failure::unexpected_crash(observed) else {
        return Ok(None);
    };
    let crash = crash::of_step(step, &blobs.text(step.stderr)?);
    let mut finding = Finding::new(Detail::HiddenCrash(crash), Vec::new());
    finding.place = Some(Place::Step {
        command: step.command(),
    });
    if result == TestResult::Xfail {
        finding.acceptance = Some(Acceptance::Known(Excuse::ExpectedFailure));
    }
    Ok(Some(finding))
}

fn is_same_failure(a: &Finding, b: &Finding) -> bool {
    if a.kind() != b.kind() || a.acceptance != b.acceptance {
        return false;
    }
    // One bad pointer is SIGSEGV on one architecture and SIGBUS on another.
    if a.kind() == Kind::Crash && a.signature() == b.signature() {
        return true;
    }
    a.identity() == b.identity() && a.location() == b.location() && a.caveats == b.caveats
}

/// Adds to each failure that other targets pass, or that all fail alike. That tells the reader
/// whether the architecture can be the cause.
fn note_other_targets(case: &CaseRecord, findings: &mut [Finding]) {
    let mut passing = Vec::new();
    for (target, outcome) in &case.outcomes {
        let has_finding = findings
            .iter()
            .any(|finding| finding.targets.contains(target));
        if matches!(outcome.result, TestResult::Pass | TestResult::Xfail) && !has_finding {
            passing.push(target.clone());
        }
    }
    for finding in findings {
        if !finding.kind().can_be_accepted() || !finding.is_failing() {
            continue;
        }
        if !passing.is_empty() {
            finding.caveats.push(Caveat::PassesOn(passing.clone()));
        } else if finding.targets.len() > 1 && finding.targets.len() == case.outcomes.len() {
            finding.caveats.push(Caveat::FailsOnEveryTarget);
        }
    }
}

/// If `finding` is a CHECK that fails on just one side of a difference in order, and nothing else
/// differs between those sides, the order is what broke it.
pub fn blame_order(finding: &mut Finding, differences: &[Finding]) {
    let Detail::Failed(check) = &finding.detail else {
        return;
    };
    if !matches!(check.mode, FailureMode::FailedCheck { .. }) {
        return;
    }
    let mut dividing: Vec<&Disagreement> = Vec::new();
    for difference in differences {
        if let Detail::TargetsDiffer(disagreement) = &difference.detail
            && divides(disagreement, &finding.targets)
        {
            dividing.push(disagreement);
        }
    }
    if let Some(&order) = dividing.first()
        && dividing.iter().all(|difference| difference.kind.is_order())
    {
        finding.detail = Detail::CheckBrokenByOrder {
            check: check.clone(),
            order: Box::new(order.clone()),
        };
    }
}

/// Whether some of the groups fail and others do not.
fn divides(disagreement: &Disagreement, failing: &[String]) -> bool {
    let fails = |group: &Vec<String>| group.iter().all(|target| failing.contains(target));
    disagreement.groups.iter().any(fails) && !disagreement.groups.iter().all(fails)
}
