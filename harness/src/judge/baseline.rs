//! Holds a report against an earlier one. When in doubt a finding is new, because "existing" may pass.

use std::collections::HashMap;

use super::{CaseReport, Report};
use crate::finding::{Finding, Kind, RunFinding, Severity, Status};

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub enum Age {
    New,
    Existing,
    Fixed,
}

impl Age {
    pub fn word(self) -> &'static str {
        match self {
            Self::New => "new",
            Self::Existing => "existing",
            Self::Fixed => "fixed",
        }
    }
}

pub struct Baseline<'a> {
    base: &'a Report,
    cases: HashMap<&'a str, &'a CaseReport>,
}

fn by_id(report: &Report) -> HashMap<&str, &CaseReport> {
    report.cases.iter().map(|case| (case.id.as_str(), case)).collect()
}

/// What stays the same while a finding does.
fn essence(finding: &Finding) -> Option<&str> {
    match finding.kind {
        // The directive's text: its line moves with every edit above it.
        Kind::Check if finding.signature.is_some() => finding.output.first().map(String::as_str),
        Kind::Check | Kind::Timeout | Kind::Unstable => finding.step.as_deref(),
        _ => Some(finding.signature.as_ref().unwrap_or(&finding.message)),
    }
}

impl<'a> Baseline<'a> {
    pub fn new(base: &'a Report) -> Self {
        Self { base, cases: by_id(base) }
    }

    pub fn age(&self, case: &CaseReport, finding: &Finding) -> Age {
        let is_same = |old: &Finding| {
            // Chance decides on which targets an unstable case is caught.
            let has_not_spread =
                finding.kind == Kind::Unstable || finding.targets.iter().all(|target| old.targets.contains(target));
            (old.kind, essence(old)) == (finding.kind, essence(finding))
                && has_not_spread
                && old.status <= finding.status
        };
        if self.cases.get(case.id.as_str()).is_some_and(|old| old.findings.iter().any(is_same)) {
            Age::Existing
        } else {
            Age::New
        }
    }

    pub fn age_of_run_finding(&self, finding: &RunFinding) -> Age {
        let is_same = |old: &RunFinding| {
            (old.kind, &old.name) == (finding.kind, &finding.name)
                && old.severity <= finding.severity
                && finding.targets.iter().all(|target| old.targets.contains(target))
        };
        if self.base.findings.iter().any(is_same) { Age::Existing } else { Age::New }
    }

    /// The base's failing findings whose cases now run, on the same targets, without one of that kind or a new failure.
    pub fn fixed(&self, now: &Report) -> Vec<(&'a CaseReport, &'a Finding)> {
        let cases = by_id(now);
        let is_fixed = |(case, old): &(&CaseReport, &Finding)| {
            cases.get(case.id.as_str()).is_some_and(|case| {
                let ran = |target: &String| {
                    case.targets.get(target).is_some_and(|on| on.sha256.is_some() && !on.result.is_undecided())
                };
                let could_hide_it = |finding: &Finding| {
                    finding.kind == old.kind
                        || (finding.status == Status::Failing && self.age(case, finding) == Age::New)
                };
                old.targets.iter().chain(old.groups.iter().flatten()).all(ran)
                    && !case.findings.iter().any(could_hide_it)
            })
        };
        crate::report::causes::findings(self.base)
            .filter(|(_, old)| old.status == Status::Failing)
            .filter(is_fixed)
            .collect()
    }

    /// Only a complete run can show that something is no longer missing.
    pub fn fixed_run_findings(&self, now: &Report) -> Vec<&'a RunFinding> {
        let is_gone = |old: &&RunFinding| {
            old.severity != Severity::Note && now.findings.iter().all(|finding| finding.name != old.name)
        };
        self.base.findings.iter().filter(|_| now.verdict != super::Verdict::Incomplete).filter(is_gone).collect()
    }
}
