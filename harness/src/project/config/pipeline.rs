//! Reads the configuration's `pipelines:`. A pipeline is a named shell command, such as
//! `my-opt {input}`, that makes one test case of each file in its corpus of inputs. With `passes:`,
//! it makes one for each file and each matching pass that the tool lists.

use std::time::Duration;

use anyhow::Result;
use indexmap::IndexMap;
use serde_saphyr::Location;

use super::document::{self, ShortOr, Spanned, Text};
use super::load::CaseContext;
use super::source::ConfigFile;
use super::{Comparing, validate};
use crate::base::text::closest;

type Entry = Spanned<ShortOr<document::Pipeline>>;

pub struct Pipeline {
    pub name: Text,
    /// A shell command, with its placeholders.
    pub run: String,
    /// Patterns for the input files, each of which is `{input}` in turn.
    pub corpus: Vec<Text>,
    /// Patterns for further files that the command reads.
    pub files: Option<Vec<Text>>,
    pub timeout: Duration,
    pub comparing: Comparing,
    pub passes: Option<Passes>,
}

/// What `{pass}` stands for in a pipeline.
pub struct Passes {
    /// The tool that gets the pass: the last one that the command names before `{pass}`.
    pub tool: String,
    /// Which passes to take. A pattern that starts with `!` leaves passes out.
    pub patterns: Vec<Text>,
    /// `passes-listed-by:`, the tool's arguments for listing its passes. `None` means `--help`.
    pub listed_by: Option<Vec<String>>,
    /// Patterns for the tests whose RUN lines give the passes options and further inputs.
    pub options_from: Vec<Text>,
}

impl Passes {
    /// The arguments that make the tool list its passes.
    pub fn arguments(&self) -> Vec<&str> {
        match &self.listed_by {
            Some(words) => words.iter().map(String::as_str).collect(),
            None => vec!["--help"],
        }
    }
}

pub fn read_all(
    context: &CaseContext<'_>,
    entries: IndexMap<Text, Entry>,
) -> Result<Vec<Pipeline>> {
    entries
        .into_iter()
        .map(|(name, entry)| read(context, name, entry))
        .collect()
}

fn read(context: &CaseContext<'_>, name: Text, entry: Entry) -> Result<Pipeline> {
    let source = context.source;
    validate::name(source, &name, "pipeline")?;
    let location = entry.location;
    let entry = match entry.value {
        ShortOr::Short(run) => document::Pipeline {
            run,
            ..Default::default()
        },
        ShortOr::Long(entry) => *entry,
    };
    check_command(source, location, &entry.run)?;
    let passes = read_passes(context, &name, &entry)?;
    let corpus = entry
        .corpus
        .unwrap_or_else(|| context.default_corpus.to_vec());
    if corpus.is_empty() {
        return Err(source.error(
            &name,
            format!("pipeline `{}` has no corpus", name.value),
            "add `corpus: [PATTERN]`, to this pipeline or at the top level",
        ));
    }
    Ok(Pipeline {
        name,
        run: entry.run,
        corpus,
        files: entry.files,
        timeout: validate::timeout(source, entry.timeout.as_ref(), context.default_timeout)?,
        comparing: context
            .comparing
            .with(source, &entry.ignore, entry.stderr)?,
        passes,
    })
}

fn check_command(source: &ConfigFile, location: Location, command: &str) -> Result<()> {
    if command.trim().is_empty() {
        return Err(source.error_at(
            location,
            "this pipeline has no command",
            "write one, such as \"my-opt {input}\"",
        ));
    }
    if let Some(word) = misspelt_input(command) {
        let message = format!("unknown placeholder `{word}`");
        return Err(source.error_at(location, message, "did you mean `{input}`?"));
    }
    Ok(())
}

/// Braces are also the syntax of the shell, of awk and of pass options. So a braced word counts as
/// a mistake only if it is close to `{input}`, in a command that has no `{input}`.
fn misspelt_input(command: &str) -> Option<&str> {
    if command.contains("{input}") {
        return None;
    }
    pattern!(r"\$?\{ ?\w+ ?\}")
        .find_iter(command)
        .map(|found| found.as_str())
        .find(|word| !word.starts_with('$') && closest(word, ["{input}"]).is_some())
}

fn read_passes(
    context: &CaseContext<'_>,
    name: &Text,
    entry: &document::Pipeline,
) -> Result<Option<Passes>> {
    let source = context.source;
    let Some(patterns) = &entry.passes else {
        if entry.passes_listed_by.is_some() {
            let message = "`passes-listed-by` is given without `passes`";
            return Err(source.error(name, message, "add `passes: [\"*\"]`"));
        }
        if entry.options_from.is_some() {
            let message = "`options-from` is given without `passes`";
            return Err(source.error(name, message, "add `passes: [\"*\"]`"));
        }
        return Ok(None);
    };
    if patterns
        .iter()
        .all(|pattern| pattern.value.starts_with('!'))
    {
        let help = "add a pattern, such as \"*\" or \"my-*\"";
        return Err(source.error(name, "`passes` selects nothing", help));
    }
    let Some(tool) = tool_before_pass(&entry.run, context.tools) else {
        return Err(source.error(
            name,
            "this pipeline has `passes`, and gives them to no tool",
            "write `{pass}` after a name from `tools:`, as in \"my-opt {input} --{pass}\"",
        ));
    };
    Ok(Some(Passes {
        tool: tool.to_owned(),
        patterns: patterns.clone(),
        listed_by: entry.passes_listed_by.clone(),
        options_from: entry.options_from.clone().unwrap_or_default(),
    }))
}

fn tool_before_pass<'a>(command: &'a str, tools: &IndexMap<String, String>) -> Option<&'a str> {
    let (before, _) = command.split_once("{pass}")?;
    pattern!(r"[\w.+-]+")
        .find_iter(before)
        .map(|word| word.as_str())
        .filter(|word| tools.contains_key(*word))
        .last()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_a_near_miss_of_input_is_a_mistake() {
        for (command, expected) in [
            ("opt {inptu}", Some("{inptu}")),
            ("opt { input }", Some("{ input }")),
            ("opt {input} {inptu}", None),
            ("opt ${inputs}", None),
            ("opt | awk '{print}'", None),
        ] {
            assert_eq!(misspelt_input(command), expected, "{command}");
        }
    }

    #[test]
    fn a_pass_goes_to_the_last_tool_before_it() {
        let tools = IndexMap::from(["a-opt", "b-opt"].map(|name| (name.into(), String::new())));
        for (command, expected) in [
            ("a-opt {input} --{pass} | b-opt", Some("a-opt")),
            ("a-opt {input} | b-opt --{pass}", Some("b-opt")),
            ("c-opt --{pass} | a-opt", None),
            ("a-opt {input}", None),
        ] {
            assert_eq!(tool_before_pass(command, &tools), expected, "{command}");
        }
    }
}
