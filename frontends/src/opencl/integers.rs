//! Integer functions.

use kopt_dialects::{Kind, Predicate, Ty, Value};

use super::Call;
use crate::numbers::integers;

const NAMES: &[&str] = &[
    "min", "max", "clamp", "abs", "abs_diff", "clz", "ctz", "popcount", "mul24", "mad24", "mul_hi", "mad_hi", "hadd",
    "rhadd", "add_sat", "sub_sat", "mad_sat", "rotate", "upsample",
];

pub(super) fn function<'a>(call: &Call<'a>, ty: Ty) -> Option<Value<'a>> {
    use Kind::*;
    if !ty.scalar.is_int() || !NAMES.contains(&call.name) {
        return None;
    }
    let builder = call.builder;
    let bits = i64::from(ty.scalar.bits());
    let op = |kind, x, y| builder.apply(kind, &[x, y]);
    let (min, max) = (call.by_sign(MinSI, MinUI), call.by_sign(MaxSI, MaxUI));
    let signed = !call.unsigned;
    let high_product = |x, y| integers::wide_product(builder, signed, x, y)[1];
    Some(match (call.name, &call.spread(ty)[..]) {
        ("min", &[x, y]) => op(min, x, y),
        ("max", &[x, y]) => op(max, x, y),
        ("clamp", &[x, low, high]) => op(min, op(max, x, low), high),
        ("abs", &[x]) if call.unsigned => x,
        ("abs", &[x]) => builder.apply(AbsI, &[x]),
        ("abs_diff", &[x, y]) => op(SubI, op(max, x, y), op(min, x, y)),
        ("clz", &[x]) => builder.apply(CountLeadingZeros, &[x]),
        ("ctz", &[x]) => builder.apply(CountTrailingZeros, &[x]),
        ("popcount", &[x]) => builder.apply(CountOnes, &[x]),
        // The result is only defined for operands that fit 24 bits.
        ("mul24", &[x, y]) => op(MulI, x, y),
        ("mad24", &[x, y, z]) => op(AddI, op(MulI, x, y), z),
        ("mul_hi", &[x, y]) => high_product(x, y),
        ("mad_hi", &[x, y, z]) => op(AddI, high_product(x, y), z),
        ("hadd", &[x, y]) => integers::with_sign(builder, AvgDown, signed, x, y),
        ("rhadd", &[x, y]) => integers::with_sign(builder, AvgUp, signed, x, y),
        ("add_sat", &[x, y]) => integers::with_sign(builder, AddSat, signed, x, y),
        ("sub_sat", &[x, y]) => integers::with_sign(builder, SubSat, signed, x, y),
        ("mad_sat", &[x, y, z]) => {
            let extension = |low| if signed { integers::sign_bits(builder, low) } else { builder.zero(ty) };
            let [low, high] = integers::wide_product(builder, signed, x, y);
            let [low, carry] = integers::overflowing(builder, AddI, false, low, z);
            let high = op(AddI, op(AddI, high, extension(z)), builder.resize(carry, ty.scalar, false));
            let limit = builder.with_constant(XOrI, extension(high), integers::limits(bits as u32, signed).1 as i64);
            builder.select(builder.compare(Predicate::Eq, high, extension(low)), low, limit)
        }
        ("rotate", &[x, by]) => integers::funnel_shift(builder, true, x, x, by),
        ("upsample", &[high, low]) => {
            let widen = |half| builder.resize(half, ty.scalar, false);
            op(OrI, builder.with_constant(ShLI, widen(high), bits / 2), widen(low))
        }
        _ => return None,
    })
}
