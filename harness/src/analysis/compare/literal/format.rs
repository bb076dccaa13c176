//! The binary formats of floating-point numbers, and conversion between their bits and `f64`.
//!
//! It lets two literals be compared in their own format, including the 16-bit ones for which stable
//! Rust has no type.

/// A sign bit, an exponent and a mantissa, as in IEEE 754.
#[derive(Clone, Copy, PartialEq, Eq)]
pub struct Format {
    pub bits: u32,
    mantissa_bits: u32,
}

pub const F16: Format = Format {
    bits: 16,
    mantissa_bits: 10,
};
pub const BF16: Format = Format {
    bits: 16,
    mantissa_bits: 7,
};
pub const F32: Format = Format {
    bits: 32,
    mantissa_bits: 23,
};
pub const F64: Format = Format {
    bits: 64,
    mantissa_bits: 52,
};

impl Format {
    fn bias(self) -> i32 {
        (1 << (self.bits - self.mantissa_bits - 2)) - 1
    }

    /// The exponent field with every bit set, which marks infinities and NaNs.
    fn exponent_mask(self) -> u64 {
        2 * self.bias() as u64 + 1
    }

    pub fn decode(self, bits: u64) -> f64 {
        if self == F64 {
            return f64::from_bits(bits);
        }
        let one = 1u64 << self.mantissa_bits;
        let fraction = (bits % one) as f64 / one as f64;
        let exponent = (bits >> self.mantissa_bits) & self.exponent_mask();
        let magnitude = if exponent == 0 {
            fraction * 2f64.powi(1 - self.bias())
        } else if exponent < self.exponent_mask() {
            (1.0 + fraction) * 2f64.powi(exponent as i32 - self.bias())
        } else if fraction == 0.0 {
            f64::INFINITY
        } else {
            f64::NAN
        };
        let is_negative = (bits >> (self.bits - 1)) & 1 == 1;
        magnitude.copysign(if is_negative { -1.0 } else { 1.0 })
    }

    /// The nearest value's bits. A NaN loses its payload, except in `F64`.
    pub fn encode(self, value: f64) -> u64 {
        if self == F64 {
            return value.to_bits();
        }
        let sign = u64::from(value.is_sign_negative()) << (self.bits - 1);
        let infinity = self.exponent_mask() << self.mantissa_bits;
        if value.is_nan() {
            let quiet = 1 << (self.mantissa_bits - 1);
            return sign | infinity | quiet;
        }
        let exponent_field = (value.to_bits() >> F64.mantissa_bits) & F64.exponent_mask();
        let exponent = (exponent_field as i32 - F64.bias()).clamp(1 - self.bias(), self.bias() + 1);
        let ulp = 2f64.powi(exponent - self.mantissa_bits as i32);
        let significand = (value.abs() / ulp).round_ties_even() as u64;
        // The significand's leading bit carries into the exponent, so that starts one lower.
        let exponent_bits = ((exponent + self.bias() - 1) as u64) << self.mantissa_bits;
        sign | significand.saturating_add(exponent_bits).min(infinity)
    }

    /// How many representable values apart two numbers are.
    pub fn ulps(self, a: f64, b: f64) -> u64 {
        let rank = |value: f64| {
            let magnitude = i128::from(self.encode(value.abs()));
            if value.is_sign_negative() {
                -magnitude
            } else {
                magnitude
            }
        };
        u64::try_from(rank(a).abs_diff(rank(b))).unwrap_or(u64::MAX)
    }

    /// The distance from 1 to the next larger value.
    pub fn epsilon(self) -> f64 {
        2f64.powi(-(self.mantissa_bits as i32))
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::base::seeded;

    proptest::proptest! {
        #![proptest_config(seeded::cases(2000))]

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
