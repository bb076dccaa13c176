//! A case, and the three places that one can come from: a pipeline, a plain suite or a lit suite.
//!
//! A pipeline is a shell command from the configuration that runs once for each file of a corpus. A
//! plain suite is a folder of files with RUN lines that has no need of lit.

use std::collections::HashMap;
use std::path::PathBuf;
use std::sync::Arc;
use std::time::Duration;

use super::directives::Directive;
use super::pipeline::{self, PassChoice};
use super::{Plan, command_words, run_lines};
use crate::model::record::Skip;
use crate::project::config::{Comparing, IgnoredFiles, Stderr, Suite, Target};
use crate::toolchain::shell::Places;

/// One pipeline over one corpus file, or one test.
pub struct Case<'a> {
    /// `NAME::PATH`, where the name is its pipeline's or suite's.
    pub id: String,
    /// The corpus file or the test, relative to the configuration.
    pub file: String,
    pub timeout: Duration,
    /// The name of its pipeline or suite.
    pub(super) group: &'a str,
    pub(super) comparing: &'a Comparing,
    pub(super) origin: Origin<'a>,
}

pub(super) enum Origin<'a> {
    Pipeline {
        command: &'a str,
        /// What the command reads besides the corpus file.
        other_files: Arc<[String]>,
        /// `None` if the pipeline has no `passes:`.
        pass: Option<Arc<PassChoice>>,
    },
    /// A file with RUN lines, which samebits reads itself.
    PlainTest {
        suite: &'a Suite,
        path: PathBuf,
        /// An error says what is wrong with the file.
        directives: Result<Vec<Directive>, String>,
    },
    /// A test that the project's lit has read.
    LitTest {
        /// The test's plan on each target, by the target's name. A target that is missing does not
        /// have the test.
        plans: HashMap<String, Plan>,
    },
}

impl Case<'_> {
    pub fn is_pipeline(&self) -> bool {
        matches!(self.origin, Origin::Pipeline { .. })
    }

    pub fn ignored_files(&self) -> &IgnoredFiles {
        &self.comparing.ignored_files
    }

    pub fn compares_stderr(&self) -> bool {
        self.comparing.stderr == Stderr::Compare
    }

    /// The pass that fills `{pass}` in the case's command. The name is empty for the baseline case
    /// that leaves the pass out. `None` if the command is not run pass by pass.
    pub fn pass(&self) -> Option<&str> {
        let Origin::Pipeline { pass, .. } = &self.origin else {
            return None;
        };
        Some(
            pass.as_ref()?
                .registered
                .as_ref()
                .map_or("", |pass| &pass.name),
        )
    }

    /// The project's files to copy into the scratch folder. A test reads its own in place.
    pub fn staged_files(&self) -> Vec<&str> {
        let Origin::Pipeline { other_files, .. } = &self.origin else {
            return Vec::new();
        };
        let files = other_files.iter().chain([&self.file]);
        files.map(String::as_str).collect()
    }

    /// What the case does on `target`. `optional_features` are the optional entries of `requires:`
    /// that the target meets, and `places` fills placeholders such as `{build}`.
    pub fn plan(&self, target: &Target, optional_features: &[String], places: &Places) -> Plan {
        match &self.origin {
            Origin::Pipeline { command, pass, .. } => {
                let pass = pass.as_deref();
                if let Some(registered) = pass.and_then(|pass| pass.registered.as_ref())
                    && !registered.targets.contains(&target.name)
                {
                    return Plan::skipped(Skip::Absent, "the pass is not registered");
                }
                Plan::Run(pipeline::script(command, &self.file, pass, places))
            }
            Origin::PlainTest {
                directives: Err(problem),
                ..
            } => Plan::Invalid(problem.clone()),
            Origin::PlainTest {
                suite,
                path,
                directives: Ok(directives),
            } => {
                let mut features = run_lines::features(suite, target);
                features.extend_from_slice(optional_features);
                run_lines::plan(directives, path, &suite.substitutions, &features, places)
                    .unwrap_or_else(Plan::Invalid)
            }
            Origin::LitTest { plans } => match plans.get(&target.name) {
                Some(plan) => plan.clone(),
                None => Plan::skipped(Skip::Absent, "lit does not find the test"),
            },
        }
    }

    /// Whether one of its commands has `word` as a whole word.
    pub fn mentions_word(&self, word: &str) -> bool {
        self.commands()
            .iter()
            .any(|command| command_words::has_word(command, word))
    }

    /// Every text that can become part of its script, on any target.
    pub(super) fn commands(&self) -> Vec<&str> {
        let mut commands: Vec<&str> = Vec::new();
        match &self.origin {
            Origin::Pipeline { command, .. } => commands.push(command),
            Origin::PlainTest {
                suite, directives, ..
            } => {
                for directive in directives.as_deref().unwrap_or_default() {
                    if !directive.keyword.is_condition() {
                        commands.push(&directive.text);
                    }
                }
                commands.extend(suite.substitutions.values().map(String::as_str));
            }
            Origin::LitTest { plans } => {
                for plan in plans.values() {
                    if let Plan::Run(script) = plan {
                        commands.extend(script.lines.iter().map(|line| line.command.as_str()));
                    }
                }
            }
        }
        commands
    }
}
