//! Reads a numeric literal of MLIR, LLVM IR, C or Verilog, with the type that its line gives it.

use super::lexer::is_special_float;

#[derive(Clone, Copy, PartialEq, Eq)]
pub struct Format {
    pub bits: u32,
    mantissa: u32,
}

pub const F16: Format = Format {
    bits: 16,
    mantissa: 10,
};
pub const BF16: Format = Format {
    bits: 16,
    mantissa: 7,
};
pub const F32: Format = Format {
    bits: 32,
    mantissa: 23,
};
pub const F64: Format = Format {
    bits: 64,
    mantissa: 52,
};

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Type {
    Integer(u32),
    Float(Format),
}

#[derive(Clone, Copy)]
pub enum Number {
    /// With its width where the literal itself has one.
    Integer { value: i128, width: Option<u32> },
    /// With the number of significant digits, if it was written in decimal.
    Float {
        value: f64,
        format: Option<Format>,
        digits: Option<usize>,
    },
}

impl Type {
    /// The type that a word names, such as `i32`, `uint16_t`, `float` or the shape `3x4xf32`.
    pub fn named(word: &str) -> Option<Self> {
        let element = if word.starts_with(|c: char| c.is_ascii_digit() || c == 'x') {
            word.rsplit('x').next()?
        } else {
            word
        };
        Some(match element {
            "f16" | "half" | "_Float16" => Self::Float(F16),
            "bf16" | "bfloat" | "__bf16" => Self::Float(BF16),
            "f32" | "float" => Self::Float(F32),
            "f64" | "double" => Self::Float(F64),
            "index" | "size_t" => Self::Integer(64),
            "int" => Self::Integer(32),
            "short" => Self::Integer(16),
            _ => {
                let digits = ["i", "ui", "si", "int", "uint"].iter().find_map(|prefix| {
                    element
                        .trim_end_matches("_t")
                        .strip_prefix(prefix)?
                        .parse()
                        .ok()
                });
                Self::Integer(digits?)
            }
        })
    }
}

impl Format {
    fn bias(self) -> i32 {
        (1 << (self.bits - self.mantissa - 2)) - 1
    }

    pub fn decode(self, bits: u64) -> f64 {
        if self == F64 {
            return f64::from_bits(bits);
        }
        let fraction = (bits & ((1 << self.mantissa) - 1)) as f64 / f64::from(1 << self.mantissa);
        let exponent = ((bits >> self.mantissa) & (2 * self.bias() as u64 + 1)) as i32;
        let magnitude = match exponent {
            0 => fraction * 2f64.powi(1 - self.bias()),
            _ if exponent <= 2 * self.bias() => {
                (1.0 + fraction) * 2f64.powi(exponent - self.bias())
            }
            _ if fraction == 0.0 => f64::INFINITY,
            _ => f64::NAN,
        };
        magnitude.copysign(if bits >> (self.bits - 1) & 1 == 1 {
            -1.0
        } else {
            1.0
        })
    }

    /// The nearest value's bits. A NaN loses its payload, except in `F64`.
    pub fn encode(self, value: f64) -> u64 {
        if self == F64 {
            return value.to_bits();
        }
        let infinity = (2 * self.bias() as u64 + 1) << self.mantissa;
        let exponent = (((value.to_bits() >> 52) & 0x7ff) as i32 - 1023)
            .clamp(1 - self.bias(), self.bias() + 1);
        let steps =
            (value.abs() / 2f64.powi(exponent - self.mantissa as i32)).round_ties_even() as u64;
        let magnitude = steps
            .saturating_add(((exponent + self.bias() - 1) as u64) << self.mantissa)
            .min(infinity);
        (if value.is_nan() {
            infinity | 1 << (self.mantissa - 1)
        } else {
            magnitude
        }) | u64::from(value.is_sign_negative()) << (self.bits - 1)
    }

    /// How many representable values apart two numbers are.
    pub fn ulps(self, a: f64, b: f64) -> u64 {
        let rank = |value: f64| {
            i128::from(self.encode(value.abs())) * if value.is_sign_negative() { -1 } else { 1 }
        };
        u64::try_from(rank(a).abs_diff(rank(b))).unwrap_or(u64::MAX)
    }

