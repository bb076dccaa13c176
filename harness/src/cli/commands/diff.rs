//! `samebits diff`: says what kinds of difference two compiler outputs have, such as reordered ops
//! or a changed constant, as a run would for two targets' outputs.

use std::path::Path;

use anyhow::{Context, Result, ensure};

use crate::analysis::compare::classify;
use crate::base::progress::{self, OptionalStep};
use crate::base::secrets;
use crate::base::system::files::{read, read_all};
use crate::base::system::process::{catch_interrupts, stop_if_interrupted};
use crate::cli::args::{DiffArgs, is_standard_input, jobs};
use crate::cli::status::Status;
use crate::engine::diff;
use crate::model::dialect::OpDefinitions;
use crate::model::policy::Declared;
use crate::present::output::{print, print_json};
use crate::present::{json, text};
use crate::project::config::Config;

pub fn command(config: Option<&Path>, args: &DiffArgs) -> Result<Status> {
    let (left, right) = (&args.left, &args.right);
    ensure!(
        !is_standard_input(left) || !is_standard_input(right),
        "only one of the two can be standard input"
    );
    let is_folder = |path: &Path| !is_standard_input(path) && path.is_dir();
    for (one, other) in [(left, right), (right, left)] {
        ensure!(
            !is_folder(one) || is_folder(other),
            "{} is a folder and {} is not; give two files, or two folders",
            one.display(),
            other.display()
        );
    }
    let declared = declared_ops(config, args)?;
    if is_folder(left) {
        return compare_folders(args, &declared);
    }
    let findings = diff::findings(
        classify(&load(left)?, &load(right)?, &declared),
        left,
        right,
    );
    if args.json {
        print_json(&json::commands::diff(&findings))?;
    } else {
        print(text::diff::of_files(&findings))?;
    }
    Ok(Status::findings_if(!findings.is_empty()))
}

fn compare_folders(args: &DiffArgs, declared: &Declared) -> Result<Status> {
    let pairs = diff::folders(&args.left, &args.right, declared)?;
    if args.json {
        print_json(&json::commands::diff_of_folders(&pairs))?;
    } else {
        print(text::diff::of_folders(&pairs))?;
    }
    Ok(Status::findings_if(
        pairs.iter().any(|pair| !pair.findings.is_empty()),
    ))
}

/// The ops that `--pure` and `--commutative` declare, and those of the project if `-c` names one. A
/// pure op has no side effects, so moving it leaves the program equivalent.
fn declared_ops(config: Option<&Path>, args: &DiffArgs) -> Result<Declared> {
    for name in args.pure.iter().chain(&args.commutative) {
        ensure!(
            Declared::is_valid_name(name),
            "`{name}` is not an op's name; write `dialect.op` or `dialect.*`"
        );
    }
    let mut declared = Declared::default();
    if config.is_some() {
        let config = Config::load(config)?;
        let definitions = progress::carry_on(OptionalStep::ReadOpDefinitions, definitions(&config));
        stop_if_interrupted()?;
        declared = config.policy.ops;
        declared.definitions = definitions.unwrap_or_default();
    }
    declared.pure.extend_from_slice(&args.pure);
    declared.commutative.extend_from_slice(&args.commutative);
    Ok(declared)
}

fn definitions(config: &Config) -> Result<OpDefinitions> {
    if let Some(known) = diff::known_definitions(config)? {
        return Ok(known);
    }
    // The build's programs must not see a GitHub token, and must be stopped on an interrupt.
    secrets::restart_without_tokens()?;
    catch_interrupts()?;
    diff::definitions_by_building(config, jobs(None))
}

fn load(path: &Path) -> Result<Vec<u8>> {
    if is_standard_input(path) {
        // The 0 is the expected length, which is not known.
        read_all(std::io::stdin(), 0).context("cannot read standard input")
    } else {
        read(path)
    }
}
