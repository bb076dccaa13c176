//! Small pieces of markup that several of the dashboard's pages use.
//!
//! An `Entry` is one stored run, and its `head` has the run's commit and verdict. `printable`
//! spells out control characters; `html!` does the HTML escaping.

use jiff::Timestamp;
use maud::{Markup, html};

use super::address::run_link;
use super::branch::Branch;
use super::site::Site;
use crate::base::text::{list, printable};
use crate::model::kind::Kind;
use crate::model::problem::{Problem, Severity};
use crate::model::report::Verdict;
use crate::present::wording::history::{gap, run_name, trend_word};
use crate::store::history::changes::{Change, Trend};
use crate::store::history::entry::Entry;
use crate::store::history::onset::Culprit;
use crate::store::history::state::State;

/// The most rows that a list of cases has.
pub const LONGEST_LIST: usize = 500;
const SIGNS: [&str; 7] = [
    "✓ passes",
    "✕ fails",
    "~ flaky",
    "○ accepted or XFAIL",
    "? not tested",
    "· not compared",
    "– skipped",
];
const MOST_LINES_OF_A_PROBLEM: usize = 20;

/// How a state or a verdict is shown. It has a sign and a word, so that nothing depends on colour
/// alone.
pub struct Look {
    /// The CSS class that colours it.
    pub class: &'static str,
    pub sign: &'static str,
    pub word: String,
}

impl Look {
    fn new(class: &'static str, sign: &'static str, word: impl ToString) -> Self {
        let word = word.to_string();
        Self { class, sign, word }
    }

    /// `state` is how one test case did on one target.
    pub fn of_state(state: State) -> Self {
        match state {
            State::Good => Self::new("good", "✓", "passes"),
            State::Bad(Kind::Unstable) => Self::new("wary", "~", "flaky"),
            State::Bad(kind) => Self::new("bad", "✕", kind),
            State::Accepted(kind) => Self::new("known", "○", format!("{kind}, accepted")),
            State::Untested => Self::new("wary", "?", "not tested"),
            State::Uncompared => Self::new("idle", "·", "not compared"),
            State::Skipped => Self::new("idle", "–", "skipped"),
            State::Absent => Self::new("none", "", "not in this run"),
        }
    }

    pub fn of_verdict(verdict: Verdict) -> Self {
        match verdict {
            Verdict::Pass => Self::new("good", "✓", verdict),
            Verdict::Fail => Self::new("bad", "✕", verdict),
            Verdict::Incomplete => Self::new("wary", "?", verdict),
        }
    }
}

/// What each sign means, and then `remark`.
pub fn legend(remark: &str) -> Markup {
    html! { p.muted.legend { @for sign in SIGNS { span { (sign) } " " } br; (remark) } }
}

pub fn verdict(run: &Entry) -> Markup {
    let Look { class, sign, word } = Look::of_verdict(run.head.verdict);
    html! {
        span.pill.(class) { span aria-hidden="true" { (sign) " " } (word) }
        @if run.head.partial { " " span.pill.idle { "partial" } }
        @if run.head.is_dirty { " " span.pill.idle { "uncommitted" } }
    }
}

pub fn trend_pill(trend: Trend) -> Markup {
    html! { span.pill.(trend_class(trend)) { (trend_word(trend)) } }
}

pub fn trend_class(trend: Trend) -> &'static str {
    match trend {
        Trend::New | Trend::StillFailing | Trend::NewlySeen => "bad",
        Trend::Flaky => "wary",
        Trend::Fixed => "good",
        Trend::Accepted | Trend::Dropped => "known",
    }
}

pub fn kind(kind: Kind) -> Markup {
    html! { span.kind { (kind) } }
}

/// `seconds` count from 1970. `dashboard.js` turns the text into an age.
pub fn time(seconds: i64) -> Markup {
    let time = Timestamp::from_second(seconds).unwrap_or_default();
    html! { time datetime=(time) { (time.strftime("%Y-%m-%d %H:%M UTC")) } }
}

pub fn duration(milliseconds: u64) -> String {
    match milliseconds {
        ..1000 => format!("{milliseconds} ms"),
        1000..120_000 => format!("{:.1} s", milliseconds as f64 / 1000.0),
        _ => format!("{} min", milliseconds / 60_000),
    }
}

/// A link to the run, named by its commit. It says so if it leaves `from`, the page's branch.
pub fn commit(run: &Entry, from: &Branch) -> Markup {
    let title = run.head.is_dirty.then_some("with uncommitted changes");
    html! {
        a.commit href=(run_link(run)) title=[title] { (printable(&run_name(&run.head))) }
        @if run.head.branch != from.name { " " span.muted { "on " (printable(&run.head.branch)) } }
    }
}

pub fn commit_with_subject(run: &Entry, from: &Branch) -> Markup {
    html! {
        (commit(run, from))
        @if let Some(subject) = &run.head.subject { " " span.subject { (printable(subject)) } }
    }
}

pub fn dated_commit(run: &Entry, from: &Branch) -> Markup {
    html! { (commit_with_subject(run, from)) " " span.muted.date { (date(run.head.started)) } }
}

