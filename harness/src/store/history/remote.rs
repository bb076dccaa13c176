//! Shares a history (a folder of stored runs) through a git branch, so that CI jobs and developers
//! see the same runs without a server.
//!
//! The branch has a single commit. A push replaces it, unless someone else has pushed since it was
//! fetched; then it starts over from their commit.

use std::num::NonZeroUsize;
use std::path::{Path, PathBuf};
use std::process::{self, Command};
use std::time::Duration;
use std::{fs, thread};

use anyhow::{Context, Result, bail, ensure};
use base64::prelude::{BASE64_STANDARD, Engine};

use super::bisection::BISECTIONS;
use super::{History, MARKER, RUNS};
use crate::base::progress::{self, Event};
use crate::base::secrets;
use crate::base::system::environment::variable;
use crate::base::system::files::{create_folder, read, remove_tree};
use crate::base::system::process::{first_line, run_logged};
use crate::base::system::programs;
use crate::base::system::temporary::Temporary;
use crate::store::objects::OBJECTS;

const MOST_ATTEMPTS: u32 = 20;
/// A push that fails although the branch has not moved is tried only this often.
const MOST_UNCONTESTED_ATTEMPTS: u32 = 3;
/// These override the user's git configuration, so that files are stored and checked out unchanged,
/// and no hook runs.
const GIT_SETTINGS: [&str; 7] = [
    "user.name=samebits",
    "user.email=samebits@localhost",
    "core.symlinks=false",
    "core.autocrlf=false",
    "core.hooksPath=/dev/null",
    "commit.gpgSign=false",
    "gc.auto=0",
];

pub struct Remote {
    url: String,
    /// In full: `refs/heads/NAME`.
    branch: String,
    /// Holds a repository of our own, its work tree and git's log, so the user's is never touched.
    scratch: Temporary,
}

/// The branch's history, in the scratch work tree.
struct Checkout {
    history: History,
    /// `None` if there is no such branch yet.
    commit: Option<String>,
}

/// How many runs a push added to the branch, and removed from it.
pub struct Pushed {
    pub added: usize,
    pub removed: usize,
}

impl Remote {
    /// `repository` is a URL, a path, or the name of a remote of the repository here.
    pub fn new(repository: &str, branch: &str) -> Result<Self> {
        programs::require("git")?;
        let reference = format!("refs/heads/{branch}");
        let branch =
            first_line(Command::new("git").args(["check-ref-format", "--normalize", &reference]))
                .with_context(|| format!("`{branch}` cannot name a branch"))?;
        let remote = Self {
            url: url_of(repository),
            branch,
            scratch: Temporary::new()?,
        };
        remote.git(&["init", "--quiet"])?;
        Ok(remote)
    }

    /// Returns how many runs were new.
    pub fn pull(&self, into: &History) -> Result<usize> {
        let checkout = self.check_out()?;
        if checkout.commit.is_none() {
            progress::report(Event::HistoryBranchAbsent {
                branch: &self.branch,
            });
        }
        into.absorb(&checkout.history)
    }

    /// Adds the runs of `from` to the branch. With `keep`, it then prunes old runs there, as
    /// `History::prune` does.
    pub fn push(&self, from: &History, keep: Option<NonZeroUsize>) -> Result<Pushed> {
        for attempt in 1..=MOST_ATTEMPTS {
            let Checkout { history, commit } = self.check_out()?;
            let has_all_bisections = from.bisection_names().is_subset(&history.bisection_names());
            let added = history.absorb(from)?;
            let removed = match keep {
                Some(keep) => history.prune(&mut history.timeline()?, keep)?,
                None => 0,
            };
            if added + removed == 0 && has_all_bisections {
                return Ok(Pushed { added, removed });
            }
            let new_commit = self.commit_work_tree()?;
            let Err(error) = self.replace_commit(commit.as_deref(), &new_commit) else {
                return Ok(Pushed { added, removed });
            };
            if attempt >= MOST_UNCONTESTED_ATTEMPTS && self.current_commit()? == commit {
                return Err(error);
            }
            progress::report(Event::HistoryPushRetried);
            thread::sleep(pause_after(attempt));
        }
        bail!("others pushed first {MOST_ATTEMPTS} times; try again")
    }

    /// The commit that the branch has now, if it exists.
    fn current_commit(&self) -> Result<Option<String>> {
        let listing = self.git(&["ls-remote", "--", &self.url, &self.branch])?;
        for line in listing.lines() {
            if let Some((commit, name)) = line.split_once('\t')
                && name == self.branch
            {
                return Ok(Some(commit.to_owned()));
            }
        }
        Ok(None)
    }

