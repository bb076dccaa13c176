//! Recognises the ways in which two architectures get different integers from the same source.

use crate::model::difference::Relation;

/// `None` if the two are simply different values. `declared_width` is that of their type, in bits,
/// if the text names one.
pub fn relate(left: i128, right: i128, declared_width: Option<u32>) -> Option<Relation> {
    let (least, greatest) = (left.min(right), left.max(right));
    // One byte, read as a signed and as an unsigned `char`.
    if (-128..0).contains(&least) && left.abs_diff(right) == 256 {
        return Some(Relation::CharSign);
    }
    for width in swappable_widths(declared_width) {
        if let (Some(left), Some(right)) = (bits_of(left, width), bits_of(right, width))
            && swap_bytes(left, width) == right
        {
            return Some(Relation::BytesReversed { bytes: width / 8 });
        }
    }
    // A float that is out of range converts to the least integer on x86, and saturates on others.
    let limits = [
        (i32::MIN.into(), i32::MAX.into()),
        (i64::MIN.into(), i64::MAX.into()),
    ];
    limits
        .contains(&(least, greatest))
        .then_some(Relation::Saturation)
}

/// The widths at which a byte swap is looked for.
fn swappable_widths(declared: Option<u32>) -> Vec<u32> {
    let Some(declared) = declared else {
        return vec![16, 32, 64, 128];
    };
    let mut widths = Vec::new();
    // A 32-bit field often ends up in a wider type. Small numbers match 16-bit swaps too easily.
    if declared > 32 {
        widths.push(32);
    }
    if declared.is_multiple_of(8) && (16..=128).contains(&declared) {
        widths.push(declared);
    }
    widths
}

/// The two's complement of `value`, if it fits in `width` bits with or without a sign.
fn bits_of(value: i128, width: u32) -> Option<u128> {
    // These bits are -1 or 0 for a signed value that fits, and 0 or 1 for an unsigned one.
    let from_sign_bit = value >> (width - 1);
    let mask = u128::MAX >> (128 - width);
    matches!(from_sign_bit, -1..=1).then_some(value.cast_unsigned() & mask)
}

/// Reverses the bytes of the low `width` bits.
pub fn swap_bytes(bits: u128, width: u32) -> u128 {
    bits.swap_bytes() >> (128 - width)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn integers_are_related_only_at_a_width_that_their_type_allows() {
        let reversed = |bytes| Some(Relation::BytesReversed { bytes });
        for (left, right, width, expected) in [
            (1, 1 << 8, None, reversed(2)),
            (1, 1 << 8, Some(32), None),
            (1, 1 << 16, Some(24), reversed(3)),
            (1, 1 << 24, Some(64), reversed(4)),
            (1, 1 << 120, Some(128), reversed(16)),
            (-2, -257, Some(16), reversed(2)),
            (-56, 200, None, Some(Relation::CharSign)),
            (
                i32::MAX.into(),
                i32::MIN.into(),
                None,
                Some(Relation::Saturation),
            ),
            (3, 4, Some(8), None),
        ] {
            assert_eq!(relate(left, right, width), expected, "{left}, {right}");
        }
    }
}
