//! Which commit and which files a run tests, as git or GitHub's variables tell it.
//!
//! Runs and archived builds record this, so that those made on different machines can be checked to
//! come from the same sources.

use std::collections::{BTreeSet, HashSet};
use std::fmt::Write;
use std::path::{Path, PathBuf};
use std::process::Command;

use anyhow::Result;
use walkdir::WalkDir;

use crate::base::digest::Digest;
use crate::base::system::environment::variable;
use crate::base::system::files::{is_temporary, read, relative, text_of};
use crate::base::system::process::{ask, first_line};
use crate::base::text::shorten;
use crate::model::record::{Commit, CommitKey, Origin};
use crate::project::config::{Build, Config};
use crate::project::glob;

/// How many characters of a commit's subject line are kept.
pub const LONGEST_SUBJECT: usize = 200;
/// How many commits a run records. A history joins those of all its runs.
const MOST_ANCESTORS: usize = 1000;
/// What the default branch is taken to be where nothing says so.
pub const USUAL_DEFAULT_BRANCHES: [&str; 3] = ["main", "master", "trunk"];

/// The branch, and the commit's subject, time and ancestors. The commit's hash comes from [`commit`].
pub fn origin(config: &Config) -> Origin {
    let last_commit = git_line(
        config,
        &["log", "-1", "--no-show-signature", "--format=%ct %s"],
    );
    let (time, subject) = last_commit
        .as_deref()
        .and_then(|line| line.split_once(' '))
        .unzip();
    // A CI job's checkout is on no branch, or on one of its own, so GitHub's variable is preferred.
    let branch_in_ci = github_variable(config, "GITHUB_REF_NAME");
    Origin {
        is_from_ci: branch_in_ci.is_some(),
        branch: branch_in_ci.or_else(|| git_line(config, &["symbolic-ref", "--short", "HEAD"])),
        subject: subject.map(|subject| shorten(subject, LONGEST_SUBJECT)),
        committed: time.and_then(|time| time.parse().ok()),
        is_dirty: git_line(config, &["status", "--porcelain", "--untracked-files=no"]).is_some(),
        default_branch: default_branch(config),
        workflow_run: github_variable(config, "GITHUB_RUN_ID").and_then(|id| id.parse().ok()),
        ancestry: ancestry(config),
    }
}

/// Whether git has yet to be told of one of `files`, or of a golden. The commit alone would then give
/// another result. That is not held against a project whose configuration is untracked too, which is
/// only trying samebits out, nor against CI, where such files can only have been generated.
pub fn has_untracked_inputs<'a>(config: &Config, mut files: impl Iterator<Item = &'a str>) -> bool {
    let list = [
        "ls-files",
        "--others",
        "--exclude-standard",
        "--directory",
        "--no-empty-directory",
        "-z",
    ];
    let listing = match ask(&mut git(config, &list)) {
        Ok(answer) if answer.success && github_variable(config, "GITHUB_REF_NAME").is_none() => {
            answer.text
        }
        _ => return false,
    };
    let untracked: HashSet<PathBuf> = listing
        .split_terminator('\0')
        .map(|name| config.root.join(name))
        .collect();
    let is_untracked = |path: &Path| path.ancestors().any(|above| untracked.contains(above));
    let config_name = Path::new(&config.source.name)
        .file_name()
        .unwrap_or_default();
    if untracked.is_empty() || is_untracked(&config.root.join(config_name)) {
        return false;
    }
    let has_untracked_golden = config.golden.as_ref().is_some_and(|folder| {
        folder.exists()
            && (is_untracked(folder) || untracked.iter().any(|path| path.starts_with(folder)))
    });
    has_untracked_golden || files.any(|file| is_untracked(&config.root.join(file)))
}

fn default_branch(config: &Config) -> Option<String> {
    if let Some(event) = github_variable(config, "GITHUB_EVENT_PATH") {
        let event: serde_json::Value =
            serde_json::from_slice(&read(Path::new(&event)).ok()?).ok()?;
        return Some(event["repository"]["default_branch"].as_str()?.to_owned());
    }
    if let Some(head) = git_line(config, &["symbolic-ref", "refs/remotes/origin/HEAD"]) {
        return head.strip_prefix("refs/remotes/origin/").map(str::to_owned);
    }
    let mut list = vec!["branch", "--list", "--format=%(refname:lstrip=2)"];
    list.extend(USUAL_DEFAULT_BRANCHES);
    git_line(config, &list)
}