fn date(seconds: i64) -> String {
    Timestamp::from_second(seconds)
        .unwrap_or_default()
        .strftime("%Y-%m-%d")
        .to_string()
}

/// For a change's targets, its first bad run and its last good one. Chance has a part in all three
/// of a flaky case's.
pub fn labels_of_change(trend: Trend) -> [&'static str; 3] {
    if trend == Trend::Flaky {
        ["Seen on", "First seen", "Last steady"]
    } else {
        ["On", "First bad", "Last good"]
    }
}

/// Where a failure began. With no good run before it, it may have begun earlier.
pub fn first_bad(site: &Site, change: &Change<'_>, from: &Branch) -> Markup {
    let first_run = dated_commit(change.onset.first_bad, from);
    html! {
        @if let Culprit::Bisected(found) = change.culprit(&site.timeline) {
            span.commit { (printable(&format!("{:.7}", found.first_bad))) } " "
            span.subject { (printable(&found.subject)) } " " span.pill.idle { "bisected" }
            div.muted { "first run at " (first_run) }
        } @else {
            @if change.onset.last_good.is_none() { span.muted { "at or before " } }
            (first_run)
        }
    }
}

pub fn last_good(change: &Change<'_>, from: &Branch) -> Markup {
    match change.onset.last_good {
        Some(run) => dated_commit(run, from),
        None => html! { span.muted { "none in this history" } },
    }
}

/// Nothing, unless commits between the last good run and the first bad one may be to blame.
pub fn bisect_advice(site: &Site, change: &Change<'_>) -> Option<Markup> {
    let gap = gap(&site.timeline, change)?;
    Some(html! { div.gap { span.capital { (gap.remark) "." } (command(&gap.command)) } })
}

/// The case's id, with a link to its page on the branch.
pub fn case_link(site: &Site, case: usize, branch: &Branch) -> Markup {
    let id = printable(site.case_id(case));
    match site.case_link(case, branch) {
        Some(link) => html! { a href=(link) { (id) } },
        None => html! { (id) },
    }
}

/// The first cell of a case's row.
pub fn case_heading(site: &Site, case: usize, branch: &Branch) -> Markup {
    html! { th.id scope="row" { (case_link(site, case, branch)) } }
}

/// A shell command. `dashboard.js` shows the button, which would do nothing without it.
pub fn command(text: &str) -> Markup {
    html! {
        div.command {
            code { (printable(text)) }
            button type="button" data-copy hidden aria-live="polite" { "Copy" }
        }
    }
}

/// A line of a file or of a program's output, made safe to show.
pub fn printable_code(text: &str) -> String {
    printable(&text.replace('\t', "    "))
}

pub fn code_block(lines: impl IntoIterator<Item = impl AsRef<str>>) -> Markup {
    html! {
        pre {
            @for line in lines { (printable_code(line.as_ref())) "\n" }
        }
    }
}

/// A message, with what it has in backticks set as code.
pub fn prose(text: &str) -> Markup {
    let text = printable(&text.replace('\n', " "));
    let backticks_pair_up = text.matches('`').count().is_multiple_of(2);
    if !backticks_pair_up {
        return html! { (text) };
    }
    html! {
        @for (index, piece) in text.split('`').enumerate() {
            @if index % 2 == 1 { code { (piece) } } @else { (piece) }
        }
    }
}

/// One item of a description list, or nothing if there is no text.
pub fn fact(label: &str, text: Option<&str>) -> Markup {
    match text {
        None | Some("") => html! {},
        Some(text) => html! { dt { (label) } dd { (prose(text)) } },
    }
}

pub fn problem_card(problem: &Problem) -> Markup {
    let (class, word) = match problem.severity {
        Severity::Error => ("bad", "error"),
        Severity::Warning => ("wary", "warning"),
        Severity::Note => ("idle", "note"),
    };
    html! {
        article.card {
            h3 {
                span.pill.(class) { (word) }
                " " (kind(problem.kind)) " " (printable(&problem.name)) " "
                span.muted { (printable(&list(&problem.targets))) }
            }
            p { (prose(&problem.message)) }
            @if !problem.output.is_empty() {
                (code_block(problem.output.iter().take(MOST_LINES_OF_A_PROBLEM)))
            }
            dl.facts { (fact("Fix", problem.fix.as_deref())) }
        }
    }
}

/// A table that scrolls by itself on a narrow screen, also by keyboard.
pub fn table(label: &str, headings: &[&str], rows: &Markup) -> Markup {
    html! {
        div.scroll role="region" aria-label=(label) tabindex="0" {
            table {
                thead {
                    tr { @for heading in headings { th scope="col" { (printable(heading)) } } }
                }
                tbody { (rows) }
            }
        }
    }
}

/// Says how many of `rows` were beyond `LONGEST_LIST`.
pub fn rows_not_listed(rows: usize) -> Markup {
    html! {
        @if rows > LONGEST_LIST { p.muted { "And " (rows - LONGEST_LIST) " more." } }
    }
}

/// What stands in the place of a list that is empty.
pub fn empty_state(title: &str, text: &str) -> Markup {
    html! { section.empty { h2 { (title) } p { (text) } } }
}
