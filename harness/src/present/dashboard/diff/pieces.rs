//! Prepares one line of a diff so that its difference can be seen: it narrows a long changed word to
//! the characters that differ, shortens what is the same, and spells out what is invisible.

use crate::analysis::compare::side_by_side::{Line, Mark};
use crate::base::text::count;
use crate::present::dashboard::parts::printable_code;

/// In characters, as are the others. A longer changed stretch is compared character by character.
const LONGEST_WORD: usize = 24;
/// Fewer equal characters than this between two that differ are marked along with them.
const SHORTEST_GAP: usize = 4;
/// A longer line is shortened.
const LONGEST_LINE: usize = 400;
/// How much is then kept at each end of a stretch.
const KEPT_WHEN_SAME: usize = 24;
const KEPT_WHEN_CHANGED: usize = 80;
const MOST_PIECES: usize = 60;

/// A stretch of a line with one mark.
pub type Piece = (String, Mark);

/// `partner` is the line of the other side with which `line` is compared.
pub fn of(line: &Line<'_>, partner: Option<&Line<'_>>) -> Vec<Piece> {
    let mut pieces = joined(line);
    if let Some(partner) = partner {
        pieces = narrowed(pieces, &joined(partner));
    }
    let length: usize = pieces.iter().map(|(text, _)| text.chars().count()).sum();
    if length > LONGEST_LINE {
        pieces = shortened(pieces);
    }
    // All of a line that only one side has is marked, and its indentation is no news.
    let shows_spaces = partner.is_some() || pieces.iter().all(|(text, _)| text.trim().is_empty());
    for (text, mark) in &mut pieces {
        if *mark == Mark::Changed {
            *text = spelt_out(text);
            if shows_spaces {
                *text = with_outer_spaces_dotted(text);
            }
        }
        *text = printable_code(text);
    }
    pieces
}

fn joined(line: &Line<'_>) -> Vec<Piece> {
    let stretches = line.pieces.chunk_by(|(_, a), (_, b)| a == b);
    stretches
        .map(|words| (words.iter().map(|(text, _)| *text).collect(), words[0].1))
        .collect()
}

fn narrowed(pieces: Vec<Piece>, partner: &[Piece]) -> Vec<Piece> {
    let is_changed = |(_, mark): &&Piece| *mark == Mark::Changed;
    if pieces.iter().filter(is_changed).count() != partner.iter().filter(is_changed).count() {
        return pieces;
    }
    let mut others = partner.iter().filter(is_changed);
    let mut narrowed = Vec::new();
    for (text, mark) in pieces {
        let other = if mark == Mark::Changed {
            others.next()
        } else {
            None
        };
        match other {
            Some((other, _)) if text.len() > LONGEST_WORD && text != *other => {
                narrowed.extend(by_characters(&text, other))
            }
            _ => narrowed.push((text, mark)),
        }
    }
    narrowed
}

fn by_characters(text: &str, other: &str) -> Vec<Piece> {
    let (own, other) = (Vec::from_iter(text.chars()), Vec::from_iter(other.chars()));
    let mut marks = vec![Mark::Same; own.len()];
    if own.len() == other.len() {
        let differing = Vec::from_iter((0..own.len()).filter(|index| own[*index] != other[*index]));
        for near in differing.chunk_by(|a, b| b - a <= SHORTEST_GAP) {
            marks[near[0]..=near[near.len() - 1]].fill(Mark::Changed);
        }
    } else {
        let start = own.iter().zip(&other).take_while(|(a, b)| a == b).count();
        let from_the_end = own[start..].iter().rev().zip(other[start..].iter().rev());
        let end = own.len() - from_the_end.take_while(|(a, b)| a == b).count();
        // Where the other side only has more, the character at that place is marked.
        let start = start.min(own.len() - 1);
        marks[start..end.max(start + 1)].fill(Mark::Changed);
    }
    let marked = Vec::from_iter(own.into_iter().zip(marks));
    let stretches = marked.chunk_by(|(_, a), (_, b)| a == b);
    stretches
        .map(|stretch| {
            (
                stretch.iter().map(|(character, _)| character).collect(),
                stretch[0].1,
            )
        })
        .collect()
}

