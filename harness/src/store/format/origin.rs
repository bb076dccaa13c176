//! Where in git a run came from, as `run.json` stores it, which places the run in a history. The
//! commit's hash is not here, but in the run's own `commit` field.
//!
//! This is a twin of `model::record::Origin`, so that the model can change while the files do not.

use serde::{Deserialize, Serialize};

use crate::model::record;

#[derive(Default, Serialize, Deserialize)]
#[serde(default)]
pub struct Origin {
    branch: Option<String>,
    /// The first line of the commit's message.
    subject: Option<String>,
    /// The commit's time, in seconds since 1970.
    committed: Option<i64>,
    /// Tracked files had uncommitted changes, or the cases read untracked ones.
    is_dirty: bool,
    /// The run was made in GitHub Actions.
    is_from_ci: bool,
    #[serde(skip_serializing_if = "Option::is_none")]
    default_branch: Option<String>,
    /// GitHub's id of the workflow run.
    #[serde(skip_serializing_if = "Option::is_none")]
    workflow_run: Option<u64>,
    /// A line for each commit: the first 16 digits of its hash, then of its parents'.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    ancestry: Vec<String>,
}

impl From<&record::Origin> for Origin {
    fn from(origin: &record::Origin) -> Self {
        let record::Origin {
            branch,
            subject,
            committed,
            is_dirty,
            is_from_ci,
            default_branch,
            workflow_run,
            ancestry,
        } = origin;
        Self {
            branch: branch.clone(),
            subject: subject.clone(),
            committed: *committed,
            is_dirty: *is_dirty,
            is_from_ci: *is_from_ci,
            default_branch: default_branch.clone(),
            workflow_run: *workflow_run,
            ancestry: ancestry.iter().map(ToString::to_string).collect(),
        }
    }
}

impl From<Origin> for record::Origin {
    fn from(stored: Origin) -> Self {
        let Origin {
            branch,
            subject,
            committed,
            is_dirty,
            is_from_ci,
            default_branch,
            workflow_run,
            ancestry,
        } = stored;
        let commits = ancestry
            .iter()
            .filter_map(|line| record::Commit::parse(line));
        Self {
            branch,
            subject,
            committed,
            is_dirty,
            is_from_ci,
            default_branch,
            workflow_run,
            ancestry: commits.collect(),
        }
    }
}
