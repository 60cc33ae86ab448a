//! Brings a kernel's cross-lane operations to the forms that [`Exchange`] takes, and checks who reaches them.
//!
//! The block's side along x must be whole warps. Then a lane is `thread_id x % 32`.

use kopt_dialects::{
    Axis, Builder, Combiner, Function, Kind, Op, PassContext, Predicate, Scalar, ShuffleMode, Value, WARP_SIZE, names,
};

use super::{
    super::{PHYSICAL_ID, deltas::Deltas, ids::Coarsening},
    exchange::{Exchange, WHOLE_WARP},
};
use crate::{
    analysis::{Uniformity, UniformityAnalysis, ranges::Ranges},
    plan::{
        draft::{Detail, Draft, Failure},
        recipe::Recipe,
        steps::threads,
    },
    warp::combining::{combine, identity},
};

/// Whether `op` concerns gangs in a way that coarsening can follow.
pub(in crate::plan) fn can_coarsen_lanes(op: Op<'_>) -> bool {
    use Kind::*;
    matches!(op.kind(), LaneId | GangId | Barrier) || is_scan(op) || Exchange::of(op).is_some()
}

fn is_scan(op: Op<'_>) -> bool {
    matches!(op.kind(), Kind::InclusiveScan | Kind::ExclusiveScan) && op.attr(names::ALL_JOIN).is_none()
}

fn lane(builder: Builder<'_>) -> Value<'_> {
    builder.with_constant(Kind::RemUI, threads::read(builder, Kind::ThreadId, Axis::X), WARP_SIZE.into())
}

/// Writes lanes and gangs in terms of the ids that coarsening rewrites.
pub(super) fn number_lanes(function: Function<'_>) {
    for op in function.0.walk() {
        let builder = Builder::before(op);
        let read = |kind, axis| threads::read(builder, kind, axis);
        let in_warps = |kind| builder.with_constant(Kind::DivUI, read(kind, Axis::X), WARP_SIZE.into());
        let nest = |outer, size, inner| builder.apply(Kind::AddI, &[builder.apply(Kind::MulI, &[outer, size]), inner]);
        match op.kind() {
            Kind::LaneId => op.replace_with(&[lane(builder)]),
            Kind::GangId => {
                let row =
                    nest(read(Kind::ThreadId, Axis::Z), read(Kind::BlockDim, Axis::Y), read(Kind::ThreadId, Axis::Y));
                op.replace_with(&[nest(row, in_warps(Kind::BlockDim), in_warps(Kind::ThreadId))]);
            }
            // A reduction tree's shuffles are coarsened like any other.
            Kind::ThreadId => op.remove_attr(PHYSICAL_ID),
            _ => {}
        }
    }
}

pub(super) fn run<'a>(draft: &Draft<'a>, cx: &PassContext<'a>) -> Result<(), Failure<'a>> {
    let function = draft.function;
    number_lanes(function);
    let convergent = |function: Function<'a>| function.0.walk().into_iter().filter(|op| op.kind().is_convergent());

    // What is the same for 32 instances of one thread is the same in a warp.
    let copy = Draft::new(function, "", &Recipe::default(), Detail::Sketch)?.function;
    let instance = Coarsening { axis: Axis::X, count: WARP_SIZE }.rewrite(copy)?;
    let ranges = cx.analysis::<Ranges>(copy);
    let deltas = Deltas::of_lanes(copy.body(), instance, WARP_SIZE, &ranges);
    let reach = |op: Op<'a>| {
        [op.enclosing().all(|it| deltas.go_together(it)), others_finish(op, |it| deltas.go_together(it), waits)]
    };
    let reaches: Vec<_> = convergent(copy).map(reach).collect();
    copy.0.erase();

    let uniformity = cx.analysis::<UniformityAnalysis>(function);
    for (op, [is_whole, others_leave]) in convergent(function).zip(reaches).collect::<Vec<_>>() {
        if op.kind().takes_member_mask() {
            // Its members could meet at different operations, which would no longer match.
            if !others_leave {
                return Err(draft.blocked(op, "some lanes of a warp may be at another warp operation"));
            }
            // A thread with work left would wait for the others where their paths join, and so never finish.
            if others_finish(op, |it| uniformity.of_control(it) == Uniformity::Block, works) {
                op.set_attr(WHOLE_WARP, Builder::before(op).unit_attr());
            }
        } else if is_scan(op) {
            if !is_whole {
                return Err(draft.blocked(op, "some lanes of a warp may not reach this scan"));
            }
            op.replace_with(&[scan(op)]);
        }
    }
    function.0.walk().into_iter().filter_map(|op| Exchange::of(op)?.moved_product()).for_each(keep_rounded);
    Ok(())
}

/// A product that is shuffled fuses with no sum. That must still hold where the shuffle becomes a move, or goes.
fn keep_rounded(product: Op<'_>) {
    let value = product.result();
    let rounded = Builder::before(product.next().expect("a terminator follows")).apply(Kind::Freeze, &[value]);
    value.replace_with(rounded);
    rounded.def().inspect(|freeze| freeze.set_operands(&[value]));
}

fn waits(op: Op<'_>) -> bool {
    [op].into_iter().chain(op.walk()).any(|inner| inner.kind().is_convergent())
}

fn works(op: Op<'_>) -> bool {
    op.next().is_some() && !op.is_pure()
}

/// Whether a thread that does not reach `op` with the others finishes without an operation that `delays` it.
fn others_finish<'a>(op: Op<'a>, is_uniform: impl Fn(Op<'a>) -> bool, delays: fn(Op<'a>) -> bool) -> bool {
    let is_last = |op: Op<'a>| !std::iter::successors(op.next(), |it| it.next()).any(delays);
    op.ancestors().all(|inner| {
        let Some(branch) = inner.parent().filter(|parent| parent.kind() != Kind::Func && parent.region_count() > 0)
        else {
            return true;
        };
        if inner.kind() == Kind::Func || is_uniform(branch) {
            return true;
        }
        let mut other_arms = branch.blocks().into_iter().filter(|&arm| Some(arm) != inner.block());
        let ends = [branch].into_iter().chain(branch.enclosing()).all(|it| it.kind() == Kind::If && is_last(it));
        ends && other_arms.all(|arm| !arm.ops().into_iter().any(delays))
    })
}

/// The five rounds that define a scan, for a whole gang.
fn scan<'a>(op: Op<'a>) -> Value<'a> {
    let (builder, combiner) = (Builder::before(op), op.keyword::<Combiner>());
    let lane = lane(builder);
    let below = |value: Value<'a>, distance| {
        let shuffle = builder.op(Kind::Shuffle, &[value, builder.int(Scalar::I32, distance)]);
        (builder.compare_with(Predicate::Uge, lane, distance), shuffle.keyword(ShuffleMode::Up).value(value.ty()))
    };
    let inclusive = (0..WARP_SIZE.ilog2()).fold(op.operand(0), |total, round| {
        let (exists, lower) = below(total, 1 << round);
        builder.select(exists, combine(builder, combiner, lower, total), total)
    });
    if op.kind() == Kind::InclusiveScan {
        return inclusive;
    }
    let (exists, lower) = below(inclusive, 1);
    builder.select(exists, lower, identity(builder, combiner, inclusive.ty()))
}
