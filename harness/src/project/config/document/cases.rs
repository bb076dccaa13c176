//! `pipelines:` and `suites:` as they are written. The doc comments are the JSON Schema's
//! descriptions.

use indexmap::IndexMap;
use schemars::JsonSchema;
use serde::Deserialize;

use super::{Spanned, Text};
use crate::project::config::json_schema::{Scalar, each_required};

#[derive(Default, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields, rename_all = "kebab-case")]
#[schemars(rename = "pipeline")]
pub struct Pipeline {
    /// A shell command; `{input}` is the corpus file.
    pub run: String,
    /// Patterns for the registered passes, each of which is `{pass}` in turn.
    pub passes: Option<Vec<Text>>,
    /// The command that lists the passes.
    pub passes_listed_by: Option<Vec<String>>,
    /// Patterns for tests. Each pass also runs with the options that their RUN lines give it, on those tests.
    pub options_from: Option<Vec<Text>>,
    /// File patterns, in place of the configuration's.
    pub corpus: Option<Vec<Text>>,
    /// Further files that the command reads.
    pub files: Option<Vec<Text>>,
    /// Seconds for one case on one target.
    #[schemars(extend("exclusiveMinimum" = 0))]
    pub timeout: Option<Spanned<f64>>,
    /// Patterns for written files that are not compared, besides the configuration's.
    #[serde(default)]
    pub ignore: Vec<Text>,
    /// Whether the tools' standard error is compared, in place of the configuration's choice.
    pub stderr: Option<Stderr>,
}

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
#[schemars(rename = "suite", extend("oneOf" = each_required(&["path", "lit"])))]
pub struct Suite {
    /// A folder of files with RUN lines.
    pub path: Option<Text>,
    /// The folder of a lit configuration.
    pub lit: Option<Text>,
    /// The lit script.
    pub with: Option<Text>,
    /// lit's -D parameters.
    #[serde(default)]
    #[schemars(with = "IndexMap<String, Scalar>")]
    pub params: IndexMap<String, String>,
    /// The endings of the tests' names.
    pub suffixes: Option<Vec<String>>,
    /// Patterns for tests to leave out.
    #[serde(default)]
    pub exclude: Vec<Text>,
    /// Features for REQUIRES, UNSUPPORTED and XFAIL.
    #[serde(default)]
    pub features: Vec<String>,
    /// Text to replace in RUN lines.
    #[serde(default)]
    #[schemars(with = "IndexMap<String, Scalar>")]
    pub substitutions: IndexMap<String, String>,
    /// Seconds for one case on one target.
    #[schemars(extend("exclusiveMinimum" = 0))]
    pub timeout: Option<Spanned<f64>>,
    /// Patterns for written files that are not compared, besides the configuration's.
    #[serde(default)]
    pub ignore: Vec<Text>,
    /// Whether the tools' standard error is compared, in place of the configuration's choice.
    pub stderr: Option<Stderr>,
}

#[derive(Clone, Copy, PartialEq, Eq, Deserialize, JsonSchema)]
#[serde(rename_all = "kebab-case")]
#[schemars(rename = "stderr")]
pub enum Stderr {
    Compare,
    Ignore,
}