/// Only the raw format gives the parents of a shallow clone's oldest commits.
fn ancestry(config: &Config) -> Vec<Commit> {
    let limit = format!("--max-count={MOST_ANCESTORS}");
    match ask(&mut git(
        config,
        &["rev-list", "--pretty=raw", &limit, "HEAD", "--"],
    )) {
        Ok(answer) if answer.success => commits_in_raw_log(&answer.text),
        _ => Vec::new(),
    }
}

/// Messages and signatures are indented, so none of their lines can be taken for a header.
fn commits_in_raw_log(log: &str) -> Vec<Commit> {
    let headers = pattern!(r"(?m)^commit ([0-9a-f]+).*\ntree .*\n((?:parent .*\n)*)author ");
    let commits = headers.captures_iter(log).filter_map(|header| {
        Some(Commit {
            key: CommitKey::of(&header[1])?,
            parents: header[2]
                .split_whitespace()
                .filter_map(CommitKey::of)
                .collect(),
        })
    });
    commits.collect()
}

pub fn commit(config: &Config) -> Option<String> {
    git_line(config, &["rev-parse", "HEAD"]).or_else(|| github_variable(config, "GITHUB_SHA"))
}

/// The configuration's path from the repository's root.
pub fn config_in_repository(config: &Config) -> Option<String> {
    let folder = match git_line(config, &["rev-parse", "--show-prefix"]) {
        Some(prefix) => PathBuf::from(prefix),
        None => folder_in_github_workspace(config)?.to_owned(),
    };
    let file_name = Path::new(&config.source.name).file_name()?;
    Some(text_of(&folder.join(file_name)))
}

/// One hash of what a build depends on beyond its commit: uncommitted changes, and a build script's
/// inputs.
pub fn build_sources(config: &Config) -> Result<Digest> {
    let changes = uncommitted_changes(config);
    let mut inputs = BTreeSet::new();
    if let Some(Build::Script {
        inputs: Some(patterns),
        ..
    }) = &config.build
    {
        for file in glob::expand(config, patterns)? {
            inputs.insert(config.root.join(file));
        }
    }
    hash_text_and_files(config, changes, &inputs)
}

/// One hash of [`build_sources`], the `files` that the test cases read, and the goldens, which are
/// the accepted outputs.
pub fn sources<'a>(config: &Config, files: impl Iterator<Item = &'a str>) -> Result<Digest> {
    let build_sources = build_sources(config)?;
    let mut paths: BTreeSet<PathBuf> = files.map(|file| config.root.join(file)).collect();
    if let Some(golden) = &config.golden {
        for entry in WalkDir::new(golden).into_iter().flatten() {
            if entry.file_type().is_file() && !is_temporary(entry.path()) {
                paths.insert(entry.into_path());
            }
        }
    }
    hash_text_and_files(config, build_sources.to_string(), &paths)
}

/// Runs and archives store these hashes, so the listing's format must not change.
fn hash_text_and_files(config: &Config, text: String, files: &BTreeSet<PathBuf>) -> Result<Digest> {
    let mut listing = text;
    for path in files {
        // A file that cannot be read is no error here: its own case reports it.
        let digest = Digest::of_file(path).ok().map(|digest| digest.to_string());
        let name = relative(path, &config.root);
        writeln!(listing, "{digest:?} {}", name.display())?;
    }
    Ok(Digest::of(listing.as_bytes()))
}

/// A patch, which is empty if git cannot make one.
fn uncommitted_changes(config: &Config) -> String {
    let diff = [
        "diff",
        "--no-ext-diff",
        "--no-color",
        "--full-index",
        "--ignore-submodules=dirty",
        "HEAD",
    ];
    match ask(&mut git(config, &diff)) {
        Ok(answer) if answer.success => answer.text,
        _ => String::new(),
    }
}

fn git(config: &Config, args: &[&str]) -> Command {
    let mut command = Command::new("git");
    command
        .arg("--no-optional-locks")
        .args(args)
        .current_dir(&config.root);
    command
}

/// The first line that git prints. `None` if it fails or prints nothing.
fn git_line(config: &Config, args: &[&str]) -> Option<String> {
    first_line(&mut git(config, args))
}

/// One of GitHub's variables, if the project is in the checkout that they describe. They also stand
/// in for git, which in a container may be absent or may distrust the checkout.
fn github_variable(config: &Config, name: &str) -> Option<String> {
    folder_in_github_workspace(config).and(variable(name))
}

/// The configuration's folder, relative to GitHub's workspace.
fn folder_in_github_workspace(config: &Config) -> Option<&Path> {
    let workspace = Path::new(&variable("GITHUB_WORKSPACE")?)
        .canonicalize()
        .ok()?;
    config.root.strip_prefix(workspace).ok()
}
