//! A history of 500 runs of 5,000 cases on three targets: recording, every kind of page, and the export.
//!
//! The runs are made up from one real case's record. An argument sets another number of runs.

use std::fs;
use std::io::{BufRead, BufReader};
use std::path::Path;
use std::process::{Command, Stdio};
use std::time::Instant;

use anyhow::{Context, Result, ensure};
use serde_json::{Value, json};
use sha2::{Digest, Sha256};

const CASES: usize = 5_000;
const TARGETS: [&str; 3] = ["x86_64", "aarch64", "s390x"];
/// An output changes once in so many runs.
const LIFETIME: usize = 100;

fn samebits(folder: &Path, args: &[&str]) -> Result<(f64, String)> {
    let mut command = Command::new(env!("CARGO_BIN_EXE_samebits"));
    command
        .args(args)
        .current_dir(folder)
        .env("SAMEBITS_CACHE", folder.join("cache"));
    let started = Instant::now();
    let output = command.output()?;
    ensure!(
        output.status.code() != Some(2),
        "{}",
        String::from_utf8_lossy(&output.stderr)
    );
    Ok((
        started.elapsed().as_secs_f64(),
        String::from_utf8(output.stdout)?,
    ))
}

/// A function of 60 ops, about 2.5 kB, with its first two in either order.
fn output(case: usize, version: usize, is_swapped: bool) -> String {
    let mut constants =
        [0, 1].map(|number| format!("  %c{number} = arith.constant {} : i32\n", version + number));
    constants.rotate_left(usize::from(is_swapped));
    let ops = (1..59).map(|op| {
        format!(
            "  %{op} = arith.{} %{}, %c{} : i32\n",
            ["addi", "muli", "xori"][(case + op * op) % 3],
            op - 1,
            op % 2
        )
    });
    format!(
        "func.func @kernel{case}(%0: i32) -> i32 {{\n{}{}  return %58 : i32\n}}\n",
        constants.concat(),
        ops.collect::<String>()
    )
}

