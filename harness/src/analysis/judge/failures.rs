//! Makes one finding of each distinct way in which a case failed, or could not be tested.
//!
//! A case is one test, or one command on one input. It runs on each target, a build of the compiler
//! under test.

use std::collections::BTreeSet;

use anyhow::Result;

use crate::analysis::diagnose::{crash, failure};
use crate::base::text::saved::false_space;
use crate::model::failure::FailureMode;
use crate::model::finding::{Acceptance, Caveat, Detail, Disagreement, Excuse, Finding, Place};
use crate::model::kind::Kind;
use crate::model::record::{Blobs, CaseRecord, Outcome, Step, TestResult};

pub fn findings(case: &CaseRecord, blobs: &dyn Blobs) -> Result<Vec<Finding>> {
    let mut findings: Vec<Finding> = Vec::new();
    for (target, outcome) in &case.outcomes {
        for mut finding in of_outcome(case, outcome, blobs)? {
            // A character that only looks like a space may be why the command failed.
            if let Some(observed) = &outcome.observation
                && let Some(space) = false_space(&observed.command)
            {
                finding.caveats.push(Caveat::FalseSpace(space));
            }
            match findings
                .iter_mut()
                .find(|other| is_same_failure(other, &finding))
            {
                Some(same) if same.targets.contains(target) => {}
                Some(same) => same.targets.push(target.clone()),
                None => {
                    finding.targets.push(target.clone());
                    findings.push(finding);
                }
            }
        }
    }
    note_other_targets(case, &mut findings);
    Ok(findings)
}

/// What ended the script, and each further crash. The findings have no targets yet.
fn of_outcome(case: &CaseRecord, outcome: &Outcome, blobs: &dyn Blobs) -> Result<Vec<Finding>> {
    if let Some(obstacle) = &outcome.obstacle {
        let detail = Detail::Untested(obstacle.clone());
        return Ok(vec![Finding::new(detail, Vec::new())]);
    }
    let Some(observed) = &outcome.observation else {
        return Ok(Vec::new());
    };
    let mut findings = Vec::new();
    let mut crashes: Vec<&Step> = observed.steps.iter().collect();
    crashes.retain(|step| failure::is_unexpected_crash(step));
    if outcome.result.is_failure() {
        let (failure, step) = failure::explain(case, outcome.result, observed, blobs)?;
        let mut finding = Finding::new(Detail::Failed(failure), Vec::new());
        if let Some(step) = step {
            crashes.retain(|crash| !std::ptr::eq(*crash, step));
            finding.place = Some(Place::Step {
                command: step.command(),
            });
        }
        findings.push(finding);
    }
    for step in crashes {
        findings.push(hidden_crash(outcome.result, step, blobs)?);
    }
    Ok(findings)
}

/// A crash that did not end the script as a failure: the script swallowed it, or XFAIL excuses it.
fn hidden_crash(result: TestResult, step: &Step, blobs: &dyn Blobs) -> Result<Finding> {
    let crash = crash::of_step(step, &blobs.text(step.stderr)?);
    let mut finding = Finding::new(Detail::HiddenCrash(crash), Vec::new());
    finding.place = Some(Place::Step {
        command: step.command(),
    });
    if result == TestResult::Xfail {
        finding.acceptance = Some(Acceptance::Known(Excuse::ExpectedFailure));
    }
    Ok(finding)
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

/// Where a step fails in another way on each side, its standard error differs as a matter of
/// course. While those `failures` fail the run, such a difference becomes part of them.
pub fn absorb_own_words(failures: &mut [Finding], differences: &mut Vec<Finding>) {
    differences.retain(|difference| {
        let Some(Place::Stderr { command }) = &difference.place else {
            return true;
        };
        let step = Some(Place::Step {
            command: command.clone(),
        });
        let failure_of = |group: &Vec<String>| {
            failures.iter().position(|failure| {
                failure.is_failing() && failure.place == step && failure.targets.contains(&group[0])
            })
        };
        let owners: Option<BTreeSet<usize>> = difference.groups().iter().map(failure_of).collect();
        let is_only_there = difference
            .sites
            .iter()
            .all(|site| site.place == difference.place);
        if let Some(owners) = owners
            && let [_, .., last] = Vec::from_iter(owners)[..]
            && is_only_there
            && difference.is_failing()
        {
            failures[last]
                .sites
                .extend(difference.sites.iter().cloned());
            return false;
        }
        true
    });
}

/// Whether some of the groups fail and others do not.
fn divides(disagreement: &Disagreement, failing: &[String]) -> bool {
    let fails = |group: &Vec<String>| group.iter().all(|target| failing.contains(target));
    disagreement.groups.iter().any(fails) && !disagreement.groups.iter().all(fails)
}
