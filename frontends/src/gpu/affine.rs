//! What upstream's `lower-affine` gets wrong.

use kopt_dialects::{Attr, Kind, Op, Predicate, Result, Value};

/// `arith::AtomicRMWKind::assign`.
const ASSIGN: u64 = 3;

/// Refuses the reduction on which it crashes.
pub(super) fn check(op: Op<'_>) -> Result<()> {
    let reductions = op.attr("reductions").filter(|_| op.name() == "affine.parallel").map(Attr::integers);
    match reductions.is_some_and(|kinds| kinds.contains(&(ASSIGN as i64))) {
        true => Err(op.error("'assign' cannot reduce, since its result depends on the order of the iterations")),
        false => Ok(()),
    }
}

/// Whether a signed division is its `(a <= 0 ? -a : a - 1) / b` for a `ceildiv`. The dividend is a magnitude, so the
/// division must be unsigned: the least integer is its own negation. The source's own divisions are shielded.
pub(super) fn is_ceiling_quotient(division: Op<'_>) -> bool {
    let is_difference = |value: Value<'_>| value.def_of(Kind::SubI).is_some();
    division.operand(0).def_of(Kind::Select).is_some_and(|choice| {
        let test = choice.operand(0).def_of(Kind::CmpI);
        test.is_some_and(|test| test.keyword::<Predicate>() == Predicate::Sle)
            && choice.operands()[1..].iter().copied().all(is_difference)
    })
}
