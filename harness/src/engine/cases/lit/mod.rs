//! Makes cases of the tests in a suite that has a lit configuration. The project's own lit reads
//! the suite once for each target and runs nothing, because samebits has to run the commands itself
//! to record the tools' outputs.

mod extract;
mod locate;
mod plan;
mod programs;

use std::collections::{BTreeMap, HashMap, HashSet};
use std::path::Path;

use anyhow::Result;

use super::case::Origin;
use super::{Case, Plan};
use crate::base::system::files::{relative, text_of};
use crate::engine::prepare::Ready;
use crate::model::kind::Kind;
use crate::model::problem::Problem;
use crate::project::config::{Config, LitSuite};
use crate::project::glob;
use programs::Redirector;

/// A test as lit reads it for one target.
pub struct TargetTest {
    /// Its path in the suite.
    name: String,
    /// Relative to the configuration.
    file: String,
    plan: Plan,
}

/// The tests that `suite` has on one target.
pub fn tests(config: &Config, suite: &LitSuite, ready: &Ready<'_>) -> Result<Vec<TargetTest>> {
    let is_excluded = glob::exclusion(config, &suite.exclude)?;
    let extracted = extract::extract(config, suite, ready)?;
    let mut redirector = Redirector::new(ready);
    let mut tests = Vec::new();
    for test in extracted.tests {
        if let Some(settings) = extracted.settings.get(test.settings)
            && !Path::new(&test.name).ancestors().any(&is_excluded)
        {
            tests.push(TargetTest {
                name: test.name.clone(),
                file: text_of(&relative(&test.source, &config.root)),
                plan: plan::of_test(test, settings, ready, &mut redirector),
            });
        }
    }
    validate(suite, &tests)?;
    Ok(tests)
}

fn validate(suite: &LitSuite, tests: &[TargetTest]) -> Result<()> {
    let mut names = HashSet::new();
    if let Some(duplicate) = tests.iter().find(|test| !names.insert(&test.name)) {
        let message = format!(
            "suite `{}` has two tests called {}",
            suite.name, duplicate.name
        );
        let fix = "give each lit configuration its own entry under `suites:`";
        return Err(misconfigured(suite, message).with_fix(fix).into());
    }
    if tests.is_empty() {
        let message = format!("suite `{}` has no tests", suite.name);
        let fix = "check `config.suffixes` in its lit configuration, and `exclude:`";
        return Err(misconfigured(suite, message).with_fix(fix).into());
    }
    Ok(())
}

fn misconfigured(suite: &LitSuite, message: String) -> Problem {
    Problem::error(Kind::Configuration, &suite.name, message)
}

/// One case for each test that any target has.
pub fn cases(suite: &LitSuite, by_target: Vec<(String, Vec<TargetTest>)>) -> Vec<Case<'_>> {
    let mut by_name: BTreeMap<String, (String, HashMap<String, Plan>)> = BTreeMap::new();
    for (target, tests) in by_target {
        for TargetTest { name, file, plan } in tests {
            let (_, plans) = by_name.entry(name).or_insert((file, HashMap::new()));
            plans.insert(target.clone(), plan);
        }
    }
    let case = |(name, (file, plans))| Case {
        id: format!("{}::{name}", suite.name),
        file,
        timeout: suite.timeout,
        group: &suite.name,
        comparing: &suite.comparing,
        origin: Origin::LitTest { plans },
    };
    by_name.into_iter().map(case).collect()
}
