//! Finds the cases of a configuration, and the shell script that each one runs on a target.
//!
//! A case is one test of a suite, or one pipeline over one corpus file. A pipeline is a named shell
//! command in the configuration, such as `my-opt {input}`.

mod after_build;
mod case;
mod command_words;
mod condition;
mod directives;
mod lit;
mod named_files;
mod pass_uses;
pub mod passes;
mod pipeline;
mod plan;
mod run_lines;
mod substitution;
mod suite;

use anyhow::{Result, ensure};

use crate::base::limits::{self, MOST_CASES};
pub use crate::base::system::descendants::WORK_DESCRIPTOR;
use crate::project::config::Config;
pub use after_build::add_built;
pub use case::Case;
pub use command_words::helpers_named;
pub use plan::{Plan, Script, ScriptLine, WORK_FOLDER};
#[cfg(feature = "internals")]
pub use run_lines::script_of_test;

/// Every case that is known before anything is built, in the configuration's order.
pub fn discover(config: &Config) -> Result<Vec<Case<'_>>> {
    if !config.has_cases() {
        return Err(config.source.render(
            None,
            "there is nothing to run",
            "add `pipelines:` or `suites:`",
        ));
    }
    let mut cases = Vec::new();
    for pipeline in &config.pipelines {
        // A pipeline with `passes:` gets its cases after the build. Its files are listed now
        // all the same, so that a wrong pattern is reported at once.
        let inputs = pipeline::Inputs::find(config, pipeline)?;
        if pipeline.passes.is_none() {
            cases.extend(inputs.cases(None));
        }
        check_count(config, cases.len())?;
    }
    for suite in &config.suites {
        cases.extend(suite::cases(config, suite)?);
    }
    check_count(config, cases.len())?;
    Ok(cases)
}

fn check_count(config: &Config, cases: usize) -> Result<()> {
    ensure!(
        cases <= MOST_CASES,
        "{} has more than {} cases; narrow its patterns, or split it into several configurations",
        config.source.name,
        limits::number(MOST_CASES)
    );
    Ok(())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_most_cases_are_accepted_and_one_more_is_refused() {
        let folder = tempfile::tempdir().unwrap();
        let path = folder.path().join("samebits.yaml");
        std::fs::write(
            &path,
            "version: 1\ntargets: [x86_64]\ntools: { cat: /bin/cat }\n",
        )
        .unwrap();
        let config = Config::load(Some(&path)).unwrap();

        check_count(&config, 250_000).unwrap();
        let error = check_count(&config, 250_001).unwrap_err().to_string();
        assert!(
            error.contains("samebits.yaml has more than 250,000 cases"),
            "{error}"
        );
    }
}
