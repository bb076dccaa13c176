//! A few lines of two outputs, side by side.

use std::time::Duration;

use serde::Serialize;
use similar::{DiffTag, TextDiff};

use crate::text::{is_binary, shorten};

const MOST_ROWS: usize = 12;
const LONGEST_LINE: usize = 160;
const BYTES_PER_ROW: usize = 12;

#[derive(Clone, Debug, PartialEq, Serialize)]
pub struct Line {
    /// The line's number, or the offset of a row of bytes.
    pub at: String,
    pub text: String,
}

#[derive(Clone, Debug, PartialEq, Serialize)]
pub struct Row {
    pub left: Option<Line>,
    pub right: Option<Line>,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize)]
pub struct Excerpt {
    /// Whose output each side is.
    pub left: String,
    pub right: String,
    pub rows: Vec<Row>,
    /// How many more rows differ.
    pub omitted: usize,
}

impl Excerpt {
    /// The first lines, or bytes, that differ.
    pub fn of(left: &[u8], right: &[u8]) -> Self {
        if is_binary(left) || is_binary(right) {
            return Self::of_bytes(left, right);
        }
        let lines = |text| <[u8]>::split_inclusive(text, |byte| *byte == b'\n').collect::<Vec<_>>();
        let (left, right) = (lines(left), lines(right));
        let diff = TextDiff::configure().timeout(Duration::from_secs(5)).diff_slices(&left, &right);
        let mut pairs = Vec::new();
        for (_, old, new) in diff.ops().iter().map(|op| op.as_tag_tuple()).filter(|(tag, ..)| *tag != DiffTag::Equal) {
            pairs.extend((0..old.len().max(new.len())).map(|row| (old.clone().nth(row), new.clone().nth(row))));
        }
        Self::of_lines(&left, &right, &pairs)
    }

    /// One row for each pair of line indexes.
    pub fn of_lines(left: &[&[u8]], right: &[&[u8]], pairs: &[(Option<usize>, Option<usize>)]) -> Self {
        let row = |(l, r): &(Option<usize>, Option<usize>)| {
            let (old, new) = (l.and_then(|index| left.get(index)), r.and_then(|index| right.get(index)));
            // In long lines, go to where they part.
            let shared = old.zip(new).map_or(0, |(old, new)| old.iter().zip(*new).take_while(|(a, b)| a == b).count());
            let skip = if shared > LONGEST_LINE - 40 { shared - 20 } else { 0 };
            let line = |index: &Option<usize>, bytes: Option<&&[u8]>| {
                Some(Line { at: (*index)?.saturating_add(1).to_string(), text: show(bytes?, skip) })
            };
            Row { left: line(l, old), right: line(r, new) }
        };
        let mut rows: Vec<Row> = pairs.iter().take(MOST_ROWS).map(row).collect();
        remove_common_indent(&mut rows);
        Self { rows, omitted: pairs.len().saturating_sub(MOST_ROWS), ..Self::default() }
    }

    fn of_bytes(left: &[u8], right: &[u8]) -> Self {
        let row_of = |bytes: &'_ [u8], index: usize| bytes.chunks(BYTES_PER_ROW).nth(index).map(<[u8]>::to_vec);
        let line = |bytes: &[u8], index: usize| {
            let text = row_of(bytes, index)?.iter().map(|byte| format!("{byte:02x}")).collect::<Vec<_>>().join(" ");
            Some(Line { at: format!("{:#06x}", index * BYTES_PER_ROW), text })
        };
        let count = left.len().max(right.len()).div_ceil(BYTES_PER_ROW);
        let mut differing = (0..count)
            .filter(|index| left.chunks(BYTES_PER_ROW).nth(*index) != right.chunks(BYTES_PER_ROW).nth(*index));
        let rows = differing
            .by_ref()
            .take(MOST_ROWS / 2)
            .map(|index| Row { left: line(left, index), right: line(right, index) })
            .collect();
        Self { rows, omitted: differing.count(), ..Self::default() }
    }

    pub fn between(self, left: &str, right: &str) -> Self {
        Self { left: left.to_owned(), right: right.to_owned(), ..self }
    }
}

fn show(line: &[u8], skip: usize) -> String {
    let body = line.strip_suffix(b"\n");
    let rest = body.unwrap_or(line).get(skip..).unwrap_or_default();
    let mut text = String::from(if skip > 0 { "…" } else { "" });
    for chunk in rest[..rest.len().min(LONGEST_LINE * 5)].utf8_chunks() {
        text += chunk.valid();
        text += &chunk.invalid().escape_ascii().to_string();
    }
    // Differences that the eye cannot see are spelled out.
    let spaces = text.len() - text.trim_end_matches(' ').len();
    let text = text.trim_end_matches(' ').to_owned() + &"·".repeat(spaces);
    shorten(&text, LONGEST_LINE) + if body.is_none() { " (no final newline)" } else { "" }
}

fn remove_common_indent(rows: &mut [Row]) {
    let mut lines: Vec<&mut Line> = rows.iter_mut().flat_map(|row| [&mut row.left, &mut row.right]).flatten().collect();
    let indent = lines.iter().map(|line| line.text.len() - line.text.trim_start_matches(' ').len()).min().unwrap_or(0);
    lines.iter_mut().for_each(|line| drop(line.text.drain(..indent)));
}
