//! Asks a tool for its registered passes and pass pipelines, and makes cases of the selected ones.
//!
//! This serves `passes:` on an entry of `pipelines:`, which is a shell command and no pass
//! pipeline. The command runs over each corpus file once for each pass, with the pass's name for
//! `{pass}`.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::Arc;

use anyhow::Result;

use super::pass_uses::{self, Options};
use super::pipeline::{Inputs, PassChoice, Registered};
use super::{Case, check_count};
use crate::analysis::diagnose::first_errors;
use crate::base::system::files::read;
use crate::base::text::{closest, command_line};
use crate::engine::prepare::{Ready, ask_tool};
use crate::model::kind::Kind;
use crate::model::problem::Problem;
use crate::project::config::{Config, Passes, Pipeline, Text};
use crate::project::glob;

/// For each pass, the targets that register it.
type Registry = BTreeMap<String, Vec<String>>;

/// Every pass that the tool has on this target.
pub fn registered(config: &Config, passes: &Passes, ready: &Ready<'_>) -> Result<BTreeSet<String>> {
    let answer = ask_tool(config, ready, &passes.tool, passes.arguments())?;
    let mut names = in_help(&answer.text);
    if names.is_empty() && passes.listed_by.is_some() {
        names = in_plain_list(&answer.text);
    }
    if answer.success && !names.is_empty() {
        return Ok(names);
    }

    let command = command_line(std::iter::once(passes.tool.as_str()).chain(passes.arguments()));
    let message = if answer.success {
        format!("`{command}` lists no passes")
    } else {
        format!("`{command}` failed")
    };
    let fix = "under `passes-listed-by:`, give arguments on which it prints one pass on each line";
    let problem = Problem::error(Kind::Configuration, &passes.tool, message)
        .with_output(first_errors(&answer.text))
        .with_fix(fix);
    Err(problem.into())
}

/// MLIR's `--help` has the passes in two sections, with their options indented further.
pub fn in_help(help: &str) -> BTreeSet<String> {
    let section_heading = pattern!("^ +(Passes|Pass Pipelines):$");
    let other_option_or_heading = pattern!(r"^  \S|^\S.* [Oo]ptions:$");
    let pass_flag = pattern!(r"^      --?(\w[\w.+-]*)");
    let mut names = BTreeSet::new();
    let mut is_in_section = false;
    for line in help.lines() {
        if section_heading.is_match(line) {
            is_in_section = true;
        } else if other_option_or_heading.is_match(line) {
            is_in_section = false;
        }
        if is_in_section && let Some(entry) = pass_flag.captures(line) {
            names.insert(entry[1].to_owned());
        }
    }
    names
}

/// The first word of each line that is not a heading.
fn in_plain_list(list: &str) -> BTreeSet<String> {
    list.lines()
        .filter(|line| !line.trim_end().ends_with(':'))
        .filter_map(|line| pattern!(r"^\s*-*(\w[\w.+-]*)").captures(line))
        .map(|entry| entry[1].to_owned())
        .collect()
}

/// The pipeline's cases without a pass, then those of each selected pass that any target has, then
/// those that the RUN lines of `options-from:` add.
pub(super) fn cases<'a>(
    config: &Config,
    pipeline: &'a Pipeline,
    passes: &Passes,
    by_target: Vec<(String, BTreeSet<String>)>,
) -> Result<Vec<Case<'a>>> {
    let mut registry = Registry::new();
    for (target, names) in by_target {
        for name in names {
            registry.entry(name).or_default().push(target.clone());
        }
    }
    let selected = select(config, passes, &registry)?;
    if selected.is_empty() && !registry.is_empty() {
        return Err(config.source.error(
            &pipeline.name,
            "`passes` leaves out every pass that it selects",
            "narrow the patterns that start with `!`",
        ));
    }
    let inputs = Inputs::find(config, pipeline)?;
    check_count(config, inputs.corpus.len() * (1 + selected.len()))?;

    let choice = |name: &String, options, reading_flags| PassChoice {
        registered: Some(Registered {
            name: name.clone(),
            options,
            targets: registry[name].clone(),
        }),
        reading_flags,
    };
    let mut cases = inputs.cases(Some(PassChoice::default()));
    for name in &selected {
        cases.extend(inputs.cases(Some(choice(name, Options::None, Vec::new()))));
    }
    for test in &inputs.tests {
        let mut uses = pass_uses::in_test(&read(&config.root.join(test))?, &passes.tool);
        let is_in_corpus = inputs.corpus.binary_search(test).is_ok();
        uses.passes.retain(|(name, options)| {
            selected.contains(&name) && !(is_in_corpus && *options == Options::None)
        });
        let flags = Vec::from_iter(uses.reading_flags);
        if !is_in_corpus && !uses.passes.is_empty() {
            let baseline = PassChoice {
                registered: None,
                reading_flags: flags.clone(),
            };
            cases.push(inputs.case(test, Some(Arc::new(baseline))));
        }
        for (name, options) in uses.passes {
            cases.push(inputs.case(test, Some(Arc::new(choice(&name, options, flags.clone())))));
        }
    }
    Ok(cases)
}

/// The passes that match a pattern, and no pattern that starts with `!`.
fn select<'r>(config: &Config, passes: &Passes, registry: &'r Registry) -> Result<Vec<&'r String>> {
    let mut included = BTreeSet::new();
    let mut excluded = BTreeSet::new();
    for pattern in &passes.patterns {
        let negated = pattern.value.strip_prefix('!');
        let matcher = glob::matcher(config, pattern, negated.unwrap_or(&pattern.value))?;
        let matching: Vec<&String> = registry
            .keys()
            .filter(|name| matcher.is_match(name))
            .collect();
        if negated.is_some() {
            excluded.extend(matching);
            continue;
        }
        // If no target could be asked, the pattern is not at fault.
        if matching.is_empty() && !registry.is_empty() {
            return Err(no_such_pass(config, &passes.tool, pattern, registry));
        }
        included.extend(matching);
    }
    Ok(included.difference(&excluded).copied().collect())
}

fn no_such_pass(config: &Config, tool: &str, pattern: &Text, registry: &Registry) -> anyhow::Error {
    let help = match closest(&pattern.value, registry.keys().map(String::as_str)) {
        Some(similar) => format!("did you mean `{similar}`?"),
        None => format!("`samebits exec --target TARGET -- {tool} --help` shows its passes"),
    };
    let message = format!("`{tool}` has no such pass");
    config.source.error(pattern, message, help)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_the_entries_of_the_two_sections_are_passes() {
        let help = "  Compiler passes to run
    Passes:
      --tile   -   Tiles
        --size=<int> - Size
    =big - Big
wrapped text
      --cse  - CSE
    Pass Pipelines:
      --all - All
  --version - Version
      --other - Not a pass
";
        assert_eq!(Vec::from_iter(in_help(help)), ["all", "cse", "tile"]);
    }

    #[test]
    fn a_plain_list_has_a_pass_on_each_line_but_its_headings() {
        let list = "Module passes:\n  inline\n  --gvn<pre> Numbers values\n";
        assert!(in_help(list).is_empty());
        assert_eq!(Vec::from_iter(in_plain_list(list)), ["gvn", "inline"]);
    }
}
