//! Keeps GitHub's tokens from everything but the one command that needs one.

use std::ffi::OsStr;
use std::os::unix::ffi::OsStrExt;
use std::os::unix::process::CommandExt;
use std::process::Command;

use anyhow::{Context, Result};

use crate::base::system::environment::variable;

/// A shorter value could be in other text by chance.
const SHORTEST: usize = 8;

pub fn token() -> Option<String> {
    variable("GITHUB_TOKEN")
        .or(variable("GH_TOKEN"))
        .map(|token| token.trim().to_owned())
}

/// `text` without the token, whoever put it there.
pub fn redact(text: &str) -> String {
    token()
        .filter(|token| token.len() >= SHORTEST)
        .map_or(text.to_owned(), |token| text.replace(&token, "***"))
}

fn names_a_token(name: &OsStr) -> bool {
    pattern!(r"^((GITHUB|GH)_(ENTERPRISE_)?|ACTIONS_\w+_|INPUT_([\w-]+[_-])?)TOKEN$")
        .is_match(&name.to_string_lossy())
}

/// Starts this command again without the tokens, if it has any. Removing them from each child would
/// not do: a child can read its parent's first environment in /proc.
pub fn shed() -> Result<()> {
    let all: Vec<_> = std::env::vars_os().collect();
    let tokens = all
        .iter()
        .filter(|(name, _)| names_a_token(name))
        .map(|(_, value)| value.as_bytes().trim_ascii());
    let tokens: Vec<&[u8]> = tokens.filter(|token| token.len() >= SHORTEST).collect();
    let holds_one = |value: &OsStr| {
        tokens
            .iter()
            .any(|token| memchr::memmem::find(value.as_bytes(), token).is_some())
    };
    let secret: Vec<_> = all
        .iter()
        .filter(|(name, value)| names_a_token(name) || holds_one(value))
        .collect();
    if secret.is_empty() {
        return Ok(());
    }
    let mut args = std::env::args_os();
    let mut command = Command::new(std::env::current_exe()?);
    command.arg0(args.next().unwrap_or_default()).args(args);
    for (name, _) in secret {
        command.env_remove(name);
    }
    Err(command.exec()).context("cannot start again without GitHub's token; unset it")
}
