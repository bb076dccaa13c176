//! The JSON of a few lines of two outputs, side by side.
//!
//! It is a finding's `excerpts` (docs/commands.md) and the `first.excerpt` of `why` (docs/why.md).

use serde::Serialize;

use crate::model::excerpt::{Excerpt, Line};

#[derive(Serialize)]
pub struct ExcerptJson {
    /// `left` and `right` say whose output each side is, such as a target's.
    left: String,
    right: String,
    rows: Vec<RowJson>,
    /// How many more rows differ.
    omitted: usize,
}

/// A side is null where only the other has a line.
#[derive(Serialize)]
struct RowJson {
    left: Option<LineJson>,
    right: Option<LineJson>,
}

#[derive(Serialize)]
struct LineJson {
    /// The line's number, or the offset of a row of bytes.
    at: String,
    text: String,
}

impl From<Excerpt> for ExcerptJson {
    fn from(excerpt: Excerpt) -> Self {
        let line = |Line { at, text }| LineJson { at, text };
        let rows = excerpt.rows.into_iter().map(|row| RowJson {
            left: row.left.map(line),
            right: row.right.map(line),
        });
        Self {
            left: excerpt.left,
            right: excerpt.right,
            rows: rows.collect(),
            omitted: excerpt.omitted,
        }
    }
}
