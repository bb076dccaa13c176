//! Works out which cases went untested because of each missing dependency, or each target that
//! could not be built.
//!
//! A gap is a dependency that some targets have and others lack.
//!
//! A case is one test, or one command on one input. It runs on each target, a build of the compiler
//! under test. Its outcome on a target has an obstacle if it could not be tested there.

use super::consolidate::consolidate;
use super::dependency_gaps::{Gap, gaps, uneven_products};
use crate::analysis::diagnose::catalog::{identity, is_well_known};
use crate::model::kind::Kind;
use crate::model::lit_helpers::helper_names;
use crate::model::problem::{DependencyKind, Severity};
use crate::model::record::{CaseRecord, Outcome, Run};
use crate::model::report::CaseReport;
use crate::model::run_finding::{FoundElsewhere, RunFinding};

const MOST_OBSTACLES_SHOWN: usize = 5;

/// The run's recorded problems, with those that comparing its targets' builds shows.
///
/// A case whose trouble one of them accounts for gives up its own finding, and names that one.
pub fn findings(run: &Run, reports: &mut [CaseReport]) -> Vec<RunFinding> {
    let gaps = gaps(&run.targets);
    let recorded = run.findings.iter().cloned().map(RunFinding::from);
    let mut findings = consolidate(recorded.chain(gaps.iter().map(Gap::finding)));
    for finding in &mut findings {
        let mut gap = gaps.iter().find(|gap| is_about(finding, gap));
        finding.found_elsewhere = gap.map(|gap| FoundElsewhere {
            targets: gap.having.clone(),
            products: gap.lost_products.clone(),
        });
        // The project neither asks for it nor builds less without it, so no failure is put down to
        // it.
        if finding.severity == Severity::Note {
            gap = None;
        }
        for (case, report) in run.cases.iter().zip(reports.iter_mut()) {
            let gap = gap.filter(|gap| ran_on_any(case, &gap.having));
            record_untested(finding, gap, case, report);
            if let Some(gap) = gap {
                note_on_failures(finding.name(), gap, report);
            }
        }
    }
    findings.extend(uneven_products(&run.targets, &gaps));
    findings
}

/// `identity` is equal for the aliases of one dependency, such as `ZLIB` and `libz.so`.
fn is_about(finding: &RunFinding, gap: &Gap<'_>) -> bool {
    finding.kind() == Kind::Dependency
        && identity(&gap.dependency.name) == identity(finding.name())
        && finding
            .targets
            .iter()
            .any(|target| gap.lacking.contains(target))
}

fn ran_on_any(case: &CaseRecord, targets: &[String]) -> bool {
    let mut outcomes = targets
        .iter()
        .filter_map(|target| case.outcomes.get(target));
    outcomes.any(|outcome| outcome.finished().is_some())
}

/// Records in both `finding` and `report` on which targets the finding kept the case from being
/// tested.
///
/// `gap` is given if the case did run on a target that has the dependency.
fn record_untested(
    finding: &mut RunFinding,
    gap: Option<&Gap<'_>>,
    case: &CaseRecord,
    report: &mut CaseReport,
) {
    let mut is_untested_somewhere = false;
    for (target, on_target) in &mut report.targets {
        let outcome = case.outcomes.get(target);
        let is_untested = finding.concerns(target)
            && match outcome {
                Some(outcome) => kept_from_testing(finding, gap, outcome),
                None => finding.blocks_target,
            };
        if !is_untested {
            continue;
        }
        is_untested_somewhere = true;
        on_target
            .missing
            .get_or_insert_with(|| finding.name().to_owned());
        let mildest_severity = if on_target.result.is_undecided() {
            Severity::Error
        } else {
            Severity::Warning
        };
        // The gravest severity is the least.
        finding.severity = finding.severity.min(mildest_severity);

        let Some(obstacle) = outcome.and_then(|outcome| outcome.obstacle.as_ref()) else {
            continue;
        };
        if finding.output.len() < MOST_OBSTACLES_SHOWN
            && !finding.output.contains(&obstacle.message)
        {
            finding.output.push(obstacle.message.clone());
        }
        // The run's finding now covers this target, so the case's own need not.
        report.findings.retain_mut(|own| {
            if own.kind() != Kind::Dependency {
                return true;
            }
            own.targets.retain(|other| other != target);
            !own.targets.is_empty()
        });
    }
    if is_untested_somewhere {
        finding.cases.push(case.id.clone());
    }
}

/// An ordinary failure on just the targets that lack `dependency` may come of that too.
fn note_on_failures(dependency: &str, gap: &Gap<'_>, report: &mut CaseReport) {
    for finding in &mut report.findings {
        if finding.is_failing()
            && finding
                .targets
                .iter()
                .all(|target| gap.lacking.contains(target))
        {
            finding
                .missing_dependency
                .get_or_insert_with(|| dependency.to_owned());
        }
    }
}

/// Whether `finding` is about a dependency that `outcome` lacked, or about what that is built with.
fn kept_from_testing(finding: &RunFinding, gap: Option<&Gap<'_>>, outcome: &Outcome) -> bool {
    if finding.kind() != Kind::Dependency {
        return false;
    }
    let obstacle = outcome
        .obstacle
        .as_ref()
        .filter(|obstacle| obstacle.kind == Kind::Dependency);
    let wanted = obstacle.and_then(|obstacle| obstacle.name.as_ref());
    let mut missed = outcome.unchecked.iter().chain(wanted).chain(&outcome.lacks);
    if missed.any(|name| stands_for(finding, name)) {
        return true;
    }

    // What a test misses is seldom the dependency itself, but something that is built with it.
    let (Some(gap), Some(obstacle), Some(wanted)) = (gap, obstacle, wanted) else {
        return false;
    };
    if is_well_known(wanted) {
        return false;
    }
    let binds_python =
        pattern!(r"^(pybind11|nanobind|python3|swig|cython)$").is_match(&identity(finding.name()));
    let is_lost = |name: &str| {
        gap.lost_products
            .iter()
            .any(|product| identity(product) == identity(name))
    };
    (binds_python && obstacle.sought == Some(DependencyKind::Python))
        || is_lost(wanted)
        || wanted.split(['.', '/']).any(is_lost)
}

/// Whether `finding` is about `dependency`. lit's helpers, such as FileCheck and `not`, come in one
/// package, so an error about one of them stands for all.
fn stands_for(finding: &RunFinding, dependency: &str) -> bool {
    let is_helper = |name: &str| helper_names().any(|helper| helper == name);
    identity(dependency) == identity(finding.name())
        || (finding.is_error() && is_helper(dependency) && is_helper(finding.name()))
}
