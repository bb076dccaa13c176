//! Draws two outputs side by side, with a curve from each line that moved to where it went.

use maud::{Markup, html};

use super::parts;
use crate::analysis::compare::side_by_side::{self, Line, Mark, Row};
use crate::base::text::{count, is_binary, printable, shorten};
use crate::model::excerpt::{self, Excerpt};

// In pixels, as in `style/diff.css`.
const ROW_HEIGHT: usize = 22;
const GUTTER: usize = 48;

/// How many rows are shown before and after one that differs.
const CONTEXT: usize = 3;
const MOST_ROWS: usize = 300;
/// In bytes. A piece is a stretch of a line with one `Mark`: same, changed or renumbered. A longer
/// line keeps `MOST_PIECES` of its pieces, each cut to `LONGEST_PIECE` characters.
const LONGEST_LINE: usize = 400;
const MOST_PIECES: usize = 100;
const LONGEST_PIECE: usize = 100;
/// In bytes.
const LARGEST_OUTPUT: usize = 2 * 1024 * 1024;

/// One side of a diff.
#[derive(PartialEq)]
pub struct Output {
    /// The heading of this side: the targets that gave the output, or an expected output's path.
    pub label: String,
    pub bytes: Vec<u8>,
}

#[derive(Clone, Copy)]
enum Side {
    Left = 0,
    Right = 1,
}

/// What takes up one row's height on the page.
#[derive(PartialEq)]
enum Slot {
    /// The row with this index.
    Row(usize),
    /// This many rows that are not shown.
    Folded(usize),
}

struct Diff<'a> {
    rows: Vec<Row<'a>>,
    slots: Vec<Slot>,
    /// Unique on the page, so that the ids of its moves differ from those of other diffs.
    number: usize,
}

/// `number` must differ for each diff on a page. Returns `None` for outputs that are binary or
/// large, or whose difference no row would show.
pub fn draw([left, right]: &[Output; 2], number: usize) -> Option<Markup> {
    let rows = side_by_side::rows(as_text(left)?, as_text(right)?);
    let slots = fold(&rows);
    if !slots.iter().any(|slot| matches!(slot, Slot::Row(_))) {
        return None;
    }
    let diff = Diff {
        rows,
        slots,
        number,
    };
    Some(html! {
        figure.diff {
            div.heads {
                span { (printable(&left.label)) }
                span {}
                span { (printable(&right.label)) }
            }
            div.panes {
                (diff.pane(Side::Left, &left.label))
                (diff.curves())
                (diff.pane(Side::Right, &right.label))
            }
            figcaption.muted {
                "A curve and a line number join the two places of a line that moved. "
                mark { "Marked" } " text changed; "
                span.renumbered { "dim" } " names were only renumbered."
            }
        }
    })
}

fn as_text(output: &Output) -> Option<&str> {
    if output.bytes.len() > LARGEST_OUTPUT || is_binary(&output.bytes) {
        return None;
    }
    str::from_utf8(&output.bytes).ok()
}

fn has_mark(line: &Line<'_>, wanted: Mark) -> bool {
    line.pieces.iter().any(|(_, mark)| *mark == wanted)
}

/// Whether a line in it was added, removed, moved or changed.
fn differs(row: &Row<'_>) -> bool {
    row.iter().any(|line| match line {
        Some(line) => line.moved_to.is_some() || has_mark(line, Mark::Changed),
        None => true,
    })
}

/// Whether a name in the row differs only by renumbering, such as `%3` against `%4`.
fn is_renumbered(row: &Row<'_>) -> bool {
    let mut lines = row.iter().flatten();
    lines.any(|line| has_mark(line, Mark::Renumbered))
}

