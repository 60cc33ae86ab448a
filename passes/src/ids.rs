//! `spmd-raise-ids`: finds `global_id` and `global_size` where CUDA spells them out.
//!
//! A kernel that then reads no other id does not depend on its blocks, so a plan may cut its threads into new ones.

use kopt_dialects::{Axis, Builder, Function, Kind, Op, PassContext, Result, Scalar, Value};

pub(crate) fn run<'a>(function: Function<'a>, _: &PassContext<'a>) -> Result<()> {
    let mut has_changes = false;
    for op in function.0.walk() {
        let raised = global_id(op).map(|axis| (Kind::GlobalId, axis));
        if let Some((kind, axis)) =
            raised.or_else(|| times_block_dim(op, Kind::GridDim).map(|axis| (Kind::GlobalSize, axis)))
        {
            op.replace_with(&[Builder::before(op).op(kind, &[]).keyword(axis).value(op.result().ty())]);
            has_changes = true;
        }
    }
    if has_changes {
        function.eliminate_dead_code();
    }
    Ok(())
}

/// The axis along which a value reads an id of this kind. None of them has its sign bit set.
fn axis_of(value: Value<'_>, kind: Kind) -> Option<Axis> {
    let extension = value.def_of(Kind::ExtUI).or(value.def_of(Kind::ExtSI));
    let read = extension.or(value.def_of(Kind::TruncI)).map_or(value, |op| op.operand(0)).def_of(kind)?;
    (read.result().scalar().bits().min(value.scalar().bits()) >= 32).then(|| read.keyword())
}

/// The operands of a sum or product, in both orders.
fn operands(op: Op<'_>, kind: Kind) -> Option<[[Value<'_>; 2]; 2]> {
    (op.kind() == kind).then_some(())?;
    // In 32 bits, a promise not to overflow says more than the id would.
    let says_no_more =
        op.result().ty() == Scalar::I64.into() || op.result().ty() == Scalar::I32.into() && op.flags().is_empty();
    says_no_more.then(|| [[op.operand(0), op.operand(1)], [op.operand(1), op.operand(0)]])
}

fn times_block_dim(op: Op<'_>, kind: Kind) -> Option<Axis> {
    let along_one_axis =
        |[id, size]: [Value<'_>; 2]| axis_of(id, kind).filter(|&axis| axis_of(size, Kind::BlockDim) == Some(axis));
    operands(op, Kind::MulI)?.into_iter().find_map(along_one_axis)
}

fn global_id(op: Op<'_>) -> Option<Axis> {
    let along_one_axis = |[start, thread]: [Value<'_>; 2]| {
        times_block_dim(start.def()?, Kind::BlockId).filter(|&axis| axis_of(thread, Kind::ThreadId) == Some(axis))
    };
    operands(op, Kind::AddI)?.into_iter().find_map(along_one_axis)
}

/// The axis and the constant of `blockIdx.x * 16`.
pub(crate) fn block_start(op: Op<'_>) -> Option<(Axis, u64)> {
    let side = match op.kind() {
        Kind::MulI => op.operand(1).constant()?,
        Kind::ShLI => 1 << op.operand(1).constant()?.min(63),
        _ => return None,
    };
    Some((axis_of(op.operand(0), Kind::BlockId)?, side))
}

/// Finds the global ids that are spelt with a side of the block, in an entry whose ids all fit in 31 bits.
pub(crate) fn raise_with_block(function: Function<'_>, sides: [u32; 3]) {
    for op in function.0.walk().into_iter().filter(|op| op.kind() == Kind::AddI) {
        let raised = |(start, thread): (Value<'_>, Value<'_>)| {
            let (axis, side) = block_start(start.def()?)?;
            (side == u64::from(sides[axis as usize]) && axis_of(thread, Kind::ThreadId) == Some(axis)).then_some(axis)
        };
        let (left, right) = (op.operand(0), op.operand(1));
        if let Some(axis) = raised((left, right)).or_else(|| raised((right, left))) {
            op.replace_with(&[Builder::before(op).op(Kind::GlobalId, &[]).keyword(axis).value(op.result().ty())]);
        }
    }
    function.eliminate_dead_code();
}

/// A value before it was extended, or cut to no fewer than 32 bits. Ids keep their values through those.
pub(crate) fn uncast(mut value: Value<'_>) -> Value<'_> {
    let is_cast = |op: &Op<'_>| matches!(op.kind(), Kind::ExtSI | Kind::ExtUI | Kind::TruncI);
    while let Some(op) = value.def().filter(|op| is_cast(op) && op.result().scalar().bits() >= 32) {
        value = op.operand(0);
    }
    value
}
