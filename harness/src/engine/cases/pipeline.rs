//! Makes a case of a pipeline and each file of its corpus, and a script of its command.
//!
//! A pipeline is a named shell command in the configuration, such as `my-opt --{pass} {input}`. It
//! runs once for each file of its corpus, and with `passes:` also for each of the tool's passes.

use std::sync::Arc;

use anyhow::Result;

use super::case::Origin;
use super::{Case, Script, ScriptLine, named_files};
use crate::project::config::{Config, Pipeline};
use crate::project::glob;
use crate::toolchain::shell::{Places, Variables};

/// What `{pass}` stands for in one case.
pub enum PassChoice {
    /// The baseline: the command runs without the word that holds `{pass}`.
    LeftOut,
    Registered {
        name: String,
        /// The targets whose tool has it.
        targets: Vec<String>,
    },
}

/// The files that a pipeline reads, relative to the configuration.
pub struct Inputs<'a> {
    pipeline: &'a Pipeline,
    pub corpus: Vec<String>,
    /// What the command reads besides the corpus file.
    other_files: Arc<[String]>,
}

impl<'a> Inputs<'a> {
    pub fn find(config: &Config, pipeline: &'a Pipeline) -> Result<Self> {
        let other_files = match &pipeline.files {
            Some(patterns) => glob::expand(config, patterns)?,
            None => files_named_in_command(config, pipeline)?,
        };
        Ok(Self {
            pipeline,
            corpus: glob::expand(config, &pipeline.corpus)?,
            other_files: other_files.into(),
        })
    }

    /// One case for each file of the corpus.
    pub fn cases(&self, pass: Option<PassChoice>) -> Vec<Case<'a>> {
        let group = &self.pipeline.name.value;
        let id_prefix = match &pass {
            Some(PassChoice::Registered { name, .. }) => format!("{group}={name}"),
            Some(PassChoice::LeftOut) | None => group.clone(),
        };
        let pass = pass.map(Arc::new);
        let case = |file: &String| Case {
            id: format!("{id_prefix}::{file}"),
            file: file.clone(),
            timeout: self.pipeline.timeout,
            group,
            comparing: &self.pipeline.comparing,
            origin: Origin::Pipeline {
                command: &self.pipeline.run,
                other_files: Arc::clone(&self.other_files),
                pass: pass.clone(),
            },
        };
        self.corpus.iter().map(case).collect()
    }
}

fn files_named_in_command(config: &Config, pipeline: &Pipeline) -> Result<Vec<String>> {
    let is_tool = |word: &str| config.tools.contains_key(word);
    named_files::find(&config.root, &pipeline.run, is_tool).map_err(|error| {
        config.source.error(
            &pipeline.name,
            format!("{error:#}"),
            "list what it reads under `files:`, or write `files: []`",
        )
    })
}

pub fn script(command: &str, input: &str, pass: Option<&PassChoice>, places: &Places) -> Script {
    let command = match pass {
        None => command.to_owned(),
        Some(PassChoice::LeftOut) => without_pass(command),
        // A pass's name has no character that means anything to the shell.
        Some(PassChoice::Registered { name, .. }) => command.replace("{pass}", name),
    };
    // A tool would take a file name with a leading dash for an option.
    let input = if input.starts_with('-') {
        format!("./{input}")
    } else {
        input.to_owned()
    };
    let mut variables = Variables::default();
    let line = ScriptLine {
        number: 0,
        command: fill_placeholders(&command, &input, places, &mut variables),
    };
    Script {
        lines: vec![line],
        variables,
        stops_at_any_failure: true,
        names_target: command.contains("{target}"),
        ..Script::default()
    }
}

/// Removes each shell word that holds `{pass}`.
fn without_pass(command: &str) -> String {
    let shell_word = pattern!(r#"(?:[^\s'"|;&<>()]|'[^']*'|"[^"]*")+"#);
    let replacement = |word: &regex::Captures<'_>| {
        if word[0].contains("{pass}") {
            String::new()
        } else {
            word[0].to_owned()
        }
    };
    shell_word.replace_all(command, replacement).into_owned()
}

fn fill_placeholders(
    command: &str,
    input: &str,
    places: &Places,
    variables: &mut Variables,
) -> String {
    let mut filled = String::new();
    let mut copied_to = 0;
    for placeholder in pattern!(r"\$?\{\w+\}").find_iter(command) {
        // `${name}` is the shell's.
        if placeholder.as_str().starts_with('$') {
            continue;
        }
        let value = match placeholder.as_str().trim_matches(['{', '}']) {
            "input" => Some(input),
            name => places.get(name),
        };
        if let Some(value) = value {
            filled.push_str(&command[copied_to..placeholder.start()]);
            variables.append(&mut filled, value);
            copied_to = placeholder.end();
        }
    }
    filled + &command[copied_to..]
}

#[cfg(test)]
mod tests {
    use super::*;

    fn command_of(command: &str, input: &str, pass: Option<&PassChoice>) -> String {
        let places = Places {
            target: "s390x".into(),
            sysroot: "/root".into(),
            llvm: None,
            build: Some("/build".into()),
        };
        script(command, input, pass, &places)
            .lines
            .remove(0)
            .command
    }

    #[test]
    fn placeholders_are_filled_and_other_braces_stay() {
        for (command, input, expected) in [
            ("t {input} {build}/{target}", "a", "t a /build/s390x"),
            ("t {input}", "-a", "t ./-a"),
            ("t {input}", "a b", r#"t "${samebits_path_0}""#),
            ("t ${input} {llvm} {x}", "a", "t ${input} {llvm} {x}"),
        ] {
            assert_eq!(command_of(command, input, None), expected, "{command}");
        }
    }

    #[test]
    fn a_pass_is_filled_in_or_left_out_with_its_whole_word() {
        let cse = PassChoice::Registered {
            name: "cse".into(),
            targets: Vec::new(),
        };
        for (command, with, without) in [
            ("t --{pass}|u", "t --cse|u", "t |u"),
            ("t -p='m(a, {pass})' b", "t -p='m(a, cse)' b", "t  b"),
        ] {
            assert_eq!(command_of(command, "a", Some(&cse)), with);
            assert_eq!(
                command_of(command, "a", Some(&PassChoice::LeftOut)),
                without
            );
        }
    }
}
