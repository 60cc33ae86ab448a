//! Passes on cross-lane operations, and what they share with the lowering.

pub mod combining;
pub(crate) mod expand;
pub(crate) mod trees;
pub(crate) mod uniform;

use kopt_dialects::{Axis, Builder, Kind, Op, Value, names};

/// This instance's number in its block, from the ids that `read` gives.
pub fn linear_thread<'a>(read: impl Fn(Kind, Axis) -> Value<'a>, builder: Builder<'a>) -> Value<'a> {
    [Axis::Y, Axis::X].into_iter().fold(read(Kind::ThreadId, Axis::Z), |outer, axis| {
        let start = builder.apply(Kind::MulI, &[outer, read(Kind::BlockDim, axis)]);
        builder.apply(Kind::AddI, &[start, read(Kind::ThreadId, axis)])
    })
}

/// Whether `op` blocks until diverged lanes arrive or exit.
pub fn waits_for_others(op: Op<'_>) -> bool {
    op.is_block_barrier()
        || op.runs_unseen_code()
        || op.kind().takes_member_mask()
        || op.attr(names::ALL_JOIN).is_some()
}
