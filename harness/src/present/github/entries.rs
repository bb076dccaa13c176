//! A report's findings as GitHub's summaries and annotations list them: one entry for each cause,
//! so that a bug which breaks many test cases shows once. The most important come first.

use std::cmp::Reverse;

use crate::analysis::causes::{self, Occurrence};
use crate::analysis::judge::baseline::{Age, Baseline};
use crate::model::kind::Kind;
use crate::model::problem::{Problem, Severity};
use crate::model::report::Report;

pub struct Entry<'a> {
    pub subject: Subject<'a>,
    /// New, existing or fixed, against the base: an earlier run to compare with. `None` without
    /// one.
    pub age: Option<Age>,
}

pub enum Subject<'a> {
    /// Something about the run as a whole.
    Run(Box<Problem>),
    /// One cause, as it showed in one or more cases. Each occurrence is a case and its finding.
    /// There is at least one, and all have the same kind, status and targets, so the first stands
    /// for all.
    Cases(Vec<Occurrence<'a>>),
}

/// How much an entry matters, from the most.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Tier {
    /// It kept the run from testing something.
    Error,
    /// Without a base run, every failure is new.
    NewFailure,
    ExistingFailure,
    Warning,
    /// The configuration accepts it, under `allow:` or `known:`.
    Accepted,
    /// Only the base run has it.
    Fixed,
    Note,
}

impl Entry<'_> {
    pub fn tier(&self) -> Tier {
        if self.age == Some(Age::Fixed) {
            return Tier::Fixed;
        }
        match &self.subject {
            Subject::Run(problem) => match problem.severity {
                Severity::Error => Tier::Error,
                Severity::Warning => Tier::Warning,
                Severity::Note => Tier::Note,
            },
            Subject::Cases(occurrences) => {
                let (_, finding) = occurrences[0];
                if !finding.is_failing() {
                    Tier::Accepted
                } else if self.age == Some(Age::Existing) {
                    Tier::ExistingFailure
                } else {
                    Tier::NewFailure
                }
            }
        }
    }

    pub fn is_error(&self) -> bool {
        self.tier() == Tier::Error
    }

    pub fn is_failure(&self) -> bool {
        matches!(self.tier(), Tier::NewFailure | Tier::ExistingFailure)
    }

    pub fn kind(&self) -> Kind {
        match &self.subject {
            Subject::Run(problem) => problem.kind,
            Subject::Cases(occurrences) => {
                let (_, finding) = occurrences[0];
                finding.kind()
            }
        }
    }

    /// Empty if it is about no target in particular.
    pub fn targets(&self) -> &[String] {
        match &self.subject {
            Subject::Run(problem) => &problem.targets,
            Subject::Cases(occurrences) => {
                let (_, finding) = occurrences[0];
                &finding.targets
            }
        }
    }

    pub fn finding_count(&self) -> usize {
        match &self.subject {
            Subject::Run(_) => 1,
            Subject::Cases(occurrences) => occurrences.len(),
        }
    }

    pub fn age_word(&self) -> Option<&'static str> {
        Some(match self.age? {
            Age::New => "new",
            Age::Existing => "existing",
            Age::Fixed => "fixed",
        })
    }

    /// The order within a tier, from the gravest kind. Fixed entries all rank alike.
    fn kind_rank(&self) -> u8 {
        if self.tier() == Tier::Fixed {
            return 0;
        }
        match self.kind() {
            Kind::Dependency
            | Kind::Build
            | Kind::Emulator
            | Kind::Configuration
            | Kind::Harness => 0,
            Kind::Crash => 1,
            Kind::Golden => 3,
            kind if kind.is_equivalent() => 4,
            _ => 2,
        }
    }
}

/// With `target`, only the entries that concern it.
pub fn collect<'a>(
    report: &'a Report,
    baseline: Option<&Baseline<'a>>,
    target: Option<&str>,
) -> Vec<Entry<'a>> {
    let mut entries = Vec::new();
    for finding in &report.findings {
        entries.push(Entry {
            subject: Subject::Run(Box::new(finding.into())),
            age: baseline.map(|baseline| baseline.age_of_run_finding(finding)),
        });
    }
    for (age, occurrences) in causes::group(aged_occurrences(report, baseline).into_iter()) {
        entries.push(Entry {
            subject: Subject::Cases(occurrences),
            age,
        });
    }
    if let Some(baseline) = baseline {
        for finding in baseline.fixed_run_findings(report) {
            entries.push(Entry {
                subject: Subject::Run(Box::new(finding.into())),
                age: Some(Age::Fixed),
            });
        }
    }
    if let Some(target) = target {
        entries.retain(|entry| {
            let targets = entry.targets();
            targets.is_empty() || targets.iter().any(|own| own == target)
        });
    }
    entries.sort_by_key(|entry| {
        (
            entry.tier(),
            entry.kind_rank(),
            Reverse(entry.finding_count()),
        )
    });
    entries
}

/// The findings of the report's cases, then those that have been fixed since the base run.
fn aged_occurrences<'a>(
    report: &'a Report,
    baseline: Option<&Baseline<'a>>,
) -> Vec<(Option<Age>, Occurrence<'a>)> {
    let mut occurrences = Vec::new();
    for (case, finding) in report.case_findings() {
        let age = baseline.map(|baseline| baseline.age(case, finding));
        occurrences.push((age, (case, finding)));
    }
    if let Some(baseline) = baseline {
        for occurrence in baseline.fixed(report) {
            occurrences.push((Some(Age::Fixed), occurrence));
        }
    }
    occurrences
}
