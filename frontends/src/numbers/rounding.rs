//! Rounding toward zero or an infinity.
//!
//! `spmd` rounds to the nearest. Each function here finds on which side of that result the exact one lies, and
//! moves it by one place if the direction calls for that.

use kopt_dialects::{Builder, Kind, Predicate, Scalar, Ty, Value};

use super::{integers, reals};

#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Rounding {
    Nearest,
    Zero,
    Up,
    Down,
}

/// A result rounded to the nearest, and whether it is below or above the exact one.
struct Nearest<'a> {
    value: Value<'a>,
    is_low: Value<'a>,
    is_high: Value<'a>,
}

impl Rounding {
    /// `x` rounded to a whole number.
    pub(crate) fn to_whole<'a>(self, builder: Builder<'a>, x: Value<'a>) -> Value<'a> {
        builder.apply([Kind::RoundEven, Kind::Trunc, Kind::Ceil, Kind::Floor][self as usize], &[x])
    }

    /// A float in another format.
    pub(crate) fn resize<'a>(self, builder: Builder<'a>, x: Value<'a>, to: Scalar) -> Value<'a> {
        let value = reals::resize(builder, x, to);
        if self == Self::Nearest || to == x.scalar() || to.bits() > x.scalar().bits() {
            return value;
        }
        let wide = if x.scalar() == Scalar::F64 { Scalar::F64 } else { Scalar::F32 };
        let [back, x] = [value, x].map(|number| reals::resize(builder, number, wide));
        let [is_low, is_high] = ["olt", "ogt"].map(|predicate| builder.compare_floats(predicate, back, x));
        self.adjust(builder, Nearest { value, is_low, is_high })
    }

    /// An integer as a float.
    pub(crate) fn to_float<'a>(self, builder: Builder<'a>, x: Value<'a>, signed: bool, ty: Ty) -> Value<'a> {
        let value = builder.convert(if signed { Kind::SIToFP } else { Kind::UIToFP }, x, ty);
        if self == Self::Nearest || x.scalar().bits() <= reals::fraction_bits(ty.scalar) {
            return value;
        }
        let back = reals::saturate(builder, value, x.ty(), signed, 0);
        let past_the_top = builder.float(ty, (integers::limits(x.scalar().bits(), signed).1 + 1) as f64);
        let below = if signed { Predicate::Slt } else { Predicate::Ult };
        let side = |predicate, test, bound| {
            builder.apply(Kind::OrI, &[builder.compare(predicate, back, x), builder.compare_floats(test, value, bound)])
        };
        let is_low = side(below, "oeq", builder.float(ty, f64::NEG_INFINITY));
        self.adjust(builder, Nearest { value, is_low, is_high: side(below.swapped(), "oge", past_the_top) })
    }

