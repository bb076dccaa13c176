//! Makes a case of a pipeline and each file of its corpus.

use std::collections::BTreeSet;
use std::path::{Component, Path};
use std::sync::Arc;

use anyhow::Result;

use super::shell::Places;
use super::{Case, Script, ScriptLine, Source, glob};
use crate::config::{Config, Pipeline};

/// A folder that a command happens to name is copied for every case, so it has to be small.
const MOST_NAMED_FILES: usize = 1000;

pub fn cases<'a>(config: &'a Config, pipeline: &'a Pipeline) -> Result<Vec<Case<'a>>> {
    let files: Arc<[String]> = match &pipeline.files {
        Some(patterns) => glob::expand(config, patterns)?,
        None => named_files(config, pipeline)?,
    }
    .into();
    let case = |file: String| Case {
        id: format!("{}::{file}", pipeline.name.value),
        file,
        timeout: pipeline.timeout,
        source: Source::Pipeline { command: &pipeline.run, files: Arc::clone(&files) },
    };
    Ok(glob::expand(config, &pipeline.corpus)?.into_iter().map(case).collect())
}

/// The project's files that the command names, such as a script or `--library=lib/ops.mlir`.
fn named_files(config: &Config, pipeline: &Pipeline) -> Result<Vec<String>> {
    let mut files = BTreeSet::new();
    let bare = pattern!(r#"[^\s=,:;|&<>()'"`]+"#).find_iter(&pipeline.run).map(|word| word.as_str().to_owned());
    for word in bare.chain(shlex::split(&pipeline.run).unwrap_or_default()) {
        let word = word.trim_start_matches("-I").trim_start_matches('@').trim_start_matches("./").trim_end_matches('/');
        let is_name = matches!(Path::new(word).components().next_back(), Some(Component::Normal(_)));
        if !is_name || word.starts_with('/') || config.tools.contains_key(word) {
            continue;
        }
        let path = config.root.join(word);
        if path.is_file() {
            files.insert(word.to_owned());
        }
        let inside = glob::files_under(&path, usize::MAX, |path| !glob::is_hidden(path))?;
        if inside.len() > MOST_NAMED_FILES {
            let message = format!("this pipeline names the folder `{word}`, which is too large to copy for every case");
            return Err(config.source.error(
                &pipeline.name,
                message,
                "list what it reads under `files:`, or write `files: []`",
            ));
        }
        files.extend(inside.into_iter().map(|file| format!("{word}/{file}")));
    }
    Ok(files.into_iter().collect())
}

pub fn script(command: &str, input: &str, places: &Places) -> Script {
    // A leading dash would make an option of it.
    let input = if input.starts_with('-') { format!("./{input}") } else { input.to_owned() };
    let mut script =
        Script { stops_at_any_failure: true, names_target: command.contains("{target}"), ..Script::default() };
    let mut filled = String::new();
    let mut done = 0;
    for found in pattern!(r"\$?\{\w+\}").find_iter(command).filter(|found| !found.as_str().starts_with('$')) {
        let name = found.as_str().trim_matches(['{', '}']);
        if let Some(value) = if name == "input" { Some(input.as_str()) } else { places.get(name) } {
            filled.push_str(&command[done..found.start()]);
            script.variables.append(&mut filled, value);
            done = found.end();
        }
    }
    script.lines.push(ScriptLine { number: 0, command: filled + &command[done..] });
    script
}
