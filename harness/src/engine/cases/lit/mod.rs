//! Makes cases of a real lit suite. Its own lit reads it once for each target, and runs nothing.

mod extract;
mod programs;

use std::collections::{BTreeMap, HashMap, HashSet};
use std::path::Path;

use anyhow::Result;

use super::condition::wanting;
use super::{Case, Plan, Script, ScriptLine, Source};
use crate::base::system::files::{relative, text_of};
use crate::engine::prepare::Ready;
use crate::model::kind::Kind;
use crate::model::problem::Problem;
use crate::model::record::Skip;
use crate::project::config::{Config, LitSuite};
use crate::project::glob;
use extract::{LitsPlan, Settings, Test};
use programs::Programs;

/// Each case has its own.
const PRIVATE: [&str; 5] = ["PATH", "HOME", "TMPDIR", "TMP", "TEMP"];

/// A test as one target has it.
pub struct Found {
    name: String,
    file: String,
    plan: Plan,
}

pub fn tests(config: &Config, suite: &LitSuite, ready: &Ready<'_>) -> Result<Vec<Found>> {
    let is_excluded = glob::exclusion(config, &suite.exclude)?;
    let extracted = extract::extract(config, suite, ready)?;
    let mut programs = Programs::new(ready);
    let mut found = Vec::new();
    for test in extracted.tests {
        if let Some(settings) = extracted.settings.get(test.settings)
            && !Path::new(&test.name).ancestors().any(&is_excluded)
        {
            let (name, file) = (
                test.name.clone(),
                text_of(&relative(&test.source, &config.root)),
            );
            found.push(Found {
                name,
                file,
                plan: plan(test, settings, ready, &mut programs).unwrap_or_else(Plan::Invalid),
            });
        }
    }
    let mut names = HashSet::new();
    if let Some(twin) = found.iter().find(|test| !names.insert(&test.name)) {
        let message = format!("suite `{}` has two tests called {}", suite.name, twin.name);
        let finding = Problem::error(Kind::Configuration, &suite.name, message);
        return Err(finding
            .with_fix("give each lit configuration its own entry under `suites:`")
            .into());
    }
    if found.is_empty() {
        let finding = Problem::error(
            Kind::Configuration,
            &suite.name,
            format!("suite `{}` has no tests", suite.name),
        );
        return Err(finding
            .with_fix("check `config.suffixes` in its lit configuration, and `exclude:`")
            .into());
    }
    Ok(found)
}

/// One case for each test that any target has.
pub fn cases<'a>(suite: &LitSuite, by_target: Vec<(String, Vec<Found>)>) -> Vec<Case<'a>> {
    let mut tests: BTreeMap<String, (String, HashMap<String, Plan>)> = BTreeMap::new();
    for (target, found) in by_target {
        for Found { name, file, plan } in found {
            tests
                .entry(name)
                .or_insert((file, HashMap::new()))
                .1
                .insert(target.clone(), plan);
        }
    }
    let case = |(name, (file, plans))| Case {
        id: format!("{}::{name}", suite.name),
        file,
        timeout: suite.timeout,
        source: Source::Lit { plans },
    };
    tests.into_iter().map(case).collect()
}

fn plan(
    test: Test,
    settings: &Settings,
    ready: &Ready<'_>,
    programs: &mut Programs<'_>,
) -> Result<Plan, String> {
    let (lines, expects_failure) = match test.plan {
        LitsPlan::Run {
            lines,
            expects_failure,
        } => (lines, expects_failure),
        LitsPlan::Invalid(problem) => return Err(ready.places.abbreviate(problem.trim())),
        LitsPlan::Format(format) => {
            return Ok(Plan::skipped(
                Skip::Format,
                format!("its lit format is {format}"),
            ));
        }
        LitsPlan::Unsupported {
            directive,
            requires,
        } => {
            let lacks = requires
                .iter()
                .flat_map(|item| wanting(item, &settings.features))
                .collect();
            return Ok(Plan::Unsupported {
                directive,
                lacks,
                skip: Skip::Directive,
            });
        }
    };
    let search_path = settings.environment.get("PATH").cloned();
    let mut script = Script {
        expects_failure,
        forgives_pipes: !settings.pipefail,
        ..Script::default()
    };
    for (number, command) in lines {
        let command = programs.in_command(&command, search_path.as_deref().unwrap_or(""))?;
        script.lines.push(ScriptLine { number, command });
    }
    let is_news = |(name, value): &(&String, &String)| {
        pattern!(r"^[A-Za-z_]\w*$").is_match(name)
            && !PRIVATE.contains(&name.as_str())
            && !ready
                .env
                .iter()
                .any(|fixed| (&fixed.0, &fixed.1) == (*name, *value))
    };
    let exports = settings.environment.iter().filter(is_news);
    script.exports = exports
        .map(|(name, value)| format!("{name}={}", programs.in_value(value)))
        .collect();
    // lit runs a test in a folder that the suite shares. A case has its own, with copies of what it names there.
    let commands = script.lines.iter().map(|line| line.command.as_str());
    let named = super::named::files(
        &test.folder,
        &commands.collect::<Vec<_>>().join("\n"),
        |word| ready.tools.contains_key(word) || word.split('/').next() == Some("Output"),
    );
    script.copies = Some((test.folder, named.map_err(|error| format!("{error:#}"))?));
    Ok(Plan::Run(Script {
        search_path,
        ..script
    }))
}
