//! The report for people: each finding with its evidence, a table of results, and the verdict.

use std::io::Write;

use anstyle::{AnsiColor, Style};
use anyhow::Result;

use super::{Format, excerpt, why};
use crate::analysis::causes;
use crate::analysis::judge::{Report, Summary, Verdict};
use crate::base::text::{count, list, printable};
use crate::model::finding::{Finding, Status};
use crate::model::problem::{Problem, Severity};
use crate::model::record::TestResult;

const BAD: Style = AnsiColor::Red.on_default().bold();
const WARY: Style = AnsiColor::Yellow.on_default().bold();
const GOOD: Style = AnsiColor::Green.on_default().bold();
const BOLD: Style = Style::new().bold();
const MOST_IDS: usize = 5;
const MOST_OUTPUT: usize = 20;

pub struct Terminal;

impl Format for Terminal {
    fn write(&self, report: &Report, out: &mut dyn Write) -> Result<()> {
        out.write_all(findings(report, |_| true).as_bytes())?;
        out.write_all(table(report).as_bytes())?;
        Ok(writeln!(out, "{}", verdict(report))?)
    }
}

/// The case findings that `wanted` accepts, one entry for each cause, then those of the run.
pub fn findings(report: &Report, wanted: impl Fn(&Finding) -> bool) -> String {
    let wanted = causes::findings(report).filter(|(_, finding)| wanted(finding));
    let mut groups = causes::group(wanted.map(|(case, finding)| (finding.status, case, finding)));
    // What fails comes last, where a log is read first.
    groups.sort_by_key(|(status, _)| std::cmp::Reverse(*status));
    let of_cases = groups.iter().map(|(_, all)| {
        finding(
            all[0].1,
            &all.iter()
                .map(|(case, _)| case.id.as_str())
                .collect::<Vec<_>>(),
        )
    });
    of_cases.map(|entry| entry + "\n").collect::<String>() + &run_findings(&report.findings)
}

/// What stopped the job comes last, where a log is read first.
pub fn run_findings(findings: &[Problem]) -> String {
    let mut findings: Vec<&Problem> = findings.iter().collect();
    findings.sort_by_key(|finding| std::cmp::Reverse(finding.severity));
    findings
        .into_iter()
        .map(|finding| run_finding(finding) + "\n")
        .collect()
}

/// A count, then the first few of `ids`, one to a line.
fn some_of(ids: &[impl AsRef<str>], noun: &str) -> Option<String> {
    let more = ids.len().saturating_sub(MOST_IDS);
    let rest = if more > 0 {
        format!("\nand {more} more")
    } else {
        String::new()
    };
    let named: Vec<String> = ids
        .iter()
        .take(MOST_IDS)
        .map(|id| printable(id.as_ref()))
        .collect();
    (!ids.is_empty()).then(|| format!("{}:\n{}{rest}", count(ids.len(), noun), named.join("\n")))
}

/// One entry: `finding` as it showed in the first of `ids`.
pub fn finding(finding: &Finding, ids: &[&str]) -> String {
    let (style, status) = match finding.status {
        Status::Failing => (BAD, ""),
        Status::Allowed => (WARY, " (allowed)"),
        Status::Known => (WARY, " (known)"),
    };
    let targets = finding.sides();
    let id = printable(ids.first().unwrap_or(&""));
    let subject = if ids.is_empty() {
        String::new()
    } else {
        format!("  {BOLD}{id}{BOLD:#}   {}", printable(&targets))
    };
    let mut out = format!("{style}{}{status}{style:#}{subject}\n", finding.kind);
    let place = finding
        .location
        .as_ref()
        .map_or(String::new(), |at| format!("{}:{}: ", at.file, at.line));
    out += &format!("  {}\n", printable(&(place + &finding.message)));
    for each in &finding.excerpts {
        out += &format!("\n{}", excerpt::draw(each));
    }
    if !finding.output.is_empty() {
        out += &format!("\n{}", output(&finding.output));
    }
    if !finding.excerpts.is_empty() || !finding.output.is_empty() {
        out.push('\n');
    }
    let others = some_of(ids.get(1..).unwrap_or_default(), "other case");
    let step = finding.step.as_deref().map(printable);
    let reproduce = (finding.status == Status::Failing && !finding.reproduce.is_empty())
        .then(|| printable(&finding.reproduce));
    out += &labelled("in", step.as_deref());
    out.extend(finding.why.as_deref().map(why::in_brief));
    for (label, text) in [
        ("likely cause", &finding.cause),
        ("accepted", &finding.reason),
        ("fix", &finding.fix),
        ("reproduce", &reproduce),
        ("next", &finding.next.as_deref().map(printable)),
        ("also in", &others),
    ] {
        out += &labelled(label, text.as_deref());
    }
    out
}

