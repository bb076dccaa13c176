//! Makes one finding of each distinct way in which a case failed, or could not be tested.
//!
//! A case is one test, or one command on one input. It runs on each target, a build of the compiler
//! under test.

use std::cmp::Reverse;
use std::collections::BTreeSet;

use anyhow::Result;

use super::same_failure;
use crate::analysis::diagnose::{crash, failure};
use crate::base::text::saved::false_space;
use crate::model::failure::{CrashedIn, FailureMode};
use crate::model::finding::{Acceptance, Caveat, Detail, Disagreement, Excuse, Finding, Place};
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
                .find(|other| same_failure::is_same(other, &finding))
            {
                Some(same) if same.targets.contains(target) => {}
                Some(same) => {
                    same.targets.push(target.clone());
                    if weight_of_evidence(&finding) > weight_of_evidence(same) {
                        (same.detail, same.place) = (finding.detail, finding.place);
                    }
                }
                None => {
                    finding.targets.push(target.clone());
                    findings.push(finding);
                }
            }
        }
    }
    let mut findings = join_crashes(findings);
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

/// Makes one finding of a crash that left unequal evidence on its targets. The finding with the most
/// speaks for the others. One that could belong to either of two stays by itself.
fn join_crashes(findings: Vec<Finding>) -> Vec<Finding> {
    let mut waiting = Vec::from_iter(findings.into_iter().enumerate());
    waiting.sort_by_key(|(_, finding)| Reverse(weight_of_evidence(finding)));
    let mut joined: Vec<(usize, Finding)> = Vec::new();
    for (position, finding) in waiting {
        let mut fitting = joined.iter_mut().filter(|(_, other)| {
            same_failure::may_be_same_crash(other, &finding)
                && !other
                    .targets
                    .iter()
                    .any(|target| finding.targets.contains(target))
        });
        let (Some((first_position, only)), None) = (fitting.next(), fitting.next()) else {
            joined.push((position, finding));
            continue;
        };
        *first_position = position.min(*first_position);
        if weight_of_evidence(&finding) == 0 && weight_of_evidence(only) > 0 {
            only.caveats
                .push(Caveat::NoStackOn(finding.targets.clone()));
        }
        only.targets.extend(finding.targets);
    }
    joined.sort_by_key(|(position, _)| *position);
    joined.into_iter().map(|(_, finding)| finding).collect()
}

fn weight_of_evidence(finding: &Finding) -> u8 {
    let Some(crash) = finding.crash() else {
        return 0;
    };
    match crash.function {
        Some(CrashedIn::Function(_)) if crash.has_stack => 3,
        Some(CrashedIn::Function(_)) => 2,
        Some(CrashedIn::CalleeOf(_) | CrashedIn::Offset(_)) => 1,
        None => 0,
    }
}

/// Adds to each failure that other targets pass, fail in another way, or all fail alike. That tells
/// the reader whether the architecture can be the cause.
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
        } else {
            let mut others = Vec::new();
            for (target, outcome) in &case.outcomes {
                if outcome.result.is_failure() && !finding.targets.contains(target) {
                    others.push(target.clone());
                }
            }
            if !others.is_empty() {
                finding.caveats.push(Caveat::FailsOtherwiseOn(others));
            }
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
