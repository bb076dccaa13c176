//! FileCheck and its companions, which are the host's on every target.

use std::collections::BTreeMap;
use std::path::PathBuf;

use super::{Search, program};
use crate::base::text::list;
use crate::model::lit_helpers;
use crate::model::problem::Problem;
use crate::project::config::{Config, Requirement};
use crate::toolchain::provision::{host, llvm};

#[derive(Default)]
pub struct Helpers {
    pub found: BTreeMap<&'static str, PathBuf>,
    /// Those that are needed and not there. Cases get a stand-in for each, so that their tools still run.
    pub missing: Vec<&'static str>,
    /// One for all that are missing, as they come in one package.
    pub finding: Option<Problem>,
}

/// The entry for `name` under `requires:`, or a plain one.
pub fn requirement(config: &Config, name: &str) -> Requirement {
    config
        .requires
        .iter()
        .find(|each| each.name == name)
        .cloned()
        .unwrap_or_else(|| Requirement::program(name))
}

pub fn find(config: &Config, needed: &[&'static str], wrapped: &[PathBuf]) -> Helpers {
    let mut helpers = Helpers::default();
    // All are looked for when one is needed: a test's own scripts may call the others.
    for name in lit_helpers::helper_names().filter(|_| !needed.is_empty()) {
        let requirement = Requirement {
            is_optional: false,
            ..requirement(config, name)
        };
        let mut search = Search::new(&requirement);
        program::look(&mut search, wrapped, None, false);
        match &search.found {
            Some(found) => drop(helpers.found.insert(name, found.path.clone())),
            None if needed.contains(&name) => {
                helpers.missing.push(name);
                helpers.finding.get_or_insert_with(|| {
                    search.miss(host::install_advice(&[llvm::missing_helper(name)]))
                });
            }
            None => {}
        }
    }
    if let (Some(finding), [_, others @ ..]) = (&mut helpers.finding, helpers.missing.as_slice()) {
        finding
            .message
            .extend((!others.is_empty()).then(|| format!("; nor was {}", list(others))));
        finding.message += ". Outputs are still compared, and CHECK results are not run";
    }
    helpers
}