    /// A sum, difference, product, quotient, square root or `fma`. Only an `fma` of `f32` can be directed.
    pub(crate) fn apply<'a>(self, builder: Builder<'a>, kind: Kind, operands: &[Value<'a>]) -> Option<Value<'a>> {
        use Kind::*;
        if self == Self::Nearest {
            return Some(builder.apply(kind, operands));
        }
        let negate = |x| builder.apply(NegF, &[x]);
        let value = match (kind, operands) {
            (SubF, &[x, y]) => return self.apply(builder, AddF, &[x, negate(y)]),
            // Downward, terms that cancel give -0.
            (AddF, &[x, y]) if self == Self::Down => negate(builder.apply(AddF, &[negate(x), negate(y)])),
            (Fma, &[x, y, z]) if self == Self::Down => negate(builder.apply(Fma, &[negate(x), y, negate(z)])),
            _ => builder.apply(kind, operands),
        };
        let [is_low, is_high] = match (kind, operands) {
            (AddF, &[x, y]) => {
                let error = sum_error(builder, x, y, value);
                ["ogt", "olt"].map(|predicate| builder.compare_floats(predicate, error, builder.zero(x.ty())))
            }
            (MulF, &[x, y]) => sides_of_product(builder, x, y, value, negate(value)),
            (DivF, &[x, y]) => {
                let x = builder.select(reals::sign(builder, y), negate(x), x);
                let [is_high, is_low] = sides_of_product(builder, value, builder.apply(AbsF, &[y]), x, negate(x));
                [is_low, is_high]
            }
            (Sqrt, &[x]) => {
                let [root, x] = [value, x].map(|number| builder.apply(AbsF, &[number]));
                let [is_high, is_low] = sides_of_product(builder, root, root, x, negate(x));
                [is_low, is_high]
            }
            (Fma, &[x, y, z]) if x.scalar() == Scalar::F32 => sides_of_fma(builder, [x, y, z], value),
            _ => return None,
        };
        Some(self.adjust(builder, Nearest { value, is_low, is_high }))
    }

    /// A zero that is inexact has the sign of the exact result, so a step never crosses zero.
    fn adjust<'a>(self, builder: Builder<'a>, nearest: Nearest<'a>) -> Value<'a> {
        let (word, negative) = (reals::bits(builder, nearest.value), reals::sign(builder, nearest.value));
        let number = |number| builder.int(word.ty(), number);
        let (moves, step) = match self {
            Self::Up => (nearest.is_low, builder.select(negative, number(-1), number(1))),
            Self::Down => (nearest.is_high, builder.select(negative, number(1), number(-1))),
            _ => (builder.select(negative, nearest.is_low, nearest.is_high), number(-1)),
        };
        let moved = builder.apply(Kind::AddI, &[word, builder.select(moves, step, number(0))]);
        builder.convert(Kind::Bitcast, moved, nearest.value.ty())
    }
}

/// `x + y - sum`, exactly.
fn sum_error<'a>(builder: Builder<'a>, x: Value<'a>, y: Value<'a>, sum: Value<'a>) -> Value<'a> {
    let x_leads = builder.compare_floats("oge", builder.apply(Kind::AbsF, &[x]), builder.apply(Kind::AbsF, &[y]));
    let (larger, smaller) = (builder.select(x_leads, x, y), builder.select(x_leads, y, x));
    builder.apply(Kind::SubF, &[smaller, builder.apply(Kind::SubF, &[sum, larger])])
}

/// Whether `z` is below `x * y`, and whether it is above. A difference that underflows still has its sign.
fn sides_of_product<'a>(
    builder: Builder<'a>,
    x: Value<'a>,
    y: Value<'a>,
    z: Value<'a>,
    minus_z: Value<'a>,
) -> [Value<'a>; 2] {
    [(builder.apply(Kind::NegF, &[x]), z), (x, minus_z)].map(|(x, z)| {
        let gap = builder.apply(Kind::Fma, &[x, y, z]);
        builder.apply(Kind::AndI, &[reals::sign(builder, gap), builder.compare_floats("ord", gap, gap)])
    })
}

fn sides_of_fma<'a>(builder: Builder<'a>, [x, y, z]: [Value<'a>; 3], value: Value<'a>) -> [Value<'a>; 2] {
    // If the product is less than half of `z`, then `value - z` is exact. libdevice's `expf` has this form.
    let size = |constant: Value<'a>| constant.constant().map(|bits| f32::from_bits(bits as u32).abs());
    if reals::is_clamped_to_unit(x) && size(y).zip(size(z)).is_some_and(|(y, z)| y * 4.0 <= z && z < 1e38) {
        let difference = |left, right| builder.apply(Kind::SubF, &[left, right]);
        return sides_of_product(builder, x, y, difference(value, z), difference(z, value));
    }
    // A double holds the product exactly.
    let [x, y, z, value] = [x, y, z, value].map(|number| reals::resize(builder, number, Scalar::F64));
    let product = builder.apply(Kind::MulF, &[x, y]);
    let sum = builder.apply(Kind::AddF, &[product, z]);
    let (error, is_tie) = (sum_error(builder, product, z, sum), builder.compare_floats("oeq", sum, value));
    ["ogt", "olt"].map(|predicate| {
        let by_error = builder.compare_floats(predicate, error, builder.zero(error.ty()));
        builder.select(is_tie, by_error, builder.compare_floats(predicate, sum, value))
    })
}
