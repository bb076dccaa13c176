//! How `samebits diff` scales on Verilog: it compares a netlist with a renumbered shuffle of it, at two
//! sizes, beside the time that the grammar alone takes to parse both files.

mod statistics;

use std::fs;
use std::path::Path;
use std::process::Command;
use std::time::Instant;

use anyhow::{Context, Result, ensure};
use fastrand::Rng;
use nix::sys::resource::{UsageWho, getrusage};
use serde_json::{Value, json};

use crate::statistics::median;

/// Lines in the netlist. Each net has two: its declaration and its driver.
const SIZES: [usize; 2] = [100_000, 1_000_000];
const ROUNDS: usize = 3;
/// An operand is one of this many latest nets.
const OPERAND_WINDOW: usize = 1000;

/// What drives a net. It refers to others by their index.
enum Driver {
    Input(usize),
    Gate(&'static str, [usize; 2]),
    Cell([usize; 2]),
    Register(usize),
}

fn random_netlist(nets: usize, random: &mut Rng) -> Vec<Driver> {
    let mut drivers = Vec::new();
    for net in 0..nets {
        if net < 64 {
            drivers.push(Driver::Input(net));
            continue;
        }
        let operands = [(); 2].map(|()| random.usize(net.saturating_sub(OPERAND_WINDOW)..net));
        drivers.push(match random.usize(..10) {
            // A register closes a loop.
            0 => Driver::Register(random.usize(net..nets.min(net + OPERAND_WINDOW))),
            1 => Driver::Cell(operands),
            roll => Driver::Gate(["&", "|", "^", "-"][roll % 4], operands),
        });
    }
    drivers
}

/// Names the nets by `numbers`, and writes their declarations and drivers in `order`, as yosys would.
fn verilog(drivers: &[Driver], numbers: &[usize], order: &[usize]) -> String {
    let name = |net: usize| format!("_{}_", numbers[net]);
    let (mut declarations, mut items) = (String::new(), String::new());
    for &net in order {
        let own = name(net);
        let (keyword, item) = match drivers[net] {
            Driver::Input(bit) => ("wire", format!("assign {own} = in[{bit}];")),
            Driver::Gate(operator, [a, b]) => (
                "wire",
                format!("assign {own} = {} {operator} {};", name(a), name(b)),
            ),
            Driver::Cell([a, b]) => (
                "wire",
                format!(
                    "nand2 g{net} (.A({}), .B({}), .Y({own}));",
                    name(a),
                    name(b)
                ),
            ),
            Driver::Register(next) => (
                "reg",
                format!("always @(posedge clk) {own} <= {};", name(next)),
            ),
        };
        declarations += &format!("  {keyword} {own};\n");
        items += &format!("  {item}\n");
    }
    let last = name(drivers.len() - 1);
    format!(
        "module top(input clk, input [63:0] in, output out);\n{declarations}{items}  assign out = {last};\nendmodule\n"
    )
}

fn time_diff(files: &[impl AsRef<Path>; 2]) -> Result<f64> {
    let started = Instant::now();
    let output = Command::new(env!("CARGO_BIN_EXE_samebits"))
        .args(["diff", "--json"])
        .args(files.iter().map(AsRef::as_ref))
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

/// Without the time for reading the files, or for freeing the trees.
fn time_grammar(files: &[impl AsRef<Path>; 2]) -> Result<f64> {
    let mut parser = tree_sitter::Parser::new();
    parser.set_language(&tree_sitter_systemverilog::LANGUAGE.into())?;
    let mut seconds = 0.0;
    for file in files {
        let text = fs::read(file)?;
        let started = Instant::now();
        let tree = parser.parse(text, None).context("the grammar gave up")?;
        seconds += started.elapsed().as_secs_f64();
        ensure!(!tree.root_node().has_error(), "the netlist has an error");
    }
    Ok(seconds)
}

fn main() -> Result<()> {
    let folder = tempfile::tempdir()?;
    let files = ["a.v", "b.v"].map(|name| folder.path().join(name));
    let mut random = Rng::with_seed(1);
    let mut medians = Vec::new();
    for size in SIZES {
        let drivers = random_netlist(size / 2, &mut random);
        let in_order = Vec::from_iter(0..drivers.len());
        let [numbers, order] = [(); 2].map(|()| {
            let mut shuffled = in_order.clone();
            random.shuffle(&mut shuffled);
            shuffled
        });
        fs::write(&files[0], verilog(&drivers, &in_order, &in_order))?;
        fs::write(&files[1], verilog(&drivers, &numbers, &order))?;

        // A child's peak counts this process's memory, so it is taken before the grammar has run here.
        time_diff(&files)?;
        let megabytes = getrusage(UsageWho::RUSAGE_CHILDREN)?.max_rss() / 1024;
        let (mut of_diff, mut of_grammar) = (Vec::new(), Vec::new());
        for _ in 0..ROUNDS {
            of_diff.push(time_diff(&files)?);
            of_grammar.push(time_grammar(&files)?);
        }
        let (diff, grammar) = (median(of_diff), median(of_grammar));
        println!(
            "{size:>9} lines  {diff:6.2} s  {megabytes:5} MB  {:.2} times the grammar's {grammar:.2} s",
            diff / grammar
        );
        medians.push(diff);
    }
    println!(
        "ten times the lines take {:.1} times as long",
        medians[1] / medians[0]
    );
    Ok(())
}
