//! Operations on integers.

use kopt_dialects::{Builder, Kind, Predicate, Sign, Ty, Value};

/// An operation of `spmd` that states how it reads its two operands.
pub(crate) fn with_sign<'a>(builder: Builder<'a>, kind: Kind, signed: bool, x: Value<'a>, y: Value<'a>) -> Value<'a> {
    builder.op(kind, &[x, y]).keyword(if signed { Sign::Signed } else { Sign::Unsigned }).value(x.ty())
}

/// The low and high halves of a product.
pub(crate) fn wide_product<'a>(builder: Builder<'a>, signed: bool, x: Value<'a>, y: Value<'a>) -> [Value<'a>; 2] {
    let kind = if signed { Kind::MulSIExtended } else { Kind::MulUIExtended };
    let halves = builder.op(kind, &[x, y]).result_types(&[x.type_(); 2]).build().results();
    [halves[0], halves[1]]
}

/// The sign bit in every place.
pub(crate) fn sign_bits<'a>(builder: Builder<'a>, x: Value<'a>) -> Value<'a> {
    builder.with_constant(Kind::ShRSI, x, i64::from(x.scalar().bits()) - 1)
}

/// A wrapped sum, difference or product, and whether it overflowed.
pub(crate) fn overflowing<'a>(
    builder: Builder<'a>,
    kind: Kind,
    signed: bool,
    x: Value<'a>,
    y: Value<'a>,
) -> [Value<'a>; 2] {
    if kind == Kind::MulI {
        let [low, high] = wide_product(builder, signed, x, y);
        let expected = if signed { sign_bits(builder, low) } else { builder.zero(x.ty()) };
        return [low, builder.compare(Predicate::Ne, high, expected)];
    }
    let (wrapped, adds) = (builder.apply(kind, &[x, y]), kind == Kind::AddI);
    if !signed {
        return [wrapped, builder.compare(if adds { Predicate::Ult } else { Predicate::Ugt }, wrapped, x)];
    }
    let should_fall = builder.compare_with(if adds { Predicate::Slt } else { Predicate::Sgt }, y, 0);
    [wrapped, builder.apply(Kind::XOrI, &[should_fall, builder.compare(Predicate::Slt, wrapped, x)])]
}

/// The upper half of `high:low` shifted left, or the lower half of it shifted right, by `by` modulo the width.
pub(crate) fn funnel_shift<'a>(
    builder: Builder<'a>,
    left: bool,
    high: Value<'a>,
    low: Value<'a>,
    by: Value<'a>,
) -> Value<'a> {
    let (shift, kept, back, filler) =
        if left { (Kind::ShLI, high, Kind::ShRUI, low) } else { (Kind::ShRUI, low, Kind::ShLI, high) };
    let width = i64::from(by.scalar().bits());
    if width == 1 {
        return kept;
    }
    let reduced = |by| match width.count_ones() {
        1 => builder.with_constant(Kind::AndI, by, width - 1),
        _ => builder.with_constant(Kind::RemUI, by, width),
    };
    let by = reduced(by);
    // One shift by the whole width would be poison. These are the forms in which LLVM sees one instruction.
    let fill = if high == low && width.count_ones() == 1 {
        builder.apply(back, &[filler, reduced(builder.apply(Kind::SubI, &[builder.zero(by.ty()), by]))])
    } else {
        let rest = builder.apply(Kind::SubI, &[builder.int(by.ty(), width - 1), by]);
        builder.apply(back, &[builder.with_constant(back, filler, 1), rest])
    };
    builder.apply(Kind::OrI, &[builder.apply(shift, &[kept, by]), fill])
}

/// `x` with its groups of `unit` bits in the opposite order.
pub(crate) fn reverse<'a>(builder: Builder<'a>, x: Value<'a>, unit: u32) -> Value<'a> {
    let width = x.scalar().bits();
    let with = |kind, value, number: u64| builder.with_constant(kind, value, number as i64);
    if !width.is_power_of_two() || width > 64 {
        return (0..width).step_by(unit as usize).fold(builder.zero(x.ty()), |all, place| {
            let group = with(Kind::AndI, with(Kind::ShRUI, x, place.into()), (1 << unit) - 1);
            builder.apply(Kind::OrI, &[all, with(Kind::ShLI, group, (width - unit - place).into())])
        });
    }
    (unit.ilog2()..width.ilog2()).map(|power| 1 << power).fold(x, |x, size: u64| {
        // The lower group of each pair.
        let lower = u64::MAX / ((1 << size) + 1);
        let raised = with(Kind::ShLI, with(Kind::AndI, x, lower), size);
        builder.apply(Kind::OrI, &[raised, with(Kind::AndI, with(Kind::ShRUI, x, size), lower)])
    })
}

/// The least and greatest integers of a width.
pub(crate) fn limits(bits: u32, signed: bool) -> (i128, i128) {
    if signed { (-(1 << (bits - 1)), (1 << (bits - 1)) - 1) } else { (0, (1 << bits) - 1) }
}

/// `x` shifted left, or the end of its range if that loses a bit.
pub(crate) fn saturating_shift<'a>(builder: Builder<'a>, signed: bool, x: Value<'a>, by: Value<'a>) -> Value<'a> {
    let shifted = builder.apply(Kind::ShLI, &[x, by]);
    let restored = builder.apply(if signed { Kind::ShRSI } else { Kind::ShRUI }, &[shifted, by]);
    let end = match signed {
        true => builder.apply(Kind::XOrI, &[sign_bits(builder, x), greatest(builder, x.ty(), true)]),
        false => greatest(builder, x.ty(), false),
    };
    builder.select(builder.compare(Predicate::Eq, restored, x), shifted, end)
}

/// The greatest integer of a type of any width.
pub(crate) fn greatest(builder: Builder<'_>, ty: Ty, signed: bool) -> Value<'_> {
    let ones = builder.with_constant(Kind::SubI, builder.zero(ty), 1);
    match (signed, ty.scalar.bits()) {
        (false, _) => ones,
        (true, 1) => builder.zero(ty),
        (true, _) => builder.with_constant(Kind::ShRUI, ones, 1),
    }
}
