//! Asks a project's own lit what it would run on one target, by way of `extract.py`.
//!
//! lit's configuration is Python, so only lit can say what a test's commands are. samebits then
//! runs those commands itself, in order to record and compare the tools' outputs.

use std::cmp::Reverse;
use std::collections::BTreeMap;
use std::path::{Path, PathBuf};
use std::process::Command;

use anyhow::Result;
use serde::Deserialize;
use serde_json::json;

use super::{locate, misconfigured};
use crate::analysis::diagnose::{first_errors, log};
use crate::base::system::files::{read, text_of, write_unsynced};
use crate::base::system::process::ask;
use crate::base::system::temporary::Temporary;
use crate::engine::cases::WORK_FOLDER;
use crate::engine::prepare::Ready;
use crate::model::problem::Problem;
use crate::project::config::{Config, LitSuite};
use crate::toolchain::provision::llvm;

const SCRIPTS: [(&str, &str); 2] = [
    ("extract.py", include_str!("extract.py")),
    ("internal_shell.py", include_str!("internal_shell.py")),
];
const REQUEST: &str = "request.json";
const ANSWER: &str = "answer.json";

/// The answer of `extract.py`.
#[derive(Deserialize)]
pub struct Extracted {
    pub settings: Vec<Settings>,
    pub tests: Vec<Test>,
}

/// lit's configuration for one folder of tests.
#[derive(Deserialize)]
pub struct Settings {
    pub environment: BTreeMap<String, String>,
    pub features: Vec<String>,
    pub pipefail: bool,
}

#[derive(Deserialize)]
pub struct Test {
    pub name: String,
    pub source: PathBuf,
    /// Where lit would run it.
    pub folder: PathBuf,
    /// An index into `Extracted::settings`.
    pub settings: usize,
    pub plan: Action,
}

/// What lit would do with a test.
#[derive(Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Action {
    Run {
        /// Each RUN line's number, and its command for bash.
        lines: Vec<(u32, String)>,
        expects_failure: bool,
    },
    Unsupported {
        /// The directive that rules the target out.
        directive: String,
        /// The expressions under REQUIRES that do not hold.
        requires: Vec<String>,
    },
    /// lit would call it UNRESOLVED, for this reason.
    Invalid(String),
    /// It is not a shell test, but has this format.
    Format(String),
}

pub fn extract(config: &Config, suite: &LitSuite, ready: &Ready<'_>) -> Result<Extracted> {
    let folder = suite_folder(config, suite, ready)?;
    let lit = locate::lit(config, suite, &ready.places)?;
    let temporary = Temporary::new()?;
    let scratch = temporary.path();
    for (name, text) in SCRIPTS {
        write_unsynced(&scratch.join(name), text.as_bytes())?;
    }
    let request = request(config, suite, ready, &folder, &lit).to_string();
    write_unsynced(&scratch.join(REQUEST), request.as_bytes())?;

    let output = ask(&mut python_command(&lit, scratch, ready)?)?;
    if output.success
        && let Ok(answer) = read(&scratch.join(ANSWER))
        && let Ok(extracted) = serde_json::from_slice(&answer)
    {
        return Ok(extracted);
    }
    Err(diagnose_failure(&output.text, suite, ready, &lit, scratch).into())
}

fn suite_folder(config: &Config, suite: &LitSuite, ready: &Ready<'_>) -> Result<PathBuf> {
    let folder = config.root.join(ready.places.fill(&suite.folder.value));
    if folder.exists() {
        return Ok(folder);
    }
    let message = format!(
        "suite `{}`: there is no folder {}",
        suite.name, suite.folder.value
    );
    let fix = "name the folder in which the build writes lit.site.cfg.py, and see that its tests \
               are switched on";
    Err(misconfigured(suite, message).with_fix(fix).into())
}

fn python_command(lit: &Path, scratch: &Path, ready: &Ready<'_>) -> Result<Command> {
    let host_path = std::env::var_os("PATH").unwrap_or_default();
    let search_path = std::env::split_paths(&host_path)
        .filter(|folder| folder.is_absolute())
        .chain(ready.host_llvm.clone());
    let mut command = Command::new(locate::python_for(lit)?);
    command
        // Write no .pyc files.
        .arg("-B")
        .args(["extract.py", REQUEST, ANSWER].map(|name| scratch.join(name)))
        .current_dir(scratch)
        .env_clear()
        .envs(ready.env.iter().cloned())
        .env("PATH", std::env::join_paths(search_path)?)
        .env("PYTHONUTF8", "1");
    // A lit that pip installed for the user is found through HOME.
    if let Some(home) = std::env::var_os("HOME") {
        command.env("HOME", home);
    }
    Ok(command)
}

