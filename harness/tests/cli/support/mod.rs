//! Temporary projects, and what samebits says about them.

pub mod apt;
mod pinned;
mod ran;
pub mod rust;
pub mod sabotage;
pub mod scripted;
mod sysroots;

use std::fs;
use std::os::unix::fs::{PermissionsExt, symlink};
use std::path::{Path, PathBuf};
use std::process::Command;
use std::sync::Once;
use std::time::{Duration, Instant};

use nix::sys::signal::{SaFlags, SigAction, SigHandler, SigSet, Signal, sigaction};
pub use ran::Ran;
pub use sysroots::link_tree;

pub const THREE: &str = "[x86_64, aarch64, s390x]";
pub const NATIVE: &str = "[x86_64]";
pub const REPOSITORY: &str = env!("CARGO_MANIFEST_DIR");

pub struct Project {
    home: tempfile::TempDir,
    pub root: PathBuf,
    env: Vec<(String, String)>,
}

/// Under `nohup` or `&` some signals are ignored, and samebits would inherit that. A handler is not inherited.
fn keep_ignored_signals_from_children() {
    extern "C" fn ignore(_: i32) {}
    let handled = SigAction::new(
        SigHandler::Handler(ignore),
        SaFlags::SA_RESTART,
        SigSet::empty(),
    );
    for signal in [Signal::SIGHUP, Signal::SIGINT, Signal::SIGQUIT] {
        // SAFETY: the handler does nothing, and the other action is the one that was there.
        unsafe {
            let before = sigaction(signal, &handled).unwrap();
            if !matches!(before.handler(), SigHandler::SigIgn) {
                sigaction(signal, &before).unwrap();
            }
        }
    }
}

/// Holds the rule that `scripts/check` relies on.
#[track_caller]
fn assert_in_needs_cross(reason: &str) {
    // The test harness names each test's thread after the test.
    if let Some(test) = std::thread::current().name() {
        assert!(
            test.split("::").any(|module| module == "needs_cross"),
            "{test} {reason}, so it belongs in a module named `needs_cross`"
        );
    }
}

impl Drop for Project {
    fn drop(&mut self) {
        if std::thread::panicking() {
            return;
        }
        let has_entry = |area: &str, labels: &[&str]| {
            let entries = fs::read_dir(self.outside("cache").join(area));
            entries.into_iter().flatten().flatten().any(|entry| {
                let name = entry.file_name().to_string_lossy().into_owned();
                labels.iter().any(|label| name.starts_with(label))
            })
        };
        if has_entry("builds", &["aarch64", "s390x", "ppc64le"]) {
            assert_in_needs_cross("makes a cross build");
        }
        let has_own_repository = self.env.iter().any(|(name, _)| name == "APT_CONFIG");
        if !has_own_repository && has_entry("downloads", &["amd64", "arm64", "s390x"]) {
            assert_in_needs_cross("fetches a sysroot");
        }
    }
}

impl Project {
    /// A project with a cache of its own.
    pub fn empty() -> Self {
        static SIGNALS: Once = Once::new();
        SIGNALS.call_once(keep_ignored_signals_from_children);
        let home = tempfile::tempdir().unwrap();
        let root = home.path().canonicalize().unwrap().join("project");
        fs::create_dir(&root).unwrap();
        Self {
            home,
            root,
            env: Vec::new(),
        }
    }

    /// Builds `fixtures/tool.c` as `tool`, and has the corpus `in/a.txt`. `rest` ends the configuration.
    pub fn with_tool(targets: &str, rest: &str) -> Self {
        let project = Self::empty();
        project
            .write("tool.c", include_str!("../fixtures/tool.c"))
            .write("in/a.txt", "alpha\n");
        project.configure(targets, rest);
        project
    }

    /// Like [`Self::with_tool`], with one suite made of `tests`.
    pub fn with_tests(targets: &str, tests: &[(&str, &str)]) -> Self {
        let project = Self::with_tool(targets, "suites: { t: { path: test } }");
        for (name, text) in tests {
            project.write(&format!("test/{name}"), text);
        }
        project
    }

    pub fn configure(&self, targets: &str, rest: &str) {
        let build = r#"build: { script: '"$CC" -Wall -Werror tool.c -o "$BUILD_DIR/tool"', inputs: [tool.c] }"#;
        let tools = "tools: { tool: '{build}/tool' }\ncorpus: [in/*]";
        self.write(
            "samebits.yaml",
            format!("version: 1\ntargets: {targets}\n{build}\n{tools}\n{rest}\n"),
        );
    }

    pub fn edit(&self, file: &str, old: &str, new: &str) {
        let text = self.read(file);
        assert!(text.contains(old), "{file} has no {old}");
        self.write(file, text.replace(old, new));
    }

    pub fn write(&self, file: &str, contents: impl AsRef<[u8]>) -> &Self {
        let path = self.root.join(file);
        fs::create_dir_all(path.parent().unwrap()).unwrap();
        fs::write(path, contents).unwrap();
        self
    }

    pub fn write_script(&self, file: &str, body: &str) {
        self.write(file, format!("#!/bin/sh\n{body}\n"));
        fs::set_permissions(self.root.join(file), fs::Permissions::from_mode(0o755)).unwrap();
    }

