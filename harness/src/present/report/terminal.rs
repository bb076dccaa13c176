//! The report for people: each finding with its evidence, a table of results, and the verdict.

use std::cmp::Reverse;
use std::collections::BTreeSet;
use std::io::Write;

use anyhow::Result;

use super::layout::{BAD, GOOD};
use super::{Format, entry};
use crate::analysis::causes;
use crate::base::text::{count, printable};
use crate::model::finding::Finding;
use crate::model::record::TestResult;
use crate::model::report::{Report, Verdict};
use crate::present::wording::finding::FindingText;

const NARROWEST_COLUMN: usize = 5;

pub struct Terminal;

impl Format for Terminal {
    fn write(&self, report: &Report, out: &mut dyn Write) -> Result<()> {
        out.write_all(findings(report, |_| true).as_bytes())?;
        out.write_all(table(report).as_bytes())?;
        Ok(writeln!(out, "{}", verdict(report))?)
    }
}

/// The test cases' findings that are `wanted`, one entry for each cause, and then the findings
/// about the whole run.
pub fn findings(report: &Report, wanted: impl Fn(&Finding) -> bool) -> String {
    let mut out = String::new();
    for (text, ids) in by_cause(report, wanted) {
        out += &entry::of_finding(&text, &ids);
        out.push('\n');
    }
    out + &entry::of_problems(&report.findings)
}

/// For each cause, its first finding and the ids of all its cases. What fails comes last, as a log
/// is read from its end.
pub fn by_cause(
    report: &Report,
    wanted: impl Fn(&Finding) -> bool,
) -> Vec<(FindingText<'_>, Vec<&str>)> {
    let wanted = report
        .case_findings()
        .filter(|(_, finding)| wanted(finding));
    let mut groups =
        causes::group(wanted.map(|(case, finding)| (finding.status(), (case, finding))));
    groups.sort_by_key(|(status, _)| Reverse(*status));
    let mut entries = Vec::new();
    for (_, occurrences) in groups {
        let (case, finding) = occurrences[0];
        let ids = occurrences
            .iter()
            .map(|(case, _)| case.id.as_str())
            .collect();
        entries.push((FindingText::new(case, finding), ids));
    }
    entries
}

/// A row for each target, and a column for each result that occurs.
fn table(report: &Report) -> String {
    let all_targets = report.cases.iter().flat_map(|case| case.targets.values());
    let columns: BTreeSet<TestResult> = all_targets.map(|on_target| on_target.result).collect();
    if columns.is_empty() {
        return String::new();
    }
    let name_width = report
        .targets
        .iter()
        .map(|target| target.name.len())
        .max()
        .unwrap_or(0);
    let row = |name: &str, cell: &dyn Fn(TestResult) -> String| {
        let mut row = format!("{:name_width$}", printable(name));
        for &result in &columns {
            let width = result.to_string().len().max(NARROWEST_COLUMN);
            row += &format!("  {:>width$}", cell(result));
        }
        row + "\n"
    };
    let mut out = row("", &|result| result.to_string());
    for target in &report.targets {
        out += &row(&target.name, &|result| {
            cases_with(report, &target.name, result).to_string()
        });
    }
    out + "\n"
}

fn cases_with(report: &Report, target: &str, result: TestResult) -> usize {
    let results = report
        .cases
        .iter()
        .filter_map(|case| case.targets.get(target));
    results
        .filter(|on_target| on_target.result == result)
        .count()
}

/// The last line. `known:` in the configuration accepts one kind of finding in one case, and
/// `allow:` one kind in every case. A case is undecided if it could not be tested.
fn verdict(report: &Report) -> String {
    let (style, word) = match report.verdict {
        Verdict::Pass => (GOOD, "PASS"),
        Verdict::Fail => (BAD, "FAIL"),
        Verdict::Incomplete => (BAD, "INCOMPLETE"),
    };
    let summary = &report.summary;
    let mut counts = format!("{} passing, {} failing", summary.passing, summary.failing);
    for (number, what) in [
        (summary.skipped, "unsupported everywhere"),
        (summary.not_applicable, "not applicable"),
        (summary.undecided, "undecided"),
    ] {
        if number > 0 {
            counts += &format!(", {number} {what}");
        }
    }
    let cases = count(report.cases.len(), "case");
    let targets = count(report.targets.len(), "target");
    let partial = if report.partial {
        " (a partial run)"
    } else {
        ""
    };
    let accepted = format!("{} known, {} allowed", summary.known, summary.allowed);
    let mut reused = String::new();
    if summary.reused > 0 {
        reused = format!("; {} reused", count(summary.reused, "emulated result"));
    }
    format!(
        "{style}{word}{style:#}  {cases} on {targets}{partial}: {counts}; \
         findings accepted: {accepted}{reused}"
    )
}
