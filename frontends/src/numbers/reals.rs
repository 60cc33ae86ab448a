//! Operations on floats.

use kopt_dialects::{Builder, Flags, Kind, Predicate, Scalar, Sign, Ty, Value};

use super::integers;

/// The operation for a function of C's math library, and how many operands it takes. OpenCL C, libdevice and
/// LLVM's intrinsics all use these names.
pub(crate) fn function(name: &str) -> Option<(Kind, usize)> {
    use Kind::*;
    Some(match name {
        "fma" => (Fma, 3),
        "fmin" => (MinNumF, 2),
        "fmax" => (MaxNumF, 2),
        "fmod" => (RemF, 2),
        "pow" => (PowF, 2),
        "atan2" => (Atan2, 2),
        "copysign" => (CopySign, 2),
        "fabs" => (AbsF, 1),
        "rint" | "nearbyint" | "roundeven" => (RoundEven, 1),
        "sqrt" | "rsqrt" | "cbrt" | "floor" | "ceil" | "round" | "trunc" | "sin" | "cos" | "tan" | "asin" | "acos"
        | "atan" | "sinh" | "cosh" | "tanh" | "asinh" | "acosh" | "atanh" | "exp" | "exp2" | "expm1" | "log"
        | "log2" | "log10" | "log1p" | "erf" | "erfc" => (Kind::from_name(&format!("math.{name}")), 1),
        _ => return None,
    })
}

/// A function of [`function`], or `PowI`. A power with a small constant exponent becomes products.
pub(crate) fn apply<'a>(builder: Builder<'a>, kind: Kind, operands: &[Value<'a>], flags: Flags) -> Value<'a> {
    let exponent = operands.get(1).map(|&y| y.def_of(Kind::Broadcast).map_or(y, |splat| splat.operand(0)));
    let factors = exponent.and_then(|y| match (kind, y.scalar(), y.constant()?) {
        // Each product costs up to an ulp, and OpenCL allows 4 in `half`.
        (Kind::PowI, _, count @ 1..=4) => Some(count),
        (Kind::PowF, Scalar::F32, bits) if bits == u64::from(2f32.to_bits()) => Some(2),
        (Kind::PowF, Scalar::F64, bits) if bits == 2f64.to_bits() => Some(2),
        _ => None,
    });
    // A function's result is rounded, so it must not fuse with a sum.
    let times_x = |product, _| builder.flagged(Kind::MulF, &[product, operands[0]], flags - Flags::CONTRACT);
    factors.map_or_else(|| builder.flagged(kind, operands, flags), |count| (1..count).fold(operands[0], times_x))
}

/// The number of bits after the point.
pub(crate) fn fraction_bits(scalar: Scalar) -> u32 {
    match scalar {
        Scalar::BF16 => 7,
        Scalar::F16 => 10,
        Scalar::F32 => 23,
        _ => 52,
    }
}

/// The bits of positive infinity.
pub(crate) fn infinity_bits(scalar: Scalar) -> i64 {
    (i64::MAX >> (64 - scalar.bits())) & (-1 << fraction_bits(scalar))
}

/// A number's bits as an integer.
pub(crate) fn bits<'a>(builder: Builder<'a>, x: Value<'a>) -> Value<'a> {
    builder.convert(Kind::Bitcast, x, x.ty().of(x.scalar().as_int()))
}

/// Whether a number's sign bit is set.
pub(crate) fn sign<'a>(builder: Builder<'a>, x: Value<'a>) -> Value<'a> {
    builder.compare_with(Predicate::Slt, bits(builder, x), 0)
}

/// A float in another format, rounded to the nearest.
pub(crate) fn resize<'a>(builder: Builder<'a>, x: Value<'a>, to: Scalar) -> Value<'a> {
    let x = if x.scalar().bits() == to.bits() && x.scalar() != to { resize(builder, x, Scalar::F32) } else { x };
    builder.convert(if to.bits() < x.scalar().bits() { Kind::TruncF } else { Kind::ExtF }, x, x.ty().of(to))
}

/// Whether `x` is in one of the classes that the bits of `classes` name, as for `llvm.is.fpclass`.
pub(crate) fn is_in_classes<'a>(builder: Builder<'a>, x: Value<'a>, classes: u64) -> Value<'a> {
    let (scalar, negative) = (x.scalar(), sign(builder, x));
    let size = builder.with_constant(Kind::AndI, bits(builder, x), i64::MAX >> (64 - scalar.bits()));
    let (infinity, normal) = (infinity_bits(scalar), 1 << fraction_bits(scalar));
    // Each range of sizes, with its class if negative and if positive.
    let ranges = [
        (0, 0, 5, 6),
        (1, normal - 1, 4, 7),
        (normal, infinity - 1, 3, 8),
        (infinity, infinity, 2, 9),
        (infinity + 1, infinity + (normal / 2 - 1), 0, 0),
        (infinity + normal / 2, infinity + (normal - 1), 1, 1),
    ];
    let truth = |class: u32| builder.int(negative.ty(), (classes >> class & 1) as i64);
    let wanted = ranges.into_iter().filter(|&(_, _, below, above)| classes & (1 << below | 1 << above) != 0);
    wanted.fold(builder.zero(negative.ty()), |found, (least, most, below, above)| {
        let inside = builder.compare_with(Predicate::Ule, builder.with_constant(Kind::SubI, size, least), most - least);
        let matches = builder.apply(Kind::AndI, &[inside, builder.select(negative, truth(below), truth(above))]);
        builder.apply(Kind::OrI, &[found, matches])
    })
}

/// The float next to `x` in the direction of `y`.
pub(crate) fn next_after<'a>(builder: Builder<'a>, x: Value<'a>, y: Value<'a>) -> Value<'a> {
    let (ty, word) = (x.ty(), bits(builder, x));
    let shrinks = builder.apply(Kind::XOrI, &[builder.compare_floats("olt", y, x), sign(builder, x)]);
    let step = builder.select(shrinks, builder.int(word.ty(), -1), builder.int(word.ty(), 1));
    let next = builder.convert(Kind::Bitcast, builder.apply(Kind::AddI, &[word, step]), ty);
    let least = builder.apply(Kind::CopySign, &[builder.bits(ty, 1), y]);
    let next = builder.select(builder.compare_floats("oeq", x, builder.zero(ty)), least, next);
    let next = builder.select(builder.compare_floats("oeq", x, y), y, next);
    builder.select(builder.compare_floats("uno", x, y), builder.apply(Kind::AddF, &[x, y]), next)
}

