//! Writes to this process's standard error.

use std::borrow::Cow;
use std::io::Write;

/// Like `eprintln!`, which would panic on a closed pipe.
pub fn write_error_line(text: &str) {
    let line = format!("{}\n", without_runner_commands(text));
    let _ = anstream::stderr().write_all(line.as_bytes());
}

/// A CI runner obeys a line that starts with `::`, and `##[` anywhere, whoever printed them.
pub fn without_runner_commands(text: &str) -> Cow<'_, str> {
    pattern!(r"(?m)^((?:[^\S\n]|\x1b\[[0-9;]*m)*)(::)|(##)(\[)").replace_all(text, r"$1$3\$2$4")
}
