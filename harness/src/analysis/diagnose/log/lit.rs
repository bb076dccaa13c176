//! Follows lit's output: each test's result, the output of those that failed, and the counts.

use std::collections::{BTreeMap, HashSet};

use serde::Serialize;

use super::triage;
use crate::analysis::diagnose::catalog::Audience;
use crate::base::text::{count, shorten};
use crate::model::kind::Kind;
use crate::model::problem::{Problem, Severity};

const RULE: &str = "********************";
const MOST_TESTS: usize = 10_000;
/// Of one test's output the start and the end are kept, this much of each.
const HALF: usize = 512 << 10;

#[derive(Default, Serialize)]
pub struct Summary {
    /// lit's own counts, summed over its runs. Without them, the results that the log shows.
    pub counts: BTreeMap<&'static str, u64>,
    pub failed: Vec<FailedTest>,
}

#[derive(Serialize)]
pub struct FailedTest {
    pub test: String,
    pub result: &'static str,
    pub kind: Kind,
    pub name: String,
    pub message: String,
}

struct Open {
    /// Empty unless it failed.
    test: String,
    result: &'static str,
    log_line: u64,
    /// Whether lit has begun to print the test's output.
    has_output: bool,
    start: String,
    end: String,
}

pub struct Lit {
    audience: Audience,
    open: Option<Open>,
    /// The result under whose heading lit is listing tests.
    listing: Option<&'static str>,
    is_counting: bool,
    shown: BTreeMap<&'static str, u64>,
    seen: HashSet<String>,
    triaged: usize,
    summary: Summary,
    /// For the reader to take after each line.
    pub findings: Vec<Problem>,
}

/// Our name for each count, with the words of lit's result line and of its old and new summaries.
const RESULTS: [(&str, &str, &[&str]); 10] = [
    ("passed", "PASS", &["Passed", "Expected Passes"]),
    (
        "flaky",
        "FLAKYPASS",
        &["Passed With Retry", "Passes With Retry"],
    ),
    (
        "xfail",
        "XFAIL",
        &["Expectedly Failed", "Expected Failures"],
    ),
    (
        "unsupported",
        "UNSUPPORTED",
        &["Unsupported", "Unsupported Tests"],
    ),
    ("skipped", "SKIPPED", &["Skipped", "Skipped Tests"]),
    ("excluded", "EXCLUDED", &["Excluded"]),
    (
        "failed",
        "FAIL",
        &["Failed", "Unexpected Failures", "Failing"],
    ),
    (
        "xpass",
        "XPASS",
        &[
            "Unexpectedly Passed",
            "Unexpected Passes",
            "Unexpected Passing",
        ],
    ),
    (
        "unresolved",
        "UNRESOLVED",
        &["Unresolved", "Unresolved Tests"],
    ),
    ("timeout", "TIMEOUT", &["Timed Out", "Individual Timeouts"]),
];

fn is_failure(result: &str) -> bool {
    matches!(result, "FAIL" | "XPASS" | "UNRESOLVED" | "TIMEOUT")
}

fn result_called(words: &str) -> Option<(&'static str, &'static str)> {
    RESULTS
        .iter()
        .find(|(_, _, names)| names.contains(&words))
        .map(|(count, result, _)| (*count, *result))
}

/// `FAIL: suite :: path (3 of 58)`, without a regular expression: a log may have millions.
fn result_line(text: &str) -> Option<(&'static str, &'static str, &str)> {
    if !text.ends_with(')') {
        return None;
    }
    let (result, rest) = text.split_once(':')?;
    let word = result.rsplit(' ').next()?;
    let (count, result, _) = RESULTS.iter().find(|(_, result, _)| *result == word)?;
    let (test, position) = rest.rsplit_once('(')?;
    let is_position = position.split(' ').nth(1) == Some("of");
    (is_position && test.contains(" :: ")).then(|| (*count, *result, test.trim()))
}

impl Lit {
    pub fn new(audience: Audience) -> Self {
        Self {
            audience,
            open: None,
            listing: None,
            is_counting: false,
            shown: BTreeMap::new(),
            seen: HashSet::new(),
            triaged: 0,
            summary: Summary::default(),
            findings: Vec::new(),
        }
    }

    /// Takes `line` if it is lit's, or a test's.
    pub fn accept(&mut self, log_line: u64, line: &str) -> bool {
        let text = line.trim();
        if let Some((count, result, test)) = result_line(text) {
            self.begin(log_line, test, result);
            *self.shown.entry(count).or_default() += 1;
            return true;
        }
        if let Some(heading) = text
            .strip_prefix(RULE)
            .and_then(|rest| rest.strip_prefix(" TEST '"))
        {
            let Some((test, _)) = heading.split_once("' FAILED") else {
                return true;
            };
            if self.open.as_ref().is_none_or(|open| open.test != test) {
                self.begin(log_line, test, "FAIL");
            }
            self.open.iter_mut().for_each(|open| open.has_output = true);
            return true;
        }
        if let Some(open) = &mut self.open {
            open.has_output |= text.starts_with("Exit Code: ")
                || text == "Script:"
                || text.starts_with("Test requires");
            if open.has_output && text != RULE && !text.starts_with("Testing Time: ") {
                open.append(line);
                return true;
            }
            self.end();
        }
        self.accept_summary(log_line, text)
    }

