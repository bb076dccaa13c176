//! Writes the part of `reproduce.sh` that starts the tool on one target.
//!
//! That script goes into the bug report of `samebits why`, and must work on another machine without
//! samebits. So the paths of the program and the sysroot become variables.

use crate::base::system::files::text_of;
use crate::base::text::quote;
use crate::engine::investigate::replay::Replay;
use crate::engine::investigate::tool_command::ToolCommand;
use crate::engine::prepare::Ready;
use crate::toolchain::launch::Invocation;

/// A path that another machine has to change. The script takes it from its environment.
struct Variable {
    name: String,
    default: String,
}

/// The target's variables, and a shell function `target_INDEX` that runs `replay` (the tool's
/// command, with its reduced input) there. That function's arguments are further assignments for
/// the tool's environment.
pub fn text(ready: &Ready<'_>, index: usize, replay: &Replay) -> String {
    let invocation = &ready.tools[&replay.tool];
    let target = &ready.target.name;
    let variables = variables(ready, invocation);
    let mut text = String::new();
    for Variable { name, default } in &variables {
        text += &format!("[ -n \"${{{name}:-}}\" ] || {name}={}\n", quote(default));
    }
    let program = &variables[0].name;
    text += &format!("[ -x \"${program}\" ] || cannot \"there is no ${program}; set {program}\"\n");

    let mut tool = ToolCommand::new(ready, &replay.tool);
    // Another machine finds QEMU on its own PATH.
    if ready.target.qemu.is_some()
        && let Some(qemu) = invocation.executable.file_name()
        && which::which(qemu).is_ok()
    {
        tool.words[0] = qemu.to_string_lossy().into_owned();
    }
    let lines = [tool.assignments, tool.words, replay.args_for(&ready.places)];
    let command = lines
        .map(|words| shell_words(&words, &variables))
        .join(" \\\n    ");
    text += &format!("target_{index}() {{ # {target}\n");
    text += &format!(
        "  env -i PATH=\"$PATH\" \"$@\" {command}{}\n}}\n\n",
        replay.redirections()
    );
    text
}

/// The program, and then the sysroot unless that is the host's own root.
fn variables(ready: &Ready<'_>, invocation: &Invocation) -> Vec<Variable> {
    let suffix = ready
        .target
        .name
        .to_uppercase()
        .replace(|c: char| !c.is_ascii_alphanumeric(), "_");
    // A native program that is started by its loader is given to it by its real path.
    let mut program = invocation.program.clone();
    if !invocation.is_emulated && invocation.library_path.is_some() {
        program = program.canonicalize().unwrap_or(program);
    }
    let mut variables = vec![Variable {
        name: format!("PROGRAM_{suffix}"),
        default: text_of(&program),
    }];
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
    let pieces: Vec<String> = text
        .split(first.default.as_str())
        .map(|piece| quote_with_variables(piece, others))
        .collect();
    pieces.join(&format!("\"${}\"", first.name))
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
            ("$x", "'$x'"),
            ("", "''"),
        ] {
            assert_eq!(shell_words(&[word.into()], &variables), expected);
        }
    }
}
