//! Tells how two lines that differ only in their literals differ: byte order, rounding or value.

use super::bytes;
use super::number::{self, F32, F64, Format, Number, Type};
use crate::base::text::{count, shorten};
use crate::model::difference::Clue;
use crate::model::kind::Kind;

/// Further apart than this is another value, not another rounding.
const MOST_ULPS: u64 = 16;
const MOST_ULPS_OF_HALVES: u64 = 2;

pub struct Change {
    pub kind: Kind,
    pub message: String,
    pub clue: Clue,
}

fn change(kind: Kind, message: String) -> Change {
    Change {
        kind,
        message,
        clue: Clue::None,
    }
}

/// The changes between two lists of words, or `None` if more than literals differs.
pub fn compare(left: &[&str], right: &[&str]) -> Option<Vec<Change>> {
    if left.len() != right.len() {
        return resized(left, right);
    }
    let types: Vec<(usize, Type)> = left
        .iter()
        .enumerate()
        .filter_map(|(at, word)| Some((at, Type::named(word)?)))
        .collect();
    let mut changes: Vec<Change> = Vec::new();
    for (at, (a, b)) in left
        .iter()
        .zip(right)
        .enumerate()
        .filter(|(_, (a, b))| a != b)
    {
        let found = compare_literals(a, b, type_at(left, &types, at))?;
        if changes.iter().all(|other| other.kind != found.kind) {
            changes.push(found);
        }
    }
    // In a list of changed values, one that looks swapped is chance.
    if changes.iter().any(|each| each.kind == Kind::Value) {
        changes.retain(|each| each.kind != Kind::ByteOrder);
    }
    Some(changes)
}

/// MLIR writes a literal's type after it; LLVM IR and C write it before.
fn type_at(words: &[&str], types: &[(usize, Type)], at: usize) -> Option<Type> {
    let next = types.partition_point(|(position, _)| *position < at);
    let (before, after) = (
        next.checked_sub(1).map(|index| types[index]),
        types.get(next),
    );
    let is_annotated = after.is_some_and(|(position, _)| {
        words[position.saturating_sub(4).max(at)..*position].contains(&":")
    });
    let is_adjacent = before.is_some_and(|(position, _)| position + 1 == at);
    (if is_annotated && !is_adjacent {
        after.copied()
    } else {
        before.or(after.copied())
    })
    .map(|(_, found)| found)
}

/// A list of constants that became a splat, or the reverse.
fn resized(left: &[&str], right: &[&str]) -> Option<Vec<Change>> {
    let is_data = |word: &&&str| {
        matches!(**word, "," | "[" | "]" | "true" | "false")
            || word.starts_with("\"0x")
            || number::parse(word, None).is_some()
    };
    let is_same_otherwise = left
        .iter()
        .filter(|word| !is_data(word))
        .eq(right.iter().filter(|word| !is_data(word)));
    (is_same_otherwise && left.contains(&"dense"))
        .then(|| vec![change(Kind::Value, "a list of constants differs".into())])
}

fn compare_literals(a: &str, b: &str, hint: Option<Type>) -> Option<Change> {
    let shown = format!("{} became {}", shorten(a, 40), shorten(b, 40));
    let value = || change(Kind::Value, shown.clone());
    if let Some((a, b)) = blob(a).zip(blob(b)) {
        return Some(
            compare_blobs(&a, &b, hint)
                .unwrap_or_else(|| change(Kind::Value, "a blob of constants differs".into())),
        );
    }
    let is_flag = |word| matches!(word, "true" | "false");
    if (a.starts_with('"') && b.starts_with('"')) || (is_flag(a) && is_flag(b)) {
        return Some(value());
    }
    let found = match (number::parse(a, hint), number::parse(b, hint)) {
        (Some(Number::Integer { value: 0, .. }), Some(Number::Integer { value: 0, .. }))
            if a.starts_with('-') != b.starts_with('-') =>
        {
            Some(change(Kind::Float, "the sign of a zero".into()))
        }
        (Some(Number::Integer { value: x, width }), Some(Number::Integer { value: y, .. }))
            if x != y =>
        {
            let width = width.or(if let Some(Type::Integer(width)) = hint {
                Some(width)
            } else {
                None
            });
            compare_integers(x, y, width).or_else(|| compare_bare_hex(a, b))
        }
        (Some(Number::Integer { .. }), Some(Number::Integer { .. })) => return None,
        (Some(x), Some(y)) => compare_floats(x, y),
        _ => Some(compare_bare_hex(a, b)?),
    };
    Some(found.map_or_else(value, |found| Change {
        message: format!("{shown}: {}", found.message),
        ..found
    }))
}

/// The bytes of `"0x0100"`, of LLVM's `"\01\00"`, or of a hexadecimal number too long to be one.
fn blob(word: &str) -> Option<Vec<u8>> {
    if let Some(digits) = word
        .strip_prefix("\"0x")
        .and_then(|rest| rest.strip_suffix('"'))
    {
        return hex::decode(digits).ok();
    }
    if let Some(digits) = word
        .split_once("0x")
        .or_else(|| word.split_once("'h"))
        .map(|(_, digits)| digits)
        .filter(|digits| digits.len() > 16)
    {
        return hex::decode(digits.replace('_', "")).ok();
    }
    let inside = word.strip_prefix('"')?.strip_suffix('"')?;
    let escape = pattern!(regex::bytes::Regex, r"\\x?([[:xdigit:]]{2})");
    let decode = |found: &regex::bytes::Captures<'_>| hex::decode(&found[1]).unwrap_or_default();
    escape
        .is_match(inside.as_bytes())
        .then(|| escape.replace_all(inside.as_bytes(), decode).into_owned())
}

