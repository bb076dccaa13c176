//! The trampoline: samebits itself, when a case's script starts it by the name of a tool.
//!
//! It starts the real tool for the target, natively or under QEMU, records its streams and exit for
//! comparison, and ends the way the tool did. It runs for every such start (a step), so it has to
//! start quickly.

mod input;
mod missing_helper;
mod output;
mod poll;
mod step;

use std::ffi::{CStr, OsStr};
use std::io::Write;
use std::os::unix::ffi::OsStrExt;
use std::path::{Path, PathBuf};
use std::process::ExitCode;

use nix::libc;

use super::layout::{HELPER_STUBS, MANIFEST, SYMBOLIZER};
use super::script::{self, Caller};
use super::step_files::write_trampoline_error;
use crate::base::system::streams::write_error_line;
use crate::engine::cases::WORK_FOLDER;
use crate::model::record::Exit;
use crate::toolchain::observe::relay;

/// The exit status when the trampoline fails, and not the tool.
const TRAMPOLINE_FAILED: u8 = 125;

/// Acts as the trampoline if this process was started through a link in a case's folder, such as
/// `bin/TOOL`. That needs no variable, so a script may clear its environment.
pub fn run_if_invoked() -> Option<ExitCode> {
    let link = executed_path()?;
    if let Some(status) = relay::run_if_invoked(&link) {
        return Some(status);
    }
    let Some(case_folder) = case_folder_of(&link) else {
        return refuse_copied_tool(&link);
    };
    let name = link.file_name()?.to_str()?;
    if link.ends_with(SYMBOLIZER) {
        Some(act_as_symbolizer())
    } else if link.parent()?.ends_with(HELPER_STUBS) {
        Some(missing_helper::run(case_folder, name))
    } else {
        Some(act_as_tool(case_folder, name))
    }
}

/// The path that was given to `execve`, before links were followed.
fn executed_path() -> Option<PathBuf> {
    // SAFETY: the call takes a plain number.
    let path = unsafe { libc::getauxval(libc::AT_EXECFN) } as *const libc::c_char;
    if path.is_null() {
        return None;
    }
    // SAFETY: it points to a string that lives as long as the process.
    let path = unsafe { CStr::from_ptr(path) };
    Some(PathBuf::from(OsStr::from_bytes(path.to_bytes())))
}

fn case_folder_of(link: &Path) -> Option<&Path> {
    let folder = link.parent()?.parent()?;
    folder.join(MANIFEST).exists().then_some(folder)
}

fn act_as_tool(case_folder: &Path, tool: &str) -> ExitCode {
    // SAFETY: this is the start of `main`, so there is no other thread.
    let caller = unsafe { script::set_up_if_no_shell() };
    match step::run(case_folder, tool, caller) {
        Ok(Some(Exit::Code(code))) => ExitCode::from(code as u8),
        Ok(Some(Exit::Signal(signal))) => match caller {
            Caller::Script => die_by(signal),
            Caller::Executor => shell_status_for(signal),
        },
        Ok(None) => ExitCode::from(TRAMPOLINE_FAILED),
        Err(error) => {
            let message = format!("{tool}: {error:#}");
            write_trampoline_error(case_folder, &message);
            write_error_line(&format!("samebits: {message}"));
            ExitCode::from(TRAMPOLINE_FAILED)
        }
    }
}

fn die_by(signal: i32) -> ExitCode {
    // SAFETY: no other thread is left, and the default action runs no code of ours.
    unsafe {
        libc::signal(signal, libc::SIG_DFL);
        libc::raise(signal);
    }
    shell_status_for(signal)
}

/// The status with which a shell exits when its last command dies of `signal`.
fn shell_status_for(signal: i32) -> ExitCode {
    ExitCode::from(128u8.wrapping_add(signal as u8))
}

/// A test that copies a tool, or links to it, gets samebits under another name. samebits's own
/// usage error would then satisfy `not`, so the case is made an error.
fn refuse_copied_tool(link: &Path) -> Option<ExitCode> {
    let name = link.file_name()?.to_string_lossy();
    let case_folder = Path::new(WORK_FOLDER).join("..");
    if name.starts_with("samebits") || !case_folder.join(MANIFEST).exists() {
        return None;
    }
    let message = format!(
        "`{name}` is a copy of a tool or a link to one; a tool starts only by its name under `tools:`"
    );
    write_trampoline_error(&case_folder, &message);
    Some(ExitCode::from(TRAMPOLINE_FAILED))
}

/// Answers "unknown" for every address. LLVM then prints each frame's module and offset, which the
/// host can resolve later. Without any symbolizer it prints bare addresses, which nobody can.
fn act_as_symbolizer() -> ExitCode {
    let addresses = std::io::stdin().lines().map_while(Result::ok).count();
    let _ = std::io::stdout().write_all("??\n??:0:0\n\n".repeat(addresses).as_bytes());
    ExitCode::SUCCESS
}
