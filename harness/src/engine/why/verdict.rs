//! Holds the cases' findings with a patch against those without it. An error says why the patch is
//! refused, and a list has the CHECK lines and goldens that change with it.

use anyhow::{Context, Result, bail, ensure};

use crate::base::text::list;
use crate::model::failure::FailureMode;
use crate::model::finding::{Detail, Finding};
use crate::model::kind::Kind;
use crate::model::report::{CaseReport, Report};

/// `kind` is that of the finding in `before` which the patch is for. `after` has only this case.
pub fn of_own_case(before: &CaseReport, kind: Kind, after: &Report) -> Result<Vec<String>> {
    let after = after
        .cases
        .first()
        .context("the copy does not have the case")?;
    let ran_alike = before.targets.iter().all(|(name, target)| {
        target.sha256.is_none()
            || after
                .targets
                .get(name)
                .is_some_and(|target| target.sha256.is_some())
    });
    ensure!(
        ran_alike && !after.is_undecided(),
        "with the rewrite, the case was not tested on every target"
    );
    let mut changes = Vec::new();
    for finding in &after.findings {
        let now = finding.kind();
        // One open order shows as several kinds, by which ops it moves.
        let is_the_same = now == kind || now == Kind::Unstable || now.is_order();
        let is_old = before.findings.iter().any(|old| old.kind() == now);
        match change_in_words(after, finding) {
            Some(change) => changes.push(change),
            None if is_the_same || (finding.is_failing() && !is_old) => bail!(
                "with the rewrite, the case still has a finding ({now}, on {}). It may have a second \
                 mistake; `samebits scan --fix` rewrites every site",
                list(&finding.targets)
            ),
            None => {}
        }
    }
    Ok(changes)
}

/// `before` may have the case more than once.
pub fn of_other_case(after: &CaseReport, before: &[CaseReport]) -> Result<Vec<String>> {
    let old = || findings_of(&after.id, before);
    let was_undecided = before
        .iter()
        .any(|case| case.id == after.id && case.is_undecided());
    ensure!(
        was_undecided || !after.is_undecided(),
        "with the rewrite, {} is no longer tested",
        after.id
    );
    // What an unstable case shows besides is a matter of chance.
    if old().any(|finding| finding.kind() == Kind::Unstable) {
        return Ok(Vec::new());
    }
    let mut changes = Vec::new();
    for finding in after.findings.iter().filter(|finding| finding.is_failing()) {
        let is_as_before = |old: &Finding| {
            old.kind() == finding.kind()
                && finding
                    .targets
                    .iter()
                    .all(|target| old.targets.contains(target))
        };
        if old().any(is_as_before) {
            continue;
        }
        let Some(change) = change_in_words(after, finding) else {
            bail!(
                "the rewrite gives {} a new finding ({}, on {})",
                after.id,
                finding.kind(),
                list(&finding.targets)
            );
        };
        changes.push(change);
    }
    Ok(changes)
}

pub fn has_trouble(case: &CaseReport) -> bool {
    case.is_undecided() || case.findings.iter().any(Finding::is_failing)
}

pub fn became_unstable(after: &CaseReport, before: &[CaseReport]) -> bool {
    let is_unstable = |finding: &Finding| finding.kind() == Kind::Unstable;
    after.findings.iter().any(is_unstable) && !findings_of(&after.id, before).any(is_unstable)
}

/// Those on which the report's only case ran.
pub fn tested_targets(report: &Report) -> Vec<String> {
    let targets = report.cases.iter().flat_map(|case| &case.targets);
    let tested = targets.filter(|(_, target)| target.sha256.is_some());
    tested.map(|(name, _)| name.clone()).collect()
}

fn findings_of<'r>(id: &'r str, cases: &'r [CaseReport]) -> impl Iterator<Item = &'r Finding> {
    cases
        .iter()
        .filter(move |case| case.id == id)
        .flat_map(|case| &case.findings)
}

/// `None` unless the finding is only an expectation that has to follow the new order.
fn change_in_words(case: &CaseReport, finding: &Finding) -> Option<String> {
    match &finding.detail {
        Detail::Golden(_) => Some(format!("the golden of {}", case.id)),
        Detail::Failed(failure) => match failure.mode {
            FailureMode::FailedCheck { .. } => {
                Some(format!("the CHECK line at {}", failure.location.as_ref()?))
            }
            FailureMode::UnexpectedPass => {
                Some(format!("the XFAIL of {}, which now passes", case.file))
            }
            _ => None,
        },
        _ => None,
    }
}
