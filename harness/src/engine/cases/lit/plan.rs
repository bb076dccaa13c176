//! Turns what lit would do with a test on one target into a plan that samebits can run: a bash
//! script in which the tools under test are redirected to be recorded, or a reason to run none.

use std::path::{Path, PathBuf};

use super::extract::{Action, Settings, Test};
use super::programs::Redirector;
use crate::engine::cases::condition::missing_features;
use crate::engine::cases::{Plan, Script, ScriptLine, named_files};
use crate::engine::prepare::Ready;
use crate::model::record::Skip;

/// samebits sets these for each case, so lit's values are not exported.
const PER_CASE_VARIABLES: [&str; 5] = ["PATH", "HOME", "TMPDIR", "TMP", "TEMP"];

pub fn of_test(
    test: Test,
    settings: &Settings,
    ready: &Ready<'_>,
    redirector: &mut Redirector<'_>,
) -> Plan {
    match test.plan {
        Action::Run {
            lines,
            expects_failure,
        } => match script(lines, test.folder, settings, ready, redirector) {
            Ok(script) => Plan::Run(Script {
                expects_failure,
                ..script
            }),
            Err(problem) => Plan::Invalid(problem),
        },
        Action::Unsupported {
            directive,
            requires,
        } => Plan::Unsupported {
            directive,
            lacks: requires
                .iter()
                .flat_map(|expression| missing_features(expression, &settings.features))
                .collect(),
            skip: Skip::Directive,
        },
        Action::Invalid(problem) => Plan::Invalid(ready.places.abbreviate(problem.trim())),
        Action::Format(format) => {
            Plan::skipped(Skip::Format, format!("its lit format is {format}"))
        }
    }
}

/// `folder` is where lit would run the commands. An error says why they cannot be run.
fn script(
    run_lines: Vec<(u32, String)>,
    folder: PathBuf,
    settings: &Settings,
    ready: &Ready<'_>,
    redirector: &mut Redirector<'_>,
) -> Result<Script, String> {
    let search_path = settings.environment.get("PATH").cloned();
    let mut lines = Vec::new();
    for (number, command) in run_lines {
        let command = redirector.command(&command, search_path.as_deref().unwrap_or(""))?;
        lines.push(ScriptLine { number, command });
    }
    let files = files_to_copy(&folder, &lines, ready)?;
    Ok(Script {
        lines,
        without_pipefail: !settings.pipefail,
        exports: exports(settings, ready, redirector),
        search_path,
        copies: Some((folder, files)),
        ..Script::default()
    })
}

/// `NAME=VALUE`, quoted for the shell, for each variable that lit's configuration adds or changes.
fn exports(settings: &Settings, ready: &Ready<'_>, redirector: &mut Redirector<'_>) -> Vec<String> {
    let mut exports = Vec::new();
    for (name, value) in &settings.environment {
        let is_shell_name = pattern!(r"^[A-Za-z_]\w*$").is_match(name);
        let is_set_already = ready
            .env
            .iter()
            .any(|(set_name, set_value)| set_name == name && set_value == value);
        if is_shell_name && !is_set_already && !PER_CASE_VARIABLES.contains(&name.as_str()) {
            exports.push(format!("{name}={}", redirector.variable_value(value)));
        }
    }
    exports
}

/// lit runs a test in a `folder` that the suite shares. A case has a folder of its own, with copies
/// of the files that it names there.
fn files_to_copy(
    folder: &Path,
    lines: &[ScriptLine],
    ready: &Ready<'_>,
) -> Result<Vec<String>, String> {
    let commands: Vec<&str> = lines.iter().map(|line| line.command.as_str()).collect();
    // `Output` is lit's folder for `%t`.
    let is_tool_or_output =
        |word: &str| ready.tools.contains_key(word) || word.split('/').next() == Some("Output");
    named_files::find(folder, &commands.join("\n"), is_tool_or_output)
        .map_err(|error| format!("{error:#}"))
}