/// `x` without its fraction, or the nearest integer that `ty` has. NaN gives `nan`.
pub(crate) fn saturate<'a>(builder: Builder<'a>, x: Value<'a>, ty: Ty, signed: bool, nan: i64) -> Value<'a> {
    let x = if x.scalar().bits() < 32 { resize(builder, x, Scalar::F32) } else { x };
    let (bits, sign) = (ty.scalar.bits(), if signed { Sign::Signed } else { Sign::Unsigned });
    if bits > 64 {
        return saturate_wide(builder, x, ty, signed);
    }
    let machine = Scalar::Int(bits.next_power_of_two().max(8));
    let convert = |real| builder.op(Kind::ToInt, &[real]).keyword(sign).value(machine);
    let mut whole = builder.assemble(&builder.elements(x).into_iter().map(convert).collect::<Vec<_>>(), ty);
    if bits < machine.bits() {
        let (least, most) = integers::limits(bits, signed);
        whole = builder.with_constant(if signed { Kind::MinSI } else { Kind::MinUI }, whole, most as i64);
        whole = builder.resize(builder.with_constant(Kind::MaxSI, whole, least as i64), ty.scalar, false);
    }
    if nan == 0 { whole } else { builder.select(builder.compare_floats("uno", x, x), builder.int(ty, nan), whole) }
}

/// [`saturate`] for integers that no instruction gives. NaN gives 0.
fn saturate_wide<'a>(builder: Builder<'a>, x: Value<'a>, ty: Ty, signed: bool) -> Value<'a> {
    let limit = 2f64.powi(ty.scalar.bits() as i32 - i32::from(signed));
    let is = |predicate, bound| builder.compare_floats(predicate, x, builder.float(x.ty(), bound));
    let greatest = integers::greatest(builder, ty, signed);
    let least = builder.apply(Kind::XOrI, &[greatest, integers::greatest(builder, ty, false)]);
    let whole = builder.convert(if signed { Kind::FPToSI } else { Kind::FPToUI }, x, ty);
    let whole = builder.select(is("ole", if signed { -limit } else { 0.0 }), least, whole);
    builder.select(is("uno", 0.0), builder.zero(ty), builder.select(is("oge", limit), greatest, whole))
}

/// `x` clamped to the range from +0 to 1. NaN gives 0.
pub(crate) fn clamp_to_unit<'a>(builder: Builder<'a>, x: Value<'a>) -> Value<'a> {
    let (zero, one) = (builder.zero(x.ty()), builder.float(x.ty(), 1.0));
    builder.select(builder.compare_floats("ogt", x, zero), builder.apply(Kind::MinNumF, &[x, one]), zero)
}

/// Whether `x` is an `f32` that [`clamp_to_unit`] made.
pub(super) fn is_clamped_to_unit(x: Value<'_>) -> bool {
    let check = || {
        let choice = x.def_of(Kind::Select)?;
        let (test, capped) = (choice.operand(0).def_of(Kind::CmpF)?, choice.operand(1).def_of(Kind::MinNumF)?);
        const GREATER: u64 = 2;
        Some(
            test.number("predicate")? == GREATER
                && test.operands()[..] == [capped.operand(0), choice.operand(2)]
                && (capped.operand(1).constant()?, choice.operand(2).constant()?) == (1f32.to_bits().into(), 0),
        )
    };
    check() == Some(true)
}
