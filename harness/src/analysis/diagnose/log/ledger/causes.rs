//! At the end of a log, links missing dependencies to the errors and the lost features that they
//! caused. A "not found" is often harmless, and so is recorded as a note. Here it is raised to an
//! error if it stopped the build, and to a warning if it switched a feature off.
//!
//! An error "blames its neighbour" if it says only that the dependency next to it in the log was
//! required.

use super::{NEARBY_LINES, UnexplainedError};
use crate::model::kind::Kind;
use crate::model::problem::{DependencyKind, Problem, Severity};

/// A line that says that something is disabled.
pub struct Consequence {
    pub log_line: u64,
    pub text: String,
}

pub fn says_switched_off(line: &str) -> bool {
    pattern!(r"(?i)disabl|skipp|will not|won't|not be built|not building|(turn\w*|are|is) off\b")
        .is_match(line)
}

/// If `error` follows from a missing dependency, raises that to an error and returns true.
pub fn blame_dependency(findings: &mut [Problem], error: &UnexplainedError) -> bool {
    let Some(cause) = likeliest_cause(findings, error) else {
        return false;
    };
    let name = cause.name.clone();
    let last_line = line_of(cause);
    let first_line = if error.blames_neighbour {
        start_of_module_list(findings, last_line)
    } else {
        last_line
    };
    for finding in findings {
        let is_cause = finding.name == name || (first_line..last_line).contains(&line_of(finding));
        if is_cause && finding.kind == Kind::Dependency && !finding.is_error() {
            finding.severity = Severity::Error;
            finding.output.extend(error.lines.iter().cloned());
        }
    }
    true
}

/// The nearest dependency that `error` names, or else, if it blames its neighbour, the nearest.
fn likeliest_cause<'a>(findings: &'a [Problem], error: &UnexplainedError) -> Option<&'a Problem> {
    let dependencies = findings
        .iter()
        .filter(|finding| finding.kind == Kind::Dependency);
    let distance = |finding: &&Problem| line_of(finding).abs_diff(error.log_line);
    // Only CMake's prose counts: a compiler's error can have a library's name in any path.
    if let Some(body) = &error.cmake_body {
        let named = dependencies
            .clone()
            .filter(|finding| mentions(body, &finding.name));
        if let Some(nearest) = named.min_by_key(distance) {
            return Some(nearest);
        }
    }
    if !error.blames_neighbour {
        return None;
    }
    let nearest = dependencies.min_by_key(distance);
    nearest.filter(|nearest| distance(nearest) < NEARBY_LINES)
}

/// One `pkg_check_modules` can miss several modules, and lists them on consecutive lines. Returns
/// the first log line of the list that ends at `last_line`.
fn start_of_module_list(findings: &[Problem], last_line: u64) -> u64 {
    let has_module_at = |line: u64| {
        findings.iter().any(|finding| {
            finding.sought == Some(DependencyKind::PkgConfig) && finding.log_line == Some(line)
        })
    };
    let mut first_line = last_line;
    while first_line > 0 && has_module_at(first_line - 1) {
        first_line -= 1;
    }
    first_line
}

/// Raises a `note` of a missing dependency to a warning, if the log says that something was
/// switched off for lack of it.
pub fn warn_if_switched_off(note: &mut Problem, consequences: &[Consequence]) {
    let consequence = consequences
        .iter()
        .find(|consequence| follows_from(consequence, note));
    if consequence.is_none() && !note.output.iter().any(|line| says_switched_off(line)) {
        return;
    }
    note.severity = Severity::Warning;
    if let Some(consequence) = consequence {
        note.output.push(consequence.text.clone());
    }
    note.output.dedup();
}

fn follows_from(consequence: &Consequence, note: &Problem) -> bool {
    // "X disabled" also ends many a list of settings, so being the next line is enough only with
    // a stronger wording.
    let strong_wording = pattern!(r"(?i)skipp|disabling|be disabled|not be built");
    let is_next_line = note
        .log_line
        .is_some_and(|line| consequence.log_line == line + 1);
    mentions(&consequence.text, &note.name)
        || (is_next_line && strong_wording.is_match(&consequence.text))
}

fn line_of(finding: &Problem) -> u64 {
    finding.log_line.unwrap_or(0)
}

/// Whether `text` has `name` as a whole word, in any case.
fn mentions(text: &str, name: &str) -> bool {
    let text = text.to_lowercase();
    let name = name.to_lowercase();
    text.match_indices(&name).any(|(start, _)| {
        let before = &text[..start];
        let after = &text[start + name.len()..];
        !before.ends_with(char::is_alphanumeric) && !after.starts_with(char::is_alphanumeric)
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_name_is_mentioned_only_as_a_whole_word() {
        for (text, expected) in [
            ("needs zlib.", true),
            ("ZLIB_FOUND is false", true),
            ("needs bzlib", false),
            ("needs zlib2", false),
        ] {
            assert_eq!(mentions(text, "Zlib"), expected, "{text}");
        }
    }
}
