//! One finding as text for a terminal: a heading, the evidence, and labelled advice.

use super::layout::{BAD, BOLD, WARNING, labelled, program_output};
use super::{excerpt, why};
use crate::base::text::{count, list, printable};
use crate::model::finding::Status;
use crate::model::location::Location;
use crate::model::problem::{Problem, Severity};
use crate::present::wording::finding::FindingText;

const MOST_IDS: usize = 5;
const MOST_FILES: usize = 200;

/// `ids` are the test cases that have the finding, and `text` is from the first. `ids` is empty for
/// `samebits diff`, which compares two files.
pub fn of_finding(text: &FindingText<'_>, ids: &[&str]) -> String {
    let finding = text.finding;
    let (style, status) = match finding.status() {
        Status::Failing => (BAD, ""),
        Status::Allowed => (WARNING, " (allowed)"),
        Status::Known => (WARNING, " (known)"),
    };
    let mut out = format!("{style}{}{status}{style:#}", finding.kind());
    if let Some(id) = ids.first() {
        out += &format!(
            "  {BOLD}{}{BOLD:#}   {}",
            printable(id),
            printable(&text.sides())
        );
    }
    out += &format!(
        "\n  {}\n",
        printable(&located(finding.location(), &text.message))
    );
    out += &evidence(text);

    let on_one_line = |text: &Option<String>| text.as_deref().map(printable);
    out += &labelled("in", on_one_line(&text.step).as_deref());
    out += &labelled("files", Some(&text.files(MOST_FILES).join("\n")));
    if let Some(explanation) = text.explanation {
        out += &why::in_brief(explanation);
    }
    out += &labelled("likely cause", text.cause.as_deref());
    out += &labelled("accepted", text.reason.as_deref());
    out += &labelled("fix", text.fix.as_deref());
    if finding.is_failing() {
        out += &labelled("reproduce", on_one_line(&text.reproduce).as_deref());
    }
    out += &labelled("next", on_one_line(&text.next).as_deref());
    let other_ids = ids.get(1..).unwrap_or_default();
    out + &labelled("also in", first_few(other_ids, "other case").as_deref())
}

/// The excerpts (the lines that differ between two outputs) and the program's output, between blank
/// lines.
fn evidence(text: &FindingText<'_>) -> String {
    let mut blocks: Vec<String> = text.excerpts.iter().map(excerpt::draw).collect();
    if !text.output().is_empty() {
        blocks.push(program_output(text.output()));
    }
    if blocks.is_empty() {
        return String::new();
    }
    format!("\n{}\n", blocks.join("\n"))
}

/// A problem is a finding outside any one case, such as a missing dependency. Its "cost" is the
/// cases that it kept from being tested.
pub fn of_problem(problem: &Problem) -> String {
    let (style, severity) = match problem.severity {
        Severity::Error => (BAD, ""),
        Severity::Warning => (WARNING, " (warning)"),
        Severity::Note => (BOLD, " (note)"),
    };
    let subject = format!(
        "{}   {}",
        printable(&problem.name),
        printable(&list(&problem.targets))
    );
    let mut out = format!(
        "{style}{}{severity}{style:#}  {}\n",
        problem.kind,
        subject.trim_end()
    );
    for line in located(problem.location.as_ref(), &problem.message).lines() {
        out += &format!("  {}\n", printable(line));
    }
    out += &program_output(&problem.output);
    out += &labelled("searched", Some(&problem.searched.join("\n")));
    out += &labelled("found", Some(&problem.instead.join("\n")));
    out += &labelled("cost", first_few(&problem.cases, "case").as_deref());
    out += &labelled("fix", problem.fix.as_deref());
    out += &labelled("log", Some(&problem.logs.join("\n")));
    out + &labelled(
        "log line",
        problem.log_line.map(|line| line.to_string()).as_deref(),
    )
}

/// The gravest come last, as a log is read from its end.
pub fn of_problems(problems: impl IntoIterator<Item = impl Into<Problem>>) -> String {
    let mut problems: Vec<Problem> = problems.into_iter().map(Into::into).collect();
    problems.sort_by_key(|problem| std::cmp::Reverse(problem.severity));
    problems
        .iter()
        .map(|problem| of_problem(problem) + "\n")
        .collect()
}

fn located(location: Option<&Location>, message: &str) -> String {
    match location {
        Some(location) => format!("{location}: {message}"),
        None => message.to_owned(),
    }
}

/// A count, then the first few of `ids`, one to a line.
fn first_few(ids: &[impl AsRef<str>], noun: &str) -> Option<String> {
    if ids.is_empty() {
        return None;
    }
    let mut lines = vec![format!("{}:", count(ids.len(), noun))];
    lines.extend(ids.iter().take(MOST_IDS).map(|id| printable(id.as_ref())));
    if ids.len() > MOST_IDS {
        lines.push(format!("and {} more", ids.len() - MOST_IDS));
    }
    Some(lines.join("\n"))
}
