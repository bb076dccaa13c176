//! What a script's last build in a folder depended on, and whether a later one may have left some of
//! that build's products in place although they are out of date.

use std::collections::{BTreeMap, BTreeSet};
use std::fs;
use std::path::PathBuf;

use anyhow::Result;
use serde::{Deserialize, Serialize};

use crate::base::digest::Digest;
use crate::base::system::files::write_atomically;
use crate::toolchain::build::builder::BuildDir;
use crate::toolchain::build::provenance::Activity;

const FILE: &str = "script.json";

/// Files with their contents.
pub type Digests = BTreeMap<PathBuf, Digest>;

#[derive(Default, Serialize, Deserialize)]
pub struct Stamp {
    /// The hash of the `inputs:` of the last build. `None` unless that build succeeded.
    pub inputs: Option<String>,
    /// The scripts that the script calls.
    pub scripts: Digests,
    /// The other files that they name, except for C and C++.
    pub named: Digests,
    /// The project's files that builds in this folder have compiled.
    pub compiled: Digests,
    /// What failed in the last build, although the script went on.
    pub failures: BTreeSet<PathBuf>,
}

impl Stamp {
    pub fn load(dir: &BuildDir<'_>) -> Option<Self> {
        serde_json::from_slice(&fs::read(dir.state(FILE)).ok()?).ok()
    }

    pub fn save(&self, dir: &BuildDir<'_>) -> Result<()> {
        write_atomically(&dir.state(FILE), &serde_json::to_vec(self)?)
    }

    pub fn has_edited_script(&self) -> bool {
        changed(&self.scripts).next().is_some()
    }

    /// The files that have changed since this stamp was made.
    pub fn changes(&self) -> Changes {
        Changes {
            named: changed(&self.named).cloned().collect(),
            compiled: changed(&self.compiled).cloned().collect(),
            inputs: false,
        }
    }
}

#[derive(Default)]
pub struct Changes {
    named: Vec<PathBuf>,
    compiled: Vec<PathBuf>,
    pub inputs: bool,
}

impl Changes {
    /// Whether a build that did `activity` ignored one of these changes. make and Ninja know which
    /// changes matter. Without them, a script that leaves a product alone may have given up early.
    pub fn were_ignored_by(&self, activity: &Activity) -> bool {
        let was_compiled = |file: &PathBuf| activity.compiled.contains(file);
        if !self.compiled.iter().all(was_compiled) {
            return true;
        }
        let ignored_inputs = self.inputs && activity.compiled.is_empty();
        !activity.ran_make && (ignored_inputs || !self.named.is_empty())
    }
}

fn changed(files: &Digests) -> impl Iterator<Item = &PathBuf> {
    files
        .iter()
        .filter(|(file, digest)| Digest::of_file(file).ok() != Some(**digest))
        .map(|(file, _)| file)
}

/// Hashes those of `files` that can be read, and whose paths can be stored.
pub fn digests<'a>(files: impl IntoIterator<Item = &'a PathBuf>) -> Digests {
    let entry = |file: &PathBuf| {
        file.to_str()?;
        Some((file.clone(), Digest::of_file(file).ok()?))
    };
    files.into_iter().filter_map(entry).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_change_is_ignored_if_nothing_answers_it() {
        let paths = |names: &str| {
            names
                .split_whitespace()
                .map(PathBuf::from)
                .collect::<Vec<_>>()
        };
        // Changed sources, data and `inputs:`; then what was compiled, and whether make ran.
        for (sources, named, inputs, compiled, ran_make, expected) in [
            ("", "", false, "", false, false),
            ("a.c", "", true, "a.c", false, false),
            ("a.c b.c", "", true, "a.c", true, true),
            ("", "table.txt", false, "a.c", false, true),
            ("", "table.txt", true, "", true, false),
            ("", "", true, "", false, true),
        ] {
            let changes = Changes {
                named: paths(named),
                compiled: paths(sources),
                inputs,
            };
            let activity = Activity {
                compiled: paths(compiled).into_iter().collect(),
                ran_make,
                ..Activity::default()
            };
            let ignored = changes.were_ignored_by(&activity);
            assert_eq!(ignored, expected, "{sources} {named} {compiled}");
        }
    }
}
