//! Recognises two floats that differ by rounding, by the sign of a zero or a NaN, or by byte order.
//! Such a relation points to the cause when two architectures print different constants.

use super::format::{F32, F64, Format};
use super::integer::swap_bytes;
use super::number::Float;
use crate::model::difference::Relation;

/// Floats that are more units in the last place (ULPs) apart than this are different values, not
/// different roundings of one.
const MOST_ULPS: u64 = 16;
const MOST_ULPS_OF_16_BITS: u64 = 2;
/// A number printed with more digits than this was no `f32`.
const MOST_DIGITS_OF_F32: usize = 9;
/// With fewer digits than this, a change in the last one is another value.
const FEWEST_DIGITS_OF_A_ROUNDING: usize = 6;

/// `None` if the two are equal, or are simply different values.
pub fn relate(left: Float, right: Float) -> Option<Relation> {
    let (x, y) = (left.value, right.value);
    let signs_differ = x.is_sign_negative() != y.is_sign_negative();
    if x.is_nan() && y.is_nan() {
        return Some(if signs_differ {
            Relation::NanSign
        } else {
            Relation::NanPayload
        });
    }
    if x == 0.0 && y == 0.0 && signs_differ {
        return Some(Relation::ZeroSign);
    }
    if x == y {
        return None;
    }
    let digits = left.digits.zip(right.digits).map(|(a, b)| a.max(b));
    // Without a type to go by, each format that could have printed these digits is tried.
    let formats: &[Format] = match left.format.or(right.format) {
        Some(format) => &[format],
        None if digits.is_some_and(|digits| digits <= MOST_DIGITS_OF_F32) => &[F64, F32],
        None => &[F64],
    };
    if let Some(relation) = formats
        .iter()
        .find_map(|format| relate_in(*format, x, y, digits))
    {
        return Some(relation);
    }
    if left.format.is_none() && differ_in_last_digit(x, y, digits?) {
        return Some(Relation::LastPrintedDigit);
    }
    None
}

/// `digits` is the number of significant digits, if both were printed in decimal.
fn relate_in(format: Format, x: f64, y: f64, digits: Option<usize>) -> Option<Relation> {
    let ulps = format.ulps(x, y);
    let most_ulps = if format.bits == 16 {
        MOST_ULPS_OF_16_BITS
    } else {
        MOST_ULPS
    };
    if x.is_finite() && y.is_finite() && ulps <= most_ulps {
        return Some(Relation::UlpsApart(ulps));
    }
    if is_byte_swap(format, x, y, digits) || is_byte_swap(format, y, x, digits) {
        return Some(Relation::BytesReversed {
            bytes: format.bits / 8,
        });
    }
    // Cancellation magnifies one rounding: `0.1 * 10 - 1` is 0, or 5.55e-17 when fused.
    let rounding_errors = format.epsilon() / 1024.0..format.epsilon() * 16.0;
    let is_one_zero = (x == 0.0) != (y == 0.0);
    if format.bits > 16 && is_one_zero && rounding_errors.contains(&(x + y).abs()) {
        return Some(Relation::Cancellation);
    }
    None
}

fn is_byte_swap(format: Format, from: f64, to: f64, digits: Option<usize>) -> bool {
    let swapped = format.decode(swap_bytes(format.encode(from).into(), format.bits) as u64);
    if format.encode(swapped) == format.encode(to) {
        return true;
    }
    // Printing in decimal loses bits, so a near match counts if the two are of quite different
    // sizes.
    let is_near = ((swapped - to) / to).abs() < 1e-5;
    let sizes_differ = from.abs().max(to.abs()) > 1e6 * from.abs().min(to.abs());
    digits.is_some() && is_near && sizes_differ
}

/// Whether two numbers of `digits` significant digits are one apart in the last. The factor 1.5
/// leaves room for the error of the subtraction.
fn differ_in_last_digit(x: f64, y: f64, digits: usize) -> bool {
    let last_place = 10f64.powf(x.abs().log10().floor() + 1.0 - digits as f64);
    digits >= FEWEST_DIGITS_OF_A_ROUNDING && (x - y).abs() < 1.5 * last_place
}
