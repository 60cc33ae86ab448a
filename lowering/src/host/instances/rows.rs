//! Which kernels cannot tell neighbouring blocks along x from one wide block, and so can run in longer loops.

use kopt_dialects::{Axis, Function, Kind, Op, Space, Value};

/// Whether thread and block ids along x are used only as `block_id * block_dim + thread_id`, and blocks share nothing.
pub(super) fn can_merge(kernel: Function<'_>) -> bool {
    use Kind::*;
    let is_start = |value: Value<'_>| value.def().is_some_and(|op| joins(op, MulI, is_block_id, is_block_dim));
    let is_global_id = |op: Op<'_>| joins(op, AddI, is_start, is_thread_id);
    let keeps_ids_hidden = |op: &Op<'_>| {
        op.operands().into_iter().all(|operand| match operand {
            _ if operand.scalar().space() == Some(Space::Shared) => false,
            _ if is_start(operand) => is_global_id(*op),
            _ if is_thread_id(operand) => is_global_id(*op) || is_cast(*op),
            _ if is_block_id(operand) => joins(*op, MulI, is_block_id, is_block_dim) || is_cast(*op),
            _ => true,
        })
    };
    kernel.0.walk().iter().all(|op| op.kind() != SimtBarrier && keeps_ids_hidden(op))
}

/// Whether `op` is of this kind, with one operand that passes each test.
fn joins<'a>(op: Op<'a>, kind: Kind, one: impl Fn(Value<'a>) -> bool, other: impl Fn(Value<'a>) -> bool) -> bool {
    op.kind() == kind && [0, 1].into_iter().any(|side| one(op.operand(side)) && other(op.operand(1 - side)))
}

/// Whether `op` keeps the value of any id.
fn is_cast(op: Op<'_>) -> bool {
    matches!(op.kind(), Kind::ExtSI | Kind::ExtUI | Kind::TruncI) && op.result().scalar().bits() >= 32
}

fn is_id(value: Value<'_>, kind: Kind) -> bool {
    let is_it = |op: Op<'_>| op.kind() == kind && op.keyword::<Axis>() == Axis::X;
    value.def().is_some_and(|op| if is_cast(op) { is_id(op.operand(0), kind) } else { is_it(op) })
}

fn is_thread_id(value: Value<'_>) -> bool {
    is_id(value, Kind::SimtThreadId)
}

fn is_block_id(value: Value<'_>) -> bool {
    is_id(value, Kind::SimtBlockId)
}

fn is_block_dim(value: Value<'_>) -> bool {
    is_id(value, Kind::SimtBlockDim)
}
