//! Compares binary outputs, and recognises fields whose byte order is reversed, as when a tool
//! writes integers in its host's endianness.

use super::alignment::common_prefix_len;
use super::elf;
use crate::model::difference::{BinaryChange, Change, ReversedFields};

/// In bytes, and in the order in which they are tried.
const FIELD_WIDTHS: [usize; 4] = [4, 8, 2, 16];

const MLIR_BYTECODE: &[u8] = b"ML\xefR";

pub fn compare(left: &[u8], right: &[u8]) -> Change {
    let how = if let Some(fields) = reversed_fields(left, right)
        && !are_only_indices_changed(left, right)
    {
        BinaryChange::Reversed(fields)
    } else if left.len() == right.len() {
        let bytes = left.iter().zip(right).filter(|(a, b)| a != b).count();
        BinaryChange::Changed { bytes }
    } else {
        BinaryChange::Resized {
            left: left.len(),
            right: right.len(),
        }
    };
    let first_offset = common_prefix_len(left, right);
    match elf::compare(left, right) {
        Some(parts) => Change::Elf {
            how,
            first_offset,
            parts: Box::new(parts),
        },
        None => Change::Binary { how, first_offset },
    }
}

/// MLIR's bytecode writes each small index as one odd byte, on any host. So a few that change places
/// look like a reversed field, and are none.
fn are_only_indices_changed(left: &[u8], right: &[u8]) -> bool {
    let mut changed = left.iter().zip(right).filter(|(a, b)| a != b);
    left.starts_with(MLIR_BYTECODE) && changed.all(|(a, b)| a & b & 1 == 1)
}

/// The reversed fields that turn `left` into `right`, if those explain every difference.
pub fn reversed_fields(left: &[u8], right: &[u8]) -> Option<ReversedFields> {
    if left.len() != right.len() {
        return None;
    }
    let mut found: Option<ReversedFields> = None;
    let mut explained = 0;
    while let Some(at) = (explained..left.len()).find(|at| left[*at] != right[*at]) {
        let field_of_width = |width: usize| {
            // The field's alignment is unknown, and it may begin with bytes that its reversal
            // leaves equal, as `00 01 02 00` does. But its first difference is in its first half.
            let earliest = at.saturating_sub(width / 2 - 1).max(explained);
            let start = (earliest..=at).find(|start| is_reversed(left, right, *start, width))?;
            Some((start, width))
        };
        // Fields tend to have one width, so that of the first is tried first.
        let usual_width = found.map(|fields| fields.width);
        let (start, width) = usual_width
            .into_iter()
            .chain(FIELD_WIDTHS)
            .find_map(field_of_width)?;
        found
            .get_or_insert(ReversedFields { count: 0, width })
            .count += 1;
        explained = start + width;
    }
    found
}

fn is_reversed(left: &[u8], right: &[u8], start: usize, width: usize) -> bool {
    let end = start + width;
    end <= left.len() && left[start..end].iter().eq(right[start..end].iter().rev())
}
