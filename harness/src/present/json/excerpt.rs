//! The JSON of a few lines of two outputs, side by side.

use serde::Serialize;

use crate::model::excerpt::{Excerpt, Line};

#[derive(Serialize)]
pub struct ExcerptJson {
    left: String,
    right: String,
    rows: Vec<RowJson>,
    omitted: usize,
}

#[derive(Serialize)]
struct RowJson {
    left: Option<LineJson>,
    right: Option<LineJson>,
}

#[derive(Serialize)]
struct LineJson {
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
