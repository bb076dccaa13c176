//! How a run's time and memory grow with ten times the cases, and with ten times the output.

use std::fs::{self, File};
use std::io::Write;
use std::path::Path;
use std::process::{Command, Stdio};
use std::time::Instant;

use anyhow::{Result, ensure};
use nix::libc;
use serde_json::Value;

/// Two targets that both run natively, so that the time is samebits's and not QEMU's.
const CONFIG_START: &str =
    "version: 1\ntargets: [x86_64, { name: other, from: x86_64 }]\ntools: { cat: /bin/cat }\n";
const CASES: [usize; 2] = [5_000, 50_000];
const MEGABYTES: [usize; 2] = [20, 200];

/// The order of a function's first two ops, which are independent.
#[derive(Clone, Copy)]
enum OpOrder {
    Usual,
    Swapped,
}

struct Measurement {
    seconds: f64,
    /// The peak of the run's largest process.
    megabytes: f64,
    report: Value,
}

/// Runs the project in `folder`.
fn measure_run(folder: &Path) -> Result<Measurement> {
    let report_file = folder.join("report");
    let mut command = Command::new(env!("CARGO_BIN_EXE_samebits"));
    command
        .args(["run", "--json", "--repeat", "1"])
        .current_dir(folder)
        .env("SAMEBITS_CACHE", folder.join("cache"));
    let started = Instant::now();
    let child = command
        .stdout(File::create(&report_file)?)
        .stderr(Stdio::null())
        .spawn()?;
    let usage = wait_for_usage(child.id().cast_signed())?;
    Ok(Measurement {
        seconds: started.elapsed().as_secs_f64(),
        megabytes: usage.ru_maxrss as f64 / 1e3,
        report: serde_json::from_slice(&fs::read(report_file)?)?,
    })
}

/// Waits for a child. Unlike `Child::wait`, this tells what that one child used.
fn wait_for_usage(id: libc::pid_t) -> Result<libc::rusage> {
    // SAFETY: zeros are a valid `rusage`, which the call fills in.
    let mut usage: libc::rusage = unsafe { std::mem::zeroed() };
    ensure!(unsafe { libc::wait4(id, std::ptr::null_mut(), 0, &raw mut usage) } == id);
    Ok(usage)
}

/// A function of `ops` ops, whose name ends in `number`.
fn mlir_function(number: usize, ops: usize, order: OpOrder) -> String {
    let (first, second) = match order {
        OpOrder::Usual => (0, 1),
        OpOrder::Swapped => (1, 0),
    };
    let mut text = format!("func.func @f{number}() -> i32 {{\n");
    text += &format!("  %0 = arith.constant {first} : i32\n");
    text += &format!("  %1 = arith.constant {second} : i32\n");
    text += &format!("  %2 = arith.subi %{first}, %{second} : i32\n");
    for op in 3..ops {
        let previous = op - 1;
        text += &format!("  %{op} = arith.muli %{previous}, %{previous} overflow<nsw> : i32\n");
    }
    text + &format!("  return %{} : i32\n}}\n", ops - 1)
}

fn write_config(folder: &Path, command: &str, corpus: &str) -> Result<()> {
    let pipeline = format!("pipelines: {{ p: {{ run: '{command}', corpus: [{corpus}] }} }}");
    let config = format!("{CONFIG_START}{pipeline}");
    Ok(fs::write(folder.join("samebits.yaml"), config)?)
}

/// Writes a project of small cases, of which one in a hundred differs. Returns how many differ.
fn write_many_cases(folder: &Path, cases: usize) -> Result<usize> {
    for case in 0..cases {
        let usual = mlir_function(case, 40, OpOrder::Usual);
        fs::write(folder.join(format!("{case}.mlir")), usual)?;
        if case.is_multiple_of(100) {
            let swapped = mlir_function(case, 40, OpOrder::Swapped);
            fs::write(folder.join(format!("{case}.mlir.other")), swapped)?;
        }
    }
    // Prints the target's own copy of the input if there is one, or else the input.
    let command = format!(
        "f={}/{{input}}; cat $([ -e $f.{{target}} ] && echo $f.{{target}} || echo $f)",
        folder.display()
    );
    write_config(folder, &command, "'*.mlir'")?;
    Ok(cases / 100)
}

/// Writes a project of one case with a large output, in which every function has `other_order` on
/// the second target. Returns how many cases differ.
fn write_large_case(folder: &Path, megabytes: usize, other_order: OpOrder) -> Result<usize> {
    write_large_output(&folder.join("x86_64"), megabytes, OpOrder::Usual)?;
    write_large_output(&folder.join("other"), megabytes, other_order)?;
    let command = format!("cat {}/{{target}}", folder.display());
    write_config(folder, &command, "samebits.yaml")?;
    Ok(match other_order {
        OpOrder::Usual => 0,
        OpOrder::Swapped => 1,
    })
}

fn write_large_output(path: &Path, megabytes: usize, order: OpOrder) -> Result<()> {
    let mut file = File::create(path)?;
    let mut written = 0;
    let mut number = 0;
    while written < megabytes * 1_000_000 {
        let text = mlir_function(number, 1000, order);
        file.write_all(text.as_bytes())?;
        written += text.len();
        number += 1;
    }
    Ok(())
}

fn first_finding_kind(report: &Value) -> Option<&str> {
    let cases = report["cases"].as_array()?;
    cases
        .iter()
        .find_map(|case| case["findings"][0]["kind"].as_str())
}

/// Runs a new project of `size`, and prints its figures.
fn measure_size(
    unit: &str,
    size: usize,
    write_project: &impl Fn(&Path, usize) -> Result<usize>,
) -> Result<(f64, f64)> {
    let folder = tempfile::tempdir()?;
    let differing = write_project(folder.path(), size)?;
    let Measurement {
        seconds,
        megabytes,
        report,
    } = measure_run(folder.path())?;
    ensure!(
        report["summary"]["failing"] == differing && report["verdict"] != "incomplete",
        "{}",
        report["summary"]
    );
    let kind = first_finding_kind(&report).unwrap_or("no finding");
    println!("{size:>6} {unit}: {seconds:6.1} s, {megabytes:5.0} MB, {kind}");
    Ok((seconds, megabytes))
}

/// Prints the figures for both sizes, and their ratios. `write_project` fills a folder for one
/// size, and returns how many cases have to differ.
fn measure_growth(
    unit: &str,
    [small, large]: [usize; 2],
    write_project: impl Fn(&Path, usize) -> Result<usize>,
) -> Result<()> {
    let (seconds_before, small_peak) = measure_size(unit, small, &write_project)?;
    let (large_seconds, large_peak) = measure_size(unit, large, &write_project)?;
    // A shared machine's speed drifts during the long run. This peak is of no use: it starts at that
    // of this process, which has read the large report.
    let (seconds_after, _) = measure_size(unit, small, &write_project)?;
    println!(
        "       {:.2} times the time, {:.1} times the memory",
        large_seconds / f64::midpoint(seconds_before, seconds_after),
        large_peak / small_peak
    );
    Ok(())
}

fn main() -> Result<()> {
    // A child's peak memory starts at its parent's. So the large outputs come first, before the
    // report on many cases has made this process large.
    measure_growth("MB that agree", MEGABYTES, |folder, size| {
        write_large_case(folder, size, OpOrder::Usual)
    })?;
    measure_growth("MB that differ", MEGABYTES, |folder, size| {
        write_large_case(folder, size, OpOrder::Swapped)
    })?;
    measure_growth("cases", CASES, write_many_cases)
}
