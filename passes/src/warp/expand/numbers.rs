//! Averages, saturating arithmetic and reciprocals, in the operands' own width.

use kopt_dialects::{Builder, Kind, Op, Predicate, Value};

pub(super) fn expand<'a>(builder: Builder<'a>, op: Op<'a>) -> Value<'a> {
    use Kind::*;
    let (a, ty) = (op.operand(0), op.result().ty());
    if op.kind() == Rcp {
        return builder.flagged(DivF, &[builder.float(ty, 1.0), a], op.flags());
    }
    let (b, is_signed, top) = (op.operand(1), op.is_signed(), i64::from(ty.scalar.bits()) - 1);
    let apply = |kind, left, right| builder.apply(kind, &[left, right]);
    let ones = || builder.apply(SubI, &[builder.zero(ty), builder.int(ty, 1)]);
    // A shift by the whole width is poison.
    let half_difference = || match (is_signed, top) {
        (true, 0) => apply(XOrI, a, b),
        (false, 0) => builder.zero(ty),
        (true, _) => builder.with_constant(ShRSI, apply(XOrI, a, b), 1),
        (false, _) => builder.with_constant(ShRUI, apply(XOrI, a, b), 1),
    };
    match (op.kind(), is_signed) {
        (AvgDown, _) => apply(AddI, apply(AndI, a, b), half_difference()),
        (AvgUp, _) => apply(SubI, apply(OrI, a, b), half_difference()),
        (AddSat, false) => apply(AddI, apply(MinUI, a, apply(XOrI, b, ones())), b),
        (_, false) => apply(SubI, apply(MaxUI, a, b), b),
        (kind, true) => {
            let wrapped = apply(if kind == AddSat { AddI } else { SubI }, a, b);
            let could_overflow = if kind == AddSat { apply(XOrI, wrapped, b) } else { apply(XOrI, a, b) };
            let overflows =
                builder.compare_with(Predicate::Slt, apply(AndI, apply(XOrI, wrapped, a), could_overflow), 0);
            let greatest = apply(XOrI, builder.with_constant(ShLI, builder.int(ty, 1), top), ones());
            builder.select(overflows, apply(XOrI, builder.with_constant(ShRSI, a, top), greatest), wrapped)
        }
    }
}
