//! Lays out two whole outputs in rows for the dashboard's side-by-side diff, pairing the lines that
//! moved and marking the words that differ.
//!
//! It is for the eye, and proves nothing: `classify` says what the difference is.

mod layout;
mod scan;

use super::alignment::differing_middle;
use layout::Layout;
use scan::{Definition, ScannedLine};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Mark {
    Same,
    /// Another name for the same value, as `%3` here and `%5` on the other side.
    Renumbered,
    Changed,
}

pub struct Line<'a> {
    /// From 1.
    pub number: usize,
    /// The line's whole text, cut into words, white space and punctuation.
    pub pieces: Vec<(&'a str, Mark)>,
    /// If the line moved, the row in which the other side has it.
    pub moved_to: Option<usize>,
}

/// The left side's line and the right side's. `None` leaves that side blank.
pub type Row<'a> = [Option<Line<'a>>; 2];

pub fn rows<'a>(left: &'a str, right: &'a str) -> Vec<Row<'a>> {
    let (left, right) = (scan::lines(left), scan::lines(right));
    let layout = Layout::of(&left, &right);
    let mut left = Side::new(left);
    let mut right = Side::new(right);
    for (row, &[a, b]) in layout.rows.iter().enumerate() {
        if let Some(a) = a {
            left.places[a].row = row;
        }
        if let Some(b) = b {
            right.places[b].row = row;
        }
    }
    for &(a, b) in &layout.moves {
        left.places[a].partner = Some(Partner::Moved(b));
        right.places[b].partner = Some(Partner::Moved(a));
    }
    for row in &layout.rows {
        if let [Some(a), Some(b)] = *row
            && left.places[a].partner.is_none()
            && right.places[b].partner.is_none()
        {
            left.places[a].partner = Some(Partner::Opposite(b));
            right.places[b].partner = Some(Partner::Opposite(a));
        }
    }
    layout
        .rows
        .iter()
        .map(|[a, b]| {
            [
                a.map(|a| left.line(a, &right)),
                b.map(|b| right.line(b, &left)),
            ]
        })
        .collect()
}

/// One output's lines, and where each is in the layout.
struct Side<'a> {
    lines: Vec<ScannedLine<'a>>,
    places: Vec<Place>,
}

#[derive(Clone, Copy, Default)]
struct Place {
    row: usize,
    partner: Option<Partner>,
}

/// The line of the other side with which a line is compared.
#[derive(Clone, Copy)]
enum Partner {
    /// It stands in the same row.
    Opposite(usize),
    Moved(usize),
}

impl<'a> Side<'a> {
    fn new(lines: Vec<ScannedLine<'a>>) -> Self {
        Self {
            places: vec![Place::default(); lines.len()],
            lines,
        }
    }

    fn partner_of(&self, line: usize) -> Option<usize> {
        let (Partner::Opposite(partner) | Partner::Moved(partner)) = self.places[line].partner?;
        Some(partner)
    }

    fn line(&self, index: usize, other: &Side<'_>) -> Line<'a> {
        let line = &self.lines[index];
        let marks = match self.partner_of(index).map(|partner| &other.lines[partner]) {
            Some(partner) if partner.words.len() == line.words.len() => {
                self.mark_each_word(line, partner)
            }
            Some(partner) => mark_the_middle(&line.words, &partner.words),
            None => vec![Mark::Changed; line.words.len()],
        };
        let moved_to = match self.places[index].partner {
            Some(Partner::Moved(partner)) => Some(other.places[partner].row),
            _ => None,
        };
        Line {
            number: index + 1,
            pieces: line.words.iter().copied().zip(marks).collect(),
            moved_to,
        }
    }

    fn mark_each_word(&self, line: &ScannedLine<'_>, partner: &ScannedLine<'_>) -> Vec<Mark> {
        let mark = |at: usize| {
            let is_same_text = line.words[at] == partner.words[at];
            match (line.definitions[at], partner.definitions[at]) {
                (None, None) if is_same_text => Mark::Same,
                (Some(own), Some(other)) if self.is_same_value(own, other) => {
                    if is_same_text {
                        Mark::Same
                    } else {
                        Mark::Renumbered
                    }
                }
                _ => Mark::Changed,
            }
        };
        (0..line.words.len()).map(mark).collect()
    }

    /// Two names are the same value only if the lines that define them are partners.
    fn is_same_value(&self, own: Definition, other: Definition) -> bool {
        self.partner_of(own.line) == Some(other.line) && own.position == other.position
    }
}

/// Marks all but the words with which both lines start and end.
fn mark_the_middle(words: &[&str], partner_words: &[&str]) -> Vec<Mark> {
    let (middle, _) = differing_middle(words, partner_words);
    let mut marks = vec![Mark::Same; words.len()];
    marks[middle].fill(Mark::Changed);
    marks
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::base::seeded;

    /// The right side, with `(renumbered)`, `[changed]` and the row that a line came from.
    fn shown(left: &str, right: &str) -> Vec<String> {
        let piece = |(text, mark): &(&str, Mark)| match mark {
            Mark::Same => (*text).to_owned(),
            Mark::Renumbered => format!("({text})"),
            Mark::Changed => format!("[{text}]"),
        };
        let line = |line: &Line<'_>| {
            let text: String = line.pieces.iter().map(piece).collect();
            match line.moved_to {
                Some(row) => format!("{text} <-{row}"),
                None => text,
            }
        };
        rows(left, right)
            .iter()
            .filter_map(|row| row[1].as_ref().map(line))
            .collect()
    }

    #[test]
    fn a_moved_op_is_paired_and_its_new_number_is_no_change() {
        let left = "%0 = a.x 1\n%1 = a.x 2\n%2 = a.x 3\na.use %0, %2\n";
        let right = "%0 = a.x 2\n%1 = a.x 3\n%2 = a.x 1\na.use %2, %1\n";
        assert_eq!(
            shown(left, right),
            [
                "(%0) = a.x 2",
                "(%1) = a.x 3",
                "(%2) = a.x 1 <-0",
                "a.use (%2), (%1)"
            ]
        );
    }

    #[test]
    fn another_operand_is_a_change_even_under_the_old_name_and_a_new_constant_does_not_spread() {
        let left = "%0 = a.x 1\n%1 = a.x 2\n%2 = a.x 3\na.use %0, %2\n";
        assert_eq!(
            shown(left, "%0 = a.x 2\n%1 = a.x 3\n%2 = a.x 1\na.use %0, %1\n")[3],
            "a.use [%0], (%1)"
        );
        assert_eq!(
            shown(left, &left.replace("x 1", "x 7")),
            ["%0 = a.x [7]", "%1 = a.x 2", "%2 = a.x 3", "a.use %0, %2"]
        );
    }

    const ANY_CODE: &str = "([%^]?[abv01é] ?[=:{]?\n?){0,30}";

    proptest::proptest! {
        #![proptest_config(seeded::cases(256))]

        #[test]
        fn every_line_of_both_sides_is_shown_once_and_in_order(left in ANY_CODE, right in ANY_CODE) {
            let all = rows(&left, &right);
            for (side, text) in [&left, &right].into_iter().enumerate() {
                let lines = all.iter().filter_map(|row| row[side].as_ref());
                let shown: Vec<String> = lines
                    .map(|line| line.pieces.iter().map(|(text, _)| *text).collect())
                    .collect();
                proptest::prop_assert_eq!(shown, text.split_terminator('\n').collect::<Vec<_>>());
            }
        }
    }
}
