//! Adds up what a warp does, for the model of time.
//!
//! A warp issues in order, but waits for a load only where it needs the value. So the latency of straight-line code is
//! that of its longest chain of dependent loads.

use indexmap::IndexMap;
use kopt_dialects::{Access, Block, Function, Kind, Loop, Op, Value, WARP_SIZE, names, padded_size};
use kopt_runtime::plan::time::{GPU, Term, UNIT, Work};
use rustc_hash::FxHashMap;

use super::{pressure, traffic::Traffic, trips::Count};
use crate::{
    analysis::address::Footprint,
    cost::{self, is_global_access},
    plan::shared,
};

/// With the instruction that forms its address.
const ACCESS_INSTRUCTIONS: f64 = 1.5;

/// ptxas unrolls a simple loop until about this many words are in flight, and at most [`MAX_OVERLAP`] times.
const WORDS_IN_FLIGHT: f64 = 16.0;
const MAX_OVERLAP: f64 = 8.0;

/// `spmd-batch-loads` unrolls a loop with any other stride so often.
const STRIDED_OVERLAP: f64 = 4.0;

/// Only so many of the latest stores are tested for keeping a load back.
const MAX_STORES: usize = 16;

pub(super) fn of<'a>(function: Function<'a>, traffic: Traffic<'a, '_>) -> Work {
    let mut tally = Tally { traffic, terms: IndexMap::new(), ready: FxHashMap::default() };
    tally.region(function.body(), &Count::number(1.0), 1.0);
    tally.instructions(&Count::number(1.0), cost::THREAD);
    let shared_bytes = padded_size(&shared::arrays(function)).min(u32::MAX.into()) as u32;
    Work::new(pressure::once_scheduled(function).min(255) as u32, shared_bytes, tally.terms.into_values().collect())
}

struct Tally<'a, 't> {
    traffic: Traffic<'a, 't>,
    terms: IndexMap<(Vec<usize>, Vec<u8>), Term>,
    /// When each value arrives, in cycles from the start of its loop's iteration or of the entry.
    ready: FxHashMap<Value<'a>, f64>,
}

/// The state of one iteration, or of the entry outside its loops.
#[derive(Default)]
struct Schedule<'a> {
    /// Nothing later starts before this.
    now: f64,
    /// When all that has started is done.
    end: f64,
    /// What has been stored, and when.
    stores: Vec<(Footprint<'a>, f64)>,
    /// Whether a load has had to wait for a store.
    is_serial: bool,
    loaded_words: f64,
}

