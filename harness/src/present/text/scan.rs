//! What `samebits scan` prints: each hazard with its source, the changes of `--fix`, and a summary.

use std::ops::Range;

use annotate_snippets::{AnnotationKind, Level as Severity, Renderer, Snippet};

use crate::base::text::{count, list, printable};
use crate::engine::scan::{Outcome, Rewritten, Scan};
use crate::model::hazard::{Hazard, Level};
use crate::present::wording::hazard as words;
use crate::project::sources::Skipped;

/// Of the files that could not be read.
const MOST_NAMED: usize = 20;

pub fn hazards(scan: &Scan, outcome: &Outcome) -> String {
    let shown = outcome
        .hazards
        .iter()
        .map(|hazard| excerpt(hazard, scan.text_of(&hazard.file)) + "\n\n");
    shown.collect()
}

fn excerpt(hazard: &Hazard, text: &str) -> String {
    let severity = match hazard.level {
        Level::Likely => Severity::ERROR.with_name("likely"),
        Level::Possible => Severity::WARNING.with_name("possible"),
    };
    // Only the lines that are shown go to the renderer, which reads all that it is given.
    let marks = || hazard.marks.iter().chain([&hazard.span]);
    let first = marks().map(|mark| mark.start).min().unwrap_or_default();
    let last = marks().map(|mark| mark.end).max().unwrap_or_default();
    let start = text[..first].rfind('\n').map_or(0, |newline| newline + 1);
    let end = text[last..]
        .find(['\r', '\n'])
        .map_or(text.len(), |length| last + length);
    let on_its_first_line = |mark: &Range<usize>| {
        let length = text[mark.clone()].find(['\r', '\n']).unwrap_or(mark.len());
        mark.start - start..mark.start - start + length
    };
    let first_line = hazard.line as usize - text[start..hazard.span.start].matches('\n').count();
    let snippet = Snippet::source(&text[start..end])
        .path(printable(&hazard.file))
        .line_start(first_line)
        .annotation(AnnotationKind::Visible.span(on_its_first_line(&hazard.span)))
        .annotations(
            hazard
                .marks
                .iter()
                .map(|mark| AnnotationKind::Primary.span(on_its_first_line(mark))),
        );
    let mut group = severity
        .primary_title(printable(&words::problem(&hazard.detail)))
        .id(hazard.detail.rule().name())
        .element(snippet)
        .element(Severity::HELP.message(words::advice(&hazard.detail)));
    if let Err(refusal) = &hazard.fix {
        group = group.element(Severity::NOTE.message(printable(&format!(
            "--fix leaves it: {}",
            words::refusal(refusal)
        ))));
    }
    Renderer::styled().render(&[group])
}

/// What was not read or not heeded, and then the counts.
pub fn summary(outcome: &Outcome) -> String {
    let mut lines = Vec::new();
    for (at, complaint) in &outcome.complaints {
        lines.push(format!("warning: {at}: {}", words::complaint(complaint)));
    }
    for unread in outcome.unread.iter().take(MOST_NAMED) {
        lines.push(format!(
            "warning: {} was not scanned: {}",
            unread.file,
            words::unread(&unread.cause)
        ));
    }
    for (folder, reason) in &outcome.skipped {
        lines.push(format!("skipped {folder}, {}", what_is_skipped(*reason)));
    }
    lines.push(counts(outcome));
    lines.iter().map(|line| printable(line) + "\n").collect()
}

fn counts(outcome: &Outcome) -> String {
    if outcome.files == 0 && outcome.unread.is_empty() {
        return "No C or C++ file was found, so nothing was scanned.".to_owned();
    }
    let of_level = |level| {
        outcome
            .hazards
            .iter()
            .filter(|hazard| hazard.level == level)
            .count()
    };
    let fixable = outcome
        .hazards
        .iter()
        .filter(|hazard| hazard.fix.is_ok())
        .count();
    let mut parts = vec![count(of_level(Level::Likely), "likely hazard")];
    for (number, what) in [
        (of_level(Level::Possible), "possible"),
        (fixable, "that --fix can rewrite"),
        (outcome.silenced, "silenced"),
        (outcome.old, "from before the change"),
    ] {
        if number > 0 {
            parts.push(format!("{number} {what}"));
        }
    }
    let mut text = format!(
        "Scanned {} with {}: {}.",
        count(outcome.files, "file"),
        count(outcome.lines, "line"),
        list(parts)
    );
    if !outcome.unread.is_empty() {
        text += &format!(
            " {} could not be read.",
            count(outcome.unread.len(), "file")
        );
    }
    if outcome.unparsed_lines > 0 {
        text += &format!(
            " {} could not be parsed.",
            count(outcome.unparsed_lines, "line")
        );
    }
    text
}

/// For the end of `init`.
pub fn in_one_line(outcome: &Outcome) -> String {
    let files = count(outcome.files, "C or C++ file");
    match outcome.hazards.len() {
        0 => format!("{files}, and found no likely order hazard"),
        found => format!(
            "{files}, and found {}; `samebits scan` shows them",
            count(found, "likely order hazard")
        ),
    }
}

fn what_is_skipped(reason: Skipped) -> &'static str {
    match reason {
        Skipped::Llvm => "a copy of LLVM",
        Skipped::Submodule => "a submodule",
        Skipped::BuildFolder => "a build folder",
    }
}

/// `verb` is `Fixed` or `Would fix`.
pub fn rewritten(verb: &str, rewritten: &Rewritten) -> String {
    format!(
        "{verb} {} in {}.",
        count(rewritten.fixed.len(), "hazard"),
        count(rewritten.changes.len(), "file")
    )
}
