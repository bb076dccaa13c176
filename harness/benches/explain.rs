//! How fast `samebits explain` reads a 500 MB log, and in how much memory, against `grep` on the same file.

use std::fs::File;
use std::io::{BufWriter, Write};
use std::path::Path;
use std::process::{Command, Stdio};
use std::time::Instant;

use anyhow::{Result, ensure};
use nix::sys::resource::{UsageWho, getrusage};

const SIZE: usize = 500_000_000;
const ROUNDS: usize = 3;
const NEEDLE: &str = "/usr/bin/ld: cannot find -lneedle: No such file or directory\n";

/// A CI job: configure checks, Ninja's progress, command lines, warnings with their source, and lit.
fn job(number: usize) -> String {
    let stamp = format!(
        "2026-03-02T09:{:02}:{:02}.{:07}Z",
        number / 60 % 60,
        number % 60,
        number % 9_999_991
    );
    let lines = match number % 100 {
        0..10 => format!(
            "-- Looking for sys/probe{number}.h\n-- Looking for sys/probe{number}.h - not found"
        ),
        10..50 => {
            format!(
                "[{number}/9000000] Building CXX object lib/Dialect/CMakeFiles/obj.Acme.dir/Pass{number}.cpp.o"
            )
        }
        50..60 => format!(
            "/usr/bin/c++ -DGTEST_HAS_RTTI=0 -I/src/include -I/b/include -fPIC -Wall -Werror=date-time -O3 -std=c++17 -MD -MT Pass{number}.cpp.o -c /src/lib/Pass{number}.cpp"
        ),
        60..70 => format!(
            "\x1b[1m/src/lib/Pass{number}.cpp:41:9: \x1b[35mwarning: \x1b[0munused variable 'error' [-Wunused]\n   41 |   auto error = op.verify();\n      |        ^~~~~"
        ),
        70..99 => format!("PASS: Acme :: Dialect/case{number}.mlir ({number} of 9000000)"),
        _ => failed_test(number),
    };
    lines
        .lines()
        .map(|line| format!("{stamp} {line}\n"))
        .collect()
}

fn failed_test(number: usize) -> String {
    let (test, rule) = (format!("Acme :: Dialect/case{number}.mlir"), "*".repeat(20));
    format!(
        "FAIL: {test} ({number} of 9000000)\n{rule} TEST '{test}' FAILED {rule}\nExit Code: 2\n\nCommand Output (stderr):\n--\n\
         RUN: at line 1: acme-opt case{number}.mlir | FileCheck case{number}.mlir\n\
         case{number}.mlir:3:8: error: 'acme.fifo' op needs a depth\nFileCheck error: '<stdin>' is empty.\n--\n\n{rule}\n"
    )
}

/// Every line is one that a rule matches.
fn complaint(number: usize) -> String {
    format!(
        "/src/lib/Pass{number}.cpp:2:10: fatal error: acme/Ops{}.h.inc: No such file or directory\n",
        number % 50
    )
}

fn write(path: &Path, piece: fn(usize) -> String, is_utf16: bool) -> Result<()> {
    let mut file = BufWriter::new(File::create(path)?);
    let encode = |text: &str| {
        if is_utf16 {
            text.encode_utf16().flat_map(u16::to_le_bytes).collect()
        } else {
            text.as_bytes().to_vec()
        }
    };
    if is_utf16 {
        file.write_all(&encode("\u{feff}"))?;
    }
    let (mut written, mut pieces) = (0, (0..).map(piece));
    while let Some(bytes) = pieces
        .next()
        .filter(|_| written < SIZE)
        .map(|text| encode(&text))
    {
        written += bytes.len();
        file.write_all(&bytes)?;
    }
    file.write_all(&encode(NEEDLE))?;
    Ok(file.flush()?)
}

fn timed(command: &mut Command) -> Result<(f64, String)> {
    let started = Instant::now();
    let output = command.stderr(Stdio::inherit()).output()?;
    Ok((
        started.elapsed().as_secs_f64(),
        String::from_utf8(output.stdout)?,
    ))
}

fn main() -> Result<()> {
    let folder = tempfile::tempdir()?;
    let log = folder.path().join("log");
    for (name, piece, is_utf16) in [
        ("a CI job", job as fn(usize) -> String, false),
        ("the same in UTF-16", job, true),
        ("only errors", complaint, false),
    ] {
        write(&log, piece, is_utf16)?;
        let mut rounds = Vec::new();
        for _ in 0..ROUNDS {
            let (grep, _) = timed(
                Command::new("grep")
                    .args(["-aciE", "not found|error:"])
                    .arg(&log)
                    .env("LC_ALL", "C"),
            )?;
            let (seconds, report) = timed(
                Command::new(env!("CARGO_BIN_EXE_samebits"))
                    .arg("explain")
                    .arg(&log),
            )?;
            ensure!(
                report.contains("libneedle"),
                "the log's last line was not found"
            );
            rounds.push((seconds, seconds / grep));
        }
        rounds.sort_by(|a, b| a.0.total_cmp(&b.0));
        let (seconds, ratio) = rounds[ROUNDS / 2];
        println!(
            "{name:20} {:4.0} MB/s, {ratio:4.1} times grep's time",
            SIZE as f64 / 1e6 / seconds
        );
    }
    println!(
        "peak memory of any run: {} MB",
        getrusage(UsageWho::RUSAGE_CHILDREN)?.max_rss() / 1000
    );
    Ok(())
}
