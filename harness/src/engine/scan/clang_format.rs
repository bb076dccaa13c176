//! Formats the lines that a fix changed with clang-format, if the project has a style file.

use std::io::{Seek, Write};
use std::path::{Path, PathBuf};
use std::process::Command;

use anyhow::{Context, Result, ensure};
use similar::{DiffTag, TextDiff};

use crate::base::system::programs;
use crate::base::text::saved::Form;

/// Debian and Ubuntu install it as `clang-format-19` and the like.
const VERSIONS: std::ops::Range<u32> = 11..40;

/// `after` is the text of the file at `path`, with its fixes.
pub fn changed_lines(path: &Path, before: &str, after: &str) -> Result<String> {
    let has_style = |folder: &Path| {
        [".clang-format", "_clang-format"]
            .iter()
            .any(|name| folder.join(name).is_file())
    };
    let ranges = changed_ranges(before, after);
    if ranges.is_empty() || !path.ancestors().any(has_style) {
        return Ok(after.to_owned());
    }
    let program = find().context("the changes are not formatted: the project has a .clang-format, but clang-format is not on PATH")?;
    let mut input = tempfile::tempfile()?;
    input.write_all(after.as_bytes())?;
    input.rewind()?;
    let mut command = Command::new(program);
    command
        .arg("--sort-includes=false")
        .arg("--assume-filename")
        .arg(path)
        .args(ranges)
        .stdin(input);
    let output = command
        .output()
        .context("the changes are not formatted: clang-format cannot be started")?;
    let complaint = String::from_utf8_lossy(&output.stderr);
    ensure!(
        output.status.success(),
        "some changes are not formatted: clang-format says: {}",
        complaint.lines().next().unwrap_or_default()
    );
    let formatted = String::from_utf8(output.stdout)?;
    ensure!(
        Form::of(formatted.as_bytes()) == Form::of(after.as_bytes())
            && has_only_crlf(&formatted) == has_only_crlf(after),
        "some changes are not formatted: clang-format would change their files' line endings"
    );
    Ok(formatted)
}

fn has_only_crlf(text: &str) -> bool {
    text.matches('\n').count() == text.matches("\r\n").count()
}

fn find() -> Option<PathBuf> {
    let mut numbered = VERSIONS
        .rev()
        .map(|version| format!("clang-format-{version}"));
    programs::find("clang-format").or_else(|| numbered.find_map(|name| programs::find(&name)))
}

/// As clang-format's options.
fn changed_ranges(before: &str, after: &str) -> Vec<String> {
    let diff = TextDiff::from_lines(before, after);
    let changes = diff
        .ops()
        .iter()
        .filter(|change| change.tag() != DiffTag::Equal);
    let lines = changes
        .map(|change| change.new_range())
        .filter(|lines| !lines.is_empty());
    lines
        .map(|lines| format!("--lines={}:{}", lines.start + 1, lines.end))
        .collect()
}