/// `printed` is what lit and Python wrote before they gave up.
fn diagnose_failure(
    printed: &str,
    suite: &LitSuite,
    ready: &Ready<'_>,
    lit: &Path,
    scratch: &Path,
) -> Problem {
    if let Some(missing) = log::missing_in(printed, log::Needed::AtAnyTime, ready.audience) {
        return missing;
    }
    let printed = ready
        .places
        .abbreviate(printed)
        .replace(&format!("{}/", scratch.display()), "");
    // lit's notes are about programs that it went on without.
    let mut errors = first_errors(&pattern!(r"(?m)^.*: note: .*\n").replace_all(&printed, ""));
    if let Some(last_line) = printed.lines().rfind(|line| !line.trim().is_empty()) {
        errors.push(last_line.to_owned());
    }
    errors.dedup();

    let message = format!(
        "suite `{}`: {} cannot read it",
        suite.name,
        ready.places.abbreviate(&text_of(lit))
    );
    // Without its site configuration, lit.cfg.py reads attributes that nothing has set.
    let fix = if printed.contains("AttributeError") {
        "a CMake project's suite is its folder in {build}, not in the source"
    } else {
        "correct its configuration, or name another lit with `with:`"
    };
    misconfigured(suite, message)
        .with_output(errors)
        .with_fix(fix)
}

/// What `extract.py` is told about the suite and the target.
fn request(
    config: &Config,
    suite: &LitSuite,
    ready: &Ready<'_>,
    folder: &Path,
    lit: &Path,
) -> serde_json::Value {
    let target = ready.target;
    let places = &ready.places;
    let params: Vec<_> = suite
        .params
        .iter()
        .map(|(name, value)| (name, places.fill(value)))
        .collect();
    let features = [&target.features[..], &suite.features, &ready.features].concat();
    let target_folders: Vec<&str> = ["build", "sysroot", "llvm"]
        .into_iter()
        .filter_map(|name| places.get(name))
        .filter(|folder| !folder.is_empty())
        .collect();
    json!({
        "lit": lit,
        "search_path": llvm::lit_search_path(lit),
        "folder": folder,
        "params": params,
        "output": format!("{WORK_FOLDER}/Output"),
        "processor": target.processor,
        "triple": target.triple,
        "endian": target.elf.endian,
        "features": features,
        "launcher": ready.launcher,
        "folders": target_folders,
        "llvm_config": places.llvm.as_ref().map(|llvm| format!("{llvm}/bin/llvm-config")),
        "moves": moved_folders(config, ready),
    })
}

/// A build may come as an archive from another machine, whose folders its lit.site.cfg.py names.
/// This gives a regular expression for each of them, and the folder that takes its place here. The
/// first that matches applies.
fn moved_folders(config: &Config, ready: &Ready<'_>) -> Vec<(String, String)> {
    let Some(built_at) = &ready.build_time_paths else {
        return Vec::new();
    };
    let mut moves = Vec::new();
    if let Some(host_llvm) = &ready.host_llvm {
        // The cache's folder for LLVM's host programs, wherever that machine had its cache.
        let any_host_llvm = r#"/[^"':]*/llvm-tools-[0-9a-f]{16}"#;
        moves.push((any_host_llvm.to_owned(), text_of(host_llvm)));
    }
    let root = text_of(&config.root);
    let mut folders = vec![
        (&built_at.sysroot, &ready.places.sysroot),
        (&built_at.root, &root),
    ];
    folders.extend(built_at.build.as_ref().zip(ready.places.build.as_ref()));
    folders.extend(built_at.llvm.as_ref().zip(ready.places.llvm.as_ref()));
    // The root folder would match in every path.
    folders.retain(|(old, _)| old.len() > 1);
    // One may lie inside another.
    folders.sort_by_key(|(old, _)| Reverse(old.len()));
    for (old, new) in folders {
        moves.push((regex::escape(old), new.clone()));
    }
    moves
}
