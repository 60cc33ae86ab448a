//! How far a float may be from this run's in any other correct run: a running error bound.
//!
//! No fixed tolerance can judge `ab - cd`, where two legal fusions may differ in every digit. The bound here is
//! relative to the terms, not to the result. It is zero for strict operations, and for sums and products of small
//! whole numbers, which are exact in any order.

use kopt_dialects::{Flags, Kind};
use kopt_runtime::host::Element;
use smallvec::SmallVec;

use crate::{
    datum::{Cause, Datum, Uncertainty},
    floats::{Arithmetic, Reals, transcendental},
    matrices::BELOW_TF32,
};

/// The loosest bound that OpenCL sets on a function, in units in the last place.
const FUNCTION_ULPS: f64 = 16.0;

/// It covers the errors that the PTX ISA states for approximate instructions, with the products around them.
const APPROXIMATION: f64 = 1.0 / (1 << 19) as f64;

/// The ISA loosens its bound on sines and cosines at 2π. An angle a little below may be past that in another run.
const NEAR_ANGLE: f64 = 6.0;
const FAR_SINE: f64 = 1.0 / (1 << 14) as f64;

/// The part of a value that `tf32` may lose.
const TF32_ERROR: f64 = 1.0 / (1 << 10) as f64;

#[derive(Clone, Copy)]
pub(crate) struct ErrorBound {
    pub element: Element,
    /// The greatest distance from this run's value.
    pub error: f64,
    /// False also for a zero of either sign, and for a NaN.
    pub has_fixed_bits: bool,
    /// In a pair, the half that is undefined, where 0 is the low one. The rest is then about the other.
    pub undefined_half: Option<(u8, Cause)>,
    open: Open,
}

/// A summary of the expression behind a value, as far as a later operation may contract or reassociate it.
#[derive(Clone, Copy)]
struct Open {
    /// Its value with every term made positive.
    magnitude: f64,
    /// The most that a part of it can be in any grouping, as when the factors below 1 come last. It is at least 1.
    peak: f64,
    /// Its operations.
    roundings: u32,
    /// Whether all its operands are whole numbers.
    is_whole: bool,
}

impl ErrorBound {
    /// That of a result of one of the hardware's approximate instructions. Some err by an absolute amount.
    pub fn of_approximation(value: f32) -> Self {
        let error = APPROXIMATION * f64::from(value.abs().max(1.0));
        Self {
            element: Element::F32,
            error,
            has_fixed_bits: false,
            undefined_half: None,
            open: Open::leaf(value.into()),
        }
    }

    pub fn with_undefined_half(self, undefined_half: Option<(u8, Cause)>) -> Self {
        Self { undefined_half, ..self }
    }

    /// A bound that holds for both values.
    pub fn union(self, other: Self) -> Self {
        let open = Open {
            magnitude: self.open.magnitude.max(other.open.magnitude),
            peak: self.open.peak.max(other.open.peak),
            roundings: self.open.roundings.max(other.open.roundings),
            is_whole: self.open.is_whole && other.open.is_whole,
        };
        let (error, has_fixed_bits) = (self.error.max(other.error), self.has_fixed_bits && other.has_fixed_bits);
        Self { error, has_fixed_bits, open, ..self }
    }
}

impl Datum<'_> {
    /// Its bound as a float of this type, unless it may be any value.
    pub fn error_bound(self, element: Element) -> Option<ErrorBound> {
        match self.uncertainty {
            Uncertainty::Rounded(bound) if bound.element == element => Some(bound),
            uncertainty => uncertainty.has_fixed_bits().then(|| {
                let open = Open::leaf(element.decode(self.bits as u64));
                ErrorBound { element, error: 0.0, has_fixed_bits: true, undefined_half: None, open }
            }),
        }
    }
}

impl Open {
    fn leaf(real: f64) -> Self {
        Self { magnitude: real.abs(), peak: real.abs().max(1.0), roundings: 0, is_whole: real.fract() == 0.0 }
    }
}

