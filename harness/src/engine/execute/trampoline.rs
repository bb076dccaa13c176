//! What a tool's name leads to inside a case: samebits itself, which starts the target's program
//! through its launcher, records the step, and ends the way the program did.

use std::ffi::{CStr, OsStr};
use std::fs::{self, File};
use std::io::Write;
use std::os::fd::{AsFd, AsRawFd};
use std::os::unix::ffi::OsStrExt;
use std::os::unix::fs::{FileTypeExt, MetadataExt, PermissionsExt};
use std::path::{Path, PathBuf};
use std::process::ExitCode;

use anyhow::{Context, Result, ensure};
use indexmap::IndexMap;
use nix::libc;

use super::relay::{self, Input, Output};
use super::start::Starting;
use super::step_files::{StepFiles, StepNote};
use super::{script, stand_in};
use crate::base::system::files::read;
use crate::engine::cases::{WORK_DESCRIPTOR, WORK_FOLDER};
use crate::model::record::Exit;
use crate::toolchain::launch::Invocation;
use crate::toolchain::launch::warm::client;

/// In a case's folder: each tool's invocation.
pub const MANIFEST: &str = "samebits-tools.json";
/// In a case's folder: what LLVM calls for the names in its stack dump.
pub const SYMBOLIZER: &str = "stack/llvm-symbolizer";
pub const LINE_VARIABLE: &str = "SAMEBITS_LINE";
const COULD_NOT_START: u8 = 125;
const BROKEN: &str = "broken";
const BROKEN_MODE: u32 = 0o500;

/// Runs the step if this process was started through a case's `bin/TOOL`. That needs no variable,
/// so a script may clear its environment.
pub fn run_if_invoked() -> Option<ExitCode> {
    let link = executed_path()?;
    let Some(case) = link
        .parent()
        .and_then(Path::parent)
        .filter(|case| case.join(MANIFEST).exists())
    else {
        return refuse_copy(&link);
    };
    let tool = link.file_name()?.to_str()?;
    if link.ends_with(SYMBOLIZER) {
        return Some(know_no_symbols());
    }
    if link.parent()?.ends_with(stand_in::FOLDER) {
        return Some(stand_in::run(case, tool));
    }
    // SAFETY: this is the start of `main`.
    let is_shell = unsafe { script::stand_in_for_shell() };
    Some(match run_step(case, tool, is_shell) {
        Ok(Exit::Code(code)) => ExitCode::from(code as u8),
        Ok(Exit::Signal(signal)) if is_shell => status_for(signal),
        Ok(Exit::Signal(signal)) => die_by(signal),
        Err(error) => {
            note_breakdown(case, &format!("{tool}: {error:#}"));
            crate::base::system::streams::write_error_line(&format!("samebits: {tool}: {error:#}"));
            ExitCode::from(COULD_NOT_START)
        }
    })
}

/// Apart from the step, whose own files may be what failed. The mark is a file's mode, which needs no room on the disk.
fn note_breakdown(case: &Path, problem: &str) {
    let _ = fs::set_permissions(case.join(MANIFEST), fs::Permissions::from_mode(BROKEN_MODE));
    let _ = fs::write(case.join(BROKEN), problem);
}

/// Why a trampoline of the case in this folder could not do its job.
pub fn breakdown(case: &Path) -> Option<String> {
    let has_mark =
        fs::metadata(case.join(MANIFEST)).is_ok_and(|file| file.mode() & 0o777 == BROKEN_MODE);
    let problem = fs::read_to_string(case.join(BROKEN))
        .ok()
        .filter(|problem| !problem.is_empty());
    problem.or_else(|| has_mark.then(|| "a step could not be recorded; is the disk full?".into()))
}

/// A test that copies a tool or links to it gets samebits, whose own usage error would satisfy `not`.
fn refuse_copy(link: &Path) -> Option<ExitCode> {
    let name = link.file_name()?.to_string_lossy();
    let case = Path::new(WORK_FOLDER).join("..");
    if name.starts_with("samebits") || !case.join(MANIFEST).exists() {
        return None;
    }
    let problem = format!(
        "`{name}` is a copy of a tool or a link to one; a tool starts only by its name under `tools:`"
    );
    note_breakdown(&case, &problem);
    Some(ExitCode::from(COULD_NOT_START))
}

/// Told that no address is known, LLVM prints each frame's module and offset, which the host can
/// resolve later. Without any symbolizer it prints bare addresses, which nobody can.
fn know_no_symbols() -> ExitCode {
    let frames = std::io::stdin().lines().map_while(Result::ok).count();
    let _ = std::io::stdout().write_all("??\n??:0:0\n\n".repeat(frames).as_bytes());
    ExitCode::SUCCESS
}

/// The path given to `execve`, before links are followed.
fn executed_path() -> Option<PathBuf> {
    // SAFETY: AT_EXECFN is null or points to a string that lives as long as the process.
    let name = unsafe {
        (libc::getauxval(libc::AT_EXECFN) as *const libc::c_char)
            .as_ref()
            .map(|name| CStr::from_ptr(name))
    }?;
    Some(PathBuf::from(OsStr::from_bytes(name.to_bytes())))
}

