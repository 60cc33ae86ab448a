//! Floating-point arithmetic in each format and rounding mode.
//!
//! Formats narrower than `f64` compute in it. Their products are exact there, sums are rounded to odd, and quotients
//! and roots have digits to spare, so the one rounding in `Format::narrow` gives the correctly rounded result.

use rustc_apfloat::ieee::Double;
use rustc_apfloat::{Float as _, Round};

use super::nan;
use crate::ptx::types::{Class, Type};

#[derive(Clone, Copy, PartialEq, Eq)]
pub struct Format {
    exponent: u32,
    pub fraction: u32,
}

impl Format {
    pub const HALF: Self = Self { exponent: 5, fraction: 10 };
    pub const BRAIN: Self = Self { exponent: 8, fraction: 7 };
    pub const TENSOR: Self = Self { exponent: 8, fraction: 10 };
    pub const SINGLE: Self = Self { exponent: 8, fraction: 23 };
    pub const DOUBLE: Self = Self { exponent: 11, fraction: 52 };

    pub fn of(ty: Type) -> Self {
        match ty.bits {
            16 if ty.class == Class::Brain => Self::BRAIN,
            16 => Self::HALF,
            32 => Self::SINGLE,
            _ => Self::DOUBLE,
        }
    }

    pub fn sign(self) -> u64 {
        1 << (self.exponent + self.fraction)
    }

    pub fn infinity(self) -> u64 {
        self.sign() - (1 << self.fraction)
    }

    pub fn least_normal(self) -> f64 {
        f64::from_bits((1025 - (1 << (self.exponent - 1))) << 52)
    }

    /// Turns a subnormal into a zero of its sign.
    pub fn flush(self, bits: u64) -> u64 {
        if bits & self.infinity() == 0 { bits & self.sign() } else { bits }
    }

    #[inline]
    pub fn widen(self, bits: u64) -> f64 {
        match self {
            Self::SINGLE => f32::from_bits(bits as u32).into(),
            Self::DOUBLE => f64::from_bits(bits),
            Self::HALF => half::f16::from_bits(bits as u16).to_f64(),
            _ => f32::from_bits((bits as u32) << (23 - self.fraction)).into(),
        }
    }

    /// Rounds to this format. Those narrower than `f64` have one NaN, with all bits but the sign.
    #[inline]
    pub fn narrow(self, value: f64, round: Round) -> u64 {
        match self {
            Self::DOUBLE => value.to_bits(),
            _ if value.is_nan() => self.sign() - 1,
            Self::SINGLE if round == Round::NearestTiesToEven => (value as f32).to_bits().into(),
            _ if value.is_sign_negative() => self.sign() | self.magnitude(-value, -round),
            _ => self.magnitude(value, round),
        }
    }

    fn magnitude(self, value: f64, round: Round) -> u64 {
        let biased = (value.to_bits() >> 52) as i64;
        let significand = value.to_bits() & ((1 << 52) - 1) | u64::from(biased != 0) << 52;
        let above_least = biased - 1023 + (1 << (self.exponent - 1)) - 2;
        let dropped = (52 - i64::from(self.fraction) - above_least.min(0)).min(60);
        let (half, is_odd) = (1 << (dropped - 1), significand >> dropped & 1);
        let (nudge, largest) = match round {
            Round::NearestTiesToEven => (half - 1 + is_odd, self.infinity()),
            Round::NearestTiesToAway => (half, self.infinity()),
            Round::TowardPositive => (2 * half - 1, self.infinity()),
            Round::TowardNegative | Round::TowardZero => (0, self.infinity() - u64::from(value.is_finite())),
        };
        largest.min(((above_least.max(0) as u64) << self.fraction) + ((significand + nudge) >> dropped))
    }
}

/// A format, with the modifiers that say how an instruction reads and writes it.
#[derive(Clone, Copy)]
pub struct Mode {
    pub format: Format,
    pub round: Round,
    pub flushes: bool,
    /// Results are clamped to [0, 1], and NaN becomes 0.
    pub saturates: bool,
    /// Negative results become 0.
    pub rectifies: bool,
}

fn soft(value: f64) -> Double {
    Double::from_bits(value.to_bits().into())
}

fn hard(value: Double) -> f64 {
    f64::from_bits(value.to_bits() as u64)
}

/// Rounds to odd, given the nearest value and on which side of it the exact one lies.
#[inline(always)]
fn to_odd(nearest: f64, error: f64) -> f64 {
    let is_inexact = error.abs() > 0.0;
    let went_away_from_zero = is_inexact & ((error < 0.0) != (nearest < 0.0));
    f64::from_bits(nearest.to_bits().wrapping_sub(went_away_from_zero.into()) | u64::from(is_inexact))
}

#[inline(always)]
fn sum_to_odd(a: f64, b: f64) -> f64 {
    let sum = a + b;
    let part = sum - a;
    to_odd(sum, (a - (sum - part)) + (b - part))
}

