//! The operations on `bf16` that LLVM gets wrong. Where the hardware lacks one, it rounds twice, by way of `f32`.
//!
//! Here each step on the way rounds to odd, after which another rounding is harmless.

use kopt_dialects::{Builder, Chip, Kind, Op, Predicate, Result, Scalar, Value, target::Feature};

/// The result of `op` on `operands`, unless LLVM gets it right. The host is no chip.
pub(crate) fn round_once<'a>(
    builder: Builder<'a>,
    op: Op<'a>,
    operands: &[Value<'a>],
    chip: Option<Chip>,
) -> Result<Option<Value<'a>>> {
    let lacks = |feature| op.result().scalar() == Scalar::BF16 && chip.is_none_or(|chip| !chip.has(feature));
    let double = match (op.kind(), operands) {
        // On sm_90, LLVM would give +1.
        (Kind::SIToFP, &[bit]) if bit.scalar() == Scalar::BOOL && op.result().scalar() == Scalar::BF16 => {
            return Ok(Some(builder.select(bit, builder.float(Scalar::BF16, -1.0), builder.zero(Scalar::BF16))));
        }
        (Kind::Fma, &[a, b, c]) if lacks(Feature::BF16_FMA) => fma(builder, [a, b, c]),
        (kind @ (Kind::SIToFP | Kind::UIToFP), &[integer]) if lacks(Feature::BF16_CONVERSIONS) => {
            match integer.scalar().bits() {
                ..=24 => return Ok(None),
                25..=53 => builder.convert(kind, integer, Scalar::F64),
                54..=64 => from_long(builder, kind, builder.resize(integer, Scalar::I64, kind == Kind::SIToFP)),
                _ => return Err(op.error("conversions to bf16 from integers of over 64 bits are not supported")),
            }
        }
        // LLVM would join this with a conversion from an integer.
        (Kind::TruncF, &[double]) if lacks(Feature::BF16_CONVERSIONS) && double.scalar() == Scalar::F64 => double,
        _ => return Ok(None),
    };
    let single = builder.convert(Kind::TruncF, double, Scalar::F32);
    let lost = builder.apply(Kind::SubF, &[double, builder.convert(Kind::ExtF, single, Scalar::F64)]);
    Ok(Some(builder.convert(Kind::TruncF, to_odd(builder, single, lost), Scalar::BF16)))
}

/// `rounded + lost`, rounded to odd. `lost` is a double.
fn to_odd<'a>(builder: Builder<'a>, rounded: Value<'a>, lost: Value<'a>) -> Value<'a> {
    use Kind::*;
    let as_bits = |real: Value<'a>| builder.convert(Bitcast, real, real.scalar().as_int());
    let is_negative = |real| builder.compare_with(Predicate::Slt, as_bits(real), 0);
    let has_grown = builder.apply(XOrI, &[is_negative(rounded), is_negative(lost)]);
    let toward_zero =
        builder.apply(SubI, &[as_bits(rounded), builder.resize(has_grown, rounded.scalar().as_int(), false)]);
    let odd = builder.convert(Bitcast, builder.with_constant(OrI, toward_zero, 1), rounded.scalar());
    builder.select(builder.compare_floats("one", lost, builder.zero(Scalar::F64)), odd, rounded)
}

/// A number too large for a double keeps, of its low 11 bits, only whether any is set.
fn from_long<'a>(builder: Builder<'a>, conversion: Kind, long: Value<'a>) -> Value<'a> {
    use Kind::*;
    const LOW: i64 = (1 << 11) - 1;
    let carry = builder.with_constant(AddI, builder.with_constant(AndI, long, LOW), LOW);
    let odd = builder.with_constant(AndI, builder.apply(OrI, &[long, carry]), !LOW);
    let size = if conversion == SIToFP { builder.apply(AbsI, &[long]) } else { long };
    let fits = builder.compare_with(Predicate::Ult, size, 1 << 53);
    builder.convert(conversion, builder.select(fits, long, odd), Scalar::F64)
}

/// The product is exact, and Knuth's two-sum finds what the sum lost.
fn fma<'a>(builder: Builder<'a>, operands: [Value<'a>; 3]) -> Value<'a> {
    use Kind::*;
    let apply = |kind, left, right| builder.apply(kind, &[left, right]);
    let [a, b, addend] = operands.map(|operand| builder.convert(ExtF, operand, Scalar::F64));
    let product = apply(MulF, a, b);
    let sum = apply(AddF, product, addend);
    let added = apply(SubF, sum, product);
    to_odd(builder, sum, apply(AddF, apply(SubF, product, apply(SubF, sum, added)), apply(SubF, addend, added)))
}
