//! Reads lit's directives out of a test file, by lit's rules.

use crate::base::limits::{self, LONGEST_COMMAND, LONGEST_SCRIPT, MOST_DIRECTIVES};
use crate::base::text::saved::Form;

/// One directive, with its continuation lines joined on.
#[derive(Debug, PartialEq)]
pub struct Directive {
    pub keyword: Keyword,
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

/// The file's directives in order, or what is wrong with them.
pub fn parse(contents: &[u8]) -> Result<Vec<Directive>, String> {
    let scanner = pattern!(
        regex::bytes::Regex,
        r"(?s-u)(RUN:|REDEFINE:|DEFINE:|REQUIRES:|UNSUPPORTED:|XFAIL:|END\.)(.*)"
    );
    // Read as lit would, such a file has no RUN line, or one that swallows the rest.
    let has = |text: &[u8]| memchr::memmem::find(contents, text).is_some();
    let is_all_one_line = has(b"\r")
        && pattern!(regex::bytes::Regex, r"(?-u)RUN:.*\r.*\S|\r.*RUN:").is_match(contents);
    if let Some(form) = has(b"R\0U\0N\0:")
        .then_some(Form::Utf16)
        .or(is_all_one_line.then_some(Form::Cr))
    {
        return Err(format!(
            "it {}; save it as UTF-8 with LF",
            form.description()
        ));
    }
    let (mut directives, mut length): (Vec<Directive>, usize) = (Vec::new(), 0);
    // The directives whose last line ended in a backslash.
    let mut open: Vec<usize> = Vec::new();
    for (line, bytes) in (1..).zip(contents.split(|byte| *byte == b'\n')) {
        let Some(found) = scanner.captures(bytes) else {
            continue;
        };
        let keyword = match &found[1] {
            b"RUN:" => Keyword::Run,
            b"DEFINE:" => Keyword::Define,
            b"REDEFINE:" => Keyword::Redefine,
            b"REQUIRES:" => Keyword::Requires,
            b"UNSUPPORTED:" => Keyword::Unsupported,
            b"XFAIL:" => Keyword::Xfail,
            _ if found[2].trim_ascii().is_empty() => break,
            _ => continue,
        };
        let text = str::from_utf8(&found[2])
            .ok()
            .filter(|text| !text.contains('\0'));
        let text = number_lines(
            text.ok_or(format!("line {line} is not UTF-8; save the file as UTF-8"))?
                .trim_end(),
            line,
        );
        let continued = open
            .iter()
            .position(|index| directives[*index].keyword == keyword)
            .map(|at| open.remove(at));
        let index = continued.unwrap_or(directives.len());
        if continued.is_none() {
            directives.push(Directive {
                keyword,
                line,
                text: String::new(),
            });
        }
        let joined = &mut directives[index].text;
        if keyword == Keyword::Run && continued.is_some() {
            joined.push_str(&text);
        } else {
            joined.truncate(joined.trim_end().len());
            joined.extend([if joined.is_empty() { "" } else { " " }, text.trim_start()]);
        }
        length += text.len();
        if joined.len() > LONGEST_COMMAND {
            return Err(format!(
                "line {line} is over {}; move the text to a file",
                limits::size(LONGEST_COMMAND)
            ));
        }
        if length > LONGEST_SCRIPT || index >= MOST_DIRECTIVES {
            let (number, size) = (
                limits::number(MOST_DIRECTIVES),
                limits::size(LONGEST_SCRIPT),
            );
            return Err(format!(
                "it has more than {number} directives, or {size} of them; split it"
            ));
        }
        if joined.ends_with('\\') {
            joined.pop();
            open.push(index);
        }
    }
    match open.first() {
        Some(index) => Err(format!(
            "the directive on line {} ends in `\\`, and nothing continues it",
            directives[*index].line
        )),
        None => Ok(directives),
    }
}

/// Expands `%(line)`, `%(line+N)` and `%(line-N)`.
fn number_lines(text: &str, line: u32) -> String {
    let number = |found: &regex::Captures<'_>| {
        let offset = found.get(1).map_or(0, |offset| {
            offset.as_str().replace(' ', "").parse().unwrap_or(0)
        });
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
}
