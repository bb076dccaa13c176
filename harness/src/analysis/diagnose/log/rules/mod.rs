//! The messages that samebits recognises in a build or test log. A rule has a regular expression
//! for one message, what that says about the job, and how to word a finding. The rules are data, in
//! the YAML files of this folder, and its `README.md` describes each field and each meaning.

mod finding;
mod template;

use std::sync::{LazyLock, OnceLock};

use regex::Regex;
use serde::Deserialize;

use super::cues::Cues;
use crate::analysis::diagnose::catalog::Audience;
use crate::analysis::diagnose::quoted_line;
use crate::model::kind::Kind;
use crate::model::problem::{DependencyKind, Problem, Severity};

/// The first rule that matches wins, so the general ones come last.
const FILES: [&str; 8] = [
    include_str!("noise.yaml"),
    include_str!("lit.yaml"),
    include_str!("cargo.yaml"),
    include_str!("toolchain.yaml"),
    include_str!("programs.yaml"),
    include_str!("cmake.yaml"),
    include_str!("configure.yaml"),
    include_str!("general.yaml"),
];
/// How many findings a rule that `repeats` makes of one message.
const MOST_REPEATS: usize = 50;

pub static RULES: LazyLock<Rules> = LazyLock::new(|| {
    let all: Vec<Rule> = FILES
        .iter()
        .flat_map(|file| serde_saphyr::from_str::<Vec<Rule>>(file).expect("embedded rules"))
        .collect();
    let cues = Cues::new(all.iter().map(|rule| rule.pattern.as_str()));
    Rules { all, cues }
});

pub struct Rules {
    pub all: Vec<Rule>,
    /// An index of the patterns' literal texts, so that few are tried on any line.
    cues: Cues,
}

/// What a message says about the job that printed it.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Meaning {
    /// An error, unless it is inside a configure step that then succeeds.
    #[default]
    Stopped,
    /// An error, unless the job goes on after it.
    MayHaveStopped,
    /// A warning: the job goes on without some feature.
    SwitchedOff,
    /// A note.
    Harmless,
    /// Nothing; the rule only keeps later ones from matching.
    Noise,
    /// The next few lines are a configure check's own output.
    Probe,
    /// One of the build's first errors, unless the job goes on.
    Error,
    /// Where the error on the line before is.
    Place,
    /// An MLIR tool's or FileCheck's error.
    Diagnostic,
    /// The nearest missing dependency was required.
    BlamesNeighbour,
    /// It may say what a missing dependency switched off.
    Consequence,
    /// What follows is a failed command's output.
    CommandFailed,
    /// The job failed.
    Failed,
    /// The job, or its configure step, succeeded.
    Succeeded,
}

impl Meaning {
    /// The severity with which its finding starts; `None` if such a rule makes no finding.
    pub fn severity(self) -> Option<Severity> {
        match self {
            Self::Stopped | Self::MayHaveStopped => Some(Severity::Error),
            Self::SwitchedOff => Some(Severity::Warning),
            Self::Harmless => Some(Severity::Note),
            _ => None,
        }
    }
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Rule {
    pattern: String,
    #[serde(default)]
    pub means: Meaning,
    /// It is matched against a whole CMake message, as one line.
    #[serde(default)]
    in_cmake: bool,
    /// A tool under test that prints this could not start or load, whatever it is meant to do.
    #[serde(default)]
    pub at_run_time: bool,
    /// Each match in the message is a finding.
    #[serde(default)]
    repeats: bool,
    /// The kind of its finding. `None` means `Dependency`.
    kind: Option<Kind>,
    /// What sort of dependency is missing, such as a header or a program.
    sought: Option<DependencyKind>,
    // These four are templates for the finding: the thing's name, the message, what was there and
    // would not do, and the advice.
    name: Option<String>,
    says: Option<String>,
    instead: Option<String>,
    fix: Option<String>,
    #[cfg_attr(not(test), expect(dead_code, reason = "only the tests read them"))]
    pub samples: Vec<Sample>,
    /// Most rules are never a candidate in one log, so each is compiled on first use.
    #[serde(skip)]
    compiled: OnceLock<Regex>,
}

impl Rule {
    fn regex(&self) -> &Regex {
        self.compiled
            .get_or_init(|| Regex::new(&self.pattern).expect("an embedded pattern"))
    }
}

/// An example of the message, and what the tests expect to be found in it.
#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
#[cfg_attr(not(test), expect(dead_code, reason = "only the tests read them"))]
pub struct Sample {
    pub log: String,
    /// Each finding, as `SEVERITY KIND NAME`.
    pub finds: Vec<String>,
}

/// The first rule that matches one line of a log.
pub fn match_line(line: &str) -> Option<Match<'_>> {
    first_match(line, |rule| !rule.in_cmake)
}

/// The first rule that matches the body of a CMake message, given as one line.
pub fn match_cmake_message(body: &str) -> Option<Match<'_>> {
    first_match(body, |rule| rule.in_cmake)
}

fn first_match(text: &str, applies: impl Fn(&Rule) -> bool) -> Option<Match<'_>> {
    for rank in RULES.cues.candidates(text.as_bytes()) {
        let rule = &RULES.all[rank];
        if applies(rule) && rule.regex().is_match(text) {
            return Some(Match { rank, rule, text });
        }
    }
    None
}

pub struct Match<'a> {
    /// The rule's place among all rules. Lower is more specific.
    pub rank: usize,
    pub rule: &'static Rule,
    text: &'a str,
}

impl Match<'_> {
    /// The part of the text that the pattern matches, which alone decides the finding.
    pub fn matched_text(&self) -> &str {
        let found = self.rule.regex().find(self.text);
        found.map_or(self.text, |found| found.as_str())
    }

    /// At most one, unless the rule `repeats`.
    pub fn findings(&self, audience: Audience) -> Vec<Problem> {
        let most = if self.rule.repeats { MOST_REPEATS } else { 1 };
        let matches = self.rule.regex().captures_iter(self.text).take(most);
        matches
            .filter_map(|captures| finding::of(self.rule, captures, audience))
            .map(|finding| finding.with_output(vec![quoted_line(self.text.trim())]))
            .collect()
    }
}
