//! Writes the part of `reproduce.sh` that starts the tool on one target.
//!
//! That script goes into the bug report of `samebits why`, and must work on another machine without
//! samebits. So the paths of the program and the sysroot become variables.

use super::helpers::Helpers;
use crate::base::system::files::text_of;
use crate::base::text::quote;
use crate::engine::investigate::replay::Replay;
use crate::engine::investigate::tool_command::ToolCommand;
use crate::engine::prepare::Ready;
use crate::toolchain::launch::Invocation;

/// A path that another machine has to change. The script takes it from its environment.
#[derive(Clone)]
struct Variable {
    name: String,
    default: String,
}

/// The target's variables, and a shell function `target_INDEX` that runs `replay` (the tool's
/// command, with its reduced input) there. That function's arguments are further assignments for
/// the tool's environment.
pub fn text(ready: &Ready<'_>, index: usize, replay: &Replay, helpers: &Helpers) -> String {
    let invocation = &ready.tools[&replay.tool];
    let variables = variables(ready, invocation, helpers);
    let mut text = String::new();
    for Variable { name, default } in &variables {
        text += &format!("[ -n \"${{{name}:-}}\" ] || {name}={}\n", quote(default));
    }
    let program = &variables[0].name;
    text += &format!("[ -x \"${program}\" ] || cannot \"there is no ${program}; set {program}\"\n");
    for path in &helpers.of_host {
        let name = path.rsplit('/').next().unwrap_or(path);
        let message = format!("the tool starts {name}, which is not installed");
        let [path, name, message] = [path, name, &message].map(quote);
        text += &format!("[ -x {path} ] || command -v {name} >/dev/null || cannot {message}\n");
    }

    let assignments = ToolCommand::new(ready, &replay.tool).assignments;
    let args = replay.args_for(&ready.places);
    let mut search_path = "$PATH".to_owned();
    let (start, args) = if !helpers.needs_tree {
        let words = start_words(ready, invocation);
        (
            shell_words(&words, &variables),
            shell_words(&args, &variables),
        )
    } else {
        let tree = format!("$work/tree.{index}");
        let (set_up, in_tree) = set_up_tree(ready, invocation, helpers, &variables, index);
        text += &format!("tree=\"{tree}\"\n{set_up}");
        search_path = format!("{tree}.bin:$PATH");
        (
            start_of_copy(ready, invocation, &in_tree[0].name, &variables),
            shell_words(&args, &in_tree),
        )
    };
    let command = [shell_words(&assignments, &variables), start, args].join(" \\\n    ");
    text += &format!("target_{index}() {{ # {}\n", ready.target.name);
    text += &format!(
        "  env -i PATH=\"{search_path}\" \"$@\" {command}{}\n}}\n\n",
        replay.redirections()
    );
    text
}

/// The commands that put the tool and its helpers into `$tree`, and the variables that they set:
/// one for each of `variables`, with its place in that tree.
fn set_up_tree(
    ready: &Ready<'_>,
    tool: &Invocation,
    helpers: &Helpers,
    variables: &[Variable],
    index: usize,
) -> (String, Vec<Variable>) {
    let copy_in = |invocation: &Invocation| {
        let mut files = vec![program_of(invocation)];
        if has_loader(invocation) {
            files.push(text_of(&invocation.executable));
        }
        format!("copy_in {}\n", shell_words(&files, variables))
    };
    let mut text = copy_in(tool);
    let mut in_tree = variables.to_vec();
    for (position, variable) in in_tree.iter_mut().enumerate() {
        let original = variable.name.clone();
        variable.name = format!("{}_{index}", original.to_lowercase());
        text += &match position {
            0 => format!("{}=$copy tool_folder=${{copy%/*}}\n", variable.name),
            _ => format!("{}=$tree$(readlink -f \"${original}\")\n", variable.name),
        };
    }
    for helper in &helpers.of_target {
        let start = start_of_copy(ready, helper, "copy", variables);
        text += &copy_in(helper);
        text += &format!("wrap {} {start}\n", quote(helper.name()));
    }
    (text, in_tree)
}

