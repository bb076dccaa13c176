//! Finds what a project can be tested with, for the configuration that `samebits init` proposes:
//! its folders of tests, its passes and its input files.

use std::collections::{BTreeMap, BTreeSet};

use super::files::Files;
use super::outline::Outline;
use super::tools::{Folder, Tools};

pub struct Suite {
    pub kind: SuiteKind,
    pub folder: String,
}

#[derive(Clone, Copy)]
pub enum SuiteKind {
    Lit,
    /// Tests with RUN lines, and no lit configuration.
    RunLines,
}

/// A shell command to propose, which runs a program under test once for each input file.
pub enum Pipeline {
    /// Each pass of `tool` that matches the glob `passes`, on each file that matches `corpus`.
    EveryPass {
        tool: String,
        passes: String,
        corpus: BTreeSet<String>,
    },
    /// The first tool, with no options, on each file that matches the glob `inputs`.
    Guessed { inputs: String },
}

pub fn suites(files: &Files, outline: &Outline) -> Vec<Suite> {
    let mut kind = SuiteKind::Lit;
    let mut folders: BTreeSet<&str> = outline.lit_suites.iter().map(String::as_str).collect();
    if folders.is_empty() {
        folders = folders_with_lit_configuration(files);
    }
    if folders.is_empty() {
        kind = SuiteKind::RunLines;
        folders = folders_with_run_lines(files);
    }
    let mut suites = Vec::new();
    for folder in &folders {
        // lit finds a suite within a suite by itself.
        let is_nested = folders
            .iter()
            .any(|other| folder.starts_with(&format!("{other}/")));
        if !is_nested {
            let folder = (*folder).to_owned();
            suites.push(Suite { kind, folder });
        }
    }
    suites
}

fn folders_with_lit_configuration(files: &Files) -> BTreeSet<&str> {
    files
        .names_matching(pattern!(r"(^|/)lit\.cfg(\.py)?$"))
        .map(|file| file.rsplit_once('/').map_or(".", |(folder, _)| folder))
        .collect()
}

fn folders_with_run_lines(files: &Files) -> BTreeSet<&str> {
    let outermost_test_folder = pattern!(r"^(.*?/)??tests?\b");
    let mut folders = BTreeSet::new();
    for (file, text) in files.tests() {
        if text.contains("RUN:")
            && let Some(folder) = outermost_test_folder.find(file)
        {
            folders.insert(folder.as_str());
        }
    }
    folders
}

/// The project's own MLIR passes, over the MLIR files that it has.
pub fn every_pass(files: &Files, tools: &Tools) -> Option<Pipeline> {
    let (driver, _) = tools.iter().find(|(name, tool)| {
        name.ends_with("-opt") && tool.folder != Folder::LlvmBin && !tool.is_optional
    })?;
    // A declared pass may not be registered, and a glob that matches no pass is an error. So all
    // the names go into one glob, `{a,b}`.
    let passes = match declared_passes(files, driver).as_slice() {
        [] => return None,
        [only] => only.clone(),
        several => format!("{{{}}}", several.join(",")),
    };
    let corpus = mlir_globs(files);
    if corpus.is_empty() {
        return None;
    }
    Some(Pipeline::EveryPass {
        tool: driver.clone(),
        passes,
        corpus,
    })
}

/// The names of the passes that the project's sources declare, sorted. For the driver `acme-opt`,
/// those that start with `acme-` become `acme-*`, which also covers passes that are added later.
fn declared_passes(files: &Files, driver: &str) -> Vec<String> {
    // The quoted name after TableGen's `Pass<`, in a C++ `getArgument()`, or in a
    // `PassPipelineRegistration`.
    let declaration = pattern!(
        r#"(?:\b\w*Pass\s*<|getArgument\(\)[^;{]*\{\s*return|PassPipelineRegistration\s*<[^(;]*>\s*\w*\s*\()\s*"(\w[\w.+-]*)""#
    );
    let prefix = driver.trim_end_matches("opt");
    let mut names = BTreeSet::new();
    for (_, source) in files.texts(pattern!(r"\.(td|cpp|cc|h)$")) {
        for found in declaration.captures_iter(&source) {
            if found[1].starts_with(prefix) {
                names.insert(format!("{prefix}*"));
            } else {
                names.insert(found[1].to_owned());
            }
        }
    }
    names.into_iter().collect()
}

/// A glob for each top folder that has MLIR files.
fn mlir_globs(files: &Files) -> BTreeSet<String> {
    // Neither hidden, nor with a character that is special in a glob.
    let mlir_files = files.names_matching(pattern!(r"^[^.*?\[{][^*?\[{]*\.mlir$"));
    mlir_files
        .map(|file| match file.split_once('/') {
            Some((top, _)) => format!("{top}/**/*.mlir"),
            None => "*.mlir".to_owned(),
        })
        .collect()
}

/// A glob for the commonest kind of file among the tests and examples that could be an input.
pub fn likely_inputs(files: &Files) -> Option<String> {
    // Captures the outermost folder of tests or examples, and the suffix of a file at any depth
    // below it. Hidden files and folders do not match.
    let folder_and_suffix = pattern!(
        r"^((?:[\w-]+/)*?(?:tests?|examples?|testdata|fixtures|corpus))/(?:[^./][^/]*/)*[^./][^/]*\.(\w+)$"
    );
    let never_an_input = pattern!(
        r"^(rs|md|toml|lock|sh|py|png|svg|expect|expected|out|err|stdout|stderr|snap|golden)$"
    );
    let mut counts: BTreeMap<[&str; 2], usize> = BTreeMap::new();
    for found in files
        .names()
        .filter_map(|file| folder_and_suffix.captures(file))
    {
        let (_, [folder, suffix]) = found.extract();
        if !never_an_input.is_match(suffix) {
            *counts.entry([folder, suffix]).or_default() += 1;
        }
    }
    // Reversed, so that the first in alphabetical order wins a tie.
    let ([folder, suffix], _) = counts.into_iter().rev().max_by_key(|(_, count)| *count)?;
    Some(format!("{folder}/**/*.{suffix}"))
}
