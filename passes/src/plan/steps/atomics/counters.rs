//! `plan-share-counters`: one atomic for a block whose threads each use the result, as in `out[atomicAdd(n, 1)] = x`.
//!
//! The threads draw from a counter in shared memory. After a barrier the first applies their total, and each thread's
//! result is what it drew on top of what that found. So the block's atomics happen in one run, which is a valid order.

use kopt_dialects::{Builder, Combiner, Function, Kind, Op, PassContext, Predicate, Result, Scalar};

use super::update::{self, Invariants, Update};
use crate::{
    analysis::address::Addresses,
    plan::{
        draft::{Draft, Failure},
        guards::unguard,
        shared,
        steps::{Transformation, threads},
    },
    simplify::simplify,
};

pub(in crate::plan::steps) static STEP: Transformation =
    Transformation::new("plan-share-counters", "Draw once for a block from a counter whose result is used", apply)
        .proposed_by(|_| Ok(Vec::new()), "one atomic for a block's draws from a counter");

/// Each takes two barriers.
const MAX_COUNTERS: usize = 4;

/// A block's sum of constants up to this cannot wrap to zero.
const MAX_INCREMENT: u64 = 1 << 12;

/// The integer atomics on an address that a block shares, which no loop encloses. A float's rounding cannot be rebuilt.
pub(super) fn find<'a>(function: Function<'a>, cx: &PassContext<'a>) -> Vec<(Op<'a>, Update)> {
    let (addresses, invariants) = (cx.analysis::<Addresses>(function), Invariants::new(function));
    let counter = |op: Op<'a>| {
        let update = Update::of(op, &addresses).filter(|update| update.ty.is_int() && op.result().is_used())?;
        let is_once = op.enclosing().all(|ancestor| ancestor.kind() == Kind::If);
        (is_once && invariants.contains(op.operand(0))).then_some((op, update))
    };
    function.0.walk().into_iter().filter_map(counter).collect()
}

fn apply<'a>(draft: &mut Draft<'a>, cx: &PassContext<'a>) -> Result<(), Failure<'a>> {
    let function = draft.function;
    if draft.recipe().setting(&STEP).is_none() {
        return Ok(());
    }
    if let Some(obstacle) = update::obstacle(function, cx) {
        return Err(draft.blocked(obstacle.op, obstacle.reason));
    }
    let top = function.body().first().expect("it has a terminator");
    let cleared = threads::barrier(Builder::before(top));
    // Taking one out of its branches copies the code before it, so each is found anew.
    for _ in 0..MAX_COUNTERS {
        let is_new = |(op, _): &(Op<'a>, Update)| op.attr(SHARED_OUT).is_none();
        let Some((op, update)) = find(function, cx).into_iter().find(is_new) else { break };
        share(function, op, update, Builder::before(cleared))?;
    }
    function.0.walk().into_iter().filter(|op| op.kind() == Kind::Atomic).for_each(|op| op.remove_attr(SHARED_OUT));
    function.eliminate_dead_code();
    simplify(function, cx);
    Ok(())
}

/// On the atomic that a block's first thread makes, during this step.
const SHARED_OUT: &str = "plan.shared_out";

fn share<'a>(function: Function<'a>, op: Op<'a>, update: Update, start: Builder<'a>) -> Result<()> {
    let (here, size) = (Builder::before(op), update.ty.bytes());
    let address = Invariants::new(function).rebuild(start, op.operand(0))?;
    let [total, found] = [(); 2].map(|()| shared::allocate(function, size));
    let is_counting = update.gatherer() == Combiner::Add
        && op.operand(1).constant().is_some_and(|increment| (1..=MAX_INCREMENT).contains(&increment));
    // Otherwise the total does not tell whether any thread wants a result.
    let is_wanted = (!is_counting).then(|| shared::allocate(function, 4));
    threads::only_if(start, threads::is_first(start), |first| {
        first.store(total, update.neutral(first), size, false);
        is_wanted.inspect(|&flag| first.store(flag, first.int(Scalar::I32, 0), 4, false));
        Ok(())
    })?;

    let drawn = update.gather_at(here, total, op.operand(1));
    is_wanted.inspect(|&flag| {
        here.op(Kind::Atomic, &[flag, here.int(Scalar::I32, 1)]).keyword(Combiner::Or).value(Scalar::I32);
    });
    let all_drawn = threads::barrier(here);
    op.replace_with(&[update.applied(here, here.load(found, update.ty.into(), size, false), drawn)]);
    unguard(all_drawn)?;

    let between = Builder::before(all_drawn.next().expect("a terminator follows")).at(all_drawn.location());
    threads::only_if(between, threads::is_first(between), |first| {
        let sum = first.load(total, update.ty.into(), size, false);
        let witness = is_wanted.map_or(sum, |flag| first.load(flag, Scalar::I32.into(), 4, false));
        threads::only_if(first, first.compare_with(Predicate::Ne, witness, 0), |inside| {
            let old = update.make(inside, address, sum);
            old.def().inspect(|atomic| atomic.set_attr(SHARED_OUT, inside.unit_attr()));
            inside.store(found, old, size, false);
            Ok(())
        })
    })?;
    threads::barrier(between);
    Ok(())
}
