//! `spmd-fold-uniform`: folds cross-lane operations on uniform values, and aggregates atomics. It works on scalars, in
//! gangs of 32.

mod atomics;

use crate::analysis::{Uniformity, UniformityAnalysis};
use kopt_dialects::{
    Builder, Combiner, Function, Kind, Op, PassContext, Predicate, Result, Scalar, Value, WARP_SIZE, names, ops,
};

use crate::{
    warp::combining,
    warp::expand::{active_count, query, rank},
};

pub(crate) fn run<'a>(kernel: Function<'a>, cx: &PassContext<'a>) -> Result<()> {
    atomics::aggregate(kernel, cx);
    fold_all(kernel, cx, fold);
    // The first fold creates active masks and ranks, which may fold in turn.
    fold_all(kernel, cx, |_, op, is_whole| is_whole.then(|| fold_mask(Builder::before(op), op))?);
    Ok(())
}

/// Offers `rule` each cross-lane operation, and says whether all 32 lanes are active there.
fn fold_all<'a>(
    kernel: Function<'a>,
    cx: &PassContext<'a>,
    rule: fn(&UniformityAnalysis<'a>, Op<'a>, bool) -> Option<Value<'a>>,
) {
    let is_scalar = |op: Op<'a>| matches!(&op.results()[..], [result] if result.ty().length.is_none());
    // What is uniform among the active lanes may differ in those that join from other iterations.
    let is_local = |op: Op<'a>| op.kind().joins_active_lanes() && op.attr(names::ALL_JOIN).is_none();
    let ops: Vec<_> = kernel.0.walk().into_iter().filter(|&op| is_local(op) && is_scalar(op)).collect();
    if ops.is_empty() {
        return;
    }
    let uniformity = cx.analysis::<UniformityAnalysis>(kernel);
    let has_whole_gangs =
        kernel.block_size().is_some_and(|sides| sides.iter().product::<i64>() % i64::from(WARP_SIZE) == 0);
    let is_whole = |op: Op<'a>| op.attr(names::WHOLE_GANG).is_some() || has_whole_gangs && !uniformity.is_divergent(op);
    // The analysis knows nothing of new values, so users are folded before what they use.
    for (op, is_whole) in ops.into_iter().map(|op| (op, is_whole(op))).collect::<Vec<_>>().into_iter().rev() {
        if !op.result().is_used() && !matches!(op.kind(), Kind::PackedStore | Kind::Foreach) {
            op.erase();
        } else if let Some(value) = rule(&uniformity, op, is_whole) {
            op.replace_with(&[value]);
        }
    }
}

/// Folds a cross-lane operation on a uniform value.
fn fold<'a>(uniformity: &UniformityAnalysis<'a>, op: Op<'a>, is_whole: bool) -> Option<Value<'a>> {
    use Kind::*;
    let &value = op.operands().first().filter(|&&value| uniformity.of(value) != Uniformity::Varying)?;
    let (builder, ty) = (Builder::before(op), value.scalar());
    let or_zero = |number| builder.select(value, number, builder.zero(Scalar::I32));
    let repeated = |count: Value<'a>| {
        let count =
            if op.keyword::<Combiner>() == Combiner::Xor { builder.with_constant(AndI, count, 1) } else { count };
        builder.apply(MulI, &[value, builder.resize(count, ty, false)])
    };
    Some(match op.kind() {
        Any | All | Shuffle => value,
        AllEqual => combining::equals_itself(builder, value),
        Match => query(builder, ActiveMask),
        Ballot => or_zero(query(builder, ActiveMask)),
        CountBelow if value.constant() != Some(1) => or_zero(rank(builder)),
        Reduce | InclusiveScan | ExclusiveScan => {
            match (op.kind(), op.keyword::<Combiner>(), ops::Reduce::of(op).and_then(ops::Reduce::cluster)) {
                (_, Combiner::Mul, _) => return None,
                // Each level of the tree doubles it, exactly.
                (Reduce, Combiner::Add, lanes) if ty.is_float() && is_whole => {
                    builder.apply(MulF, &[value, builder.float(ty, lanes.unwrap_or(WARP_SIZE.into()) as f64)])
                }
                (ExclusiveScan, combiner, _) if combining::is_idempotent(combiner) => {
                    let is_first = builder.compare_with(Predicate::Eq, rank(builder), 0);
                    builder.select(is_first, combining::identity(builder, combiner, ty.into()), value)
                }
                (_, combiner, _) if combining::is_idempotent(combiner) => value,
                (_, _, cluster) if ty.is_float() || cluster.is_some() => return None,
                (Reduce, ..) => repeated(active_count(builder)),
                (InclusiveScan, ..) => repeated(builder.with_constant(AddI, rank(builder), 1)),
                _ => repeated(rank(builder)),
            }
        }
        _ => return None,
    })
}

/// Folds the active mask and a lane's rank, where all the lanes are active.
fn fold_mask<'a>(builder: Builder<'a>, op: Op<'a>) -> Option<Value<'a>> {
    match op.kind() {
        Kind::ActiveMask => Some(builder.int(Scalar::I32, -1)),
        Kind::CountBelow if op.operand(0).constant() == Some(1) => Some(query(builder, Kind::LaneId)),
        _ => None,
    }
}
