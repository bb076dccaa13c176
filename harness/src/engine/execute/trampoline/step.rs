//! Runs one step, which is one start of a tool under test, and records its streams and its end for
//! comparison across targets.
//!
//! A case's script has started this process, samebits, under the tool's name. The manifest in the
//! case's folder gives the launcher, which starts the real tool natively, under QEMU or in a reused
//! process (warm). The step's note is a file with its arguments and exit.

use std::fs::{File, Metadata};
use std::io;
use std::os::fd::{AsFd, AsRawFd, OwnedFd};
use std::os::unix::fs::{FileTypeExt, MetadataExt};
use std::path::Path;

use anyhow::{Context, Result};
use nix::errno::Errno;
use nix::libc;

use super::input::Input;
use super::output::{self, Output};
use crate::base::system::files::read;
use crate::engine::cases::{WORK_DESCRIPTOR, WORK_FOLDER};
use crate::engine::execute::layout::{MANIFEST, WORK};
use crate::engine::execute::script::{Caller, LINE_VARIABLE};
use crate::engine::execute::step_files::{Manifest, StepFiles, StepNote, Stream, read_steps};
use crate::model::record::Exit;
use crate::toolchain::launch::request::Request;
use crate::toolchain::launch::{Launcher, Step};

/// The streams that the script gave this process.
struct ScriptStreams {
    stdin: File,
    stdout: File,
    /// `None` if it is the same as `stdout`. The tool then gets one pipe for both, which keeps the
    /// order of what it writes.
    stderr: Option<File>,
}

/// Returns how the tool ended, or `None` if the step's note says why it could not be started or
/// recorded. An error means that not even the note could be written.
pub fn run(case_folder: &Path, tool: &str, caller: Caller) -> Result<Option<Exit>> {
    let manifest: Manifest = serde_json::from_slice(&read(&case_folder.join(MANIFEST))?)?;
    let launcher = manifest
        .get(tool)
        .context("it is not a tool of this case")?
        .get();
    // The work folder's descriptor is opened by the case's shell. But there may be no shell, and a
    // caller within the script may close it, as Python's `subprocess` does.
    if caller == Caller::Executor || !Path::new(WORK_FOLDER).exists() {
        open_work_descriptor(case_folder)?;
    }
    let files = StepFiles::create(case_folder)?;
    let mut note = StepNote {
        line: current_line().unwrap_or(0),
        tool: tool.to_owned(),
        args: std::env::args_os()
            .skip(1)
            .map(|arg| arg.to_string_lossy().into_owned())
            .collect(),
        mode: launcher.mode(),
        ..StepNote::default()
    };
    // Before the streams are duplicated, or their files would pass for the step's own.
    let begin = Request::BeginStep {
        folder: case_folder.canonicalize()?,
        step: files.id,
        tool: launcher.invocation().program.clone(),
    };
    let is_observed = begin.send::<()>().is_some();
    let streams = take_streams(&mut note)?;
    files.write_note(&note)?;

    match run_tool(launcher, case_folder, &files, &note, streams) {
        Ok(exit) => note.exit = Some(exit),
        Err(error) => note.error = Some(error.into()),
    }
    // The script is still waiting for this process, so the files are as the tool left them.
    if is_observed {
        Request::EndStep
            .send::<()>()
            .context("its files could not be recorded")?;
    }
    // A warm launcher may have fallen back to a cold start.
    note.mode = launcher.mode();
    files.write_note(&note)?;
    Ok(note.exit)
}

/// `WORK_FOLDER`, and so lit's `%t`, is a path through this descriptor.
fn open_work_descriptor(case_folder: &Path) -> Result<()> {
    let work = File::open(case_folder.join(WORK))?;
    // SAFETY: nothing in this process owns that descriptor.
    Errno::result(unsafe { libc::dup2(work.as_raw_fd(), WORK_DESCRIPTOR.cast_signed()) })?;
    Ok(())
}

fn current_line() -> Option<u32> {
    std::env::var(LINE_VARIABLE).ok()?.parse().ok()
}

/// Duplicates this process's streams, and puts in `note` how they are connected.
fn take_streams(note: &mut StepNote) -> Result<ScriptStreams> {
    let stdin = duplicate(io::stdin())?;
    let stdout = duplicate(io::stdout())?;
    let stderr = duplicate(io::stderr())?;
    note.reads_pipe = pipe_inode(&stdin.metadata()?);
    let output = stdout.metadata()?;
    note.writes_pipe = pipe_inode(&output);
    note.is_merged = is_one_stream(&output, &stderr.metadata()?);
    Ok(ScriptStreams {
        stdin,
        stdout,
        stderr: if note.is_merged { None } else { Some(stderr) },
    })
}

fn duplicate(stream: impl AsFd) -> Result<File> {
    Ok(stream.as_fd().try_clone_to_owned()?.into())
}

fn pipe_inode(file: &Metadata) -> Option<u64> {
    file.file_type().is_fifo().then(|| file.ino())
}

fn is_one_stream(first: &Metadata, second: &Metadata) -> bool {
    // Two streams that both go to /dev/null are still recorded apart.
    first.dev() == second.dev()
        && first.ino() == second.ino()
        && !first.file_type().is_char_device()
}

fn run_tool(
    launcher: &dyn Launcher,
    case_folder: &Path,
    files: &StepFiles,
    note: &StepNote,
    streams: ScriptStreams,
) -> Result<Exit> {
    launcher.invocation().check_files_exist()?;
    let input = Input::new(streams.stdin)?;
    // In `tool | tool`, a warm launcher waits for the first step, so that one process can serve
    // both.
    if let Some(pipe) = input.pipe() {
        launcher.wait_for_writer(pipe, &|| is_fed_by_same_tool(case_folder, note));
    }

    let (stdout, stdout_writer) = Output::new(streams.stdout, files.recorder(Stream::Stdout))?;
    let mut outputs = vec![stdout];
    let stderr_writer = match streams.stderr {
        Some(sink) => {
            let (stderr, writer) = Output::new(sink, files.recorder(Stream::Stderr))?;
            outputs.push(stderr);
            writer
        }
        None => stdout_writer.try_clone()?,
    };
    let mut tool = launcher.start(Step {
        case_folder,
        streams: [
            input.for_tool()?,
            stdout_writer.into(),
            stderr_writer.into(),
        ],
    })?;

    let exited = tool.exit_notice()?;
    let recorded = record_streams(input, outputs, files, &exited);
    let status = tool.wait()?;
    recorded?;
    Ok(status.into())
}

fn is_fed_by_same_tool(case_folder: &Path, reader: &StepNote) -> bool {
    let steps = read_steps(case_folder).unwrap_or_default();
    steps
        .iter()
        .any(|step| step.note.writes_pipe == reader.reads_pipe && step.note.tool == reader.tool)
}

/// Returns once the tool has closed its outputs. Only a pipe has to be fed while the tool runs, so
/// only a pipe costs a thread.
fn record_streams(
    input: Input,
    outputs: Vec<Output>,
    files: &StepFiles,
    exited: &OwnedFd,
) -> Result<()> {
    let recorder = files.recorder(Stream::Stdin);
    if input.pipe().is_none() {
        let outputs_result = output::record_all(outputs, exited);
        let input_result = input.record(recorder, exited);
        return outputs_result.and(input_result);
    }
    std::thread::scope(|scope| {
        let feeder = scope.spawn(|| input.record(recorder, exited));
        let outputs_result = output::record_all(outputs, exited);
        let input_result = feeder.join().ok().context("recording stopped")?;
        outputs_result.and(input_result)
    })
}
