//! Finds a value for `LD_PRELOAD` that loads a library into a target's programs, and that the
//! host's programs accept too.
//!
//! The variable must pass through the host's shell to reach what a tool starts with `system`, or
//! what a wrapper script starts. The host's loader complains of a library for another architecture.
//! So the path has a token that each loader expands in its own way, and that leads the host's to a
//! library that does nothing.

use std::os::unix::fs::symlink;
use std::path::{Path, PathBuf};
use std::process::Command;

use anyhow::Result;

use crate::base::system::files::{create_folder, text_of};
use crate::base::system::process::ask;
use crate::base::system::programs::TRACE_LIBRARIES;
use crate::toolchain::launch::Invocation;

/// `$LIB` tells Debian's architectures apart. Elsewhere it may be `lib64` for all of them.
const TOKENS: [&str; 2] = ["$LIB", "$PLATFORM"];
/// Every glibc has it, and it replaces no function of any other library.
const HARMLESS_LIBRARY: &str = "libdl.so.2";
/// These make a loader print each token's expansion, and where `HARMLESS_LIBRARY` is.
const QUESTION: [(&str, &str); 4] = [
    (TRACE_LIBRARIES, "1"),
    ("LD_DEBUG", "libs"),
    ("LD_PRELOAD", HARMLESS_LIBRARY),
    ("LD_LIBRARY_PATH", "/<LIB=$LIB>:/<PLATFORM=$PLATFORM>"),
];

/// `probe` is any dynamically linked program of the target. Links are made in `folder`.
pub fn path(folder: &Path, name: &str, library: &Path, probe: &Invocation) -> Result<String> {
    if !probe.is_emulated {
        return Ok(text_of(library));
    }
    let host = ask(&mut host_shell())?.text;
    let Some(harmless) = harmless_library(&host) else {
        // The host's shell is static, or its C library is not glibc.
        return Ok(text_of(library));
    };
    let mut asking = probe.clone().with_variables(&QUESTION);
    // They would replace the question's `LD_LIBRARY_PATH`.
    asking.moved_libraries = None;
    let target = ask(&mut asking.command_in(&[]))?.text;
    let Some(choice) = distinguishing_token(&host, &target) else {
        // The target has the host's architecture, as when QEMU emulates another processor model.
        return Ok(text_of(library));
    };
    for (expansion, file) in [(choice.on_host, &*harmless), (choice.on_target, library)] {
        create_folder(&folder.join(expansion))?;
        symlink(file, folder.join(expansion).join(name))?;
    }
    Ok(text_of(&folder.join(choice.token).join(name)))
}

fn host_shell() -> Command {
    let mut command = Command::new("/bin/sh");
    command.args(["-c", ""]).env_clear().envs(QUESTION);
    command
}

fn harmless_library(log: &str) -> Option<PathBuf> {
    let (_, rest) = log.split_once(&format!("\t{HARMLESS_LIBRARY} => "))?;
    let path = Path::new(rest.split_once(" (0x")?.0);
    path.is_file().then(|| path.to_owned())
}

struct Choice<'a> {
    token: &'static str,
    on_host: &'a str,
    on_target: &'a str,
}

fn distinguishing_token<'a>(host_log: &'a str, target_log: &'a str) -> Option<Choice<'a>> {
    TOKENS.into_iter().find_map(|token| {
        let on_host = expansion(token, host_log)?;
        let on_target = expansion(token, target_log)?;
        (on_host != on_target).then_some(Choice {
            token,
            on_host,
            on_target,
        })
    })
}

fn expansion<'a>(token: &str, log: &'a str) -> Option<&'a str> {
    let (_, rest) = log.split_once(&format!("/<{}=", token.trim_start_matches('$')))?;
    Some(rest.split_once('>')?.0)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_token_is_the_first_that_the_two_loaders_expand_differently() {
        let host =
            " search path=/<LIB=lib64>/tls:/<LIB=lib64>:/<PLATFORM=haswell>\t(LD_LIBRARY_PATH)";
        let table = [
            (
                "/<LIB=lib/s390x-linux-gnu>:/<PLATFORM=z900>",
                Some(["$LIB", "lib64", "lib/s390x-linux-gnu"]),
            ),
            (
                "/<LIB=lib64>:/<PLATFORM=aarch64>",
                Some(["$PLATFORM", "haswell", "aarch64"]),
            ),
            ("/<LIB=lib64>", None),
            ("", None),
        ];
        for (target, expected) in table {
            let choice = distinguishing_token(host, target);
            let found = choice.map(|choice| [choice.token, choice.on_host, choice.on_target]);
            assert_eq!(found, expected, "{target}");
        }
    }
}
