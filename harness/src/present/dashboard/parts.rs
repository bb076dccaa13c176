//! Small pieces that several pages use. Each state has a sign and a word as well as a colour.

use maud::{Markup, html};

use super::run_link;
use crate::base::text::{list, printable};
use crate::model::kind::Kind;
use crate::model::problem::{Problem, Severity};
use crate::model::report::Verdict;
use crate::store::history::changes::{Change, Trend};
use crate::store::history::summary::State;
use crate::store::history::timeline::Entry;

pub struct Look {
    pub class: &'static str,
    pub sign: &'static str,
    pub word: String,
}

pub fn of_state(state: State) -> Look {
    let (class, sign, word) = match state {
        State::Good => ("good", "✓", "passes".to_owned()),
        State::Bad(Kind::Unstable) => ("wary", "~", "unstable".to_owned()),
        State::Bad(kind) => ("bad", "✕", kind.to_string()),
        State::Accepted(kind) => ("known", "○", format!("{kind}, accepted")),
        State::Untested => ("wary", "?", "not tested".to_owned()),
        State::Uncompared => ("idle", "·", "not compared".to_owned()),
        State::Skipped => ("idle", "–", "skipped".to_owned()),
        State::Absent => ("none", "", "not in this run".to_owned()),
    };
    Look { class, sign, word }
}

pub fn of_verdict(verdict: Verdict) -> Look {
    let (class, sign) = match verdict {
        Verdict::Pass => ("good", "✓"),
        Verdict::Fail => ("bad", "✕"),
        Verdict::Incomplete => ("wary", "?"),
    };
    Look {
        class,
        sign,
        word: verdict.to_string(),
    }
}

pub fn verdict(entry: &Entry) -> Markup {
    let Look { class, sign, word } = of_verdict(entry.head.verdict);
    html! {
        span.pill.(class) { span aria-hidden="true" { (sign) " " } (word) }
        @if entry.head.partial { " " span.pill.idle { "partial" } }
    }
}

pub fn trend_class(trend: Trend) -> &'static str {
    match trend {
        Trend::New | Trend::StillFailing => "bad",
        Trend::Flaky => "wary",
        Trend::Fixed => "good",
        Trend::Accepted | Trend::Dropped => "known",
    }
}

pub fn trend(trend: Trend) -> Markup {
    html! { span.pill.(trend_class(trend)) { (trend.word()) } }
}

pub fn kind(kind: Kind) -> Markup {
    html! { span.kind { (kind) } }
}

pub fn time(seconds: i64) -> Markup {
    let time = jiff::Timestamp::from_second(seconds).unwrap_or_default();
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
pub fn commit(entry: &Entry) -> Markup {
    let dirty = entry.head.is_dirty.then_some("with uncommitted changes");
    html! { a.commit href=(run_link(entry)) title=[dirty] { (printable(&entry.head.name())) } }
}

pub fn commit_with_subject(entry: &Entry) -> Markup {
    html! { (commit(entry)) @if let Some(subject) = &entry.head.subject { " " span.subject { (printable(subject)) } } }
}

/// Without a good run before it, it may have begun earlier.
pub fn first_bad(change: &Change<'_>) -> Markup {
    html! { @if change.last_good.is_none() { span.muted { "at or before " } } (commit_with_subject(change.first_bad)) }
}

pub fn command(text: &str) -> Markup {
    html! {
        div.command { code { (printable(text)) } button type="button" data-copy hidden aria-live="polite" { "Copy" } }
    }
}

/// A program's or a file's lines.
pub fn lines<T: AsRef<str>>(lines: impl IntoIterator<Item = T>) -> Markup {
    html! { pre tabindex="0" { @for line in lines { (printable(&line.as_ref().replace('\t', "    "))) "\n" } } }
}

/// A message, with what it has in backticks set as code.
pub fn prose(text: &str) -> Markup {
    let text = printable(&text.replace('\n', " "));
    let pieces: Vec<&str> = if text.matches('`').count().is_multiple_of(2) {
        text.split('`').collect()
    } else {
        vec![&text]
    };
    html! {
        @for (index, piece) in pieces.iter().enumerate() { @if index % 2 == 1 { code { (piece) } } @else { (piece) } }
    }
}

pub fn fact(label: &str, text: Option<&str>) -> Markup {
    html! { @if let Some(text) = text.filter(|text| !text.is_empty()) { dt { (label) } dd { (prose(text)) } } }
}

pub fn run_finding(finding: &Problem) -> Markup {
    let (class, word) = match finding.severity {
        Severity::Error => ("bad", "error"),
        Severity::Warning => ("wary", "warning"),
        Severity::Note => ("idle", "note"),
    };
    html! {
        article.card {
            h3 {
                span.pill.(class) { (word) }
                " " (kind(finding.kind)) " " (printable(&finding.name)) " "
                span.muted { (printable(&list(&finding.targets))) }
            }
            p { (prose(&finding.message)) }
            @if !finding.output.is_empty() { (lines(finding.output.iter().take(20))) }
            dl.facts { (fact("Fix", finding.fix.as_deref())) }
        }
    }
}

/// A table that scrolls by itself on a narrow screen, also by keyboard.
pub fn table(label: &str, headings: &[&str], rows: &Markup) -> Markup {
    html! {
        div.scroll role="region" aria-label=(label) tabindex="0" {
            table {
                thead { tr { @for heading in headings { th scope="col" { (printable(heading)) } } } } tbody { (rows) }
            }
        }
    }
}

pub fn nothing(title: &str, text: &str) -> Markup {
    html! { section.empty { h2 { (title) } p { (text) } } }
}
