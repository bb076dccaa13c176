//! Measures a command's time, and the memory of all its processes together.

use std::fs::{self, DirEntry};
use std::process::{Command, Stdio};
use std::sync::mpsc::{self, Receiver, RecvTimeoutError};
use std::thread;
use std::time::{Duration, Instant};

use anyhow::Result;

const SAMPLE_INTERVAL: Duration = Duration::from_secs(1);

#[derive(Clone, Copy)]
pub enum Memory {
    Sampled,
    Ignored,
}

pub struct Measured {
    pub seconds: f64,
    /// The largest sample, or 0 if none was taken.
    pub peak_bytes: u64,
    pub stdout: Vec<u8>,
    pub stderr: String,
}

pub fn timed(command: &mut Command, memory: Memory) -> Result<Measured> {
    let started = Instant::now();
    let child = command
        .stdout(Stdio::piped())
        .stderr(Stdio::piped())
        .spawn()?;
    let pid = child.id().to_string();
    // Nothing is sent. Dropping the sender stops the sampler at once.
    let (keep_sampling, stop) = mpsc::channel();
    let sampler = thread::spawn(move || match memory {
        Memory::Sampled => sample_peak(&pid, &stop),
        Memory::Ignored => 0,
    });
    let output = child.wait_with_output()?;
    let seconds = started.elapsed().as_secs_f64();
    drop(keep_sampling);
    Ok(Measured {
        seconds,
        peak_bytes: sampler.join().unwrap_or(0),
        stdout: output.stdout,
        stderr: String::from_utf8(output.stderr)?,
    })
}

fn sample_peak(pid: &str, stop: &Receiver<()>) -> u64 {
    let mut peak = 0;
    while stop.recv_timeout(SAMPLE_INTERVAL) == Err(RecvTimeoutError::Timeout) {
        peak = peak.max(process_tree_bytes(pid));
    }
    peak
}

/// The memory of a process and its descendants. One that ends while it is read counts as 0.
fn process_tree_bytes(pid: &str) -> u64 {
    let mut bytes = proportional_set_bytes(pid).unwrap_or(0) + memfd_bytes(pid);
    for child in children(pid) {
        bytes += process_tree_bytes(&child);
    }
    bytes
}

/// Resident memory, with each shared page divided among the processes that share it.
fn proportional_set_bytes(pid: &str) -> Option<u64> {
    let rollup = fs::read_to_string(format!("/proc/{pid}/smaps_rollup")).ok()?;
    let field = rollup.lines().find_map(|line| line.strip_prefix("Pss:"))?;
    let kilobytes: u64 = field.split_whitespace().next()?.parse().ok()?;
    Some(kilobytes * 1024)
}

/// The size of the open files that exist only in memory.
fn memfd_bytes(pid: &str) -> u64 {
    let mut bytes = 0;
    for descriptor in proc_entries(pid, "fd") {
        if let Ok(name) = fs::read_link(descriptor.path())
            && name.to_string_lossy().starts_with("/memfd:")
            && let Ok(metadata) = fs::metadata(descriptor.path())
        {
            bytes += metadata.len();
        }
    }
    bytes
}

/// The kernel lists children under the thread that started them.
fn children(pid: &str) -> Vec<String> {
    let mut children = Vec::new();
    for task in proc_entries(pid, "task") {
        if let Ok(list) = fs::read_to_string(task.path().join("children")) {
            children.extend(list.split_whitespace().map(str::to_owned));
        }
    }
    children
}

fn proc_entries(pid: &str, folder: &str) -> Vec<DirEntry> {
    match fs::read_dir(format!("/proc/{pid}/{folder}")) {
        Ok(entries) => entries.flatten().collect(),
        Err(_) => Vec::new(),
    }
}
