//! Math and common functions on floats.

use std::f64::consts::{LOG2_10, PI};

use kopt_dialects::{Flags, Kind, Ty, Value};

use super::Call;

/// The operation with the same operands and meaning, and how many it takes.
fn counterpart(name: &str) -> Option<(Kind, usize)> {
    use Kind::*;
    Some(match name {
        "mad" => (Mad, 3),
        "fma" => (Fma, 3),
        "fmin" | "min" => (MinNumF, 2),
        "fmax" | "max" => (MaxNumF, 2),
        "fmod" => (RemF, 2),
        "pow" => (PowF, 2),
        "pown" => (PowI, 2),
        "atan2" => (Atan2, 2),
        "copysign" => (CopySign, 2),
        "fabs" => (AbsF, 1),
        "rint" => (RoundEven, 1),
        "sqrt" | "rsqrt" | "cbrt" | "floor" | "ceil" | "round" | "trunc" | "sin" | "cos" | "tan" | "asin" | "acos"
        | "atan" | "sinh" | "cosh" | "tanh" | "asinh" | "acosh" | "atanh" | "exp" | "exp2" | "expm1" | "log"
        | "log2" | "log10" | "log1p" | "erf" | "erfc" => (Kind::from_name(&format!("math.{name}")), 1),
        _ => return None,
    })
}

pub(super) fn function<'a>(call: &Call<'a>, ty: Ty) -> Option<Value<'a>> {
    if !ty.scalar.is_float() {
        return None;
    }
    let arguments = call.arguments.clone();
    match call.name.strip_prefix("native_").or_else(|| call.name.strip_prefix("half_")) {
        Some(name) => approximate(&Call { name, arguments, flags: call.flags | Flags::AFN, ..*call }, ty),
        None => precise(call, ty),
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
        return (call.arguments.len() == arity).then(|| call.apply(kind, &call.spread(ty)));
    }
    let builder = call.builder;
    let number = |value| builder.float(ty, value);
    let clamp = |x, low, high| call.apply(MinNumF, &[call.apply(MaxNumF, &[x, low]), high]);
    if let ("sincos", &[x, cosine]) = (call.name, &call.arguments[..]) {
        builder.store(cosine, call.apply(Cos, &[x]), ty.scalar.bytes(), false);
        return Some(call.apply(Sin, &[x]));
    }
    if !call.arguments.iter().all(|argument| argument.scalar() == ty.scalar) {
        return None;
    }
    let own = ["clamp", "mix", "step", "smoothstep", "sign", "degrees", "radians", "fdim", "hypot"];
    Some(match (call.name, &own.contains(&call.name).then(|| call.spread(ty))?[..]) {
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
        ("hypot", &[x, y]) => hypot(call, x, y),
        _ => return None,
    })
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
