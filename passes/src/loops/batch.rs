//! `spmd-batch-loads`: partly unrolls a loop that strides through global memory, so that more of its loads are in flight.
//!
//! LLVM and ptxas do that well for a loop along an array. One that strides by lanes, by a block or by the grid they
//! leave whole, so each iteration waits for its own loads.

use kopt_dialects::{
    Access, Block, Builder, Function, Kind, Loop, Op, PassContext, Result, Value, WARP_SIZE, names, ops,
};
use kopt_runtime::plan::time::GPU;
use rustc_hash::FxHashSet;

use super::{
    groups::{Grouping, can_unroll},
    strided::Strided,
};
use crate::{
    analysis::address::{Addresses, no_alias},
    cost,
};

/// The registers that loads in flight may take in an entry that must keep a multiprocessor full of warps.
const SPARE_REGISTERS: u64 = 16;

/// In such an entry. ptxas may unroll the new loop further.
const ITERATIONS: u64 = 4;

const MAX_ITERATIONS: u64 = 64;

/// The most operations that a batch may hold.
const MAX_OPS: usize = 1536;

/// On the loop after a deep batch: its average trip count.
pub(crate) const LEFT_OVER: &str = "kopt.left_over";

const MAX_STEP: u64 = 1 << 16;

/// A loop whose iterations can start their loads together.
struct Candidate<'a> {
    op: Op<'a>,
    /// What an iteration loads from global memory.
    loads: Vec<Access<'a>>,
    /// The cost of an iteration.
    cost: f64,
    /// Whether its loads may pass its stores. If not, a batch only shares the counter and the addresses.
    is_free: bool,
}

pub(crate) fn run<'a>(function: Function<'a>, cx: &PassContext<'a>) -> Result<()> {
    let addresses = cx.analysis::<Addresses>(function);
    let gains = |it: &Candidate<'a>| {
        // By the model of time, an iteration this long keeps a multiprocessor's warps busy for a load's latency.
        let hides_latency = f64::from(GPU.latency.dram) * GPU.pipes.issue / f64::from(GPU.capacity.warps);
        it.strides() && it.cost <= hides_latency && it.iterations(SPARE_REGISTERS) >= ITERATIONS
    };
    for candidate in candidates(function, &addresses).filter(gains).collect::<Vec<_>>() {
        candidate.batch(ITERATIONS)?;
    }
    Ok(())
}

/// Unrolls each loop until its loads take about `registers`. Returns whether there was one.
pub(crate) fn batch_deeply<'a>(function: Function<'a>, cx: &PassContext<'a>, registers: u64) -> Result<bool> {
    let addresses = cx.analysis::<Addresses>(function);
    let found: Vec<_> =
        candidates(function, &addresses).filter(|it| it.is_free && it.iterations(registers) > 1).collect();
    for candidate in &found {
        let (iterations, builder) = (candidate.iterations(registers), Builder::before(candidate.op));
        candidate.batch(iterations)?.set_attr(names::UNROLL, builder.number_attr(1));
        // A short loop has no whole deep batch, and must be no slower than in the general entry.
        if iterations > ITERATIONS {
            let rest = if candidate.strides() { candidate.batch(ITERATIONS)? } else { candidate.op };
            rest.remove_attr(names::UNROLL);
            rest.set_attr(
                LEFT_OVER,
                builder.number_attr(iterations / if candidate.strides() { 2 * ITERATIONS } else { 2 }),
            );
        }
    }
    Ok(!found.is_empty())
}

fn candidates<'a>(function: Function<'a>, addresses: &Addresses<'a>) -> impl Iterator<Item = Candidate<'a>> {
    let loops =
        function.0.walk().into_iter().filter(|&op| matches!(op.kind(), Kind::For | Kind::While) && can_unroll(op));
    loops.filter_map(|op| {
        let body = match Loop::of(op) {
            Some(counted) => {
                counted.step.constant().filter(|step| step.is_power_of_two() && *step <= MAX_STEP)?;
                ((32..=64).contains(&counted.index.scalar().bits()) && !cost::is_remainder_loop(op))
                    .then(|| counted.body.body())?
            }
            None => Strided::of(op).filter(|strided| !strided.is_remainder())?.body(),
        };
        let loads = body.iter().copied().filter(|&inner| is_global_load(inner)).filter_map(Access::of);
        let loads: Vec<_> = loads.filter(|load| op.defines_inside(load.address)).collect();
        let cost = op.blocks().into_iter().map(cost::of_block).sum();
        let is_free = loads_are_free(op, addresses);
        (!loads.is_empty() && (is_free || op.kind() == Kind::For)).then_some(Candidate { op, loads, cost, is_free })
    })
}

impl<'a> Candidate<'a> {
    /// Whether it is of the kind that LLVM and ptxas leave whole.
    fn strides(&self) -> bool {
        Loop::of(self.op).is_none_or(|counted| counted.step.constant() >= Some(WARP_SIZE.into()))
    }

    /// How many iterations' loads fit in `registers`. It is a power of two.
    fn iterations(&self, registers: u64) -> u64 {
        let words = self.loads.iter().map(|load| load.ty.bytes()).sum::<u64>().div_ceil(4);
        let is_counted = Loop::of(self.op).is_some_and(|counted| counted.upper.constant().is_some());
        let trips = if is_counted { cost::trip_count(self.op) as u64 } else { MAX_ITERATIONS };
        let most = (registers / words).min(trips).min(MAX_ITERATIONS).min((MAX_OPS / self.op.walk().len()) as u64);
        1 << most.max(1).ilog2()
    }

    /// Returns the loop over whole batches.
    fn batch(&self, iterations: u64) -> Result<Op<'a>> {
        let new = match (Strided::of(self.op), Loop::of(self.op).and_then(|counted| counted.step.constant())) {
            (Some(strided), _) => strided.batch(iterations)?,
            (_, step) => {
                let grouping =
                    Grouping { op: self.op, step: step.expect("it is a candidate"), iterations, is_exact: false };
                let new = grouping.build()?;
                grouping.finish(new);
                new
            }
        };
        if self.is_free {
            hoist_loads(*new.blocks().last().expect("a loop has a body"));
        }
        Ok(new)
    }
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
