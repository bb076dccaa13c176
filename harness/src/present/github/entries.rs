//! A report's findings, grouped by cause, with the most important first.

use super::Publication;
use crate::analysis::causes;
use crate::analysis::judge::baseline::Age;
use crate::model::finding::Finding;
use crate::model::kind::Kind;
use crate::model::problem::{Problem, Severity};
use crate::model::report::CaseReport;

pub enum Subject<'a> {
    Run(Problem),
    /// One cause, as it showed in each of these cases.
    Cases(Vec<(&'a CaseReport, &'a Finding)>),
}

pub struct Entry<'a> {
    pub subject: Subject<'a>,
    /// `None` without a base run.
    pub age: Option<Age>,
}

impl Entry<'_> {
    pub fn stopped_the_run(&self) -> bool {
        matches!(&self.subject, Subject::Run(finding) if finding.is_error())
            && self.age != Some(Age::Fixed)
    }

    pub fn is_failing(&self) -> bool {
        matches!(&self.subject, Subject::Cases(all) if all[0].1.is_failing())
            && self.age != Some(Age::Fixed)
    }

    pub fn findings(&self) -> usize {
        match &self.subject {
            Subject::Run(_) => 1,
            Subject::Cases(all) => all.len(),
        }
    }

    /// Lower is more important.
    fn rank(&self) -> (u8, u8, std::cmp::Reverse<usize>) {
        let (group, kind) = match (&self.subject, self.age) {
            (_, Some(Age::Fixed)) => (5, Kind::Harness),
            (Subject::Run(finding), _) => match finding.severity {
                Severity::Error => (0, finding.kind),
                Severity::Warning => (3, finding.kind),
                Severity::Note => (6, finding.kind),
            },
            (Subject::Cases(all), _) if !self.is_failing() => (4, all[0].1.kind()),
            (Subject::Cases(all), age) => (
                if age == Some(Age::Existing) { 2 } else { 1 },
                all[0].1.kind(),
            ),
        };
        let gravity = match kind {
            Kind::Dependency
            | Kind::Build
            | Kind::Emulator
            | Kind::Configuration
            | Kind::Harness => 0,
            Kind::Crash => 1,
            Kind::Golden => 3,
            kind if kind.is_equivalent() => 4,
            _ => 2,
        };
        (group, gravity, std::cmp::Reverse(self.findings()))
    }
}

/// With `target`, only what concerns it.
pub fn of<'a>(publication: &Publication<'a>, target: Option<&str>) -> Vec<Entry<'a>> {
    let (report, baseline) = (publication.report, publication.baseline);
    let concerns = |targets: &[String]| {
        target
            .is_none_or(|target| targets.is_empty() || targets.iter().any(|other| other == target))
    };
    let mut entries = Vec::new();
    for finding in report
        .findings
        .iter()
        .filter(|finding| concerns(&finding.targets))
    {
        entries.push(Entry {
            subject: Subject::Run(finding.into()),
            age: baseline.map(|baseline| baseline.age_of_run_finding(finding)),
        });
    }
    let aged = report.case_findings().map(|(case, finding)| {
        (
            baseline.map(|baseline| baseline.age(case, finding)),
            (case, finding),
        )
    });
    let fixed = baseline
        .into_iter()
        .flat_map(|baseline| baseline.fixed(report))
        .map(|(case, finding)| (Some(Age::Fixed), (case, finding)));
    let groups = causes::group(
        aged.chain(fixed)
            .filter(|(_, (_, finding))| concerns(&finding.targets)),
    );
    entries.extend(groups.into_iter().map(|(age, all)| Entry {
        subject: Subject::Cases(all),
        age,
    }));
    for finding in baseline
        .into_iter()
        .flat_map(|baseline| baseline.fixed_run_findings(report))
        .filter(|finding| concerns(&finding.targets))
    {
        entries.push(Entry {
            subject: Subject::Run(finding.into()),
            age: Some(Age::Fixed),
        });
    }
    entries.sort_by_key(Entry::rank);
    entries
}

pub fn age_word(age: Age) -> &'static str {
    match age {
        Age::New => "new",
        Age::Existing => "existing",
        Age::Fixed => "fixed",
    }
}
