//! How fast `samebits explain` reads a 500 MB log, and in how much memory, against `grep` on the same file.

use std::fs::File;
use std::io::{BufWriter, Write};
use std::path::Path;
use std::process::{Command, Stdio};
use std::time::Instant;

use anyhow::{Result, ensure};
use nix::sys::resource::{UsageWho, getrusage};

const LOG_BYTES: usize = 500_000_000;
const ROUNDS: usize = 3;
/// The log's last line. The report must name it, which shows that the whole log was read.
const NEEDLE: &str = "/usr/bin/ld: cannot find -lneedle: No such file or directory\n";

#[derive(Clone, Copy, PartialEq)]
enum Encoding {
    Utf8,
    Utf16,
}

impl Encoding {
    fn encode(self, text: &str) -> Vec<u8> {
        match self {
            Self::Utf8 => text.as_bytes().to_vec(),
            Self::Utf16 => text.encode_utf16().flat_map(u16::to_le_bytes).collect(),
        }
    }
}

/// One entry of a CI job's log: a configure check, Ninja's progress, a command line, a warning with
/// its source, or a result of lit.
fn ci_job_entry(number: usize) -> String {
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
    let test = format!("Acme :: Dialect/case{number}.mlir");
    let stars = "*".repeat(20);
    format!(
        "FAIL: {test} ({number} of 9000000)\n{stars} TEST '{test}' FAILED {stars}\nExit Code: 2\n\nCommand Output (stderr):\n--\n\
         RUN: at line 1: acme-opt case{number}.mlir | FileCheck case{number}.mlir\n\
         case{number}.mlir:3:8: error: 'acme.fifo' op needs a depth\nFileCheck error: '<stdin>' is empty.\n--\n\n{stars}\n"
    )
}

/// A line that a rule matches. A log of only these is the worst case.
fn error_entry(number: usize) -> String {
    format!(
        "/src/lib/Pass{number}.cpp:2:10: fatal error: acme/Ops{}.h.inc: No such file or directory\n",
        number % 50
    )
}

/// Writes entries, numbered from 0, until the log is full.
fn write_log(path: &Path, entry: fn(usize) -> String, encoding: Encoding) -> Result<()> {
    let mut file = BufWriter::new(File::create(path)?);
    if encoding == Encoding::Utf16 {
        let byte_order_mark = "\u{feff}";
        file.write_all(&encoding.encode(byte_order_mark))?;
    }
    let mut written = 0;
    let mut number = 0;
    while written < LOG_BYTES {
        let bytes = encoding.encode(&entry(number));
        file.write_all(&bytes)?;
        written += bytes.len();
        number += 1;
    }
    file.write_all(&encoding.encode(NEEDLE))?;
    Ok(file.flush()?)
}

/// The seconds that `command` takes, and what it prints.
fn timed(command: &mut Command) -> Result<(f64, String)> {
    let started = Instant::now();
    let output = command.stderr(Stdio::inherit()).output()?;
    let seconds = started.elapsed().as_secs_f64();
    Ok((seconds, String::from_utf8(output.stdout)?))
}

/// The seconds that each program took on the same log, one just after the other.
struct Round {
    grep: f64,
    explain: f64,
}

fn time_round(log: &Path) -> Result<Round> {
    let (grep, _) = timed(
        Command::new("grep")
            .args(["-aciE", "not found|error:"])
            .arg(log)
            .env("LC_ALL", "C"),
    )?;
    let (explain, report) = timed(
        Command::new(env!("CARGO_BIN_EXE_samebits"))
            .arg("explain")
            .arg(log),
    )?;
    ensure!(
        report.contains("libneedle"),
        "the log's last line was not found"
    );
    Ok(Round { grep, explain })
}

/// Prints the figures of the round in which `samebits explain` took its median time.
fn measure(title: &str, log: &Path) -> Result<()> {
    let mut rounds = Vec::new();
    for _ in 0..ROUNDS {
        rounds.push(time_round(log)?);
    }
    rounds.sort_by(|a, b| a.explain.total_cmp(&b.explain));
    let median = &rounds[ROUNDS / 2];
    println!(
        "{title:20} {:4.0} MB/s, {:4.1} times grep's time",
        LOG_BYTES as f64 / 1e6 / median.explain,
        median.explain / median.grep
    );
    Ok(())
}

fn main() -> Result<()> {
    let folder = tempfile::tempdir()?;
    let log = folder.path().join("log");

    write_log(&log, ci_job_entry, Encoding::Utf8)?;
    measure("a CI job", &log)?;

    write_log(&log, ci_job_entry, Encoding::Utf16)?;
    measure("the same in UTF-16", &log)?;

    write_log(&log, error_entry, Encoding::Utf8)?;
    measure("only errors", &log)?;

    println!(
        "peak memory of any run: {} MB",
        getrusage(UsageWho::RUSAGE_CHILDREN)?.max_rss() / 1000
    );
    Ok(())
}