    fn check_out(&self) -> Result<Checkout> {
        let work_tree = self.work_tree();
        remove_tree(&work_tree)?;
        self.git(&["read-tree", "--empty"])?;
        if self.current_commit()?.is_none() {
            return Ok(Checkout {
                history: History::open(&work_tree)?,
                commit: None,
            });
        }
        self.git(&[
            "fetch",
            "--quiet",
            "--depth=1",
            "--no-tags",
            "--",
            &self.url,
            &self.branch,
        ])?;
        self.git(&["read-tree", "--reset", "-u", "FETCH_HEAD"])?;
        // A push would replace whatever else it holds.
        ensure!(
            work_tree.join(MARKER).exists(),
            "{} holds something other than a history; name a new branch",
            self.branch
        );
        Ok(Checkout {
            history: History::open(&work_tree)?,
            commit: Some(self.git(&["rev-parse", "FETCH_HEAD"])?),
        })
    }

    /// Makes a commit without a parent, so that the runs which are removed stop taking room.
    fn commit_work_tree(&self) -> Result<String> {
        // `git add` refuses a path that is not there.
        for folder in [RUNS, OBJECTS, BISECTIONS] {
            create_folder(&self.work_tree().join(folder))?;
        }
        self.git(&[
            "add", "--all", "--force", "--", MARKER, RUNS, OBJECTS, BISECTIONS,
        ])?;
        let tree = self.git(&["write-tree"])?;
        self.git(&["commit-tree", "-m", "The history of samebits's runs", &tree])
    }

    /// Fails unless the branch still has `old`, or for `None` still does not exist.
    fn replace_commit(&self, old: Option<&str>, new: &str) -> Result<()> {
        let lease = format!("--force-with-lease={}:{}", self.branch, old.unwrap_or(""));
        let update = format!("{new}:{}", self.branch);
        self.git(&["push", "--quiet", &lease, "--", &self.url, &update])?;
        Ok(())
    }

    fn work_tree(&self) -> PathBuf {
        self.scratch.path().join("tree")
    }

    /// Runs git in the scratch repository, and returns what it printed.
    fn git(&self, args: &[&str]) -> Result<String> {
        create_folder(&self.work_tree())?;
        let mut command = Command::new("git");
        for setting in GIT_SETTINGS {
            command.args(["-c", setting]);
        }
        command
            .args(args)
            .current_dir(self.work_tree())
            .env("GIT_DIR", self.scratch.path().join("git"))
            .env("GIT_WORK_TREE", self.work_tree())
            .env("GIT_TERMINAL_PROMPT", "0")
            .env("LC_ALL", "C")
            .env_remove("GIT_INDEX_FILE");
        add_github_token(&mut command);
        let log = self.scratch.path().join("log");
        let _ = fs::remove_file(&log);
        let succeeded = run_logged(&mut command, &log)?;
        let output = output_in_log(&log)?;
        ensure!(
            succeeded,
            "`git {}` failed: {}",
            args[0],
            secrets::redact(&output)
        );
        Ok(output)
    }
}

/// The pause before a push is tried again. It grows with each attempt, and varies with the process
/// so that two pushes which collided once do not collide again.
fn pause_after(attempt: u32) -> Duration {
    let jitter = process::id() % 400;
    Duration::from_millis((attempt * 100 + jitter).into())
}

/// `repository` as a URL or an absolute path. A remote's name or a relative path would mean nothing
/// in the scratch repository.
fn url_of(repository: &str) -> String {
    let url = first_line(Command::new("git").args(["remote", "get-url", "--", repository]))
        .unwrap_or_else(|| repository.to_owned());
    match Path::new(&url).canonicalize() {
        Ok(path) => path.display().to_string(),
        Err(_) => url,
    }
}

/// The token goes through the environment, which other users cannot read, and only to GitHub's own
/// server.
fn add_github_token(git: &mut Command) {
    let (Some(token), Some(server)) = (secrets::token(), variable("GITHUB_SERVER_URL")) else {
        return;
    };
    let credentials = BASE64_STANDARD.encode(format!("x-access-token:{token}"));
    let key = format!("http.{}/.extraHeader", server.trim_end_matches('/'));
    let value = format!("Authorization: Basic {credentials}");
    git.env("GIT_CONFIG_COUNT", "1")
        .env("GIT_CONFIG_KEY_0", key)
        .env("GIT_CONFIG_VALUE_0", value);
}

/// All but the log's first line, which is the command.
fn output_in_log(log: &Path) -> Result<String> {
    let bytes = read(log)?;
    let text = String::from_utf8_lossy(&bytes);
    let (_command, output) = text.split_once('\n').unwrap_or_default();
    Ok(output.trim().to_owned())
}
