//! A check's summary: the verdict, a table of targets, then as many findings as fit.

use indexmap::IndexMap;

use super::Publication;
use super::entries::{Entry, Subject, age_word};
use super::markdown::{block, cell, code, folded, prose};
use crate::analysis::judge::baseline::Age;
use crate::base::text::{count, list, shorten};
use crate::model::excerpt::Excerpt;
use crate::model::finding::{Finding, Status};
use crate::model::problem::{Problem, Severity};
use crate::model::record::TestResult;
use crate::model::record::{Explanation, SourceLine};
use crate::model::report::{CaseReport, Verdict};
use crate::present::report::why;
use crate::present::wording::finding::FindingText;

/// Kept free for what is learnt only while publishing.
pub const ROOM_FOR_A_REMARK: usize = 200;
const ROOM_FOR_THE_END: usize = 600;
const MOST_LINES: usize = 30;
const MOST_TARGETS: usize = 32;

/// Made of samebits's own words and of numbers only.
pub fn title(
    publication: &Publication<'_>,
    target: Option<&str>,
    verdict: Verdict,
    entries: &[Entry<'_>],
) -> String {
    let total = |wanted: &dyn Fn(&&Entry<'_>) -> bool| {
        entries
            .iter()
            .filter(wanted)
            .map(Entry::findings)
            .sum::<usize>()
    };
    let cases = count(publication.report.cases.len(), "case");
    let tested = if target.is_some() {
        cases
    } else {
        format!("{cases} on {}", count(publication.targets.len(), "target"))
    };
    let mut kinds: IndexMap<String, usize> = IndexMap::new();
    for entry in entries
        .iter()
        .filter(|entry| entry.stopped_the_run() || publication.is_failed_by(entry))
    {
        let kind = match &entry.subject {
            Subject::Run(finding) => finding.kind,
            Subject::Cases(all) => all[0].1.kind(),
        };
        *kinds.entry(kind.to_string()).or_default() += entry.findings();
    }
    let kinds = list(
        kinds
            .iter()
            .take(5)
            .map(|(kind, number)| format!("{number} {kind}"))
            .chain((kinds.len() > 5).then(|| "…".into())),
    );
    let mut title = match (verdict, total(&|entry| entry.is_failing())) {
        (Verdict::Pass, 0) => format!("Passed: {tested}"),
        (Verdict::Pass, _) => format!("Passed: nothing new in {tested}"),
        (Verdict::Fail, _) => format!("Failed: {kinds}"),
        (Verdict::Incomplete, _) if kinds.is_empty() => {
            "Incomplete: not everything was tested".to_owned()
        }
        (Verdict::Incomplete, _) => format!("Incomplete: {kinds}"),
    };
    if publication.baseline.is_some() {
        let failing = |age| {
            total(&|entry| {
                entry.age == Some(age)
                    && (age == Age::Fixed || entry.is_failing() || entry.stopped_the_run())
            })
        };
        title += &format!(
            " ({} new, {} existing, {} fixed)",
            failing(Age::New),
            failing(Age::Existing),
            failing(Age::Fixed)
        );
    }
    title
}

/// At most `room` bytes, unless that is too few even for the title.
pub fn render(
    publication: &Publication<'_>,
    target: Option<&str>,
    title: &str,
    entries: &[Entry<'_>],
    room: usize,
    annotations_left_out: usize,
) -> String {
    let room = room.saturating_sub(ROOM_FOR_THE_END);
    let mut page = format!("## {title}\n\n");
    let remarks = publication
        .remarks
        .iter()
        .map(|remark| format!("> Note: {}\n\n", prose(remark)));
    for part in [table(publication, target, entries)]
        .into_iter()
        .chain(remarks)
    {
        page.extend((page.len() + part.len() <= room).then_some(part));
    }
    // In full while most of the room is free, and then a line for each.
    let mut rest = entries.iter().peekable();
    for (render, limit) in [
        (in_full as fn(&Entry<'_>) -> String, room - room / 4),
        (in_brief, room),
    ] {
        while let Some(text) = rest
            .peek()
            .map(|entry| render(entry))
            .filter(|text| page.len() + text.len() <= limit)
        {
            page += &text;
            rest.next();
        }
    }
    let left_out: usize = rest.map(Entry::findings).sum();
    if left_out > 0 {
        page += &format!(
            "\n**Left out for lack of room: {}.** `samebits report DIR` shows all of the recorded run.\n",
            count(left_out, "finding")
        );
    }
    if annotations_left_out > 0 {
        page += &format!(
            "\nLeft without an annotation: {}.\n",
            count(annotations_left_out, "finding")
        );
    }
    page.extend(
        publication
            .link
            .as_ref()
            .map(|link| format!("\n[The workflow run]({link})\n")),
    );
    page
}

fn table(publication: &Publication<'_>, only: Option<&str>, entries: &[Entry<'_>]) -> String {
    let mut table =
        "| Target | Passed | Failed | Unsupported | Not tested | Failing findings |\n|---|--:|--:|--:|--:|--:|\n"
            .to_owned();
    for &target in publication
        .targets
        .iter()
        .filter(|target| only.is_none_or(|only| only == **target))
        .take(MOST_TARGETS)
    {
        let results = || {
            publication.report.cases.iter().map(|case| {
                case.targets
                    .get(target)
                    .map_or(TestResult::NotRun, |on| on.result)
            })
        };
        let with =
            |wanted: fn(TestResult) -> bool| results().filter(|result| wanted(*result)).count();
        let failing =
            entries
                .iter()
                .filter(|entry| entry.is_failing())
                .filter(|entry| match &entry.subject {
                    Subject::Cases(all) => all[0].1.targets.iter().any(|other| other == target),
                    Subject::Run(_) => false,
                });
        table += &format!(
            "| {} | {} | {} | {} | {} | {} |\n",
            cell(&shorten(target, 100)),
            with(|result| matches!(result, TestResult::Pass | TestResult::Xfail)),
            with(TestResult::is_failure),
            with(|result| matches!(result, TestResult::Unsupported | TestResult::NotApplicable)),
            with(TestResult::is_undecided),
            failing.map(Entry::findings).sum::<usize>(),
        );
    }
    table + "\n"
}

fn heading(entry: &Entry<'_>) -> String {
    let (kind, state, subject, targets) = match &entry.subject {
        Subject::Run(finding) => {
            let state = match finding.severity {
                Severity::Error => None,
                Severity::Warning => Some("warning"),
                Severity::Note => Some("note"),
            };
            (
                finding.kind,
                state,
                code(&finding.name),
                list(&finding.targets),
            )
        }
        Subject::Cases(all) => {
            let (case, finding) = all[0];
            let state = match finding.status() {
                Status::Failing => None,
                Status::Allowed => Some("allowed"),
                Status::Known => Some("known"),
            };
            let others = if all.len() > 1 {
                format!(" and {}", count(all.len() - 1, "other case"))
            } else {
                String::new()
            };
            (
                finding.kind(),
                state,
                code(&case.id) + &others,
                FindingText::new(case, finding).sides(),
            )
        }
    };
    let marks: Vec<&str> = entry.age.map(age_word).into_iter().chain(state).collect();
    let marks = if marks.is_empty() {
        String::new()
    } else {
        format!(" ({})", list(marks))
    };
    let targets = if targets.is_empty() {
        String::new()
    } else {
        format!(", {}", code(&targets))
    };
    format!("{kind}{marks}: {subject}{targets}")
}

fn in_brief(entry: &Entry<'_>) -> String {
    format!("- {}\n", heading(entry))
}

fn in_full(entry: &Entry<'_>) -> String {
    let body = match &entry.subject {
        _ if entry.age == Some(Age::Fixed) => String::new(),
        Subject::Run(finding) => of_run(finding),
        Subject::Cases(all) => of_cases(all),
    };
    format!("### {}\n\n{body}", heading(entry))
}

/// A paragraph that starts with our own word cannot be taken for a list or a heading.
fn labelled(label: &str, text: Option<&str>) -> String {
    text.filter(|text| !text.is_empty())
        .map_or(String::new(), |text| {
            format!("**{label}:** {}\n\n", prose(text))
        })
}

fn lines(label: &str, language: &str, lines: &[impl AsRef<str>]) -> String {
    let more = lines
        .len()
        .checked_sub(MOST_LINES)
        .filter(|more| *more > 0)
        .map(|more| format!("… and {more} more"));
    let shown = lines
        .iter()
        .take(MOST_LINES)
        .map(AsRef::as_ref)
        .chain(more.as_deref());
    if lines.is_empty() {
        String::new()
    } else {
        folded(label, language, shown)
    }
}

fn of_run(finding: &Problem) -> String {
    let place = finding
        .location
        .as_ref()
        .map(|at| format!("{}:{}", at.file, at.line));
    [
        labelled("What", Some(&finding.message)),
        labelled("Where", place.as_deref()),
        labelled("Searched", Some(&finding.searched.join("; "))),
        labelled("Found", Some(&finding.instead.join("; "))),
        labelled("Fix", finding.fix.as_deref()),
        lines("Output", "text", &finding.output),
        lines(
            &format!("It cost {}", count(finding.cases.len(), "case")),
            "text",
            &finding.cases,
        ),
    ]
    .concat()
}

fn of_explanation(explanation: &Explanation) -> String {
    let source = explanation.source.as_ref();
    let text = |text: &Option<String>| {
        text.iter()
            .flat_map(|text| text.lines())
            .map(str::to_owned)
            .collect::<Vec<_>>()
    };
    [
        labelled("Pass", Some(&explanation.course.join("; "))),
        labelled("Source", source.map(SourceLine::place).as_deref()),
        lines(
            "Its lines",
            "cpp",
            &source.map(why::listing).unwrap_or_default(),
        ),
        labelled(
            "Upstream",
            (explanation.upstream == Some(true)).then_some(why::UPSTREAM),
        ),
        lines("Smallest input", "mlir", &text(&explanation.reduced)),
        lines(
            "Second choice, which leaves the cause",
            "diff",
            &text(&explanation.patch),
        ),
        labelled("Note", Some(&explanation.notes.join("; "))),
    ]
    .concat()
}

fn of_cases(all: &[(&CaseReport, &Finding)]) -> String {
    let (case, finding) = all[0];
    let text = FindingText::new(case, finding);
    let place = finding
        .location()
        .map(|at| format!("{}:{}", at.file, at.line));
    let others: Vec<&str> = all[1..].iter().map(|(case, _)| case.id.as_str()).collect();
    [
        labelled("What", Some(&text.message)),
        labelled("Where", place.as_deref()),
        text.explanation.map_or(String::new(), of_explanation),
        labelled("Likely cause", text.cause.as_deref()),
        labelled("Accepted", text.reason.as_deref()),
        labelled("Fix", text.fix.as_deref()),
        text.excerpts
            .iter()
            .take(3)
            .map(|excerpt| lines("Diff", "diff", &as_diff(excerpt)))
            .collect(),
        lines("Output", "text", text.output()),
        lines("Other cases", "text", &others),
        block("sh", text.reproduce.iter().chain(&text.next), 2000),
    ]
    .concat()
}

pub fn as_diff(excerpt: &Excerpt) -> Vec<String> {
    let rows = || excerpt.rows.iter().take(MOST_LINES / 2 - 2);
    let left = rows()
        .filter_map(|row| row.left.as_ref())
        .map(|line| format!("-{:>5} | {}", line.at, line.text));
    let right = rows()
        .filter_map(|row| row.right.as_ref())
        .map(|line| format!("+{:>5} | {}", line.at, line.text));
    let omitted = excerpt.omitted + excerpt.rows.len() - rows().count();
    let names = [
        format!("--- {}", excerpt.left),
        format!("+++ {}", excerpt.right),
    ];
    names
        .into_iter()
        .chain(left)
        .chain(right)
        .chain((omitted > 0).then(|| format!("… and {}", count(omitted, "more row"))))
        .collect()
}
