//! `plan-merge-groups`: block coarsening. One block runs several work-groups, and each thread the same instance of each.
//!
//! Threads keep their lanes, so barriers and shuffles work as before. What the work-groups have in common is done once,
//! and that includes arrays in shared memory. For a tiled product of matrices, 8 by 8 work-groups need 8 tiles of each
//! operand, and each thread has a register tile of 64 sums.

mod arrays;
mod proposals;

use kopt_dialects::{Access, Axis, Builder, Flags, Function, Keyword, Kind, Op, PassContext, Result, Scalar, Value};

use super::{
    Transformation,
    coarsen::{PREDICATED, deltas::Deltas, jam::jam},
};
use crate::{
    analysis::{address::Addresses, ranges::Ranges},
    plan::{
        draft::{Draft, Failure},
        freedom::orders_grids,
    },
    simplify::simplify,
};

pub(super) static STEP: Transformation =
    Transformation::new("plan-merge-groups", "Run several work-groups in each block of an entry", apply)
        .proposed_by(proposals::propose, "");

const MAX_PREDICATED_OPS: usize = 32;

fn apply<'a>(draft: &mut Draft<'a>, cx: &PassContext<'a>) -> Result<(), Failure<'a>> {
    let (function, groups) = (draft.function, draft.recipe().layout.groups);
    if groups == [1; 3] {
        return Ok(());
    }
    for branch in function.0.walk().into_iter().filter(|&op| is_short_branch(op)) {
        branch.set_attr(PREDICATED, Builder::before(branch).unit_attr());
    }
    for (&axis, count) in Axis::ALL.iter().zip(groups).rev().filter(|&(_, count)| count > 1) {
        let group = renumber(function, axis, count);
        // A copied array makes the values that are loaded from it differ, which may call for more copies.
        let mut copier = arrays::Copier::new(function, group, count, draft.state.layout.instances == [1; 3]);
        loop {
            let addresses = cx.analysis::<Addresses>(function);
            let deltas = Deltas::new(function.body(), group, count, &addresses.ranges);
            if !copier.copy_next(&deltas, &addresses).map_err(|it| draft.blocked(it.op, it.reason))? {
                break;
            }
        }
        let ranges = cx.analysis::<Ranges>(function);
        let deltas = Deltas::new(function.body(), group, count, &ranges);
        let is_split = |op: &Op<'a>| {
            op.kind().is_convergent() && !orders_grids(*op) && !op.enclosing().all(|it| deltas.go_together(it))
        };
        if let Some(op) = function.0.walk().into_iter().find(is_split) {
            return Err(draft.blocked(op, "neighbouring work-groups might not reach this operation together"));
        }
        jam(function, group, &deltas, draft.detail)?;
        function.eliminate_dead_code();
        simplify(function, cx);
    }
    function.0.walk().into_iter().filter(|op| op.kind() == Kind::If).for_each(|op| op.remove_attr(PREDICATED));
    draft.state.layout.groups = groups;
    Ok(())
}

/// Whether a branch only loads or only stores, so that its copies need not wait for each other.
fn is_short_branch(op: Op<'_>) -> bool {
    let inside = if op.kind() == Kind::If { op.walk() } else { return false };
    let has = |stores| inside.iter().filter_map(|&inner| Access::of(inner)).any(|it| it.stored.is_some() == stores);
    inside.len() <= MAX_PREDICATED_OPS
        && inside.iter().all(|inner| inner.region_count() == 0 || inner.kind() == Kind::If)
        && !(has(true) && has(false))
}

/// Rewrites the ids as those of a block's first work-group. Returns the constant 0 that is the placeholder for a
/// work-group's number in its block.
fn renumber(function: Function<'_>, axis: Axis, count: u32) -> Value<'_> {
    let group = Builder::before(function.body().first().expect("it has a terminator")).int(Scalar::I32, 0);
    let side = function.block_size().map(|sides| sides[axis as usize]);
    for op in function.launch_ids().filter(|op| op.keyword::<Axis>() == axis) {
        let builder = Builder::before(op);
        let exact = |kind, left, right| builder.flagged(kind, &[left, right], Flags::NSW | Flags::NUW);
        let read = |kind| builder.op(kind, &[]).keyword(axis).value(Scalar::I32);
        let threads = || side.map_or_else(|| read(Kind::BlockDim), |side| builder.int(Scalar::I32, side));
        let scaled = |kind| exact(Kind::MulI, read(kind), builder.int(Scalar::I32, count.into()));
        let value = match op.kind() {
            Kind::BlockId => exact(Kind::AddI, scaled(Kind::BlockId), group),
            Kind::GlobalId => {
                let first =
                    exact(Kind::AddI, exact(Kind::MulI, scaled(Kind::BlockId), threads()), read(Kind::ThreadId));
                exact(Kind::AddI, first, exact(Kind::MulI, group, threads()))
            }
            Kind::GridDim => scaled(Kind::GridDim),
            Kind::GlobalSize => exact(Kind::MulI, scaled(Kind::GridDim), threads()),
            _ => continue,
        };
        op.replace_with(&[builder.resize(value, op.result().scalar(), true)]);
    }
    group
}
