//! If-conversion of the short branches that choose between halves. A `select` can be paired, and a branch cannot.

use kopt_dialects::{Block, Builder, Function, Kind, Op, Values};

use super::words::half_type;

/// The most instructions of an arm that then run in any case.
const MAX_SPECULATED: usize = 3;

pub(super) fn flatten(function: Function<'_>) {
    // Inner branches first.
    for branch in function.0.walk().into_iter().rev().filter(|op| op.kind() == Kind::If) {
        let arms = branch.blocks();
        let yielded: Vec<_> = arms.iter().map(|arm| arm.terminator().operands()).collect();
        let gives_half = |position: usize| yielded.iter().any(|values| half_type(values[position]).is_some());
        if branch.results().is_empty() || !(0..yielded[0].len()).all(gives_half) || !arms.iter().copied().all(is_short)
        {
            continue;
        }
        arms.iter().flat_map(|arm| arm.body()).for_each(|op| op.move_before(branch));
        let select = |(&yes, &no)| Builder::before(branch).select(branch.operand(0), yes, no);
        branch.replace_with(&yielded[0].iter().zip(&yielded[1]).map(select).collect::<Values<'_>>());
    }
}

fn is_short(arm: Block<'_>) -> bool {
    let is_free = |op: &Op<'_>| matches!(op.kind(), Kind::Constant | Kind::Bitcast | Kind::LowHalf | Kind::HighHalf);
    let work: Vec<_> = arm.body().into_iter().filter(|op| !is_free(op)).collect();
    work.len() <= MAX_SPECULATED && work.into_iter().all(|op| super::has_work(op) || op.kind() == Kind::Select)
}
