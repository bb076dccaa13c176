//! How `samebits diff` scales: it compares one function with a legal shuffle of it, at two sizes.
//!
//! If `SAMEBITS_BASELINE` names another build of samebits, that is timed too.

mod statistics;

use std::cmp::Reverse;
use std::collections::BinaryHeap;
use std::fmt::Write;
use std::fs;
use std::path::Path;
use std::process::Command;
use std::time::Instant;

use anyhow::{Result, ensure};
use fastrand::Rng;
use nix::sys::resource::{UsageWho, getrusage};
use serde_json::{Value, json};

use crate::statistics::median;

/// Ops in the function.
const SIZES: [usize; 2] = [100_000, 1_000_000];
const ROUNDS: usize = 5;
/// An operand is one of this many latest values.
const OPERAND_WINDOW: usize = 1000;

enum Opcode {
    Constant(usize),
    Binary(&'static str),
    Load,
    Store,
}

impl Opcode {
    fn operand_count(&self) -> usize {
        match self {
            Self::Constant(_) | Self::Load => 0,
            Self::Store => 1,
            Self::Binary(_) => 2,
        }
    }
}

/// An op, which refers to others by their index in the function.
struct Op {
    opcode: Opcode,
    operands: Vec<usize>,
    /// The memory accesses that must stay before it.
    earlier_accesses: Vec<usize>,
}

/// Constants with many duplicates, arithmetic on recent values, loads and stores.
fn random_function(size: usize, random: &mut Rng) -> Vec<Op> {
    let mut ops = Vec::new();
    let mut values = Vec::new();
    let mut last_store = None;
    // The last store and the loads since.
    let mut recent_accesses = Vec::new();
    for index in 0..size {
        let opcode = match random.usize(..100) {
            roll if roll < 15 || values.is_empty() => Opcode::Constant(random.usize(..256)),
            15..22 => Opcode::Load,
            22..25 => Opcode::Store,
            roll => Opcode::Binary(["addi", "subi", "muli", "xori"][roll % 4]),
        };
        let earlier_accesses = match opcode {
            Opcode::Constant(_) | Opcode::Binary(_) => Vec::new(),
            Opcode::Load => {
                recent_accesses.push(index);
                Vec::from_iter(last_store)
            }
            Opcode::Store => {
                last_store = Some(index);
                std::mem::replace(&mut recent_accesses, vec![index])
            }
        };
        let window = values.len().saturating_sub(OPERAND_WINDOW)..values.len();
        let operands = (0..opcode.operand_count())
            .map(|_| values[random.usize(window.clone())])
            .collect();
        if !matches!(opcode, Opcode::Store) {
            values.push(index);
        }
        ops.push(Op {
            opcode,
            operands,
            earlier_accesses,
        });
    }
    ops
}

/// A random order of `ops` that keeps every dependence.
fn random_topological_order(ops: &[Op], random: &mut Rng) -> Vec<usize> {
    let mut unmet_dependences = vec![0usize; ops.len()];
    let mut dependents = vec![Vec::new(); ops.len()];
    // Each op gets a random priority when it becomes ready.
    let mut ready = BinaryHeap::new();
    for (index, op) in ops.iter().enumerate() {
        for &earlier in op.operands.iter().chain(&op.earlier_accesses) {
            dependents[earlier].push(index);
            unmet_dependences[index] += 1;
        }
        if unmet_dependences[index] == 0 {
            ready.push(Reverse((random.u64(..), index)));
        }
    }

    let mut order = Vec::new();
    while let Some(Reverse((_, index))) = ready.pop() {
        order.push(index);
        for &dependent in &dependents[index] {
            unmet_dependences[dependent] -= 1;
            if unmet_dependences[dependent] == 0 {
                ready.push(Reverse((random.u64(..), dependent)));
            }
        }
    }
    order
}

/// Writes `ops` in `order`, and numbers the values by their new positions, as MLIR's printer would.
fn write_mlir(path: &Path, ops: &[Op], order: &[usize]) -> Result<()> {
    let mut numbers = vec![0; ops.len()];
    let mut text = String::from("func.func @f(%m: memref<i32>) {\n");
    for (number, &index) in order.iter().enumerate() {
        numbers[index] = number;
        let op = &ops[index];
        let operand = |position: usize| numbers[op.operands[position]];
        match op.opcode {
            Opcode::Constant(value) => writeln!(text, "  %{number} = arith.constant {value} : i32"),
            Opcode::Binary(name) => writeln!(
                text,
                "  %{number} = arith.{name} %{}, %{} : i32",
                operand(0),
                operand(1)
            ),
            Opcode::Load => writeln!(text, "  %{number} = memref.load %m[] : memref<i32>"),
            Opcode::Store => writeln!(text, "  memref.store %{}, %m[] : memref<i32>", operand(0)),
        }?;
    }
    Ok(fs::write(path, text + "  return\n}\n")?)
}

/// The seconds that `samebits diff` takes on the two files of this `size`.
fn time_diff(program: &Path, folder: &Path, size: usize) -> Result<f64> {
    let started = Instant::now();
    let output = Command::new(program)
        .args(["diff", "--json", &format!("{size}.a"), &format!("{size}.b")])
        .current_dir(folder)
        .output()?;
    let seconds = started.elapsed().as_secs_f64();

    let answer: Value = serde_json::from_slice(&output.stdout)?;
    let kinds = &answer["kinds"];
    ensure!(
        *kinds == json!(["op-order"]),
        "the answer is wrong: {kinds}"
    );
    Ok(seconds)
}

fn main() -> Result<()> {
    let temporary = tempfile::tempdir()?;
    let folder = temporary.path();
    let program = Path::new(env!("CARGO_BIN_EXE_samebits"));
    let mut random = Rng::with_seed(1);

    let mut peak_megabytes = Vec::new();
    for size in SIZES {
        let ops = random_function(size, &mut random);
        let original = folder.join(format!("{size}.a"));
        let shuffled = folder.join(format!("{size}.b"));
        write_mlir(&original, &ops, &Vec::from_iter(0..size))?;
        write_mlir(
            &shuffled,
            &ops,
            &random_topological_order(&ops, &mut random),
        )?;
        // The kernel keeps one peak for all children, so the smaller size has to come first.
        time_diff(program, folder, size)?;
        peak_megabytes.push(getrusage(UsageWho::RUSAGE_CHILDREN)?.max_rss() / 1024);
    }

    let mut times_by_size = [Vec::new(), Vec::new()];
    for _ in 0..ROUNDS {
        for (size, times) in SIZES.into_iter().zip(&mut times_by_size) {
            times.push(time_diff(program, folder, size)?);
        }
    }
    let medians = times_by_size.map(median);
    for (index, size) in SIZES.into_iter().enumerate() {
        println!(
            "{size:>9} ops  {:6.2} s  {:5} MB",
            medians[index], peak_megabytes[index]
        );
    }
    println!(
        "ten times the ops take {:.1} times as long",
        medians[1] / medians[0]
    );
    if let Some(baseline) = std::env::var_os("SAMEBITS_BASELINE") {
        let baseline = fs::canonicalize(baseline)?;
        let mut shares = Vec::new();
        for _ in 0..ROUNDS * 3 {
            shares.push(
                time_diff(program, folder, SIZES[0])? / time_diff(&baseline, folder, SIZES[0])?,
            );
        }
        println!(
            "{} ops take {:.2} of the baseline's time",
            SIZES[0],
            median(shares)
        );
    }
    Ok(())
}
