//! The messages that samebits recognises. They are data, in `rules/`; `rules/README.md` has the format.

use std::sync::{LazyLock, OnceLock};

use regex::{Captures, Regex};

use serde::Deserialize;

use super::cues::Cues;
use crate::analysis::diagnose::catalog::{self, Audience};
use crate::base::text::shorten;
use crate::model::kind::Kind;
use crate::model::problem::DependencyKind;
use crate::model::problem::{Problem, Severity};

/// The first rule that matches wins, so the general ones come last.
const FILES: [&str; 8] = [
    include_str!("rules/noise.yaml"),
    include_str!("rules/lit.yaml"),
    include_str!("rules/cargo.yaml"),
    include_str!("rules/toolchain.yaml"),
    include_str!("rules/programs.yaml"),
    include_str!("rules/cmake.yaml"),
    include_str!("rules/configure.yaml"),
    include_str!("rules/general.yaml"),
];

/// What a message says of the job that printed it.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Means {
    #[default]
    Stopped,
    MayHaveStopped,
    SwitchedOff,
    Harmless,
    Noise,
    Probe,
    Error,
    Place,
    Diagnostic,
    BlamesNeighbour,
    Consequence,
    CommandFailed,
    Failed,
    Succeeded,
}

impl Means {
    pub fn makes_a_finding(self) -> bool {
        matches!(
            self,
            Self::Stopped | Self::MayHaveStopped | Self::SwitchedOff | Self::Harmless
        )
    }
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Rule {
    pattern: String,
    #[serde(default)]
    pub means: Means,
    /// It is matched against a whole CMake message, as one line.
    #[serde(default)]
    in_cmake: bool,
    /// A tool under test that prints this could not start or load, whatever it is meant to do.
    #[serde(default)]
    pub at_run_time: bool,
    /// Each match in the message is a finding.
    #[serde(default)]
    repeats: bool,
    kind: Option<Kind>,
    sought: Option<DependencyKind>,
    name: Option<String>,
    says: Option<String>,
    instead: Option<String>,
    fix: Option<String>,
    #[cfg_attr(not(test), expect(dead_code, reason = "only the tests read them"))]
    pub samples: Vec<Sample>,
    #[serde(skip)]
    compiled: OnceLock<Regex>,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
#[cfg_attr(not(test), expect(dead_code, reason = "only the tests read them"))]
pub struct Sample {
    pub log: String,
    /// Each finding, as `SEVERITY KIND NAME`.
    pub finds: Vec<String>,
}

pub struct Rules {
    pub all: Vec<Rule>,
    cues: Cues,
}

pub static RULES: LazyLock<Rules> = LazyLock::new(|| {
    let all: Vec<Rule> = FILES
        .iter()
        .flat_map(|file| serde_saphyr::from_str::<Vec<Rule>>(file).expect("embedded rules"))
        .collect();
    Rules {
        cues: Cues::new(all.iter().map(|rule| rule.pattern.as_str())),
        all,
    }
});

pub struct Match<'t> {
    /// Lower is more specific.
    pub rank: usize,
    pub rule: &'static Rule,
    text: &'t str,
}

/// The first rule that matches `text`, which is one line, or with `in_cmake` one whole message.
pub fn first_match(text: &str, in_cmake: bool) -> Option<Match<'_>> {
    let candidates = RULES.cues.candidates(text.as_bytes());
    let rules = candidates.map(|rank| Match {
        rank,
        rule: &RULES.all[rank],
        text,
    });
    rules
        .filter(|found| found.rule.in_cmake == in_cmake)
        .find(|found| found.rule.regex().is_match(text))
}

impl Rule {
    fn regex(&self) -> &Regex {
        self.compiled
            .get_or_init(|| Regex::new(&self.pattern).expect("an embedded pattern"))
    }
}

