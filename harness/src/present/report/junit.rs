//! The `--junit` report: a suite for each target, and one for the run as a whole if it had trouble.

use std::io::Write;
use std::time::Duration;

use anyhow::Result;
use quick_junit::{NonSuccessKind, TestCase, TestCaseStatus, TestSuite};

use super::{Format, terminal};
use crate::analysis::judge::{CaseReport, Report, TargetReport};
use crate::base::text::printable;
use crate::model::finding::{Finding, Status};
use crate::model::problem::Severity;
use crate::model::record::TestResult;

pub struct Junit;

impl Format for Junit {
    fn write(&self, report: &Report, out: &mut dyn Write) -> Result<()> {
        let mut document = quick_junit::Report::new("samebits");
        let mut whole = TestSuite::new("run");
        for finding in report
            .findings
            .iter()
            .filter(|finding| finding.severity == Severity::Error)
        {
            let mut status = TestCaseStatus::non_success(NonSuccessKind::Error);
            status
                .set_type(finding.kind.to_string())
                .set_message(finding.message.as_str());
            status.set_description(terminal::run_finding(finding));
            whole.add_test_case(TestCase::new(finding.name.as_str(), status));
        }
        if !whole.test_cases.is_empty() {
            document.add_test_suite(whole);
        }
        for target in &report.targets {
            let mut suite = TestSuite::new(target.name.as_str());
            suite.add_test_cases(report.cases.iter().filter_map(|case| {
                Some(test_case(
                    case,
                    &target.name,
                    case.targets.get(&target.name)?,
                ))
            }));
            // JUnit has no warnings, and a test case for one would change the counts.
            let lesser = report
                .findings
                .iter()
                .filter(|finding| !finding.is_error() && finding.targets.contains(&target.name));
            let lesser: String = lesser.map(terminal::run_finding).collect();
            if !lesser.is_empty() {
                suite.set_system_out(lesser);
            }
            document.add_test_suite(suite);
        }
        Ok(document.serialize(out)?)
    }
}

fn test_case(case: &CaseReport, target: &String, outcome: &TargetReport) -> TestCase {
    let findings: Vec<&Finding> = case
        .findings
        .iter()
        .filter(|finding| finding.targets.contains(target))
        .collect();
    let failing = findings
        .iter()
        .find(|finding| finding.status == Status::Failing);
    let mut status = match outcome.result {
        result if result.is_undecided() => TestCaseStatus::non_success(NonSuccessKind::Error),
        _ if failing.is_some() => TestCaseStatus::non_success(NonSuccessKind::Failure),
        TestResult::Unsupported | TestResult::NotApplicable => TestCaseStatus::skipped(),
        _ => TestCaseStatus::success(),
    };
    let details: String = findings
        .iter()
        .map(|finding| terminal::finding(finding, &[&case.id]))
        .collect();
    match failing {
        Some(finding) => status
            .set_type(finding.kind.to_string())
            .set_message(finding.message.as_str())
            .set_description(details.as_str()),
        None => {
            let missing = outcome
                .missing
                .as_ref()
                .map(|name| format!("{}: see the run's finding `{name}`", outcome.result));
            status.set_message(
                missing
                    .or(outcome.skipped_by.clone())
                    .unwrap_or(outcome.result.to_string()),
            )
        }
    };
    let mut test = TestCase::new(printable(&case.id), status);
    test.set_classname(target.as_str())
        .set_time(Duration::from_millis(outcome.milliseconds));
    if failing.is_none() && !details.is_empty() {
        test.set_system_out(details);
    }
    test
}