impl<'a> Tally<'a, '_> {
    fn add(&mut self, count: &Count, figure: fn(&mut Term) -> &mut u64, amount: f64) {
        let (over, factor) = count.divisors();
        if amount * factor * UNIT >= 1.0 {
            let term = self.terms.entry((count.parameters.clone(), over.clone())).or_default();
            (term.times, term.over) = (count.parameters.clone(), over);
            *figure(term) = ((*figure(term) as f64 + amount * factor * UNIT) as u64).min(i64::MAX as u64);
        }
    }

    fn instructions(&mut self, count: &Count, instructions: f64) {
        self.add(count, |term| &mut term.issue, instructions / GPU.pipes.issue);
        self.add(count, |term| &mut term.latency, instructions * f64::from(GPU.latency.issue));
    }

    /// Adds a loop's body or the entry's, of which up to `overlap` executions may wait together.
    fn region(&mut self, block: Block<'a>, count: &Count, overlap: f64) {
        let mut schedule = Schedule::default();
        self.block(block, count, &mut schedule);
        let room = if schedule.is_serial { 1.0 } else { WORDS_IN_FLIGHT / schedule.loaded_words };
        self.add(count, |term| &mut term.latency, schedule.end / room.clamp(1.0, overlap));
    }

    fn block(&mut self, block: Block<'a>, count: &Count, schedule: &mut Schedule<'a>) {
        let (demands, mut instructions) = (self.traffic.demands(block), 0.0);
        for op in block.body() {
            let arrivals = op.operands().into_iter().filter_map(|operand| self.arrival(operand, block));
            let mut time = arrivals.fold(schedule.now, f64::max);
            if let Some(access) = Access::of(op) {
                time = self.order(access, time, schedule);
            }
            if let Some(demand) = demands.get(&op) {
                self.add(count, |term| &mut term.l1, demand.l1);
                self.add(count, |term| &mut term.l2, demand.l2);
                self.add(count, |term| &mut term.dram, demand.dram);
                self.add(&Count::number(1.0), |term| &mut term.dram, demand.dram_once);
                self.add(count, |term| &mut term.atomic, demand.atomic);
                self.add(count, |term| &mut term.kept, demand.kept);
                self.add(count, |term| &mut term.reread, demand.reread);
                self.add(&Count::number(1.0), |term| &mut term.kept, demand.unfinished);
                time += if op.results().iter().any(|result| result.is_used()) { demand.latency } else { 0.0 };
                instructions += ACCESS_INSTRUCTIONS;
            } else if !self.traffic.is_absorbed(op) {
                instructions += cost::of_op(op);
            }
            if op.kind() == Kind::Barrier {
                time = schedule.end.max(time) + f64::from(if op.is_block_barrier() { GPU.latency.barrier } else { 0 });
                schedule.now = time;
            } else if op.region_count() > 0 {
                time = self.nested(op, count, time, schedule);
            } else if op.kind().is_convergent() && !matches!(op.kind(), Kind::Mma | Kind::Ldmatrix) {
                self.add(count, |term| &mut term.l1, 1.0);
            }
            schedule.end = schedule.end.max(time);
            self.ready.extend(op.results().into_iter().map(|result| (result, time)));
        }
        self.instructions(count, instructions);
    }

    /// When a value arrives, unless that was before the iteration that `block` belongs to.
    fn arrival(&self, value: Value<'a>, block: Block<'a>) -> Option<f64> {
        let time = self.ready.get(&value).copied().filter(|&time| time > 0.0)?;
        let around = block.parent()?.ancestors().find(|op| matches!(op.kind(), Kind::For | Kind::While));
        around.is_none_or(|op| op.defines_inside(value)).then_some(time)
    }

    /// When an access can start, given the stores before it.
    fn order(&self, access: Access<'a>, time: f64, schedule: &mut Schedule<'a>) -> f64 {
        let footprint = self.traffic.addresses.footprint(&access);
        let recent = schedule.stores.iter().rev().take(MAX_STORES);
        let stored = recent.filter(|(store, _)| store.conflicts(&footprint)).map(|store| store.1).fold(time, f64::max);
        if footprint.writes {
            // The next iteration's loads would follow this store.
            schedule.is_serial |= is_global_access(access.op) && !footprint.address.root.is_restrict();
            schedule.stores.push((footprint, time));
        } else if is_global_access(access.op) {
            schedule.loaded_words += access.ty.bytes().div_ceil(4) as f64;
        }
        stored
    }

    /// Adds a branch or loop that starts at `time`, and returns when its results arrive.
    fn nested(&mut self, op: Op<'a>, count: &Count, time: f64, schedule: &mut Schedule<'a>) -> f64 {
        if op.kind() != Kind::If {
            let count = count.times(&Count::of_loop(op));
            let is_plain = |inner: &Op<'a>| !matches!(inner.kind(), Kind::For | Kind::While | Kind::Barrier);
            let counts_evenly =
                Loop::of(op).is_some_and(|counted| counted.step.constant().is_some_and(|step| step < WARP_SIZE.into()));
            let will_unroll = op.attr(names::UNROLL).is_none() && op.walk().iter().all(is_plain);
            let overlap = if counts_evenly { MAX_OVERLAP } else { STRIDED_OVERLAP };
            self.instructions(&count, cost::BACK_EDGE);
            for inner in op.blocks() {
                self.region(inner, &count, if will_unroll { overlap } else { 1.0 });
            }
            schedule.now = time;
            return time;
        }
        let (before, mut done) = (schedule.now, time);
        for (arm, inner) in op.blocks().into_iter().enumerate() {
            schedule.now = time;
            self.block(inner, &count.times(&Count::of_arm(op, arm)), schedule);
            done =
                inner.terminator().operands().into_iter().filter_map(|it| self.arrival(it, inner)).fold(done, f64::max);
        }
        // A branch that only loads is predicated, so what follows need not wait for it.
        schedule.now = if op.walk().iter().any(|&inner| has_effect(inner)) { schedule.end } else { before };
        done
    }
}

fn has_effect(op: Op<'_>) -> bool {
    Access::of(op).map_or(op.region_count() == 0 && !op.is_effect_free(), |access| access.stored.is_some())
}
