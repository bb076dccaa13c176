//! Finds the files that a build script names, and follows those that are scripts in turn.
//!
//! No shell is imitated: any word that could be a path is tried from each folder that the script
//! names. A file too many only costs a build when it changes.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};

use crate::base::system::files::{read_start, text_of};
use crate::base::text::is_binary;
use crate::project::glob::is_hidden;
use crate::toolchain::build::provenance::is_source;
use crate::toolchain::build::wildcard;

/// The commands that run a file which they are not given by name.
const IMPLIED_FILES: [(&[&str], &[&str]); 3] = [
    (
        &["make", "gmake", "MAKE"],
        &["GNUmakefile", "makefile", "Makefile"],
    ),
    (&["cmake", "add_subdirectory"], &["CMakeLists.txt"]),
    (&["meson", "subdir"], &["meson.build"]),
];
/// The commands whose next word is a script, whatever its name.
const INTERPRETERS: [&str; 8] = [
    ".", "source", "include", "sh", "bash", "perl", "python", "python3",
];
/// The folders that one script names are searched for its files, up to this many.
const MOST_FOLDERS: usize = 64;

#[derive(Default)]
pub struct NamedFiles {
    /// Shell scripts, Makefiles and the like, which say how to build.
    pub scripts: BTreeSet<PathBuf>,
    pub others: BTreeSet<PathBuf>,
    /// The names of the variables that the scripts expand.
    pub variables: BTreeSet<String>,
}

/// The files that `script`, which runs in `root`, names by itself or through other scripts.
pub fn find(root: &Path, script: &str) -> NamedFiles {
    let mut found = NamedFiles::default();
    let mut unread = vec![(root.to_owned(), script.to_owned())];
    while let Some((own_folder, text)) = unread.pop() {
        for variable in pattern!(r"\$\{?([A-Za-z]\w*)").captures_iter(&text) {
            found.variables.insert(variable[1].to_owned());
        }
        let words = words(&text);
        let folders = folders(root, &own_folder, &words);
        let mut names = names(&words);
        names.extend(scripts_by_wildcard(&text, &folders));
        for (name, usage) in names {
            for file in folders.iter().filter_map(|folder| file_in(folder, &name)) {
                if !is_script(&file, usage) {
                    found.others.insert(file);
                } else if found.scripts.insert(file.clone()) {
                    let text = std::fs::read(&file).unwrap_or_default();
                    let folder = file.parent().unwrap_or(root).to_owned();
                    unread.push((folder, String::from_utf8_lossy(&text).into_owned()));
                }
            }
        }
    }
    found.others.retain(|file| !found.scripts.contains(file));
    found
}

/// The files that are whole words of `script`, relative to `root`.
pub fn arguments(root: &Path, script: &str) -> BTreeSet<PathBuf> {
    // A shell accepts more than can be split, such as an apostrophe in a here-document.
    let words = shlex::split(script).unwrap_or_else(|| {
        let unquoted = |word: &str| word.trim_matches(['"', '\'', ';']).to_owned();
        script.split_whitespace().map(unquoted).collect()
    });
    let relative = words.iter().filter(|word| !word.starts_with('/'));
    relative.filter_map(|word| file_in(root, word)).collect()
}

fn is_code(line: &&str) -> bool {
    !line.trim_start().starts_with('#')
}

/// The scripts that a wildcard in `text` matches, as in `include $(wildcard *.mk)`.
fn scripts_by_wildcard(text: &str, folders: &BTreeSet<PathBuf>) -> BTreeSet<(String, Use)> {
    let lines = text.lines().filter(is_code);
    // A `*` by itself is more often a product, a comment or the default of a `case`.
    let patterns: BTreeSet<&str> = lines
        .flat_map(|line| pattern!(r"[\w./+@-]*\*[\w./+@*-]*").find_iter(line))
        .map(|word| word.as_str().trim_start_matches('/'))
        .filter(|word| pattern!(r"\w/|\.\w").is_match(word) && !word.contains("**"))
        .collect();
    let mut scripts = BTreeSet::new();
    for folder in folders.iter().filter(|folder| folder.parent().is_some()) {
        for pattern in &patterns {
            for file in wildcard::matches(&folder.join(pattern), is_hidden) {
                if file.is_file() && is_script(&file, Use::Mentioned) {
                    scripts.insert((text_of(&file), Use::Mentioned));
                }
            }
        }
    }
    scripts
}

