//! Prints text so that neither a closed pipe nor a CI runner reacts to it, and tells where the
//! standard streams lead.
//!
//! GitHub Actions obeys lines such as `::error::…` in a job's log, and samebits prints text that
//! comes from the tools under test.

use std::borrow::Cow;
use std::io::{Write, stderr, stdout};

use nix::libc;
use nix::sys::stat::fstat;

/// Like `eprintln!`, but without its panic on a closed pipe.
pub fn write_error_line(text: &str) {
    let line = format!("{}\n", without_runner_commands(text));
    let _ = anstream::stderr().write_all(line.as_bytes());
}

/// Puts a backslash into whatever a CI runner would obey as a command, whoever printed it: `::` at
/// the start of a line, even after spaces and colours, and `##[` anywhere.
pub fn without_runner_commands(text: &str) -> Cow<'_, str> {
    // Either groups 1 and 2 match, or 3 and 4. The backslash goes between the two.
    let command = pattern!(r"(?m)^((?:[^\S\n]|\x1b\[[0-9;]*m)*)(::)|(##)(\[)");
    command.replace_all(text, r"$1$3\$2$4")
}

/// Whether standard output and standard error are one file, pipe or terminal.
pub fn are_outputs_joined() -> bool {
    match (fstat(stdout()), fstat(stderr())) {
        (Ok(out), Ok(error)) => (out.st_dev, out.st_ino) == (error.st_dev, error.st_ino),
        _ => false,
    }
}

/// The rows and columns of standard output.
pub fn terminal_size() -> Option<(u16, u16)> {
    // SAFETY: zeros are a valid `winsize`, and the request only fills it in.
    let (result, size) = unsafe {
        let mut size: libc::winsize = std::mem::zeroed();
        let result = libc::ioctl(libc::STDOUT_FILENO, libc::TIOCGWINSZ, &raw mut size);
        (result, size)
    };
    (result == 0).then_some((size.ws_row, size.ws_col))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_what_a_runner_would_obey_is_escaped() {
        for (text, expected) in [
            ("a\n  ::error::b", "a\n  \\::error::b"),
            ("\x1b[1m::stop", "\x1b[1m\\::stop"),
            ("a ##[group]", "a ##\\[group]"),
            ("mlir::Value", "mlir::Value"),
        ] {
            assert_eq!(without_runner_commands(text), expected);
        }
    }
}
