//! A history on a git branch. The branch has one commit, which a push replaces only if nobody else has.

use std::num::NonZeroUsize;
use std::path::Path;
use std::process::Command;
use std::time::Duration;

use anyhow::{Context, Result, bail, ensure};
use base64::Engine;

use super::{History, MARKER, RUNS};
use crate::base::progress;
use crate::base::secrets;
use crate::base::system::environment::variable;
use crate::base::system::files::{create_folder, read, remove_tree};
use crate::base::system::process::{first_line, run_logged};
use crate::base::system::programs;
use crate::base::system::temporary::Temporary;

const ATTEMPTS: u32 = 20;

pub struct Remote {
    url: String,
    branch: String,
    scratch: Temporary,
}

impl Remote {
    /// `repository` is a URL, a path, or the name of a remote of the repository here.
    pub fn new(repository: &str, branch: &str) -> Result<Self> {
        programs::require("git")?;
        let is_valid = first_line(Command::new("git").args([
            "check-ref-format",
            "--normalize",
            &format!("refs/heads/{branch}"),
        ]));
        let branch = is_valid.with_context(|| format!("`{branch}` cannot name a branch"))?;
        let url = first_line(Command::new("git").args(["remote", "get-url", "--", repository]))
            .unwrap_or_else(|| repository.into());
        let url = Path::new(&url)
            .canonicalize()
            .map_or(url, |path| path.display().to_string());
        let remote = Self {
            url,
            branch,
            scratch: Temporary::new()?,
        };
        remote.git(&["init", "--quiet"])?;
        Ok(remote)
    }

    fn tree(&self) -> std::path::PathBuf {
        self.scratch.path().join("tree")
    }

    /// What it printed, after its own command line.
    fn git(&self, args: &[&str]) -> Result<String> {
        create_folder(&self.tree())?;
        let mut command = Command::new("git");
        for setting in [
            "user.name=samebits",
            "user.email=samebits@localhost",
            "core.symlinks=false",
            "core.autocrlf=false",
            "core.hooksPath=/dev/null",
            "commit.gpgSign=false",
            "gc.auto=0",
        ] {
            command.args(["-c", setting]);
        }
        command
            .args(args)
            .current_dir(self.tree())
            .env("GIT_TERMINAL_PROMPT", "0")
            .env("LC_ALL", "C")
            .env_remove("GIT_INDEX_FILE");
        command
            .env("GIT_DIR", self.scratch.path().join("git"))
            .env("GIT_WORK_TREE", self.tree());
        // Through the environment, which other users cannot read, and to GitHub's own server alone.
        if let Some((token, server)) = secrets::token().zip(variable("GITHUB_SERVER_URL")) {
            let credentials =
                base64::engine::general_purpose::STANDARD.encode(format!("x-access-token:{token}"));
            command.env("GIT_CONFIG_COUNT", "1").env(
                "GIT_CONFIG_KEY_0",
                format!("http.{}/.extraHeader", server.trim_end_matches('/')),
            );
            command.env(
                "GIT_CONFIG_VALUE_0",
                format!("Authorization: Basic {credentials}"),
            );
        }
        let log = self.scratch.path().join("log");
        let _ = std::fs::remove_file(&log);
        let succeeded = run_logged(&mut command, &log)?;
        let said = String::from_utf8_lossy(&read(&log)?)
            .split_once('\n')
            .map_or(String::new(), |(_, rest)| rest.trim().to_owned());
        ensure!(
            succeeded,
            "`git {}` failed: {}",
            args[0],
            secrets::redact(&said)
        );
        Ok(said)
    }

    /// The branch's commit; empty if there is no such branch yet.
    fn tip(&self) -> Result<String> {
        let listing = self.git(&["ls-remote", "--", &self.url, &self.branch])?;
        let mut refs = listing.lines().filter_map(|line| line.split_once('\t'));
        Ok(refs
            .find(|(_, name)| *name == self.branch)
            .map_or(String::new(), |(commit, _)| commit.to_owned()))
    }

    fn fetch(&self) -> Result<(History, String)> {
        remove_tree(&self.tree())?;
        self.git(&["read-tree", "--empty"])?;
        if self.tip()?.is_empty() {
            return Ok((History::open(&self.tree())?, String::new()));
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
            self.tree().join(MARKER).exists(),
            "{} holds something other than a history; name a new branch",
            self.branch
        );
        Ok((
            History::open(&self.tree())?,
            self.git(&["rev-parse", "FETCH_HEAD"])?,
        ))
    }

    /// Says how many runs were new.
    pub fn pull(&self, into: &History) -> Result<usize> {
        let (theirs, tip) = self.fetch()?;
        if tip.is_empty() {
            progress::report(progress::Event::HistoryBranchAbsent {
                branch: &self.branch,
            });
        }
        into.absorb(&theirs)
    }

    /// Says how many runs were added, and how many removed.
    pub fn push(&self, from: &History, keep: Option<NonZeroUsize>) -> Result<(usize, usize)> {
        for attempt in 1..=ATTEMPTS {
            let (theirs, tip) = self.fetch()?;
            let added = theirs.absorb(from)?;
            let removed = keep.map_or(Ok(0), |keep| theirs.prune(&mut theirs.timeline()?, keep))?;
            if added + removed == 0 {
                return Ok((0, 0));
            }
            create_folder(&self.tree().join("objects"))?;
            self.git(&["add", "--all", "--force", "--", MARKER, RUNS, "objects"])?;
            let commit = self.git(&[
                "commit-tree",
                "-m",
                "The history of samebits's runs",
                &self.git(&["write-tree"])?,
            ])?;
            let (lease, update) = (
                format!("--force-with-lease={}:{tip}", self.branch),
                format!("{commit}:{}", self.branch),
            );
            match self.git(&["push", "--quiet", &lease, "--", &self.url, &update]) {
                Ok(_) => return Ok((added, removed)),
                Err(error) if attempt > 2 && self.tip()? == tip => return Err(error),
                Err(_) => progress::report(progress::Event::HistoryPushRetried),
            }
            // By the process, so that two which met once do not meet again.
            std::thread::sleep(Duration::from_millis(u64::from(
                attempt * 100 + std::process::id() % 400,
            )));
        }
        bail!("others pushed first {ATTEMPTS} times; try again")
    }
}
