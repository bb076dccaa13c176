//! Runs `extract.py` with a project's own lit, for one target.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};
use std::process::Command;

use anyhow::Result;
use serde::Deserialize;
use serde_json::json;

use crate::analysis::diagnose::{first_errors, log};
use crate::base::system::files::{read, text_of, write_unsynced};
use crate::base::system::process::ask;
use crate::base::system::programs;
use crate::base::system::temporary::Temporary;
use crate::engine::cases::WORK_FOLDER;
use crate::engine::prepare::Ready;
use crate::model::kind::Kind;
use crate::model::problem::Problem;
use crate::project::config::{Config, LitSuite};
use crate::toolchain::provision::llvm;

const SCRIPTS: [(&str, &str); 2] = [
    ("extract.py", include_str!("extract.py")),
    ("internal_shell.py", include_str!("internal_shell.py")),
];

#[derive(Deserialize)]
pub struct Extracted {
    pub settings: Vec<Settings>,
    pub tests: Vec<Test>,
}

/// What a folder's configuration comes to.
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
    pub settings: usize,
    pub plan: LitsPlan,
}

#[derive(Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum LitsPlan {
    /// Each RUN line's number, and its command for bash.
    Run {
        lines: Vec<(u32, String)>,
        expects_failure: bool,
    },
    Unsupported {
        directive: String,
        requires: Vec<String>,
    },
    Invalid(String),
    /// It is not a shell test.
    Format(String),
}

pub fn extract(config: &Config, suite: &LitSuite, ready: &Ready<'_>) -> Result<Extracted> {
    let folder = config.root.join(ready.places.fill(&suite.folder.value));
    let problem = |message: &str| Problem::error(Kind::Configuration, &suite.name, message);
    if !folder.exists() {
        let fix = "name the folder in which the build writes lit.site.cfg.py, and see that its tests are switched on";
        let message = format!(
            "suite `{}`: there is no folder {}",
            suite.name, suite.folder.value
        );
        return Err(problem(&message).with_fix(fix).into());
    }
    let lit = find_lit(config, suite, ready)?;
    let scratch = Temporary::new()?;
    let request = request(config, suite, ready, &folder, &lit).to_string();
    for (name, text) in SCRIPTS
        .into_iter()
        .chain([("request.json", request.as_str())])
    {
        write_unsynced(&scratch.path().join(name), text.as_bytes())?;
    }
    let hosts = std::env::var_os("PATH").unwrap_or_default();
    let path = std::env::split_paths(&hosts)
        .filter(|folder| folder.is_absolute())
        .chain(ready.host_llvm.clone());
    let mut command = Command::new(interpreter(&lit)?);
    command
        .arg("-B")
        .args(["extract.py", "request.json", "answer.json"].map(|name| scratch.path().join(name)));
    command
        .env_clear()
        .envs(ready.env.iter().cloned())
        .env("PATH", std::env::join_paths(path)?);
    // A lit that pip installed for the user is found through HOME.
    command
        .envs(std::env::var_os("HOME").map(|home| ("HOME", home)))
        .env("PYTHONUTF8", "1");
    let answer = ask(command.current_dir(scratch.path()))?;
    if let Ok(found) = read(&scratch.path().join("answer.json"))
        .and_then(|text| Ok(serde_json::from_slice(&text)?))
        && answer.success
    {
        return Ok(found);
    }
    if let Some(missing) = log::missing_in(&answer.text, false, ready.audience) {
        return Err(missing.into());
    }
    let text = ready
        .places
        .abbreviate(&answer.text)
        .replace(&format!("{}/", scratch.path().display()), "");
    // Its notes are about programs that it went on without.
    let mut output = first_errors(&pattern!(r"(?m)^.*: note: .*\n").replace_all(&text, ""));
    output.extend(
        text.lines()
            .rfind(|line| !line.trim().is_empty())
            .map(str::to_owned),
    );
    output.dedup();
    let fix = "a CMake project's suite is its folder in {build}, not in the source";
    let message = format!(
        "suite `{}`: {} cannot read it",
        suite.name,
        ready.places.abbreviate(&text_of(&lit))
    );
    let fix = if text.contains("AttributeError") {
        fix
    } else {
        "correct its configuration, or name another lit with `with:`"
    };
    Err(problem(&message).with_output(output).with_fix(fix).into())
}

