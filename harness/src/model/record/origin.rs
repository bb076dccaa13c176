//! The branch and commit from which a run came.

/// What places a run in a history.
#[derive(Clone, Default)]
pub struct Origin {
    pub branch: Option<String>,
    pub subject: Option<String>,
    /// Seconds since 1970.
    pub committed: Option<i64>,
    pub is_dirty: bool,
    pub is_from_ci: bool,
}
