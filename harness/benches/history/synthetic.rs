//! Makes up large runs from the record of one real case.

use std::fs;
use std::path::Path;

use anyhow::{Context, Result};
use serde_json::{Value, json};
use sha2::{Digest, Sha256};

use crate::commits;

const CASES: usize = 5_000;
/// The first so many cases differ in every run, and have a new output each time.
const VOLATILE_CASES: usize = 10;
/// The output of any other case changes once in so many runs.
const OUTPUT_LIFETIME: usize = 100;
const TARGETS: [&str; 3] = ["x86_64", "aarch64", "s390x"];

/// The order of an output's two constants.
#[derive(Clone, Copy)]
enum OpOrder {
    Usual,
    Swapped,
}

/// The record of a real run of one case, `in.mlir`, on one target.
pub struct Template {
    run: Value,
    /// The JSON of that case's outcome, with a time of 0.
    outcome: String,
    /// The hash of the output, as `outcome` has it.
    hash: String,
}

impl Template {
    pub fn read(run_folder: &Path) -> Result<Self> {
        let mut run: Value = serde_json::from_slice(&fs::read(run_folder.join("run.json"))?)?;
        // It would not match the made-up runs.
        if let Some(fields) = run.as_object_mut() {
            fields.remove("checksum");
        }
        let outcome = &mut run["cases"][0]["outcomes"][TARGETS[0]];
        outcome["milliseconds"] = 0.into();
        Ok(Self {
            hash: outcome["sha256"].as_str().context("no hash")?.to_owned(),
            outcome: outcome.to_string(),
            run,
        })
    }

    /// Writes the run with this `number` into `folder`. Runs are an hour apart, each at its own commit.
    pub fn write_run(&self, folder: &Path, number: usize) -> Result<()> {
        let mut cases = Vec::new();
        for case in 0..CASES {
            cases.push(self.case_json(folder, case, number)?);
        }
        let started = jiff::Timestamp::from_second(1_780_000_000 + 3600 * i64::try_from(number)?)?;

        let mut run = self.run.clone();
        run["targets"] = TARGETS.map(target_json).into();
        run["selection"]["targets"] = json!(TARGETS);
        run["started"] = started.to_string().into();
        run["commit"] = commits::hash_of(number).into();
        run["origin"] = json!({
            "branch": commits::branch_of(number),
            "subject": format!("Change number {number}"),
            "ancestry": commits::ancestry_of(number),
        });
        // The cases are text already, so they take the place of a marker.
        run["cases"] = "CASES".into();
        let cases = format!("[{}]", cases.join(","));
        let text = run.to_string().replace("\"CASES\"", &cases);
        Ok(fs::write(folder.join("run.json"), text)?)
    }

    /// The record of `case` in the run with the number `run`. Its outputs are stored in `folder`.
    fn case_json(&self, folder: &Path, case: usize, run: usize) -> Result<String> {
        let file = format!("test/Dialect/Group{}/kernel-{case}.mlir", case % 40);
        let milliseconds = 20 + (case * 7919 + run * 31) % 900;
        let outcome_with = |order| -> Result<String> {
            let hash = store_output(folder, &output(case, run, order))?;
            let time = format!("\"milliseconds\":{milliseconds}");
            Ok(self
                .outcome
                .replace(&self.hash, &hash)
                .replace("in.mlir", &file)
                .replace("\"milliseconds\":0", &time))
        };
        let usual = outcome_with(OpOrder::Usual)?;
        let s390x = if differs_on_s390x(case, run) {
            outcome_with(OpOrder::Swapped)?
        } else {
            usual.clone()
        };
        let outcomes = format!(r#"{{"x86_64":{usual},"aarch64":{usual},"s390x":{s390x}}}"#);
        Ok(format!(
            r#"{{"id":"lower::{file}","file":"{file}","is_pipeline":true,"timeout_seconds":300,"outcomes":{outcomes}}}"#
        ))
    }
}

fn target_json(name: &str) -> Value {
    json!({ "name": name, "processor": name, "big_endian": name == "s390x", "emulated": true, "packages": {} })
}

/// Beside the volatile cases, 50 differ in every run, each for 25 runs in a row.
fn differs_on_s390x(case: usize, run: usize) -> bool {
    case < VOLATILE_CASES || (case + (run + case / 100) / 25).is_multiple_of(100)
}

/// What `case` prints in `run`: a function of 60 ops, about 2.5 kB.
fn output(case: usize, run: usize, order: OpOrder) -> String {
    let version = if case < VOLATILE_CASES {
        run
    } else {
        (run + case) / OUTPUT_LIFETIME
    };
    let constants = match order {
        OpOrder::Usual => [0, 1],
        OpOrder::Swapped => [1, 0],
    };
    let mut text = format!("func.func @kernel{case}(%0: i32) -> i32 {{\n");
    for number in constants {
        text += &format!("  %c{number} = arith.constant {} : i32\n", version + number);
    }
    for op in 1..59 {
        let name = ["addi", "muli", "xori"][(case + op * op) % 3];
        text += &format!("  %{op} = arith.{name} %{}, %c{} : i32\n", op - 1, op % 2);
    }
    text + "  return %58 : i32\n}\n"
}

/// Stores `text` among the objects of the run in `folder`, and returns its hash.
fn store_output(folder: &Path, text: &str) -> Result<String> {
    let hash = sha256(text);
    let object = folder.join("objects").join(&hash);
    if !object.exists() {
        fs::write(object, text)?;
    }
    Ok(hash)
}

fn sha256(text: &str) -> String {
    hex::encode(Sha256::digest(text))
}
