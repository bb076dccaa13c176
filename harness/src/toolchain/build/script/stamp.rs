//! What a script's last build in a folder depended on, and whether a later one may have left some
//! of that build's products in place although they are out of date.

use std::collections::BTreeSet;
use std::fs;
use std::path::PathBuf;

use anyhow::Result;
use serde::{Deserialize, Serialize};

use crate::base::digest::Digest;
use crate::base::system::files::write_atomically;
use crate::toolchain::build::builder::BuildDir;
use crate::toolchain::build::digests::{Digests, any_changed, changed};
use crate::toolchain::build::named_files::NamedFiles;
use crate::toolchain::build::provenance::Activity;

const FILE: &str = "script.json";

#[derive(Default, Serialize, Deserialize)]
pub struct Stamp {
    /// The hash of the `inputs:` of the last build. `None` unless that build succeeded.
    pub inputs: Option<String>,
    /// The scripts that the script calls.
    pub scripts: Digests,
    /// The paths of those, and of the scripts that the build itself writes.
    #[serde(default)]
    pub script_paths: Option<BTreeSet<PathBuf>>,
    /// The other files that they name or that `inputs:` lists, except for C and C++.
    pub named: Digests,
    /// See [`surroundings`].
    pub surroundings: Option<Digest>,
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

    /// A new script counts too, such as one more match of `include *.mk`.
    pub fn has_edited_script(&self, named: &NamedFiles) -> bool {
        let lacks_one = |known: &BTreeSet<PathBuf>| !named.scripts.is_subset(known);
        any_changed(&self.scripts) || self.script_paths.as_ref().is_some_and(lacks_one)
    }

    /// What has changed since this stamp was made. `named` and `inputs` are as they are now.
    pub fn changes(&self, named: &NamedFiles, inputs: Option<&str>) -> Changes {
        Changes {
            named: any_changed(&self.named) || self.surroundings != Some(surroundings(named)),
            compiled: changed(&self.compiled).cloned().collect(),
            inputs: self.inputs.as_deref() != inputs,
        }
    }
}

/// A hash of what else a script may branch on: which of the files that it names exist, and the
/// values of the variables that it reads.
pub fn surroundings(named: &NamedFiles) -> Digest {
    let values: Vec<_> = named.variables.iter().map(std::env::var_os).collect();
    Digest::of(format!("{:?} {:?} {values:?}", named.scripts, named.others).as_bytes())
}

pub struct Changes {
    /// A file or variable that the script names.
    named: bool,
    compiled: Vec<PathBuf>,
    inputs: bool,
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
        !activity.ran_make && (ignored_inputs || self.named)
    }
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
                named: !named.is_empty(),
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
