//! Small pieces of markup that several of the dashboard's pages use.
//!
//! An `Entry` is one stored run, and its `head` has the run's commit and verdict. `printable`
//! spells out control characters; `html!` does the HTML escaping.

use jiff::Timestamp;
use maud::{Markup, html};

use super::site::{Site, run_link};
use crate::base::text::{list, printable};
use crate::model::kind::Kind;
use crate::model::problem::{Problem, Severity};
use crate::model::report::Verdict;
use crate::present::wording::history::run_name;
use crate::store::history::changes::{Change, Trend};
use crate::store::history::state::State;
use crate::store::history::timeline::Entry;

/// The most rows that a list of cases has.
pub const LONGEST_LIST: usize = 500;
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
            State::Bad(Kind::Unstable) => Self::new("wary", "~", "unstable"),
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

pub fn verdict(run: &Entry) -> Markup {
    let Look { class, sign, word } = Look::of_verdict(run.head.verdict);
    html! {
        span.pill.(class) { span aria-hidden="true" { (sign) " " } (word) }
        @if run.head.partial { " " span.pill.idle { "partial" } }
    }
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

/// A link to the run, named by its commit.
pub fn commit(run: &Entry) -> Markup {
    let title = run.head.is_dirty.then_some("with uncommitted changes");
    html! { a.commit href=(run_link(run)) title=[title] { (printable(&run_name(&run.head))) } }
}

pub fn commit_with_subject(run: &Entry) -> Markup {
    html! {
        (commit(run))
        @if let Some(subject) = &run.head.subject { " " span.subject { (printable(subject)) } }
    }
}

/// Where a failure began. With no good run before it, it may have begun earlier.
pub fn first_bad(change: &Change<'_>) -> Markup {
    html! {
        @if change.last_good.is_none() { span.muted { "at or before " } }
        (commit_with_subject(change.first_bad))
    }
}

/// The first cell of a case's row, with a link to what `run` found of it.
pub fn case_heading(site: &Site, case: usize, run: &Entry) -> Markup {
    html! {
        th.id scope="row" {
            a href=(site.case_link_at(case, run)) { (printable(site.case_id(case))) }
        }
    }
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
        pre tabindex="0" {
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
