//! Imitates GitHub's own actions: checkout, the cache, artifacts and Pages.

use std::fs;
use std::path::Path;
use std::process::Command;

use serde_json::Value;

use super::cache::Name;
use super::expression::text;
use super::machine::{Machine, Outputs};
use crate::support::{REPOSITORY, Ran};

/// What a copy does with the files' execute bits. An artifact loses them.
#[derive(Clone, Copy)]
enum Modes {
    Keep,
    Lose,
}

/// Another process does the writing. A child that another test's thread is starting would inherit
/// this one's open file, and the program in that file could not be started meanwhile.
fn copy(from: &Path, to: &Path, modes: Modes) {
    if !from.exists() {
        return;
    }
    fs::create_dir_all(to).unwrap();
    let mut cp = Command::new("cp");
    cp.args(["--recursive", "--no-target-directory"]);
    if let Modes::Lose = modes {
        cp.arg("--no-preserve=mode");
    }
    Ran::from(cp.args([from, to]).output().unwrap()).exits(0);
}

impl Machine<'_, '_> {
    /// Returns whether the action passed.
    pub fn imitate(&mut self, action: &str, with: &Value, outputs: &mut Outputs) -> bool {
        let input = |name: &str| text(&with[name]);
        let path = self.path("workspace").join(input("path"));
        let artifacts = self.runner.artifacts(&input("run-id"));
        let cache_name = Name {
            key: input("key"),
            paths: input("path"),
            git_ref: self.runner.event.git_ref().into(),
        };
        match action {
            "checkout" if with["repository"].is_null() => {
                self.check_out(&path, &input("submodules"), &input("fetch-depth"));
            }
            "checkout" => {
                assert_eq!(
                    [input("repository"), input("ref")],
                    ["tools/samebits", "v1"]
                );
                let source = Path::new(REPOSITORY);
                copy(&source.join(".github"), &path.join(".github"), Modes::Keep);
                fs::copy(source.join("Cargo.toml"), path.join("Cargo.toml")).unwrap();
            }
            "cache/restore" => self.restore(&cache_name, with, outputs),
            "cache/save" => self.save(cache_name),
            "cache" => {
                self.restore(&cache_name, with, outputs);
                self.saved_on_success.push(cache_name);
            }
            "upload-artifact" | "upload-pages-artifact" => {
                assert!(!input("path").starts_with('.') || with["include-hidden-files"] == true);
                copy(&path, &artifacts.join(input("name")), Modes::Lose);
            }
            "download-artifact" if with["name"].is_null() => {
                assert_eq!(with["merge-multiple"], true);
                let pattern = globset::Glob::new(&input("pattern")).unwrap();
                for artifact in fs::read_dir(artifacts).into_iter().flatten().flatten() {
                    if pattern.compile_matcher().is_match(artifact.file_name()) {
                        copy(&artifact.path(), &path, Modes::Lose);
                    }
                }
            }
            "download-artifact" => {
                let artifact = artifacts.join(input("name"));
                copy(&artifact, &path, Modes::Lose);
                return artifact.exists();
            }
            "deploy-pages" => {
                let site = artifacts.join(input("artifact_name"));
                copy(&site, &self.runner.project.outside("pages"), Modes::Lose);
            }
            _ => panic!("unknown action {action}"),
        }
        true
    }

    /// The project and its submodules, fetched as the real action does it. A `depth` of 0 is all history.
    fn check_out(&self, folder: &Path, submodules: &str, depth: &str) {
        let git = |args: &[&str]| {
            let mut git = Command::new("git");
            git.args(["-c", "protocol.file.allow=always"]).args(args);
            Ran::from(git.current_dir(folder).output().unwrap()).exits(0);
        };
        let origin = format!("file://{}", self.runner.project.root.display());
        git(&["init", "--quiet"]);
        git(&["remote", "add", "origin", &origin]);
        let depth = match depth {
            "0" => "--no-tags".to_owned(),
            "" => "--depth=1".to_owned(),
            commits => format!("--depth={commits}"),
        };
        git(&["fetch", &depth, "origin", &self.runner.sha]);
        git(&["checkout", "--detach", "FETCH_HEAD"]);
        let update = ["submodule", "update", "--init", "--force", "--depth=1"];
        match submodules {
            "recursive" => git(&[&update[..], &["--recursive"]].concat()),
            "true" => git(&update),
            _ => {}
        }
    }

    fn restore(&mut self, wanted: &Name, with: &Value, outputs: &mut Outputs) {
        outputs.insert("cache-primary-key".into(), wanted.key.clone().into());
        let cache = &self.runner.cache;
        let Some(found) = cache.find(wanted, &text(&with["restore-keys"])) else {
            return;
        };
        let is_exact = found.key == wanted.key;
        outputs.insert("cache-hit".into(), is_exact.to_string().into());
        if with["lookup-only"] != true {
            cache.restore(found);
            self.log += &format!("Cache restored from key: {}\n", found.key);
        }
    }

    pub fn save(&mut self, name: Name) {
        let home = self.path("home");
        self.runner.cache.save(name, &home);
    }
}
