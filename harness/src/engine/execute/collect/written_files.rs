//! Finds the files that a case wrote, and stores each under a name that is the same on every
//! target, so that they can be compared. Names and contents are masked: paths and other text that
//! is bound to vary become placeholders.

use std::collections::{BTreeMap, HashMap, HashSet};
use std::fs;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, ensure};
use indexmap::IndexSet;
use walkdir::{DirEntry, WalkDir};

use super::{Collector, StreamRules, output};
use crate::base::digest::Digest;
use crate::base::limits::{self, MOST_WRITTEN_FILES};
use crate::base::system::files::text_of;
use crate::engine::execute::layout::{HOME, TEMPORARY};
use crate::engine::execute::scratch::CaseFolder;
use crate::engine::execute::step_files::{RecordedStep, StepNote};
use crate::toolchain::observe::describe_link;

/// Each further file with the same name gets one more `'`. From this many on, it gets a number.
const MOST_APOSTROPHES: usize = 1000;

/// Each file's name, with the digest under which its contents were stored.
#[derive(Default)]
pub struct LeftFiles {
    pub compared: BTreeMap<String, Digest>,
    /// Empty unless the case has a golden, which may pin them.
    pub ignored: BTreeMap<String, Digest>,
}

/// It looks in the case's work folder (where the script starts), its `HOME` and its `TMPDIR`.
pub fn store_all(
    collector: &Collector<'_>,
    steps: &[RecordedStep],
    rules: StreamRules,
) -> Result<LeftFiles> {
    let folder = collector.folder;
    let mut roots = vec![folder.work(), folder.path.join(HOME)];
    roots.extend(named_temporaries(collector, steps));

    let mut files = BTreeMap::new();
    let mut ignored_names = HashSet::new();
    let mut times_used = HashMap::new();
    for root in roots {
        for entry in WalkDir::new(root).sort_by_file_name() {
            let entry = entry.context("cannot list the files that the case wrote")?;
            let name = masked_name(collector, entry.path())?;
            let is_ignored = is_ignored(collector, &name, entry.path());
            if is_ignored && (collector.goldens.is_empty() || files.len() >= MOST_WRITTEN_FILES) {
                continue;
            }
            if !is_output(&entry, folder) {
                continue;
            }
            let name = unique_name(name, &mut times_used, &files);
            if is_ignored {
                ignored_names.insert(name.clone());
            }
            ensure!(
                files.len() < MOST_WRITTEN_FILES + ignored_names.len(),
                too_many_files()
            );
            files.insert(name, store_contents(collector, &entry, rules)?);
        }
    }
    let files = files.into_iter();
    let (ignored, compared) = files.partition(|(name, _)| ignored_names.contains(name));
    Ok(LeftFiles { compared, ignored })
}

pub fn too_many_files() -> String {
    format!(
        "it left more than {} files; remove those that need no comparing",
        limits::number(MOST_WRITTEN_FILES)
    )
}

fn is_ignored(collector: &Collector<'_>, name: &str, path: &Path) -> bool {
    let ignored = collector.case.ignored_files();
    // A temporary file's masked name lacks the ending that a pattern may ask for.
    match path.strip_prefix(collector.folder.path.join(TEMPORARY)) {
        Ok(below) => ignored.matches(&format!("{name}/{}", below.display())),
        Err(_) => ignored.matches(name),
    }
}

/// The paths in `TMPDIR` that a tool's arguments name. Only those count, because host programs
/// leave files there too. Their names are random, so they are ordered by the steps that name them.
fn named_temporaries(collector: &Collector<'_>, steps: &[RecordedStep]) -> IndexSet<PathBuf> {
    let mut notes: Vec<&StepNote> = steps.iter().map(|step| &step.note).collect();
    notes.sort_by_cached_key(|note| (note.line, &note.tool, collector.masker.names(&note.args)));
    let prefix = text_of(&collector.folder.path.join(TEMPORARY).join(""));
    let mut paths = IndexSet::new();
    for arg in notes.iter().flat_map(|note| &note.args) {
        // The path may follow an option, as in `-o=PATH`.
        if let Some(start) = arg.find(&prefix)
            && Path::new(&arg[start..]).exists()
        {
            paths.insert(PathBuf::from(&arg[start..]));
        }
    }
    paths
}

/// False for a folder, a special file, and an input that was left alone.
fn is_output(entry: &DirEntry, folder: &CaseFolder<'_>) -> bool {
    (entry.path_is_symlink() || entry.file_type().is_file())
        && !folder.is_untouched_input(entry.path())
}

fn store_contents(
    collector: &Collector<'_>,
    entry: &DirEntry,
    rules: StreamRules,
) -> Result<Digest> {
    if !entry.path_is_symlink() {
        return output::store(collector, entry.path(), rules);
    }
    let link = describe_link(&fs::read_link(entry.path())?).into_bytes();
    collector
        .store
        .put(&collector.masker.compared(link, rules.crash_reports))
}

fn masked_name(collector: &Collector<'_>, path: &Path) -> Result<String> {
    let folder = collector.folder;
    if let Ok(below_start) = path.strip_prefix(folder.start()) {
        return Ok(collector.masker.name(&text_of(below_start)));
    }
    let in_case = path.strip_prefix(&folder.path)?;
    if in_case.starts_with(TEMPORARY) {
        return Ok("<temporary>".to_owned());
    }
    Ok(format!("<scratch>/{}", in_case.display()))
}

/// Temporary files, and files whose names are not UTF-8, can have the same name after masking.
fn unique_name(
    mut name: String,
    times_used: &mut HashMap<String, usize>,
    files: &BTreeMap<String, Digest>,
) -> String {
    let earlier = times_used.entry(name.clone()).or_default();
    if *earlier < MOST_APOSTROPHES {
        name += &"'".repeat(*earlier);
    } else {
        name += &format!("'{earlier}");
    }
    *earlier += 1;
    // A file's real name may end in primes too.
    while files.contains_key(&name) {
        name.push('\'');
    }
    name
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn files_with_the_same_name_are_kept_apart() {
        let mut files = BTreeMap::new();
        let mut times_used = HashMap::from([("many".to_owned(), MOST_APOSTROPHES)]);
        for (name, expected) in [
            ("a", "a"),
            ("b'", "b'"),
            ("a", "a'"),
            ("a", "a''"),
            ("b", "b"),
            ("b", "b''"),
            ("many", "many'1000"),
        ] {
            let unique = unique_name(name.into(), &mut times_used, &files);
            assert_eq!(unique, expected);
            files.insert(unique, Digest::of(b""));
        }
    }
}
