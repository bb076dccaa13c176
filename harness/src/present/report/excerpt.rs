//! Draws for a terminal an excerpt of two outputs that differ, such as those of two targets: just
//! the rows that differ. The sides are next to each other where that fits, and otherwise one is
//! above the other.

use anstyle::{AnsiColor, Style};

use crate::base::text::{count, printable};
use crate::model::excerpt::{Excerpt, Line};

/// In characters: the widest that the two sides may be next to each other.
const WIDEST: usize = 130;
/// The ` │ ` between a line's number and its text.
const RULE_WIDTH: usize = 3;
const INDENT: usize = 3;
const DIM: Style = Style::new().dimmed();

/// One side of an excerpt, escaped. It has a cell for each row, which is `None` where only the
/// other side has a line.
struct Side {
    name: String,
    style: Style,
    cells: Vec<Option<Line>>,
}

impl Side {
    fn new<'a>(
        name: &str,
        colour: AnsiColor,
        lines: impl Iterator<Item = Option<&'a Line>>,
    ) -> Self {
        let escaped = |line: &Line| Line {
            at: line.at.clone(),
            text: printable(&line.text),
        };
        Self {
            name: printable(name),
            style: colour.on_default(),
            cells: lines.map(|line| line.map(escaped)).collect(),
        }
    }

    fn widest(&self, width: impl Fn(&Line) -> usize) -> usize {
        self.cells.iter().flatten().map(width).max().unwrap_or(0)
    }

    /// Draws `AT │ TEXT`. `at` is the line's number, or the offset of a row of bytes, and is
    /// right-aligned in `gutter` columns. The text is padded to `width`, which is 0 where nothing
    /// follows it on the line.
    fn draw_cell(&self, line: Option<&Line>, gutter: usize, width: usize) -> String {
        let (at, text) = line.map_or(("", ""), |line| (&line.at, &line.text));
        let style = self.style;
        format!("{DIM}{at:>gutter$} │{DIM:#} {style}{text:width$}{style:#}")
    }
}

pub fn draw(excerpt: &Excerpt) -> String {
    let left = Side::new(
        &excerpt.left,
        AnsiColor::Red,
        excerpt.rows.iter().map(|row| row.left.as_ref()),
    );
    let right = Side::new(
        &excerpt.right,
        AnsiColor::Green,
        excerpt.rows.iter().map(|row| row.right.as_ref()),
    );
    let number_width = |line: &Line| line.at.len();
    let text_width = |line: &Line| line.text.chars().count();
    let gutter = INDENT + left.widest(number_width).max(right.widest(number_width));
    let left_width = left.widest(text_width).max(left.name.chars().count());
    let margin = " ".repeat(gutter + RULE_WIDTH);

    let mut lines = Vec::new();
    if 2 * margin.len() + left_width + right.widest(text_width) <= WIDEST {
        lines.push(format!(
            "{margin}{:left_width$}{margin}{}",
            left.name, right.name
        ));
        for (left_cell, right_cell) in left.cells.iter().zip(&right.cells) {
            lines.push(
                left.draw_cell(left_cell.as_ref(), gutter, left_width)
                    + &right.draw_cell(right_cell.as_ref(), gutter, 0),
            );
        }
    } else {
        for side in [left, right] {
            lines.push(format!("{margin}{}", side.name));
            lines.extend(
                side.cells
                    .iter()
                    .flatten()
                    .map(|line| side.draw_cell(Some(line), gutter, 0)),
            );
        }
    }
    if excerpt.omitted > 0 {
        lines.push(format!(
            "{:>gutter$}   and {}",
            "…",
            count(excerpt.omitted, "more row")
        ));
    }
    lines
        .iter()
        .map(|line| format!("{}\n", line.trim_end()))
        .collect()
}
