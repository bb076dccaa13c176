//! Holds a report against an earlier one. When in doubt a finding is new, because "existing" may pass.

use std::collections::HashMap;

use super::{CaseReport, Report};
use crate::model::finding::{Finding, Status};
use crate::model::kind::Kind;
use crate::model::problem::{Problem, Severity};
use crate::model::record::TestResult;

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
    report
        .cases
        .iter()
        .map(|case| (case.id.as_str(), case))
        .collect()
}

/// The lines that differ, without the names that an unrelated change renumbers.
fn differing_lines(finding: &Finding) -> Vec<String> {
    let rows = finding.excerpts.iter().flat_map(|excerpt| &excerpt.rows);
    let lines = rows.flat_map(|row| [&row.left, &row.right]).flatten();
    lines
        .map(|line| {
            pattern!(r"[%^][\w$.]+|\bv\d+\b")
                .replace_all(line.text.trim(), "%")
                .into_owned()
        })
        .collect()
}

/// Whether `new` says nothing that `old` did not. One finding can stand for several places.
fn is_no_worse(
    (old_case, old): (&CaseReport, &Finding),
    (case, new): (&CaseReport, &Finding),
) -> bool {
    // Chance decides on which targets an unstable case is caught, and what it shows.
    if new.kind == Kind::Unstable {
        return old.step == new.step;
    }
    let hash =
        |case: &CaseReport, target: &String| case.targets.get(target).and_then(|on| on.sha256);
    let involved = || new.targets.iter().chain(new.groups.iter().flatten());
    // Edits above a failure push it down. One that has moved up may be another, which hides the old one.
    let has_moved_up = old
        .location
        .as_ref()
        .zip(new.location.as_ref())
        .is_some_and(|(old, new)| new.line < old.line);
    let is_the_same = match new.kind {
        Kind::Check => old.output.first() == new.output.first() && !has_moved_up,
        Kind::Diagnostic => old.signature == new.signature && !has_moved_up,
        Kind::Crash | Kind::Timeout => old.signature == new.signature,
        _ if new.excerpts.iter().any(|excerpt| excerpt.omitted > 0) => {
            involved().all(|target| hash(old_case, target) == hash(case, target))
        }
        _ => old.message == new.message && differing_lines(old) == differing_lines(new),
    };
    is_the_same
        && old.step == new.step
        && new
            .targets
            .iter()
            .all(|target| old.targets.contains(target))
}

impl<'a> Baseline<'a> {
    pub fn new(base: &'a Report) -> Self {
        Self {
            base,
            cases: by_id(base),
        }
    }

    pub fn age(&self, case: &CaseReport, finding: &Finding) -> Age {
        let Some(&before) = self.cases.get(case.id.as_str()) else {
            return Age::New;
        };
        let is_it = |old: &Finding| {
            old.kind == finding.kind
                && old.status <= finding.status
                && is_no_worse((before, old), (case, finding))
        };
        if before.findings.iter().any(is_it) {
            Age::Existing
        } else {
            Age::New
        }
    }

    pub fn age_of_run_finding(&self, finding: &Problem) -> Age {
        let is_same = |old: &Problem| {
            (old.kind, &old.name) == (finding.kind, &finding.name)
                && old.severity <= finding.severity
                && finding
                    .targets
                    .iter()
                    .all(|target| old.targets.contains(target))
        };
        if self.base.findings.iter().any(is_same) {
            Age::Existing
        } else {
            Age::New
        }
    }

    /// The base's failing findings whose cases now run, on the same targets, without one of that kind, a new
    /// failure or an XFAIL.
    pub fn fixed(&self, now: &Report) -> Vec<(&'a CaseReport, &'a Finding)> {
        let cases = by_id(now);
        let is_fixed = |(case, old): &(&CaseReport, &Finding)| {
            cases.get(case.id.as_str()).is_some_and(|case| {
                let ran = |target: &String| {
                    case.targets.get(target).is_some_and(|on| {
                        on.sha256.is_some()
                            && !on.result.is_undecided()
                            && (on.result != TestResult::Xfail || !old.groups.is_empty())
                    })
                };
                let could_hide_it = |finding: &Finding| {
                    finding.kind == old.kind
                        || (finding.status == Status::Failing
                            && self.age(case, finding) == Age::New)
                };
                old.targets
                    .iter()
                    .chain(old.groups.iter().flatten())
                    .all(ran)
                    && !case.findings.iter().any(could_hide_it)
            })
        };
        crate::analysis::causes::findings(self.base)
            .filter(|(_, old)| old.status == Status::Failing)
            .filter(is_fixed)
            .collect()
    }

    /// Only a complete run can show that something is no longer missing.
    pub fn fixed_run_findings(&self, now: &Report) -> Vec<&'a Problem> {
        let is_gone = |old: &&Problem| {
            old.severity != Severity::Note
                && now.findings.iter().all(|finding| finding.name != old.name)
        };
        self.base
            .findings
            .iter()
            .filter(|_| now.verdict != super::Verdict::Incomplete)
            .filter(is_gone)
            .collect()
    }
}
