//! Pairs the files of two runs by name, or by contents where those have only changed their name.

use std::collections::{BTreeMap, BTreeSet, HashMap, HashSet};

use crate::base::digest::Digest;
use crate::model::record::Step;

type Files = BTreeMap<String, Digest>;

pub fn written_by(step: &Step) -> Option<Files> {
    let written = step.activity.as_ref()?.written.iter();
    Some(Files::from_iter(
        written.map(|file| (file.name.clone(), file.contents)),
    ))
}

pub struct DifferingFile {
    pub name: String,
    /// On the left and on the right.
    pub contents: [Option<Digest>; 2],
    /// The name under which the right has the left's contents.
    pub other_name: Option<String>,
}

/// What a file that a step wrote has in common with that file as the script left it.
pub type FileKey = (Option<String>, [Option<Digest>; 2]);

impl DifferingFile {
    pub fn key(&self) -> FileKey {
        // A step numbers its temporary files, and the transcript does not.
        if self.name.starts_with("<temporary") {
            (None, self.contents)
        } else {
            (Some(self.name.clone()), self.contents)
        }
    }
}

pub fn differing_files(left: &Files, right: &Files) -> Vec<DifferingFile> {
    let mut names: BTreeSet<&String> = left.keys().chain(right.keys()).collect();
    names.retain(|name| left.get(*name) != right.get(*name));
    let renamed = renamed_files(&names, left, right);
    let new_names: HashSet<&String> = renamed.values().copied().collect();

    let mut files = Vec::new();
    for name in names {
        let contents = [left.get(name).copied(), right.get(name).copied()];
        if contents[0].is_none() && new_names.contains(name) {
            continue;
        }
        files.push(DifferingFile {
            name: name.clone(),
            contents,
            other_name: renamed.get(name).map(|other| other.to_string()),
        });
    }
    files
}

/// Of the differing files `names`: those on the left, each with the other name under which the
/// right has its contents.
fn renamed_files<'a>(
    names: &BTreeSet<&'a String>,
    left: &Files,
    right: &Files,
) -> HashMap<&'a String, &'a String> {
    let contents_in = |files: &Files| -> HashSet<Digest> {
        let contents = names.iter().filter_map(|name| files.get(*name));
        contents.copied().collect()
    };
    let on_both_sides = &contents_in(left) & &contents_in(right);
    // A file with contents that one side lacks is compared under its own name.
    let only_moved = names.iter().filter(|name| {
        let mut contents = left.get(**name).into_iter().chain(right.get(**name));
        contents.all(|contents| on_both_sides.contains(contents))
    });
    let mut free_names: HashMap<Digest, Vec<&String>> = HashMap::new();
    for name in only_moved.clone().rev() {
        if let Some(contents) = right.get(*name) {
            free_names.entry(*contents).or_default().push(name);
        }
    }
    let pair = |name: &&'a String| Some((*name, free_names.get_mut(left.get(*name)?)?.pop()?));
    only_moved.filter_map(pair).collect()
}
