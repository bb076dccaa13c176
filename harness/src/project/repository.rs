//! Which commit and files a run is of.

use std::collections::BTreeSet;
use std::fmt::Write;
use std::path::{Path, PathBuf};
use std::process::Command;

use anyhow::Result;

use crate::base::digest::Digest;
use crate::base::system::environment::variable;
use crate::base::system::files::{is_temporary, relative, text_of};
use crate::base::system::process::{ask, first_line};
use crate::base::text::shorten;
use crate::model::record::Origin;
use crate::project::config::{Build, Config};
use crate::project::glob;

pub fn origin(config: &Config) -> Origin {
    let last = first_line(&mut git(
        config,
        &["log", "-1", "--no-show-signature", "--format=%ct %s"],
    ));
    let (time, subject) = last
        .as_deref()
        .and_then(|line| line.split_once(' '))
        .unzip();
    // A CI job's checkout is on no branch, or on one of its own.
    let in_ci = in_workspace(config).and(variable("GITHUB_REF_NAME"));
    Origin {
        is_from_ci: in_ci.is_some(),
        branch: in_ci
            .or_else(|| first_line(&mut git(config, &["symbolic-ref", "--short", "HEAD"]))),
        subject: subject.map(|subject| shorten(subject, 200)),
        committed: time.and_then(|time| time.parse().ok()),
        is_dirty: first_line(&mut git(
            config,
            &["status", "--porcelain", "--untracked-files=no"],
        ))
        .is_some(),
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

/// The configuration's folder inside GitHub's workspace. In a container, git may be absent or distrust the checkout.
fn in_workspace(config: &Config) -> Option<&Path> {
    config
        .root
        .strip_prefix(
            Path::new(&variable("GITHUB_WORKSPACE")?)
                .canonicalize()
                .ok()?,
        )
        .ok()
}

pub fn commit(config: &Config) -> Option<String> {
    first_line(&mut git(config, &["rev-parse", "HEAD"]))
        .or_else(|| in_workspace(config).and(variable("GITHUB_SHA")))
}

/// The configuration's path from the repository's root.
pub fn config_in_repository(config: &Config) -> Option<String> {
    let by_git = first_line(&mut git(config, &["rev-parse", "--show-prefix"]));
    let folder = by_git
        .as_deref()
        .map(Path::new)
        .or_else(|| in_workspace(config))?;
    Some(text_of(
        &folder.join(Path::new(&config.source.name).file_name()?),
    ))
}

/// One hash of what a commit's name does not cover: uncommitted changes, and a build script's inputs.
pub fn build_sources(config: &Config) -> Result<Digest> {
    let diff = [
        "diff",
        "--no-ext-diff",
        "--no-color",
        "--full-index",
        "--ignore-submodules=dirty",
        "HEAD",
    ];
    let changes = ask(&mut git(config, &diff))
        .ok()
        .filter(|answer| answer.success);
    let inputs = match &config.build {
        Some(Build::Script {
            inputs: Some(patterns),
            ..
        }) => glob::expand(config, patterns)?,
        _ => Vec::new(),
    };
    with_files(
        config,
        changes.map_or(String::new(), |answer| answer.text),
        inputs.iter().map(|file| config.root.join(file)),
    )
}

/// The same with the cases' `files` and the goldens.
pub fn sources<'a>(config: &Config, files: impl Iterator<Item = &'a str>) -> Result<Digest> {
    let goldens = config
        .golden
        .iter()
        .flat_map(|folder| walkdir::WalkDir::new(folder).into_iter().flatten());
    let goldens = goldens
        .filter(|entry| entry.file_type().is_file() && !is_temporary(entry.path()))
        .map(walkdir::DirEntry::into_path);
    with_files(
        config,
        build_sources(config)?.to_string(),
        files.map(|file| config.root.join(file)).chain(goldens),
    )
}

/// A file that cannot be read is for its own case to report.
fn with_files(
    config: &Config,
    mut listing: String,
    files: impl Iterator<Item = PathBuf>,
) -> Result<Digest> {
    for path in files.collect::<BTreeSet<_>>() {
        writeln!(
            listing,
            "{:?} {}",
            Digest::of_file(&path).ok().map(|digest| digest.to_string()),
            relative(&path, &config.root).display()
        )?;
    }
    Ok(Digest::of(listing.as_bytes()))
}
