//! `samebits diff`: says what kinds of difference two compiler outputs have, such as reordered ops
//! or a changed constant, as a run would for two targets' outputs.

use std::path::Path;

use anyhow::{Context, Result, ensure};

use crate::analysis::compare::classify;
use crate::analysis::judge::between_files;
use crate::base::system::files::{read, read_all, text_of};
use crate::cli::args::{DiffArgs, is_standard_input};
use crate::cli::status::Status;
use crate::model::finding::Finding;
use crate::model::policy::Declared;
use crate::present::output::{print, print_json};
use crate::present::{json, text};
use crate::project::config::Config;

pub fn command(config: Option<&Path>, args: &DiffArgs) -> Result<Status> {
    let declared = declared_ops(config, args)?;
    ensure!(
        !is_standard_input(&args.left) || !is_standard_input(&args.right),
        "only one of the two can be standard input"
    );
    let differences = classify(&load(&args.left)?, &load(&args.right)?, &declared);
    let findings: Vec<Finding> = differences
        .into_iter()
        .map(|difference| between_files(difference, &text_of(&args.left), &text_of(&args.right)))
        .collect();
    if args.json {
        print_json(&json::commands::diff(&findings))?;
    } else {
        print(text::diff::render(&findings))?;
    }
    Ok(Status::findings_if(!findings.is_empty()))
}

/// The ops that `--pure` and `--commutative` declare, and those of the configuration if `-c` names
/// one. A pure op has no side effects, so moving it leaves the program equivalent.
fn declared_ops(config: Option<&Path>, args: &DiffArgs) -> Result<Declared> {
    let mut declared = match config {
        Some(_) => Config::load(config)?.policy.ops,
        None => Declared::default(),
    };
    for name in args.pure.iter().chain(&args.commutative) {
        ensure!(
            Declared::is_valid_name(name),
            "`{name}` is not an op's name; write `dialect.op` or `dialect.*`"
        );
    }
    declared.pure.extend_from_slice(&args.pure);
    declared.commutative.extend_from_slice(&args.commutative);
    Ok(declared)
}

fn load(path: &Path) -> Result<Vec<u8>> {
    if is_standard_input(path) {
        // The 0 is the expected length, which is not known.
        read_all(std::io::stdin(), 0).context("cannot read standard input")
    } else {
        read(path)
    }
}
