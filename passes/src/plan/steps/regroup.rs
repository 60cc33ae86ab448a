//! `plan-regroup`: interchanges the axes of the launch, and frees the entry from its block or gives it a new one.

use kopt_dialects::{
    Axis, Builder, Function, Keyword, Kind, Op, PassContext, Result, Scalar, names, target::MAX_BLOCK_THREADS,
};

use super::Transformation;
use crate::plan::{
    draft::{Draft, Failure},
    guards, matrix,
    recipe::{Assumption, Layout},
};
use crate::{analysis::ranges::Ranges, simplify::simplify};

pub(super) static STEP: Transformation =
    Transformation::new("plan-regroup", "Swap an entry's axes, and free it from its block", apply);

fn apply<'a>(draft: &mut Draft<'a>, cx: &PassContext<'a>) -> Result<(), Failure<'a>> {
    let mut layout = draft.recipe().layout;
    // Such a tile has more instances than a block may have threads, so a smaller one serves until its step.
    if draft.recipe().uses_tensor_cores() {
        layout.tile = layout.tile.map(|sides| sides.map(|side| side.min(16)));
    }
    if layout.tile.is_some_and(|sides| sides.iter().copied().map(u64::from).product::<u64>() > MAX_BLOCK_THREADS.into())
    {
        return Err(draft.blocked(draft.function.0, "its work-groups would be larger than a block"));
    }
    check(draft)?;
    permute(draft.function, layout.axes);
    if layout.regroup {
        flatten(draft.function);
    }
    for &assumption in draft.recipe().assumptions.iter().filter(|_| layout.tile.is_some()) {
        if let Assumption::Matrix { rows, columns } = assumption {
            let ranges = cx.analysis::<Ranges>(draft.function);
            if matrix::find(draft.function, &ranges) != Some(assumption) {
                return Err(draft.blocked(draft.function.0, "its instances are not the elements of a matrix"));
            }
            matrix::delinearise(draft.function, &ranges, rows, columns)?;
            simplify(draft.function, cx);
        }
    }
    layout.tile.inspect(|sides| draft.function.set_block_size(sides.map(i64::from)));
    draft.state.layout = Layout { axes: layout.axes, regroup: layout.regroup, tile: layout.tile, ..draft.state.layout };
    Ok(())
}

/// The search found the kernel flat and guarded under assumptions that it may since have dropped.
fn check<'a>(draft: &Draft<'a>) -> Result<(), Failure<'a>> {
    let (function, recipe) = (draft.function, draft.recipe());
    let sees_blocks = |op: &Op<'a>| !matches!(op.kind(), Kind::GlobalId | Kind::GlobalSize);
    let is_freed = recipe.layout.regroup && function.block_size() != Some([1; 3]);
    if let Some(op) = function.launch_ids().find(sees_blocks).filter(|_| is_freed) {
        return Err(draft.blocked(op, "this depends on the block, which would change"));
    }
    let mut claimed = recipe.assumptions.iter().filter(|it| matches!(it, Assumption::Covers { .. })).peekable();
    let proven = if claimed.peek().is_some() { guards::covers(function) } else { Vec::new() };
    if !claimed.all(|it| proven.contains(it)) {
        return Err(draft.blocked(function.0, "instances beyond its bounds would still do something"));
    }
    Ok(())
}

/// Makes what was `axes[n]` axis `n`.
fn permute(function: Function<'_>, axes: [u8; 3]) {
    for op in function.launch_ids() {
        let axis = axes.iter().position(|&old| old == op.keyword::<Axis>() as u8).expect("every axis has a place");
        op.set_attr(Axis::ATTRIBUTE, Builder::before(op).bits_attr(Scalar::Int(Axis::BITS), axis as u64));
    }
    function.block_size().inspect(|sides| function.set_block_size(axes.map(|old| sides[usize::from(old)])));
}

/// Makes a kernel independent of its block size. It must read only global ids and sizes, unless its blocks have one
/// instance.
fn flatten(function: Function<'_>) {
    function.launch_ids().for_each(thin_out);
    function.0.remove_attr(names::BLOCK_SIZE);
}

/// Rewrites an id or size for a block that has one thread along its axis.
pub(super) fn thin_out(op: Op<'_>) {
    let (builder, ty) = (Builder::before(op), op.result().ty());
    let read = |kind| builder.op(kind, &[]).keyword(op.keyword::<Axis>()).value(ty);
    let value = match op.kind() {
        Kind::ThreadId => builder.int(ty, 0),
        Kind::BlockDim => builder.int(ty, 1),
        Kind::BlockId => read(Kind::GlobalId),
        Kind::GridDim => read(Kind::GlobalSize),
        _ => return,
    };
    op.replace_with(&[value]);
}
