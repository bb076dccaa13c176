//! The classifier on what upstream MLIR's tests print. `scripts/bench-upstream` fetches them.
//!
//! Each output is compared with a copy whose values are renumbered, which must be `rename`, and with
//! a copy in which one operand is another value, which must not be equivalent. The copies are made
//! with regular expressions, sharing nothing with the classifier.

use std::collections::{BTreeSet, HashMap};
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};

use anyhow::{Context, Result};
use regex::{Captures, Regex};

struct Patterns {
    /// A string, a comment or a value's name; only the last is captured.
    value: Regex,
    /// An op's results, or a block's label.
    definitions: Regex,
}

#[derive(Default)]
struct Tally {
    outputs: usize,
    renumbered: (usize, usize),
    rewired: (usize, usize),
}

/// The test's first `mlir-opt` command, up to its first pipe or redirection.
fn first_command(test: &str) -> Option<String> {
    let lines = test
        .lines()
        .filter_map(|line| Some(line.split_once("RUN:")?.1.trim()));
    let joined = lines.collect::<Vec<_>>().join("\n").replace("\\\n", " ");
    let command = joined
        .lines()
        .find(|line| line.starts_with("mlir-opt"))?
        .split('|')
        .next()?;
    Some(
        command
            .split(" 2>")
            .next()?
            .split(" >")
            .next()?
            .split(" -o ")
            .next()?
            .replace("%s", "\"$0\"")
            .replace("%S", ".")
            .replace("%p", "."),
    )
}

fn printed_ir(test: &Path, command: &str, flag: &str) -> Result<Option<String>> {
    let mut shell = Command::new("bash");
    shell
        .args(["-c", &format!("timeout 20 {command} {flag}")])
        .arg(test)
        .current_dir(test.parent().context("no folder")?);
    let output = shell.stdin(Stdio::null()).stderr(Stdio::null()).output()?;
    let is_ir = |text: &String| {
        output.status.success()
            && text
                .lines()
                .any(|line| line.starts_with("module") || line.starts_with("\"builtin.module\""))
    };
    Ok(String::from_utf8(output.stdout).ok().filter(is_ir))
}

fn renumbered(text: &str, patterns: &Patterns, random: &mut fastrand::Rng) -> Option<String> {
    let names: BTreeSet<&str> = patterns
        .value
        .captures_iter(text)
        .filter_map(|found| Some(found.get(1)?.as_str()))
        .collect();
    let mut numbers = Vec::from_iter(1..=names.len());
    random.shuffle(&mut numbers);
    let numbers: HashMap<&str, usize> = names.into_iter().zip(numbers).collect();
    let rename = |found: &Captures<'_>| {
        found.get(1).map_or(found[0].to_owned(), |name| {
            format!("%{}", numbers[name.as_str()])
        })
    };
    Some(patterns.value.replace_all(text, rename).into_owned()).filter(|copy| copy != text)
}

/// Replaces one use by another value that is in scope there, as far as indentation tells.
fn rewired(text: &str, patterns: &Patterns, random: &mut fastrand::Rng) -> Option<String> {
    let (mut in_scope, mut choices, mut offset): (Vec<(usize, &str)>, Vec<_>, usize) =
        Default::default();
    for line in text.split_inclusive('\n') {
        let is_label = line.trim_start().starts_with('^');
        let indent = line.len() - line.trim_start().len() + 2 * usize::from(is_label);
        in_scope.retain(|(depth, _)| *depth <= indent);
        let defined = patterns
            .definitions
            .find(line)
            .map_or(0, |found| found.end());
        let mut new = Vec::new();
        for name in patterns
            .value
            .captures_iter(line)
            .filter_map(|found| found.get(1))
        {
            let is_visible = in_scope
                .iter()
                .any(|(_, visible)| *visible == name.as_str());
            if name.start() < defined {
                new.push((indent, name.as_str()));
            } else if !is_visible && line.trim_end().ends_with('{') {
                new.push((indent + 2, name.as_str()));
            } else if is_visible && in_scope.len() > 1 && !line[name.end()..].starts_with('#') {
                let other = in_scope[random.usize(..in_scope.len())].1;
                choices.extend(
                    (other != name.as_str())
                        .then_some((offset + name.start()..offset + name.end(), other)),
                );
            }
        }
        in_scope.extend(new);
        offset += line.len();
    }
    let (range, other) = random.choice(choices)?;
    Some(format!(
        "{}{other}{}",
        &text[..range.start],
        &text[range.end..]
    ))
}