fn words(text: &str) -> Vec<&str> {
    let mut words = Vec::new();
    for line in text.lines().filter(is_code) {
        // An expansion before a slash is left out, so that `$here/a.sh` gives `/a.sh`.
        let bare = pattern!(
            r#"\$(?:\w+|\{[^}]*\}|\((?:dirname [^)]*|\w+)\))"?(/[\w./+@-]*)|([\w./+@-]+)"#
        );
        let bare = bare.captures_iter(line);
        let quoted = pattern!(r#""([^"$]* [^"$]*)"|'([^']* [^']*)'"#).captures_iter(line);
        words.extend(bare.chain(quoted).map(|word| word.extract::<1>().1[0]));
    }
    words
}

/// The folders from which a script in `own_folder` may mean its relative paths.
fn folders(root: &Path, own_folder: &Path, words: &[&str]) -> BTreeSet<PathBuf> {
    let mut folders = BTreeSet::from([root.to_owned(), own_folder.to_owned()]);
    for word in BTreeSet::from_iter(words) {
        let relative = word.trim_start_matches('/');
        for folder in [
            root.join(relative),
            own_folder.join(relative),
            root.join(word),
        ] {
            if folders.len() < MOST_FOLDERS && folder.is_dir() {
                folders.extend(folder.canonicalize());
            }
        }
    }
    folders
}

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Use {
    Called,
    Mentioned,
}

/// The paths that `words` may stand for.
fn names(words: &[&str]) -> BTreeSet<(String, Use)> {
    let mut names = BTreeSet::new();
    let mut previous = "";
    for word in words {
        let usage = if INTERPRETERS.contains(&previous) {
            Use::Called
        } else {
            Use::Mentioned
        };
        names.insert((word.trim_start_matches('/').to_owned(), usage));
        if word.starts_with('/') {
            names.insert(((*word).to_owned(), Use::Mentioned));
        }
        if matches!(previous, "import" | "from" | "-m") {
            names.insert((format!("{}.py", word.replace('.', "/")), Use::Called));
        }
        for (commands, files) in IMPLIED_FILES {
            if commands.contains(word) {
                names.extend(files.iter().map(|file| ((*file).to_owned(), Use::Called)));
            }
        }
        // A shell's options come before its script.
        if !(word.starts_with('-') && matches!(previous, "sh" | "bash")) {
            previous = word;
        }
    }
    names
}

/// The host's own programs and its pseudo-files are no part of a project.
fn file_in(folder: &Path, name: &str) -> Option<PathBuf> {
    let path = folder.join(name);
    if !path.is_file() {
        return None;
    }
    let path = path.parent()?.canonicalize().ok()?.join(path.file_name()?);
    let of_host = pattern!(r"^/(usr/(s?bin|lib|include|share)|s?bin|lib|etc|dev|proc|sys)/");
    if of_host.is_match(path.to_str()?) {
        return None;
    }
    Some(path)
}

fn is_script(file: &Path, usage: Use) -> bool {
    // The word before a source can be `include` or `.` too, as in `$CC -I include t.c`.
    if is_source(file) {
        return false;
    }
    let start = read_start(file);
    let has_scripts_name =
        pattern!(r"(\.(sh|bash|py|pl|rb|awk|sed|mk|mak|cmake)|/(GNUm|M|m)akefile(\.\w+)?)$")
            .is_match(&file.to_string_lossy());
    !is_binary(&start) && (usage == Use::Called || has_scripts_name || start.starts_with(b"#!"))
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::base::system::files::write_unsynced;

    fn project() -> (tempfile::TempDir, PathBuf) {
        let folder = tempfile::tempdir().unwrap();
        let root = folder.path().canonicalize().unwrap();
        for (name, text) in [
            ("ci/build", "#!/bin/sh\n. \"$(dirname \"$0\")/flags\""),
            ("ci/flags", "# Not like gen.py.\nFLAGS=-O1"),
            ("src/Makefile", "include rules.mk\nt: t.c"),
            ("src/rules.mk", ""),
            ("src/t.c", ""),
            ("gen.py", "import tables"),
            ("tables.py", ""),
            ("a b.sh", ""),
        ] {
            write_unsynced(&root.join(name), text.as_bytes()).unwrap();
        }
        (folder, root)
    }

    fn listed(files: &BTreeSet<PathBuf>, root: &Path) -> String {
        let relative = |file: &PathBuf| text_of(file.strip_prefix(root).unwrap());
        files.iter().map(relative).collect::<Vec<_>>().join(" ")
    }

    #[test]
    fn called_scripts_are_followed() {
        let (_folder, root) = project();
        for (script, scripts, others) in [
            ("./ci/build", "ci/build ci/flags", ""),
            ("cd ci&&./build;", "ci/build ci/flags", ""),
            ("\"$PWD/ci/build\"", "ci/build ci/flags", ""),
            ("bash -e ${HERE}/ci/flags", "ci/flags", ""),
            ("make -C src", "src/Makefile src/rules.mk", "src/t.c"),
            ("include $(wildcard $(TOP)/src/*.mk)", "src/rules.mk", ""),
            ("case $1 in *) rm src/*.c", "", ""),
            ("python3 gen.py # it's", "gen.py tables.py", ""),
            ("bash 'a b.sh'", "a b.sh", ""),
            ("$CC src/t.c </dev/null", "", "src/t.c"),
            ("$CC -I . src/t.c", "", "src/t.c"),
        ] {
            let found = find(&root, script);
            assert_eq!(listed(&found.scripts, &root), scripts, "{script}");
            assert_eq!(listed(&found.others, &root), others, "{script}");
        }
    }

    #[test]
    fn a_script_that_cannot_be_split_still_names_its_files() {
        let (_folder, root) = project();
        let script = "cat <<END\nit's\nEND\ncp \"src/t.c\" .";
        assert!(shlex::split(script).is_none());
        assert_eq!(listed(&arguments(&root, script), &root), "src/t.c");
    }
}
