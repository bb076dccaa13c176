//! Reads what a project's `.td` files say about its ops, with the host's tablegen and the include paths
//! that the build used.
//!
//! What was read is kept beside the build with the hashes of all the files involved, so tablegen runs
//! again only for a dialect that has changed.

mod commands;

use std::fs::{self, File};
use std::io::BufReader;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, ensure};
use serde::{Deserialize, Serialize};

use super::builder::BuildDir;
use super::digests::{Digests, any_changed, digests};
use crate::analysis::tablegen::op_definitions;
use crate::base::progress::{self, OptionalStep};
use crate::base::system::files::write_atomically;
use crate::base::system::process::{in_parallel, interrupted};
use crate::model::dialect::{self, OpDefinitions};
use crate::store::format;
use crate::store::project::Project;
use commands::Invocation;

/// Raise its number when the same `.td` files come to be read differently, so that kept builds read them again.
const FILE: &str = "op-definitions-1.json";

/// What one `.td` file and its includes define.
#[derive(Clone, Serialize, Deserialize)]
struct Reading {
    invocation: Invocation,
    inputs: Digests,
    ops: format::OpDefinitions,
}

/// The definitions after a successful build. `root` is where a build's script starts.
///
/// A file that cannot be read only leaves its ops unknown.
pub(super) fn read(dir: &BuildDir<'_>, root: &Path, jobs: usize) -> Result<OpDefinitions> {
    let earlier = load(&dir.state(FILE)).unwrap_or_default();
    // An incremental build prints only the commands that it runs again.
    let remembered = earlier.iter().map(|reading| reading.invocation.clone());
    let invocations = commands::find(&dir.products(), &dir.log, root, remembered);
    let results = in_parallel(&invocations, jobs, |invocation| {
        let is_current =
            |old: &&Reading| old.invocation == *invocation && !any_changed(&old.inputs);
        match earlier.iter().find(is_current) {
            Some(reading) => Ok(reading.clone()),
            None => run(dir, invocation),
        }
    });
    let mut readings = Vec::new();
    for result in results {
        if interrupted() {
            readings.push(result?);
        } else {
            readings.extend(progress::carry_on(OptionalStep::ReadOpDefinitions, result));
        }
    }
    write_atomically(&dir.state(FILE), &serde_json::to_vec(&readings)?)?;
    Ok(combine(readings))
}

/// Whether the definitions have been read for this build. An earlier samebits did not read them.
pub(super) fn is_read(dir: &BuildDir<'_>) -> bool {
    dir.state(FILE).exists()
}

/// Keeps the build's definitions for `samebits diff`, which then needs no build.
pub(super) fn remember(dir: &BuildDir<'_>, project: &Project) -> Result<()> {
    let json = fs::read(dir.state(FILE))?;
    if fs::read(project.op_definitions()).is_ok_and(|kept| kept == json) {
        return Ok(());
    }
    write_atomically(&project.op_definitions(), &json)
}

/// The definitions of the last build, unless there has been none, or a `.td` file has changed since.
pub fn remembered(project: &Project) -> Option<OpDefinitions> {
    let readings = load(&project.op_definitions())?;
    let is_stale = readings.iter().any(|reading| any_changed(&reading.inputs));
    (!is_stale).then(|| combine(readings))
}

fn load(file: &Path) -> Option<Vec<Reading>> {
    serde_json::from_slice(&fs::read(file).ok()?).ok()
}

fn combine(readings: Vec<Reading>) -> OpDefinitions {
    let mut all = OpDefinitions::new();
    for reading in readings {
        dialect::add_definitions(&mut all, reading.ops.into());
    }
    all
}

fn run(dir: &BuildDir<'_>, invocation: &Invocation) -> Result<Reading> {
    let file = invocation.file.display();
    let program = invocation
        .llvm_tblgen(dir.toolchain.host_llvm.as_deref())
        .with_context(|| {
            format!("there is no llvm-tblgen to read {file}; install it beside mlir-tblgen")
        })?;
    let scratch = tempfile::tempdir()?;
    let (records, includes) = (
        scratch.path().join("records"),
        scratch.path().join("includes"),
    );
    let mut command = dir.toolchain.command(program);
    command
        .current_dir(&invocation.folder)
        .args(&invocation.options)
        .arg(&invocation.file);
    command
        .args(["--dump-json", "-o"])
        .arg(&records)
        .arg("-d")
        .arg(&includes);
    ensure!(
        dir.run(&mut command)?,
        "llvm-tblgen cannot read {file}; see {}",
        dir.log.display()
    );

    let ops = op_definitions(&serde_json::from_reader(BufReader::new(File::open(
        records,
    )?))?);
    let mut inputs = included_files(&fs::read_to_string(includes)?, &invocation.folder);
    inputs.push(invocation.file.clone());
    Ok(Reading {
        invocation: invocation.clone(),
        inputs: digests(&inputs),
        ops: (&ops).into(),
    })
}

/// tablegen writes `output: a.td b.td`, and escapes no spaces.
fn included_files(rule: &str, folder: &Path) -> Vec<PathBuf> {
    let (_, list) = rule.split_once(": ").unwrap_or_default();
    let files = list.split_inclusive(".td ").map(str::trim);
    files.map(|file| folder.join(file)).collect()
}
