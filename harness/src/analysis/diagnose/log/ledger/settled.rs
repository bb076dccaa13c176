//! Holds those findings of a log whose severity is certain. A log repeats itself, so each thing,
//! such as a missing header, is reported once, at its worst.

use indexmap::IndexMap;

use super::MOST_FINDINGS;
use crate::model::kind::Kind;
use crate::model::problem::Problem;

/// How many failed tests one finding lists.
const MOST_CASES: usize = 10_000;

/// What a finding is about. Two findings of one kind with the same subject are one.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum Subject {
    /// A dependency, a function, an op, a place, or the start of an error that a program printed.
    Named(String),
    /// lit could not run a test. This holds the start of its reason, if it gave one.
    TestNotRun(Option<String>),
    EmptyFileCheckInput,
    SilentFailure {
        exit_code: Option<i32>,
    },
}

impl Subject {
    pub fn of(finding: &Problem) -> Self {
        Self::Named(finding.name.clone())
    }

    /// Programs disagree on the case of a name: `ZLIB` is `zlib`.
    fn ignoring_case(self) -> Self {
        match self {
            Self::Named(name) => Self::Named(name.to_lowercase()),
            Self::TestNotRun(Some(reason)) => Self::TestNotRun(Some(reason.to_lowercase())),
            other => other,
        }
    }
}

#[derive(Default)]
pub struct Settled {
    findings: IndexMap<(Kind, Subject), Problem>,
    /// Each severity has a limit of its own, so that notes cannot crowd out an error.
    count_by_severity: [usize; 3],
    /// How many findings were dropped for being beyond that limit.
    pub left_out: usize,
}

impl Settled {
    pub fn add(&mut self, subject: Subject, finding: Problem) {
        let key = (finding.kind, subject.ignoring_case());
        let count = &mut self.count_by_severity[finding.severity as usize];
        if let Some(known) = self.findings.get_mut(&key) {
            merge(known, finding);
        } else if *count == MOST_FINDINGS {
            self.left_out += 1;
        } else {
            *count += 1;
            self.findings.insert(key, finding);
        }
    }

    /// In the order in which they were first added.
    pub fn into_findings(self) -> impl Iterator<Item = (Subject, Problem)> {
        let findings = self.findings.into_iter();
        findings.map(|((_, subject), finding)| (subject, finding))
    }
}

/// Keeps the more telling of the two, with the cases (the failed tests) of both.
fn merge(kept: &mut Problem, mut other: Problem) {
    let is_graver = other.severity < kept.severity;
    let is_first_with_cases = kept.cases.is_empty() && !other.cases.is_empty();
    if is_graver || is_first_with_cases {
        std::mem::swap(kept, &mut other);
    }
    let room = MOST_CASES.saturating_sub(kept.cases.len());
    kept.cases.extend(other.cases.into_iter().take(room));
    if kept.instead.is_empty() {
        kept.instead = other.instead;
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::model::problem::Severity;

    #[test]
    fn findings_are_one_by_their_subject_and_not_by_their_words() {
        let named = |name: &str| Subject::Named(name.to_owned());
        let silent = |code| Subject::SilentFailure {
            exit_code: Some(code),
        };
        for (subjects, expected) in [
            ([named("ZLIB"), named("zlib")], &[Severity::Error][..]),
            ([silent(1), silent(1)], &[Severity::Error]),
            ([silent(1), silent(2)], &[Severity::Note, Severity::Error]),
        ] {
            let mut settled = Settled::default();
            for (subject, severity) in subjects.into_iter().zip([Severity::Note, Severity::Error]) {
                let finding = Problem::error(Kind::Check, "same", "same");
                settled.add(subject, finding.with_severity(severity));
            }
            let found: Vec<Severity> = settled
                .into_findings()
                .map(|(_, finding)| finding.severity)
                .collect();
            assert_eq!(found, expected);
        }
    }
}
