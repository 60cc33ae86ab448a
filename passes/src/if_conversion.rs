//! If-conversion: a short branch that only computes becomes `select`s.

use kopt_dialects::{Block, Builder, Kind, Op, Values};

use crate::cost;

/// Converts `op`, if it is a branch with results whose arms have at most `limit` instructions, all pure.
pub(crate) fn convert(op: Op<'_>, limit: usize) {
    let arms = op.blocks();
    if op.kind() != Kind::If || op.results().is_empty() || !arms.iter().all(|&arm| is_short(arm, limit)) {
        return;
    }
    arms.iter().flat_map(|arm| arm.body()).for_each(|inner| inner.move_before(op));
    let [yes, no] = [0, 1].map(|arm| arms[arm].terminator().operands());
    let select = |(yes, no)| Builder::before(op).select(op.operand(0), yes, no);
    op.replace_with(&yes.into_iter().zip(no).map(select).collect::<Values<'_>>());
}

fn is_short(arm: Block<'_>, limit: usize) -> bool {
    let work: Vec<_> = arm.body().into_iter().filter(|&op| cost::of_op(op) >= 0.5).collect();
    let can_speculate = |op: Op<'_>| op.region_count() == 0 && op.is_pure();
    arm.body().into_iter().all(can_speculate) && work.into_iter().map(cost::code_size).sum::<usize>() <= limit
}
