//! Copies a checkout, so that a patch can be built without touching the user's files.

use std::collections::BTreeSet;
use std::fs;
use std::os::unix::fs::symlink;
use std::path::{Path, PathBuf};
use std::process::Command;

use anyhow::{Context, Result};
use ignore::WalkBuilder;

use crate::base::system::files::{create_folder, remove_tree};
use crate::base::system::process::{ask, stop_if_interrupted};

/// Replaces `copy` by the files below `top` that git tracks or does not ignore. Nothing in `cache`
/// is copied. Every file is new, so that a build does not take an earlier patch's objects for current.
pub fn copy_checkout(top: &Path, copy: &Path, cache: &Path) -> Result<()> {
    remove_tree(copy)?;
    create_folder(copy)?;
    if top.join(".git").exists() {
        lend_history(top, copy)?;
    }
    for file in files_below(top, cache)? {
        stop_if_interrupted()?;
        let (from, to) = (top.join(&file), copy.join(&file));
        create_folder(to.parent().unwrap_or(copy))?;
        let copied = match fs::read_link(&from) {
            Ok(target) => symlink(link_in_copy(&from, &target, top, copy), &to),
            // git lists a file that was deleted, and a submodule that is empty.
            Err(_) if !from.is_file() => continue,
            Err(_) => fs::copy(&from, &to).map(drop),
        };
        copied.with_context(|| format!("cannot copy {}", from.display()))?;
    }
    Ok(())
}

/// A build may ask git for its version. The clone reads the checkout's objects, and changes nothing.
fn lend_history(top: &Path, copy: &Path) -> Result<()> {
    let mut clone = Command::new("git");
    clone
        .args(["clone", "--quiet", "--shared", "--no-checkout"])
        .args([top, copy]);
    if ask(&mut clone).is_ok_and(|answer| answer.success) {
        ask(Command::new("git")
            .args(["reset", "--quiet"])
            .current_dir(copy))?;
    }
    // It marks the top of the checkout, with or without git.
    create_folder(&copy.join(".git"))
}

fn files_below(top: &Path, cache: &Path) -> Result<BTreeSet<PathBuf>> {
    let cache = cache.to_owned();
    let mut walk = WalkBuilder::new(top);
    walk.hidden(false)
        .parents(false)
        .require_git(false)
        .ignore(false);
    walk.filter_entry(move |entry| entry.file_name() != ".git" && entry.path() != cache);
    let mut files = BTreeSet::new();
    for entry in walk.build() {
        let entry = entry?;
        if !entry.file_type().is_some_and(|kind| kind.is_dir()) {
            files.insert(entry.path().strip_prefix(top)?.to_owned());
        }
    }
    let mut tracked = Command::new("git");
    tracked
        .args(["ls-files", "-z", "--recurse-submodules"])
        .current_dir(top);
    if let Ok(listing) = tracked.output() {
        let names = String::from_utf8_lossy(&listing.stdout);
        files.extend(names.split_terminator('\0').map(PathBuf::from));
    }
    Ok(files)
}

/// A link into the checkout leads into the copy, and any other to where it led.
fn link_in_copy(link: &Path, target: &Path, top: &Path, copy: &Path) -> PathBuf {
    let Ok(resolved) = link.canonicalize() else {
        return target.to_owned();
    };
    match resolved.strip_prefix(top) {
        Ok(inside) => copy.join(inside),
        Err(_) => resolved,
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_copy_has_no_ignored_file_and_no_link_back() {
        let folder = tempfile::tempdir().unwrap();
        let [top, copy, outside] = ["top", "top/cache/copy", "outside"]
            .map(|name| folder.path().canonicalize().unwrap().join(name));
        create_folder(&top.join("cache")).unwrap();
        for (name, text) in [
            (".gitignore", "*.o"),
            ("a.c", "a"),
            ("a.o", ""),
            ("cache/old", ""),
            ("../outside", ""),
        ] {
            fs::write(top.join(name), text).unwrap();
        }
        symlink(top.join("a.c"), top.join("inner")).unwrap();
        symlink("../outside", top.join("outer")).unwrap();

        copy_checkout(&top, &copy, &top.join("cache")).unwrap();
        let names: BTreeSet<_> = fs::read_dir(&copy)
            .unwrap()
            .map(|entry| entry.unwrap().file_name())
            .collect();
        assert_eq!(
            Vec::from_iter(names),
            [".gitignore", "a.c", "inner", "outer"]
        );
        assert_eq!(fs::read_link(copy.join("inner")).unwrap(), copy.join("a.c"));
        assert_eq!(fs::read_link(copy.join("outer")).unwrap(), outside);
    }
}
