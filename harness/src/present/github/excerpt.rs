//! Shows an excerpt in the style of a unified diff, as GitHub has no room for two columns.
//!
//! An excerpt has only the rows that differ. Each line's `at` is its number, or for binary output
//! its offset.

use crate::base::text::count;
use crate::model::excerpt::{Excerpt, Line};

/// Two lines for each row, two for the names and one for the count of the rest make 29, which fits
/// in the 30 lines to which `summary` cuts each collapsible block.
const MOST_ROWS: usize = 13;

/// The left side's lines, then the right side's.
pub fn diff_lines(excerpt: &Excerpt) -> Vec<String> {
    let rows = &excerpt.rows[..excerpt.rows.len().min(MOST_ROWS)];
    let mut lines = vec![
        format!("--- {}", excerpt.left),
        format!("+++ {}", excerpt.right),
    ];
    for line in rows.iter().filter_map(|row| row.left.as_ref()) {
        lines.push(signed('-', line));
    }
    for line in rows.iter().filter_map(|row| row.right.as_ref()) {
        lines.push(signed('+', line));
    }
    let omitted = excerpt.omitted + excerpt.rows.len() - rows.len();
    if omitted > 0 {
        lines.push(format!("… and {}", count(omitted, "more row")));
    }
    lines
}

fn signed(sign: char, line: &Line) -> String {
    format!("{sign}{:>5} | {}", line.at, line.text)
}
