//! Gives a tree of sources a hash that is the same wherever and whenever it was checked out.
//!
//! LLVM has too many files to read before every run. So where git tracks them, the hash is made of
//! git's own, and of the files that differ from the commit.

use std::collections::{BTreeMap, BTreeSet};
use std::ffi::OsStr;
use std::fs;
use std::os::unix::ffi::OsStrExt;
use std::path::{Path, PathBuf};
use std::process::Command;
use std::sync::{Mutex, PoisonError};

use anyhow::{Context, Result, ensure};
use walkdir::{DirEntry, WalkDir};

use crate::base::digest::{Digest, Hashing};
use crate::base::system::files::relative;
use crate::base::system::programs;
use crate::model::kind::Kind;
use crate::model::problem::Problem;
use crate::project::config::{Config, LlvmSource};
use crate::project::submodules;

/// Every target asks about the same folder, and all must get the same answer.
static KNOWN: Mutex<BTreeMap<PathBuf, Digest>> = Mutex::new(BTreeMap::new());

/// Fails with the reason if there are no sources of LLVM.
pub fn of_llvm(config: &Config, source: &LlvmSource) -> Result<Digest> {
    let top_file = source.cmake_source().join("CMakeLists.txt");
    if top_file.is_file() {
        return of_folder(&source.folder);
    }
    if let Some(submodule) = submodules::empty_one_at(&top_file) {
        return Err(submodule.problem().into());
    }
    let folder = relative(&source.folder, &config.root);
    let message = format!(
        "{} does not hold LLVM's sources: it has no llvm/CMakeLists.txt",
        folder.display()
    );
    let fix = "under `llvm:`, set `source:` to the top of llvm-project, \
               or name an installed LLVM with `prefix:`";
    Err(Problem::error(Kind::Dependency, "LLVM", message)
        .with_fix(fix)
        .into())
}

pub fn of_folder(folder: &Path) -> Result<Digest> {
    let mut known = KNOWN.lock().unwrap_or_else(PoisonError::into_inner);
    if let Some(digest) = known.get(folder) {
        return Ok(*digest);
    }
    let digest = hash(folder)?;
    known.insert(folder.to_owned(), digest);
    Ok(digest)
}

/// Fails if sources whose hash is in a key have changed since, as in a build of several hours.
pub fn ensure_unchanged() -> Result<()> {
    let known = KNOWN.lock().unwrap_or_else(PoisonError::into_inner);
    for (folder, digest) in known.iter() {
        if hash(folder)? != *digest {
            let message = format!("{} changed while LLVM was being built", folder.display());
            return Err(Problem::error(Kind::Build, "LLVM", message)
                .with_fix("run again; only what changed is compiled")
                .into());
        }
    }
    Ok(())
}

fn hash(folder: &Path) -> Result<Digest> {
    let mut listing = Hashing::new(std::io::sink());
    let files = match ask_git(folder, &["rev-parse", "--verify", "HEAD:./"]) {
        Ok(tree) => {
            listing.add(&tree);
            changed_files(folder)?
        }
        // Reading the files would give another key than git gives elsewhere, and a second build.
        Err(error) if folder.join(".git").exists() => return Err(error),
        Err(error) if programs::find("git").is_none() && is_in_repository(folder) => {
            return Err(error);
        }
        Err(_) => files_below(folder),
    };
    for file in files {
        let name = file.strip_prefix(folder)?;
        listing.add(name.as_os_str().as_bytes());
        listing.add(format!("\0{:?}\0", contents(&file)?).as_bytes());
    }
    Ok(listing.digest())
}

fn is_in_repository(folder: &Path) -> bool {
    folder.ancestors().any(|above| above.join(".git").exists())
}

/// `None` for a file that was deleted.
fn contents(file: &Path) -> Result<Option<String>> {
    if file.is_file() {
        return Ok(Some(Digest::of_file(file)?.to_string()));
    }
    Ok(fs::read_link(file)
        .ok()
        .map(|destination| destination.display().to_string()))
}

/// The files that differ from the commit, and the untracked ones that a build could use.
fn changed_files(folder: &Path) -> Result<BTreeSet<PathBuf>> {
    let edited = [
        "diff",
        "--name-only",
        "--no-renames",
        "--relative",
        "-z",
        "HEAD",
    ];
    let untracked = [
        "ls-files",
        "--others",
        "--exclude-standard",
        "--directory",
        "-z",
    ];
    let mut files = BTreeSet::new();
    for path in paths_from_git(folder, &edited)? {
        files.extend(files_below(&path));
        files.insert(path);
    }
    for path in paths_from_git(folder, &untracked)? {
        // A new folder at the top is the user's own build or installation, and no source.
        if !(path.is_dir() && path.parent() == Some(folder)) {
            files.extend(files_below(&path));
        }
    }
    Ok(files)
}

