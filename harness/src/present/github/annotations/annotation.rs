//! An annotation as GitHub takes it: on a file of the repository, and within its limits on size.

use serde::Serialize;

use crate::base::text::{printable, shorten};

// In bytes. GitHub allows 255 characters for a title, and 64 KB for a message.
const LONGEST_TITLE: usize = 240;
const LONGEST_MESSAGE: usize = 4000;
const LONGEST_PATH: usize = 1000;
/// In characters.
const LONGEST_LINE: usize = 1000;
/// Line numbers are kept within a signed 32-bit integer.
const LAST_LINE_NUMBER: u32 = i32::MAX.cast_unsigned();

#[derive(Clone, Copy, PartialEq, Eq, Hash, Serialize)]
#[serde(rename_all = "lowercase")]
pub enum Level {
    Failure,
    Warning,
    Notice,
}

/// It is serialised with the field names of GitHub's API.
#[derive(Clone, PartialEq, Eq, Hash, Serialize)]
pub struct Annotation {
    pub path: String,
    pub start_line: u32,
    end_line: u32,
    #[serde(rename = "annotation_level")]
    pub level: Level,
    pub title: String,
    pub message: String,
}

/// A line of a file in the repository.
pub struct Position {
    /// From the repository's root.
    path: String,
    line: u32,
}

impl Annotation {
    pub fn new(position: Position, level: Level, title: &str, message: &[String]) -> Self {
        let lines: Vec<String> = message
            .iter()
            .flat_map(|text| text.lines())
            .map(|line| printable(&shorten(line, LONGEST_LINE)))
            .collect();
        Self {
            path: position.path,
            start_line: position.line,
            end_line: position.line,
            level,
            title: clip(printable(title), LONGEST_TITLE),
            message: clip(lines.join("\n"), LONGEST_MESSAGE),
        }
    }

    pub(super) fn copy_at(&self, position: Position) -> Self {
        Self {
            path: position.path,
            start_line: position.line,
            end_line: position.line,
            ..self.clone()
        }
    }
}

impl Position {
    /// `file` is relative to the folder of `config`, which is relative to the repository's root.
    /// `None` if it is not in the repository.
    pub fn new(config: &str, file: &str, line: u32) -> Option<Self> {
        Some(Self {
            path: path_in_repository(config, file)?,
            line: line.clamp(1, LAST_LINE_NUMBER),
        })
    }

    /// The first line of the configuration file (`samebits.yaml`), for what has no better place.
    /// `config` is its path from the repository's root.
    pub fn of_config(config: &str) -> Self {
        let file_name = config.rsplit('/').next().unwrap_or(config);
        Self::new(config, file_name, 1).unwrap_or_else(|| Self {
            path: "samebits.yaml".to_owned(),
            line: 1,
        })
    }
}

fn path_in_repository(config: &str, file: &str) -> Option<String> {
    // An absolute path, or a name such as `<stdin>` or `{sysroot}/…`.
    let is_elsewhere = file.starts_with(['/', '<', '{']);
    if is_elsewhere || file.len() > LONGEST_PATH || file.contains(char::is_control) {
        return None;
    }
    let (folder, _) = config.rsplit_once('/').unwrap_or_default();
    let mut components = Vec::new();
    for component in folder.split('/').chain(file.split('/')) {
        match component {
            "" | "." => {}
            ".." => {
                // With nothing left to remove, the path has left the repository.
                components.pop()?;
            }
            name => components.push(name),
        }
    }
    if components.is_empty() {
        return None;
    }
    Some(components.join("/"))
}

/// At most `bytes` of `text`, with an ellipsis if there was more.
fn clip(mut text: String, bytes: usize) -> String {
    if text.len() > bytes {
        text.truncate(text.floor_char_boundary(bytes - '…'.len_utf8()));
        text.push('…');
    }
    text
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_path_is_from_the_repositorys_root_and_never_leaves_it() {
        for (config, file, expected) in [
            ("samebits.yaml", "./test/a.mlir", Some("test/a.mlir")),
            (
                "ci/hls/samebits.yaml",
                "../../test/a.mlir",
                Some("test/a.mlir"),
            ),
            ("ci/samebits.yaml", "../../a.mlir", None),
            ("../samebits.yaml", "a.mlir", None),
            ("samebits.yaml", "/etc/passwd", None),
            ("samebits.yaml", "<stdin>", None),
        ] {
            assert_eq!(path_in_repository(config, file).as_deref(), expected);
        }
    }

    #[test]
    fn a_clipped_text_fits_and_ends_on_a_whole_character() {
        for (text, expected) in [("abcdef", "abcdef"), ("abcdefg", "abc…"), ("éééé", "é…")]
        {
            assert_eq!(clip(text.to_owned(), 6), expected);
        }
    }
}