impl Match<'_> {
    /// The part of the text that decides the finding.
    pub fn essence(&self) -> &str {
        self.rule
            .regex()
            .find(self.text)
            .map_or(self.text, |found| found.as_str())
    }

    /// None for a rule that makes none, and several only for one that `repeats`.
    pub fn findings(&self, audience: Audience) -> Vec<Problem> {
        let all = self
            .rule
            .regex()
            .captures_iter(self.text)
            .take(if self.rule.repeats { 50 } else { 1 });
        all.filter_map(|found| {
            self.finding(
                &Groups {
                    regex: self.rule.regex(),
                    found,
                },
                audience,
            )
        })
        .collect()
    }

    fn finding(&self, groups: &Groups<'_, '_>, audience: Audience) -> Option<Problem> {
        let rule = self.rule;
        let severity = match rule.means {
            Means::Stopped | Means::MayHaveStopped => Severity::Error,
            Means::SwitchedOff => Severity::Warning,
            Means::Harmless => Severity::Note,
            _ => return None,
        };

        let name = match (&rule.name, groups.get("phrase")) {
            (Some(template), _) => groups.fill(template, ""),
            (None, Some(phrase)) => name_in(phrase)?,
            (None, None) => groups.get("name")?.to_owned(),
        };
        let name = shorten(&name, 200);
        let fill = |template: &String| groups.fill(template, &name);
        let noun = rule
            .sought
            .map_or(String::new(), |sought| format!("the {} ", sought.noun()));
        let message = rule
            .says
            .as_ref()
            .map_or_else(|| format!("{noun}{name} was not found"), fill);
        let sought = rule.sought.or_else(|| Some(catalog::exactly(&name)?.is));
        let of_version = groups
            .get("wanted")
            .filter(|_| rule.instead.is_some() && groups.get("found").is_some());
        let of_version = of_version.map(|wanted| {
            format!(
                "provide {name} {}, or change what the project asks for",
                shorten(wanted, 100)
            )
        });
        Some(Problem {
            severity,
            sought,
            instead: rule
                .instead
                .iter()
                .map(fill)
                .filter(|text| !text.is_empty())
                .collect(),
            fix: rule
                .fix
                .as_ref()
                .map(fill)
                .or(of_version)
                .or_else(|| Some(catalog::advice(&name, sought?, audience, None))),
            output: vec![shorten(self.text.trim(), 300)],
            ..Problem::error(rule.kind.unwrap_or(Kind::Dependency), &name, message)
        })
    }
}

struct Groups<'r, 't> {
    regex: &'r Regex,
    found: Captures<'t>,
}

impl Groups<'_, '_> {
    /// A pattern cannot use a group's name twice, so `name2` and `name3` stand for `name`.
    fn get(&self, wanted: &str) -> Option<&str> {
        let names = self.regex.capture_names().flatten();
        let mut fitting = names.filter(|name| name.trim_end_matches(char::is_numeric) == wanted);
        fitting
            .find_map(|name| self.found.name(name))
            .map(|group| group.as_str().trim())
    }

    /// Fills in each `{group}`. A part in `[…]` is left out unless all of its groups matched.
    fn fill(&self, template: &str, name: &str) -> String {
        let value = |group: &str| {
            if group == "name" && !name.is_empty() {
                Some(name)
            } else {
                self.get(group)
            }
        };
        let group = pattern!(r"\{(\w+)\}");
        let kept = pattern!(r"\[([^\[\]]*)\]").replace_all(template, |part: &Captures<'_>| {
            let is_whole = group
                .captures_iter(&part[1])
                .all(|each| value(&each[1]).is_some());
            if is_whole {
                part[1].to_owned()
            } else {
                String::new()
            }
        });
        group
            .replace_all(&kept, |each: &Captures<'_>| {
                shorten(value(&each[1]).unwrap_or(""), 400)
            })
            .into_owned()
    }
}

/// The thing that a project's own words are about: `FileCheck` in "the LLVM FileCheck tool".
fn name_in(phrase: &str) -> Option<String> {
    let filler = pattern!(
        r"(?i)^(an?|the|any|required|optional|suitable|usable|working|valid|compatible|system|external|package|program|executable|binary|tool|utility|library|libraries|headers?|module|installation|development|support|command|was|were|is|are|not|count|could|be|but|it|warning|error|[\d.<>=]*)$"
    );
    let words = phrase
        .split_whitespace()
        .map(|word| word.trim_matches(|c: char| "'\"`‘’().,:;!".contains(c)));
    let words: Vec<&str> = words
        .take_while(|word| {
            ![
                "in", "at", "for", "on", "using", "with", "or", "which", "so", "to", "from",
            ]
            .contains(word)
        })
        .filter(|word| !filler.is_match(word))
        .collect();
    let known = words.iter().rev().find(|word| catalog::is_well_known(word));
    known
        .map(|word| (*word).to_owned())
        .or_else(|| (1..=3).contains(&words.len()).then(|| words.join(" ")))
}
