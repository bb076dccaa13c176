//! Reads what programs printed, and says what went wrong. It does no I/O of its own.
//!
//! This file picks the lines of a program's output that a finding quotes.

pub mod catalog;
pub mod crash;
pub mod failure;
pub mod last_words;
mod llvm_parts;
pub mod log;
pub mod obstacle;
pub mod source_error;
mod stack;

use indexmap::IndexSet;

use crate::base::text::shorten;

/// How many lines of a program's output a finding shows.
const MOST_LINES: usize = 12;
const LONGEST_QUOTED_LINE: usize = 300;
const MOST_CMAKE_BODY_LINES: usize = 5;
const MOST_CARGO_CAUSES: usize = 3;

/// One line of a program's output, cut to the length at which findings quote it.
fn quoted_line(line: &str) -> String {
    shorten(line, LONGEST_QUOTED_LINE)
}

/// Short output is shown whole, as the line that says "error" need not be the one that says why.
fn all_or_first_errors(errors: &str) -> Vec<String> {
    let lines: Vec<&str> = non_blank_lines(errors).take(MOST_LINES + 1).collect();
    if lines.len() > MOST_LINES {
        first_errors(errors)
    } else {
        lines.into_iter().map(quoted_line).collect()
    }
}

/// The lines of a log that are worth showing: its first distinct errors, or else its end.
pub fn first_errors(log: &str) -> Vec<String> {
    // A line with a shell's prompt is a command, and not its output.
    let lines: Vec<&str> = non_blank_lines(log)
        .filter(|line| !line.starts_with("$ "))
        .collect();
    let mut shown: IndexSet<&str> = IndexSet::new();
    for (index, line) in lines.iter().enumerate() {
        if is_error(line) {
            shown.insert(line);
            shown.extend(details_of(line, &lines[index + 1..]));
        }
    }
    if shown.is_empty() {
        shown.extend(&lines[lines.len().saturating_sub(MOST_LINES)..]);
    }
    shown
        .into_iter()
        .take(MOST_LINES)
        .map(quoted_line)
        .collect()
}

fn non_blank_lines(text: &str) -> impl Iterator<Item = &str> {
    text.lines().filter(|line| !line.trim().is_empty())
}

fn is_error(line: &str) -> bool {
    // `E: ` and `Depends: ` are how a package manager reports a failure.
    let error =
        pattern!(r"(?i)\berror\b[: ]|^E: |undefined reference|not found$|No such file|Depends: ");
    let is_cmake_status = line.starts_with("-- ");
    error.is_match(line) && !is_cmake_status
}

/// Those of the `following` lines that belong to `error`.
fn details_of<'a, 'b>(error: &str, following: &'b [&'a str]) -> &'b [&'a str] {
    match following {
        // CMake puts the message under its heading.
        [next, ..] if error.starts_with("CMake Error") && next.starts_with(' ') => {
            indented(following, MOST_CMAKE_BODY_LINES)
        }
        // rustc puts the place on the next line.
        [place, ..] if place.trim_start().starts_with("--> ") => &following[..1],
        ["Caused by:", causes @ ..] => indented(causes, MOST_CARGO_CAUSES),
        _ => &[],
    }
}

/// The indented lines at the start of `lines`, up to `most`.
fn indented<'a, 'b>(lines: &'b [&'a str], most: usize) -> &'b [&'a str] {
    let start = lines.iter().take(most);
    &lines[..start.take_while(|line| line.starts_with(' ')).count()]
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn an_error_is_shown_once_with_its_details() {
        for (log, expected) in [
            ("a\nerror: b\nc\nerror: b\n", &["error: b"][..]),
            (
                "CMake Error at a:\n\n  b\n  c\nd\n",
                &["CMake Error at a:", "  b", "  c"],
            ),
            ("error: a\n --> b.rs:1\n  |\n", &["error: a", " --> b.rs:1"]),
            ("error: a\n\nCaused by:\n  b\nc\n", &["error: a", "  b"]),
            ("$ make error: a\n-- b not found\nerror: c\n", &["error: c"]),
            ("$ make\na\n\nb\n", &["a", "b"]),
        ] {
            assert_eq!(first_errors(log), expected, "{log}");
        }
    }
}
