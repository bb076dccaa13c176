//! Reads directives such as `RUN:` and `REQUIRES:` out of a test file, by lit's rules.

use crate::base::limits::{self, LONGEST_COMMAND, LONGEST_SCRIPT, MOST_DIRECTIVES};
use crate::base::text::saved::Form;

/// One directive, with its continuation lines joined on.
#[derive(Debug, PartialEq)]
pub struct Directive {
    pub keyword: Keyword,
    /// The line on which it starts.
    pub line: u32,
    pub text: String,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Keyword {
    Run,
    Define,
    Redefine,
    Requires,
    Unsupported,
    Xfail,
}

impl Keyword {
    /// Whether its text is a list of boolean expressions. The others hold parts of commands.
    pub fn is_condition(self) -> bool {
        matches!(self, Self::Requires | Self::Unsupported | Self::Xfail)
    }
}

/// The file's directives in order, or what is wrong with them.
pub fn parse(contents: &[u8]) -> Result<Vec<Directive>, String> {
    if let Some(form) = unreadable_form(contents) {
        return Err(format!(
            "it {}; save it as UTF-8 with LF",
            form.description()
        ));
    }
    let directive = pattern!(
        regex::bytes::Regex,
        r"(?s-u)(RUN:|REDEFINE:|DEFINE:|REQUIRES:|UNSUPPORTED:|XFAIL:|END\.)(.*)"
    );
    let mut collector = Collector::default();
    for (line, bytes) in (1..).zip(contents.split(|byte| *byte == b'\n')) {
        let Some(parts) = directive.captures(bytes) else {
            continue;
        };
        let keyword = match &parts[1] {
            b"RUN:" => Keyword::Run,
            b"DEFINE:" => Keyword::Define,
            b"REDEFINE:" => Keyword::Redefine,
            b"REQUIRES:" => Keyword::Requires,
            b"UNSUPPORTED:" => Keyword::Unsupported,
            b"XFAIL:" => Keyword::Xfail,
            b"END." if parts[2].trim_ascii().is_empty() => break,
            _ => continue,
        };
        let text = match str::from_utf8(&parts[2]) {
            Ok(text) if !text.contains('\0') => text,
            _ => return Err(format!("line {line} is not UTF-8; save the file as UTF-8")),
        };
        collector.add(keyword, line, &expand_line_numbers(text.trim_end(), line))?;
    }
    collector.finish()
}

/// How the file was saved, if lit would misread it. To lit, a file in UTF-16 has no RUN line, and
/// one whose lines end in CR has a single RUN line that swallows the rest.
fn unreadable_form(contents: &[u8]) -> Option<Form> {
    let contains = |text: &[u8]| memchr::memmem::find(contents, text).is_some();
    let run_beside_cr = pattern!(regex::bytes::Regex, r"(?-u)RUN:.*\r.*\S|\r.*RUN:");
    if contains(b"R\0U\0N\0:") {
        Some(Form::Utf16)
    } else if contains(b"\r") && run_beside_cr.is_match(contents) {
        Some(Form::Cr)
    } else {
        None
    }
}

/// Joins lines into directives, and holds them to the limits.
#[derive(Default)]
struct Collector {
    directives: Vec<Directive>,
    /// The indices of the directives whose last line ended in a backslash. The next line with the
    /// same keyword continues such a directive, whatever lies between.
    unfinished: Vec<usize>,
    total_length: usize,
}

impl Collector {
    fn add(&mut self, keyword: Keyword, line: u32, text: &str) -> Result<(), String> {
        let index = self.start_or_continue(keyword, line, text);
        let joined = &mut self.directives[index].text;
        if joined.len() > LONGEST_COMMAND {
            return Err(format!(
                "line {line} is over {}; move the text to a file",
                limits::size(LONGEST_COMMAND)
            ));
        }
        self.total_length += text.len();
        if self.total_length > LONGEST_SCRIPT || index >= MOST_DIRECTIVES {
            return Err(format!(
                "it has more than {} directives, or {} of them; split it",
                limits::number(MOST_DIRECTIVES),
                limits::size(LONGEST_SCRIPT)
            ));
        }
        if joined.ends_with('\\') {
            joined.pop();
            self.unfinished.push(index);
        }
        Ok(())
    }

    /// Returns the index of the directive that `text` became a part of.
    fn start_or_continue(&mut self, keyword: Keyword, line: u32, text: &str) -> usize {
        let has_keyword = |index: &usize| self.directives[*index].keyword == keyword;
        let Some(position) = self.unfinished.iter().position(has_keyword) else {
            self.directives.push(Directive {
                keyword,
                line,
                text: text.trim_start().to_owned(),
            });
            return self.directives.len() - 1;
        };
        let index = self.unfinished.remove(position);
        let joined = &mut self.directives[index].text;
        // lit joins RUN lines as they are, and other directives with one space.
        if keyword == Keyword::Run {
            joined.push_str(text);
        } else {
            joined.truncate(joined.trim_end().len());
            if !joined.is_empty() {
                joined.push(' ');
            }
            joined.push_str(text.trim_start());
        }
        index
    }

    fn finish(self) -> Result<Vec<Directive>, String> {
        match self.unfinished.first() {
            Some(index) => Err(format!(
                "the directive on line {} ends in `\\`, and nothing continues it",
                self.directives[*index].line
            )),
            None => Ok(self.directives),
        }
    }
}

/// Expands `%(line)`, `%(line+N)` and `%(line-N)`.
fn expand_line_numbers(text: &str, line: u32) -> String {
    let number = |parts: &regex::Captures<'_>| {
        let offset = match parts.get(1) {
            Some(offset) => offset.as_str().replace(' ', "").parse().unwrap_or(0),
            None => 0,
        };
        (i64::from(line) + offset).to_string()
    };
    pattern!(r"%\(line *([+-] *[0-9]{1,9})?\)")
        .replace_all(text, number)
        .into_owned()
}

#[cfg(test)]
mod tests {
    use super::*;

    fn texts(contents: &str) -> Vec<(u32, String)> {
        parse(contents.as_bytes())
            .unwrap()
            .into_iter()
            .map(|directive| (directive.line, directive.text))
            .collect()
    }

    #[test]
    fn continuations_join_across_other_lines() {
        let file = "// RUN: a \\\r\nplain\r\n// XFAIL: x, \\\n// RUN: | b %(line+1)\n// XFAIL: y\n; RUN: c";
        assert_eq!(
            texts(file),
            [(1, "a  | b 5".into()), (3, "x, y".into()), (6, "c".into())]
        );
    }

    #[test]
    fn end_stops_the_scan_only_when_nothing_follows_it() {
        assert_eq!(texts("END. more\nRUN: a\nEND.\nRUN: b"), [(2, "a".into())]);
    }

    #[test]
    fn a_dangling_continuation_is_an_error() {
        assert!(
            parse(b"RUN: a\nRUN: b \\\n")
                .unwrap_err()
                .contains("line 2")
        );
    }

    #[test]
    fn a_file_that_lit_would_misread_is_an_error() {
        for (contents, expected) in [
            (&b"R\0U\0N\0:\0"[..], "save it as UTF-8 with LF"),
            (b"RUN: a\rtext\r", "save it as UTF-8 with LF"),
            (b"text\nRUN: \xff", "line 2 is not UTF-8"),
            (b"RUN: a\0", "line 1 is not UTF-8"),
        ] {
            let problem = parse(contents).unwrap_err();
            assert!(problem.contains(expected), "{problem}");
        }
    }
}
