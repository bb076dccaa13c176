//! Asks a tool for its registered passes and pipelines, and makes cases of each.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::Arc;

use anyhow::Result;

use super::{Case, Pass, pipeline};
use crate::analysis::diagnose::first_errors;
use crate::base::system::process::ask;
use crate::base::system::temporary::Temporary;
use crate::base::text::{closest, command_line};
use crate::engine::prepare::Ready;
use crate::model::kind::Kind;
use crate::model::problem::Problem;
use crate::project::config::{Config, Passes, Pipeline};
use crate::project::glob;

/// Every pass that the tool has on this target.
pub fn registered(passes: &Passes, ready: &Ready<'_>) -> Result<BTreeSet<String>> {
    let mut command = ready.tools[&passes.tool].command_in(&ready.env);
    let folder = Temporary::new()?;
    let answer = ask(command.args(passes.arguments()).current_dir(folder.path()))?;
    let names = parse(&answer.text, passes.listed_by.is_some());
    if answer.success && !names.is_empty() {
        return Ok(names);
    }
    let command = command_line(std::iter::once(passes.tool.as_str()).chain(passes.arguments()));
    let problem = if answer.success {
        "lists no passes"
    } else {
        "failed"
    };
    let finding = Problem::error(
        Kind::Configuration,
        &passes.tool,
        format!("`{command}` {problem}"),
    )
    .with_output(first_errors(&answer.text))
    .with_fix("under `passes-listed-by:`, give arguments on which it prints one pass on each line");
    Err(finding.into())
}

pub fn in_help(help: &str) -> BTreeSet<String> {
    parse(help, false)
}

/// MLIR's help has them in two sections, with their options indented further.
fn parse(text: &str, may_be_plain: bool) -> BTreeSet<String> {
    let (mut names, mut is_inside) = (BTreeSet::new(), false);
    for line in text.lines() {
        is_inside = pattern!("^ +(Passes|Pass Pipelines):$").is_match(line)
            || (is_inside && !pattern!(r"^  \S|^\S.* [Oo]ptions:$").is_match(line));
        let entry = pattern!(r"^      --?(\w[\w.+-]*)")
            .captures(line)
            .filter(|_| is_inside);
        names.extend(entry.map(|entry| entry[1].to_owned()));
    }
    if !names.is_empty() || !may_be_plain {
        return names;
    }
    let lines = text.lines().filter(|line| !line.trim_end().ends_with(':'));
    lines
        .filter_map(|line| Some(pattern!(r"^\s*-*(\w[\w.+-]*)").captures(line)?[1].to_owned()))
        .collect()
}

/// The pipeline's cases without a pass, then those of each selected pass that any target has.
pub(super) fn cases<'a>(
    config: &'a Config,
    pipeline: &'a Pipeline,
    passes: &Passes,
    by_target: Vec<(String, BTreeSet<String>)>,
) -> Result<Vec<Case<'a>>> {
    let mut targets: BTreeMap<String, Vec<String>> = BTreeMap::new();
    for (target, names) in by_target {
        names
            .into_iter()
            .for_each(|name| targets.entry(name).or_default().push(target.clone()));
    }
    let (mut selected, mut left_out) = (BTreeSet::new(), BTreeSet::new());
    for pattern in &passes.patterns {
        let negated = pattern.value.strip_prefix('!');
        let matcher = glob::matcher(config, pattern, negated.unwrap_or(&pattern.value))?;
        let matching: Vec<&String> = targets
            .keys()
            .filter(|name| matcher.is_match(name))
            .collect();
        if matching.is_empty() && negated.is_none() && !targets.is_empty() {
            let help = match closest(&pattern.value, targets.keys().map(String::as_str)) {
                Some(near) => format!("did you mean `{near}`?"),
                None => format!(
                    "`samebits exec --target TARGET -- {} --help` shows its passes",
                    passes.tool
                ),
            };
            return Err(config.source.error(
                pattern,
                format!("`{}` has no such pass", passes.tool),
                help,
            ));
        }
        if negated.is_some() {
            &mut left_out
        } else {
            &mut selected
        }
        .extend(matching);
    }
    if selected.is_subset(&left_out) && !targets.is_empty() {
        return Err(config.source.error(
            &pipeline.name,
            "`passes` leaves out every pass that it selects",
            "narrow the patterns that start with `!`",
        ));
    }
    let plain = pipeline::cases(config, pipeline)?;
    super::check_count(
        config,
        plain.len() * (1 + selected.difference(&left_out).count()),
    )?;
    let chosen = selected.difference(&left_out).map(|name| Pass {
        name: (*name).clone(),
        targets: Some(targets[*name].clone()),
    });
    let all = std::iter::once(Pass {
        name: String::new(),
        targets: None,
    })
    .chain(chosen)
    .map(Arc::new);
    Ok(all
        .flat_map(|pass| {
            plain
                .iter()
                .map(move |case| pipeline::with_pass(case, &pass))
        })
        .collect())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_the_entries_of_the_two_sections_are_passes() {
        let help = "  Compiler passes to run\n    Passes:\n      --tile   -   Tiles\n        --size=<int> - Size\n    =big - Big\n\
                    wrapped text\n      --cse  - CSE\n    Pass Pipelines:\n      --all - All\n  --version - Version\n\
                    \x20     --other - Not a pass\n";
        assert_eq!(Vec::from_iter(parse(help, false)), ["all", "cse", "tile"]);
        let list = "Module passes:\n  inline\n  --gvn<pre> Numbers values\n";
        assert_eq!(
            (parse(list, false).len(), Vec::from_iter(parse(list, true))),
            (0, vec!["gvn".into(), "inline".into()])
        );
    }
}