/// A stretch loses its middle, as its ends are beside a difference, or are one.
fn shortened(pieces: Vec<Piece>) -> Vec<Piece> {
    // Renumbered names must not use up the room.
    let stretches =
        pieces.chunk_by(|(_, a), (_, b)| (*a == Mark::Changed) == (*b == Mark::Changed));
    let has_change = pieces.iter().any(|(_, mark)| *mark == Mark::Changed);
    let mut kept: Vec<Piece> = Vec::new();
    if has_change {
        for stretch in stretches {
            let mark = if stretch[0].1 == Mark::Changed {
                Mark::Changed
            } else {
                Mark::Same
            };
            kept.push((
                stretch.iter().map(|(text, _)| text.as_str()).collect(),
                mark,
            ));
        }
    } else {
        kept = pieces;
    }
    let rest = kept.split_off(kept.len().min(MOST_PIECES));
    for (text, mark) in &mut kept {
        let ends = if *mark == Mark::Same {
            KEPT_WHEN_SAME
        } else {
            KEPT_WHEN_CHANGED
        };
        let characters = Vec::from_iter(text.chars());
        if characters.len() > 3 * ends {
            let (start, end) = (&characters[..ends], &characters[characters.len() - ends..]);
            let left_out = characters.len() - 2 * ends;
            *text = format!(
                "{}⟨{left_out} characters⟩{}",
                String::from_iter(start),
                String::from_iter(end)
            );
        }
    }
    if !rest.is_empty() {
        let changes = rest.iter().filter(|(_, mark)| *mark != Mark::Same).count();
        kept.push((
            format!("⟨… and {}⟩", count(changes, "more difference")),
            Mark::Changed,
        ));
    }
    kept
}

fn spelt_out(text: &str) -> String {
    let invisible = pattern!(r"[\p{White_Space}\p{Cc}\p{Cf}\p{Mn}--\x20]");
    let name = |found: &regex::Captures<'_>| match &found[0] {
        "\t" => "→".to_owned(),
        "\r" => "␍".to_owned(),
        other => String::from_iter(
            other
                .chars()
                .map(|character| format!("⟨U+{:04X}⟩", u32::from(character))),
        ),
    };
    invisible.replace_all(text, name).into_owned()
}

fn with_outer_spaces_dotted(text: &str) -> String {
    let dots = |found: &regex::Captures<'_>| "·".repeat(found[0].len());
    pattern!(r"^ +| +$| {2,}")
        .replace_all(text, dots)
        .into_owned()
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::analysis::compare::side_by_side::rows;

    /// The right line, with what has changed in brackets.
    fn shown(left: &str, right: &str) -> String {
        let rows = rows(left, right);
        let [left, right] = &rows[0];
        let pieces = of(right.as_ref().unwrap(), left.as_ref()).into_iter();
        pieces
            .map(|(text, mark)| {
                if mark == Mark::Changed {
                    format!("[{text}]")
                } else {
                    text
                }
            })
            .collect()
    }

    #[test]
    fn what_the_eye_cannot_see_is_spelt_out() {
        for (left, right, expected) in [
            ("a b", "a  b", "a[··]b"),
            ("a b", "a\tb", "a[→]b"),
            ("a b", "a b ", "a b[·]"),
            ("a b", "a b\r", "a b[␍]"),
            ("a b", "a\u{a0}b", "a[⟨U+00A0⟩]b"),
            ("a b", "a b\u{200b}", "a b[⟨U+200B⟩]"),
        ] {
            assert_eq!(shown(left, right), expected);
        }
    }

    #[test]
    fn a_long_constant_keeps_the_bytes_that_differ() {
        let constant = |middle: &str| format!("dense<0x{0}{middle}{0}>", "0".repeat(5000));
        for (left, right, marked) in [
            ("12AB", "AB12", "0[AB12]0"),
            ("12", "1FF2", "1[FF]2"),
            ("1FF2", "12", "1[2]0"),
        ] {
            let shown = shown(&constant(left), &constant(right));
            assert!(shown.contains(marked) && shown.len() < 200, "{shown}");
        }
    }

    #[test]
    fn a_line_with_very_many_changes_says_how_many_are_left_out() {
        let shown = shown(&"1, ".repeat(500), &"2, ".repeat(500));
        assert!(shown.ends_with("[⟨… and 470 more differences⟩]"), "{shown}");
    }
}