fn diff(folder: &Path, left: &str, right: &str) -> Result<serde_json::Value> {
    std::fs::write(folder.join("a"), left)?;
    std::fs::write(folder.join("b"), right)?;
    let output = Command::new(env!("CARGO_BIN_EXE_samebits"))
        .args(["diff", "--json", "a", "b"])
        .current_dir(folder)
        .output()?;
    serde_json::from_slice(&output.stdout)
        .with_context(|| String::from_utf8_lossy(&output.stderr).into_owned())
}

fn main() -> Result<()> {
    let tests = PathBuf::from(
        std::env::var_os("MLIR_TESTS").context("run this through scripts/bench-upstream")?,
    );
    let patterns = Patterns {
        value: Regex::new(r#""(?:[^"\\\n]|\\.)*"|//.*|(%(?:\d+|[A-Za-z_$.][\w$.-]*))"#)?,
        definitions: Regex::new(r"^\s*(%[\w$.-]+(:\d+)?(, %[\w$.-]+(:\d+)?)* =|\^.*)")?,
    };
    let mut files: Vec<PathBuf> = walkdir::WalkDir::new(&tests)
        .into_iter()
        .flatten()
        .map(|entry| entry.into_path())
        .collect();
    files.retain(|path| path.extension().is_some_and(|end| end == "mlir"));
    files.sort();
    let folder = tempfile::tempdir()?;
    let mut random = fastrand::Rng::with_seed(1);

    for (form, flag) in [("custom", ""), ("generic", "--mlir-print-op-generic")] {
        let mut tally = Tally::default();
        for test in &files {
            let Some(command) = first_command(&String::from_utf8_lossy(&std::fs::read(test)?))
            else {
                continue;
            };
            let command = command
                .replace("--mlir-print-op-generic", "")
                .replace("-mlir-print-op-generic", "");
            let Some(text) = printed_ir(test, &command, flag)? else {
                continue;
            };
            tally.outputs += 1;
            let copies = [
                ("renumbered", renumbered(&text, &patterns, &mut random)),
                ("rewired", rewired(&text, &patterns, &mut random)),
            ];
            for ((what, copy), (right, tried)) in copies.into_iter().zip(
                [&mut tally.renumbered, &mut tally.rewired].map(|(right, tried)| (right, tried)),
            ) {
                let Some(copy) = copy else { continue };
                let answer = diff(folder.path(), &text, &copy)?;
                let is_right = if what == "rewired" {
                    answer["equivalent"] == false
                } else {
                    answer["kinds"] == serde_json::json!(["rename"])
                };
                (*right, *tried) = (*right + usize::from(is_right), *tried + 1);
                if !is_right {
                    // Kept beside the tests, to be looked at.
                    std::fs::write(test.with_extension(format!("{form}.out")), &text)?;
                    std::fs::write(test.with_extension(format!("{form}.{what}")), &copy)?;
                    println!(
                        "  {form}, {what}: {} is {}",
                        test.strip_prefix(&tests)?.display(),
                        answer["kinds"]
                    );
                }
            }
        }
        let share = |(right, tried): (usize, usize)| {
            format!(
                "{right} of {tried} ({:.2}%)",
                100.0 * right as f64 / tried as f64
            )
        };
        println!(
            "{form} form: {} of {} tests print IR",
            tally.outputs,
            files.len()
        );
        println!(
            "  renumbered is `rename`:    {}\n  rewired is not equivalent: {}",
            share(tally.renumbered),
            share(tally.rewired)
        );
    }
    Ok(())
}
