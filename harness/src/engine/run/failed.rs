//! Remembers which cases did not pass, and on which targets, so that `samebits run --failed` can
//! run just those cases. It also notes the run's findings, for `samebits accept`.

use anyhow::Result;
use indexmap::IndexSet;

use crate::model::report::{CaseReport, Report};
use crate::project::config::Config;
use crate::store::cache::Cache;
use crate::store::project::{LastFindings, Project};

/// A case leaves the list when it passes on all the targets with which it failed.
pub fn remember(config: &Config, cache: &Cache, report: &Report) -> Result<()> {
    let project = Project::of(cache, config)?;
    let mut failed = project.failed().unwrap_or_default();
    for case in &report.cases {
        if case.is_undecided() || case.is_failing() {
            let targets = failed.entry(case.id.clone()).or_default();
            targets.extend(targets_that_show_it(case));
            targets.sort();
            targets.dedup();
        } else if let Some(targets) = failed.get(&case.id) {
            let ran_on_all_of_them = targets
                .iter()
                .all(|target| case.targets.contains_key(target));
            if ran_on_all_of_them || !report.partial {
                failed.remove(&case.id);
            }
        }
    }
    let failing = report
        .case_findings()
        .filter(|(_, finding)| finding.is_failing());
    let findings: IndexSet<_> = failing
        .map(|(case, finding)| (case.id.clone(), finding.kind()))
        .collect();
    project.remember_findings(&LastFindings {
        failing: Vec::from_iter(findings),
        verdict: report.verdict,
    })?;
    project.remember_failed(&failed)
}

fn targets_that_show_it(case: &CaseReport) -> Vec<String> {
    let mut targets = Vec::new();
    for finding in &case.findings {
        targets.extend(finding.targets.iter().cloned());
        // A difference shows only if its other side runs too.
        targets.extend(
            finding
                .groups()
                .iter()
                .filter_map(|group| group.first().cloned()),
        );
    }
    for (target, on_target) in &case.targets {
        if on_target.result.is_undecided() {
            targets.push(target.clone());
        }
    }
    targets
}
