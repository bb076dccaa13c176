//! How often the classifier is right on what upstream MLIR's tests print. `scripts/bench-upstream`
//! fetches them.
//!
//! Each output is compared with a copy whose values are renumbered, which must be `rename`, and with
//! a copy in which one operand is another value, which must not be equivalent.

mod mutate;

use std::fmt;
use std::fs;
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};

use anyhow::{Context, Result};
use serde_json::{Value, json};

use crate::mutate::Mutator;

/// A form in which MLIR prints ops, and the flag that asks for it.
struct Form {
    name: &'static str,
    flag: &'static str,
}

const FORMS: [Form; 2] = [
    Form {
        name: "custom",
        flag: "",
    },
    Form {
        name: "generic",
        flag: "--mlir-print-op-generic",
    },
];

/// One kind of altered copy, and how often the classifier has been right on it.
struct Score {
    mutation: &'static str,
    /// Judges what `samebits diff --json` printed.
    is_right: fn(&Value) -> bool,
    right: usize,
    tried: usize,
}

impl Score {
    fn new(mutation: &'static str, is_right: fn(&Value) -> bool) -> Self {
        Self {
            mutation,
            is_right,
            right: 0,
            tried: 0,
        }
    }
}

impl fmt::Display for Score {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Self { right, tried, .. } = *self;
        let percent = 100.0 * right as f64 / tried as f64;
        write!(formatter, "{right} of {tried} ({percent:.2}%)")
    }
}

struct Suite {
    root: PathBuf,
    tests: Vec<PathBuf>,
    /// Holds the two files that are being compared.
    scratch: tempfile::TempDir,
}

impl Suite {
    fn find(root: PathBuf) -> Result<Self> {
        let mut tests: Vec<PathBuf> = walkdir::WalkDir::new(&root)
            .into_iter()
            .flatten()
            .map(|entry| entry.into_path())
            .filter(|path| path.extension().is_some_and(|suffix| suffix == "mlir"))
            .collect();
        tests.sort();
        Ok(Self {
            root,
            tests,
            scratch: tempfile::tempdir()?,
        })
    }

    /// Prints each wrong answer on the outputs in this `form`, and then the scores.
    fn measure(&self, form: &Form, mutator: &mut Mutator) -> Result<()> {
        let mut renumbered =
            Score::new("renumbered", |answer| answer["kinds"] == json!(["rename"]));
        let mut rewired = Score::new("rewired", |answer| answer["equivalent"] == false);
        let mut outputs = 0;
        for test in &self.tests {
            let Some(text) = printed_ir(test, form)? else {
                continue;
            };
            outputs += 1;
            if let Some(copy) = mutator.renumber(&text) {
                self.check(test, form, &text, &copy, &mut renumbered)?;
            }
            if let Some(copy) = mutator.rewire(&text) {
                self.check(test, form, &text, &copy, &mut rewired)?;
            }
        }
        println!(
            "{} form: {outputs} of {} tests print IR",
            form.name,
            self.tests.len()
        );
        println!("  renumbered is `rename`:    {renumbered}");
        println!("  rewired is not equivalent: {rewired}");
        Ok(())
    }

    /// Classifies `copy` against `text`, which `test` printed, and counts the answer in `score`.
    fn check(
        &self,
        test: &Path,
        form: &Form,
        text: &str,
        copy: &str,
        score: &mut Score,
    ) -> Result<()> {
        let answer = diff(self.scratch.path(), text, copy)?;
        score.tried += 1;
        if (score.is_right)(&answer) {
            score.right += 1;
            return Ok(());
        }
        // Keep the pair beside its test, so that the wrong answer can be studied.
        let form = form.name;
        let mutation = score.mutation;
        fs::write(test.with_extension(format!("{form}.out")), text)?;
        fs::write(test.with_extension(format!("{form}.{mutation}")), copy)?;
        println!(
            "  {form}, {mutation}: {} is {}",
            test.strip_prefix(&self.root)?.display(),
            answer["kinds"]
        );
        Ok(())
    }
}

/// The first `mlir-opt` command in a test's `source`, up to its first pipe or redirection. It runs
/// in the test's folder, takes the test as `$0`, and leaves the choice of form open.
fn first_command(source: &str) -> Option<String> {
    let run_lines: Vec<&str> = source
        .lines()
        .filter_map(|line| Some(line.split_once("RUN:")?.1.trim()))
        .collect();
    let script = run_lines.join("\n").replace("\\\n", " ");
    let mut command = script.lines().find(|line| line.starts_with("mlir-opt"))?;
    for end in ["|", " 2>", " >", " -o "] {
        if let Some((before, _)) = command.split_once(end) {
            command = before;
        }
    }
    Some(
        command
            .replace("%s", "\"$0\"")
            .replace("%S", ".")
            .replace("%p", ".")
            .replace("--mlir-print-op-generic", "")
            .replace("-mlir-print-op-generic", ""),
    )
}

/// What the first command of `test` prints, if it succeeds and prints a module.
fn printed_ir(test: &Path, form: &Form) -> Result<Option<String>> {
    let Some(command) = first_command(&String::from_utf8_lossy(&fs::read(test)?)) else {
        return Ok(None);
    };
    let output = Command::new("bash")
        .args(["-c", &format!("timeout 20 {command} {}", form.flag)])
        .arg(test)
        .current_dir(test.parent().context("no folder")?)
        .stdin(Stdio::null())
        .stderr(Stdio::null())
        .output()?;
    match String::from_utf8(output.stdout) {
        Ok(text) if output.status.success() && has_module(&text) => Ok(Some(text)),
        _ => Ok(None),
    }
}

fn has_module(text: &str) -> bool {
    text.lines()
        .any(|line| line.starts_with("module") || line.starts_with("\"builtin.module\""))
}

/// What `samebits diff --json` says of the two texts.
fn diff(folder: &Path, left: &str, right: &str) -> Result<Value> {
    fs::write(folder.join("a"), left)?;
    fs::write(folder.join("b"), right)?;
    let output = Command::new(env!("CARGO_BIN_EXE_samebits"))
        .args(["diff", "--json", "a", "b"])
        .current_dir(folder)
        .output()?;
    serde_json::from_slice(&output.stdout)
        .with_context(|| String::from_utf8_lossy(&output.stderr).into_owned())
}

fn main() -> Result<()> {
    let root = std::env::var_os("MLIR_TESTS").context("run this through scripts/bench-upstream")?;
    let suite = Suite::find(root.into())?;
    let mut mutator = Mutator::new()?;
    for form in &FORMS {
        suite.measure(form, &mut mutator)?;
    }
    Ok(())
}