pub fn run_finding(finding: &Problem) -> String {
    let (style, severity) = match finding.severity {
        Severity::Error => (BAD, ""),
        Severity::Warning => (WARY, " (warning)"),
        Severity::Note => (BOLD, " (note)"),
    };
    let heading = format!(
        "{}   {}",
        printable(&finding.name),
        printable(&list(&finding.targets))
    );
    let place = finding
        .location
        .as_ref()
        .map_or(String::new(), |at| format!("{}:{}: ", at.file, at.line));
    let message: String = (place + &finding.message)
        .lines()
        .map(|line| format!("  {}\n", printable(line)))
        .collect();
    let mut out = format!(
        "{style}{}{severity}{style:#}  {}\n{message}",
        finding.kind,
        heading.trim_end()
    );
    out += &output(&finding.output);
    for (label, text) in [
        ("searched", Some(finding.searched.join("\n"))),
        ("found", Some(finding.instead.join("\n"))),
        ("cost", some_of(&finding.cases, "case")),
        ("fix", finding.fix.clone()),
        ("log", Some(finding.logs.join("\n"))),
        ("log line", finding.log_line.map(|line| line.to_string())),
    ] {
        out += &labelled(label, text.as_deref());
    }
    out
}

/// A program's lines, behind a bar so that none of them starts a line of ours.
pub(super) fn output(lines: &[String]) -> String {
    let mut out: String = lines
        .iter()
        .take(MOST_OUTPUT)
        .map(|line| format!("    │ {}\n", printable(&line.replace('\t', "    "))))
        .collect();
    if lines.len() > MOST_OUTPUT {
        out += &format!("    … and {} more\n", lines.len() - MOST_OUTPUT);
    }
    out
}

pub fn labelled(label: &str, text: Option<&str>) -> String {
    let mut label = format!("{label}:");
    let lines = text.into_iter().flat_map(str::lines);
    lines
        .map(|line| format!("  {:14}{}\n", std::mem::take(&mut label), printable(line)))
        .collect()
}

fn table(report: &Report) -> String {
    let results = report
        .cases
        .iter()
        .flat_map(|case| case.targets.values().map(|target| target.result));
    let columns: std::collections::BTreeSet<TestResult> = results.collect();
    if columns.is_empty() {
        return String::new();
    }
    let width = report
        .targets
        .iter()
        .map(|target| target.name.len())
        .max()
        .unwrap_or(0);
    let cell = |result: &TestResult, text: String| {
        format!("  {text:>0$}", result.to_string().len().max(5))
    };
    let mut out = format!(
        "{:width$}{}\n",
        "",
        columns
            .iter()
            .map(|result| cell(result, result.to_string()))
            .collect::<String>()
    );
    for target in &report.targets {
        let has = |result: &TestResult| {
            report
                .cases
                .iter()
                .filter(|case| {
                    case.targets
                        .get(&target.name)
                        .is_some_and(|on| on.result == *result)
                })
                .count()
        };
        let cells: String = columns
            .iter()
            .map(|result| cell(result, has(result).to_string()))
            .collect();
        out += &format!("{:width$}{cells}\n", printable(&target.name));
    }
    out + "\n"
}

fn verdict(report: &Report) -> String {
    let (style, word) = match report.verdict {
        Verdict::Pass => (GOOD, "PASS"),
        Verdict::Fail => (BAD, "FAIL"),
        Verdict::Incomplete => (BAD, "INCOMPLETE"),
    };
    let Summary {
        undecided,
        failing,
        known,
        allowed,
        skipped,
        not_applicable,
        passing,
        ..
    } = report.summary;
    let mut counts = format!("{passing} passing, {failing} failing");
    for (number, what) in [
        (skipped, "unsupported everywhere"),
        (not_applicable, "not applicable"),
        (undecided, "undecided"),
    ]
    .into_iter()
    .filter(|(number, _)| *number > 0)
    {
        counts += &format!(", {number} {what}");
    }
    let partial = if report.partial {
        " (a partial run)"
    } else {
        ""
    };
    format!(
        "{style}{word}{style:#}  {} on {}{partial}: {counts}; findings accepted: {known} known, {allowed} allowed",
        count(report.cases.len(), "case"),
        count(report.targets.len(), "target")
    )
}