/// In every run, 50 cases differ on s390x for 25 runs on end, and 10 more with an output of their own.
fn write_run(folder: &Path, template: &Value, number: usize) -> Result<()> {
    let outcome = template["cases"][0]["outcomes"][TARGETS[0]].to_string();
    let (hash, mut cases) = (
        template["cases"][0]["outcomes"][TARGETS[0]]["sha256"]
            .as_str()
            .context("no hash")?,
        Vec::new(),
    );
    for case in 0..CASES {
        let version = if case < 10 {
            number
        } else {
            (number + case) / LIFETIME
        };
        let differs = case < 10 || (case + (number + case / 100) / 25).is_multiple_of(100);
        let file = format!("test/Dialect/Group{}/kernel-{case}.mlir", case % 40);
        let on = |is_swapped| -> Result<String> {
            let text = output(case, version, is_swapped);
            let own = hex::encode(Sha256::digest(&text));
            if !folder.join("objects").join(&own).exists() {
                fs::write(folder.join("objects").join(&own), text)?;
            }
            let time = format!(
                "\"milliseconds\":{}",
                20 + (case * 7919 + number * 31) % 900
            );
            Ok(outcome
                .replace(hash, &own)
                .replace("in.mlir", &file)
                .replace("\"milliseconds\":0", &time))
        };
        let usual = on(false)?;
        let last = if differs { on(true)? } else { usual.clone() };
        let outcomes = format!(r#"{{"x86_64":{usual},"aarch64":{usual},"s390x":{last}}}"#);
        cases.push(format!(
            r#"{{"id":"lower::{file}","file":"{file}","is_pipeline":true,"timeout_seconds":300,"outcomes":{outcomes}}}"#
        ));
    }
    let mut run = template.clone();
    let target = |name| json!({ "name": name, "processor": name, "big_endian": name == "s390x", "emulated": true, "packages": {} });
    (run["targets"], run["selection"]["targets"], run["cases"]) =
        (TARGETS.map(target).into(), json!(TARGETS), "CASES".into());
    run["started"] = jiff::Timestamp::from_second(1_780_000_000 + 3600 * i64::try_from(number)?)?
        .to_string()
        .into();
    run["commit"] = hex::encode(Sha256::digest(number.to_string()))[..40].into();
    run["origin"] = json!({ "branch": "main", "subject": format!("Change number {number}") });
    Ok(fs::write(
        folder.join("run.json"),
        run.to_string()
            .replace("\"CASES\"", &format!("[{}]", cases.join(","))),
    )?)
}

fn size_of(folder: &Path) -> u64 {
    walkdir::WalkDir::new(folder)
        .into_iter()
        .flatten()
        .filter_map(|entry| entry.metadata().ok())
        .filter(|file| file.is_file())
        .map(|file| file.len())
        .sum()
}

fn median(mut values: Vec<f64>) -> f64 {
    values.sort_by(f64::total_cmp);
    values[values.len() / 2]
}

/// Every tab, and 100 runs and cases from all over the history, each fetched once from a fresh server.
fn time_pages(folder: &Path, judging: f64) -> Result<()> {
    let mut command = Command::new(env!("CARGO_BIN_EXE_samebits"));
    let mut server = command
        .args(["dashboard", "--port", "0", "--history", "history"])
        .current_dir(folder)
        .stdout(Stdio::piped())
        .stderr(Stdio::null())
        .spawn()?;
    let address = BufReader::new(server.stdout.take().context("no pipe")?)
        .lines()
        .next()
        .context("no address")??;
    let names: Vec<String> = fs::read_dir(folder.join("site"))?
        .flatten()
        .filter_map(|entry| entry.file_name().into_string().ok())
        .collect();
    let agent: ureq::Agent = ureq::Agent::config_builder().proxy(None).build().into();
    let fetch = |name: &String| -> Result<f64> {
        let started = Instant::now();
        agent
            .get(format!("{address}{name}"))
            .call()?
            .body_mut()
            .read_to_string()?;
        Ok(started.elapsed().as_secs_f64())
    };
    let timed = || -> Result<()> {
        for kind in [
            "index", "runs-", "flaky-", "known-", "slowest-", "run-", "case-", "cases.js",
        ] {
            let times = names
                .iter()
                .filter(|name| name.starts_with(kind))
                .take(100)
                .map(fetch)
                .collect::<Result<Vec<_>>>()?;
            let slowest = times.iter().copied().fold(0.0, f64::max);
            println!(
                "page {kind:9} median {:3.0} ms, slowest {:3.0} ms, {:.2} times a report",
                median(times) * 1e3,
                slowest * 1e3,
                slowest / judging
            );
        }
        // The server reads the index again.
        write_run(
            &folder.join("run"),
            &serde_json::from_slice(&fs::read(folder.join("template.json"))?)?,
            100_000,
        )?;
        samebits(
            folder,
            &["history", "import", "run", "--history", "history"],
        )?;
        println!(
            "the overview just after a new run: {:.0} ms",
            fetch(&"index.html".to_owned())? * 1e3
        );
        Ok(())
    };
    let result = timed();
    server.kill().and_then(|()| server.wait())?;
    result
}

fn main() -> Result<()> {
    let runs: usize = std::env::args()
        .find_map(|arg| arg.parse().ok())
        .unwrap_or(500);
    let temporary = tempfile::tempdir()?;
    let folder = temporary.path();
    let config = "version: 1\ntargets: [x86_64]\ntools: { cat: /bin/cat }\npipelines: { p: { run: 'cat {input}', corpus: [in.mlir] } }";
    fs::write(folder.join("samebits.yaml"), config)
        .and(fs::write(folder.join("in.mlir"), "module {}\n"))?;
    samebits(folder, &["run", "--out", "run"])?;
    let mut template: Value = serde_json::from_slice(&fs::read(folder.join("run/run.json"))?)?;
    template["cases"][0]["outcomes"][TARGETS[0]]["milliseconds"] = 0.into();
    template
        .as_object_mut()
        .and_then(|fields| fields.remove("checksum"));
    fs::write(folder.join("template.json"), template.to_string())?;

    // The last few also remove the oldest.
    let (mut times, keep) = (Vec::new(), runs.to_string());
    for number in 0..runs + 10 {
        write_run(&folder.join("run"), &template, number)?;
        times.push(
            samebits(
                folder,
                &[
                    "history",
                    "import",
                    "run",
                    "--history",
                    "history",
                    "--keep",
                    &keep,
                ],
            )?
            .0,
        );
    }
    let judging = median(
        (0..5)
            .map(|_| Ok(samebits(folder, &["report", "run"])?.0))
            .collect::<Result<_>>()?,
    );
    let (first, slowest, full) = (
        times[0],
        times.iter().copied().fold(0.0, f64::max),
        median(times.split_off(runs)),
    );
    println!("a report of one run: {judging:.2} s");
    println!(
        "recording: the first {first:.2} s, the slowest {slowest:.2} s; when full {full:.2} s, {:.1} times a report",
        full / judging
    );
    println!(
        "the history: {} MB",
        size_of(&folder.join("history")) / 1_000_000
    );
    println!(
        "making the index again: {:.1} s",
        samebits(folder, &["history", "reindex", "--history", "history"])?.0
    );
    let (seconds, said) = samebits(
        folder,
        &["dashboard", "--history", "history", "--export", "site"],
    )?;
    println!(
        "the export: {} MB in {seconds:.0} s. {}",
        size_of(&folder.join("site")) / 1_000_000,
        said.trim()
    );
    time_pages(folder, judging)
}
