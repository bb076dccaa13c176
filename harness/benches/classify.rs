//! How `samebits diff` scales: one function and a legal shuffle of it, at two sizes.

use std::cmp::Reverse;
use std::collections::BinaryHeap;
use std::fmt::Write;
use std::path::Path;
use std::process::Command;
use std::time::Instant;

use anyhow::{Result, ensure};
use nix::sys::resource::{UsageWho, getrusage};

const SIZES: [usize; 2] = [100_000, 1_000_000];
const ROUNDS: usize = 5;

enum Code {
    Constant(usize),
    Binary(&'static str),
    Load,
    Store,
}

struct Op {
    code: Code,
    operands: Vec<usize>,
    /// The memory accesses that must stay before it.
    after: Vec<usize>,
}

/// Constants with many duplicates, arithmetic on recent values, loads and stores.
fn program(size: usize, random: &mut fastrand::Rng) -> Vec<Op> {
    let (mut ops, mut values, mut accesses, mut last_store) =
        (Vec::new(), Vec::new(), Vec::new(), None);
    for index in 0..size {
        let code = match random.usize(..100) {
            roll if roll < 15 || values.is_empty() => Code::Constant(random.usize(..256)),
            15..22 => Code::Load,
            22..25 => Code::Store,
            roll => Code::Binary(["addi", "subi", "muli", "xori"][roll % 4]),
        };
        let (count, after) = match code {
            Code::Constant(_) => (0, Vec::new()),
            Code::Binary(_) => (2, Vec::new()),
            Code::Load => {
                accesses.push(index);
                (0, Vec::from_iter(last_store))
            }
            Code::Store => {
                last_store = Some(index);
                (1, std::mem::replace(&mut accesses, vec![index]))
            }
        };
        let operands = (0..count)
            .map(|_| values[random.usize(values.len().saturating_sub(1000)..values.len())])
            .collect();
        values.extend((!matches!(code, Code::Store)).then_some(index));
        ops.push(Op {
            code,
            operands,
            after,
        });
    }
    ops
}

/// A random order among all that keep every dependence.
fn shuffled(ops: &[Op], random: &mut fastrand::Rng) -> Vec<usize> {
    let mut waiting: Vec<usize> = ops
        .iter()
        .map(|op| op.operands.len() + op.after.len())
        .collect();
    let mut followers = vec![Vec::new(); ops.len()];
    for (index, op) in ops.iter().enumerate() {
        op.operands
            .iter()
            .chain(&op.after)
            .for_each(|earlier| followers[*earlier].push(index));
    }
    let mut ready: BinaryHeap<_> = (0..ops.len())
        .filter(|index| waiting[*index] == 0)
        .map(|index| Reverse((random.u64(..), index)))
        .collect();
    let mut order = Vec::new();
    while let Some(Reverse((_, index))) = ready.pop() {
        order.push(index);
        for follower in &followers[index] {
            waiting[*follower] -= 1;
            ready.extend((waiting[*follower] == 0).then(|| Reverse((random.u64(..), *follower))));
        }
    }
    order
}

fn write(path: &Path, ops: &[Op], order: &[usize]) -> Result<()> {
    let mut numbers = vec![0; ops.len()];
    let mut text = String::from("func.func @f(%m: memref<i32>) {\n");
    for (number, index) in order.iter().enumerate() {
        numbers[*index] = number;
        let operand = |position: usize| numbers[ops[*index].operands[position]];
        match ops[*index].code {
            Code::Constant(value) => writeln!(text, "  %{number} = arith.constant {value} : i32"),
            Code::Binary(name) => writeln!(
                text,
                "  %{number} = arith.{name} %{}, %{} : i32",
                operand(0),
                operand(1)
            ),
            Code::Load => writeln!(text, "  %{number} = memref.load %m[] : memref<i32>"),
            Code::Store => writeln!(text, "  memref.store %{}, %m[] : memref<i32>", operand(0)),
        }?;
    }
    Ok(std::fs::write(path, text + "  return\n}\n")?)
}

/// Seconds for one whole command.
fn classify(folder: &Path, size: usize) -> Result<f64> {
    let started = Instant::now();
    let mut command = Command::new(env!("CARGO_BIN_EXE_samebits"));
    let output = command
        .args(["diff", "--json", &format!("{size}.a"), &format!("{size}.b")])
        .current_dir(folder)
        .output()?;
    let seconds = started.elapsed().as_secs_f64();
    let answer: serde_json::Value = serde_json::from_slice(&output.stdout)?;
    ensure!(
        answer["kinds"] == serde_json::json!(["op-order"]),
        "the answer is wrong: {}",
        answer["kinds"]
    );
    Ok(seconds)
}

fn main() -> Result<()> {
    let folder = tempfile::tempdir()?;
    let mut random = fastrand::Rng::with_seed(1);
    let mut megabytes = Vec::new();
    for size in SIZES {
        let ops = program(size, &mut random);
        write(
            &folder.path().join(format!("{size}.a")),
            &ops,
            &Vec::from_iter(0..size),
        )?;
        write(
            &folder.path().join(format!("{size}.b")),
            &ops,
            &shuffled(&ops, &mut random),
        )?;
        // The kernel keeps the peak over all children, so the smaller size has to come first.
        classify(folder.path(), size)?;
        megabytes.push(getrusage(UsageWho::RUSAGE_CHILDREN)?.max_rss() / 1024);
    }
    let mut times = [Vec::new(), Vec::new()];
    for _ in 0..ROUNDS {
        for (size, times) in SIZES.into_iter().zip(&mut times) {
            times.push(classify(folder.path(), size)?);
        }
    }
    let medians = times.map(|mut times| {
        times.sort_by(f64::total_cmp);
        times[ROUNDS / 2]
    });
    for ((size, seconds), megabytes) in SIZES.iter().zip(medians).zip(megabytes) {
        println!("{size:>9} ops  {seconds:6.2} s  {megabytes:5} MB");
    }
    println!(
        "ten times the ops take {:.1} times as long",
        medians[1] / medians[0]
    );
    Ok(())
}
