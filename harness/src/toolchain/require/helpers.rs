//! Finds lit's helper programs: FileCheck, `not`, `count` and `split-file`.
//!
//! They are not under test, so every target uses the host's.

use std::collections::BTreeMap;
use std::path::PathBuf;

use super::search::Search;
use super::{Depth, program};
use crate::base::debian;
use crate::base::text::list;
use crate::model::lit_helpers;
use crate::model::problem::Problem;
use crate::project::config::{Config, Requirement};
use crate::toolchain::provision::host;

#[derive(Default)]
pub struct Helpers {
    pub found: BTreeMap<&'static str, PathBuf>,
    /// Those that are needed and absent. Tests get a stand-in for each, so that the programs under
    /// test still run and their outputs can be compared.
    pub missing: Vec<&'static str>,
}

/// The entry for the program `name` under `requires:`, or else one that takes any version.
pub fn requirement(config: &Config, name: &str) -> Requirement {
    let configured = config.requires.iter().find(|entry| entry.name == name);
    configured
        .cloned()
        .unwrap_or_else(|| Requirement::program(name))
}

/// Looks in the `host_llvm` folders and on PATH. One problem covers all the `needed` helpers that
/// are missing, because they come in one package.
pub fn find(
    config: &Config,
    needed: &[&'static str],
    host_llvm: &[PathBuf],
) -> (Helpers, Option<Problem>) {
    let mut helpers = Helpers::default();
    if needed.is_empty() {
        return (helpers, None);
    }
    let mut problem = None;
    // All are looked for when one is needed: a test's own scripts may call the others.
    for name in lit_helpers::helper_names() {
        let requirement = Requirement {
            is_optional: false,
            ..requirement(config, name)
        };
        let mut search = Search::new(&requirement);
        program::look(&mut search, host_llvm, None, Depth::Quick);
        if let Some(found) = search.found {
            helpers.found.insert(name, found.path);
        } else if needed.contains(&name) {
            if helpers.missing.is_empty() {
                let package = debian::llvm::lit_helpers_package();
                problem = Some(search.problem(host::install_advice(&[&package])));
            }
            helpers.missing.push(name);
        }
    }
    let problem = problem.map(|first| covering_all(first, &helpers.missing[1..]));
    (helpers, problem)
}

/// Extends the problem of the first missing helper with the `others`, and with the consequence.
fn covering_all(mut problem: Problem, others: &[&str]) -> Problem {
    if !others.is_empty() {
        problem.message += &format!("; nor was {}", list(others));
    }
    problem.message += ". Outputs are still compared, and CHECK results are not run";
    problem
}