/// A fused multiply-add of `f32` values, ready to be narrowed. `mul_add` is a call on x86-64, and this vectorises.
#[inline(always)]
pub fn fma_single([a, b, c]: [f64; 3]) -> f64 {
    sum_to_odd(a * b, c)
}

impl Mode {
    pub fn new(ty: Type) -> Self {
        let round = Round::NearestTiesToEven;
        Self { format: Format::of(ty), round, flushes: false, saturates: false, rectifies: false }
    }

    pub fn is_plain(self) -> bool {
        self.round == Round::NearestTiesToEven && !(self.flushes || self.saturates || self.rectifies)
    }

    pub fn flush(self, bits: u64) -> u64 {
        if self.flushes { self.format.flush(bits) } else { bits }
    }

    #[inline(always)]
    pub fn input(self, bits: u64) -> f64 {
        self.format.widen(self.flush(bits))
    }

    #[inline(always)]
    pub fn output(self, value: f64) -> u64 {
        let value = match value {
            _ if self.saturates && value > 0.0 => value.min(1.0),
            _ if self.saturates || self.rectifies && value <= 0.0 => 0.0,
            _ => value,
        };
        let bits = self.format.narrow(value, self.round);
        if self.flushes && self.is_tiny(value) { bits & self.format.sign() } else { bits }
    }

    /// Reads the operands, computes, and writes the result.
    #[inline(always)]
    pub fn apply<const N: usize>(self, operands: [u64; N], f: impl Fn([f64; N]) -> f64) -> u64 {
        let result = self.output(f(operands.map(|bits| self.input(bits))));
        if self.format == Format::DOUBLE { nan::propagate(result, operands) } else { result }
    }

    /// Whether a value is below the normal numbers even when rounded to the format's full precision. Such a result is
    /// flushed, though rounding it as a subnormal may give the least normal number.
    #[inline(always)]
    fn is_tiny(self, value: f64) -> bool {
        let least = self.format.least_normal();
        value.abs() < least && self.format.widen(self.format.narrow(2.0 * value, self.round)).abs() < 2.0 * least
    }

    fn is_directed_double(self) -> bool {
        self.format == Format::DOUBLE && self.round != Round::NearestTiesToEven
    }

    pub fn add(self, a: f64, b: f64) -> f64 {
        let sum = a + b;
        if self.is_directed_double() {
            hard(soft(a).add_r(soft(b), self.round).value)
        } else if self.format == Format::DOUBLE {
            sum
        } else if sum == 0.0 && self.round == Round::TowardNegative {
            -(-a - b)
        } else {
            sum_to_odd(a, b)
        }
    }

    pub fn multiply(self, a: f64, b: f64) -> f64 {
        if self.is_directed_double() { hard(soft(a).mul_r(soft(b), self.round).value) } else { a * b }
    }

    pub fn fma(self, a: f64, b: f64, c: f64) -> f64 {
        match self.format {
            _ if self.is_directed_double() => hard(soft(a).mul_add_r(soft(b), soft(c), self.round).value),
            Format::DOUBLE => a.mul_add(b, c),
            _ => self.add(a * b, c),
        }
    }

    pub fn divide(self, a: f64, b: f64) -> f64 {
        if self.is_directed_double() { hard(soft(a).div_r(soft(b), self.round).value) } else { a / b }
    }

    pub fn square_root(self, a: f64) -> f64 {
        let root = a.sqrt();
        if !self.is_directed_double() {
            return root;
        }
        // Scaled so that the residual cannot underflow.
        let scale = if a < 1.0 { libm::exp2(200.0) } else { 1.0 };
        let excess = (root * scale).mul_add(root * scale, -a * scale * scale);
        match self.round {
            Round::TowardPositive if excess < 0.0 => root.next_up(),
            Round::TowardNegative | Round::TowardZero if excess > 0.0 => root.next_down(),
            _ => root,
        }
    }

    /// An integer of up to 64 bits, ready for `output`.
    pub fn integer(self, value: i128) -> f64 {
        match i32::try_from(value) {
            Ok(small) => small.into(),
            _ if self.is_directed_double() => hard(Double::from_i128_r(value, self.round).value),
            _ if self.format == Format::DOUBLE => value as f64,
            _ => to_odd(value as f64, (value - value as f64 as i128) as f64),
        }
    }

    /// The minimum or maximum, where -0 is below 0 and a NaN loses to a number unless `keeps_nan`.
    pub fn extreme(self, a: f64, b: f64, is_max: bool, keeps_nan: bool) -> f64 {
        match (a.is_nan(), b.is_nan()) {
            (false, false) if a.total_cmp(&b).is_gt() == is_max => a,
            (false, false) => b,
            (false, true) if !keeps_nan => a,
            (true, false) if !keeps_nan => b,
            _ => f64::NAN,
        }
    }
}
