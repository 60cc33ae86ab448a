//! `spmd-batch-loads`: partly unrolls a loop that strides through global memory, so that more of its loads are in flight.
//!
//! LLVM and ptxas do that for a loop that counts by ones. One that strides by lanes or by a block they leave whole, so
//! each iteration waits for its own loads.

use kopt_dialects::{Access, Block, Builder, Function, Loop, Op, PassContext, Result, Value, WARP_SIZE, names, ops};
use rustc_hash::FxHashSet;

use super::groups::{Grouping, can_group, group_any_step};
use crate::{
    analysis::address::{Addresses, no_alias},
    cost,
};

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

/// The most iterations in a batch.
const MAX_ITERATIONS: u64 = 64;

/// The most operations that a batch may hold.
const MAX_OPS: usize = 1536;

/// Unrolls each loop that loads from global memory until its loads take about `registers`, and starts them all first.
/// Returns whether there was one.
pub(crate) fn batch_loads<'a>(function: Function<'a>, cx: &PassContext<'a>, registers: u64) -> Result<bool> {
    let addresses = cx.analysis::<Addresses>(function);
    let iterations = |op: Op<'a>| {
        let counted = Loop::of(op).filter(|counted| (32..=64).contains(&counted.index.scalar().bits()))?;
        let is_far = |load: &Access<'a>| is_global_load(load.op) && op.defines_inside(load.address);
        let bytes: u64 =
            counted.body.ops().into_iter().filter_map(Access::of).filter(is_far).map(|it| it.ty.bytes()).sum();
        let most =
            registers.checked_div(bytes.div_ceil(4))?.min(MAX_ITERATIONS).min((MAX_OPS / op.walk().len()) as u64);
        let is_long = counted.upper.constant().is_none() || cost::trip_count(op) >= most as f64;
        (most > 1 && is_long && !cost::is_remainder_loop(op) && loads_are_free(op, &addresses))
            .then(|| 1 << most.ilog2())
    };
    let loops = function.0.walk().into_iter().filter(|&op| can_group(op));
    let batches: Vec<(Op<'a>, u64)> = loops.filter_map(|op| Some((op, iterations(op)?))).collect();
    for &(op, iterations) in &batches {
        let new = group_any_step(op, iterations)?;
        new.set_attr(names::UNROLL, Builder::before(new).number_attr(1));
        hoist_loads(new.body());
    }
    Ok(!batches.is_empty())
}

fn is_global_load(op: Op<'_>) -> bool {
    Access::of(op).is_some_and(|access| access.stored.is_none() && !access.volatile) && cost::is_global_access(op)
}

/// Whether nothing in a loop can write what it loads from global memory.
fn loads_are_free<'a>(op: Op<'a>, addresses: &Addresses<'a>) -> bool {
    let inside = op.walk();
    let loaded: Vec<_> =
        inside.iter().filter(|&&it| is_global_load(it)).map(|it| addresses.of(it.operand(0))).collect();
    inside.iter().all(|&inner| match Access::of(inner) {
        Some(access) if access.volatile => false,
        Some(Access { stored: None, .. }) => true,
        None if ops::AnyAtomic::of(inner).is_none() => inner.region_count() > 0 || inner.is_effect_free(),
        _ => loaded.iter().all(|&address| no_alias(address, addresses.of(inner.operand(0)))),
    })
}

/// Moves to the start of `block` each global load whose address needs only arithmetic, with that arithmetic.
fn hoist_loads<'a>(block: Block<'a>) {
    let (ops, mut early) = (block.body(), FxHashSet::default());
    let mut movable = FxHashSet::default();
    for &op in &ops {
        let is_ready =
            |value: Value<'a>| value.def().is_none_or(|it| it.block() != Some(block) || movable.contains(&it));
        if op.region_count() == 0 && op.operands().into_iter().all(is_ready) {
            _ = if is_global_load(op) { early.insert(op) } else { op.is_pure() && movable.insert(op) };
        }
    }
    for op in ops.iter().rev() {
        if early.contains(op) {
            early.extend(op.operands().into_iter().filter_map(Value::def));
        }
    }
    if let Some(&first_late) = ops.iter().find(|op| !early.contains(op)) {
        ops.iter()
            .skip_while(|&&op| op != first_late)
            .filter(|op| early.contains(op))
            .for_each(|op| op.move_before(first_late));
    }
}
