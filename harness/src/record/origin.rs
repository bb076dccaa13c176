//! Which commit and files a run is of.

use std::path::Path;
use std::process::Command;

use anyhow::Result;

use super::Digest;
use crate::config::Config;
use crate::github::context::variable;
use crate::system::files::{read, text_of};
use crate::system::process::{ask, first_line};

fn git(config: &Config, args: &[&str]) -> Command {
    let mut command = Command::new("git");
    command.arg("--no-optional-locks").args(args).current_dir(&config.root);
    command
}

/// The configuration's folder inside GitHub's workspace. In a container, git may be absent or distrust the checkout.
fn in_workspace(config: &Config) -> Option<&Path> {
    config.root.strip_prefix(Path::new(&variable("GITHUB_WORKSPACE")?).canonicalize().ok()?).ok()
}

pub fn commit(config: &Config) -> Option<String> {
    first_line(&mut git(config, &["rev-parse", "HEAD"])).or_else(|| in_workspace(config).and(variable("GITHUB_SHA")))
}

/// The configuration's path from the repository's root.
pub fn config_in_repository(config: &Config) -> Option<String> {
    let by_git = first_line(&mut git(config, &["rev-parse", "--show-prefix"]));
    let folder = by_git.as_deref().map(Path::new).or_else(|| in_workspace(config))?;
    Some(text_of(&folder.join(Path::new(&config.source.name).file_name()?)))
}

/// One hash of the cases' `files`, the goldens and any uncommitted changes, which a commit's name does not cover.
pub fn sources<'a>(config: &Config, files: impl Iterator<Item = &'a str>) -> Result<Digest> {
    let changes = ask(&mut git(config, &["diff", "--no-ext-diff", "--no-color", "--full-index", "HEAD"]))
        .ok()
        .filter(|answer| answer.success);
    let mut listing = changes.map_or(String::new(), |answer| answer.text);
    let goldens = config.golden.iter().flat_map(|folder| walkdir::WalkDir::new(folder).into_iter().flatten());
    let goldens = goldens.filter(|entry| entry.file_type().is_file()).map(walkdir::DirEntry::into_path);
    for path in files.map(|file| config.root.join(file)).chain(goldens).collect::<std::collections::BTreeSet<_>>() {
        listing +=
            &format!("{} {}\n", Digest::of(&read(&path)?), path.strip_prefix(&config.root).unwrap_or(&path).display());
    }
    Ok(Digest::of(listing.as_bytes()))
}
