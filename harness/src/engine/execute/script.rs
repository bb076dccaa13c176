//! Writes a case's script for bash, or does without bash if the script is one plain command.
//!
//! Both ways have to give a tool the same surroundings, so they are kept side by side. Either way
//! the tool is reached through a trampoline, which is samebits under the tool's name.

use std::fmt::Write;
use std::path::Path;

use anyhow::Result;
use nix::sys::resource::{Resource, setrlimit};
use nix::sys::stat::{Mode, umask};

use super::layout::{HELPER_STUBS, LINES_REACHED, MISSING_COMMANDS, WORK};
use crate::base::limits::LARGEST_FILE;
use crate::base::system::files::text_of;
use crate::base::text::quote;
use crate::engine::cases::{Script, WORK_DESCRIPTOR, WORK_FOLDER};
use crate::toolchain::shell::{CASE_VARIABLE, Variables};

/// Tells a trampoline the number of the line that started it.
pub const LINE_VARIABLE: &str = "SAMEBITS_LINE";
/// Tells a trampoline that no shell came before it.
const WITHOUT_SHELL: &str = "SAMEBITS_WITHOUT_SHELL";
const UMASK: u32 = 0o022;

/// What started a trampoline.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Caller {
    /// The case's shell, or a program that it ran.
    Script,
    /// The executor itself, so the trampoline does the shell's part too.
    Executor,
}

/// Shell commands that forbid core dumps and limit the size of a case's files.
pub fn limit_commands() -> String {
    format!("ulimit -c 0\nulimit -f {} 2>/dev/null", LARGEST_FILE / 1024)
}

/// Shell functions that note each command that does not exist, because `not` and XFAIL would turn
/// that failure into a pass.
fn missing_command_guards() -> String {
    format!(
        r#"command_not_found_handle() {{
  echo "$1" >>"${CASE_VARIABLE}/{MISSING_COMMANDS}"
  echo "$1: command not found" >&2
  return 127
}}
not() {{
  local word
  for word; do
    [[ $word == --crash ]] && continue
    [[ $word && -L ${CASE_VARIABLE}/{HELPER_STUBS}/$word ]] && {{ "$word"; return; }}
    type -t -- "$word" >/dev/null || echo "$word" >>"${CASE_VARIABLE}/{MISSING_COMMANDS}"
    break
  done
  command not "$@"
}}
"#
    )
}

/// The text of the script for the case in `folder`. It starts in `subfolder` of the work folder.
pub fn render(
    script: &Script,
    folder: &Path,
    subfolder: &str,
    env: &[(String, String)],
) -> Result<String> {
    let mut text = String::new();
    writeln!(text, "{CASE_VARIABLE}={}", quote(&text_of(folder)))?;
    text.push_str(&missing_command_guards());
    // SHELL is set only for bash's own sake, unless the configuration sets it too.
    if !env.iter().any(|(name, _)| name == "SHELL") {
        writeln!(text, "export -n SHELL")?;
    }
    let pipefail = if script.without_pipefail { "+o" } else { "-o" };
    writeln!(text, "set {pipefail} pipefail")?;
    writeln!(text, "umask {UMASK:03o}")?;
    writeln!(text, "{}", limit_commands())?;
    writeln!(
        text,
        "exec {WORK_DESCRIPTOR}<{WORK} && cd {WORK_FOLDER}/{subfolder} || exit"
    )?;
    for (index, value) in script.variables.0.iter().enumerate() {
        writeln!(text, "export {}={}", Variables::name(index), quote(value))?;
    }
    for assignment in &script.exports {
        writeln!(text, "export {assignment}")?;
    }
    for line in &script.lines {
        let number = line.number;
        writeln!(
            text,
            "export {LINE_VARIABLE}={number}; echo {number} >>\"${CASE_VARIABLE}/{LINES_REACHED}\""
        )?;
        // Through `eval`, so that an unclosed quote cannot swallow the lines after it.
        let command = quote(&line.command);
        if script.stops_at_any_failure {
            writeln!(text, "set -e; eval -- {command}")?;
        } else {
            writeln!(text, "eval -- {command} || exit")?;
        }
    }
    Ok(text)
}

