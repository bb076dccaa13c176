//! Gathers one of CMake's errors or warnings. It wraps them, and prints the same body for both.

use super::rules::{Match, first_match};
use crate::model::location::Location;

const MOST_LINES: usize = 300;

pub struct Message {
    pub is_error: bool,
    pub log_line: u64,
    pub heading: String,
    /// In the project's own files, if the call stack reaches them.
    pub location: Option<Location>,
    /// Paragraphs, and the lines that CMake left as they were.
    pub parts: Vec<String>,
    indent: usize,
    /// The indentation was lost, as in a log that was pasted somewhere.
    is_flat: bool,
    lines: usize,
    blanks: usize,
    is_in_paragraph: bool,
    is_in_stack: bool,
}

fn indent_of(line: &str) -> usize {
    line.len() - line.trim_start_matches(' ').len()
}

impl Message {
    pub fn start(log_line: u64, line: &str) -> Option<Self> {
        let text = line.trim_start();
        let text = text.strip_prefix("Error: ").unwrap_or(text);
        if !text.starts_with("CMake ") {
            return None;
        }
        let parts = pattern!(
            r"^CMake (Error|(?:Deprecation )?Warning)(?: \(dev\))?(?::| (?:at|in) .*?:(?: |$))(.*)"
        )
        .captures(text)?;
        let mut message = Self {
            is_error: &parts[1] == "Error",
            log_line,
            heading: text[..text.len() - parts[2].len()].trim_end().to_owned(),
            location: None,
            parts: Vec::from_iter(Some(parts[2].trim().to_owned()).filter(|rest| !rest.is_empty())),
            indent: indent_of(line),
            // What follows this heading is not indented.
            is_flat: text.contains("The following variables"),
            lines: 0,
            blanks: 0,
            is_in_paragraph: false,
            is_in_stack: false,
        };
        message.note_place(text.split_once(" at ").map_or("", |(_, place)| place));
        Some(message)
    }

    fn note_place(&mut self, text: &str) {
        let Some(place) = pattern!(r"^(.+?):(\d+) \(").captures(text) else {
            return;
        };
        // CMake prints the project's own files with relative paths.
        if self
            .location
            .as_ref()
            .is_none_or(|known| known.file.starts_with('/'))
        {
            self.location = place[2].parse().ok().map(|line| Location {
                file: place[1].to_owned(),
                line,
            });
        }
    }

    /// Takes `line` if it belongs to the message.
    pub fn accept(&mut self, line: &str) -> bool {
        let (text, indent) = (line.trim(), indent_of(line));
        if text.is_empty() {
            self.blanks += 1;
            self.is_in_paragraph = false;
            return !(self.is_flat && self.blanks > 1);
        }
        self.is_flat |= self.parts.is_empty() && indent <= self.indent;
        if text.starts_with("Call Stack (most recent") {
            self.is_in_stack = true;
            return true;
        }
        let is_body = if self.is_flat {
            self.lines < 40 && !text.starts_with("CMake ")
        } else {
            indent > self.indent
        };
        if !is_body || (self.is_in_stack && !text.ends_with(')')) {
            return false;
        }
        self.blanks = 0;
        self.lines += 1;
        let flows = indent <= self.indent + 2;
        match self.parts.last_mut() {
            _ if self.is_in_stack => self.note_place(text),
            _ if self.lines > MOST_LINES => {}
            Some(paragraph) if self.is_in_paragraph && flows => paragraph.extend([" ", text]),
            _ => self.parts.push(text.to_owned()),
        }
        self.is_in_paragraph = flows;
        true
    }

    /// Whether `line` is a status line from the other stream, which can land anywhere in a message.
    pub fn is_interrupted_by(&self, line: &str) -> bool {
        line.trim_start().starts_with("-- ")
            && indent_of(line) <= self.indent
            && self.blanks < 2
            && !self.is_flat
    }

    pub fn as_one_line(&self) -> String {
        self.parts.join(" ").replace("  ", " ")
    }

    /// The most specific rule for the `whole` message, or for a line that it quotes.
    pub fn best_match<'a>(&'a self, whole: &'a str) -> Option<Match<'a>> {
        let quoted = self
            .parts
            .iter()
            .filter_map(|part| first_match(part, false));
        let telling = quoted.filter(|found| found.rule.means.makes_a_finding());
        first_match(whole, true)
            .into_iter()
            .chain(telling)
            .min_by_key(|found| found.rank)
    }
}
