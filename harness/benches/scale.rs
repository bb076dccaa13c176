//! How a run's time and memory grow with ten times the cases, and with ten times the output.

use std::fmt::Write;
use std::fs::{self, File};
use std::path::Path;
use std::process::{Command, Stdio};
use std::time::Instant;

use anyhow::{Result, ensure};
use nix::libc;
use serde_json::Value;

/// Two targets that both run natively, so that the time is samebits's and not QEMU's.
const START: &str =
    "version: 1\ntargets: [x86_64, { name: other, from: x86_64 }]\ntools: { cat: /bin/cat }\n";
const CASES: [usize; 2] = [5_000, 50_000];
const MEGABYTES: [usize; 2] = [20, 200];

/// Runs the project in `folder`, and returns the seconds, the megabytes of its largest process, and the report.
fn run(folder: &Path) -> Result<(f64, f64, Value)> {
    let mut command = Command::new(env!("CARGO_BIN_EXE_samebits"));
    command
        .args(["run", "--json", "--repeat", "1"])
        .current_dir(folder)
        .env("SAMEBITS_CACHE", folder.join("cache"));
    let started = Instant::now();
    let id = command
        .stdout(File::create(folder.join("report"))?)
        .stderr(Stdio::null())
        .spawn()?
        .id()
        .cast_signed();
    // SAFETY: zeros are a valid `rusage`, which the call fills in.
    let mut usage: libc::rusage = unsafe { std::mem::zeroed() };
    ensure!(unsafe { libc::wait4(id, std::ptr::null_mut(), 0, &raw mut usage) } == id);
    let seconds = started.elapsed().as_secs_f64();
    Ok((
        seconds,
        usage.ru_maxrss as f64 / 1e3,
        serde_json::from_slice(&fs::read(folder.join("report"))?)?,
    ))
}

/// With `is_swapped`, its first two ops have changed places.
fn function(name: usize, ops: usize, is_swapped: bool, text: &mut String) -> Result<()> {
    let [first, second] = if is_swapped { [1, 0] } else { [0, 1] };
    writeln!(text, "func.func @f{name}() -> i32 {{")?;
    writeln!(
        text,
        "  %0 = arith.constant {first} : i32\n  %1 = arith.constant {second} : i32"
    )?;
    writeln!(text, "  %2 = arith.subi %{first}, %{second} : i32")?;
    (3..ops).try_for_each(|op| {
        writeln!(
            text,
            "  %{op} = arith.muli %{0}, %{0} overflow<nsw> : i32",
            op - 1
        )
    })?;
    Ok(writeln!(text, "  return %{} : i32\n}}", ops - 1)?)
}

/// One case in a hundred differs.
fn many_cases(folder: &Path, cases: usize) -> Result<usize> {
    for case in 0..cases {
        let mut texts = [String::new(), String::new()];
        function(case, 40, false, &mut texts[0]).and(function(case, 40, true, &mut texts[1]))?;
        fs::write(folder.join(format!("{case}.mlir")), &texts[0])?;
        if case.is_multiple_of(100) {
            fs::write(folder.join(format!("{case}.mlir.other")), &texts[1])?;
        }
    }
    let command = format!(
        "f={}/{{input}}; cat $([ -e $f.{{target}} ] && echo $f.{{target}} || echo $f)",
        folder.display()
    );
    let pipeline = format!("pipelines: {{ p: {{ run: '{command}', corpus: ['*.mlir'] }} }}");
    fs::write(folder.join("samebits.yaml"), format!("{START}{pipeline}"))?;
    Ok(cases / 100)
}

/// One case, which differs in every function if `differs`.
fn large_output(folder: &Path, megabytes: usize, differs: bool) -> Result<usize> {
    for (target, is_swapped) in [("x86_64", false), ("other", differs)] {
        let (mut file, mut written) = (File::create(folder.join(target))?, 0);
        for name in 0.. {
            let mut text = String::new();
            function(name, 1000, is_swapped, &mut text)?;
            std::io::Write::write_all(&mut file, text.as_bytes())?;
            written += text.len();
            if written >= megabytes * 1_000_000 {
                break;
            }
        }
    }
    let pipeline = format!(
        "pipelines: {{ p: {{ run: 'cat {}/{{target}}', corpus: [samebits.yaml] }} }}",
        folder.display()
    );
    fs::write(folder.join("samebits.yaml"), format!("{START}{pipeline}"))?;
    Ok(differs.into())
}

/// `make` fills a folder, and says how many cases have to differ.
fn grow(what: &str, sizes: [usize; 2], make: impl Fn(&Path, usize) -> Result<usize>) -> Result<()> {
    let mut figures = Vec::new();
    for size in sizes {
        let folder = tempfile::tempdir()?;
        let differing = make(folder.path(), size)?;
        let (seconds, megabytes, report) = run(folder.path())?;
        ensure!(
            report["summary"]["failing"] == differing && report["verdict"] != "incomplete",
            "{}",
            report["summary"]
        );
        let cases = report["cases"].as_array().into_iter().flatten();
        let kind = cases
            .filter_map(|case| case["findings"][0]["kind"].as_str())
            .next()
            .unwrap_or("no finding");
        println!("{size:>6} {what}: {seconds:6.1} s, {megabytes:5.0} MB, {kind}");
        figures.push((seconds, megabytes));
    }
    println!(
        "       {:.1} times the time, {:.1} times the memory",
        figures[1].0 / figures[0].0,
        figures[1].1 / figures[0].1
    );
    Ok(())
}

fn main() -> Result<()> {
    // First, while this process is small: a child's peak starts at its parent's.
    grow("MB that agree", MEGABYTES, |folder, size| {
        large_output(folder, size, false)
    })?;
    grow("MB that differ", MEGABYTES, |folder, size| {
        large_output(folder, size, true)
    })?;
    grow("cases", CASES, many_cases)
}