fn die_by(signal: i32) -> ExitCode {
    // SAFETY: no other thread is left, and the default action runs no code of ours.
    unsafe {
        libc::signal(signal, libc::SIG_DFL);
        libc::raise(signal);
    }
    status_for(signal)
}

/// What a shell makes of a fatal signal.
fn status_for(signal: i32) -> ExitCode {
    ExitCode::from(128u8.wrapping_add(signal as u8))
}

fn duplicate(stream: impl AsFd) -> Result<File> {
    Ok(stream.as_fd().try_clone_to_owned()?.into())
}

/// `%t` leads through this descriptor.
fn open_work_descriptor(case: &Path) -> Result<()> {
    let work = File::open(case.join("work"))?;
    // SAFETY: nothing in this process owns that descriptor.
    nix::errno::Errno::result(unsafe {
        libc::dup2(work.as_raw_fd(), WORK_DESCRIPTOR.cast_signed())
    })?;
    Ok(())
}

fn run_step(case: &Path, tool: &str, is_shell: bool) -> Result<Exit> {
    let tools: IndexMap<String, Invocation> = serde_json::from_slice(&read(&case.join(MANIFEST))?)?;
    let invocation = tools.get(tool).context("it is not a tool of this case")?;
    // A caller such as Python's `subprocess` closes it.
    if is_shell || !Path::new(WORK_FOLDER).exists() {
        open_work_descriptor(case)?;
    }
    let files = StepFiles::create(case)?;
    let (stdin, stdout, stderr) = (
        duplicate(std::io::stdin())?,
        duplicate(std::io::stdout())?,
        duplicate(std::io::stderr())?,
    );
    let (input, output, errors) = (stdin.metadata()?, stdout.metadata()?, stderr.metadata()?);
    let pipe = |file: &fs::Metadata| file.file_type().is_fifo().then(|| file.ino());
    let mut note = StepNote {
        line: std::env::var(LINE_VARIABLE)
            .ok()
            .and_then(|line| line.parse().ok())
            .unwrap_or(0),
        tool: tool.to_owned(),
        args: std::env::args_os()
            .skip(1)
            .map(|arg| arg.to_string_lossy().into_owned())
            .collect(),
        reads_pipe: pipe(&input),
        writes_pipe: pipe(&output),
        // Two streams sent to /dev/null are not one stream.
        merged: (output.dev(), output.ino()) == (errors.dev(), errors.ino())
            && !output.file_type().is_char_device(),
        is_warm: invocation.warm.is_some(),
        ..StepNote::default()
    };
    files.note(&note)?;

    let mut step = Starting {
        invocation,
        case,
        files: &files,
        declined: None,
    };
    let result = run_tool(&mut step, stdin, stdout, (!note.merged).then_some(stderr));
    note.is_warm &= step.declined.is_none();
    note.declined = step.declined;
    note.exit = result.as_ref().ok().copied();
    note.problem = result.as_ref().err().map(|error| format!("{error:#}"));
    files.note(&note)?;
    Ok(note.exit.unwrap_or(Exit::Code(COULD_NOT_START.into())))
}

/// Without `stderr`, both streams share one pipe, which keeps their order.
fn run_tool(
    step: &mut Starting<'_>,
    stdin: File,
    stdout: File,
    stderr: Option<File>,
) -> Result<Exit> {
    let (invocation, files) = (step.invocation, step.files);
    for needed in invocation.loader.iter().chain([&invocation.program]) {
        ensure!(
            needed.exists(),
            "it cannot start: {} is missing",
            needed.display()
        );
    }
    let input = Input::new(stdin)?;
    if let (Some(_), Input::Pipe { source, .. }) = (&invocation.warm, &input) {
        let pipe = Some(source.metadata()?.ino());
        let is_writer = |(_, note): &(StepFiles, StepNote)| {
            note.writes_pipe == pipe && note.tool == invocation.name()
        };
        client::let_writer_finish(source, || {
            StepFiles::read_all(step.case).is_ok_and(|all| all.iter().any(is_writer))
        });
    }
    let (output, output_writer) = Output::new(stdout, files.record("stdout"))?;
    let (errors, errors_writer) = match stderr {
        Some(sink) => Output::new(sink, files.record("stderr"))
            .map(|(errors, writer)| (Some(errors), writer))?,
        None => (None, output_writer.try_clone()?),
    };
    let mut tool = step.start([
        input.for_tool()?,
        output_writer.into(),
        errors_writer.into(),
    ])?;

    let exited = &tool.exit_notice()?;
    let is_fed = matches!(input, Input::Pipe { .. });
    let record_input = || input.record(files.record("stdin"), exited);
    let relay_outputs = || relay::outputs([output].into_iter().chain(errors).collect(), exited);
    let recorded = match is_fed {
        true => std::thread::scope(|scope| {
            let feeder = scope.spawn(record_input);
            relay_outputs().and(feeder.join().ok().context("recording stopped")?)
        }),
        false => relay_outputs().and(record_input()),
    };
    let status = tool.wait()?;
    recorded.map(|()| status.into())
}
