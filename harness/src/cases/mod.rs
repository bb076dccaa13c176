//! The cases of a configuration, and the shell script that each one is on a target.

mod condition;
mod directives;
pub mod glob;
mod pipeline;
mod runlines;
mod shard;
pub mod shell;
mod suite;

use std::collections::BTreeSet;
use std::path::PathBuf;
use std::sync::Arc;
use std::time::Duration;

use anyhow::Result;

use crate::config::{Config, Suite, Target};
use crate::provision::llvm::helper_names;
use directives::{Directive, Keyword};
pub use shard::Shard;
use shell::{Places, Variables};

/// Every script holds its own scratch folder open on this descriptor, so one absolute path names
/// a different folder for each target and case, with no mount and no privilege.
pub const WORK_DESCRIPTOR: u32 = 200;
pub const WORK_FOLDER: &str = "/proc/self/fd/200";

/// One pipeline over one corpus file, or one RUN-line test.
pub struct Case<'a> {
    pub id: String,
    /// The corpus file or the test, relative to the configuration.
    pub file: String,
    pub timeout: Duration,
    source: Source<'a>,
}

enum Source<'a> {
    Pipeline { command: &'a str, files: Arc<[String]> },
    Test { suite: &'a Suite, path: PathBuf, directives: Result<Vec<Directive>, String> },
}

pub enum Plan {
    Run(Script),
    /// The directive that says so, and the features that are wanting.
    Unsupported {
        directive: String,
        lacks: Vec<String>,
    },
    /// The test cannot be run as written.
    Invalid(String),
}

#[derive(Default)]
pub struct Script {
    pub lines: Vec<ScriptLine>,
    pub variables: Variables,
    pub expects_failure: bool,
    /// Whether `{target}` was filled in.
    pub names_target: bool,
    /// Whether `a; b` stops when `a` fails. In a RUN line it does not, as in lit.
    pub stops_at_any_failure: bool,
}

pub struct ScriptLine {
    /// The RUN line's number in its file; 0 for a pipeline.
    pub number: u32,
    pub command: String,
}

/// Every case, in the configuration's order.
pub fn discover(config: &Config) -> Result<Vec<Case<'_>>> {
    if config.pipelines.is_empty() && config.suites.is_empty() {
        return Err(config.source.render(None, "there is nothing to run", "add `pipelines:` or `suites:`"));
    }
    let mut cases = Vec::new();
    for pipeline in &config.pipelines {
        cases.extend(pipeline::cases(config, pipeline)?);
    }
    for suite in &config.suites {
        cases.extend(suite::cases(config, suite)?);
    }
    Ok(cases)
}

impl Case<'_> {
    pub fn is_pipeline(&self) -> bool {
        matches!(self.source, Source::Pipeline { .. })
    }

    /// The project's files to copy into the scratch folder. A test reads its own in place.
    pub fn staged_files(&self) -> Vec<&str> {
        match &self.source {
            Source::Pipeline { files, .. } => files.iter().chain([&self.file]).map(String::as_str).collect(),
            Source::Test { .. } => Vec::new(),
        }
    }

    /// `found` holds the features that come of optional requirements.
    pub fn plan(&self, target: &Target, found: &[String], places: &Places) -> Plan {
        match &self.source {
            Source::Pipeline { command, .. } => Plan::Run(pipeline::script(command, &self.file, places)),
            Source::Test { directives: Err(problem), .. } => Plan::Invalid(problem.clone()),
            Source::Test { suite, path, directives: Ok(directives) } => {
                runlines::plan(directives, path, suite, &[&runlines::features(suite, target), found].concat(), places)
                    .unwrap_or_else(Plan::Invalid)
            }
        }
    }

    /// Whether its commands have `word` on its own.
    pub fn names(&self, word: &str) -> bool {
        let continues = |c: char| c.is_alphanumeric() || "_-.".contains(c);
        self.commands().iter().any(|command| {
            let is_alone = |start: usize| {
                !command[..start].ends_with(continues) && !command[start + word.len()..].starts_with(continues)
            };
            command.match_indices(word).any(|(start, _)| is_alone(start))
        })
    }

    fn commands(&self) -> Vec<&str> {
        match &self.source {
            Source::Pipeline { command, .. } => vec![command],
            Source::Test { suite, directives, .. } => {
                let is_command = |directive: &&Directive| {
                    matches!(directive.keyword, Keyword::Run | Keyword::Define | Keyword::Redefine)
                };
                let own = directives.iter().flatten().filter(is_command).map(|directive| directive.text.as_str());
                own.chain(suite.substitutions.values().map(String::as_str)).collect()
            }
        }
    }
}

/// Which of FileCheck and its companions `cases` use as commands.
pub fn helpers_named(cases: &[Case<'_>]) -> BTreeSet<&'static str> {
    let command_word =
        pattern!(r"(?m)(?:^|[|;&(]|%\{ |\} *=)\s*(?:env\s+(?:\S+=\S*\s+)*)?([\w-]+)(?:\s+(FileCheck|count)\b)?");
    let mut named = BTreeSet::new();
    for command in cases.iter().flat_map(Case::commands) {
        for found in command_word.captures_iter(command) {
            let negated = found.get(2).filter(|_| &found[1] == "not").map(|word| word.as_str());
            named.extend(helper_names().filter(|name| *name == &found[1] || Some(*name) == negated));
        }
    }
    named
}
