//! Finds the fewest neighbouring CHECK lines that, as CHECK-DAG, let a test pass.
//!
//! The test pins an order that differs between targets, and should lose as little strictness as it
//! can. So ever longer windows of directives around the failed one are tried, each by running the
//! test. Lines count from 0 here.

use std::ops::Range;

use anyhow::{Context, Result, bail};
use regex::Regex;

/// Beyond windows of this many directives, only the whole group is tried.
const LONGEST_WINDOW: usize = 10;

pub struct FailedDirective {
    pub line: usize,
    /// Such as `CHECK`.
    pub prefix: String,
}

/// How the test went with some text for its checks.
pub enum Verdict {
    Passes,
    /// `None` if it was not a directive that failed.
    Fails(Option<FailedDirective>),
}

/// `text` with some directives changed, so that `run_test` passes. FileCheck stops at a test's
/// first failure, so mending one may uncover another.
pub fn relax(
    text: &str,
    first_failure: Option<FailedDirective>,
    mut run_test: impl FnMut(&str) -> Result<Verdict>,
) -> Result<String> {
    let mut lines: Vec<String> = text.split_inclusive('\n').map(str::to_owned).collect();
    let mut mended_lines = Vec::new();
    let mut next_failure = first_failure;
    while let Some(failure) = next_failure.take() {
        let group = Group::around(&failure, &lines)?;
        for window in windows(group.lines.len(), group.failed) {
            let relaxed = group.relax(&window, &lines);
            match run_test(&relaxed.concat())? {
                Verdict::Passes => return Ok(relaxed.concat()),
                Verdict::Fails(Some(next))
                    if !mended_lines.contains(&next.line) && !group.is_near(&window, next.line) =>
                {
                    mended_lines.push(failure.line);
                    lines = relaxed;
                    next_failure = Some(next);
                    break;
                }
                Verdict::Fails(_) => {}
            }
        }
    }
    bail!("no choice of CHECK-DAG lines passes on every target")
}

/// Consecutive directives of one prefix that can all become CHECK-DAG. Any other directive of that
/// prefix, such as a LABEL or a NOT, ends the group.
struct Group {
    /// The line of each directive.
    lines: Vec<usize>,
    /// The index in `lines` of the directive that failed.
    failed: usize,
    /// Matches a plain, NEXT or DAG directive. Its groups are the character before it, the prefix,
    /// the suffix and `{LITERAL}`.
    relaxable: Regex,
}

impl Group {
    fn around(failure: &FailedDirective, lines: &[String]) -> Result<Self> {
        let prefix = regex::escape(&failure.prefix);
        let any = Regex::new(&format!(r"(^|[^\w-]){prefix}(-[\w-]+)?(\{{LITERAL\}})?:"))?;
        let relaxable = Regex::new(&format!(
            r"(^|[^\w-])({prefix})(-NEXT|-DAG)?(\{{LITERAL\}})?:"
        ))?;
        let directives: Vec<usize> = (0..lines.len())
            .filter(|line| any.is_match(&lines[*line]))
            .collect();
        let group = directives
            .split(|line| !relaxable.is_match(&lines[*line]))
            .find(|group| group.contains(&failure.line))
            .context("the failed line cannot become CHECK-DAG")?;
        Ok(Self {
            lines: group.to_vec(),
            failed: group.partition_point(|line| *line < failure.line),
            relaxable,
        })
    }

    /// `lines` with the directives in `window` as CHECK-DAG.
    fn relax(&self, window: &Range<usize>, lines: &[String]) -> Vec<String> {
        let mut relaxed = lines.to_vec();
        for &line in &self.lines[window.clone()] {
            relaxed[line] = self
                .relaxable
                .replace(&lines[line], "$1$2-DAG$4:")
                .into_owned();
        }
        relaxed
    }

    /// Whether `line` lies between the group's start and the second directive after `window`. A
    /// failure there means that the window was the wrong one, and is not a further failure.
    fn is_near(&self, window: &Range<usize>, line: usize) -> bool {
        let last = (window.end + 1).min(self.lines.len() - 1);
        (self.lines[0]..=self.lines[last]).contains(&line)
    }
}

/// The ranges of a group of `length` directives that hold the one at `failed`, or end just before
/// it. The shortest come first.
fn windows(length: usize, failed: usize) -> Vec<Range<usize>> {
    let mut windows = Vec::new();
    for size in 1..=LONGEST_WINDOW {
        for start in (failed.saturating_sub(size)..=failed).rev() {
            if start + size <= length {
                windows.push(start..start + size);
            }
        }
    }
    if length > LONGEST_WINDOW {
        windows.push(0..length);
    }
    windows
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn windows_grow_around_the_failed_directive() {
        for (length, failed, expected) in [
            (2, 0, &[0..1, 0..2][..]),
            (3, 1, &[1..2, 0..1, 1..3, 0..2, 0..3]),
            (3, 2, &[2..3, 1..2, 1..3, 0..2, 0..3]),
        ] {
            assert_eq!(windows(length, failed), expected);
        }
        assert!(windows(12, 0).ends_with(&[0..9, 0..10, 0..12]));
    }

    /// Stands in for FileCheck: a directive that ends in `*` fails unless it is a DAG. Directives
    /// are separated by spaces here.
    fn relaxed(checks: &str) -> Result<String, String> {
        let first_failure = |text: &str| {
            let mut lines = text.lines();
            let line = lines.position(|line| line.ends_with('*') && !line.contains("-DAG"))?;
            let prefix = "C".to_owned();
            Some(FailedDirective { line, prefix })
        };
        let text = checks.replace(' ', "\n");
        let result = relax(&text, first_failure(&text), |text| {
            match first_failure(text) {
                None => Ok(Verdict::Passes),
                failure => Ok(Verdict::Fails(failure)),
            }
        });
        match result {
            Ok(text) => Ok(text.replace('\n', " ")),
            Err(error) => Err(error.to_string()),
        }
    }

    #[test]
    fn only_the_directives_that_need_it_are_relaxed() {
        for (checks, expected) in [
            ("C:a C-NEXT:* C:* C:b", Ok("C:a C-DAG:* C-DAG:* C:b")),
            (
                "C:* OTHER:a C{LITERAL}:*",
                Ok("C-DAG:* OTHER:a C-DAG{LITERAL}:*"),
            ),
            ("C:* C-LABEL:a C:b C:*", Ok("C-DAG:* C-LABEL:a C:b C-DAG:*")),
            (
                "C:a C-SAME:*",
                Err("the failed line cannot become CHECK-DAG"),
            ),
        ] {
            let expected = expected.map(str::to_owned).map_err(str::to_owned);
            assert_eq!(relaxed(checks), expected);
        }
    }
}
