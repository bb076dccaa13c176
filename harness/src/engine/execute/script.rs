//! A case's script as bash reads it, and what takes bash's place when the script is one plain command.

use std::fmt::Write;
use std::path::Path;

use anyhow::Result;
use nix::sys::resource::{Resource, setrlimit};
use nix::sys::stat::{Mode, umask};

use super::trampoline::LINE_VARIABLE;
use crate::base::limits::LARGEST_FILE;
use crate::base::system::files::text_of;
use crate::base::text::quote;
use crate::engine::cases::{Script, WORK_DESCRIPTOR, WORK_FOLDER};
use crate::toolchain::shell::{CASE_VARIABLE, Variables};

/// In a case's folder: the number of each line that the script has reached.
pub const LINES: &str = "lines";
/// Tells a trampoline that no shell came before it.
const WITHOUT_SHELL: &str = "SAMEBITS_WITHOUT_SHELL";
const UMASK: u32 = 0o022;

/// Commands that do not exist are noted, because `not` and XFAIL would turn them into passes.
const GUARDS: &str = r#"command_not_found_handle() {
  echo "$1" >>"$samebits_case/missing"
  echo "$1: command not found" >&2
  return 127
}
not() {
  local word
  for word; do
    [[ $word == --crash ]] && continue
    [[ $word && -L $samebits_case/stand-ins/$word ]] && { "$word"; return; }
    type -t -- "$word" >/dev/null || echo "$word" >>"$samebits_case/missing"
    break
  done
  command not "$@"
}
"#;

pub fn limits() -> String {
    format!("ulimit -c 0\nulimit -f {} 2>/dev/null", LARGEST_FILE / 1024)
}

/// The script of the case in `folder`. It starts at `nesting` below the work folder.
pub fn render(
    script: &Script,
    folder: &Path,
    nesting: &str,
    env: &[(String, String)],
) -> Result<String> {
    let mut text = format!("{CASE_VARIABLE}={}\n{GUARDS}", quote(&text_of(folder)));
    if !env.iter().any(|(name, _)| name == "SHELL") {
        text.push_str("export -n SHELL\n");
    }
    writeln!(
        text,
        "set {}o pipefail\numask {UMASK:03o}\n{}",
        if script.forgives_pipes { '+' } else { '-' },
        limits()
    )?;
    writeln!(
        text,
        "exec {WORK_DESCRIPTOR}<work && cd {WORK_FOLDER}/{nesting} || exit"
    )?;
    for (index, value) in script.variables.0.iter().enumerate() {
        writeln!(text, "export {}={}", Variables::name(index), quote(value))?;
    }
    for assignment in &script.exports {
        writeln!(text, "export {assignment}")?;
    }
    for line in &script.lines {
        writeln!(
            text,
            "export {LINE_VARIABLE}={0}; echo {0} >>\"$samebits_case/{LINES}\"",
            line.number
        )?;
        // Through `eval`, so that an unclosed quote cannot swallow the lines after it.
        let (before, after) = if script.stops_at_any_failure {
            ("set -e; ", "")
        } else {
            ("", " || exit")
        };
        writeln!(text, "{before}eval -- {}{after}", quote(&line.command))?;
    }
    Ok(text)
}

/// The words of a script that asks nothing of the shell but to split them. Starting bash would be
/// a third of such a case's overhead.
pub fn plain_words(script: &Script, env: &[(String, String)]) -> Option<Vec<String>> {
    let [line] = script.lines.as_slice() else {
        return None;
    };
    let command = line.command.trim_matches([' ', '\n']);
    let is_plain =
        pattern!(r#"^(?:[A-Za-z0-9_@%+=:,./ -]|'[^']*'|"[^"$`\\]*")+$"#).is_match(command);
    let concerns_bash = env
        .iter()
        .any(|(name, _)| pattern!("^(BASH|SHELLOPTS|SHLVL|POSIXLY)").is_match(name));
    shlex::split(command).filter(|_| is_plain && !concerns_bash)
}

/// What `render`'s script would have exported before it ran `program`.
pub fn plain_variables(
    script: &Script,
    folder: &Path,
    nesting: &str,
    program: &Path,
) -> [(&'static str, String); 6] {
    [
        (
            "PWD",
            format!("{WORK_FOLDER}/{nesting}")
                .trim_end_matches('/')
                .to_owned(),
        ),
        ("OLDPWD", text_of(folder)),
        ("SHLVL", "1".into()),
        ("_", text_of(program)),
        (
            LINE_VARIABLE,
            script
                .lines
                .first()
                .map_or(0, |line| line.number)
                .to_string(),
        ),
        (WITHOUT_SHELL, String::new()),
    ]
}

/// In a trampoline that no shell came before, sets what the shell would have, and returns true.
///
/// # Safety
/// It changes the environment, so there may be no other thread.
pub unsafe fn stand_in_for_shell() -> bool {
    if std::env::var_os(WITHOUT_SHELL).is_none() {
        return false;
    }
    // SAFETY: the caller's promise.
    unsafe { std::env::remove_var(WITHOUT_SHELL) };
    umask(Mode::from_bits_truncate(UMASK));
    // As in `limits`, one that is lower already stays.
    let _ = setrlimit(Resource::RLIMIT_CORE, 0, 0);
    let _ = setrlimit(Resource::RLIMIT_FSIZE, LARGEST_FILE, LARGEST_FILE);
    true
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;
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
        #![proptest_config(crate::base::seeded::cases(256))]

        #[test]
        fn plain_words_are_those_that_bash_finds(rest in r#"([a@%+=:,./ -]|'[ -&(-~\n]{0,3}'|"[ -~\n]{0,3}"|[ -~]){0,5}"#) {
            let command = format!("printf '<%s>' a {rest}");
            if let Some(words) = words(&command) {
                let printed = std::process::Command::new("bash").arg("-c").arg(&command).output().unwrap().stdout;
                let expected: String = words[2..].iter().map(|word| format!("<{word}>")).collect();
                prop_assert_eq!(String::from_utf8_lossy(&printed), expected);
            }
        }
    }
}
