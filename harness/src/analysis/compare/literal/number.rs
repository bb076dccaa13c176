//! Reads a numeric literal of MLIR, LLVM IR, C or Verilog, with the type that its line gives it, so
//! that two literals that differ can be tested for a byte swap or a rounding error.

use regex::Captures;

use super::format::{BF16, F16, F32, F64, Format};
use crate::analysis::compare::lexer::is_special_float;

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Type {
    Integer { bits: u32 },
    Float(Format),
}

#[derive(Clone, Copy)]
pub enum Number {
    Integer(Integer),
    Float(Float),
}

#[derive(Clone, Copy)]
pub struct Integer {
    pub value: i128,
    /// In bits, if the literal itself states it, as Verilog's `32'hFF` does.
    pub width: Option<u32>,
}

#[derive(Clone, Copy)]
pub struct Float {
    pub value: f64,
    /// `None` if neither the literal nor its line names a float type.
    pub format: Option<Format>,
    /// The number of significant decimal digits printed, which shows how much printing may have
    /// rounded: 2 for `0.015`. `None` for an exact spelling, such as hexadecimal or `inf`.
    pub digits: Option<usize>,
}

impl Type {
    /// The type that a word names, such as `i32`, `uint16_t`, `float` or the shape `3x4xf32`.
    pub fn named(word: &str) -> Option<Self> {
        // The lexer cuts the dynamic shape `?x4xf32` after the `?`, which leaves `x4xf32`.
        let is_shape = word.starts_with(|c: char| c.is_ascii_digit() || c == 'x');
        let element = if is_shape {
            word.rsplit('x').next()?
        } else {
            word
        };
        Some(match element {
            "f16" | "half" | "_Float16" => Self::Float(F16),
            "bf16" | "bfloat" | "__bf16" => Self::Float(BF16),
            "f32" | "float" => Self::Float(F32),
            "f64" | "double" => Self::Float(F64),
            "index" | "size_t" => Self::Integer { bits: 64 },
            "int" => Self::Integer { bits: 32 },
            "short" => Self::Integer { bits: 16 },
            _ => {
                let name = element.trim_end_matches("_t");
                let bits = ["i", "ui", "si", "int", "uint"]
                    .iter()
                    .find_map(|prefix| name.strip_prefix(prefix)?.parse().ok())?;
                Self::Integer { bits }
            }
        })
    }

    pub fn integer_width(self) -> Option<u32> {
        match self {
            Self::Integer { bits } => Some(bits),
            Self::Float(_) => None,
        }
    }

    pub fn float_format(self) -> Option<Format> {
        match self {
            Self::Integer { .. } => None,
            Self::Float(format) => Some(format),
        }
    }
}

impl Number {
    /// For comparing with a float, as in `1` against `1.0000001`. An integer gets 0 digits: the
    /// larger count of the two is used, so the float's decides.
    pub fn to_float(self) -> Float {
        match self {
            Self::Integer(integer) => Float {
                value: integer.value as f64,
                format: None,
                digits: Some(0),
            },
            Self::Float(float) => float,
        }
    }

    fn negated(mut self) -> Self {
        match &mut self {
            Self::Integer(integer) => integer.value = integer.value.wrapping_neg(),
            Self::Float(float) => float.value = -float.value,
        }
        self
    }
}

/// `None` if `text` is no number. `hint` is the type that its line gives it.
pub fn parse(text: &str, hint: Option<Type>) -> Option<Number> {
    if let Ok(value) = text.parse() {
        return Some(Number::Integer(Integer { value, width: None }));
    }
    let format = hint.and_then(Type::float_format);
    match text.strip_prefix('-') {
        Some(magnitude) => parse_unsigned(magnitude, format).map(Number::negated),
        None => parse_unsigned(text, format),
    }
}

