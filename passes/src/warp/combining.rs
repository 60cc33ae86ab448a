//! What each combiner is, as arithmetic.

use kopt_dialects::{Builder, Combiner, Kind, Scalar, Ty, Value};

/// Two values combined.
pub fn combine<'a>(builder: Builder<'a>, combiner: Combiner, left: Value<'a>, right: Value<'a>) -> Value<'a> {
    let kind = match (combiner, left.scalar().is_float()) {
        (Combiner::Add, true) => Kind::AddF,
        (Combiner::Sub, true) => Kind::SubF,
        (Combiner::Mul, true) => Kind::MulF,
        (Combiner::Min, true) => Kind::MinNumF,
        (Combiner::Max, true) => Kind::MaxNumF,
        (Combiner::Minimum, _) => Kind::MinimumF,
        (Combiner::Maximum, _) => Kind::MaximumF,
        (Combiner::Add, _) => Kind::AddI,
        (Combiner::Sub, _) => Kind::SubI,
        (Combiner::Mul, _) => Kind::MulI,
        (Combiner::Min, _) => Kind::MinSI,
        (Combiner::Max, _) => Kind::MaxSI,
        (Combiner::UMin, _) => Kind::MinUI,
        (Combiner::UMax, _) => Kind::MaxUI,
        (Combiner::And, _) => Kind::AndI,
        (Combiner::Or, _) => Kind::OrI,
        (Combiner::Xor, _) => Kind::XOrI,
        (Combiner::Swap, _) => return right,
    };
    builder.apply(kind, &[left, right])
}

/// What the first lane of an exclusive scan gets.
pub fn identity(builder: Builder<'_>, combiner: Combiner, ty: Ty) -> Value<'_> {
    use Combiner::*;
    // These also hold for integers that are wider than a constant's 64 bits.
    let ones = || builder.with_constant(Kind::SubI, builder.zero(ty), 1);
    let least = || builder.with_constant(Kind::ShLI, builder.int(ty, 1), i64::from(ty.scalar.bits()) - 1);
    match (combiner, ty.scalar.is_float()) {
        (Mul, true) => builder.float(ty, 1.0),
        (Min | Minimum, true) => builder.float(ty, f64::INFINITY),
        (Max | Maximum, true) => builder.float(ty, f64::NEG_INFINITY),
        (Mul, _) => builder.int(ty, 1),
        (Min, _) => builder.with_constant(Kind::SubI, least(), 1),
        (Max, _) => least(),
        (And | UMin, _) => ones(),
        _ => builder.zero(ty),
    }
}

/// Whether combining a value with itself gives it back.
pub fn is_idempotent(combiner: Combiner) -> bool {
    !matches!(combiner, Combiner::Add | Combiner::Sub | Combiner::Mul | Combiner::Xor)
}

/// `all_equal` of a scalar that all lanes share.
pub fn equals_itself<'a>(builder: Builder<'a>, value: Value<'a>) -> Value<'a> {
    if value.scalar().is_float() { builder.compare_floats("ord", value, value) } else { builder.int(Scalar::BOOL, 1) }
}
