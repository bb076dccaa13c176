//! A helper process that ends samebits's children and removes its scratch folders if samebits itself is killed.
//!
//! It reads what to watch from a pipe. The pipe closes however samebits dies, even by SIGKILL.

use std::collections::HashSet;
use std::io::{BufRead, Write};
use std::os::unix::process::CommandExt;
use std::path::PathBuf;
use std::process::{ChildStdin, Command, ExitCode, Stdio};
use std::sync::{LazyLock, Mutex, PoisonError};

use nix::unistd::Pid;
use serde::{Deserialize, Serialize};

use super::descendants::{end_groups, end_strays};
use super::files::remove_tree;
use super::process::GRACE;

const NAME: &str = "samebits-reaper";

static PIPE: LazyLock<Option<Mutex<ChildStdin>>> = LazyLock::new(|| {
    let mut reaper = Command::new(std::env::current_exe().ok()?);
    reaper
        .arg0(NAME)
        .process_group(0)
        .stdin(Stdio::piped())
        .stdout(Stdio::null())
        .stderr(Stdio::null());
    reaper.spawn().ok()?.stdin.map(Mutex::new)
});

#[derive(PartialEq, Eq, Hash, Serialize, Deserialize)]
pub enum Charge {
    Group(i32),
    /// With whatever was started in it.
    Scratch(PathBuf),
}

/// While this lives, its charge goes with samebits.
pub struct Watch(Charge);

pub fn watch(charge: Charge) -> Watch {
    send(true, &charge);
    Watch(charge)
}

impl Drop for Watch {
    fn drop(&mut self) {
        send(false, &self.0);
    }
}

fn send(is_watched: bool, charge: &Charge) {
    if let (Some(pipe), Ok(line)) = (PIPE.as_ref(), serde_json::to_string(&(is_watched, charge))) {
        let _ = pipe
            .lock()
            .unwrap_or_else(PoisonError::into_inner)
            .write_all((line + "\n").as_bytes());
    }
}

pub fn run_if_invoked() -> Option<ExitCode> {
    std::env::args_os().next().filter(|name| name == NAME)?;
    let mut charges = HashSet::new();
    for line in std::io::stdin().lock().lines().map_while(Result::ok) {
        match serde_json::from_str::<(bool, Charge)>(&line) {
            Ok((true, charge)) => charges.insert(charge),
            Ok((false, charge)) => charges.remove(&charge),
            Err(_) => false,
        };
    }
    let (mut groups, mut folders) = (Vec::new(), Vec::new());
    for charge in charges {
        match charge {
            Charge::Group(group) => groups.extend((group > 1).then(|| Pid::from_raw(group))),
            Charge::Scratch(folder) => folders.push(folder),
        }
    }
    if !groups.is_empty() {
        end_groups(&groups, GRACE);
    }
    for folder in folders {
        end_strays(|path| path.starts_with(&folder));
        let _ = remove_tree(&folder);
    }
    Some(ExitCode::SUCCESS)
}
