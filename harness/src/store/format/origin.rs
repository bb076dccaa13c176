//! The stored form of the git branch and commit that a run came from.
//!
//! The fields are documented on `model::record::Origin`.

use serde::{Deserialize, Serialize};

use crate::model::record;

#[derive(Default, Serialize, Deserialize)]
#[serde(default)]
pub struct Origin {
    branch: Option<String>,
    subject: Option<String>,
    committed: Option<i64>,
    is_dirty: bool,
    is_from_ci: bool,
}

impl From<&record::Origin> for Origin {
    fn from(origin: &record::Origin) -> Self {
        let record::Origin {
            branch,
            subject,
            committed,
            is_dirty,
            is_from_ci,
        } = origin;
        Self {
            branch: branch.clone(),
            subject: subject.clone(),
            committed: *committed,
            is_dirty: *is_dirty,
            is_from_ci: *is_from_ci,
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
        } = stored;
        Self {
            branch,
            subject,
            committed,
            is_dirty,
            is_from_ci,
        }
    }
}
