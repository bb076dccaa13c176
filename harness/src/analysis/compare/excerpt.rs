//! Picks the lines of two outputs that a report shows side by side.

use super::alignment::{LinePair, common_prefix_len, differing_lines, split_lines};
use super::is_too_large;
use crate::base::text::{is_binary, shorten};
use crate::model::excerpt::{Excerpt, Line, Row};

const MOST_ROWS: usize = 12;
const MOST_ROWS_OF_BYTES: usize = 6;
/// How far the text of one op is followed.
const MOST_LINES_OF_AN_OP: usize = 1000;
const BYTES_PER_ROW: usize = 12;
/// In characters.
const LONGEST_LINE: usize = 160;
/// Enough bytes for more than `LONGEST_LINE` characters of any width.
const MOST_DECODED_BYTES: usize = LONGEST_LINE * 5;
/// If two lines share more bytes than this, they are shown from just before they differ.
const LONGEST_SHARED_PREFIX: usize = LONGEST_LINE - 40;
/// How much of such a shared prefix is still shown.
const CONTEXT_BYTES: usize = 20;

#[derive(Clone, Copy)]
struct SourceLine<'a> {
    /// From 0.
    index: u32,
    bytes: &'a [u8],
}

/// The first lines, or bytes, that differ.
pub fn first_differences(left: &[u8], right: &[u8]) -> Excerpt {
    if is_binary(left) || is_binary(right) {
        return of_bytes(left, right);
    }
    if is_too_large(left) || is_too_large(right) {
        return of_first_differing_line(left, right);
    }
    let left: Vec<&[u8]> = split_lines(left).collect();
    let right: Vec<&[u8]> = split_lines(right).collect();
    of_lines(&left, &right, &differing_lines(&left, &right))
}

/// The first row of bytes, where a byte-order mark would be.
pub(super) fn of_first_bytes(left: &[u8], right: &[u8]) -> Excerpt {
    let first_row = |bytes| bytes_of_row(bytes, 0).unwrap_or_default();
    of_bytes(first_row(left), first_row(right))
}

/// The lines that `pairs` point to, one pair in each row.
pub(super) fn of_lines(left: &[&[u8]], right: &[&[u8]], pairs: &[LinePair]) -> Excerpt {
    let mut pairs = pairs.to_vec();
    pairs.dedup();
    let rows = pairs
        .iter()
        .take(MOST_ROWS)
        .map(|pair| row(line_at(left, pair.left), line_at(right, pair.right)))
        .collect();
    of_rows(rows, pairs.len())
}

/// If the two lines of `first` are the same, the op's text goes on, and this is the next pair that is not.
pub(super) fn next_differing(left: &[&[u8]], right: &[&[u8]], first: LinePair) -> Option<LinePair> {
    let (a, b) = (first.left?, first.right?);
    let rest = left.get(a as usize..)?.iter().zip(right.get(b as usize..)?);
    let offset = rest.take(MOST_LINES_OF_AN_OP).position(|(a, b)| a != b)? as u32;
    Some(LinePair {
        left: Some(a + offset),
        right: Some(b + offset),
    })
}

/// The same ops in each side's order. Each pair has one op's line on the left and on the right.
/// Both sides show the left's text, so that values which were only renumbered read the same.
pub(super) fn of_reorder(left: &[&[u8]], in_left_order: &[LinePair]) -> Excerpt {
    let mut in_right_order = in_left_order.to_vec();
    if in_right_order.len() > MOST_ROWS {
        in_right_order.select_nth_unstable_by_key(MOST_ROWS, |pair| (pair.right, pair.left));
        in_right_order.truncate(MOST_ROWS);
    }
    in_right_order.sort_by_key(|pair| (pair.right, pair.left));
    let shown_at = |index: Option<u32>, pair: &LinePair| {
        let bytes = line_at(left, pair.left)?.bytes;
        Some(
            SourceLine {
                index: index?,
                bytes,
            }
            .shown_from(0),
        )
    };
    let rows = in_left_order
        .iter()
        .zip(&in_right_order)
        .take(MOST_ROWS)
        .map(|(a, b)| Row {
            left: shown_at(a.left, a),
            right: shown_at(b.right, b),
        })
        .collect();
    of_rows(rows, in_left_order.len())
}

/// For outputs too large to diff: it needs no memory for the other lines.
fn of_first_differing_line(left: &[u8], right: &[u8]) -> Excerpt {
    let (mut left_lines, mut right_lines) = (split_lines(left), split_lines(right));
    let mut index = 0;
    loop {
        let (left, right) = (left_lines.next(), right_lines.next());
        if left != right {
            let numbered = |bytes| SourceLine { index, bytes };
            return of_rows(vec![row(left.map(numbered), right.map(numbered))], 1);
        }
        if left.is_none() {
            return Excerpt::default();
        }
        index += 1;
    }
}

/// `rows` are the first of `total` that differ.
fn of_rows(mut rows: Vec<Row>, total: usize) -> Excerpt {
    remove_common_indent(&mut rows);
    Excerpt {
        omitted: total - rows.len(),
        rows,
        ..Excerpt::default()
    }
}

