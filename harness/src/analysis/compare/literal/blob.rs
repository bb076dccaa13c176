//! Reads literals that encode a string of bytes (blobs), such as the data of an MLIR `dense`
//! attribute, and tells whether byte order or float rounding explains why two of them differ.

use regex::bytes::Captures;

use super::float;
use super::format::Format;
use super::number::{Float, Type};
use crate::analysis::compare::binary::reversed_fields;
use crate::model::difference::Relation;

/// Up to this many hexadecimal digits are one number.
const MOST_DIGITS_OF_A_NUMBER: usize = 16;
/// For hexadecimal without `0x`. Shorter words, such as `face`, are hexadecimal by chance too
/// often.
const FEWEST_BARE_BYTES: usize = 4;

/// The bytes of `"0x0100"`, of `"\01\00"`, or of a hexadecimal literal too long for 64 bits.
pub fn parse(word: &str) -> Option<Vec<u8>> {
    let string = word
        .strip_prefix('"')
        .and_then(|rest| rest.strip_suffix('"'));
    if let Some(digits) = string.and_then(|string| string.strip_prefix("0x")) {
        return hex::decode(digits).ok();
    }
    if let Some((_, digits)) = word.split_once("0x").or_else(|| word.split_once("'h"))
        && digits.len() > MOST_DIGITS_OF_A_NUMBER
    {
        return hex::decode(digits.replace('_', "")).ok();
    }
    unescape(string?.as_bytes())
}

/// `None` for a string without numeric escapes, which is text.
fn unescape(string: &[u8]) -> Option<Vec<u8>> {
    // MLIR and LLVM write `\01`, and C writes `\x01`. All three write a backslash as `\\`.
    let escape = pattern!(regex::bytes::Regex, r#"\\x?([[:xdigit:]]{2})|\\([\\"ntr])"#);
    let mut has_numeric_escape = false;
    let bytes = escape.replace_all(string, |found: &Captures<'_>| {
        match (found.get(1), &found[0]) {
            (Some(digits), _) => {
                has_numeric_escape = true;
                hex::decode(digits.as_bytes()).unwrap_or_default()
            }
            (None, br"\n") => b"\n".to_vec(),
            (None, br"\t") => b"\t".to_vec(),
            (None, br"\r") => b"\r".to_vec(),
            (None, _) => found[2].to_vec(),
        }
    });
    has_numeric_escape.then(|| bytes.into_owned())
}

/// How two blobs relate: by fields whose bytes are reversed or, if their `element` type is a float,
/// as two floats can. `None` if neither explains the difference.
pub fn relate(left: &[u8], right: &[u8], element: Option<Type>) -> Option<Relation> {
    if is_c_string(left) && is_c_string(right) {
        return None;
    }
    if let Some(fields) = reversed_fields(left, right) {
        return Some(Relation::FieldsReversed(fields));
    }
    if left.len() != right.len() {
        return None;
    }
    relate_floats(left, right, element?.float_format()?)
}

/// Text has no byte order.
fn is_c_string(bytes: &[u8]) -> bool {
    let is_text = |byte: &u8| byte.is_ascii_graphic() || byte.is_ascii_whitespace();
    bytes
        .strip_suffix(b"\0")
        .is_some_and(|text| text.iter().all(is_text))
}

pub fn is_bare_hex(word: &str) -> bool {
    word.len() >= FEWEST_BARE_BYTES * 2 && word.bytes().all(|byte| byte.is_ascii_hexdigit())
}

/// Relates two words of digits without `0x`, as in a memory image.
pub fn relate_bare_hex(left: &str, right: &str) -> Option<Relation> {
    let may_be_decimal = left.bytes().all(|byte| byte.is_ascii_digit());
    let (left, right) = (hex::decode(left).ok()?, hex::decode(right).ok()?);
    // In a decimal number, two pairs of digits change places by chance.
    if left.len() < FEWEST_BARE_BYTES
        || (may_be_decimal && reversed_fields(&left, &right)?.width < FEWEST_BARE_BYTES)
    {
        return None;
    }
    relate(&left, &right, None)
}

/// The relation of the first elements that differ, if all the others have one of the same kind.
fn relate_floats(left: &[u8], right: &[u8], format: Format) -> Option<Relation> {
    let size = format.bits as usize / 8;
    let mut relations = left
        .chunks(size)
        .zip(right.chunks(size))
        .filter(|(a, b)| a != b)
        .map(|(a, b)| float::relate(little_endian(a, format), little_endian(b, format)));
    let first = relations.next()??;
    for other in relations {
        if other?.kind() != first.kind() {
            return None;
        }
    }
    Some(first)
}

fn little_endian(bytes: &[u8], format: Format) -> Float {
    let bits = bytes
        .iter()
        .rev()
        .fold(0, |bits, byte| bits << 8 | u64::from(*byte));
    Float {
        value: format.decode(bits),
        format: Some(format),
        digits: None,
    }
}