/// The shell words that start the program's copy, whose path is in the variable `copy`.
fn start_of_copy(
    ready: &Ready<'_>,
    invocation: &Invocation,
    copy: &str,
    variables: &[Variable],
) -> String {
    let program = program_of(invocation);
    let mut words = Vec::new();
    for (index, word) in start_words(ready, invocation).into_iter().enumerate() {
        words.push(if word == program {
            format!("\"${copy}\"")
        } else if index == 0 && has_loader(invocation) {
            format!("\"${copy}.loader\"")
        } else {
            shell_words(&[word], variables)
        });
    }
    words.join(" ")
}

/// What comes before a program's own arguments.
fn start_words(ready: &Ready<'_>, invocation: &Invocation) -> Vec<String> {
    let mut words = ToolCommand::of(invocation, ready).words;
    // Another machine finds QEMU on its own PATH.
    if invocation.is_emulated
        && let Some(qemu) = invocation.executable.file_name()
        && which::which(qemu).is_ok()
    {
        words[0] = qemu.to_string_lossy().into_owned();
    }
    words
}

/// Whether it is a native program that is started by its sysroot's loader.
pub fn has_loader(invocation: &Invocation) -> bool {
    !invocation.is_emulated && invocation.library_path.is_some()
}

/// A loader is given a program by its real path.
fn program_of(invocation: &Invocation) -> String {
    match invocation.program.canonicalize() {
        Ok(real) if has_loader(invocation) => text_of(&real),
        _ => text_of(&invocation.program),
    }
}

/// The program, the build folder if helpers may be in it, and the sysroot unless that is the host's
/// own root.
fn variables(ready: &Ready<'_>, invocation: &Invocation, helpers: &Helpers) -> Vec<Variable> {
    let suffix = ready
        .target
        .name
        .to_uppercase()
        .replace(|c: char| !c.is_ascii_alphanumeric(), "_");
    let mut variables = vec![Variable {
        name: format!("PROGRAM_{suffix}"),
        default: program_of(invocation),
    }];
    if let Some(build) = &ready.places.build
        && helpers.needs_tree
    {
        variables.push(Variable {
            name: format!("BUILD_{suffix}"),
            default: build.clone(),
        });
    }
    if !ready.places.sysroot.is_empty() {
        variables.push(Variable {
            name: format!("SYSROOT_{suffix}"),
            default: ready.places.sysroot.clone(),
        });
    }
    variables
}

fn shell_words(words: &[String], variables: &[Variable]) -> String {
    let shell_word = |word: &String| {
        if word.is_empty() {
            "''".to_owned()
        } else {
            quote_with_variables(word, variables)
        }
    };
    words.iter().map(shell_word).collect::<Vec<_>>().join(" ")
}

/// Quotes `text`, with each of `variables` in place of its default value.
fn quote_with_variables(text: &str, variables: &[Variable]) -> String {
    if text.is_empty() {
        return String::new();
    }
    let Some((first, others)) = variables.split_first() else {
        return quote(text).into_owned();
    };
    // `/bin/yosys` is no part of `/bin/yosys-abc`.
    let continues_name = |rest: &str| pattern!(r"^[\w.+-]").is_match(rest);
    let mut found = text.match_indices(&first.default).map(|(start, _)| start);
    match found.find(|start| !continues_name(&text[start + first.default.len()..])) {
        Some(start) => format!(
            "{}\"${}\"{}",
            quote_with_variables(&text[..start], others),
            first.name,
            quote_with_variables(&text[start + first.default.len()..], variables)
        ),
        None => quote_with_variables(text, others),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn paths_become_variables_and_the_rest_is_quoted() {
        let variables = [("P", "/root/bin/opt"), ("S", "/root")].map(|(name, default)| Variable {
            name: name.into(),
            default: default.into(),
        });
        for (word, expected) in [
            ("/root/bin/opt", r#""$P""#),
            ("/root/a b", r#""$S"'/a b'"#),
            ("/root/bin/opt-helper", r#""$S"/bin/opt-helper"#),
            ("$x", "'$x'"),
            ("", "''"),
        ] {
            assert_eq!(shell_words(&[word.into()], &variables), expected);
        }
    }
}
