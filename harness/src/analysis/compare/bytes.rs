//! Differences between binary outputs.

use crate::base::text::count;
use crate::model::difference::Difference;
use crate::model::excerpt::Excerpt;
use crate::model::kind::Kind;

const WIDTHS: [usize; 4] = [4, 8, 2, 16];

pub struct Swaps {
    count: usize,
    width: usize,
}

impl Swaps {
    pub fn describe(&self) -> String {
        format!(
            "{} of {} bytes reversed",
            count(self.count, "value"),
            self.width
        )
    }
}

/// The reversed fields that turn `left` into `right`, if those explain every difference.
pub fn swaps(left: &[u8], right: &[u8]) -> Option<Swaps> {
    (left.len() == right.len()).then_some(())?;
    let mut found: Option<Swaps> = None;
    let mut done = 0;
    while let Some(at) = (done..left.len()).find(|at| left[*at] != right[*at]) {
        // A field may begin with bytes that its reversal leaves equal. Alignment is unknown.
        let reversed_at = |width: usize| {
            let is_reversed = |start: &usize| {
                left.get(*start..start + width)
                    .is_some_and(|field| field.iter().eq(right[*start..start + width].iter().rev()))
            };
            Some((
                (at.saturating_sub(width / 2 - 1).max(done)..=at).find(is_reversed)?,
                width,
            ))
        };
        let (start, width) = found
            .as_ref()
            .map(|swaps| swaps.width)
            .into_iter()
            .chain(WIDTHS)
            .find_map(reversed_at)?;
        found.get_or_insert(Swaps { count: 0, width }).count += 1;
        done = start + width;
    }
    found
}

pub fn compare(left: &[u8], right: &[u8]) -> Difference {
    let first = left.iter().zip(right).take_while(|(a, b)| a == b).count();
    let (kind, what) = match swaps(left, right) {
        Some(swaps) => (Kind::ByteOrder, swaps.describe()),
        None if left.len() == right.len() => (
            Kind::Value,
            format!(
                "{} changed",
                count(
                    left.iter().zip(right).filter(|(a, b)| a != b).count(),
                    "byte"
                )
            ),
        ),
        None => (
            Kind::Structure,
            format!("{} bytes against {}", left.len(), right.len()),
        ),
    };
    let message = format!("{what}, the first difference at offset {first} ({first:#x})");
    let signature = if kind == Kind::ByteOrder {
        "bytes reversed".into()
    } else {
        message.clone()
    };
    Difference {
        signature,
        ..Difference::new(kind, message, Excerpt::of(left, right))
    }
}
