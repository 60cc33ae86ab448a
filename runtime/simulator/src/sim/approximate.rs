//! Approximate instructions, with errors as large as the PTX ISA allows.
//!
//! Each computes the exact value in `f64`, and gives the number furthest above or below it that is within the bound. A
//! hash of the operands picks the side. It ignores signs, so odd and even functions stay so.

use std::f64::consts::PI;

use rustc_apfloat::Round;

use super::float::Format;

/// The most that a result may be off by.
#[derive(Clone, Copy)]
enum Bound {
    Exact,
    Ulps(f64),
    Relative(f64),
    /// A relative bound, and at most 2 ulp.
    Capped(f64),
    Absolute(f64),
    /// An absolute bound, for a function whose values lie in [-1, 1].
    WithinUnit(f64),
}

/// The ISA's bounds that are not whole powers of two, rounded down: 2^-20.5, 2^-14.7, 2^-22.9, 2^-9.9 and 2^-10.987.
const SINE_NEAR: f64 = 6.743e-7;
const SINE_FAR: f64 = 3.757e-5;
const RSQRT: f64 = 1.277e-7;
const EX2_HALF: f64 = 1.046e-3;
const TANH_HALF: f64 = 4.927e-4;

const FRACTION: u64 = (1 << 52) - 1;
const UPPER_WORD: u64 = u64::MAX << 32;

const fn two_to(exponent: i64) -> f64 {
    f64::from_bits(((1023 + exponent) as u64) << 52)
}

/// The greatest power of two that is no more than a magnitude.
fn power_below(value: f64) -> f64 {
    f64::from_bits(value.abs().to_bits() & !FRACTION)
}

/// Also true of zeros and infinities.
fn is_power_of_two(value: f64) -> bool {
    value.to_bits() & FRACTION == 0
}

/// Whether the result for these operands is too large in magnitude, rather than too small.
fn errs_outward(operands: &[f64]) -> bool {
    let mix = |hash: u64, operand: &f64| {
        let product = (hash ^ operand.abs().to_bits()).wrapping_mul(0x9e37_79b9_7f4a_7c15);
        (product ^ product >> 32).wrapping_mul(0xd6e8_feb8_6659_fd93)
    };
    operands.iter().fold(0, mix) >> 63 != 0
}

fn ulp(format: Format, value: f64) -> f64 {
    power_below(value) * two_to(-i64::from(format.fraction))
}

/// Rounds up or down to a format. For a normal number this only masks bits, which is much faster than `narrow`.
#[inline(always)]
fn round_toward(format: Format, value: f64, is_up: bool) -> f64 {
    if value.abs() < format.least_normal() {
        return format.widen(format.narrow(value, if is_up { Round::TowardPositive } else { Round::TowardNegative }));
    }
    let dropped = FRACTION >> format.fraction;
    f64::from_bits((value.to_bits() + dropped * u64::from(is_up == (value > 0.0))) & !dropped)
}

/// The worst result that a bound allows, ready for `Mode::output`.
#[inline(always)]
fn perturb(format: Format, exact: f64, bound: Bound, operands: &[f64]) -> f64 {
    let (size, power, largest) = (exact.abs(), power_below(exact), format.widen(format.infinity() - 1));
    // An error in proportion to the result stays between the same powers of two, so `ex2` keeps its side of 1.
    let proportional = |error| (error, power, largest.min(2.0 * power));
    let (error, least, most) = match bound {
        _ if size > largest || size.is_nan() => return exact,
        Bound::Exact => return exact,
        Bound::Absolute(error) => (error, -largest, largest),
        Bound::WithinUnit(error) => (error, -1.0, 1.0),
        _ if size < format.least_normal() => return exact,
        Bound::Ulps(count) => proportional(count * ulp(format, size)),
        Bound::Relative(share) => proportional(share * size),
        Bound::Capped(share) => proportional((share * size).min(2.0 * ulp(format, size))),
    };
    let is_outward = errs_outward(operands);
    let limit = (size + if is_outward { error } else { -error }).clamp(least, most);
    let worst = round_toward(format, limit, !is_outward);
    if (worst - size).abs() <= error { worst * exact.signum() } else { exact }
}

/// Where the result rounds to ±1, the hardware's is taken to be exact.
fn unless_unit(format: Format, exact: f64, bound: Bound) -> Bound {
    let nearest = format.widen(format.narrow(exact, Round::NearestTiesToEven));
    if nearest.abs() == 1.0 { Bound::Exact } else { bound }
}

/// A function of one operand, in a format narrower than `f64`.
#[derive(Clone, Copy)]
pub enum Function {
    Sine,
    Cosine,
    Exp2,
    Log2,
    Tanh,
    Reciprocal,
    SquareRoot,
    ReciprocalRoot,
}

