//! A few differing lines of two outputs, side by side, as `run.json` stores them. The types repeat
//! those of `model::excerpt` to hold the file's format still when the model changes.

use serde::{Deserialize, Serialize};

use super::convert_all;
use crate::model::excerpt;

#[derive(Serialize, Deserialize)]
pub struct Excerpt {
    /// The names of the two sides, such as the targets that gave the outputs.
    left: String,
    right: String,
    rows: Vec<Row>,
    /// How many more rows differ.
    omitted: usize,
}

impl From<&excerpt::Excerpt> for Excerpt {
    fn from(excerpt: &excerpt::Excerpt) -> Self {
        let excerpt::Excerpt {
            left,
            right,
            rows,
            omitted,
        } = excerpt;
        Self {
            left: left.clone(),
            right: right.clone(),
            rows: convert_all(rows),
            omitted: *omitted,
        }
    }
}

impl From<Excerpt> for excerpt::Excerpt {
    fn from(stored: Excerpt) -> Self {
        let Excerpt {
            left,
            right,
            rows,
            omitted,
        } = stored;
        Self {
            left,
            right,
            rows: convert_all(rows),
            omitted,
        }
    }
}

/// A side is `None` where only the other has a line.
#[derive(Serialize, Deserialize)]
struct Row {
    left: Option<Line>,
    right: Option<Line>,
}

impl From<&excerpt::Row> for Row {
    fn from(row: &excerpt::Row) -> Self {
        let excerpt::Row { left, right } = row;
        Self {
            left: left.as_ref().map(Into::into),
            right: right.as_ref().map(Into::into),
        }
    }
}

impl From<Row> for excerpt::Row {
    fn from(stored: Row) -> Self {
        let Row { left, right } = stored;
        Self {
            left: left.map(Into::into),
            right: right.map(Into::into),
        }
    }
}

#[derive(Serialize, Deserialize)]
struct Line {
    /// The line's number, or the offset of a row of bytes.
    at: String,
    text: String,
}

impl From<&excerpt::Line> for Line {
    fn from(line: &excerpt::Line) -> Self {
        let excerpt::Line { at, text } = line;
        Self {
            at: at.clone(),
            text: text.clone(),
        }
    }
}

impl From<Line> for excerpt::Line {
    fn from(stored: Line) -> Self {
        let Line { at, text } = stored;
        Self { at, text }
    }
}
