//! The branch and commit from which a run came.

/// What places a run among a project's stored runs.
#[derive(Clone, Default)]
pub struct Origin {
    pub branch: Option<String>,
    /// The first line of the commit's message.
    pub subject: Option<String>,
    /// The commit's time, in seconds since 1970.
    pub committed: Option<i64>,
    /// Tracked files had uncommitted changes.
    pub is_dirty: bool,
    /// It ran in GitHub Actions.
    pub is_from_ci: bool,
}
