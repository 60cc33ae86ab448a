//! The core's cross-lane operations in a gang of one.

use kopt_dialects::{Builder, Function, Kind, Scalar, Scope, ops};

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
                let message = builder.string_attr("CUDA's warp operations need gangs of 32");
                builder.op(Abort, &[]).attr(ops::Abort::MESSAGE, message).build();
                op.replace_with(&op.results().iter().map(|result| builder.zero(result.ty())).collect::<Vec<_>>());
                continue;
            }
            LaneId | LanesBelow | CountBelow => builder.zero(Scalar::I32),
            GangSize | ActiveMask | WarpConvergedMask | Match => builder.int(Scalar::I32, 1),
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
