//! Reads what programs printed, and says what went wrong. Pure: text in, explanations out.

pub mod catalog;
pub mod crash;
pub mod failure;
pub mod log;
pub mod obstacle;
pub mod source_error;

use indexmap::IndexSet;

use crate::base::text::shorten;

const MOST_LINES: usize = 12;

/// A short complaint is shown whole, as the line that says "error" need not be the one that says why.
fn all_or_first_errors(errors: &str) -> Vec<String> {
    let lines: Vec<&str> = errors
        .lines()
        .filter(|line| !line.trim().is_empty())
        .take(MOST_LINES + 1)
        .collect();
    if lines.len() > MOST_LINES {
        first_errors(errors)
    } else {
        lines.iter().map(|line| shorten(line, 300)).collect()
    }
}

/// The lines of a log that are worth showing: its first distinct errors, or else its end.
pub fn first_errors(log: &str) -> Vec<String> {
    let error =
        pattern!(r"(?i)\berror\b[: ]|^E: |undefined reference|not found$|No such file|Depends: ");
    let lines: Vec<&str> = log
        .lines()
        .filter(|line| !line.trim().is_empty() && !line.starts_with("$ "))
        .collect();
    let mut shown = IndexSet::new();
    for (index, line) in lines
        .iter()
        .enumerate()
        .filter(|(_, line)| error.is_match(line) && !line.starts_with("-- "))
    {
        shown.insert(*line);
        // CMake puts the message on indented lines under its heading.
        if line.starts_with("CMake Error") {
            shown.extend(
                lines[index + 1..]
                    .iter()
                    .take_while(|line| line.starts_with(' '))
                    .take(5),
            );
        }
        // rustc puts the place on the next line, and Cargo the reason.
        match &lines[index + 1..] {
            [place, ..] if place.trim_start().starts_with("--> ") => _ = shown.insert(place),
            ["Caused by:", reasons @ ..] => shown.extend(
                reasons
                    .iter()
                    .take_while(|line| line.starts_with(' '))
                    .take(3),
            ),
            _ => {}
        }
    }
    if shown.is_empty() {
        shown.extend(&lines[lines.len().saturating_sub(MOST_LINES)..]);
    }
    shown
        .into_iter()
        .take(MOST_LINES)
        .map(|line| shorten(line, 300))
        .collect()
}
