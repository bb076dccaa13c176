//! The branch and commit from which a run came, and that commit's ancestors.

use std::fmt;

/// What places a run among a project's stored runs.
#[derive(Clone, Default)]
pub struct Origin {
    pub branch: Option<String>,
    /// The first line of the commit's message.
    pub subject: Option<String>,
    /// The commit's time, in seconds since 1970.
    pub committed: Option<i64>,
    /// Tracked files had uncommitted changes, or the cases read untracked ones.
    pub is_dirty: bool,
    /// It ran in GitHub Actions.
    pub is_from_ci: bool,
    /// The repository's, which need not be the run's.
    pub default_branch: Option<String>,
    /// GitHub's id of the workflow run. A later push has a higher one, and a re-run keeps its own.
    pub workflow_run: Option<u64>,
    /// The run's commit, and the newest of its ancestors.
    pub ancestry: Vec<Commit>,
}

#[derive(Clone, Debug, PartialEq)]
pub struct Commit {
    pub key: CommitKey,
    /// The first is the one that the others were merged into.
    pub parents: Vec<CommitKey>,
}

/// The first 64 bits of a commit's hash. Each run stores a thousand of these.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct CommitKey(u64);

impl CommitKey {
    pub fn of(hash: &str) -> Option<Self> {
        u64::from_str_radix(hash.get(..16)?, 16).ok().map(Self)
    }
}

impl Commit {
    /// Reads what `Display` writes: the commit's hash and then its parents', with spaces between.
    pub fn parse(line: &str) -> Option<Self> {
        let mut keys = line.split(' ').map(CommitKey::of);
        Some(Self {
            key: keys.next()??,
            parents: keys.collect::<Option<_>>()?,
        })
    }
}

impl fmt::Display for Commit {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(formatter, "{:016x}", self.key.0)?;
        for parent in &self.parents {
            write!(formatter, " {:016x}", parent.0)?;
        }
        Ok(())
    }
}
