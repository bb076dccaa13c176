//! Picks the lines of two outputs that a report shows side by side.

use super::alignment::runs;
use super::is_too_large;
use super::notes::Sighting;
use crate::base::text::{is_binary, shorten};
use crate::model::excerpt::{Excerpt, Line, Row};

const MOST_ROWS: usize = 12;
const LONGEST_LINE: usize = 160;
/// Beyond this many lines, they are paired by position.
const LONGEST_ALIGNMENT: usize = 20_000;
const BYTES_PER_ROW: usize = 12;

pub fn lines(text: &[u8]) -> Vec<&[u8]> {
    text.split_inclusive(|byte| *byte == b'\n').collect()
}

/// The lines that differ, paired where one replaces another.
pub fn align(left: &[&[u8]], right: &[&[u8]]) -> Vec<Sighting> {
    let hunks = runs(left, right, LONGEST_ALIGNMENT)
        .into_iter()
        .filter(|(is_equal, ..)| !is_equal);
    let rows = hunks.flat_map(|(_, old, new)| {
        (0..old.len().max(new.len())).map(move |row| (old.clone().nth(row), new.clone().nth(row)))
    });
    let differing = rows.filter(|(a, b)| a.map(|a| left[a]) != b.map(|b| right[b]));
    differing
        .map(|(a, b)| Sighting {
            left: a.map(|a| a as u32),
            right: b.map(|b| b as u32),
        })
        .collect()
}

impl Excerpt {
    /// The first lines, or bytes, that differ.
    pub fn of(left: &[u8], right: &[u8]) -> Self {
        if is_binary(left) || is_binary(right) {
            return Self::of_bytes(left, right);
        }
        if is_too_large(left) || is_too_large(right) {
            return Self::of_first_line(left, right);
        }
        let (left, right) = (lines(left), lines(right));
        Self::of_lines(&left, &right, &align(&left, &right))
    }

    /// It needs no memory for the lines around it.
    fn of_first_line(left: &[u8], right: &[u8]) -> Self {
        let split = |text| {
            <[u8]>::split_inclusive(text, |byte| *byte == b'\n')
                .map(Some)
                .chain([None])
        };
        let first = (0..)
            .zip(split(left).zip(split(right)))
            .find(|(_, (old, new))| old != new);
        let row = |(at, (old, new))| row((Some(at), old), (Some(at), new));
        Self::of_rows(Vec::from_iter(first.map(row)), usize::from(first.is_some()))
    }

    pub fn of_lines(left: &[&[u8]], right: &[&[u8]], sightings: &[Sighting]) -> Self {
        let mut sightings = sightings.to_vec();
        sightings.dedup();
        let row = |sighting: &Sighting| {
            let old = sighting
                .left
                .and_then(|index| left.get(index as usize).copied());
            let new = sighting
                .right
                .and_then(|index| right.get(index as usize).copied());
            row((sighting.left, old), (sighting.right, new))
        };
        Self::of_rows(
            sightings.iter().take(MOST_ROWS).map(row).collect(),
            sightings.len(),
        )
    }

    /// The same ops in each side's order. Both sides use the left's text, so that values which
    /// were only renumbered read the same.
    pub fn of_reorder(left: &[&[u8]], sightings: &[Sighting]) -> Self {
        let mut reordered = sightings.to_vec();
        reordered.sort_by_key(|sighting| sighting.right);
        let text = |sighting: &Sighting| {
            sighting
                .left
                .and_then(|index| left.get(index as usize).copied())
        };
        let row = |(a, b): (&Sighting, &Sighting)| Row {
            left: line(a.left, text(a), 0),
            right: line(b.right, text(b), 0),
        };
        Self::of_rows(
            sightings
                .iter()
                .zip(&reordered)
                .take(MOST_ROWS)
                .map(row)
                .collect(),
            sightings.len(),
        )
    }

    fn of_rows(mut rows: Vec<Row>, total: usize) -> Self {
        remove_common_indent(&mut rows);
        Self {
            omitted: total - rows.len(),
            rows,
            ..Self::default()
        }
    }

    fn of_bytes(left: &[u8], right: &[u8]) -> Self {
        let row_of = |bytes: &'_ [u8], index: usize| {
            bytes.chunks(BYTES_PER_ROW).nth(index).map(<[u8]>::to_vec)
        };
        let line = |bytes: &[u8], index: usize| {
            let text = row_of(bytes, index)?
                .iter()
                .map(|byte| format!("{byte:02x}"))
                .collect::<Vec<_>>()
                .join(" ");
            Some(Line {
                at: format!("{:#06x}", index * BYTES_PER_ROW),
                text,
            })
        };
        let count = left.len().max(right.len()).div_ceil(BYTES_PER_ROW);
        let mut differing = (0..count).filter(|index| {
            left.chunks(BYTES_PER_ROW).nth(*index) != right.chunks(BYTES_PER_ROW).nth(*index)
        });
        let rows = differing
            .by_ref()
            .take(MOST_ROWS / 2)
            .map(|index| Row {
                left: line(left, index),
                right: line(right, index),
            })
            .collect();
        Self {
            rows,
            omitted: differing.count(),
            ..Self::default()
        }
    }
}

type Side<'a> = (Option<u32>, Option<&'a [u8]>);

fn row((left, old): Side<'_>, (right, new): Side<'_>) -> Row {
    // In long lines, go to where they part.
    let shared = old.zip(new).map_or(0, |(old, new)| {
        old.iter().zip(new).take_while(|(a, b)| a == b).count()
    });
    let skip = if shared > LONGEST_LINE - 40 && old != new {
        shared - 20
    } else {
        0
    };
    Row {
        left: line(left, old, skip),
        right: line(right, new, skip),
    }
}

fn line(index: Option<u32>, bytes: Option<&[u8]>, skip: usize) -> Option<Line> {
    Some(Line {
        at: (u64::from(index?) + 1).to_string(),
        text: show(bytes?, skip),
    })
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
    shorten(&text, LONGEST_LINE)
        + if body.is_none() {
            " (no final newline)"
        } else {
            ""
        }
}

fn remove_common_indent(rows: &mut [Row]) {
    let mut lines: Vec<&mut Line> = rows
        .iter_mut()
        .flat_map(|row| [&mut row.left, &mut row.right])
        .flatten()
        .collect();
    let indent = lines
        .iter()
        .map(|line| line.text.len() - line.text.trim_start_matches(' ').len())
        .min()
        .unwrap_or(0);
    lines
        .iter_mut()
        .for_each(|line| drop(line.text.drain(..indent)));
}
