//! What `samebits why` found, as text for a terminal: the compiler pass in which a difference or
//! failure starts, a reduced input that shows it, and the source line at fault.
//!
//! The *sides* are the two targets that differ, or for an unstable case two runs on one target. If
//! only the order of equivalent ops breaks a test, there is also a patch that makes its CHECK lines
//! CHECK-DAG. A part without text prints nothing, not even its label.

use super::excerpt;
use super::layout::{BOLD, indented, labelled, program_output};
use crate::base::text::{count, list, printable};
use crate::model::kind::Kind;
use crate::model::record::{Explanation, ProvedFix, SourceLine};
use crate::present::wording::explanation::dependence;

/// In lines. A longer input is not shown at all, as its start would tell the reader nothing.
const LONGEST_INPUT_SHOWN: usize = 200;
pub const UPSTREAM: &str = "LLVM's own stock tool shows the same, so the bug is upstream's";
/// Introduces the patch to the test, which is second best to mending the compiler.
pub const PATCH_IS_SECOND_BEST: &str =
    "this lets the test accept either order, and passes on every target. The cause stays";

/// The lines around a source line, with their numbers and a mark on that line.
pub fn listing(source: &SourceLine) -> Vec<String> {
    let mut listing = Vec::new();
    for (number, text) in &source.lines {
        let matters = *number == source.line || Some(*number) == source.loop_line;
        let mark = if matters { '>' } else { ' ' };
        listing.push(format!(
            "{mark}{number:>5} │ {}",
            text.replace('\t', "    ")
        ));
    }
    listing
}

/// One line for each.
pub fn candidates(explanation: &Explanation) -> Vec<String> {
    let mut lines = Vec::new();
    for candidate in &explanation.candidates {
        let mut line = candidate.place.to_string();
        if !candidate.function.is_empty() {
            line += &format!(", in {}", candidate.function);
        }
        lines.push(format!("{line}: {}", candidate.reason));
    }
    lines
}

/// What was proved of the patch.
pub fn proof(fix: &ProvedFix) -> String {
    let targets = list(&fix.proved_on);
    let others = if fix.changes.is_empty() {
        "and every case that passed still does"
    } else {
        "and only the CHECK lines and goldens that are listed change"
    };
    let applied = if fix.is_applied {
        " It has been applied."
    } else {
        ""
    };
    format!("with this the finding is gone on {targets}, {others}.{applied}")
}

/// For a finding's entry in a run's report.
pub fn in_brief(explanation: &Explanation) -> String {
    let source = explanation
        .source
        .as_ref()
        .map(source_line)
        .unwrap_or_default();
    [
        passes(explanation),
        source,
        labelled("candidates", Some(&candidates(explanation).join("\n"))),
        proved_fix(explanation),
        upstream(explanation),
        patch(explanation),
        notes(explanation),
    ]
    .concat()
}

/// For `samebits why` itself, and for its bug report.
pub fn in_full(id: &str, explanation: &Explanation) -> String {
    let mut paragraphs = vec![
        heading(id, explanation),
        start(explanation),
        reduced_input(explanation),
        cause(explanation),
        proved_fix(explanation),
        patch(explanation),
        upstream(explanation) + &notes(explanation),
    ];
    paragraphs.retain(|paragraph| !paragraph.is_empty());
    paragraphs.join("\n")
}

fn heading(id: &str, explanation: &Explanation) -> String {
    let kind = explanation
        .kind
        .map(|kind| format!("{kind}  "))
        .unwrap_or_default();
    let separator = if explanation.kind == Some(Kind::Unstable) {
        ", then "
    } else {
        " ≠ "
    };
    let sides = printable(&explanation.sides.join(separator));
    let heading = format!("{BOLD}{kind}{}{BOLD:#}   {sides}", printable(id));
    format!("{}\n", heading.trim_end())
}

/// The step (one start of a tool) and the pass in which the finding starts, and its first symptom.
fn start(explanation: &Explanation) -> String {
    let mut out = labelled("step", explanation.step.as_deref()) + &passes(explanation);
    if let Some(sign) = &explanation.first {
        out += &labelled("there", Some(&format!("{}: {}", sign.kind, sign.message)));
        if let Some(excerpt) = &sign.excerpt
            && !excerpt.rows.is_empty()
        {
            out += &format!("\n{}", excerpt::draw(excerpt));
        }
        out += &program_output(&sign.output);
    }
    out
}

fn reduced_input(explanation: &Explanation) -> String {
    let Some(command) = &explanation.command else {
        return String::new();
    };
    let size = match &explanation.reduction {
        Some(reduction) => format!(
            "{}, from {}",
            count(reduction.to, &reduction.unit),
            reduction.from
        ),
        None => "not reduced".to_owned(),
    };
    let mut out = labelled("input", Some(&size));
    let input = explanation.reduced.as_deref().unwrap_or_default();
    let lines: Vec<String> = input.lines().map(str::to_owned).collect();
    if lines.len() <= LONGEST_INPUT_SHOWN {
        out += &program_output(&lines);
    }
    out + &labelled("command", Some(command))
}

fn cause(explanation: &Explanation) -> String {
    let mut out = labelled("varies with", dependence(explanation).as_deref());
    if let Some(source) = &explanation.source {
        out += &source_line(source);
        out += &labelled("cause", Some(&source.cause));
        out += &labelled("fix", source.fix.as_deref());
    }
    out + &labelled("candidates", Some(&candidates(explanation).join("\n")))
}

fn proved_fix(explanation: &Explanation) -> String {
    let Some(fix) = &explanation.fix else {
        return String::new();
    };
    labelled("patch", Some(&proof(fix)))
        + &indented(fix.patch.lines())
        + &labelled("changes", Some(&fix.changes.join("\n")))
}

fn source_line(source: &SourceLine) -> String {
    let mut place = source.place();
    // For a tool in Rust that panicked, `function` only repeats the place.
    if !source.function.is_empty() && source.function != place {
        place += &format!(", in {}", source.function);
    }
    labelled("source", Some(&place)) + &indented(listing(source))
}

/// Where in the passes the finding starts, and what later passes make of it.
fn passes(explanation: &Explanation) -> String {
    labelled("pass", Some(&explanation.course.join("\n")))
}

fn patch(explanation: &Explanation) -> String {
    match &explanation.patch {
        Some(patch) => labelled("or else", Some(PATCH_IS_SECOND_BEST)) + &indented(patch.lines()),
        None => String::new(),
    }
}

fn upstream(explanation: &Explanation) -> String {
    if explanation.upstream == Some(true) {
        labelled("upstream", Some(UPSTREAM))
    } else {
        String::new()
    }
}

fn notes(explanation: &Explanation) -> String {
    labelled("note", Some(&explanation.notes.join("\n")))
}