/// The relative distance between neighbouring values, the least normal value, and a value near the greatest.
fn limits(element: Element) -> (f64, f64, f64) {
    let (fraction, exponent) = match element {
        Element::F16 => (10, 15),
        Element::BF16 => (7, 127),
        Element::F32 => (23, 127),
        _ => (52, 1023),
    };
    (2f64.powi(-fraction), 2f64.powi(1 - exponent), 2f64.powi(exponent))
}

impl<'a> Arithmetic<'a> {
    /// The uncertainty of `result`, computed from `inputs`, which are all defined and have the values `reals`.
    pub fn uncertainty(&self, kind: Kind, inputs: &[Datum<'a>], reals: &[f64], result: f64) -> Uncertainty<'a> {
        let mut error_bounds = SmallVec::<[ErrorBound; 3]>::new();
        let cuts_factors = self.may_use_tf32
            && self.from == Element::F32
            && self.flags.contains(Flags::REASSOC)
            && matches!(kind, Kind::MulF | Kind::Fma | Kind::Mad);
        for (position, (input, &real)) in inputs.iter().zip(reals).enumerate() {
            let Some(mut error_bound) = input.error_bound(self.from) else { return Uncertainty::Arbitrary };
            if cuts_factors && position < 2 && (input.bits & BELOW_TF32 != 0 || error_bound.error > 0.0) {
                error_bound.error += TF32_ERROR * (real.abs() + error_bound.error + f64::from(f32::MIN_POSITIVE));
                error_bound.has_fixed_bits = false;
            }
            if self.may_lose_subnormals(self.from) && (real as f32).is_subnormal() {
                (error_bound.error, error_bound.has_fixed_bits) = (error_bound.error + real.abs(), false);
            }
            error_bound.has_fixed_bits &= !(real == 0.0 && self.flags.contains(Flags::NSZ));
            error_bounds.push(error_bound);
        }
        let (inherited, is_fixed) = self.propagated_error(kind, &error_bounds, reals, result);
        let Some(element) = self.result() else {
            return if inherited == 0.0 { Uncertainty::None } else { Uncertainty::Arbitrary };
        };
        let (own, open) = self.own_error(kind, &error_bounds, reals, result);
        let (unit, least, greatest) = limits(element);
        // Operands that differ at all may round to different neighbours.
        let rounding = if inherited + own > 0.0 { unit * (result.abs() + least) } else { 0.0 };
        let may_vanish = self.may_lose_subnormals(element) && result.abs() < least + inherited + own + rounding;
        let error =
            inherited + own + rounding + if may_vanish && (result != 0.0 || rounding > 0.0) { least } else { 0.0 };
        if error != 0.0 && !(result.abs() + error).le(&greatest) {
            return Uncertainty::Arbitrary;
        }
        let is_free_zero = result == 0.0
            && (self.flags.intersects(Flags::NSZ | Flags::REASSOC | Flags::AFN)
                || matches!(kind, Kind::MinNumF | Kind::MaxNumF)
                    && reals[0].to_bits() != reals[1].to_bits()
                    && reals[0] == reals[1]);
        let has_fixed_bits = is_fixed && error == 0.0 && !is_free_zero && !result.is_nan();
        if has_fixed_bits && open.roundings == 0 {
            Uncertainty::None
        } else {
            Uncertainty::Rounded(ErrorBound { element, error, has_fixed_bits, undefined_half: None, open })
        }
    }

    /// A `bf16` may be computed in `f32`, and so be flushed like one.
    fn may_lose_subnormals(&self, element: Element) -> bool {
        self.flushes && matches!(element, Element::F32 | Element::BF16)
    }

    /// The error propagated from the operands' error bounds, and whether the result's bits are the same throughout.
    fn propagated_error(&self, kind: Kind, error_bounds: &[ErrorBound], reals: &[f64], result: f64) -> (f64, bool) {
        use Kind::*;
        if error_bounds.iter().all(|error_bound| error_bound.has_fixed_bits) {
            return (0.0, true);
        }
        let reaches = |index: usize, point: f64| {
            error_bounds[index].error > 0.0 && (reals[index] - point).abs() <= error_bounds[index].error
        };
        let has_jump = match kind {
            DivF => reaches(1, 0.0),
            PowF | PowI | Atan2 => reaches(0, 0.0),
            CmpF => {
                error_bounds[0].error + error_bounds[1].error > 0.0
                    && (reals[0] - reals[1]).abs() <= error_bounds[0].error + error_bounds[1].error
            }
            Sin | Cos => error_bounds[0].error > 0.25,
            Tan => error_bounds[0].error * (1.0 + result.abs()) > 0.25,
            RemF => error_bounds[0].error + error_bounds[1].error > 0.0,
            _ => false,
        };
        let end = |corner: usize, index: usize| {
            let (ErrorBound { error, has_fixed_bits, .. }, real) = (error_bounds[index], reals[index]);
            let sign = if corner >> index & 1 == 0 { 1.0 } else { -1.0 };
            match error == 0.0 {
                true if has_fixed_bits => real,
                true => real.copysign(sign),
                false => self.from.decode(self.from.encode(real + sign * error)),
            }
        };
        let (mut distance, mut is_fixed) = (if has_jump { f64::INFINITY } else { 0.0 }, true);
        for corner in 0..1 << reals.len() {
            let moved =
                self.real(kind, &(0..reals.len()).map(|index| end(corner, index)).collect::<Reals>()).unwrap_or(result);
            is_fixed &= moved.to_bits() == result.to_bits();
            if moved != result && !(moved.is_nan() && result.is_nan()) {
                distance =
                    distance.max(Some((moved - result).abs()).filter(|it| !it.is_nan()).unwrap_or(f64::INFINITY));
            }
        }
        (distance, is_fixed)
    }

    /// The error that the operation itself may add, and the expression that later operations may rearrange.
    fn own_error(&self, kind: Kind, error_bounds: &[ErrorBound], reals: &[f64], result: f64) -> (f64, Open) {
        use Kind::*;
        let (unit, least, greatest) = limits(self.result().unwrap_or(self.from));
        let ulps = |count: f64| if result.is_finite() { count * unit * (result.abs() + least) } else { 0.0 };
        let is_function = transcendental(kind).is_some() || matches!(kind, Rsqrt | PowF | PowI | Atan2);
        let may = |flags| self.flags.intersects(flags);
        let error = match kind {
            NegF => return (0.0, error_bounds[0].open),
            AddF | SubF | MulF | Fma | Mad if may(Flags::CONTRACT | Flags::REASSOC) || kind == Mad => {
                return self.rearranged(kind, error_bounds, reals, result);
            }
            // A reciprocal may overflow or underflow where the quotient does not.
            DivF if may(Flags::ARCP | Flags::AFN)
                && reals[1].is_finite()
                && reals[1] != 0.0
                && !(least..greatest / 2.0).contains(&reals[1].abs()) =>
            {
                f64::INFINITY
            }
            // As a product by a reciprocal, it may be reassociated with factors whose own product overflows or
            // underflows.
            DivF if self.flags.contains(Flags::ARCP | Flags::REASSOC)
                && error_bounds[0].open.roundings > 0
                && error_bounds[0].open.magnitude != 0.0
                && !(least..greatest).contains(&error_bounds[0].open.magnitude) =>
            {
                f64::INFINITY
            }
            DivF if self.flags.contains(Flags::ARCP | Flags::REASSOC) => {
                let Open { magnitude, peak, roundings, .. } = error_bounds[0].open;
                let (magnitude, roundings) = (magnitude / reals[1].abs(), roundings.saturating_add(2));
                return (
                    ulps(4.0),
                    Open { magnitude, peak: peak / reals[1].abs().min(1.0), roundings, is_whole: false },
                );
            }
            DivF | Sqrt if may(Flags::ARCP | Flags::AFN | Flags::REASSOC) => ulps(4.0),
            TruncF if may(Flags::CONTRACT) => ulps(1.0),
            _ if is_function && may(Flags::AFN) && self.from != Element::F64 => {
                let reach = 1.0 + reals.iter().map(|real| real.abs()).sum::<f64>();
                let of_sine = (APPROXIMATION * reach).max(if reals[0].abs() > NEAR_ANGLE { FAR_SINE } else { 0.0 });
                let error = match kind {
                    Sin | Cos => of_sine,
                    Tan => of_sine * (1.0 + result * result),
                    Tanh => APPROXIMATION * 512.0,
                    Log | Log2 | Log10 => APPROXIMATION * (1.0 + result.abs()),
                    PowF => APPROXIMATION * result.abs() * (1.0 + reals[1].abs()) * (1.0 + reals[0].abs().log2().abs()),
                    _ => APPROXIMATION * result.abs() * reach,
                };
                let is_special = !result.is_finite() || reals.iter().any(|real| !real.is_finite());
                if is_special || error.is_nan() { f64::INFINITY } else { error + ulps(FUNCTION_ULPS) }
            }
            _ if is_function => ulps(FUNCTION_ULPS),
            _ => 0.0,
        };
        (error, Open::leaf(result))
    }

    /// A sum or product that may fuse with its operands, or be regrouped with them.
    fn rearranged(&self, kind: Kind, error_bounds: &[ErrorBound], reals: &[f64], result: f64) -> (f64, Open) {
        let (unit, least, greatest) = limits(self.from);
        let regroups = self.flags.contains(Flags::REASSOC);
        let operand = |index: usize| {
            let is_addend = matches!(kind, Kind::AddF | Kind::SubF);
            if regroups || is_addend { error_bounds[index].open } else { Open::leaf(reals[index]) }
        };
        let join = |left: Open, right: Open, magnitude, peak| Open {
            magnitude,
            peak,
            roundings: left.roundings.saturating_add(right.roundings).saturating_add(1),
            is_whole: left.is_whole && right.is_whole,
        };
        // After reassociation, each rounding may affect every term.
        let weight = |open: Open| f64::from(open.roundings) * open.magnitude;
        let product = || {
            let (left, right) = (operand(0), operand(1));
            join(left, right, left.magnitude * right.magnitude, left.peak * right.peak)
        };
        let sum = |left: Open, right: Open| {
            let magnitude = left.magnitude + right.magnitude;
            let whole = join(left, right, magnitude, magnitude.max(left.peak).max(right.peak));
            (whole, if regroups { weight(whole) - weight(left) - weight(right) } else { whole.magnitude })
        };
        let (open, weight) = match kind {
            Kind::MulF => (product(), if regroups { weight(product()) } else { 0.0 }),
            Kind::Fma if !regroups => return (0.0, Open::leaf(result)),
            Kind::Fma | Kind::Mad => {
                let (whole, added) = sum(product(), operand(2));
                (whole, added + weight(product()))
            }
            _ => sum(operand(0), operand(1)),
        };
        let is_exact = open.is_whole && open.magnitude * unit <= 2.0 || open.roundings == 1;
        let error = match () {
            // Another order may overflow where this one does not, or the reverse.
            _ if regroups && open.roundings > 1 && open.peak > greatest => f64::INFINITY,
            _ if is_exact || kind == Kind::MulF && !regroups => 0.0,
            _ if !open.magnitude.le(&greatest) => f64::INFINITY,
            _ => unit * (weight + least),
        };
        (error, if regroups || kind == Kind::MulF { open } else { Open::leaf(result) })
    }
}
