//! `spmd-batch-loads`: partly unrolls a loop that strides through global memory, so that more of its loads are in flight.
//!
//! LLVM and ptxas do that for a loop that counts by ones. One that strides by lanes or by a block they leave whole, so
//! each iteration waits for its own loads.

use kopt_dialects::{Access, Function, Loop, Op, PassContext, Result, WARP_SIZE};

use super::groups::{Grouping, can_group};
use crate::cost;

/// ptxas may unroll the new loop further.
const ITERATIONS: u64 = 4;

/// A longer iteration hides its loads by itself, or would take too many registers.
const MAX_COST: f64 = 48.0;

/// An iteration with this many loads has enough in flight.
const ENOUGH_LOADS: usize = 4;

const MAX_STEP: u64 = 1 << 16;

pub(crate) fn run<'a>(function: Function<'a>, _: &PassContext<'a>) -> Result<()> {
    let loops = function.0.walk().into_iter().filter(|&op| can_group(op));
    for grouping in loops.filter_map(grouping).collect::<Vec<_>>() {
        grouping.finish(grouping.build()?);
    }
    Ok(())
}

fn grouping(op: Op<'_>) -> Option<Grouping<'_>> {
    let counted = Loop::of(op).filter(|counted| (32..=64).contains(&counted.index.scalar().bits()))?;
    let step = counted
        .step
        .constant()
        .filter(|step| step.is_power_of_two() && (WARP_SIZE.into()..=MAX_STEP).contains(step))?;
    let is_load = |inner: Op<'_>| Access::of(inner).is_some_and(|access| access.stored.is_none() && !access.volatile);
    let loads = op.walk().into_iter().filter(|&inner| is_load(inner) && cost::is_global_access(inner)).count();
    let is_long = counted.upper.constant().is_none() || cost::trip_count(op) >= ITERATIONS as f64;
    let gains = (1..ENOUGH_LOADS).contains(&loads) && is_long && cost::of_block(counted.body) <= MAX_COST;
    gains.then_some(Grouping { op, step, iterations: ITERATIONS, is_exact: false })
}
