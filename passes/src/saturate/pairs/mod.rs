//! `spmd-pair`: makes one instruction of two like operations on 16-bit floats, where that is cheaper.
//!
//! It is superword-level parallelism in an e-graph. [`words`] makes the wide accesses of halves those of words, so that
//! each pair that is stored is a `pack`. The rules push a `pack` down through its operands, and [`seeds`] adds the
//! pairs that follow up from loads. Extraction then weighs the instructions saved against the `pack`s that are left.

mod carried;
mod seeds;
mod words;

use kopt_dialects::{Block, Function, Kind, Op, PassContext, Result};

use super::{
    export, extract, import,
    rewrite::{self, Budget},
    rules,
};
use crate::{analysis::ranges::Ranges, if_conversion};

/// The most instructions of a branch's arm that may run in any case.
const MAX_SPECULATED: usize = 3;

/// One round carries a `pack` all the way down. A choice between halves needs two more.
const BUDGET: Budget = Budget { iterations: 3, growth: 12 };

/// Whether `op` computes a half in a way that some chip has for pairs.
fn is_pairable(op: Op<'_>) -> bool {
    use Kind::*;
    let is_arithmetic =
        matches!(op.kind(), AddF | SubF | MulF | Fma | NegF | AbsF | MinNumF | MaxNumF | MinimumF | MaximumF);
    (is_arithmetic || op.kind() == TruncF) && op.result().scalar().is_half() && op.result().ty().length.is_none()
}

fn has_work(op: Op<'_>) -> bool {
    is_pairable(op) || op.kind() == Kind::CmpF && op.operand(0).scalar().is_half()
}

fn chooses_halves(op: &Op<'_>) -> bool {
    let gives_half =
        |position| op.blocks().iter().any(|arm| words::half_type(arm.terminator().operand(position)).is_some());
    op.kind() == Kind::If && (0..op.results().len()).all(gives_half)
}

pub(crate) fn run<'a>(function: Function<'a>, cx: &PassContext<'a>) -> Result<()> {
    if !function.0.walk().into_iter().any(|op| has_work(op) || op.kind() == Kind::Pack) {
        return Ok(());
    }
    // A `select` can be paired, and a branch cannot. Inner ones come first.
    function
        .0
        .walk()
        .into_iter()
        .rev()
        .filter(chooses_halves)
        .for_each(|op| if_conversion::convert(op, MAX_SPECULATED));
    words::widen_accesses(function);
    carried::join_halves(function);
    let ranges = cx.analysis::<Ranges>(function);
    let holds_pairs = |block: &Block<'a>| block.ops().into_iter().any(|op| has_work(op) || op.kind() == Kind::Pack);
    for block in function.blocks().into_iter().rev().filter(holds_pairs) {
        let mut imported = import::import(block, &[], &ranges);
        let seeds = seeds::plant(block, &mut imported);
        rewrite::saturate(&mut imported.graph, rules::for_pairs(), BUDGET);
        seeds::offer(&seeds, &mut imported);
        export::export(&imported, &extract::extract(&imported, cx.chip()).choices);
        block.erase_dead_ops();
    }
    function.eliminate_dead_code();
    for op in function.0.walk().into_iter().filter(|op| op.kind().half_type().is_some()) {
        op.remark("pairing", || "paired two operations on 16-bit floats into one instruction".to_owned());
    }
    Ok(())
}
