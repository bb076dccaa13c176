//! Makes the finding for one match of a log rule, from the rule's templates and the groups that its
//! pattern captured.
//!
//! A rule is a regular expression for a known message, such as a linker's "cannot find -lz". Its
//! optional templates word the finding: `name` is the thing, `says` the message, `instead` what was
//! there and would not do, and `fix` the advice. `sought` is the sort of dependency.

use regex::Captures;

use super::Rule;
use super::template::Groups;
use crate::analysis::diagnose::catalog::{self, Audience};
use crate::base::text::shorten;
use crate::model::kind::Kind;
use crate::model::problem::Problem;

const LONGEST_NAME: usize = 200;
const LONGEST_VERSION: usize = 100;
const MOST_WORDS_IN_NAME: usize = 3;
/// In "FileCheck in /usr/bin", the name ends before such a word.
const WORDS_AFTER_NAME: [&str; 11] = [
    "in", "at", "for", "on", "using", "with", "or", "which", "so", "to", "from",
];

/// `None` if the rule makes no finding, or the match names nothing.
pub fn of(rule: &Rule, captures: Captures<'_>, audience: Audience) -> Option<Problem> {
    let severity = rule.means.severity()?;
    let mut groups = Groups {
        regex: rule.regex(),
        captures,
        finding_name: None,
    };
    let name = shorten(&name(rule, &groups)?, LONGEST_NAME);
    groups.finding_name = Some(&name);

    let kind = rule.kind.unwrap_or(Kind::Dependency);
    let mut finding = Problem::error(kind, &name, message(rule, &groups, &name));
    finding.severity = severity;
    finding.sought = rule.sought.or_else(|| Some(catalog::exactly(&name)?.is));
    if let Some(template) = &rule.instead {
        let instead = groups.fill(template);
        if !instead.is_empty() {
            finding.instead.push(instead);
        }
    }
    finding.fix = specific_fix(rule, &groups, &name)
        .or_else(|| Some(catalog::advice(&name, finding.sought?, audience, None)));
    Some(finding)
}

fn name(rule: &Rule, groups: &Groups<'_>) -> Option<String> {
    if let Some(template) = &rule.name {
        Some(groups.fill(template))
    } else if let Some(phrase) = groups.get("phrase") {
        name_in(phrase)
    } else {
        groups.get("name").map(str::to_owned)
    }
}

fn message(rule: &Rule, groups: &Groups<'_>, name: &str) -> String {
    match (&rule.says, rule.sought) {
        (Some(template), _) => groups.fill(template),
        (None, Some(sought)) => format!("the {} {name} was not found", sought.noun()),
        (None, None) => format!("{name} was not found"),
    }
}

/// The rule's own advice, or that for a wrong version. `None` leaves it to the catalog of
/// well-known dependencies.
fn specific_fix(rule: &Rule, groups: &Groups<'_>, name: &str) -> Option<String> {
    if let Some(template) = &rule.fix {
        return Some(groups.fill(template));
    }
    let found_another_version = rule.instead.is_some() && groups.get("found").is_some();
    if !found_another_version {
        return None;
    }
    let wanted = shorten(groups.get("wanted")?, LONGEST_VERSION);
    Some(format!(
        "provide {name} {wanted}, or change what the project asks for"
    ))
}

/// The thing that a project's own words are about: `FileCheck` in "the LLVM FileCheck tool".
fn name_in(phrase: &str) -> Option<String> {
    // Words that are no part of a name, and version numbers.
    let filler = pattern!(
        r"(?i)^(an?|the|any|required|optional|suitable|usable|working|valid|compatible|system|external|package|program|executable|binary|tool|utility|library|libraries|headers?|module|installation|development|support|command|was|were|is|are|not|count|could|be|but|it|warning|error|[\d.<>=]*)$"
    );
    let words: Vec<&str> = phrase
        .split_whitespace()
        .map(|word| word.trim_matches(|c| "'\"`‘’().,:;!".contains(c)))
        .take_while(|word| !WORDS_AFTER_NAME.contains(word))
        .filter(|word| !filler.is_match(word))
        .collect();
    if let Some(known) = words.iter().rfind(|word| catalog::is_well_known(word)) {
        Some((*known).to_owned())
    } else if (1..=MOST_WORDS_IN_NAME).contains(&words.len()) {
        Some(words.join(" "))
    } else {
        None
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_phrase_is_about_its_last_known_word_or_its_few_telling_ones() {
        for (phrase, expected) in [
            ("the LLVM FileCheck tool", Some("FileCheck")),
            ("a usable 'acme gen' in /opt/llvm", Some("acme gen")),
            ("the required library", None),
            ("one two three four", None),
        ] {
            assert_eq!(name_in(phrase).as_deref(), expected, "{phrase}");
        }
    }
}
