//! Checks a project's commits out in a folder of samebits's own. That folder borrows the objects of
//! the user's repository, which is only read.

use std::ffi::OsStr;
use std::fs;
use std::os::unix::ffi::OsStrExt;
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};

use anyhow::{Context, Result, ensure};

use crate::base::system::files::{create_folder, write_atomically};
use crate::base::system::process::stop_if_interrupted;
use crate::base::text::shorten;
use crate::project::repository::LONGEST_SUBJECT;

#[derive(Clone)]
pub struct Revision {
    pub hash: String,
    pub parents: Vec<String>,
    pub subject: String,
}

pub struct WorkTree {
    /// The top of the user's checkout.
    top: PathBuf,
    pub folder: PathBuf,
}

/// The commit that `name` means in the repository at `top`.
pub fn resolve(top: &Path, name: &str) -> Result<Revision> {
    git(top, &["rev-parse", "--git-dir"]).context("bisecting needs a git repository")?;
    let as_commit = format!("{name}^{{commit}}");
    let hash = git(
        top,
        &[
            "rev-parse",
            "--verify",
            "--quiet",
            "--end-of-options",
            &as_commit,
        ],
    )
    .ok()
    .with_context(|| {
        format!("`{name}` is no commit here; if this clone is shallow, run `git fetch --unshallow`")
    })?;
    let mut found = list(top, &["--max-count=1", &text(&hash)])?;
    found
        .pop()
        .with_context(|| format!("git does not list {name}"))
}

/// `bad` and its ancestors, without those of `good`. Each comes after its parents.
pub fn range(top: &Path, good: &[Revision], bad: &Revision) -> Result<Vec<Revision>> {
    let mut args = vec!["--topo-order", "--reverse", &bad.hash, "--not"];
    args.extend(good.iter().map(|revision| revision.hash.as_str()));
    list(top, &args)
}

pub fn is_ancestor(top: &Path, ancestor: &str, commit: &str) -> bool {
    git(top, &["merge-base", "--is-ancestor", ancestor, commit]).is_ok()
}

fn list(top: &Path, args: &[&str]) -> Result<Vec<Revision>> {
    let listing = git(
        top,
        &[&["rev-list", "--format=%H %P%x00%s"], args, &["--"]].concat(),
    )?;
    let mut revisions = Vec::new();
    for (hashes, subject) in text(&listing)
        .lines()
        .filter_map(|line| line.split_once('\0'))
    {
        let mut hashes = hashes.split_whitespace().map(str::to_owned);
        revisions.push(Revision {
            hash: hashes.next().unwrap_or_default(),
            parents: hashes.collect(),
            subject: shorten(subject, LONGEST_SUBJECT),
        });
    }
    Ok(revisions)
}

impl WorkTree {
    /// What an earlier use left in `folder` stays, so that only changed files are built again.
    pub fn open(top: &Path, folder: &Path) -> Result<Self> {
        create_folder(folder)?;
        let format = text(&git(top, &["rev-parse", "--show-object-format"])?);
        git(
            folder,
            &["init", "--quiet", &format!("--object-format={format}")],
        )?;
        let path_of =
            |name| anyhow::Ok(top.join(text(&git(top, &["rev-parse", "--git-path", name])?)));
        let own = folder.join(".git");
        write_atomically(
            &own.join("objects/info/alternates"),
            path_of("objects")?.as_os_str().as_bytes(),
        )?;
        let _ = fs::remove_file(own.join("shallow"));
        let _ = fs::copy(path_of("shallow")?, own.join("shallow"));
        // The caller has the folder to itself, so a lock is that of a git which was killed.
        let _ = fs::remove_file(own.join("index.lock"));
        // A build may ask `git describe` for its version.
        let tags = git(
            top,
            &[
                "for-each-ref",
                "--format=%(objectname) %(refname)",
                "refs/tags",
            ],
        )?;
        write_atomically(&own.join("packed-refs"), &tags)?;
        Ok(Self {
            top: top.to_owned(),
            folder: folder.to_owned(),
        })
    }

    /// Submodules come from the user's checkouts of them, so nothing is fetched. Files that git
    /// ignores stay, as a build in the source tree has its objects there.
    pub fn check_out(&self, commit: &str) -> Result<()> {
        git(
            &self.folder,
            &[
                "checkout",
                "--quiet",
                "--force",
                "--no-recurse-submodules",
                "--detach",
                commit,
            ],
        )?;
        git(
            &self.folder,
            &["clean", "--quiet", "-d", "--force", "--force"],
        )?;
        let index = git(&self.folder, &["ls-files", "--stage", "-z"])?;
        for entry in pattern!(r"(?:^|\x00)160000 (\w+) \d\t([^\x00]+)").captures_iter(&text(&index))
        {
            let (pinned, path) = (&entry[1], &entry[2]);
            if self.top.join(path).join(".git").exists() {
                let submodule = Self::open(&self.top.join(path), &self.folder.join(path))?;
                submodule.check_out(pinned).with_context(|| {
                    format!(
                        "the submodule {path} cannot be set to {pinned:.12}; run `git fetch` in it"
                    )
                })?;
            }
        }
        Ok(())
    }

    /// The files of the user's checkout that git neither tracks nor ignores, from its top.
    pub fn untracked_files(&self) -> Result<Vec<PathBuf>> {
        let names = git(
            &self.top,
            &["ls-files", "--others", "--exclude-standard", "-z"],
        )?;
        let paths = names
            .split(|byte| *byte == 0)
            .map(|name| PathBuf::from(OsStr::from_bytes(name)));
        Ok(paths.filter(|path| self.top.join(path).is_file()).collect())
    }

    /// Copies a file from the user's checkout, unless the commit has its own.
    pub fn borrow(&self, file: &Path) -> Result<()> {
        let copy = self.folder.join(file);
        if copy.symlink_metadata().is_err() {
            create_folder(copy.parent().unwrap_or(&self.folder))?;
            fs::copy(self.top.join(file), &copy)
                .with_context(|| format!("cannot copy {}", file.display()))?;
        }
        Ok(())
    }
}

fn text(output: &[u8]) -> String {
    String::from_utf8_lossy(output)
        .trim_end_matches('\n')
        .to_owned()
}

/// What git prints on standard output.
fn git(folder: &Path, args: &[&str]) -> Result<Vec<u8>> {
    let mut command = Command::new("git");
    command
        .args(["--no-optional-locks", "-c", "core.hooksPath=/dev/null"])
        .args(args);
    // Under a hook or an alias, these would point every command at the user's checkout.
    for variable in [
        "GIT_DIR",
        "GIT_WORK_TREE",
        "GIT_INDEX_FILE",
        "GIT_COMMON_DIR",
    ] {
        command.env_remove(variable);
    }
    let output = command
        .current_dir(folder)
        .stdin(Stdio::null())
        .output()
        .context("cannot start git")?;
    stop_if_interrupted()?;
    ensure!(
        output.status.success(),
        "`git {}` failed: {}",
        args[0],
        text(&output.stderr)
    );
    Ok(output.stdout)
}
