//! A line of a file.

use std::fmt;

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Location {
    pub file: String,
    pub line: u32,
}

impl Location {
    /// Starts the path of a file in a target's build folder, which is elsewhere for each.
    pub const BUILD_FOLDER: &str = "<build>/";

    /// Whether the build made the file, so that no repository has it.
    pub fn is_generated(&self) -> bool {
        self.file.starts_with(Self::BUILD_FOLDER)
    }

    pub fn file_name(&self) -> &str {
        self.file.rsplit('/').next().unwrap_or(&self.file)
    }
}

impl fmt::Display for Location {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(formatter, "{}:{}", self.file, self.line)
    }
}
