//! Recovers what one step of a case was really given, so that `samebits why` can run it alone.
//!
//! A step is one start of a tool under test. A run's record has it only in masked form, with
//! placeholders for paths and other text that varies. So the executor runs the case again, and this
//! reads the step from that run's folder.

use std::fs;
use std::path::Path;

use anyhow::{Context, Result};
use walkdir::WalkDir;

use super::layout::TEMPORARY;
use super::mask::{CrashReports, Masker};
use super::scratch::CaseFolder;
use super::step_files::{RecordedStep, Stream, read_steps};
use crate::base::digest::Digest;
use crate::base::system::files::{relative, text_of};
use crate::engine::cases::{Script, WORK_FOLDER};
use crate::model::record::Step;

/// The files of `$TMPDIR` are put where the script starts, with this before their names.
const TEMPORARY_PREFIX: &str = "temporary-";

/// A step without any masking.
pub struct Captured {
    /// With paths into the case's folder made relative.
    pub args: Vec<String>,
    pub stdin: Vec<u8>,
    /// The script sent both of its output streams to one place.
    pub is_merged: bool,
    /// The files that were in the case's folder, with paths from where the script starts.
    pub files: Vec<(String, Vec<u8>)>,
    /// An argument names a temporary file that the script removed, or a pipe.
    pub has_lost_file: bool,
    /// The names of the files that it wrote. Empty if it was not observed.
    pub written: Vec<String>,
    /// The paths of the programs that it started, relative for those in the case's folder.
    pub started: Vec<String>,
}

/// Drops the lines after `step`'s, which could change the files that it read.
pub fn stop_after(script: &mut Script, step: &Step) {
    let lines = &mut script.lines;
    if let Some(index) = lines.iter().position(|line| line.number == step.line) {
        lines.truncate(index + 1);
    }
}

/// Reads `step` from the `folder` in which its case has just run again.
pub fn read_step(folder: &CaseFolder<'_>, masker: &Masker<'_>, step: &Step) -> Result<Captured> {
    let mut candidates = read_steps(&folder.path)?;
    candidates.retain(|RecordedStep { note, .. }| {
        note.line == step.line && note.tool == step.tool && masker.names(&note.args) == step.args
    });
    // One line may hold the same command twice.
    let with_same_input = candidates.iter().find(|candidate| {
        Digest::of(&masker.compared(stdin_of(candidate), CrashReports::Keep)) == step.stdin
    });
    let found = with_same_input
        .or(candidates.first())
        .context("the step did not run when the case was run again")?;
    let activity = step.activity.iter();
    let written = activity.clone().flat_map(|activity| &activity.written);
    let started = activity.flat_map(|activity| &activity.started);
    Ok(Captured {
        written: written.map(|file| file.name.clone()).collect(),
        started: started.map(|program| program.path.clone()).collect(),
        args: with_relative_paths(&found.note.args, folder),
        stdin: stdin_of(found),
        is_merged: found.note.is_merged,
        files: files_in(folder),
        has_lost_file: found
            .note
            .args
            .iter()
            .any(|arg| names_lost_file(arg, &temporary_folder(folder))),
    })
}

/// It ends in a slash.
fn temporary_folder(folder: &CaseFolder<'_>) -> String {
    text_of(&folder.path.join(TEMPORARY).join(""))
}

fn names_lost_file(arg: &str, temporary_folder: &str) -> bool {
    let is_gone = |rest: &str| {
        let name = pattern!(r"^[\w./+-]*")
            .find(rest)
            .map_or("", |name| name.as_str());
        !Path::new(temporary_folder).join(name).exists()
    };
    arg.contains("/dev/fd/") || arg.split(temporary_folder).skip(1).any(is_gone)
}

fn stdin_of(step: &RecordedStep) -> Vec<u8> {
    fs::read(step.files.stream(Stream::Stdin)).unwrap_or_default()
}

/// An argument may name the work folder by its own path, or as `WORK_FOLDER`.
fn with_relative_paths(args: &[String], folder: &CaseFolder<'_>) -> Vec<String> {
    let absolute = text_of(&folder.work());
    let from_start = text_of(&Path::new(".").join(relative(&folder.work(), &folder.start())));
    let from_start = from_start.trim_end_matches('/');
    let temporary = temporary_folder(folder);
    args.iter()
        .map(|arg| {
            arg.replace(&temporary, TEMPORARY_PREFIX)
                .replace(&absolute, WORK_FOLDER)
                .replace(WORK_FOLDER, from_start)
        })
        .collect()
}

fn files_in(folder: &CaseFolder<'_>) -> Vec<(String, Vec<u8>)> {
    let mut files = files_below(&folder.work(), &folder.start());
    let temporary = folder.path.join(TEMPORARY);
    for (name, contents) in files_below(&temporary, &temporary) {
        files.push((format!("{TEMPORARY_PREFIX}{name}"), contents));
    }
    files
}

/// With their paths from `start`.
fn files_below(folder: &Path, start: &Path) -> Vec<(String, Vec<u8>)> {
    let mut files = Vec::new();
    for entry in WalkDir::new(folder)
        .sort_by_file_name()
        .into_iter()
        .flatten()
    {
        if entry.file_type().is_file()
            && let Ok(contents) = fs::read(entry.path())
        {
            files.push((text_of(&relative(entry.path(), start)), contents));
        }
    }
    files
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_removed_temporary_file_and_a_pipe_are_lost() {
        let folder = tempfile::tempdir().unwrap();
        fs::write(folder.path().join("kept"), "").unwrap();
        let temporary = text_of(&folder.path().join(""));
        for (arg, is_lost) in [
            ("TMP/kept", false),
            ("read TMP/kept; run", false),
            ("removed", false),
            ("--in=TMP/removed", true),
            ("TMP/kept,TMP/removed", true),
            ("/dev/fd/63", true),
        ] {
            let arg = arg.replace("TMP/", &temporary);
            assert_eq!(names_lost_file(&arg, &temporary), is_lost, "{arg}");
        }
    }
}
