//! Reads the configuration's `suites:`. Each is a folder of tests with RUN lines, which either
//! samebits (`path:`) or the project's own lit (`lit:`) reads.

use std::path::PathBuf;
use std::time::Duration;

use anyhow::Result;
use indexmap::IndexMap;

use super::document::{self, Text};
use super::load::CaseContext;
use super::{Comparing, validate};

/// A folder of files whose RUN lines samebits reads itself.
pub struct Suite {
    pub name: String,
    /// The folder as the user wrote it, with its position for error messages.
    pub path: Text,
    pub folder: PathBuf,
    /// The endings of the tests' file names, if the user gave any.
    pub suffixes: Option<Vec<String>>,
    pub exclude: Vec<Text>,
    /// Features for REQUIRES, UNSUPPORTED and XFAIL.
    pub features: Vec<String>,
    pub substitutions: IndexMap<String, String>,
    pub timeout: Duration,
    pub comparing: Comparing,
}

/// A suite that the project's own lit reads. Its paths and parameters have placeholders.
pub struct LitSuite {
    pub name: String,
    pub folder: Text,
    /// The script that starts lit. With `None`, samebits looks for one.
    pub with: Option<String>,
    /// lit's `-D` parameters.
    pub params: IndexMap<String, String>,
    pub exclude: Vec<Text>,
    pub features: Vec<String>,
    pub timeout: Duration,
    pub comparing: Comparing,
}

pub fn read_all(
    context: &CaseContext<'_>,
    entries: IndexMap<Text, document::Suite>,
) -> Result<(Vec<Suite>, Vec<LitSuite>)> {
    let mut suites = Vec::new();
    let mut lit_suites = Vec::new();
    for (name, mut entry) in entries {
        validate::name(context.source, &name, "suite")?;
        match entry.lit.take() {
            Some(folder) => lit_suites.push(read_lit_suite(context, name, folder, entry)?),
            None => suites.push(read_suite(context, name, entry)?),
        }
    }
    Ok((suites, lit_suites))
}

fn read_suite(context: &CaseContext<'_>, name: Text, entry: document::Suite) -> Result<Suite> {
    let source = context.source;
    let Some(path) = entry.path else {
        return Err(source.error(
            &name,
            format!("suite `{}` has no folder", name.value),
            "name a folder of RUN-line files with `path:`, or a lit suite with `lit:`",
        ));
    };
    if entry.with.is_some() || !entry.params.is_empty() {
        return Err(source.error(
            &name,
            "`with` and `params` are for a lit suite",
            "write `lit:` in place of `path:`",
        ));
    }
    Ok(Suite {
        name: name.value,
        folder: validate::folder(source, context.root, &path)?,
        path,
        suffixes: entry.suffixes,
        exclude: entry.exclude,
        features: entry.features,
        substitutions: entry.substitutions,
        timeout: validate::timeout(source, entry.timeout.as_ref(), context.default_timeout)?,
        comparing: context
            .comparing
            .with(source, &entry.ignore, entry.stderr)?,
    })
}

fn read_lit_suite(
    context: &CaseContext<'_>,
    name: Text,
    folder: Text,
    entry: document::Suite,
) -> Result<LitSuite> {
    let source = context.source;
    if entry.path.is_some() || entry.suffixes.is_some() || !entry.substitutions.is_empty() {
        return Err(source.error(
            &folder,
            "a lit suite takes its tests, suffixes and substitutions from its own configuration",
            "remove `path:`, `suffixes:` and `substitutions:`",
        ));
    }
    if let Some(script) = &entry.with {
        validate::placeholders(source, script, context.has_build)?;
    }
    validate::placeholders(source, &folder, context.has_build)?;
    // A folder with a placeholder is known only once its target is prepared.
    if !folder.value.contains('{') {
        validate::folder(source, context.root, &folder)?;
    }
    Ok(LitSuite {
        name: name.value,
        folder,
        with: entry.with.map(|script| script.value),
        params: entry.params,
        exclude: entry.exclude,
        features: entry.features,
        timeout: validate::timeout(source, entry.timeout.as_ref(), context.default_timeout)?,
        comparing: context
            .comparing
            .with(source, &entry.ignore, entry.stderr)?,
    })
}