    fn accept_summary(&mut self, log_line: u64, text: &str) -> bool {
        if let Some(result) = self.listing.filter(|_| text.contains(" :: ")) {
            self.begin(log_line, text, result);
            self.end();
            return true;
        }
        let heading = text
            .strip_suffix("):")
            .and_then(|rest| rest.rsplit_once(" Tests ("));
        self.listing = heading.and_then(|(words, _)| Some(result_called(words)?.1));
        if text.starts_with("Testing Time: ") || text.starts_with("Total Discovered Tests: ") {
            self.is_counting = true;
        } else if self.is_counting && !text.is_empty() {
            let counted = pattern!(r"^([A-Za-z ]+?) *: +([0-9]+)( \(.*%\))?$").captures(text);
            let counted = counted.and_then(|parts| {
                Some((result_called(&parts[1])?.0, parts[2].parse::<u64>().ok()?))
            });
            self.is_counting = counted.is_some() || text == RULE || self.listing.is_some();
            if let Some((name, number)) = counted {
                let total = self.summary.counts.entry(name).or_default();
                *total = total.saturating_add(number);
            }
        }
        self.listing.is_some()
    }

    fn begin(&mut self, log_line: u64, test: &str, result: &'static str) {
        self.end();
        let test = if is_failure(result) {
            shorten(test, 500)
        } else {
            String::new()
        };
        self.open = Some(Open {
            test,
            result,
            log_line,
            has_output: false,
            start: String::new(),
            end: String::new(),
        });
    }

    fn end(&mut self) {
        let Some(open) = self.open.take().filter(|open| is_failure(open.result)) else {
            return;
        };
        // lit names each failed test again at the end. A test may also fail in a second run, for another reason.
        let is_new = self.seen.len() < MOST_TESTS && self.seen.insert(open.test.clone());
        if self.triaged == MOST_TESTS || !(is_new || open.has_output) {
            return;
        }
        self.triaged += 1;
        let cause = triage::cause(open.result, &(open.start + &open.end), self.audience);
        if !is_new
            && self
                .summary
                .failed
                .iter()
                .any(|old| (&old.test, &old.name) == (&open.test, &cause.name))
        {
            return;
        }
        self.summary.failed.push(FailedTest {
            test: open.test.clone(),
            result: open.result,
            kind: cause.kind,
            name: cause.name.clone(),
            message: cause.message.clone(),
        });
        self.findings.push(Problem {
            cases: vec![open.test],
            log_line: Some(open.log_line),
            ..cause
        });
    }

    /// `None` if lit did not run. What the counts alone show is added to `findings`.
    pub fn finish(&mut self) -> Option<Summary> {
        self.end();
        let mut summary = std::mem::take(&mut self.summary);
        if summary.counts.is_empty() {
            summary.counts = std::mem::take(&mut self.shown);
        }
        let total = |wanted: &dyn Fn(&str) -> bool| {
            let counts = RESULTS
                .iter()
                .filter(|(_, result, _)| wanted(result))
                .filter_map(|(name, ..)| summary.counts.get(name));
            counts.fold(0usize, |sum, number| sum.saturating_add(*number as usize))
        };
        let (failed, idle) = (total(&is_failure), total(&|result| result == "UNSUPPORTED"));
        if failed > 0 && summary.failed.is_empty() {
            let message = format!(
                "{} failed, and the log does not say which",
                count(failed, "test")
            );
            self.findings.push(
                Problem::error(Kind::Check, "lit", message).with_fix("give explain the whole log"),
            );
        } else if idle > 0 && idle == total(&|result| !matches!(result, "SKIPPED" | "EXCLUDED")) {
            let finding = Problem::error(
                Kind::Dependency,
                "lit",
                format!("no test ran: {idle} of {idle} are unsupported"),
            )
            .with_fix(
                "`lit -a` names the features that they require; check that lit.cfg.py defines them",
            );
            self.findings.push(Problem {
                severity: Severity::Warning,
                ..finding
            });
        }
        (!summary.counts.is_empty() || !summary.failed.is_empty()).then_some(summary)
    }
}

impl Open {
    fn append(&mut self, line: &str) {
        if !is_failure(self.result) {
            return;
        }
        let part = if self.start.len() < HALF {
            &mut self.start
        } else {
            &mut self.end
        };
        part.push_str(line);
        part.push('\n');
        if self.end.len() > 2 * HALF {
            let cut = memchr::memchr(b'\n', &self.end.as_bytes()[HALF..])
                .map_or(0, |newline| HALF + newline + 1);
            self.end.drain(..cut);
        }
    }
}
