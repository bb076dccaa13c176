//! Makes a case of a pipeline and each file of its corpus, and a script of its command.
//!
//! A pipeline is a named shell command in the configuration, such as `my-opt --{pass} {input}`. It
//! runs once for each file of its corpus, and with `passes:` also for each of the tool's passes.

use std::sync::Arc;

use anyhow::Result;

use super::case::Origin;
use super::pass_uses::{Options, PassPlace};
use super::{Case, Script, ScriptLine, named_files};
use crate::project::config::{Config, Pipeline};
use crate::project::glob;
use crate::toolchain::shell::{Places, Variables};

/// What `{pass}` stands for in one case.
#[derive(Default)]
pub struct PassChoice {
    /// `None` for the baseline, in which the command runs without the word that holds `{pass}`.
    pub registered: Option<Registered>,
    /// The flags without which the tool cannot read the input. They go beside that word.
    pub reading_flags: Vec<&'static str>,
}

pub struct Registered {
    pub name: String,
    pub options: Options,
    /// The targets whose tool has it.
    pub targets: Vec<String>,
}

/// The files that a pipeline reads, relative to the configuration.
pub struct Inputs<'a> {
    pipeline: &'a Pipeline,
    pub corpus: Vec<String>,
    /// The tests whose RUN lines give passes their options, and further inputs.
    pub tests: Vec<String>,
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
            tests: match &pipeline.passes {
                Some(passes) if !passes.options_from.is_empty() => {
                    glob::expand(config, &passes.options_from)?
                }
                _ => Vec::new(),
            },
            other_files: other_files.into(),
        })
    }

    /// One case for each file of the corpus.
    pub fn cases(&self, pass: Option<PassChoice>) -> Vec<Case<'a>> {
        let pass = pass.map(Arc::new);
        self.corpus
            .iter()
            .map(|file| self.case(file, pass.clone()))
            .collect()
    }

    pub fn case(&self, file: &str, pass: Option<Arc<PassChoice>>) -> Case<'a> {
        let group = &self.pipeline.name.value;
        let id = match pass.as_ref().and_then(|pass| pass.registered.as_ref()) {
            Some(Registered { name, options, .. }) => {
                format!("{group}={name}::{file}{}", options.id_suffix())
            }
            None => format!("{group}::{file}"),
        };
        Case {
            id,
            file: file.to_owned(),
            timeout: self.pipeline.timeout,
            group,
            comparing: &self.pipeline.comparing,
            origin: Origin::Pipeline {
                command: &self.pipeline.run,
                other_files: Arc::clone(&self.other_files),
                pass,
            },
        }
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
        Some(pass) => with_pass_word(command, pass),
        None => command.to_owned(),
    };
    let place = if pattern!(r#"(^|\s)["']?--?\{pass\}"#).is_match(&command) {
        PassPlace::Flag
    } else {
        PassPlace::Pipeline
    };
    let registered = pass.and_then(|pass| pass.registered.as_ref());
    let pass = registered.map(|pass| pass.options.after(&pass.name, place));
    // A tool would take a file name with a leading dash for an option.
    let input = if input.starts_with('-') {
        format!("./{input}")
    } else {
        input.to_owned()
    };
    let mut variables = Variables::default();
    let line = ScriptLine {
        number: 0,
        command: fill_placeholders(&command, &input, pass.as_deref(), places, &mut variables),
    };
    Script {
        lines: vec![line],
        variables,
        stops_at_any_failure: true,
        names_target: command.contains("{target}"),
        ..Script::default()
    }
}

/// Adds the flags for reading to each shell word that holds `{pass}`, and for the baseline removes the word.
fn with_pass_word(command: &str, pass: &PassChoice) -> String {
    let shell_word = pattern!(r#"(?:[^\s'"|;&<>()]|'[^']*'|"[^"]*")+"#);
    let replacement = |word: &regex::Captures<'_>| {
        if !word[0].contains("{pass}") {
            return word[0].to_owned();
        }
        let mut words = Vec::from_iter(pass.reading_flags.iter().map(|flag| format!("--{flag}")));
        if pass.registered.is_some() {
            words.push(word[0].to_owned());
        }
        words.join(" ")
    };
    shell_word.replace_all(command, replacement).into_owned()
}

fn fill_placeholders(
    command: &str,
    input: &str,
    pass: Option<&str>,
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
            "pass" => pass,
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

    fn choice(name: &str, options: Options) -> PassChoice {
        let (name, targets) = (name.to_owned(), Vec::new());
        PassChoice {
            registered: Some(Registered {
                name,
                options,
                targets,
            }),
            reading_flags: Vec::new(),
        }
    }

    #[test]
    fn options_take_the_form_of_their_place_and_stay_text() {
        let mut tile = choice("tile", Options::Mlir("n=4".into()));
        tile.reading_flags.push("split-input-file");
        assert_eq!(
            command_of("t --{pass}", "a", Some(&tile)),
            "t --split-input-file --tile=n=4"
        );
        let hostile = choice("tile", Options::Mlir("$(x)".into()));
        assert_eq!(
            command_of("t -p={pass}", "a", Some(&hostile)),
            r#"t -p="${samebits_path_0}""#
        );
    }

    #[test]
    fn a_pass_is_filled_in_or_left_out_with_its_whole_word() {
        let cse = choice("cse", Options::None);
        for (command, with, without) in [
            ("t --{pass}|u", "t --cse|u", "t |u"),
            ("t -p='m(a, {pass})' b", "t -p='m(a, cse)' b", "t  b"),
        ] {
            assert_eq!(command_of(command, "a", Some(&cse)), with);
            assert_eq!(
                command_of(command, "a", Some(&PassChoice::default())),
                without
            );
        }
    }
}
