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
    let read = extension.map_or(value, |op| op.operand(0)).def_of(kind)?;
    (read.result().scalar().bits() >= 32).then(|| read.keyword())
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