    pub fn read(&self, file: &str) -> String {
        fs::read_to_string(self.root.join(file)).unwrap()
    }

    /// Takes the checksum from the run in `folder`, so that a test can make another run of it.
    pub fn unseal(&self, folder: &str) {
        let file = format!("{folder}/run.json");
        self.write(
            &file,
            self.read(&file)
                .rsplit_once(",\"checksum\"")
                .unwrap()
                .0
                .to_owned()
                + "}",
        );
    }

    /// The files below `folder`, relative to it.
    pub fn files(&self, folder: &str) -> Vec<String> {
        let folder = self.root.join(folder);
        let entries = walkdir::WalkDir::new(&folder)
            .into_iter()
            .flatten()
            .filter(|entry| entry.file_type().is_file());
        let mut files: Vec<String> = entries
            .map(|entry| {
                entry
                    .path()
                    .strip_prefix(&folder)
                    .unwrap()
                    .display()
                    .to_string()
            })
            .collect();
        files.sort();
        files
    }

    /// A path beside the project, for what must not be in it.
    pub fn outside(&self, name: &str) -> PathBuf {
        self.home.path().canonicalize().unwrap().join(name)
    }

    /// The one entry in an area of the cache whose name starts with `label`.
    pub fn cached(&self, area: &str, label: &str) -> PathBuf {
        let entries = fs::read_dir(self.outside("cache").join(area))
            .unwrap()
            .map(|entry| entry.unwrap().path());
        let found: Vec<PathBuf> = entries
            .filter(|path| {
                path.is_dir()
                    && path
                        .file_name()
                        .unwrap()
                        .to_str()
                        .unwrap()
                        .starts_with(label)
            })
            .collect();
        assert_eq!(found.len(), 1, "{found:?}");
        found[0].clone()
    }

    pub fn set_env(&mut self, name: &str, value: impl AsRef<Path>) {
        self.env
            .push((name.into(), value.as_ref().display().to_string()));
    }

    /// Uses the user's cache, where the large LLVM sysroots already are.
    pub fn share_cache(&mut self) {
        assert_in_needs_cross("uses the shared sysroots");
        self.set_env(
            "SAMEBITS_CACHE",
            std::env::var("SAMEBITS_CACHE").unwrap_or_default(),
        );
    }

    /// Gives the project a PATH that lacks every program whose name starts with one of `hidden`.
    pub fn hide(&mut self, hidden: &[&str]) -> PathBuf {
        let folder = self.outside("path");
        fs::create_dir(&folder).unwrap();
        for entry in fs::read_dir("/usr/bin").unwrap().flatten() {
            if !hidden
                .iter()
                .any(|prefix| entry.file_name().to_string_lossy().starts_with(prefix))
            {
                symlink(entry.path(), folder.join(entry.file_name())).unwrap();
            }
        }
        self.set_env("PATH", &folder);
        folder
    }

    pub fn command(&self, args: &[&str]) -> Command {
        let mut command = Command::new(env!("CARGO_BIN_EXE_samebits"));
        command
            .args(args)
            .current_dir(&self.root)
            .env("SAMEBITS_CACHE", self.outside("cache"));
        // These tests may themselves run in GitHub Actions, whose server and files are not theirs.
        for (name, _) in std::env::vars_os()
            .filter(|(name, _)| name.to_string_lossy().starts_with("GITHUB_") || name == "GH_TOKEN")
        {
            command.env_remove(name);
        }
        command
            .env_remove("CLICOLOR_FORCE")
            // A test that hides apt must not make samebits pull its default image.
            .env("SAMEBITS_CONTAINER", "false")
            .envs(self.env.iter().cloned());
        command
    }

    pub fn samebits(&self, args: &[&str]) -> Ran {
        Ran::from(self.command(args).output().unwrap())
    }

    /// Makes a repository of `folder`, or commits to the one that is there, and returns the commit.
    pub fn commit(&self, folder: &str) -> String {
        let script = "git init -q -b main 2>/dev/null && git add -A && git -c user.name=test -c user.email=test@example.invalid commit -qm test --allow-empty && git rev-parse HEAD";
        let ran = Ran::from(
            Command::new("sh")
                .args(["-c", script])
                .current_dir(self.root.join(folder))
                .output()
                .unwrap(),
        );
        ran.exits(0).stdout.trim().to_owned()
    }

    /// `samebits run --json`, with more arguments.
    pub fn run(&self, args: &[&str]) -> Ran {
        self.samebits(&[&["run", "--json"], args].concat())
    }
}

/// Waits for something that another process is doing. The limit only keeps a failure from hanging.
pub fn eventually(what: &str, mut holds: impl FnMut() -> bool) {
    let started = Instant::now();
    while !holds() {
        assert!(
            started.elapsed() < Duration::from_secs(120),
            "never happened: {what}"
        );
        std::thread::sleep(Duration::from_millis(10));
    }
}

pub fn sha256(bytes: impl AsRef<[u8]>) -> String {
    hex::encode(<sha2::Sha256 as sha2::Digest>::digest(bytes))
}
