//! Math and common functions on floats.

use std::f64::consts::{LOG2_10, PI};

use kopt_dialects::{Flags, Kind, Scalar, Ty, Value};

use super::Call;
use crate::numbers::reals;

/// The operation with the same operands and meaning, and how many it takes.
fn counterpart(name: &str) -> Option<(Kind, usize)> {
    use Kind::*;
    match name {
        "mad" => Some((Mad, 3)),
        "min" => Some((MinNumF, 2)),
        "max" => Some((MaxNumF, 2)),
        "pown" => Some((PowI, 2)),
        _ => reals::function(name),
    }
}

pub(super) fn function<'a>(call: &Call<'a>, ty: Ty) -> Option<Value<'a>> {
    if !ty.scalar.is_float() {
        return None;
    }
    let arguments = call.arguments.clone();
    match call.name.split_once('_') {
        Some(("native", name)) => approximate(&Call { name, arguments, flags: call.flags | Flags::AFN, ..*call }, ty),
        Some(("half", name)) => half_precision(&Call { name, arguments, ..*call }, ty),
        _ => precise(call, ty),
    }
}

/// These are within 8192 ulp over their whole range. The hardware's sines and logarithms have an absolute error,
/// which is far more than that near their zeros.
fn half_precision<'a>(call: &Call<'a>, ty: Ty) -> Option<Value<'a>> {
    let builder = call.builder;
    let fast = Call { arguments: call.arguments.clone(), flags: call.flags | Flags::AFN, ..*call };
    let divide = |x, y| {
        // The hardware takes the reciprocal of a divisor above 2¹²⁶ for zero.
        let is_huge = builder.compare_floats("ogt", builder.apply(Kind::AbsF, &[y]), builder.float(ty, 2f64.powi(126)));
        let scale = builder.select(is_huge, builder.float(ty, 0.25), builder.float(ty, 1.0));
        fast.apply(Kind::DivF, &[x, y].map(|side| builder.apply(Kind::MulF, &[side, scale])))
    };
    match (call.name, &call.arguments[..]) {
        ("divide", &[x, y]) => Some(divide(x, y)),
        ("recip", &[x]) => Some(divide(builder.float(ty, 1.0), x)),
        ("exp" | "exp2" | "exp10" | "sqrt" | "rsqrt", _) => approximate(&fast, ty),
        _ => precise(call, ty),
    }
}

fn approximate<'a>(call: &Call<'a>, ty: Ty) -> Option<Value<'a>> {
    let number = |value| call.builder.float(ty, value);
    Some(match (call.name, &call.arguments[..]) {
        ("divide", &[x, y]) => call.apply(Kind::DivF, &[x, y]),
        ("recip", &[x]) => call.apply(Kind::DivF, &[number(1.0), x]),
        ("powr", &[x, y]) => call.apply(Kind::Exp2, &[call.apply(Kind::MulF, &[call.apply(Kind::Log2, &[x]), y])]),
        ("exp10", &[x]) => call.apply(Kind::Exp2, &[call.apply(Kind::MulF, &[x, number(LOG2_10)])]),
        _ => return precise(call, ty),
    })
}

