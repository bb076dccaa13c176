//! `pipelines:` and `suites:`.

use std::path::{Path, PathBuf};
use std::time::Duration;

use anyhow::Result;
use indexmap::IndexMap;
use serde_saphyr::Spanned;

use super::schema::{self, ShortOr, Text};
use super::source::ConfigFile;
use super::validate;

pub struct Pipeline {
    pub name: Text,
    pub run: String,
    pub corpus: Vec<Text>,
    pub files: Option<Vec<Text>>,
    pub timeout: Duration,
    pub passes: Option<Passes>,
}

/// What `{pass}` stands for in a pipeline.
pub struct Passes {
    /// The last that the command names before it.
    pub tool: String,
    pub patterns: Vec<Text>,
    pub listed_by: Option<Vec<String>>,
}

impl Passes {
    pub fn arguments(&self) -> Vec<&str> {
        self.listed_by.as_ref().map_or(vec!["--help"], |words| {
            words.iter().map(String::as_str).collect()
        })
    }
}

/// A folder of RUN-line files.
pub struct Suite {
    pub name: String,
    pub path: Text,
    pub folder: PathBuf,
    pub suffixes: Option<Vec<String>>,
    pub exclude: Vec<Text>,
    pub features: Vec<String>,
    pub substitutions: IndexMap<String, String>,
    pub timeout: Duration,
}

/// A suite that its own lit reads. Its paths and parameters have placeholders.
pub struct LitSuite {
    pub name: String,
    pub folder: Text,
    pub with: Option<String>,
    pub params: IndexMap<String, String>,
    pub exclude: Vec<Text>,
    pub features: Vec<String>,
    pub timeout: Duration,
}

/// What the rest of the file says.
pub struct Context<'a> {
    pub source: &'a ConfigFile,
    pub root: &'a Path,
    pub tools: &'a IndexMap<String, String>,
    pub corpus: &'a [Text],
    pub has_build: bool,
    pub timeout: Duration,
}

impl Context<'_> {
    pub fn pipeline(
        &self,
        (name, entry): (Text, Spanned<ShortOr<schema::Pipeline>>),
    ) -> Result<Pipeline> {
        let source = self.source;
        validate::name(source, &name, "pipeline")?;
        let place = Spanned::new((), entry.referenced, entry.defined);
        let entry = match entry.value {
            ShortOr::Short(run) => schema::Pipeline {
                run,
                ..Default::default()
            },
            ShortOr::Long(entry) => *entry,
        };
        validate::pipeline_command(source, &place, &entry.run)?;
        let passes = self.passes(&name, &entry)?;
        let corpus = entry.corpus.unwrap_or_else(|| self.corpus.to_vec());
        if corpus.is_empty() {
            let help = "add `corpus: [PATTERN]`, to this pipeline or at the top level";
            return Err(source.error(
                &name,
                format!("pipeline `{}` has no corpus", name.value),
                help,
            ));
        }
        let timeout = validate::seconds(source, entry.timeout.as_ref(), self.timeout)?;
        Ok(Pipeline {
            name,
            run: entry.run,
            corpus,
            files: entry.files,
            timeout,
            passes,
        })
    }

    fn passes(&self, name: &Text, entry: &schema::Pipeline) -> Result<Option<Passes>> {
        let refuse = |message: &str, help: &str| Err(self.source.error(name, message, help));
        let Some(patterns) = entry.passes.clone() else {
            return match entry.passes_listed_by {
                Some(_) => refuse(
                    "`passes-listed-by` is given without `passes`",
                    "add `passes: [\"*\"]`",
                ),
                None => Ok(None),
            };
        };
        if patterns
            .iter()
            .all(|pattern| pattern.value.starts_with('!'))
        {
            return refuse(
                "`passes` selects nothing",
                "add a pattern, such as \"*\" or \"my-*\"",
            );
        }
        let before = entry
            .run
            .split_once("{pass}")
            .map_or("", |(before, _)| before);
        let words = pattern!(r"[\w.+-]+")
            .find_iter(before)
            .map(|word| word.as_str());
        let Some(tool) = words.filter(|word| self.tools.contains_key(*word)).last() else {
            let help =
                "write `{pass}` after a name from `tools:`, as in \"my-opt {input} --{pass}\"";
            return refuse(
                "this pipeline has `passes`, and gives them to no tool",
                help,
            );
        };
        Ok(Some(Passes {
            tool: tool.to_owned(),
            patterns,
            listed_by: entry.passes_listed_by.clone(),
        }))
    }

    pub fn suite(&self, (name, entry): (Text, schema::Suite)) -> Result<Suite> {
        let source = self.source;
        validate::name(source, &name, "suite")?;
        let help = "name a folder of RUN-line files with `path:`, or a lit suite with `lit:`";
        let path = entry.path.ok_or_else(|| {
            source.error(&name, format!("suite `{}` has no folder", name.value), help)
        })?;
        if entry.with.is_some() || !entry.params.is_empty() {
            return Err(source.error(
                &name,
                "`with` and `params` are for a lit suite",
                "write `lit:` in place of `path:`",
            ));
        }
        Ok(Suite {
            name: name.value,
            folder: validate::folder(source, self.root, &path)?,
            path,
            suffixes: entry.suffixes,
            exclude: entry.exclude,
            features: entry.features,
            substitutions: entry.substitutions,
            timeout: validate::seconds(source, entry.timeout.as_ref(), self.timeout)?,
        })
    }

    pub fn lit_suite(&self, name: Text, folder: Text, entry: schema::Suite) -> Result<LitSuite> {
        let source = self.source;
        validate::name(source, &name, "suite")?;
        if entry.path.is_some() || entry.suffixes.is_some() || !entry.substitutions.is_empty() {
            let message = "a lit suite takes its tests, suffixes and substitutions from its own configuration";
            return Err(source.error(
                &folder,
                message,
                "remove `path:`, `suffixes:` and `substitutions:`",
            ));
        }
        for path in entry.with.iter().chain([&folder]) {
            validate::tool_path(source, path, self.has_build)?;
        }
        if !folder.value.contains('{') {
            validate::folder(source, self.root, &folder)?;
        }
        Ok(LitSuite {
            name: name.value,
            folder,
            with: entry.with.map(|path| path.value),
            params: entry.params,
            exclude: entry.exclude,
            features: entry.features,
            timeout: validate::seconds(source, entry.timeout.as_ref(), self.timeout)?,
        })
    }
}
