//! Integer functions.

use kopt_dialects::{Kind, Predicate, Ty, Value};

use super::Call;

const NAMES: &[&str] = &[
    "min", "max", "clamp", "abs", "abs_diff", "clz", "ctz", "popcount", "mul24", "mad24", "mul_hi", "mad_hi", "hadd",
    "rhadd", "add_sat", "sub_sat", "rotate", "upsample",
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
    let half_difference = |x, y| builder.with_constant(call.by_sign(ShRSI, ShRUI), op(XOrI, x, y), 1);
    let high_product = |x, y| {
        let both = builder.op(call.by_sign(MulSIExtended, MulUIExtended), &[x, y]);
        both.result_types(&[builder.type_(ty); 2]).build().results()[1]
    };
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
        ("hadd", &[x, y]) => op(AddI, op(AndI, x, y), half_difference(x, y)),
        ("rhadd", &[x, y]) => op(SubI, op(OrI, x, y), half_difference(x, y)),
        ("add_sat", &[x, y]) if call.unsigned => op(AddI, x, op(MinUI, y, builder.with_constant(XOrI, x, -1))),
        ("sub_sat", &[x, y]) if call.unsigned => op(SubI, x, op(MinUI, x, y)),
        (name @ ("add_sat" | "sub_sat"), &[x, y]) => {
            let adds = name == "add_sat";
            let wrapped = op(if adds { AddI } else { SubI }, x, y);
            let should_fall = builder.compare_with(if adds { Predicate::Slt } else { Predicate::Sgt }, y, 0);
            let overflows = op(XOrI, should_fall, builder.compare(Predicate::Slt, wrapped, x));
            let limit = builder.with_constant(XOrI, builder.with_constant(ShRSI, x, bits - 1), i64::MAX >> (64 - bits));
            builder.select(overflows, limit, wrapped)
        }
        ("rotate", &[x, by]) => {
            let amount = |by| builder.with_constant(AndI, by, bits - 1);
            op(OrI, op(ShLI, x, amount(by)), op(ShRUI, x, amount(op(SubI, builder.zero(ty), by))))
        }
        ("upsample", &[high, low]) => {
            let widen = |half| builder.resize(half, ty.scalar, false);
            op(OrI, builder.with_constant(ShLI, widen(high), bits / 2), widen(low))
        }
        _ => return None,
    })
}
