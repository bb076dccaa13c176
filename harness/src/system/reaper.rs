//! A helper process that ends samebits's children if samebits itself is killed.
//!
//! It reads process groups from a pipe. The pipe closes however samebits dies, even by SIGKILL.

use std::collections::HashSet;
use std::io::{BufRead, Write};
use std::os::unix::process::CommandExt;
use std::process::{ChildStdin, Command, ExitCode, Stdio};
use std::sync::LazyLock;

use nix::sys::signal::{Signal, killpg};
use nix::unistd::Pid;

const NAME: &str = "samebits-reaper";

static PIPE: LazyLock<Option<ChildStdin>> = LazyLock::new(|| {
    let mut reaper = Command::new(std::env::current_exe().ok()?);
    reaper.arg0(NAME).process_group(0).stdin(Stdio::piped()).stdout(Stdio::null()).stderr(Stdio::null());
    reaper.spawn().ok()?.stdin
});

/// While this lives, the group dies with samebits.
pub struct Watch(Pid);

pub fn watch(group: Pid) -> Watch {
    send(group.as_raw());
    Watch(group)
}

impl Drop for Watch {
    fn drop(&mut self) {
        send(-self.0.as_raw());
    }
}

/// A positive number adds a group and its negative removes it. Short pipe writes are atomic.
fn send(message: i32) {
    if let Some(mut pipe) = PIPE.as_ref() {
        let _ = pipe.write_all(format!("{message}\n").as_bytes());
    }
}

pub fn run_if_invoked() -> Option<ExitCode> {
    std::env::args_os().next().filter(|name| name == NAME)?;
    let mut groups = HashSet::new();
    for line in std::io::stdin().lock().lines().map_while(Result::ok) {
        match line.parse::<i32>() {
            Ok(group) if group > 1 => groups.insert(group),
            Ok(group) => groups.remove(&group.saturating_neg()),
            Err(_) => false,
        };
    }
    groups.retain(|group| killpg(Pid::from_raw(*group), Signal::SIGTERM).is_ok());
    if !groups.is_empty() {
        std::thread::sleep(super::process::GRACE);
    }
    for group in groups {
        let _ = killpg(Pid::from_raw(group), Signal::SIGKILL);
    }
    Some(ExitCode::SUCCESS)
}
