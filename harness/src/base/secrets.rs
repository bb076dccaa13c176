//! Keeps GitHub's tokens from everything but the one command that needs one.
//!
//! samebits runs a project's build scripts and tests, which could print a token or misuse it.

use std::ffi::{OsStr, OsString};
use std::os::unix::ffi::OsStrExt;
use std::os::unix::process::CommandExt;
use std::process::Command;

use anyhow::{Context, Result};
use memchr::memmem;

use crate::base::system::environment::variable;

/// A shorter value is not searched for, as other text could contain it by chance.
const SHORTEST_TOKEN: usize = 8;

pub fn token() -> Option<String> {
    variable("GITHUB_TOKEN")
        .or(variable("GH_TOKEN"))
        .map(|token| token.trim().to_owned())
}

/// Replaces the token wherever it is in `text`.
pub fn redact(text: &str) -> String {
    match token() {
        Some(token) if token.len() >= SHORTEST_TOKEN => text.replace(&token, "***"),
        _ => text.to_owned(),
    }
}

/// Replaces this process with the same command without the tokens, if its environment has any.
/// Removing them for each child would not be enough: a child can read its parent's original
/// environment in `/proc`.
pub fn restart_without_tokens() -> Result<()> {
    let environment: Vec<_> = std::env::vars_os().collect();
    let secret_names = secret_variables(&environment);
    if secret_names.is_empty() {
        return Ok(());
    }
    let mut args = std::env::args_os();
    let mut command = Command::new(std::env::current_exe()?);
    command.arg0(args.next().unwrap_or_default()).args(args);
    for name in secret_names {
        command.env_remove(name);
    }
    Err(command.exec()).context("cannot start again without GitHub's token; unset it")
}

/// The variables that are named like a token, and those that contain the value of one.
fn secret_variables(environment: &[(OsString, OsString)]) -> Vec<&OsStr> {
    let tokens: Vec<&[u8]> = environment
        .iter()
        .filter(|(name, _)| names_a_token(name))
        .map(|(_, value)| value.as_bytes().trim_ascii())
        .filter(|token| token.len() >= SHORTEST_TOKEN)
        .collect();
    let mut names = Vec::new();
    for (name, value) in environment {
        let contains = |token| memmem::find(value.as_bytes(), token).is_some();
        if names_a_token(name) || tokens.iter().copied().any(contains) {
            names.push(name.as_os_str());
        }
    }
    names
}

/// Matches `GITHUB_TOKEN` and `GH_TOKEN` with their `ENTERPRISE` forms, the runner's
/// `ACTIONS_…_TOKEN`, and an action's input such as `INPUT_GITHUB-TOKEN`.
fn names_a_token(name: &OsStr) -> bool {
    pattern!(r"^((GITHUB|GH)_(ENTERPRISE_)?|ACTIONS_\w+_|INPUT_([\w-]+[_-])?)TOKEN$")
        .is_match(&name.to_string_lossy())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_variable_is_secret_by_its_name_or_by_holding_a_token() {
        let environment = [
            ("GITHUB_TOKEN", " made-up-value\n"),
            ("GH_TOKEN", "bin"),
            ("REMOTE", "https://made-up-value@example.com"),
            ("PATH", "/usr/bin"),
            ("OTHER_TOKEN", "another-value"),
        ];
        let environment = environment.map(|(name, value)| (name.into(), value.into()));
        assert_eq!(
            secret_variables(&environment),
            ["GITHUB_TOKEN", "GH_TOKEN", "REMOTE"]
        );
    }
}