impl Function {
    /// The result, ready for `Mode::output`.
    pub fn apply(self, format: Format, a: f64) -> f64 {
        // The usual format gets a copy with its constants folded.
        if format == Format::SINGLE { self.apply_in(Format::SINGLE, a) } else { self.apply_in(format, a) }
    }

    #[inline(always)]
    fn apply_in(self, format: Format, a: f64) -> f64 {
        let exact = self.exact(a);
        let bound = if a == 0.0 || !a.is_finite() { Bound::Exact } else { self.bound(format, a, exact) };
        perturb(format, exact, bound, &[a])
    }

    fn exact(self, a: f64) -> f64 {
        match self {
            Self::Sine => libm::sin(a),
            Self::Cosine => libm::cos(a),
            Self::Exp2 => libm::exp2(a),
            Self::Log2 => libm::log2(a),
            Self::Tanh => libm::tanh(a),
            Self::Reciprocal => a.recip(),
            Self::SquareRoot => a.sqrt(),
            Self::ReciprocalRoot => a.sqrt().recip(),
        }
    }

    #[inline(always)]
    fn bound(self, format: Format, a: f64, exact: f64) -> Bound {
        match (self, format) {
            (Self::Sine | Self::Cosine, _) if a.abs() <= 2.0 * PI => {
                unless_unit(format, exact, Bound::WithinUnit(SINE_NEAR))
            }
            // The ISA has no bound past 100π. The hardware reduces the angle in `f32`, so its error grows with it.
            (Self::Sine | Self::Cosine, _) => Bound::WithinUnit(SINE_FAR * (a.abs() / (100.0 * PI)).max(1.0)),
            (Self::Tanh, Format::HALF) => unless_unit(format, exact, Bound::WithinUnit(TANH_HALF)),
            (Self::Tanh, Format::BRAIN) => unless_unit(format, exact, Bound::WithinUnit(two_to(-8))),
            (Self::Tanh, _) => unless_unit(format, exact, Bound::Relative(two_to(-11))),
            (Self::Log2, _) if is_power_of_two(a) => Bound::Exact,
            (Self::Log2, _) if 0.5 < a && a < 2.0 => Bound::Absolute(two_to(-22)),
            (Self::Log2, _) => Bound::Relative(two_to(-22)),
            _ if is_power_of_two(exact) => Bound::Exact,
            (Self::Exp2, Format::HALF) => Bound::Relative(EX2_HALF),
            (Self::Exp2, Format::BRAIN) => Bound::Relative(two_to(-7)),
            // The ISA allows 2 ulp throughout. Just above a power of two, libdevice's `sinhf` needs less.
            (Self::Exp2, _) => Bound::Capped(1.5 * two_to(-23)),
            (Self::Reciprocal, _) => Bound::Ulps(1.0),
            (Self::SquareRoot, _) => Bound::Relative(two_to(-23)),
            // The ISA's bound reaches 2.14 ulp, but libdevice's `rsqrtf` is this instruction and promises 2.
            (Self::ReciprocalRoot, _) => Bound::Capped(RSQRT),
        }
    }
}

/// `div.full.f32`. The hardware multiplies by a reciprocal, which is exact for a power of two.
pub fn divide_full(a: f64, b: f64) -> f64 {
    let bound = if is_power_of_two(b) { Bound::Exact } else { Bound::Ulps(2.0) };
    perturb(Format::SINGLE, a / b, bound, &[a, b])
}

/// `div.approx.f32`, whose reciprocal underflows to zero beyond 2^126.
pub fn divide(a: f64, b: f64) -> f64 {
    if b.abs() > two_to(126) { a * 0f64.copysign(b) } else { divide_full(a, b) }
}

/// `rcp` and `rsqrt` with `.approx.ftz.f64`, which read and write only the upper word. The ISA gives no bound; the
/// result is one of the two such numbers around the exact value.
pub fn upper_word(function: Function, bits: u64) -> u64 {
    let a = f64::from_bits(Format::DOUBLE.flush(bits & UPPER_WORD));
    let exact = function.exact(a);
    if exact.is_nan() || f64::from_bits(bits).is_nan() {
        return UPPER_WORD >> 1 & UPPER_WORD;
    }
    let carry = if errs_outward(&[a]) { !UPPER_WORD } else { 0 };
    (Format::DOUBLE.flush(exact.to_bits()) + carry) & UPPER_WORD
}

/// `rsqrt.approx.f64`. As in the code that ptxas emits, one third-order step refines the upper word's estimate.
pub fn reciprocal_root_double(a: f64) -> f64 {
    if !(a > 0.0 && a.is_finite()) {
        return Function::ReciprocalRoot.exact(a);
    }
    let scale = if a.is_subnormal() { two_to(27) } else { 1.0 };
    let a = a * scale * scale;
    let estimate = f64::from_bits(upper_word(Function::ReciprocalRoot, a.to_bits()));
    let residual = a.mul_add(-estimate * estimate, 1.0);
    residual.mul_add(0.375, 0.5).mul_add(estimate * residual, estimate) * scale
}
