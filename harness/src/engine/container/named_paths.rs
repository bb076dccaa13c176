//! Finds the paths that a configuration and its git repository name.
//!
//! Paths also stand in scripts, flags and variables, so every text of the configuration is searched,
//! whatever its key. A word that only looks like a path names nothing on the host, and costs nothing.

use std::collections::BTreeSet;
use std::fs;
use std::path::{Path, PathBuf};

/// The paths that `text` may mean as a whole, such as the value of `sysroot:`. `targets` are the
/// names for `{target}`.
pub fn whole(text: &str, targets: &[&str]) -> BTreeSet<PathBuf> {
    let mut paths = BTreeSet::new();
    for target in targets {
        let text = text.replace("{target}", target);
        // A pattern or a placeholder stands for something in the folder before it.
        if let Some(wildcard) = text.find(['*', '?', '[', '{'])
            && let Some((folder, _)) = text[..wildcard].rsplit_once('/')
        {
            paths.insert(folder.into());
        }
        paths.insert(text.into());
    }
    paths
}

/// The words of `text` that may be paths. `value_of` gives a variable's value.
pub fn words(text: &str, value_of: impl Fn(&str) -> Option<String>) -> Vec<String> {
    let variable = pattern!(r"\$\{?([A-Za-z_]\w*)\}?");
    let mut found = Vec::new();
    let quoted = shlex::split(text).unwrap_or_default();
    let bare = text.split(|c: char| c.is_whitespace() || "\"'<>|&()".contains(c));
    for word in quoted.iter().map(String::as_str).chain(bare) {
        for part in word.split(['=', ';', ':', ',']) {
            let part = pattern!(r"^-[A-Za-z]+|^@").replace(part, "");
            let part = pattern!(r"^~/").replace(&part, "$$HOME/");
            let part = variable.replace_all(&part, |name: &regex::Captures<'_>| {
                value_of(&name[1]).unwrap_or_else(|| name[0].to_owned())
            });
            // A bare `..` is seldom meant from the project's folder, as in `cd build; cmake ..`.
            if part.contains('/') && part.contains(|c| c != '.' && c != '/') {
                found.push(part.into_owned());
            }
        }
    }
    found
}

/// The top of the checkout that `root` is in, and the folders in which git keeps its history. For a
/// submodule, these include its superproject's.
pub fn repository(root: &Path) -> Vec<PathBuf> {
    let mut folders = Vec::new();
    for top in root.ancestors().filter(|top| top.join(".git").exists()) {
        let linked = named_in(top, ".git", "gitdir: ").into_iter().next();
        let own = linked.clone().unwrap_or_else(|| top.join(".git"));
        let common = named_in(&own, "commondir", "").into_iter().next();
        let is_submodule = linked.is_some() && common.is_none();
        let common = common.unwrap_or_else(|| own.clone());
        folders.extend(named_in(&common.join("objects"), "info/alternates", ""));
        folders.extend([top.to_owned(), own, common]);
        if !is_submodule {
            break;
        }
    }
    folders
}

/// The paths on the lines of `folder`'s `file` that start with `prefix`.
fn named_in(folder: &Path, file: &str, prefix: &str) -> Vec<PathBuf> {
    let text = fs::read_to_string(folder.join(file)).unwrap_or_default();
    let names = text.lines().filter_map(|line| line.strip_prefix(prefix));
    names.map(|name| folder.join(name)).collect()
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::base::system::files::write_unsynced;

    #[test]
    fn a_path_is_found_wherever_it_stands_in_a_text() {
        let value_of = |name: &str| (name != "BUILD_DIR").then(|| format!("/{name}"));
        for (text, expected) in [
            ("../my corpus/**/*.mlir", "../my corpus"),
            ("/opt/llvm-{target}", "/opt/llvm-s390x"),
            ("-DZ_ROOT=/opt/z;/opt/y", "/opt/y"),
            ("-I../include", "../include"),
            ("tool '--table=/a b/t' {input}", "/a b/t"),
            ("it's </data/in", "/data/in"),
            ("cp ~/z/a \"$BUILD_DIR/a\"", "/HOME/z/a"),
            ("make Z=${Z_ROOT}/lib", "/Z_ROOT/lib"),
        ] {
            let mut texts = words(text, value_of);
            texts.push(text.to_owned());
            let mut paths = texts.iter().flat_map(|text| whole(text, &["s390x"]));
            assert!(paths.any(|path| path == Path::new(expected)), "{text}");
        }
        assert!(words("cd build && cmake .. ../.. 1 / 2", value_of).is_empty());
    }

    #[test]
    fn a_submodule_of_a_work_tree_brings_every_folder_of_git() {
        let folder = tempfile::tempdir().unwrap();
        let top = folder.path().canonicalize().unwrap();
        for (file, text) in [
            (".git/HEAD", ""),
            ("tree/.git", "gitdir: ../main/.git/worktrees/tree\n"),
            ("tree/sub/.git", "gitdir: ../../modules/sub\n"),
            ("main/.git/worktrees/tree/commondir", "../..\n"),
            ("main/.git/objects/info/alternates", "../../../mirror\n"),
            ("modules/sub/HEAD", ""),
            ("mirror/pack", ""),
        ] {
            write_unsynced(&top.join(file), text.as_bytes()).unwrap();
        }
        let found: BTreeSet<PathBuf> = repository(&top.join("tree/sub/compiler"))
            .iter()
            .map(|path| path.canonicalize().unwrap())
            .collect();
        let expected = "tree tree/sub modules/sub main/.git main/.git/worktrees/tree mirror";
        assert_eq!(
            found,
            expected.split(' ').map(|name| top.join(name)).collect()
        );
    }
}
