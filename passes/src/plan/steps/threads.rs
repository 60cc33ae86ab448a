//! A thread's place in its block, for the steps that make a block's threads work together.

use kopt_dialects::{Axis, Builder, Kind, Op, Predicate, Result, Scalar, Scope, Value, Values};

use crate::warp::linear_thread;

/// An id or a size along an axis, as an `i32`.
pub(super) fn read(builder: Builder<'_>, kind: Kind, axis: Axis) -> Value<'_> {
    builder.op(kind, &[]).keyword(axis).value(Scalar::I32)
}

/// The thread's number in its block.
pub(super) fn number(builder: Builder<'_>) -> Value<'_> {
    linear_thread(|kind, axis| read(builder, kind, axis), builder)
}

/// How many threads a block has.
pub(super) fn count(builder: Builder<'_>) -> Value<'_> {
    let [x, y, z] = [Axis::X, Axis::Y, Axis::Z].map(|axis| read(builder, Kind::BlockDim, axis));
    builder.apply(Kind::MulI, &[builder.apply(Kind::MulI, &[x, y]), z])
}

/// Whether this is the block's first thread.
pub(super) fn is_first(builder: Builder<'_>) -> Value<'_> {
    let is_zero = |axis| builder.compare_with(Predicate::Eq, read(builder, Kind::ThreadId, axis), 0);
    let [x, y, z] = [Axis::X, Axis::Y, Axis::Z].map(is_zero);
    builder.apply(Kind::AndI, &[x, builder.apply(Kind::AndI, &[y, z])])
}

/// Builds a branch with one arm and no results.
pub(super) fn only_if<'a>(
    builder: Builder<'a>,
    condition: Value<'a>,
    mut then: impl FnMut(Builder<'a>) -> Result<()>,
) -> Result<()> {
    let arm = |inside, holds| if holds { then(inside) } else { Ok(()) }.map(|()| Values::new());
    builder.branch(condition, &[], arm).map(drop)
}

/// Builds an `scf.for`, and returns its results. `body` takes the index and the carried values, and gives the next.
pub(super) fn repeat<'a>(
    builder: Builder<'a>,
    bounds: [Value<'a>; 3],
    initial: &[Value<'a>],
    body: impl FnOnce(Builder<'a>, Value<'a>, Values<'a>) -> Result<Values<'a>>,
) -> Result<Op<'a>> {
    let types: Vec<_> = initial.iter().map(|value| value.type_()).collect();
    let op = builder.op(Kind::For, &[&bounds[..], initial].concat()).result_types(&types).regions(1).build();
    let block = op.add_block(0);
    let index = block.add_argument(bounds[0].type_(), builder.location());
    let carried = types.iter().map(|&ty| block.add_argument(ty, builder.location())).collect();
    let inside = builder.within(block);
    inside.op(Kind::Yield, &body(inside, index, carried)?).build();
    Ok(op)
}

pub(super) fn barrier(builder: Builder<'_>) -> Op<'_> {
    builder.op(Kind::Barrier, &[]).keyword(Scope::Block).build()
}
