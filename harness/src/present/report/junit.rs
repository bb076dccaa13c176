//! The `--junit` report: a suite for each target, and one for the run as a whole if it had errors.

use std::io::Write;
use std::time::Duration;

use anyhow::Result;
use quick_junit::{NonSuccessKind, TestCase, TestCaseStatus, TestSuite};

use super::{Format, entry};
use crate::base::text::printable;
use crate::model::problem::Problem;
use crate::model::record::TestResult;
use crate::model::report::{CaseReport, Report, TargetReport};
use crate::present::wording::finding::FindingText;

pub struct Junit;

impl Format for Junit {
    fn write(&self, report: &Report, out: &mut dyn Write) -> Result<()> {
        let (errors, warnings_and_notes): (Vec<Problem>, Vec<Problem>) = report
            .findings
            .iter()
            .map(Problem::from)
            .partition(Problem::is_error);
        let mut document = quick_junit::Report::new("samebits");
        if !errors.is_empty() {
            document.add_test_suite(run_suite(&errors));
        }
        for target in &report.targets {
            document.add_test_suite(target_suite(
                &target.name,
                &report.cases,
                &warnings_and_notes,
            ));
        }
        // XML has no way to write these two, and `quick_junit` removes only control characters.
        let xml = document
            .to_string()?
            .replace('\u{fffe}', r"\u{fffe}")
            .replace('\u{ffff}', r"\u{ffff}");
        Ok(out.write_all(xml.as_bytes())?)
    }
}

fn run_suite(errors: &[Problem]) -> TestSuite {
    let mut suite = TestSuite::new("run");
    for error in errors {
        let mut status = TestCaseStatus::non_success(NonSuccessKind::Error);
        status
            .set_type(error.kind.to_string())
            .set_message(error.message.as_str())
            .set_description(entry::of_problem(error));
        suite.add_test_case(TestCase::new(error.name.as_str(), status));
    }
    suite
}

fn target_suite(target: &String, cases: &[CaseReport], warnings: &[Problem]) -> TestSuite {
    let mut suite = TestSuite::new(target.as_str());
    for case in cases {
        if let Some(on_target) = case.targets.get(target) {
            suite.add_test_case(test_case(case, target, on_target));
        }
    }
    // JUnit has no warnings, and a test case for each would change the counts.
    let own_warnings = warnings
        .iter()
        .filter(|warning| warning.targets.contains(target));
    let text: String = own_warnings.map(entry::of_problem).collect();
    if !text.is_empty() {
        suite.set_system_out(text);
    }
    suite
}

/// A finding that the configuration accepts does not fail the test, and goes to its `system-out`.
fn test_case(case: &CaseReport, target: &String, on_target: &TargetReport) -> TestCase {
    let findings = case
        .findings
        .iter()
        .filter(|finding| finding.targets.contains(target));
    let texts: Vec<FindingText<'_>> = findings
        .map(|finding| FindingText::new(case, finding))
        .collect();
    let details: String = texts
        .iter()
        .map(|text| entry::of_finding(text, &[&case.id]))
        .collect();
    let failing = texts.iter().find(|text| text.finding.is_failing());

    let mut status = match on_target.result {
        result if result.is_undecided() => TestCaseStatus::non_success(NonSuccessKind::Error),
        _ if failing.is_some() => TestCaseStatus::non_success(NonSuccessKind::Failure),
        TestResult::Unsupported | TestResult::NotApplicable => TestCaseStatus::skipped(),
        _ => TestCaseStatus::success(),
    };
    match failing {
        Some(text) => status
            .set_type(text.finding.kind().to_string())
            .set_message(text.message.as_str())
            .set_description(details.as_str()),
        None => status.set_message(why_not_passed(on_target)),
    };
    let mut test = TestCase::new(printable(&case.id), status);
    test.set_classname(target.as_str())
        .set_time(Duration::from_millis(on_target.milliseconds));
    if failing.is_none() && !details.is_empty() {
        test.set_system_out(details);
    }
    test
}

/// `missing` names the dependency for lack of which the case was not tested, and `skipped_by` is
/// its REQUIRES or UNSUPPORTED line.
fn why_not_passed(on_target: &TargetReport) -> String {
    match (&on_target.missing, &on_target.skipped_by) {
        (Some(name), _) => format!("{}: see the run's finding `{name}`", on_target.result),
        (None, Some(directive)) => directive.clone(),
        (None, None) => on_target.result.to_string(),
    }
}