/// Keeps the rows that differ and a few around them, and folds the rest.
fn fold(rows: &[Row<'_>]) -> Vec<Slot> {
    let mut is_notable: Vec<bool> = rows.iter().map(differs).collect();
    // Renumbering follows from most other differences, so it only counts when it is all there is.
    if !is_notable.contains(&true) {
        is_notable = rows.iter().map(is_renumbered).collect();
    }
    let mut slots = Vec::new();
    for index in 0..rows.len() {
        let nearby = index.saturating_sub(CONTEXT)..rows.len().min(index + CONTEXT + 1);
        if is_notable[nearby].contains(&true) && slots.len() < MOST_ROWS {
            slots.push(Slot::Row(index));
        } else if let Some(Slot::Folded(folded)) = slots.last_mut() {
            *folded += 1;
        } else {
            slots.push(Slot::Folded(1));
        }
    }
    slots
}

impl Side {
    fn opposite(self) -> Self {
        match self {
            Self::Left => Self::Right,
            Self::Right => Self::Left,
        }
    }
}

impl<'a> Diff<'a> {
    fn line_at(&self, row: usize, side: Side) -> Option<&Line<'a>> {
        self.rows[row][side as usize].as_ref()
    }

    /// The two ends of a move and its curve share this id, so that `dashboard.js` can highlight
    /// them together.
    fn move_id(&self, left: &Line<'_>) -> String {
        format!("{}-{}", self.number, left.number)
    }

    fn pane(&self, side: Side, label: &str) -> Markup {
        html! {
            div.pane role="region" aria-label=(printable(label)) tabindex="0" {
                div.lines { @for slot in &self.slots { (self.slot(slot, side)) } }
            }
        }
    }

    fn slot(&self, slot: &Slot, side: Side) -> Markup {
        match *slot {
            Slot::Folded(rows) => html! {
                div.line.folded { span.number {} "⋯ " (count(rows, "more line")) }
            },
            Slot::Row(row) => match self.line_at(row, side) {
                Some(line) => self.line(line, side),
                None => html! { div.line.blank {} },
            },
        }
    }

    fn line(&self, line: &Line<'_>, side: Side) -> Markup {
        let is_changed = has_mark(line, Mark::Changed);
        // The same line on the other side, if it moved.
        let partner = line
            .moved_to
            .and_then(|row| self.line_at(row, side.opposite()));
        let move_id = partner.map(|partner| match side {
            Side::Left => self.move_id(line),
            Side::Right => self.move_id(partner),
        });
        let sign = match (partner, side) {
            (Some(partner), Side::Left) => format!("→{}", partner.number),
            (Some(partner), Side::Right) => format!("←{}", partner.number),
            (None, Side::Left) if is_changed => "−".to_owned(),
            (None, Side::Right) if is_changed => "+".to_owned(),
            (None, _) => String::new(),
        };
        html! {
            div.line.moved[partner.is_some()].changed[is_changed] data-move=[move_id] {
                span.number { (line.number) }
                span.way { (sign) }
                @for (text, mark) in printable_pieces(line) {
                    @match mark {
                        Mark::Same => (text),
                        Mark::Renumbered => span.renumbered { (text) },
                        Mark::Changed => mark { (text) },
                    }
                }
            }
        }
    }

    /// The gutter between the panes, with a curve for each move whose two ends are shown.
    fn curves(&self) -> Markup {
        let moved_lines = (0..self.rows.len())
            .filter_map(|row| Some((row, self.line_at(row, Side::Left)?)))
            .filter(|(_, line)| line.moved_to.is_some());
        let height = self.slots.len() * ROW_HEIGHT;
        html! {
            svg.joins aria-hidden="true" width=(GUTTER) height=(height) {
                @for (row, line) in moved_lines.take(MOST_ROWS) {
                    @if let Some(curve) = self.curve(row, line) {
                        path d=(curve) data-move=(self.move_id(line)) {}
                    }
                }
            }
        }
    }

    /// An SVG path from `line`, on the left in `row`, to where it went. `None` if either end is
    /// folded.
    fn curve(&self, row: usize, line: &Line<'_>) -> Option<String> {
        let from = self.y_of(row)?;
        let to = self.y_of(line.moved_to?)?;
        let middle = GUTTER / 2;
        Some(format!(
            "M0 {from}C{middle} {from} {middle} {to} {GUTTER} {to}"
        ))
    }

    /// The height of the row's middle, in pixels from the top.
    fn y_of(&self, row: usize) -> Option<usize> {
        let position = self.slots.iter().position(|slot| *slot == Slot::Row(row))?;
        Some(position * ROW_HEIGHT + ROW_HEIGHT / 2)
    }
}

/// The line's text, with neighbouring pieces joined where they have the same mark.
fn printable_pieces(line: &Line<'_>) -> Vec<(String, Mark)> {
    let mut pieces = Vec::new();
    for neighbours in line.pieces.chunk_by(|(_, a), (_, b)| a == b) {
        let text: String = neighbours.iter().map(|(text, _)| *text).collect();
        let (_, mark) = neighbours[0];
        pieces.push((parts::printable_code(&text), mark));
    }
    // Each piece is cut by itself, so that a change near the end of a long line still shows.
    let length: usize = pieces.iter().map(|(text, _)| text.len()).sum();
    if length > LONGEST_LINE {
        pieces.truncate(MOST_PIECES);
        for (text, _) in &mut pieces {
            *text = shorten(text, LONGEST_PIECE);
        }
    }
    pieces
}

/// The few differing lines that a finding carries, for when its whole outputs are not drawn.
pub fn excerpt_table(excerpt: &Excerpt) -> Markup {
    let rows = html! {
        @for row in &excerpt.rows {
            tr { (excerpt_cell(row.left.as_ref())) (excerpt_cell(row.right.as_ref())) }
        }
    };
    html! {
        (parts::table("The places that differ", &[&excerpt.left, &excerpt.right], &rows))
        @if excerpt.omitted > 0 { p.muted { "And " (count(excerpt.omitted, "more row")) "." } }
    }
}

fn excerpt_cell(line: Option<&excerpt::Line>) -> Markup {
    html! {
        td {
            @if let Some(line) = line {
                span.muted { (printable(&line.at)) " " }
                code { (printable(&line.text)) }
            }
        }
    }
}