fn paths_from_git(folder: &Path, args: &[&str]) -> Result<Vec<PathBuf>> {
    let listing = ask_git(folder, args)?;
    let names = listing.split(|byte| *byte == 0);
    Ok(names
        .filter(|name| !name.is_empty())
        .map(|name| folder.join(OsStr::from_bytes(name)))
        .collect())
}

/// `path` itself, if it is a file. What building or running lit leaves in a tree is left out.
fn files_below(path: &Path) -> BTreeSet<PathBuf> {
    let is_source = |entry: &DirEntry| {
        let is_build_folder =
            entry.file_type().is_dir() && entry.path().join("CMakeCache.txt").exists();
        !is_build_folder && entry.file_name() != ".git" && entry.file_name() != "__pycache__"
    };
    let entries = WalkDir::new(path).into_iter().filter_entry(is_source);
    entries
        .flatten()
        .filter(|entry| !entry.file_type().is_dir())
        .map(DirEntry::into_path)
        .collect()
}

/// In a container another user owns the checkout, and git would refuse to read it. Its files are
/// about to be built and run, so they are trusted already.
pub fn git(folder: &Path) -> Command {
    let mut command = Command::new("git");
    command.args(["-c", "safe.directory=*", "--no-optional-locks"]);
    // A git hook sets these for the project's repository, and this may be another.
    for variable in ["GIT_DIR", "GIT_WORK_TREE", "GIT_INDEX_FILE"] {
        command.env_remove(variable);
    }
    command.current_dir(folder);
    command
}

/// Only its standard output, as a warning must not change a key.
fn ask_git(folder: &Path, args: &[&str]) -> Result<Vec<u8>> {
    let failure = || format!("git cannot tell what is in {}", folder.display());
    let output = git(folder).args(args).output().with_context(failure)?;
    let complaint = String::from_utf8_lossy(&output.stderr);
    ensure!(
        output.status.success(),
        "{}: {}",
        failure(),
        complaint.trim()
    );
    Ok(output.stdout)
}

#[cfg(test)]
mod tests {
    use super::*;

    const COMMIT: &str =
        "git init -q && git add . && git -c user.name=a -c user.email=a@b commit -qm";

    /// The hash of `tree` in a new folder, after `script` has run there.
    fn hash_after(script: &str, tree: &str) -> Digest {
        let top = tempfile::tempdir().unwrap();
        let script =
            format!("mkdir -p tree/llvm && echo a >tree/llvm/a.cpp && cd tree && {script}");
        let mut shell = Command::new("sh");
        shell.args(["-ec", &script]).current_dir(top.path());
        assert!(shell.status().unwrap().success(), "{script}");
        hash(&top.path().join(tree)).unwrap()
    }

    #[test]
    fn only_a_change_of_the_sources_changes_the_hash() {
        let harmless = [
            "touch llvm/a.cpp",
            "mkdir llvm/out && touch llvm/out/CMakeCache.txt llvm/out/a.o",
            "mkdir llvm/__pycache__ && touch llvm/__pycache__/a.pyc",
        ];
        let changes = [
            "echo b >llvm/a.cpp",
            "rm llvm/a.cpp",
            "mv llvm/a.cpp llvm/b.cpp",
            "echo b >llvm/b.cpp",
            "mkdir llvm/new && echo b >llvm/new/b.cpp",
        ];
        let own_repository = format!("{COMMIT} one");
        let vendored = format!("(cd .. && {COMMIT} one)");
        for start in ["true", &own_repository, &vendored] {
            let clean = hash_after(start, "tree");
            for step in harmless {
                assert_eq!(hash_after(&format!("{start} && {step}"), "tree"), clean);
            }
            let after = changes.map(|step| hash_after(&format!("{start} && {step}"), "tree"));
            let different = BTreeSet::from_iter(after.iter().chain([&clean]));
            assert_eq!(different.len(), changes.len() + 1, "after {start}");
        }
    }

    #[test]
    fn a_commits_message_and_the_users_installation_do_not_count() {
        let other = format!("{COMMIT} two && mkdir install && touch install/libLLVM.a");
        let first = hash_after(&format!("{COMMIT} one"), "tree");
        assert_eq!(hash_after(&other, "tree"), first);
    }
}
