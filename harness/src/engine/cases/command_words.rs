//! Guesses which programs a shell command starts, without parsing it.
//!
//! This tells, before anything runs, which of lit's helper programs the host must have, and which
//! tools are used often enough to keep a process of them running.

use std::collections::BTreeSet;

use super::Case;
use crate::model::lit_helpers::helper_names;

/// Which of FileCheck and its companions `cases` use as commands.
pub fn helpers_named(cases: &[Case<'_>]) -> BTreeSet<&'static str> {
    let commands = cases.iter().flat_map(Case::commands);
    commands.flat_map(helpers_in).collect()
}

fn helpers_in(command: &str) -> Vec<&'static str> {
    let command_start = pattern!(concat!(
        // Where a command can start: a line, an operator, a branch of `%if`, or a definition.
        r"(?m)(?:^|[|;&(]|%\{ |\{ ! |\} *=)\s*",
        // `env` and its assignments.
        r"(?:env\s+(?:\S+=\S*\s+)*)?",
        // The program, and the next word in case the program is `not`.
        r"([\w-]+)(?:\s+(FileCheck|count)\b)?",
    ));
    let helper = |word: &str| helper_names().find(|name| *name == word);
    let mut helpers = Vec::new();
    for words in command_start.captures_iter(command) {
        helpers.extend(helper(&words[1]));
        if &words[1] == "not"
            && let Some(negated) = words.get(2)
        {
            helpers.extend(helper(negated.as_str()));
        }
    }
    helpers
}

/// Whether `word` occurs in `command` other than as a part of a longer name.
pub fn has_word(command: &str, word: &str) -> bool {
    let is_in_name = |c: char| c.is_alphanumeric() || "_-.".contains(c);
    command.match_indices(word).any(|(start, _)| {
        !command[..start].ends_with(is_in_name)
            && !command[start + word.len()..].starts_with(is_in_name)
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_helper_counts_only_where_a_command_starts() {
        for (command, expected) in [
            ("opt %s | FileCheck %s", &["FileCheck"][..]),
            ("not FileCheck %s", &["not", "FileCheck"]),
            (
                "env A=1 split-file %s %t && count 0",
                &["split-file", "count"],
            ),
            ("%{check} = FileCheck %s", &["FileCheck"]),
            ("echo count", &[]),
            ("opt --not FileCheck", &[]),
        ] {
            assert_eq!(helpers_in(command), expected, "{command}");
        }
    }

    #[test]
    fn a_word_is_not_a_part_of_a_name() {
        for (command, expected) in [
            ("opt a", true),
            ("a|bin/opt", true),
            ("mlir-opt opt.mlir", false),
            ("option opt", true),
        ] {
            assert_eq!(has_word(command, "opt"), expected, "{command}");
        }
    }
}
