//! The cases of a configuration, and the shell script that each one is on a target.

mod condition;
mod directives;
mod discovery;
mod lit;
mod named;
pub mod passes;
mod pipeline;
mod runlines;
mod suite;

use std::collections::{BTreeSet, HashMap};
use std::path::PathBuf;
use std::sync::Arc;
use std::time::Duration;

use anyhow::{Result, ensure};

use crate::base::limits::{self, MOST_CASES};
pub use crate::base::system::descendants::WORK_DESCRIPTOR;
use crate::model::lit_helpers::helper_names;
use crate::model::record::Skip;
use crate::project::config::{Config, Suite, Target};
use crate::toolchain::shell::{Places, Variables};
use directives::{Directive, Keyword};
pub use discovery::add_built;

/// Through `WORK_DESCRIPTOR`, one absolute path names a different folder for each target and case,
/// with no mount and no privilege.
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
    Pipeline {
        command: &'a str,
        files: Arc<[String]>,
        pass: Option<Arc<Pass>>,
    },
    /// By target. One that is not here does not have the test.
    Lit { plans: HashMap<String, Plan> },
    Test {
        suite: &'a Suite,
        path: PathBuf,
        directives: Result<Vec<Directive>, String>,
    },
}

/// What `{pass}` stands for.
struct Pass {
    /// Empty for the case that runs no pass.
    name: String,
    /// Those that register it.
    targets: Option<Vec<String>>,
}

#[derive(Clone)]
pub enum Plan {
    Run(Script),
    /// The directive that says so, and the features that are wanting.
    Unsupported {
        directive: String,
        lacks: Vec<String>,
        skip: Skip,
    },
    /// The test cannot be run as written.
    Invalid(String),
}

impl Plan {
    fn skipped(skip: Skip, reason: impl Into<String>) -> Self {
        Self::Unsupported {
            directive: reason.into(),
            lacks: Vec::new(),
            skip,
        }
    }
}

#[derive(Clone, Default)]
pub struct Script {
    pub lines: Vec<ScriptLine>,
    pub variables: Variables,
    pub expects_failure: bool,
    /// Whether `{target}` was filled in.
    pub names_target: bool,
    /// Whether `a; b` stops when `a` fails. In a RUN line it does not, as in lit.
    pub stops_at_any_failure: bool,
    /// Whether a pipe's status is only its last command's.
    pub forgives_pipes: bool,
    /// Assignments for the shell to export.
    pub exports: Vec<String>,
    /// In place of the host's PATH.
    pub search_path: Option<String>,
    /// A folder, and the files in it that the script starts among copies of.
    pub copies: Option<(PathBuf, Vec<String>)>,
}

#[derive(Clone)]
pub struct ScriptLine {
    /// The RUN line's number in its file; 0 for a pipeline.
    pub number: u32,
    pub command: String,
}

/// Every case that is known before anything is built, in the configuration's order.
pub fn discover(config: &Config) -> Result<Vec<Case<'_>>> {
    if !config.has_cases() {
        return Err(config.source.render(
            None,
            "there is nothing to run",
            "add `pipelines:` or `suites:`",
        ));
    }
    let mut cases = Vec::new();
    for pipeline in &config.pipelines {
        let found = pipeline::cases(config, pipeline)?;
        cases.extend(found.into_iter().filter(|_| pipeline.passes.is_none()));
        check_count(config, cases.len())?;
    }
    for suite in &config.suites {
        cases.extend(suite::cases(config, suite)?);
    }
    check_count(config, cases.len()).map(|()| cases)
}

fn check_count(config: &Config, cases: usize) -> Result<()> {
    let (name, most) = (&config.source.name, limits::number(MOST_CASES));
    ensure!(
        cases <= MOST_CASES,
        "{name} has more than {most} cases; narrow its patterns, or split it into several configurations"
    );
    Ok(())
}