fn parse_unsigned(text: &str, format: Option<Format>) -> Option<Number> {
    if is_special_float(text) {
        return Some(exact_float(text.parse().ok()?, format));
    }
    // The three patterns match, in turn, `32'hFF`, `0x1.8p+1f` and `0x7FC00000`.
    if let Some(parts) = pattern!(r"^(\d{1,5})'[sS]?([hHdDbBoO])(\w+)$").captures(text) {
        return sized_integer(&parts);
    }
    let hex_float_syntax =
        pattern!(r"^0[xX]([[:xdigit:]]+)\.?([[:xdigit:]]*)[pP]([-+]?\d{1,4})([fF]?)$");
    if let Some(parts) = hex_float_syntax.captures(text) {
        return hex_float(&parts, format);
    }
    if let Some(parts) = pattern!(r"^0[xX]([HR]?)([[:xdigit:]_]+)[uUlL]*$").captures(text) {
        return hex_bits(&parts, format);
    }
    let digits = text.trim_end_matches(['u', 'U', 'l', 'L']);
    if !digits.starts_with('_')
        && digits
            .bytes()
            .all(|byte| byte.is_ascii_digit() || byte == b'_')
    {
        return integer(digits, 10, None);
    }
    decimal_float(text, format)
}

fn integer(digits: &str, radix: u32, width: Option<u32>) -> Option<Number> {
    let bits = u128::from_str_radix(&digits.replace(['_', '\''], ""), radix).ok()?;
    Some(Number::Integer(Integer {
        // From 2^127 up this wraps to a negative value. The bits stay, so byte swaps still show.
        value: bits.cast_signed(),
        width,
    }))
}

fn exact_float(value: f64, format: Option<Format>) -> Number {
    Number::Float(Float {
        value,
        format,
        digits: None,
    })
}

/// Verilog's `32'hFF`.
fn sized_integer(parts: &Captures<'_>) -> Option<Number> {
    let (_, [width, base, digits]) = parts.extract();
    let radix = match base {
        "h" | "H" => 16,
        "d" | "D" => 10,
        "o" | "O" => 8,
        _ => 2,
    };
    integer(digits, radix, width.parse().ok())
}

/// C's `0x1.8p+1f`.
fn hex_float(parts: &Captures<'_>, format: Option<Format>) -> Option<Number> {
    let (_, [whole, fraction, exponent, suffix]) = parts.extract();
    let mantissa = u64::from_str_radix(&format!("{whole}{fraction}"), 16).ok()? as f64;
    let value = mantissa / 16f64.powi(fraction.len() as i32) * 2f64.powi(exponent.parse().ok()?);
    let format = if suffix.is_empty() { format } else { Some(F32) };
    Some(exact_float(value, format))
}

/// `0x7FC00000`: the bits of a float if the line's type says so, or LLVM's prefix `0xH` (half) or
/// `0xR` (bfloat) does. Otherwise it is an integer.
fn hex_bits(parts: &Captures<'_>, format: Option<Format>) -> Option<Number> {
    let (_, [prefix, digits]) = parts.extract();
    let written_as = match (prefix, format) {
        ("H", _) => F16,
        ("R", _) => BF16,
        // LLVM writes a float in the bits of the equal double.
        (_, Some(_)) if digits.len() == 16 => F64,
        (_, Some(format)) => format,
        (_, None) => return integer(digits, 16, None),
    };
    let value = written_as.decode(u64::from_str_radix(digits, 16).ok()?);
    Some(exact_float(value, format.or(Some(written_as))))
}

/// `1.5e-3` or `0.1f`.
fn decimal_float(text: &str, format: Option<Format>) -> Option<Number> {
    let decimal = text.trim_end_matches(['f', 'F']);
    if decimal.starts_with(char::is_alphabetic) {
        return None;
    }
    let has_suffix = decimal.len() < text.len();
    let significand = decimal
        .split(['e', 'E'])
        .next()?
        .trim_start_matches(['0', '.']);
    Some(Number::Float(Float {
        value: decimal.parse().ok()?,
        format: if has_suffix { Some(F32) } else { format },
        digits: Some(significand.replace('.', "").len()),
    }))
}
