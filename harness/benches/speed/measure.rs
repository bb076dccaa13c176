//! A command's time, and the memory of all its processes together.

use std::fs;
use std::process::{Command, Stdio};
use std::sync::mpsc::{self, RecvTimeoutError};
use std::time::{Duration, Instant};

use anyhow::Result;

const SAMPLED_EVERY: Duration = Duration::from_secs(1);

pub struct Measured {
    pub seconds: f64,
    pub peak_bytes: u64,
    pub stdout: Vec<u8>,
    pub stderr: String,
}

pub fn timed(command: &mut Command, samples_memory: bool) -> Result<Measured> {
    let started = Instant::now();
    let child = command
        .stdout(Stdio::piped())
        .stderr(Stdio::piped())
        .spawn()?;
    let (id, (running, ended)) = (child.id().to_string(), mpsc::channel::<()>());
    let sampler = std::thread::spawn(move || {
        let ticks = std::iter::repeat_with(|| ended.recv_timeout(SAMPLED_EVERY));
        ticks
            .take_while(|tick| samples_memory && *tick == Err(RecvTimeoutError::Timeout))
            .map(|_| memory(&id))
            .max()
    });
    let output = child.wait_with_output()?;
    let seconds = started.elapsed().as_secs_f64();
    drop(running);
    let (peak_bytes, stderr) = (
        sampler.join().ok().flatten().unwrap_or(0),
        String::from_utf8(output.stderr)?,
    );
    Ok(Measured {
        seconds,
        peak_bytes,
        stdout: output.stdout,
        stderr,
    })
}

/// Of `process` and its descendants: proportional set sizes, and files that exist only in memory.
fn memory(process: &str) -> u64 {
    let entries = |folder| {
        fs::read_dir(format!("/proc/{process}/{folder}"))
            .into_iter()
            .flatten()
            .flatten()
    };
    let rollup = fs::read_to_string(format!("/proc/{process}/smaps_rollup")).unwrap_or_default();
    let kilobytes = rollup.lines().find_map(|line| {
        line.strip_prefix("Pss:")?
            .split_whitespace()
            .next()?
            .parse()
            .ok()
    });
    let files = entries("fd")
        .filter(|file| {
            fs::read_link(file.path())
                .is_ok_and(|name| name.to_string_lossy().starts_with("/memfd:"))
        })
        .filter_map(|file| Some(fs::metadata(file.path()).ok()?.len()));
    let children: String = entries("task")
        .filter_map(|task| fs::read_to_string(task.path().join("children")).ok())
        .collect();
    kilobytes.unwrap_or(0u64) * 1024
        + files.sum::<u64>()
        + children.split_whitespace().map(memory).sum::<u64>()
}

pub fn median(values: impl Iterator<Item = f64>) -> f64 {
    let mut values: Vec<f64> = values.collect();
    values.sort_by(f64::total_cmp);
    values[values.len() / 2]
}
