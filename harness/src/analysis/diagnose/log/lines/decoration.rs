//! Removes what terminals and CI systems add to a line: escape sequences and prefixes. The patterns
//! for known messages expect a line as its program printed it.
//!
//! Every line of a log passes through here, so a cheap test comes before each regular expression.

use std::borrow::Cow;

use memchr::{memchr, memchr_iter, memchr2};

use crate::base::text::BYTE_ORDER_MARK;

const ESCAPE: u8 = 0x1b;
const NO_BREAK_SPACE: char = '\u{a0}';
/// The length of `2026-03-02T09:15:16.1234567Z `.
const GITHUB_TIMESTAMP_LENGTH: usize = 29;
/// Nix's prefix is a package's name of up to 40 bytes, and `>`.
const LONGEST_NIX_PREFIX: usize = 41;

/// The line as text, without escape sequences or NUL bytes. Invalid UTF-8 is replaced.
pub fn without_escapes(raw: &[u8]) -> Cow<'_, str> {
    // For valid text, `from_utf8` is much quicker than the lossy conversion.
    let text = match str::from_utf8(raw) {
        Ok(text) => Cow::Borrowed(text),
        Err(_) => String::from_utf8_lossy(raw),
    };
    // A log that was pasted from a web page is indented with these.
    let text = if !text.is_ascii() && text.contains(NO_BREAK_SPACE) {
        Cow::Owned(text.replace(NO_BREAK_SPACE, " "))
    } else {
        text
    };
    // Some programs spell the escape character out, as `^[`.
    let may_have_escapes = memchr2(ESCAPE, 0, raw).is_some()
        || memchr_iter(b'^', raw).any(|at| raw.get(at + 1) == Some(&b'['));
    if !may_have_escapes {
        return text;
    }
    // After the escape character: a control sequence such as a colour, the `(B` that resets the
    // character set, or a `]` command such as a hyperlink. Or else a NUL.
    let escape =
        pattern!(r"(?:\x1b|\^\[)(?:\[[0-9;:?]*[A-Za-z]|\(B|\][^\x07\x1b]*(?:\x07|\x1b\\))|\x00");
    Cow::Owned(escape.replace_all(&text, "").into_owned())
}

/// The line without what a CI system or a build tool put before it.
pub fn without_prefix(line: &str) -> &str {
    // A log that was joined from several files can have a byte-order mark on any line.
    let line = after_job_and_step(line).unwrap_or(line.trim_start_matches(BYTE_ORDER_MARK));
    let line = without_github_timestamp(line);
    if !may_have_other_prefix(line) {
        return line;
    }
    // Three optional parts: a date or a time (GitLab adds a stream such as `00O`), a tool's own
    // prefix, and GitHub's `##[error]`.
    let prefix = pattern!(
        r"(?x-u)^
        (?: \[? \d{4}-\d\d-\d\d [T\ ] \d\d:\d\d:\d\d (?:[.,]\d+)? (?:Z|[+-]\d\d:?\d\d)? \]? (?:\ \d\d[OE]\+?)? (?:\ |$)
          | \[? \d\d:\d\d:\d\d (?:\.\d+)? \]? (?:\ |$) )?
        (?: (?:\#\d+\ )? \d+\.\d{1,3} (?:\ |$)    # docker build
          | \d+: (?:\ |$)                         # ctest -V
          | [\w.+-]{2,40}> (?:\ |$) )?            # nix build
        (?: \#\#\[(?:error|warning)\] )?"
    );
    prefix.find(line).map_or(line, |found| &line[found.end()..])
}

/// `gh run view --log` prints the job, a tab, the step and another tab before the timestamp.
fn after_job_and_step(line: &str) -> Option<&str> {
    let second_tab = memchr_iter(b'\t', line.as_bytes()).nth(1)?;
    let rest = line[second_tab + 1..].trim_start_matches(BYTE_ORDER_MARK);
    let starts_with_date = pattern!(r"^[0-9]{4}-[0-9]{2}-[0-9]{2}T").is_match(rest);
    starts_with_date.then_some(rest)
}

/// The commonest prefix is recognised by its punctuation alone.
fn without_github_timestamp(line: &str) -> &str {
    match line.as_bytes().first_chunk::<GITHUB_TIMESTAMP_LENGTH>() {
        Some(start) if [start[4], start[10], start[19], start[27], start[28]] == *b"-T.Z " => {
            &line[GITHUB_TIMESTAMP_LENGTH..]
        }
        _ => line,
    }
}

/// Whether the line starts with a digit, `#`, `[12:` or `[2026-`, or has the `>` of a Nix prefix.
fn may_have_other_prefix(line: &str) -> bool {
    match line.as_bytes() {
        [b'0'..=b'9' | b'#', ..] | [b'[', _, _, b':', ..] | [b'[', _, _, _, _, b'-', ..] => true,
        bytes => memchr(b'>', &bytes[..bytes.len().min(LONGEST_NIX_PREFIX)]).is_some(),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn each_decoration_is_removed() {
        for line in [
            &b"\x1b[1;31mtext\x1b[m\x1b(B"[..],
            b"^[[31mtext",
            b"te\0xt\0",
            b"2026-03-02T09:15:16.1234567Z ##[error]text",
            b"job\tstep\t\xef\xbb\xbf2026-03-02T09:15:16.1234567Z text",
            b"[09:15:16] text",
            b"#12 3.456 text",
            b"7: text",
            b"7:\xc2\xa0text",
            b"acme-1.0> text",
        ] {
            assert_eq!(without_prefix(&without_escapes(line)), "text", "{line:?}");
        }
    }

    #[test]
    fn what_only_resembles_a_prefix_stays() {
        for line in ["[3/58] Building", "a\tb\tc", "#0 0x55 main", "a -> b"] {
            assert_eq!(without_prefix(line), line);
        }
    }
}
