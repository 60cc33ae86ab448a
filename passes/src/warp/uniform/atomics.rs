//! Warp aggregation of atomics: one atomic for a gang whose lanes all update the same integer.

use crate::analysis::{Uniformity, UniformityAnalysis};
use kopt_dialects::{Access, Builder, Combiner, Function, Kind, Op, PassContext, Predicate, Value};

use crate::{
    warp::combining,
    warp::expand::{from_first_lane, gang_barrier, rank, when},
    warp::waits_for_others,
};

pub(super) fn aggregate<'a>(kernel: Function<'a>, cx: &PassContext<'a>) {
    let ops = kernel.0.walk();
    let is_candidate = |op: &Op<'_>| {
        op.kind() == Kind::Atomic && op.result().scalar().is_int() && op.keyword::<Combiner>() != Combiner::Swap
    };
    if !ops.iter().any(is_candidate) || ops.iter().any(|&op| coordinates(op)) {
        return;
    }
    let uniformity = cx.analysis::<UniformityAnalysis>(kernel);
    // Aggregation makes lanes reconverge, which could deadlock if a divergent barrier or warp operation waits for them.
    if ops.iter().any(|&op| waits_for_others(op) && uniformity.is_divergent(op)) {
        return;
    }
    let has_others = ops.iter().filter(|&&op| is_seen_at_once(op)).count() > 1;
    let chosen = ops.into_iter().filter(is_candidate).filter(|&op| {
        uniformity.of(op.operand(0)) != Uniformity::Varying
            && !op.ancestors().any(|inner| is_for_one_lane(&uniformity, inner))
    });
    chosen.collect::<Vec<_>>().into_iter().for_each(|op| rewrite(op, has_others));
}

fn is_seen_at_once(op: Op<'_>) -> bool {
    matches!(op.kind(), Kind::Atomic | Kind::AtomicCas) || Access::of(op).is_some_and(|access| access.volatile)
}

/// Whether `op` may be part of a lock or of a message between instances. To wait for the gang there could hang,
/// and one lane's fence does not order another's atomic.
fn coordinates(op: Op<'_>) -> bool {
    let polls = is_seen_at_once(op) && op.results().iter().all(|result| result.is_used());
    op.kind() == Kind::Fence || polls && op.ancestors().any(|ancestor| ancestor.kind() == Kind::While)
}

/// Whether `op` is directly in a branch such as `if (thread == 0)`, where there is nothing to aggregate.
fn is_for_one_lane<'a>(uniformity: &UniformityAnalysis<'a>, op: Op<'a>) -> bool {
    let branch = op.parent().filter(|parent| parent.kind() == Kind::If);
    branch.is_some_and(|branch| picks_one(uniformity, branch.operand(0), op.block() == branch.entry(0), SEARCH_DEPTH))
}

/// How far to look through a condition's definition.
const SEARCH_DEPTH: u32 = 5;

fn picks_one<'a>(uniformity: &UniformityAnalysis<'a>, condition: Value<'a>, outcome: bool, depth: u32) -> bool {
    let Some(test) = condition.def().filter(|_| depth > 0) else { return false };
    let operands = test.operands();
    match (test.kind(), outcome) {
        (Kind::CmpI, _) => {
            test.keyword::<Predicate>() == if outcome { Predicate::Eq } else { Predicate::Ne }
                && operands
                    .iter()
                    .any(|&side| is_from_ids(side, SEARCH_DEPTH) && uniformity.of(side) == Uniformity::Varying)
        }
        (Kind::AndI | Kind::Select, true) | (Kind::OrI, false) => {
            operands.iter().any(|&part| picks_one(uniformity, part, outcome, depth - 1))
        }
        _ => false,
    }
}

fn is_from_ids(value: Value<'_>, depth: u32) -> bool {
    let Some(op) = value.def() else { return false };
    let from_operands = || op.operands().iter().all(|&operand| is_from_ids(operand, depth - 1));
    op.kind() == Kind::CountBelow || depth > 0 && op.region_count() == 0 && op.is_effect_free() && from_operands()
}

/// The lanes get what they would if they went in lane order. With `has_others`, a lane's next atomic or volatile access
/// must not overtake the one that the first lane makes for it.
fn rewrite(op: Op<'_>, has_others: bool) {
    let (builder, combiner, value) = (Builder::before(op), op.keyword::<Combiner>(), op.operand(1));
    let gathering = if combiner == Combiner::Sub { Combiner::Add } else { combiner };
    let across = |kind| builder.op(kind, &[value]).keyword(gathering).value(value.ty());
    let (total, is_first) = (across(Kind::Reduce), builder.compare_with(Predicate::Eq, rank(builder), 0));
    let is_used = op.result().is_used();
    let otherwise: Vec<_> = is_used.then(|| builder.zero(value.ty())).into_iter().collect();
    let old = when(builder, Some(is_first), &otherwise, |inside| {
        let old = inside.op(Kind::Atomic, &[op.operand(0), total]).attrs(op.attrs()).value(value.ty());
        is_used.then_some(old).into_iter().collect()
    });
    if let [old] = old[..] {
        let seen = combining::combine(builder, combiner, from_first_lane(builder, old), across(Kind::ExclusiveScan));
        op.result().replace_with(seen);
    } else if has_others {
        gang_barrier(builder);
    }
    op.erase();
}
