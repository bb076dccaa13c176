//! Gathers the lines of one CMake error or warning in a log, and undoes CMake's wrapping of its
//! text, so that a rule (a pattern for a known message) matches wherever the lines were broken.
//!
//! The body reads the same for an error and a warning; only the heading tells them apart.

use super::rules::{self, Match};
use crate::model::location::Location;

const MOST_KEPT_LINES: usize = 300;
/// Without indentation, nothing certain marks the end of a message.
const MOST_UNINDENTED_LINES: usize = 40;
/// CMake indents the paragraphs that it wraps by this much, and preformatted lines by more.
const PARAGRAPH_INDENT: usize = 2;

pub struct Message {
    pub is_error: bool,
    pub log_line: u64,
    pub heading: String,
    /// Where it was raised: in the project's own files, if the call stack reaches them.
    pub location: Option<Location>,
    /// Whole paragraphs, and preformatted lines.
    parts: Vec<String>,
    heading_indent: usize,
    /// The body is not indented, as in a log that was pasted somewhere.
    is_unindented: bool,
    line_count: usize,
    blank_lines_in_a_row: usize,
    is_in_paragraph: bool,
    is_in_call_stack: bool,
}

impl Message {
    /// `None` unless `line` is the heading of a message.
    pub fn start(log_line: u64, line: &str) -> Option<Self> {
        let text = line.trim_start();
        let text = text.strip_prefix("Error: ").unwrap_or(text);
        if !text.starts_with("CMake ") {
            return None;
        }
        // `CMake Error at CMakeLists.txt:5 (find_package):` or `CMake Warning (dev):`. The body may
        // start on the same line.
        let heading = pattern!(
            r"^CMake (Error|(?:Deprecation )?Warning)(?: \(dev\))?(?::| (?:at|in) .*?:(?: |$))(.*)"
        );
        let (_, [level, body]) = heading.captures(text)?.extract();
        let mut message = Self {
            is_error: level == "Error",
            log_line,
            heading: text[..text.len() - body.len()].trim_end().to_owned(),
            location: None,
            parts: Vec::new(),
            heading_indent: indent_of(line),
            // CMake itself does not indent what follows this heading.
            is_unindented: text.contains("The following variables"),
            line_count: 0,
            blank_lines_in_a_row: 0,
            is_in_paragraph: false,
            is_in_call_stack: false,
        };
        if !body.trim().is_empty() {
            message.parts.push(body.trim().to_owned());
        }
        if let Some((_, call)) = text.split_once(" at ") {
            message.note_call(call);
        }
        Some(message)
    }

    /// Takes `line` if it belongs to the message.
    pub fn accept(&mut self, line: &str) -> bool {
        let text = line.trim();
        let indent = indent_of(line);
        if text.is_empty() {
            self.blank_lines_in_a_row += 1;
            self.is_in_paragraph = false;
            return !(self.is_unindented && self.blank_lines_in_a_row > 1);
        }
        if self.parts.is_empty() && indent <= self.heading_indent {
            self.is_unindented = true;
        }
        if text.starts_with("Call Stack (most recent") {
            self.is_in_call_stack = true;
            return true;
        }
        if !self.continues_with(text, indent) {
            return false;
        }
        self.blank_lines_in_a_row = 0;
        self.line_count += 1;
        if self.is_in_call_stack {
            self.note_call(text);
        } else if self.line_count <= MOST_KEPT_LINES {
            self.add_to_body(text, indent);
        }
        true
    }

    fn continues_with(&self, text: &str, indent: usize) -> bool {
        if self.is_in_call_stack && !text.ends_with(')') {
            false
        } else if self.is_unindented {
            self.line_count < MOST_UNINDENTED_LINES && !text.starts_with("CMake ")
        } else {
            indent > self.heading_indent
        }
    }

    fn add_to_body(&mut self, text: &str, indent: usize) {
        let is_wrapped_text = indent <= self.heading_indent + PARAGRAPH_INDENT;
        match self.parts.last_mut() {
            Some(paragraph) if self.is_in_paragraph && is_wrapped_text => {
                paragraph.extend([" ", text]);
            }
            _ => self.parts.push(text.to_owned()),
        }
        self.is_in_paragraph = is_wrapped_text;
    }

    /// `call` is like `CMakeLists.txt:5 (find_package)`. The first in the project's own files is
    /// kept.
    fn note_call(&mut self, call: &str) {
        // CMake prints the project's own files with relative paths.
        let has_own_location = self
            .location
            .as_ref()
            .is_some_and(|known| !known.file.starts_with('/'));
        if !has_own_location && let Some(found) = pattern!(r"^(.+?):(\d+) \(").captures(call) {
            let file = found[1].to_owned();
            self.location = found[2].parse().ok().map(|line| Location { file, line });
        }
    }

    /// Whether `line` is a status line. Those come on standard output, and so can land anywhere in
    /// a message.
    pub fn is_interrupted_by(&self, line: &str) -> bool {
        line.trim_start().starts_with("-- ")
            && indent_of(line) <= self.heading_indent
            && self.blank_lines_in_a_row < 2
            && !self.is_unindented
    }

    pub fn body_as_one_line(&self) -> String {
        self.parts.join(" ").replace("  ", " ")
    }

    /// The most specific rule for the whole `body`, or for a line that the message quotes.
    pub fn best_match<'a>(&'a self, body: &'a str) -> Option<Match<'a>> {
        let quoted = self
            .parts
            .iter()
            .filter_map(|part| rules::match_line(part))
            .filter(|found| found.rule.means.severity().is_some());
        rules::match_cmake_message(body)
            .into_iter()
            .chain(quoted)
            .min_by_key(|found| found.rank)
    }
}

fn indent_of(line: &str) -> usize {
    line.len() - line.trim_start_matches(' ').len()
}
