//! The core's cross-lane operations in a gang of one.

use kopt_dialects::{Builder, Function, Kind, Op, Scalar, Scope, Values, ops};

use crate::warp::{combining, linear_thread};

pub(super) fn trivialize(function: Function<'_>) {
    use Kind::*;
    for op in function.0.walk() {
        let builder = Builder::before(op);
        let value = match op.kind() {
            Barrier if op.keyword::<Scope>() == Scope::Gang => {
                op.erase();
                continue;
            }
            kind if kind.warp_instruction().is_some() => {
                op.replace_with(&needs_warps(op, "CUDA's warp operations need gangs of 32"));
                continue;
            }
            LaneId | LanesBelow | CountBelow => builder.zero(Scalar::I32),
            ActiveMask | WarpConvergedMask | Match => builder.int(Scalar::I32, 1),
            GangId => linear_thread(|kind, axis| builder.op(kind, &[]).keyword(axis).value(Scalar::I32), builder),
            Ballot => builder.resize(op.operand(0), Scalar::I32, false),
            Any | All | Shuffle | Reduce | InclusiveScan => op.operand(0),
            ExclusiveScan => combining::identity(builder, op.keyword(), op.result().ty()),
            AllEqual => combining::equals_itself(builder, op.operand(0)),
            _ => continue,
        };
        op.replace_with(&[value]);
    }
}

/// Aborts in place of `op`, and returns values that stand for its results.
pub(super) fn needs_warps<'a>(op: Op<'a>, message: &str) -> Values<'a> {
    let builder = Builder::before(op);
    builder.op(Kind::Abort, &[]).attr(ops::Abort::MESSAGE, builder.string_attr(message)).build();
    op.results().iter().map(|result| builder.zero(result.ty())).collect()
}