/// The words of a script that needs nothing of the shell but to split them, or `None` if it needs
/// bash. Starting bash would be a third of such a case's overhead.
pub fn plain_words(script: &Script, env: &[(String, String)]) -> Option<Vec<String>> {
    let [line] = script.lines.as_slice() else {
        return None;
    };
    let command = line.command.trim_matches([' ', '\n']);
    // Only characters that mean nothing to bash, and quotes within which nothing is expanded.
    let is_plain =
        pattern!(r#"^(?:[A-Za-z0-9_@%+=:,./ -]|'[^']*'|"[^"$`\\]*")+$"#).is_match(command);
    let configures_bash = env
        .iter()
        .any(|(name, _)| pattern!("^(BASH|SHELLOPTS|SHLVL|POSIXLY)").is_match(name));
    if !is_plain || configures_bash {
        return None;
    }
    shlex::split(command)
}

/// For a plain command: the variables that bash would have exported before it ran `program`.
pub fn plain_variables(
    script: &Script,
    folder: &Path,
    subfolder: &str,
    program: &Path,
) -> [(&'static str, String); 6] {
    let start = format!("{WORK_FOLDER}/{subfolder}");
    let line = script.lines.first().map_or(0, |line| line.number);
    [
        ("PWD", start.trim_end_matches('/').to_owned()),
        ("OLDPWD", text_of(folder)),
        ("SHLVL", "1".into()),
        ("_", text_of(program)),
        (LINE_VARIABLE, line.to_string()),
        (WITHOUT_SHELL, String::new()),
    ]
}

/// Tells a trampoline what started it. If that was no shell, this sets the umask and limits that
/// the shell would have.
///
/// # Safety
/// It changes the environment, so there may be no other thread.
pub unsafe fn set_up_if_no_shell() -> Caller {
    if std::env::var_os(WITHOUT_SHELL).is_none() {
        return Caller::Script;
    }
    // SAFETY: the caller's promise.
    unsafe { std::env::remove_var(WITHOUT_SHELL) };
    umask(Mode::from_bits_truncate(UMASK));
    // As with `limit_commands`, this fails if the limit is lower already, and that one then stays.
    let _ = setrlimit(Resource::RLIMIT_CORE, 0, 0);
    let _ = setrlimit(Resource::RLIMIT_FSIZE, LARGEST_FILE, LARGEST_FILE);
    Caller::Executor
}

#[cfg(test)]
mod tests {
    use std::process::Command;

    use proptest::prelude::*;

    use super::*;
    use crate::base::seeded;
    use crate::engine::cases::ScriptLine;

    fn words(command: &str) -> Option<Vec<String>> {
        plain_words(
            &Script {
                lines: vec![ScriptLine {
                    number: 0,
                    command: command.into(),
                }],
                ..Script::default()
            },
            &[],
        )
    }

    #[test]
    fn quotes_are_plain_and_any_other_syntax_is_not() {
        assert_eq!(
            words("opt a.mlir -p='m(f{a=1 b})' \"x y\"\n").unwrap(),
            ["opt", "a.mlir", "-p=m(f{a=1 b})", "x y"]
        );
        for command in [
            "a *", "a ~", "a {b,c}", "a #b", "a\nb", "a|b", "a >b", "a $b", "a \"$b\"", "a \\b",
            "a 'b", "a&",
        ] {
            assert_eq!(words(command), None, "{command}");
        }
    }

    proptest! {
        #![proptest_config(seeded::cases(256))]

        #[test]
        fn plain_words_are_those_that_bash_finds(rest in r#"([a@%+=:,./ -]|'[ -&(-~\n]{0,3}'|"[ -~\n]{0,3}"|[ -~]){0,5}"#) {
            let command = format!("printf '<%s>' a {rest}");
            if let Some(words) = words(&command) {
                let printed = Command::new("bash").arg("-c").arg(&command).output().unwrap().stdout;
                let expected: String = words[2..].iter().map(|word| format!("<{word}>")).collect();
                prop_assert_eq!(String::from_utf8_lossy(&printed), expected);
            }
        }
    }
}