fn request(
    config: &Config,
    suite: &LitSuite,
    ready: &Ready<'_>,
    folder: &Path,
    lit: &Path,
) -> serde_json::Value {
    let (target, places) = (ready.target, &ready.places);
    // An archive's site configuration names the folders of the machine that built it.
    let mut moves = Vec::new();
    if let Some(old) = &ready.formerly {
        let root = text_of(&config.root);
        let pairs = [(&old.sysroot, &places.sysroot), (&old.root, &root)];
        let pairs = old
            .build
            .as_ref()
            .zip(places.build.as_ref())
            .into_iter()
            .chain(pairs);
        moves.extend(
            pairs
                .filter(|(old, _)| old.len() > 1)
                .map(|(old, new)| (regex::escape(old), new.clone())),
        );
        let wrappers = r#"/[^"':]*/llvm-tools-[0-9a-f]{16}"#;
        moves.splice(
            0..0,
            ready
                .host_llvm
                .as_deref()
                .map(|new| (wrappers.to_owned(), text_of(new))),
        );
    }
    let own_folders = [
        places.build.as_ref(),
        Some(&places.sysroot),
        places.llvm.as_ref(),
    ];
    json!({
        "lit": lit,
        "folder": folder,
        "params": Vec::from_iter(suite.params.iter().map(|(name, value)| (name, places.fill(value)))),
        "output": format!("{WORK_FOLDER}/Output"),
        "processor": target.processor,
        "triple": target.triple,
        "endian": target.elf.endian,
        "features": Vec::from_iter(target.features.iter().chain(&suite.features).chain(&ready.features)),
        "launcher": ready.launcher,
        "folders": Vec::from_iter(own_folders.into_iter().flatten().filter(|folder| !folder.is_empty())),
        "llvm_config": places.llvm.as_ref().map(|llvm| format!("{llvm}/bin/llvm-config")),
        "moves": moves,
    })
}

/// The one that the suite names, or the build, or the target's LLVM; or else the host's.
fn find_lit(config: &Config, suite: &LitSuite, ready: &Ready<'_>) -> Result<PathBuf> {
    let missing =
        |message: String, fix: &str| Problem::error(Kind::Dependency, "lit", message).with_fix(fix);
    if let Some(named) = suite.with.as_ref().map(|path| ready.places.fill(path)) {
        let found = Some(config.root.join(&named))
            .filter(|path| path.is_file())
            .or_else(|| programs::find(&named));
        let message = format!("suite `{}`: its lit, {named}, does not exist", suite.name);
        return Ok(found.ok_or_else(|| missing(message, "correct `with:`, or remove it"))?);
    }
    let build = ready.places.build.as_deref().map(Path::new);
    let cache = build
        .and_then(|build| std::fs::read_to_string(build.join("CMakeCache.txt")).ok())
        .unwrap_or_default();
    let configured = pattern!(r"(?m)^LLVM_EXTERNAL_LIT:\w+=(.+)$")
        .captures(&cache)
        .map(|path| PathBuf::from(&path[1]));
    let mut candidates = configured
        .into_iter()
        .chain(build.map(|build| build.join("bin/llvm-lit")))
        .chain(
            ready
                .places
                .llvm
                .as_deref()
                .and_then(|prefix| llvm::lit_in(Path::new(prefix))),
        )
        .chain(["lit", "llvm-lit"].into_iter().filter_map(programs::find))
        .chain(llvm::lit(Path::new("/")));
    let fix = "add llvm-N-tools to `packages:`, or name your lit with `with:`";
    let message = format!(
        "suite `{}` needs lit, which is not in the build, the target's LLVM or PATH",
        suite.name
    );
    Ok(candidates
        .find(|path| path.is_file())
        .ok_or_else(|| missing(message, fix))?)
}

/// A lit in a virtual environment works only with that environment's Python.
fn interpreter(lit: &Path) -> Result<PathBuf> {
    let script = String::from_utf8_lossy(&read(lit)?).into_owned();
    let named =
        pattern!(r#"\A#! ?(?:/bin/sh\n'''exec' "?)?(/[^"\n]*?/python[\d.]*)\b"#).captures(&script);
    named
        .map(|path| PathBuf::from(&path[1]))
        .filter(|path| path.is_file())
        .map_or_else(|| programs::require("python3"), Ok)
}
