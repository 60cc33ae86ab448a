//! `plan-combine-atomics`: a block gathers the atomics whose results nothing uses, and makes few of them at its end.
//!
//! It follows coarsening, so a block has many instances to gather. Integers keep their bits. A float sum is regrouped,
//! which its atomics allowed by having no order.

mod bins;
mod counters;
mod proposals;
mod totals;
mod update;

use kopt_dialects::{Builder, Function, Op, PassContext, Result};

pub(super) use self::counters::STEP as COUNTERS;
use self::{bins::Window, totals::Total, update::Invariants};
use super::{Transformation, threads};
use crate::{
    analysis::{Uniformity, UniformityAnalysis, address::Addresses},
    loops::unroll::unroll_loops,
    memory::sroa,
    plan::draft::{Draft, Failure},
    simplify::simplify,
};

pub(super) static STEP: Transformation =
    Transformation::new("plan-combine-atomics", "Gather an entry's atomics in registers and shared memory", apply)
        .proposed_by(proposals::propose, "atomics combined in each block");

/// Each takes a register or two for the whole entry.
const MAX_TOTALS: usize = 16;

/// For all of a block's windows.
const MAX_BIN_BYTES: u64 = 32 << 10;

struct Targets<'a> {
    invariants: Invariants<'a>,
    totals: Vec<Total<'a>>,
    windows: Vec<Window<'a>>,
}

impl<'a> Targets<'a> {
    /// Nothing, if no atomic can be gathered.
    fn find(function: Function<'a>, cx: &PassContext<'a>) -> Option<Self> {
        let (addresses, invariants) = (cx.analysis::<Addresses>(function), Invariants::new(function));
        let (mut totals, mut windows) = (Vec::<Total<'a>>::new(), Vec::<Window<'a>>::new());
        for (atomic, update) in update::deferrable(function, &addresses, &invariants) {
            let address = atomic.operand(0);
            if !invariants.contains(address) {
                let window = Window::of(atomic, update, &invariants, &addresses.ranges);
                let left = window.and_then(|window| windows.iter_mut().try_fold(window, |new, old| old.absorb(new)));
                windows.extend(left);
                continue;
            }
            let place = |address| Some(addresses.of(address)).map(|it| (it.root, it.offset));
            match totals.iter_mut().find(|total| total.update == update && place(total.address) == place(address)) {
                Some(total) => total.atomics.push(atomic),
                None => totals.push(Total { address, update, atomics: vec![atomic] }),
            }
        }
        totals.truncate(MAX_TOTALS);
        let mut room = MAX_BIN_BYTES;
        windows.retain(|window| room.checked_sub(window.bytes()).map(|rest| room = rest).is_some());
        (totals.len() + windows.len() > 0).then_some(Self { invariants, totals, windows })
    }
}

fn apply<'a>(draft: &mut Draft<'a>, cx: &PassContext<'a>) -> Result<(), Failure<'a>> {
    let function = draft.function;
    if draft.recipe().setting(&STEP).is_none() {
        return Ok(());
    }
    if let Some(obstacle) = update::obstacle(function, cx) {
        return Err(draft.blocked(obstacle.op, obstacle.reason));
    }
    let Some(Targets { invariants, totals, windows }) = Targets::find(function, cx) else {
        return Err(draft.blocked(function.0, "its atomics may touch memory that it also reads or writes"));
    };
    let uniformity = cx.analysis::<UniformityAnalysis>(function);
    let is_uniform = |atomic: Op<'a>| uniformity.of(atomic.operand(0)) != Uniformity::Varying;
    // The first operation may be an atomic, which is about to go.
    let cleared = threads::barrier(Builder::before(function.body().first().expect("it has a terminator")));
    let (start, end) = (Builder::before(cleared), Builder::before(function.body().terminator()));

    let open = windows.iter().map(|window| window.open(function, &invariants, start, draft.detail, is_uniform));
    let open = open.collect::<Result<Vec<_>>>()?;
    let parts = totals.iter().filter_map(|total| total.gather(function, &invariants, [start, end]).transpose());
    let parts = parts.collect::<Result<Vec<_>>>()?;
    if open.is_empty() {
        cleared.erase();
    }
    if open.len() + parts.len() > 0 {
        threads::barrier(end);
    }
    open.iter().try_for_each(|window| window.flush(end))?;
    parts.iter().try_for_each(|parts| parts.flush(end))?;

    sroa::run(function, cx)?;
    function.eliminate_dead_code();
    simplify(function, cx);
    if unroll_loops(function)? {
        simplify(function, cx);
    }
    Ok(())
}