impl Case<'_> {
    pub fn is_pipeline(&self) -> bool {
        matches!(self.source, Source::Pipeline { .. })
    }

    /// The registered pass that it runs, or nothing for the case that shows what the input is without one.
    pub fn pass(&self) -> Option<&str> {
        match &self.source {
            Source::Pipeline { pass, .. } => pass.as_ref().map(|pass| pass.name.as_str()),
            _ => None,
        }
    }

    /// The project's files to copy into the scratch folder. A test reads its own in place.
    pub fn staged_files(&self) -> Vec<&str> {
        match &self.source {
            Source::Pipeline { files, .. } => files
                .iter()
                .chain([&self.file])
                .map(String::as_str)
                .collect(),
            Source::Test { .. } | Source::Lit { .. } => Vec::new(),
        }
    }

    /// `found` holds the features that come of optional requirements.
    pub fn plan(&self, target: &Target, found: &[String], places: &Places) -> Plan {
        match &self.source {
            Source::Pipeline { command, pass, .. } => {
                match pass.as_ref().and_then(|pass| pass.targets.as_ref()) {
                    Some(targets) if !targets.contains(&target.name) => {
                        Plan::skipped(Skip::Absent, "the pass is not registered")
                    }
                    _ => Plan::Run(pipeline::script(command, &self.file, self.pass(), places)),
                }
            }
            Source::Lit { plans } => plans
                .get(&target.name)
                .cloned()
                .unwrap_or_else(|| Plan::skipped(Skip::Absent, "lit does not find the test")),
            Source::Test {
                directives: Err(problem),
                ..
            } => Plan::Invalid(problem.clone()),
            Source::Test {
                suite,
                path,
                directives: Ok(directives),
            } => runlines::plan(
                directives,
                path,
                &suite.substitutions,
                &[&runlines::features(suite, target), found].concat(),
                places,
            )
            .unwrap_or_else(Plan::Invalid),
        }
    }

    /// Whether its commands have `word` on its own.
    pub fn names(&self, word: &str) -> bool {
        let continues = |c: char| c.is_alphanumeric() || "_-.".contains(c);
        self.commands().iter().any(|command| {
            let is_alone = |start: usize| {
                !command[..start].ends_with(continues)
                    && !command[start + word.len()..].starts_with(continues)
            };
            command
                .match_indices(word)
                .any(|(start, _)| is_alone(start))
        })
    }

    fn commands(&self) -> Vec<&str> {
        match &self.source {
            Source::Pipeline { command, .. } => vec![command],
            Source::Lit { plans } => {
                let lines = plans.values().flat_map(|plan| {
                    if let Plan::Run(script) = plan {
                        &script.lines[..]
                    } else {
                        &[]
                    }
                });
                lines.map(|line| line.command.as_str()).collect()
            }
            Source::Test {
                suite, directives, ..
            } => {
                let is_command = |directive: &&Directive| {
                    matches!(
                        directive.keyword,
                        Keyword::Run | Keyword::Define | Keyword::Redefine
                    )
                };
                let own = directives
                    .iter()
                    .flatten()
                    .filter(is_command)
                    .map(|directive| directive.text.as_str());
                own.chain(suite.substitutions.values().map(String::as_str))
                    .collect()
            }
        }
    }
}

/// The script of a test with these `contents`, under a name that is not safe in a shell.
#[cfg(feature = "internals")]
pub fn script_of_test(contents: &[u8]) -> Option<Script> {
    let places = Places {
        target: "s390x".into(),
        sysroot: "/a b".into(),
        llvm: None,
        build: Some("/build".into()),
    };
    let (file, features) = (
        std::path::Path::new("/it's/$(hostile).mlir"),
        ["a".into(), "target=s390x".into()],
    );
    match runlines::plan(
        &directives::parse(contents).ok()?,
        file,
        &Default::default(),
        &features,
        &places,
    ) {
        Ok(Plan::Run(script)) => Some(script),
        _ => None,
    }
}

/// Which of FileCheck and its companions `cases` use as commands.
pub fn helpers_named(cases: &[Case<'_>]) -> BTreeSet<&'static str> {
    let command_word = pattern!(
        r"(?m)(?:^|[|;&(]|%\{ |\{ ! |\} *=)\s*(?:env\s+(?:\S+=\S*\s+)*)?([\w-]+)(?:\s+(FileCheck|count)\b)?"
    );
    let mut named = BTreeSet::new();
    for command in cases.iter().flat_map(Case::commands) {
        for found in command_word.captures_iter(command) {
            let negated = found
                .get(2)
                .filter(|_| &found[1] == "not")
                .map(|word| word.as_str());
            named
                .extend(helper_names().filter(|name| *name == &found[1] || Some(*name) == negated));
        }
    }
    named
}
