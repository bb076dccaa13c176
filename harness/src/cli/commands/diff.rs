//! `samebits diff`: the classifier on two files.

use std::path::Path;

use anyhow::{Context, Result, ensure};

use super::Status;
use crate::analysis::compare::classify;
use crate::analysis::judge::between_files;
use crate::base::system::files::{read, read_all, text_of};
use crate::cli::args::DiffArgs;
use crate::model::finding::Finding;
use crate::model::policy::Declared;
use crate::present::json;
use crate::present::report::{self, entry};
use crate::present::wording::finding::FindingText;
use crate::project::config::Config;

pub fn command(config: Option<&Path>, options: &DiffArgs) -> Result<Status> {
    let mut declared = config
        .map(|path| Config::load(Some(path)))
        .transpose()?
        .map_or_else(Declared::default, |config| config.policy.ops);
    for name in options.pure.iter().chain(&options.commutative) {
        ensure!(
            Declared::is_valid_name(name),
            "`{name}` is not an op's name; write `dialect.op` or `dialect.*`"
        );
    }
    declared.pure.extend(options.pure.iter().cloned());
    declared
        .commutative
        .extend(options.commutative.iter().cloned());
    let is_input = |path: &Path| path == Path::new("-");
    ensure!(
        !is_input(&options.left) || !is_input(&options.right),
        "only one of the two can be standard input"
    );
    let load = |path: &Path| -> Result<Vec<u8>> {
        if !is_input(path) {
            return read(path);
        }
        read_all(std::io::stdin(), 0).context("cannot read standard input")
    };

    let describe = |difference| {
        between_files(
            difference,
            &text_of(&options.left),
            &text_of(&options.right),
        )
    };
    let findings: Vec<Finding> = classify(&load(&options.left)?, &load(&options.right)?, &declared)
        .into_iter()
        .map(describe)
        .collect();
    let equivalent = findings
        .iter()
        .all(|finding| finding.kind().is_equivalent());
    if options.json {
        report::print_json(&json::commands::diff(&findings))?;
    } else {
        let entries: String = findings
            .iter()
            .map(|finding| entry::of_finding(&FindingText::between_files(finding), &[]) + "\n")
            .collect();
        let verdict = match (findings.is_empty(), equivalent) {
            (true, _) => "The files are identical.",
            (false, true) => "The files differ, and the programs are equivalent.",
            (false, false) => "The files differ, and are not known to be equivalent.",
        };
        report::print(format!("{entries}{verdict}\n"))?;
    }
    Ok(if findings.is_empty() {
        Status::Success
    } else {
        Status::Findings
    })
}
