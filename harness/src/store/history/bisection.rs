//! The answers of `samebits bisect` that a history keeps, one small file for each.

use std::collections::BTreeSet;
use std::fs;

use anyhow::Result;
use jiff::Timestamp;
use serde::{Deserialize, Serialize};

use super::History;
use crate::base::digest::Digest;
use crate::base::system::files::{read_untrusted, write_atomically};
use crate::model::kind::Kind;

pub(super) const BISECTIONS: &str = "bisections";

/// As it is stored. Commits are full hashes.
#[derive(Serialize, Deserialize)]
pub struct Bisection {
    pub case: String,
    pub kind: Kind,
    /// Those on which the case was run.
    pub targets: Vec<String>,
    /// The commit from which the search went back.
    pub bad: String,
    pub first_bad: String,
    /// The first line of its message.
    pub subject: String,
}

impl History {
    pub fn add_bisection(&self, bisection: &Bisection) -> Result<()> {
        let json = serde_json::to_vec(bisection)?;
        let hash = Digest::of(&json).to_string();
        let name = format!(
            "{}-{hash:.10}.json",
            Timestamp::now().strftime("%Y%m%d-%H%M%S")
        );
        let _lock = self.lock()?;
        write_atomically(&self.folder.join(BISECTIONS).join(name), &json)
    }

    /// The files' names, the oldest first.
    pub fn bisection_names(&self) -> BTreeSet<String> {
        let entries = fs::read_dir(self.folder.join(BISECTIONS))
            .into_iter()
            .flatten()
            .flatten();
        entries
            .filter_map(|entry| entry.file_name().into_string().ok())
            .filter(|name| pattern!(r"^[0-9a-f-]+\.json$").is_match(name))
            .collect()
    }

    /// Without one that is damaged, the pages only offer to bisect again.
    pub(super) fn bisections(&self) -> Vec<Bisection> {
        let read = |name: String| {
            let json = read_untrusted(&self.folder.join(BISECTIONS).join(name)).ok()?;
            serde_json::from_slice(&json).ok()
        };
        self.bisection_names()
            .into_iter()
            .filter_map(read)
            .collect()
    }

    /// Copies in those that only `other` has.
    pub(super) fn absorb_bisections(&self, other: &Self) -> Result<()> {
        for name in other.bisection_names().difference(&self.bisection_names()) {
            if let Ok(json) = read_untrusted(&other.folder.join(BISECTIONS).join(name)) {
                let _lock = self.lock()?;
                write_atomically(&self.folder.join(BISECTIONS).join(name), &json)?;
            }
        }
        Ok(())
    }
}