/// Digits without `0x`, as in a memory image.
fn compare_bare_hex(a: &str, b: &str) -> Option<Change> {
    let (a, b) = hex::decode(a)
        .ok()
        .zip(hex::decode(b).ok())
        .filter(|(a, _)| a.len() >= 4)?;
    compare_blobs(&a, &b, None)
}

fn compare_blobs(a: &[u8], b: &[u8], hint: Option<Type>) -> Option<Change> {
    if let Some(swaps) = bytes::swaps(a, b) {
        return Some(change(Kind::ByteOrder, swaps.describe()));
    }
    let Some(Type::Float(format)) = hint.filter(|_| a.len() == b.len()) else {
        return None;
    };
    let element = |bytes: &[u8]| {
        let value = format.decode(
            bytes
                .iter()
                .rev()
                .fold(0, |bits, byte| bits << 8 | u64::from(*byte)),
        );
        Number::Float {
            value,
            format: Some(format),
            digits: None,
        }
    };
    let size = format.bits as usize / 8;
    let mut changes = a
        .chunks(size)
        .zip(b.chunks(size))
        .filter(|(a, b)| a != b)
        .map(|(a, b)| compare_floats(element(a), element(b)));
    let first = changes.next()??;
    changes
        .all(|other| other.is_some_and(|other| other.kind == first.kind))
        .then_some(first)
}

fn swapped(bits: u128, width: u32) -> u128 {
    bits.swap_bytes() >> (128 - width)
}

fn compare_integers(a: i128, b: i128, declared: Option<u32>) -> Option<Change> {
    let value = |message: &str, clue| {
        Some(Change {
            clue,
            ..change(Kind::Value, message.into())
        })
    };
    if (-128..0).contains(&a.min(b)) && a.abs_diff(b) == 256 {
        return value("one byte, with and without its sign", Clue::CharSign);
    }
    // A 32-bit field often ends up in a wider type. Small numbers match 16-bit swaps too easily.
    let widths = [16, 32, 64, 128]
        .into_iter()
        .chain(declared.filter(|width| width % 8 == 0 && (16..128).contains(width)));
    for width in widths.filter(|width| {
        declared.is_none_or(|declared| *width == declared || (*width == 32 && declared > 32))
    }) {
        let bits = |value: i128| {
            (value >> (width - 1) == -1 || value >> (width - 1) >> 1 == 0)
                .then(|| value.cast_unsigned() & (u128::MAX >> (128 - width)))
        };
        if bits(a)
            .zip(bits(b))
            .is_some_and(|(a, b)| swapped(a, width) == b)
        {
            return Some(change(
                Kind::ByteOrder,
                format!("its {} bytes are reversed", width / 8),
            ));
        }
    }
    let limits = [
        (i32::MIN.into(), i32::MAX.into()),
        (i64::MIN.into(), i64::MAX.into()),
    ];
    limits
        .contains(&(a.min(b), a.max(b)))
        .then(|| value("the least integer and the greatest", Clue::Saturation))?
}

fn compare_floats(a: Number, b: Number) -> Option<Change> {
    let parts = |number| match number {
        Number::Integer { value, .. } => (value as f64, None, Some(0)),
        Number::Float {
            value,
            format,
            digits,
        } => (value, format, digits),
    };
    let ((x, format, x_digits), (y, other_format, y_digits)) = (parts(a), parts(b));
    let float = |message: String| Some(change(Kind::Float, message));
    if x.is_nan() && y.is_nan() {
        let what = if x.is_sign_negative() == y.is_sign_negative() {
            "the payload of a NaN"
        } else {
            "the sign of a NaN"
        };
        return Some(Change {
            clue: Clue::NanSign,
            ..change(Kind::Float, what.into())
        });
    }
    if x == 0.0 && y == 0.0 && x.is_sign_negative() != y.is_sign_negative() {
        return float("the sign of a zero".into());
    }
    let digits = x_digits.zip(y_digits).map(|(x, y)| x.max(y));
    let formats: Vec<Format> = match format.or(other_format) {
        Some(format) => vec![format],
        None if digits.is_some_and(|digits| digits <= 9) => vec![F64, F32],
        None => vec![F64],
    };
    for format in formats.iter().copied() {
        let ulps = format.ulps(x, y);
        if x != y
            && x.is_finite()
            && y.is_finite()
            && ulps
                <= if format.bits == 16 {
                    MOST_ULPS_OF_HALVES
                } else {
                    MOST_ULPS
                }
        {
            return float(format!("{} apart", count(ulps as usize, "ULP")));
        }
        let is_swap = |from: f64, to: f64| {
            let image = format.decode(swapped(format.encode(from).into(), format.bits) as u64);
            format.encode(image) == format.encode(to)
                || (digits.is_some()
                    && ((image - to) / to).abs() < 1e-5
                    && from.abs().max(to.abs()) > 1e6 * from.abs().min(to.abs()))
        };
        if x != y && (is_swap(x, y) || is_swap(y, x)) {
            return Some(change(
                Kind::ByteOrder,
                format!("its {} bytes are reversed", format.bits / 8),
            ));
        }
        // Cancellation magnifies one rounding: `0.1 * 10 - 1` is 0, or 5.55e-17 when fused.
        if format.bits > 16
            && (x == 0.0) != (y == 0.0)
            && (format.epsilon() / 1024.0..format.epsilon() * 16.0).contains(&(x + y).abs())
        {
            return float("zero, and what one rounding near 1 leaves".into());
        }
    }
    let last_place = digits
        .filter(|digits| *digits >= 6 && format.is_none())
        .map(|digits| 10f64.powf(x.abs().log10().floor() + 1.0 - digits as f64));
    last_place
        .filter(|unit| x != y && (x - y).abs() < 1.5 * unit)
        .and_then(|_| float("one apart in the last printed digit".into()))
}