fn precise<'a>(call: &Call<'a>, ty: Ty) -> Option<Value<'a>> {
    use Kind::*;
    if let Some((kind, arity)) = counterpart(call.name) {
        return (call.arguments.len() == arity).then(|| reals::apply(call.builder, kind, &call.spread(ty), call.flags));
    }
    let builder = call.builder;
    let number = |value| builder.float(ty, value);
    let clamp = |x, low, high| call.apply(MinNumF, &[call.apply(MaxNumF, &[x, low]), high]);
    match (call.name, &call.arguments[..]) {
        ("sincos" | "fract" | "modf", &[x, pointer]) if x.ty() == ty => {
            let [returned, stored] = two_results(call, x);
            builder.store(pointer, stored, ty.bytes().next_power_of_two(), false);
            return Some(returned);
        }
        ("nan", &[code]) if code.ty() == ty.of(ty.scalar.as_int()) => {
            let quiet = 1 << (reals::fraction_bits(ty.scalar) - 1);
            let payload = builder.with_constant(AndI, code, quiet - 1);
            let word = builder.with_constant(OrI, payload, reals::infinity_bits(ty.scalar) | quiet);
            return Some(builder.convert(Bitcast, word, ty));
        }
        _ => {}
    }
    if !call.arguments.iter().all(|argument| argument.ty() == ty || argument.ty() == ty.scalar.into()) {
        return None;
    }
    Some(match (call.name, &call.spread(ty)[..]) {
        ("clamp", &[x, low, high]) => clamp(x, low, high),
        ("mix", &[x, y, share]) => call.apply(Mad, &[call.apply(SubF, &[y, x]), share, x]),
        ("step", &[edge, x]) => builder.select(builder.compare_floats("olt", x, edge), number(0.0), number(1.0)),
        ("smoothstep", &[low, high, x]) => {
            let share = call.apply(DivF, &[call.apply(SubF, &[x, low]), call.apply(SubF, &[high, low])]);
            let t = clamp(share, number(0.0), number(1.0));
            call.apply(MulF, &[call.apply(MulF, &[t, t]), call.apply(Mad, &[number(-2.0), t, number(3.0)])])
        }
        ("sign", &[x]) => {
            let zero_or_nan = builder.select(builder.compare_floats("uno", x, x), number(0.0), x);
            builder.select(
                builder.compare_floats("one", x, number(0.0)),
                call.apply(CopySign, &[number(1.0), x]),
                zero_or_nan,
            )
        }
        ("degrees", &[x]) => call.apply(MulF, &[x, number(180.0 / PI)]),
        ("radians", &[x]) => call.apply(MulF, &[x, number(PI / 180.0)]),
        ("fdim", &[x, y]) => {
            builder.select(builder.compare_floats("ole", x, y), number(0.0), call.apply(SubF, &[x, y]))
        }
        ("powr", &[x, y]) => {
            // It is `exp(y * log(x))`, and so NaN where that product is. `x - 1` stands in for the logarithm.
            let is_zero = builder.compare_floats("oeq", x, number(0.0));
            let logarithm = builder.select(is_zero, number(f64::INFINITY), builder.apply(SubF, &[x, number(1.0)]));
            let product = builder.apply(MulF, &[logarithm, y]);
            let power = call.apply(PowF, &[builder.apply(AbsF, &[x]), y]);
            let power = builder.select(builder.compare_floats("uno", product, product), product, power);
            builder.select(builder.compare_floats("olt", x, number(0.0)), number(f64::NAN), power)
        }
        ("hypot", &[x, y]) => hypot(call, x, y),
        ("nextafter", &[x, y]) => reals::next_after(builder, x, y),
        ("maxmag" | "minmag", &[x, y]) => {
            let (wins, tie) = if call.name == "maxmag" { ("ogt", MaxNumF) } else { ("olt", MinNumF) };
            let beats = |x, y| builder.compare_floats(wins, builder.apply(AbsF, &[x]), builder.apply(AbsF, &[y]));
            builder.select(beats(x, y), x, builder.select(beats(y, x), y, builder.apply(tie, &[x, y])))
        }
        _ => return None,
    })
}

/// What a function with a pointer parameter returns, and what it stores.
fn two_results<'a>(call: &Call<'a>, x: Value<'a>) -> [Value<'a>; 2] {
    use Kind::*;
    if call.name == "sincos" {
        return [call.apply(Sin, &[x]), call.apply(Cos, &[x])];
    }
    let (builder, ty) = (call.builder, x.ty());
    let whole = builder.apply(if call.name == "modf" { Trunc } else { Floor }, &[x]);
    let (zero, rest) = (builder.apply(CopySign, &[builder.zero(ty), x]), builder.apply(SubF, &[x, whole]));
    let is_infinite = builder.op(IsInf, &[x]).value(ty.of(Scalar::BOOL));
    if call.name == "modf" {
        return [builder.select(is_infinite, zero, builder.apply(CopySign, &[rest, x])), whole];
    }
    let below_one = builder.float(ty, 1.0 - 0.5f64.powi(reals::fraction_bits(ty.scalar) as i32 + 1));
    let rest = builder.select(builder.compare_floats("ogt", rest, below_one), below_one, rest);
    let has_no_fraction = builder.apply(OrI, &[is_infinite, builder.compare_floats("oeq", x, zero)]);
    [builder.select(has_no_fraction, zero, rest), whole]
}

/// Scales by the larger side, so that nothing overflows or underflows on the way.
fn hypot<'a>(call: &Call<'a>, x: Value<'a>, y: Value<'a>) -> Value<'a> {
    use Kind::*;
    let builder = call.builder;
    let number = |value| builder.float(x.ty(), value);
    let sides = [x, y].map(|side| builder.apply(AbsF, &[side]));
    let (larger, smaller) = (builder.apply(MaxNumF, &sides), builder.apply(MinimumF, &sides));
    let ratio = builder.apply(DivF, &[smaller, larger]);
    let length =
        builder.apply(MulF, &[larger, builder.apply(Sqrt, &[builder.apply(Fma, &[ratio, ratio, number(1.0)])])]);
    let is_infinite = builder.compare_floats("oeq", larger, number(f64::INFINITY));
    let is_flat = builder.compare_floats("oeq", smaller, number(0.0));
    builder.select(builder.apply(OrI, &[is_infinite, is_flat]), larger, length)
}
