//! The building blocks of text for a terminal. Control characters in the text are spelled out, so
//! that a tool's output cannot command the terminal. Labels are our own words, and need no
//! escaping.

use anstyle::{AnsiColor, Style};

use crate::base::text::printable;

pub const BAD: Style = AnsiColor::Red.on_default().bold();
pub const WARNING: Style = AnsiColor::Yellow.on_default().bold();
pub const GOOD: Style = AnsiColor::Green.on_default().bold();
pub const BOLD: Style = Style::new().bold();

const LABEL_WIDTH: usize = 14;
const MOST_OUTPUT_LINES: usize = 20;

/// `text` in a column to the right of `label`. Without text there is no label either.
pub fn labelled(label: &str, text: Option<&str>) -> String {
    let mut out = String::new();
    let mut margin = format!("{label}:");
    for line in text.unwrap_or_default().lines() {
        out += &format!("  {margin:LABEL_WIDTH$}{}\n", printable(line));
        margin.clear();
    }
    out
}

/// A program's lines, behind a bar so that none of them can pass for one of ours.
pub fn program_output(lines: &[String]) -> String {
    let mut out = String::new();
    for line in lines.iter().take(MOST_OUTPUT_LINES) {
        out += &format!("    │ {}\n", printable_source_line(line));
    }
    if lines.len() > MOST_OUTPUT_LINES {
        out += &format!("    … and {} more\n", lines.len() - MOST_OUTPUT_LINES);
    }
    out
}

pub fn indented(lines: impl IntoIterator<Item = impl AsRef<str>>) -> String {
    lines
        .into_iter()
        .map(|line| format!("    {}\n", printable_source_line(line.as_ref())))
        .collect()
}

fn printable_source_line(line: &str) -> String {
    printable(&line.replace('\t', "    "))
}
