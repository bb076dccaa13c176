//! Makes a case of a pipeline and each file of its corpus.

use std::sync::Arc;

use anyhow::Result;

use super::{Case, Pass, Script, ScriptLine, Source, named};
use crate::project::config::{Config, Pipeline};
use crate::project::glob;
use crate::toolchain::shell::Places;

pub fn cases<'a>(config: &'a Config, pipeline: &'a Pipeline) -> Result<Vec<Case<'a>>> {
    let files: Arc<[String]> = match &pipeline.files {
        Some(patterns) => glob::expand(config, patterns)?,
        None => named::files(&config.root, &pipeline.run, |word| {
            config.tools.contains_key(word)
        })
        .map_err(|error| {
            config.source.error(
                &pipeline.name,
                format!("{error:#}"),
                "list what it reads under `files:`, or write `files: []`",
            )
        })?,
    }
    .into();
    let case = |file: String| Case {
        id: format!("{}::{file}", pipeline.name.value),
        file,
        timeout: pipeline.timeout,
        source: Source::Pipeline {
            command: &pipeline.run,
            files: Arc::clone(&files),
            pass: None,
        },
    };
    Ok(glob::expand(config, &pipeline.corpus)?
        .into_iter()
        .map(case)
        .collect())
}

/// `case` with `pass` for its `{pass}`.
pub(super) fn with_pass<'a>(case: &Case<'a>, pass: &Arc<Pass>) -> Case<'a> {
    let Source::Pipeline { command, files, .. } = &case.source else {
        unreachable!("only pipelines have passes")
    };
    Case {
        id: if pass.name.is_empty() {
            case.id.clone()
        } else {
            case.id.replacen("::", &format!("={}::", pass.name), 1)
        },
        file: case.file.clone(),
        timeout: case.timeout,
        source: Source::Pipeline {
            command,
            files: Arc::clone(files),
            pass: Some(Arc::clone(pass)),
        },
    }
}

pub fn script(command: &str, input: &str, pass: Option<&str>, places: &Places) -> Script {
    // A pass's name has no character that means anything to the shell.
    let command = &match pass {
        Some("") => {
            let unless_pass = |word: &regex::Captures<'_>| {
                if word[0].contains("{pass}") {
                    String::new()
                } else {
                    word[0].to_owned()
                }
            };
            pattern!(r#"(?:[^\s'"|;&<>()]|'[^']*'|"[^"]*")+"#)
                .replace_all(command, unless_pass)
                .into_owned()
        }
        Some(name) => command.replace("{pass}", name),
        None => command.to_owned(),
    };
    // A leading dash would make an option of it.
    let input = if input.starts_with('-') {
        format!("./{input}")
    } else {
        input.to_owned()
    };
    let mut script = Script {
        stops_at_any_failure: true,
        names_target: command.contains("{target}"),
        ..Script::default()
    };
    let mut filled = String::new();
    let mut done = 0;
    for found in pattern!(r"\$?\{\w+\}")
        .find_iter(command)
        .filter(|found| !found.as_str().starts_with('$'))
    {
        let name = found.as_str().trim_matches(['{', '}']);
        if let Some(value) = if name == "input" {
            Some(input.as_str())
        } else {
            places.get(name)
        } {
            filled.push_str(&command[done..found.start()]);
            script.variables.append(&mut filled, value);
            done = found.end();
        }
    }
    script.lines.push(ScriptLine {
        number: 0,
        command: filled + &command[done..],
    });
    script
}
