//! Finds the git submodules that were never checked out, so that a message can name that as the
//! cause, and not the files that are missing in them.

use std::fs;
use std::path::{Path, PathBuf};

use crate::base::system::files::text_of;
use crate::base::text::quote;
use crate::model::kind::Kind;
use crate::model::problem::Problem;

pub struct Submodule {
    /// The top folder of the repository whose .gitmodules lists it.
    repository: PathBuf,
    /// Its path in that repository.
    pub path: String,
    pub url: String,
}

impl Submodule {
    pub fn folder(&self) -> PathBuf {
        self.repository.join(&self.path)
    }

    pub fn is_empty(&self) -> bool {
        let mut entries = fs::read_dir(self.folder()).into_iter().flatten().flatten();
        entries.all(|entry| entry.file_name() == ".git")
    }

    pub fn complaint(&self) -> String {
        format!("the submodule {} is empty", self.path)
    }

    pub fn advice(&self) -> String {
        format!(
            "run `git -C {} submodule update --init --recursive --depth 1 -- {}`; \
             in a GitHub workflow, set `submodules: recursive`",
            quote(&text_of(&self.repository)),
            quote(&self.path)
        )
    }

    pub fn problem(&self) -> Problem {
        Problem::error(Kind::Dependency, &self.path, self.complaint()).with_fix(self.advice())
    }
}

/// The empty submodule that `path` is, or would be in.
pub fn empty_one_at(path: &Path) -> Option<Submodule> {
    path.ancestors()
        .flat_map(listed_in)
        .find(|submodule| path.starts_with(submodule.folder()) && submodule.is_empty())
}

/// The submodules of the repository that holds `folder`, and theirs in turn.
pub fn around(folder: &Path) -> Vec<Submodule> {
    let top = folder.ancestors().find(|above| above.join(".git").exists());
    let mut found = listed_in(top.unwrap_or(folder));
    let mut next = 0;
    while let Some(submodule) = found.get(next) {
        // A link could lead back to a folder above.
        if !submodule.folder().is_symlink() {
            found.extend(listed_in(&submodule.folder()));
        }
        next += 1;
    }
    found
}

/// The file is read without git, because a download of the sources has it and no repository.
fn listed_in(repository: &Path) -> Vec<Submodule> {
    let bytes = fs::read(repository.join(".gitmodules")).unwrap_or_default();
    let mut submodules = Vec::new();
    for section in pattern!(r"(?m)^\s*\[submodule\b").split(&String::from_utf8_lossy(&bytes)) {
        let value_of = |key: &str| {
            let setting = pattern!(r#"(?m)^\s*(\w+)\s*=\s*"?([^"\r\n]*[^"\s/])"#);
            let mut settings = setting.captures_iter(section);
            settings
                .find(|setting| &setting[1] == key)
                .map(|setting| setting[2].to_owned())
        };
        if let Some(path) = value_of("path")
            && path.split('/').all(|part| !matches!(part, "" | "." | ".."))
        {
            submodules.push(Submodule {
                repository: repository.to_owned(),
                path,
                url: value_of("url").unwrap_or_default(),
            });
        }
    }
    submodules
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn finds_the_empty_submodule_that_a_path_is_in() {
        let top = tempfile::tempdir().unwrap();
        let write = |name: &str, text: &str| {
            let path = top.path().join(name);
            fs::create_dir_all(path.parent().unwrap()).unwrap();
            fs::write(path, text).unwrap();
        };
        write(
            ".gitmodules",
            "[submodule \"a\"]\r\n\tpath = third party/a\r\n[submodule \"b\"]\npath=circt/\n\
             [submodule \"c\"]\n\tpath = .\n",
        );
        write("circt/.gitmodules", "\tpath = \"llvm\"\n");
        write("circt/llvm/.git", "gitdir: elsewhere");

        let at = |path: &str| empty_one_at(&top.path().join(path)).map(|found| found.path);
        assert_eq!(at("third party/a/b").as_deref(), Some("third party/a"));
        assert_eq!(at("circt/llvm/llvm").as_deref(), Some("llvm"));
        assert_eq!(at("circt/lib"), None);
        assert_eq!(at("third party/ab"), None);

        let all = Vec::from_iter(around(top.path()).into_iter().map(|found| found.path));
        assert_eq!(all, ["third party/a", "circt", "llvm"]);
    }
}
