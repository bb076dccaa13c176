//! Reads from a project's RUN lines with which options, and on which inputs, its tests use each pass.
//! Many passes do nothing without an option, or on input that was not written for them.

use std::collections::BTreeSet;

use super::directives::{self, Keyword};
use crate::base::digest::Digest;

/// Without these, the tool could not read the test at all.
const READING_FLAGS: [&str; 2] = ["allow-unregistered-dialect", "split-input-file"];
/// The options whose value is a pipeline of passes.
const PIPELINE_FLAGS: [&str; 3] = ["pass-pipeline", "passes", "p"];
/// In bytes. Longer options are hashed for a case's id, which also names a golden's file.
const LONGEST_IN_ID: usize = 60;

/// What one test's RUN lines do with the test itself as the input.
#[derive(Default)]
pub struct Uses {
    /// Each word that may be a pass's name, with its options.
    pub passes: BTreeSet<(String, Options)>,
    pub reading_flags: BTreeSet<&'static str>,
}

#[derive(Clone, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
pub enum Options {
    #[default]
    None,
    /// MLIR's, as in `--tile=size=4` or `tile{size=4}`.
    Mlir(String),
    /// LLVM's, as in `gvn<no-pre>`.
    Llvm(String),
}

impl Options {
    /// The pass `name` with these options, as the rest of a flag, or else as part of a pipeline.
    pub fn after(&self, name: &str, place: PassPlace) -> String {
        match (self, place) {
            (Self::None, _) => name.to_owned(),
            (Self::Mlir(text), PassPlace::Flag) => format!("{name}={text}"),
            (Self::Mlir(text), PassPlace::Pipeline) => format!("{name}{{{text}}}"),
            (Self::Llvm(text), _) => format!("{name}<{text}>"),
        }
    }

    /// What a case's id ends with.
    pub fn id_suffix(&self) -> String {
        let (Self::Mlir(text) | Self::Llvm(text)) = self else {
            return String::new();
        };
        if text.len() <= LONGEST_IN_ID && pattern!(r"^[\w=,. -]+$").is_match(text) {
            format!("#{}", text.replace(' ', "+"))
        } else {
            format!("#{:.8}", Digest::of(text.as_bytes()).to_string())
        }
    }
}

#[derive(Clone, Copy)]
pub enum PassPlace {
    Flag,
    Pipeline,
}

/// A test whose directives are malformed has no uses. Its own suite reports that.
pub fn in_test(contents: &[u8], tool: &str) -> Uses {
    let mut uses = Uses::default();
    let directives = directives::parse(contents).unwrap_or_default();
    for line in directives
        .iter()
        .filter(|directive| directive.keyword == Keyword::Run)
    {
        let command = pattern!(r#"(?:>&|[^'"|;&\\]|\\.|'[^']*'|"(?:[^"\\]|\\.)*")+"#);
        for words in command
            .find_iter(&line.text)
            .filter_map(|command| shlex::split(command.as_str()))
        {
            let reads_the_test = words.iter().any(|word| word == "%s" || word == "<%s");
            if let Some((program, arguments)) = words.split_first()
                && program.rsplit(['/', '%']).next() == Some(tool)
                && reads_the_test
            {
                uses.add_arguments(arguments);
            }
        }
    }
    uses
}

impl Uses {
    fn add_arguments(&mut self, arguments: &[String]) {
        for (index, argument) in arguments.iter().enumerate() {
            if !argument.starts_with('-') {
                continue;
            }
            let flag = argument.trim_start_matches('-');
            let (name, value) = flag.split_once('=').unwrap_or((flag, ""));
            if let Some(known) = READING_FLAGS.into_iter().find(|known| *known == flag) {
                self.reading_flags.insert(known);
            } else if !PIPELINE_FLAGS.contains(&name) {
                self.add_pass(name, Options::Mlir, value);
            } else if !value.is_empty() {
                self.add_pipeline(value);
            } else if let Some(next) = arguments.get(index + 1) {
                self.add_pipeline(next);
            }
        }
    }

    fn add_pipeline(&mut self, mut rest: &str) {
        while let Some(name) = pattern!(r"\w[\w.+-]*").find(rest) {
            rest = rest[name.end()..].trim_start();
            let (syntax, brackets): (fn(String) -> Options, _) = match rest.chars().next() {
                Some('<') => (Options::Llvm, ['<', '>']),
                _ => (Options::Mlir, ['{', '}']),
            };
            let (options, after) = split_bracketed(rest, brackets).unwrap_or(("", rest));
            self.add_pass(name.as_str(), syntax, options);
            rest = after;
        }
    }

    /// Options with a substitution, such as a file beside the test, mean nothing outside its suite.
    fn add_pass(&mut self, name: &str, syntax: fn(String) -> Options, options: &str) {
        let options = match options.trim() {
            "" => Options::None,
            text if text.contains('%') => return,
            text => syntax(text.to_owned()),
        };
        self.passes.insert((name.to_owned(), options));
    }
}

/// What is inside the bracket with which `text` starts, and what follows its partner.
fn split_bracketed(text: &str, [opening, closing]: [char; 2]) -> Option<(&str, &str)> {
    let inside = text.strip_prefix(opening)?;
    let mut depth = 0;
    for (offset, character) in inside.char_indices() {
        if character == opening {
            depth += 1;
        } else if character == closing && depth > 0 {
            depth -= 1;
        } else if character == closing {
            return Some((&inside[..offset], &inside[offset + 1..]));
        }
    }
    None
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn passes_are_read_from_flags_and_pipelines_of_commands_that_read_the_test() {
        for (line, expected) in [
            (
                "opt %s -cse --tile='a=1 b=2' | FileCheck %s --x",
                "cse tile{a=1 b=2}",
            ),
            ("opt --tile=\"a=|;\" < %s 2>&1 | opt --cse", "tile{a=|;}"),
            (
                "%opt %s \\\n RUN: --pass-pipeline='m(f(cse, tile{p={x} n=2}))'",
                "cse f m tile{p={x} n=2}",
            ),
            (
                "bin/opt -passes 'gvn<no-pre;a>,dce' %s",
                "dce gvn<no-pre;a>",
            ),
            ("opt %s --load=file=%S/x", ""),
            ("not opt %s --cse", ""),
            ("other-opt %s --cse", ""),
            ("opt %t --cse", ""),
        ] {
            let uses = in_test(format!("RUN: {line}\n").as_bytes(), "opt");
            let passes = uses
                .passes
                .iter()
                .map(|(name, options)| options.after(name, PassPlace::Pipeline));
            assert_eq!(Vec::from_iter(passes).join(" "), expected, "{line}");
        }
    }

    #[test]
    fn only_the_flags_for_reading_the_test_are_carried_over() {
        let uses = in_test(
            b"RUN: opt -split-input-file --verify-diagnostics %s\n",
            "opt",
        );
        assert_eq!(Vec::from_iter(uses.reading_flags), ["split-input-file"]);
    }

    #[test]
    fn an_id_has_plain_options_and_a_hash_of_others() {
        let suffix = |text: &str| Options::Mlir(text.to_owned()).id_suffix();
        assert_eq!(suffix("a=1,2 b"), "#a=1,2+b");
        assert_eq!(
            [suffix("a=../b").len(), suffix(&"a".repeat(61)).len()],
            [9, 9]
        );
        assert_ne!(suffix("a=1+b"), suffix("a=1 b"));
    }
}
