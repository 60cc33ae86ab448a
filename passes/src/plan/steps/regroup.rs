//! `plan-regroup`: interchanges the axes of the launch, and frees the entry from its block or gives it a new one.

use kopt_dialects::{Axis, Builder, Function, Keyword, Kind, PassContext, Result, Scalar, names};

use super::Transformation;
use crate::plan::{
    draft::{Draft, Failure},
    recipe::Layout,
};

pub(super) static STEP: Transformation =
    Transformation::new("plan-regroup", "Swap an entry's axes, and free it from its block", apply);

fn apply<'a>(draft: &mut Draft<'a>, _: &PassContext<'a>) -> Result<(), Failure<'a>> {
    let layout = draft.recipe().layout;
    permute(draft.function, layout.axes);
    if layout.regroup {
        flatten(draft.function);
    }
    layout.tile.inspect(|sides| draft.function.set_block_size(sides.map(i64::from)));
    draft.state.layout = Layout { axes: layout.axes, regroup: layout.regroup, tile: layout.tile, ..draft.state.layout };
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
    for op in function.launch_ids() {
        let (builder, ty) = (Builder::before(op), op.result().ty());
        let read = |kind| builder.op(kind, &[]).keyword(op.keyword::<Axis>()).value(ty);
        let value = match op.kind() {
            Kind::ThreadId => builder.int(ty, 0),
            Kind::BlockDim => builder.int(ty, 1),
            Kind::BlockId => read(Kind::GlobalId),
            Kind::GridDim => read(Kind::GlobalSize),
            _ => continue,
        };
        op.replace_with(&[value]);
    }
    function.0.remove_attr(names::BLOCK_SIZE);
}
