//! Draws two outputs side by side, or on a narrow screen one above the other. Lines wrap, so that no
//! difference is out of sight. `dashboard.js` adds a curve from each line that moved to where it went.

mod pieces;

use maud::{Markup, html};

use super::outputs::Pair;
use super::parts;
use crate::analysis::compare::side_by_side::{self, Line, Mark, Row};
use crate::base::text::{count, is_binary, printable};
use crate::model::excerpt::{self, Excerpt};

/// How many rows are shown before and after one that differs.
const CONTEXT: usize = 3;
const MOST_ROWS: usize = 300;
/// In bytes.
const LARGEST_OUTPUT: usize = 2 * 1024 * 1024;

#[derive(Clone, Copy)]
enum Side {
    Left = 0,
    Right = 1,
}

/// What takes up one row on the page.
enum Slot {
    /// The row with this index.
    Row(usize),
    /// This many rows that do not differ.
    Folded(usize),
    /// This many that do, for which there is no room.
    Cut(usize),
}

struct Diff<'a> {
    rows: Vec<Row<'a>>,
    /// Unique on the page, so that the ids of its moves differ from those of other diffs.
    number: usize,
}

/// `number` must differ for each diff on a page. Returns `None` for outputs that are binary or
/// large, or whose difference no row would show.
pub fn draw([left, right]: &Pair<'_>, number: usize) -> Option<Markup> {
    let texts = [
        as_text(&left.bytes, &right.bytes)?,
        as_text(&right.bytes, &left.bytes)?,
    ];
    let rows = side_by_side::rows(&texts[0], &texts[1]);
    let slots = fold(&rows);
    if !slots.iter().any(|slot| matches!(slot, Slot::Row(_))) {
        return None;
    }
    let diff = Diff { rows, number };
    Some(html! {
        figure.diff {
            div.heads {
                span.left { "− " (printable(&left.label)) }
                span.right { "+ " (printable(&right.label)) }
            }
            div.rows { @for slot in &slots { (diff.slot(slot)) } }
            figcaption.muted {
                "A line that moved has the number of its other place. "
                mark { "Marked" } " text changed, with · for a space and → for a tab; "
                span.renumbered { "dim" } " names were only renumbered."
            }
        }
    })
}

/// Bytes that are not UTF-8 are written as escapes, and a final newline that only `other` has is told.
fn as_text(bytes: &[u8], other: &[u8]) -> Option<String> {
    if bytes.len() > LARGEST_OUTPUT || is_binary(bytes) {
        return None;
    }
    let chunks = bytes.utf8_chunks();
    let mut text = String::from_iter(
        chunks.map(|chunk| format!("{}{}", chunk.valid(), chunk.invalid().escape_ascii())),
    );
    if !bytes.is_empty() && !bytes.ends_with(b"\n") && other.ends_with(b"\n") {
        text += "⟨no final newline⟩";
    }
    Some(text)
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
        if slots.len() >= MOST_ROWS {
            let notable = is_notable[index..]
                .iter()
                .filter(|is_notable| **is_notable)
                .count();
            slots.push(if notable > 0 {
                Slot::Cut(notable)
            } else {
                Slot::Folded(rows.len() - index)
            });
            break;
        }
        let nearby = index.saturating_sub(CONTEXT)..rows.len().min(index + CONTEXT + 1);
        if is_notable[nearby].contains(&true) {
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

    fn slot(&self, slot: &Slot) -> Markup {
        match *slot {
            Slot::Folded(rows) => html! { div.folded { "⋯ " (count(rows, "unchanged line")) } },
            Slot::Cut(rows) => html! {
                div.cut { "Not shown: " (count(rows, "more changed line")) ". The whole outputs have them." }
            },
            Slot::Row(row) => html! {
                div.pair.same[!differs(&self.rows[row]) && !is_renumbered(&self.rows[row])] {
                    (self.line(row, Side::Left)) (self.line(row, Side::Right))
                }
            },
        }
    }

    fn line(&self, row: usize, side: Side) -> Markup {
        let (class, sign) = match side {
            Side::Left => ("left", "−"),
            Side::Right => ("right", "+"),
        };
        let Some(line) = self.line_at(row, side) else {
            return html! { div.line.blank.(class) {} };
        };
        let opposite = self
            .line_at(row, side.opposite())
            .filter(|other| other.moved_to.is_none());
        let other_place = line
            .moved_to
            .and_then(|row| self.line_at(row, side.opposite()));
        let is_changed = other_place.is_none()
            && differs(&self.rows[row])
            && opposite.is_none_or(|other| {
                has_mark(line, Mark::Changed) || has_mark(other, Mark::Changed)
            });
        // The two ends of a move share an id, by which `dashboard.js` joins them.
        let (way, left_end) = match (other_place, side) {
            (Some(other), Side::Left) => (format!("→{}", other.number), Some(line)),
            (Some(other), Side::Right) => (format!("←{}", other.number), Some(other)),
            (None, _) if is_changed => (sign.to_owned(), None),
            (None, _) => (String::new(), None),
        };
        let move_id = left_end.map(|left| format!("{}-{}", self.number, left.number));
        html! {
            div.line.(class).moved[other_place.is_some()].changed[is_changed] data-move=[move_id] {
                span.number { (line.number) }
                span.way { (way) }
                span.text {
                    @for (text, mark) in pieces::of(line, other_place.or(opposite)) {
                        @match mark {
                            Mark::Same => (text),
                            Mark::Renumbered => span.renumbered { (text) },
                            Mark::Changed => mark { (text) },
                        }
                    }
                }
            }
        }
    }
}

/// The few differing lines that a finding carries, for when its whole outputs are not drawn.
pub fn excerpt_table(excerpt: &Excerpt) -> Markup {
    let rows = html! {
        @for row in &excerpt.rows {
            tr { (excerpt_cell(&excerpt.left, row.left.as_ref())) (excerpt_cell(&excerpt.right, row.right.as_ref())) }
        }
    };
    html! {
        div.excerpt.stacks { (parts::table("The places that differ", &[&excerpt.left, &excerpt.right], &rows)) }
        @if excerpt.omitted > 0 { p.muted { "And " (count(excerpt.omitted, "more row")) "." } }
    }
}

fn excerpt_cell(side: &str, line: Option<&excerpt::Line>) -> Markup {
    html! {
        td data-label=(printable(side)) {
            @if let Some(line) = line {
                span.muted { (printable(&line.at)) " " }
                code { (printable(&line.text)) }
            }
        }
    }
}
