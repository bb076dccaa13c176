//! The project's source files as they were at an earlier commit.

use std::collections::BTreeSet;
use std::ffi::{OsStr, OsString};
use std::os::unix::ffi::OsStrExt;
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};

use anyhow::{Context, Result, ensure};

use super::is_source;

/// All paths are absolute.
#[derive(Default)]
pub struct Revision {
    top: PathBuf,
    commit: String,
    files: BTreeSet<PathBuf>,
    /// Those of its files that have been edited or removed since.
    pub changed: BTreeSet<PathBuf>,
}

impl Revision {
    /// Where the checkout around `path` parted from `name`, so that what a branch gained since then
    /// does not count. If git cannot tell, as in a shallow clone, it is `name` itself.
    pub fn find(path: &Path, name: &str) -> Result<Self> {
        let top = path.ancestors().find(|folder| folder.join(".git").exists());
        let top = top.with_context(|| {
            format!(
                "--since needs a git repository, and {} is in none",
                path.display()
            )
        })?;
        let line = |args: &[&str]| {
            git(top, args).map(|output| String::from_utf8_lossy(&output).trim().to_owned())
        };
        // Before the first commit, as a pre-commit hook meets it, everything is new.
        if name == "HEAD"
            && line(&["symbolic-ref", "HEAD"]).is_ok()
            && line(&["rev-parse", "--verify", "HEAD"]).is_err()
        {
            return Ok(Self::default());
        }
        let named = line(&[
            "rev-parse",
            "--verify",
            "--end-of-options",
            &format!("{name}^{{commit}}"),
        ])
        .with_context(|| {
            format!("`{name}` is no commit of this repository; check its name, or fetch it")
        })?;
        let commit = line(&["merge-base", &named, "HEAD"]).unwrap_or(named);
        let sources = |args: &[&str]| -> Result<BTreeSet<PathBuf>> {
            let output = git(top, args)?;
            let paths = output
                .split(|byte| *byte == 0)
                .map(|name| top.join(OsStr::from_bytes(name)));
            Ok(paths.filter(|path| is_source(path)).collect())
        };
        let files = sources(&["ls-tree", "-r", "-z", "--name-only", &commit])?;
        let mut changed = sources(&[
            "diff",
            "--name-only",
            "-z",
            "--no-renames",
            "--no-ext-diff",
            &commit,
            "--",
        ])?;
        changed.retain(|path| files.contains(path));
        Ok(Self {
            top: top.to_owned(),
            commit,
            files,
            changed,
        })
    }

    pub fn has_unchanged(&self, file: &Path) -> bool {
        self.files.contains(file) && !self.changed.contains(file)
    }

    pub fn read(&self, file: &Path) -> Result<Vec<u8>> {
        let mut object = OsString::from(format!("{}:", self.commit));
        object.push(file.strip_prefix(&self.top)?);
        git(
            &self.top,
            &[OsStr::new("cat-file"), OsStr::new("blob"), &object],
        )
    }
}

fn git(top: &Path, args: &[impl AsRef<OsStr>]) -> Result<Vec<u8>> {
    let mut command = Command::new("git");
    command
        .arg("--no-optional-locks")
        .args(args)
        .current_dir(top)
        .stdin(Stdio::null());
    let output = command
        .output()
        .context("--since needs git, which cannot be started")?;
    ensure!(
        output.status.success(),
        "git: {}",
        String::from_utf8_lossy(&output.stderr).trim()
    );
    Ok(output.stdout)
}
