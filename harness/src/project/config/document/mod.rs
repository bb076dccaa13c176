//! `samebits.yaml` as it is written, before any check beyond keys and types.
//!
//! These types also make the JSON Schema, so users read their doc comments in an editor. Errors
//! list a struct's keys in the order of its fields.

mod build;
mod cases;
mod target;
mod values;

use std::num::NonZeroUsize;

use indexmap::IndexMap;
use schemars::JsonSchema;
use serde::Deserialize;

use super::json_schema::{AcceptableKind, ImageOrFalse, Scalar, StringOrNumber, TargetItem};
use super::{DEFAULT_KEEP, DEFAULT_TIMEOUT, VERSION};
use crate::model::kind::Kind;

pub use self::build::{Build, Cargo, Cmake};
pub use self::cases::{Pipeline, Stderr, Suite};
pub use self::target::{ElfKind, Endian, Iteration, Llvm, TargetEntry};
pub use self::values::{ShortOr, Spanned, Text};

/// Read before the rest, so that a newer file is not blamed for its new keys.
#[derive(Deserialize)]
pub struct Header {
    pub version: Option<Spanned<u32>>,
}

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
#[schemars(title = "samebits.yaml")]
pub struct File {
    /// The version of this file's format.
    #[serde(rename = "version")]
    #[schemars(extend("const" = VERSION))]
    _version: u32,
    /// The architectures and variants to compare. The first is the reference.
    #[schemars(with = "Vec<TargetItem>", length(min = 1))]
    pub targets: Spanned<Vec<Spanned<ShortOr<TargetEntry>>>>,
    /// Debian packages for every target's sysroot, as name or name=version.
    #[serde(default)]
    pub packages: Vec<Text>,
    /// An LLVM of your own, in place of one from packages.
    pub llvm: Option<Spanned<ShortOr<Llvm>>>,
    /// How the compiler is built.
    pub build: Option<Spanned<Build>>,
    /// The programs under test: the name that cases call, and its path.
    #[schemars(extend("minProperties" = 1))]
    pub tools: Spanned<IndexMap<Text, Text>>,
    /// What must be found, or the run is incomplete.
    #[serde(default)]
    pub requires: Vec<Spanned<ShortOr<Requirement>>>,
    /// File patterns for pipelines that name none of their own.
    #[serde(default)]
    pub corpus: Vec<Text>,
    /// Commands that run on every file of a corpus.
    #[serde(default)]
    pub pipelines: IndexMap<Text, Spanned<ShortOr<Pipeline>>>,
    /// lit suites, and folders of files with RUN lines.
    #[serde(default)]
    pub suites: IndexMap<Text, Suite>,
    /// The folder of accepted outputs.
    pub golden: Option<Text>,
    /// Kinds of finding that only warn.
    #[serde(default)]
    #[schemars(with = "Vec<AcceptableKind>")]
    pub allow: Vec<Spanned<Kind>>,
    /// Accepted findings.
    #[serde(default)]
    pub known: Vec<Known>,
    /// Volatile text.
    #[serde(default)]
    pub mask: Vec<Mask>,
    /// Patterns for written files that are not compared.
    #[serde(default)]
    pub ignore: Vec<Text>,
    /// Whether the tools' standard error is compared.
    pub stderr: Option<Stderr>,
    /// Variables for every case and tool.
    #[serde(default)]
    #[schemars(with = "IndexMap<String, Scalar>")]
    pub env: IndexMap<Text, String>,
    /// Seconds for one case on one target.
    #[schemars(extend("exclusiveMinimum" = 0, "default" = DEFAULT_TIMEOUT.as_secs()))]
    pub timeout: Option<Spanned<f64>>,
    /// Ops and C++ functions that have no effects, as dialect.op or dialect.*.
    #[serde(default)]
    pub pure: Vec<Text>,
    /// Ops whose operands may swap.
    #[serde(default)]
    pub commutative: Vec<Text>,
    /// The runs that the dashboard shows.
    #[serde(default)]
    pub history: History,
    /// The Debian image in which samebits runs, or false for none.
    #[schemars(with = "Option<ImageOrFalse>")]
    pub container: Option<Text>,
}

#[derive(Default, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields, rename_all = "kebab-case")]
#[schemars(rename = "requirement")]
pub struct Requirement {
    /// A well-known name, or anything of that name.
    pub name: Option<Text>,
    /// A program on the host.
    pub program: Option<Text>,
    /// A CMake package.
    pub cmake: Option<Text>,
    /// A pkg-config module.
    pub pkg_config: Option<Text>,
    /// A Python module.
    pub python: Option<Text>,
    /// A library in the sysroot.
    pub library: Option<Text>,
    /// The versions that will do.
    #[schemars(with = "Option<StringOrNumber>")]
    pub version: Option<Text>,
    /// The Debian package that has it.
    pub package: Option<Text>,
    /// Components of a CMake package.
    pub components: Vec<Text>,
    /// Without it the run goes on.
    pub optional: bool,
    /// A Python module of the host, not of the target.
    pub host: bool,
}

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
#[schemars(rename = "known")]
pub struct Known {
    /// The case's id, as NAME::PATH.
    #[schemars(pattern("::"))]
    pub case: Text,
    #[schemars(with = "AcceptableKind")]
    pub kind: Spanned<Kind>,
    /// Why it is accepted.
    #[schemars(pattern(r"\S"))]
    pub reason: Text,
}

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
#[schemars(rename = "mask")]
pub struct Mask {
    /// A regular expression in the syntax of Rust's regex crate.
    pub pattern: Text,
    /// The literal text that replaces it.
    #[schemars(with = "StringOrNumber")]
    pub with: String,
}

#[derive(Default, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
#[schemars(rename = "history")]
pub struct History {
    /// The history's folder, in place of one in the cache.
    pub path: Option<String>,
    /// How many runs stay.
    #[schemars(extend("default" = DEFAULT_KEEP))]
    pub keep: Option<NonZeroUsize>,
    /// Whether runs are added to it.
    pub record: Option<bool>,
}