fn of_bytes(left: &[u8], right: &[u8]) -> Excerpt {
    let height = left.len().max(right.len()).div_ceil(BYTES_PER_ROW);
    let mut differing =
        (0..height).filter(|row| bytes_of_row(left, *row) != bytes_of_row(right, *row));
    let rows = differing
        .by_ref()
        .take(MOST_ROWS_OF_BYTES)
        .map(|row| Row {
            left: hex_dump(left, row),
            right: hex_dump(right, row),
        })
        .collect();
    Excerpt {
        rows,
        omitted: differing.count(),
        ..Excerpt::default()
    }
}

fn bytes_of_row(bytes: &[u8], row: usize) -> Option<&[u8]> {
    bytes.chunks(BYTES_PER_ROW).nth(row)
}

fn hex_dump(bytes: &[u8], row: usize) -> Option<Line> {
    let digits: Vec<String> = bytes_of_row(bytes, row)?
        .iter()
        .map(|byte| format!("{byte:02x}"))
        .collect();
    Some(Line {
        at: format!("{:#06x}", row * BYTES_PER_ROW),
        text: digits.join(" "),
    })
}

fn line_at<'a>(lines: &[&'a [u8]], index: Option<u32>) -> Option<SourceLine<'a>> {
    let index = index?;
    let bytes = lines.get(index as usize)?;
    Some(SourceLine { index, bytes })
}

fn row(left: Option<SourceLine<'_>>, right: Option<SourceLine<'_>>) -> Row {
    let mut start = 0;
    if let (Some(left), Some(right)) = (left, right) {
        let shared = common_prefix_len(left.bytes, right.bytes);
        if shared > LONGEST_SHARED_PREFIX && left.bytes != right.bytes {
            start = shared - CONTEXT_BYTES;
        }
    }
    Row {
        left: left.map(|line| line.shown_from(start)),
        right: right.map(|line| line.shown_from(start)),
    }
}

impl SourceLine<'_> {
    /// The line from the byte at `start`, with what the eye cannot see spelled out.
    fn shown_from(self, start: usize) -> Line {
        let content = self.bytes.strip_suffix(b"\n").unwrap_or(self.bytes);
        let rest = content.get(start..).unwrap_or_default();
        let mut text = String::new();
        if start > 0 {
            text.push('…');
        }
        for chunk in rest[..rest.len().min(MOST_DECODED_BYTES)].utf8_chunks() {
            text += chunk.valid();
            text += &chunk.invalid().escape_ascii().to_string();
        }
        let mut text = shorten(&dot_trailing_spaces(&text), LONGEST_LINE);
        if !self.bytes.ends_with(b"\n") {
            text += " (no final newline)";
        }
        Line {
            at: (u64::from(self.index) + 1).to_string(),
            text,
        }
    }
}

fn dot_trailing_spaces(text: &str) -> String {
    let trimmed = text.trim_end_matches(' ');
    trimmed.to_owned() + &"·".repeat(text.len() - trimmed.len())
}

fn remove_common_indent(rows: &mut [Row]) {
    let lines: Vec<&mut Line> = rows
        .iter_mut()
        .flat_map(|row| [&mut row.left, &mut row.right])
        .flatten()
        .collect();
    let indent = lines
        .iter()
        .map(|line| line.text.len() - line.text.trim_start_matches(' ').len())
        .min()
        .unwrap_or(0);
    for line in lines {
        line.text.replace_range(..indent, "");
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn shown(excerpt: &Excerpt) -> Vec<String> {
        let side = |line: &Option<Line>| match line {
            Some(line) => format!("{}: {}", line.at, line.text),
            None => "-".to_owned(),
        };
        excerpt
            .rows
            .iter()
            .map(|row| format!("{} | {}", side(&row.left), side(&row.right)))
            .collect()
    }

    #[test]
    fn what_the_eye_cannot_see_is_spelled_out() {
        let examples: [(&[u8], &[u8], &str); 5] = [
            (b"a\n  b\n", b"a\n   c\n", "2: b | 2:  c"),
            (b"a  \n", b"a\n", "1: a·· | 1: a"),
            (b"a\n", b"a", "1: a | 1: a (no final newline)"),
            (b"a\n", b"a\n\xff\n", r"- | 2: \xff"),
            (b"\0a", b"\0b", "0x0000: 00 61 | 0x0000: 00 62"),
        ];
        for (left, right, expected) in examples {
            assert_eq!(shown(&first_differences(left, right)), [expected]);
        }
    }

    #[test]
    fn long_lines_are_shown_from_just_before_they_differ() {
        let [left, right] = ["a", "b"].map(|end| format!("{}{end}\n", "x".repeat(500)));
        let context = "x".repeat(CONTEXT_BYTES);
        assert_eq!(
            shown(&first_differences(left.as_bytes(), right.as_bytes())),
            [format!("1: …{context}a | 1: …{context}b")]
        );
    }

    #[test]
    fn of_a_huge_output_only_the_first_differing_line_is_shown() {
        for (right, expected) in [
            ("a\nx\ny\n", &["2: b | 2: x"][..]),
            ("a\n", &["2: b | -"]),
            ("a\nb\nc\n", &[]),
        ] {
            let excerpt = of_first_differing_line(b"a\nb\nc\n", right.as_bytes());
            assert_eq!(shown(&excerpt), expected);
        }
    }
}
