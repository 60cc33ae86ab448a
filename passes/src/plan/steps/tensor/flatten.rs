//! `plan-flatten`: prepares an entry for the tensor cores. The short branches in its loops become `select`s, and a
//! known block's ids are written in terms of global ids.
//!
//! A kernel that MLIR's tiling made, where a block has a tile and a thread part of that, then has no blocks of its own.

use kopt_dialects::{Axis, Builder, Kind, Op, PassContext, Result, Space, Value};

use crate::{
    if_conversion,
    memory::forwarding,
    plan::{
        blocks,
        draft::{Draft, Failure},
        freedom::Freedom,
        recipe::{Layout, Recipe},
        search::Survey,
        steps::Transformation,
    },
    simplify::simplify,
};

pub(in crate::plan::steps) static STEP: Transformation =
    Transformation::new("plan-flatten", "Remove an entry's short branches and its blocks, for the tensor cores", apply);

/// A factor is then computed once for a whole row or column, so even a long arm is cheap.
const MAX_SPECULATED: usize = 32;

/// A recipe that cuts the launch into tiles of any shape, unless the kernel's instances cannot leave their blocks.
pub(super) fn tiled(survey: &Survey<'_, '_>) -> Option<Recipe> {
    if survey.freedom? == Freedom::Flat {
        return survey.in_tiles([1; 3]);
    }
    let is_shared = |value: &Value<'_>| value.scalar().space() == Some(Space::Shared);
    let is_free = |op: Op<'_>| !op.operands().iter().any(is_shared) && (op.kind() != Kind::Barrier || is_last(op));
    survey.kernel.0.walk().into_iter().all(is_free).then_some(())?;
    let block = Some(survey.start.block.or_else(|| blocks::stated(survey.kernel))?);
    Some(Recipe {
        block,
        layout: Layout { regroup: true, tile: Some([1; 3]), ..Layout::default() },
        ..survey.start.clone()
    })
}

/// Whether only barriers lie between `op` and the kernel's end, so that it orders nothing.
fn is_last(op: Op<'_>) -> bool {
    let mut later = std::iter::successors(op.next(), |op| op.next());
    later.all(|op| matches!(op.kind(), Kind::Barrier | Kind::Return))
}

fn apply<'a>(draft: &mut Draft<'a>, cx: &PassContext<'a>) -> Result<(), Failure<'a>> {
    let function = draft.function;
    if !draft.recipe().uses_tensor_cores() {
        return Ok(());
    }
    // An arm may load again what its condition did.
    forwarding::run(function, cx)?;
    let in_loops = function.0.walk().into_iter().rev().filter(|op| op.enclosing().any(|it| it.kind() == Kind::For));
    in_loops.collect::<Vec<_>>().into_iter().for_each(|op| if_conversion::convert(op, MAX_SPECULATED));
    let Some(sides) = function.block_size() else { return Ok(()) };
    function.body().ops().into_iter().filter(|&op| op.kind() == Kind::Barrier && is_last(op)).for_each(Op::erase);
    for op in function.launch_ids() {
        let (builder, axis, ty) = (Builder::before(op), op.keyword::<Axis>(), op.result().ty());
        let (read, side) = (|kind| builder.op(kind, &[]).keyword(axis).value(ty), sides[axis as usize]);
        let value = match op.kind() {
            Kind::BlockDim => builder.int(ty, side),
            Kind::ThreadId if side == 1 => builder.zero(ty),
            Kind::BlockId if side == 1 => read(Kind::GlobalId),
            Kind::ThreadId => builder.with_constant(Kind::RemUI, read(Kind::GlobalId), side),
            Kind::BlockId => builder.with_constant(Kind::DivUI, read(Kind::GlobalId), side),
            Kind::GridDim => builder.with_constant(Kind::DivUI, read(Kind::GlobalSize), side),
            _ => continue,
        };
        op.replace_with(&[value]);
    }
    function.eliminate_dead_code();
    simplify(function, cx);
    Ok(())
}
