//! Writes the bug report of `samebits why`: a folder with the reduced input, the outputs, the
//! versions, and a script that shows the problem to someone without samebits.
//!
//! A replay is the tool's command with its input, and the symptom is the difference or failure.

mod helpers;
mod launcher;
mod script;

use std::fmt::Write;
use std::path::Path;
use std::process::{Command, Stdio};

use anyhow::{Result, ensure};

use super::replay::{Replay, write_file};
use super::replayer::Replayer;
use super::runner::{OutOfTime, Runner};
use super::symptom::Reproducer;
use crate::base::system::files::{create_folder, write_atomically, write_executable};
use crate::base::system::process::supervise;
use crate::engine::prepare::Ready;
use crate::model::record::{Blobs, Observation, Run};
use crate::store::objects::Store;

pub const SCRIPT: &str = "reproduce.sh";
/// The folder for what the tool reads besides its input.
const FILES: &str = "files";

/// The name of the reduced input in the report.
pub fn input_name(replay: &Replay) -> String {
    let extension = Path::new(&replay.input_name)
        .extension()
        .unwrap_or_default();
    let extension = extension.to_string_lossy();
    if pattern!(r"^\w+$").is_match(&extension) {
        format!("reduced.{extension}")
    } else {
        "reduced".to_owned()
    }
}

pub fn write(
    folder: &Path,
    replayer: &Replayer<'_>,
    run: &Run,
    reproducer: &Reproducer,
) -> Result<()> {
    let Reproducer { replay, evidence } = reproducer;
    write_atomically(&folder.join(input_name(replay)), &replay.input)?;
    let files = folder.join(FILES).join(replay.working_folder());
    for (name, bytes) in replay.files.iter() {
        create_folder(&files)?;
        write_file(&files.join(name), bytes)?;
    }
    // The sides are the two runs that differ, or the one that fails.
    let sides = replayer.symptom.sides();
    for (index, (side, observation)) in sides.iter().zip(&evidence.runs).enumerate() {
        let mut name = replayer.runner.target_name(side.target).clone();
        if index > 0 && replayer.symptom.is_instability() {
            name += "-again";
        }
        let outputs = folder.join("outputs").join(name);
        write_outputs(&outputs, observation, replayer.runner.store)?;
    }
    let versions = versions(run, &targets(replayer))?;
    write_atomically(&folder.join("versions.txt"), versions.as_bytes())?;
    let script = script::text(replayer, reproducer)?;
    write_executable(&folder.join(SCRIPT), script.as_bytes())
}

/// Fails unless the script in `folder` shows the problem, which it says by exit status 1.
pub fn try_script(folder: &Path, runner: &Runner<'_>) -> Result<()> {
    let mut command = Command::new(folder.join(SCRIPT));
    command.stdout(Stdio::null()).stderr(Stdio::null());
    let status = supervise(&mut command, Some(runner.time_left()?))?.ok_or(OutOfTime)?;
    ensure!(
        status.code() == Some(1),
        "it did not show the problem when it was tried"
    );
    Ok(())
}

/// The symptom's one or two targets.
fn targets<'a>(replayer: &Replayer<'a>) -> Vec<&'a Ready<'a>> {
    let mut sides = replayer.symptom.sides().to_vec();
    sides.dedup_by_key(|side| side.target);
    let targets = replayer.runner.targets;
    sides.iter().map(|side| &targets[side.target]).collect()
}

fn write_outputs(folder: &Path, observation: &Observation, store: &Store) -> Result<()> {
    for (name, digest) in [
        ("stdout", observation.stdout),
        ("stderr", observation.stderr),
    ] {
        if !digest.is_of_nothing() {
            write_atomically(&folder.join(name), &store.get(digest)?)?;
        }
    }
    for (name, digest) in &observation.files {
        let name = format!("file-{}", name.replace('/', "_"));
        write_atomically(&folder.join(name), &store.get(*digest)?)?;
    }
    Ok(())
}

fn versions(run: &Run, targets: &[&Ready<'_>]) -> Result<String> {
    let commit = run.commit.as_deref().unwrap_or("unknown");
    let mut text = format!("samebits {}\ncommit {commit}\n", run.samebits);
    for record in &run.targets {
        if !targets.iter().any(|ready| ready.target.name == record.name) {
            continue;
        }
        writeln!(text, "\n{}", record.name)?;
        for (program, version) in [
            ("compiler", &record.compiler),
            ("LLVM", &record.llvm),
            ("emulator", &record.qemu),
        ] {
            if let Some(version) = version {
                writeln!(text, "  {program}: {version}")?;
            }
        }
        for (package, version) in &record.packages {
            writeln!(text, "  {package}={version}")?;
        }
    }
    Ok(text)
}