    pub fn epsilon(self) -> f64 {
        2f64.powi(-(self.mantissa as i32))
    }
}

pub fn parse(text: &str, hint: Option<Type>) -> Option<Number> {
    let (sign, body) = text.strip_prefix('-').map_or((1, text), |body| (-1, body));
    let format = if let Some(Type::Float(format)) = hint {
        Some(format)
    } else {
        None
    };
    let float = |value: f64, format, digits| {
        Some(Number::Float {
            value: if sign < 0 { -value } else { value },
            format,
            digits,
        })
    };
    let integer = |digits: &str, radix, width| {
        let value = u128::from_str_radix(&digits.replace(['_', '\''], ""), radix)
            .ok()?
            .cast_signed();
        Some(Number::Integer {
            value: value.wrapping_mul(sign),
            width,
        })
    };
    if let Ok(value) = text.parse() {
        return Some(Number::Integer { value, width: None });
    }
    if is_special_float(body) {
        return float(body.parse().ok()?, format, None);
    }
    if let Some(parts) = pattern!(r"^(\d{1,5})'[sS]?([hHdDbBoO])(\w+)$").captures(body) {
        let radix = match parts[2].to_ascii_lowercase().as_str() {
            "h" => 16,
            "d" => 10,
            "o" => 8,
            _ => 2,
        };
        return integer(&parts[3], radix, parts[1].parse().ok());
    }
    if let Some(parts) =
        pattern!(r"^0[xX]([[:xdigit:]]+)\.?([[:xdigit:]]*)[pP]([-+]?\d{1,4})([fF]?)$")
            .captures(body)
    {
        let mantissa = u64::from_str_radix(&format!("{}{}", &parts[1], &parts[2]), 16).ok()? as f64;
        let value =
            mantissa / 16f64.powi(parts[2].len() as i32) * 2f64.powi(parts[3].parse().ok()?);
        return float(
            value,
            if parts[4].is_empty() {
                format
            } else {
                Some(F32)
            },
            None,
        );
    }
    if let Some(parts) = pattern!(r"^0[xX]([HR]?)([[:xdigit:]_]+)[uUlL]*$").captures(body) {
        let written = match &parts[1] {
            "H" => Some(F16),
            "R" => Some(BF16),
            // LLVM writes a float in the bits of the equal double.
            _ => format.map(|format| if parts[2].len() == 16 { F64 } else { format }),
        };
        return match written {
            Some(written) => float(
                written.decode(u64::from_str_radix(&parts[2], 16).ok()?),
                format.or(Some(written)),
                None,
            ),
            None => integer(&parts[2], 16, None),
        };
    }
    let whole = body.trim_end_matches(['u', 'U', 'l', 'L']);
    if whole
        .bytes()
        .all(|byte| byte.is_ascii_digit() || byte == b'_')
    {
        return integer(whole, 10, None);
    }
    let decimal = body.trim_end_matches(['f', 'F']);
    let significand = decimal
        .split(['e', 'E'])
        .next()?
        .trim_start_matches(['0', '.']);
    let format = if decimal.len() < body.len() {
        Some(F32)
    } else {
        format
    };
    float(
        decimal
            .parse()
            .ok()
            .filter(|_| !decimal.starts_with(char::is_alphabetic))?,
        format,
        Some(significand.replace('.', "").len()),
    )
}

#[cfg(test)]
mod tests {
    use super::*;

    proptest::proptest! {
        #![proptest_config(crate::base::seeded::cases(2000))]

        #[test]
        fn the_general_format_agrees_with_the_machines_f32(bits: u32, wide: f64) {
            let value = f32::from_bits(bits);
            proptest::prop_assume!(!value.is_nan() && !wide.is_nan());
            assert_eq!(F32.decode(bits.into()).to_bits(), f64::from(value).to_bits());
            assert_eq!(F32.encode(value.into()), u64::from(bits));
            assert_eq!(F32.encode(wide), u64::from((wide as f32).to_bits()));
        }
    }
}
