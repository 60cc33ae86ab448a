//! Interleaves the traces of a block's warps, and times each warp as if it never queued for a resource.

use std::collections::VecDeque;

use kopt_target::{CACHE_LINE_BYTES, Gpu, SECTOR_BYTES};
use rustc_hash::FxHashMap;

use super::bounds::Totals;
use super::cache::Cache;
use super::cost::{self, Busy, Cost, Effect, Unit};
use super::trace::{Issued, Request, Trace};
use super::{Estimate, Occupancy};
use crate::sim::program::Program;

/// A cycle. It never goes back, even between blocks, so an old block's results are always ready.
type Cycle = u64;

/// ptxas schedules loads early, so an instruction starts as soon as its sources are ready, but not before the branch or
/// barrier ahead of it. The warp gets past the instruction only once it has started.
#[derive(Clone, Default)]
struct Timeline {
    /// When the warp has issued all its instructions so far.
    now: Cycle,
    /// When it passed its last branch or barrier.
    boundary: Cycle,
    /// When its last store to global memory started. A later load may alias it.
    stored: Cycle,
    /// When each register is ready.
    scoreboard: Vec<Cycle>,
    /// When all its asynchronous copies land.
    copied: Cycle,
    /// The same, at each commit that it has not waited for.
    groups: VecDeque<Cycle>,
}

#[derive(Clone, Copy)]
struct InL2 {
    /// The block that used it last.
    block: u64,
    is_dirty: bool,
}

/// The running block's L1, and the L2 of all.
struct Caches {
    /// With the cycle at which each sector arrives.
    l1: Cache<Cycle>,
    l2: Cache<InL2>,
    /// The atomic updates in each line.
    updates: FxHashMap<u64, u64>,
    block: u64,
    /// The blocks that run at once.
    wave: u64,
}

pub struct Replay {
    gpu: &'static Gpu,
    occupancy: Occupancy,
    costs: Vec<Cost>,
    /// By warp.
    timelines: Vec<Timeline>,
    caches: Caches,
    block_start: Cycle,
    /// A phase lasts from one barrier of the whole block to the next.
    phase_start: Cycle,
    /// The work of this phase so far.
    busy: Busy,
    totals: Totals,
}

impl Replay {
    pub fn new(gpu: &'static Gpu, occupancy: Occupancy, program: &Program) -> Self {
        let (costs, slots) = cost::costs(gpu, program);
        let timeline = Timeline { scoreboard: vec![0; slots], ..Timeline::default() };
        let caches = Caches {
            l1: Cache::new(occupancy.l1_bytes),
            l2: Cache::new(gpu.memory.l2_bytes * u64::from(occupancy.multiprocessors)),
            updates: FxHashMap::default(),
            block: 0,
            wave: occupancy.wave(),
        };
        let timelines = vec![timeline; occupancy.warps as usize];
        let (block_start, phase_start, busy, totals) = Default::default();
        Self { gpu, occupancy, costs, timelines, caches, block_start, phase_start, busy, totals }
    }

    pub fn costs(&self) -> &[Cost] {
        &self.costs
    }

    /// The warps take turns, each up to its next access of global memory.
    pub fn run(&mut self, traces: &[Trace]) {
        let mut warps: Vec<_> =
            traces.iter().enumerate().map(|(warp, it)| (warp, &it.instructions[..], &it.requests[..])).collect();
        while !warps.is_empty() {
            warps.retain_mut(|(warp, instructions, requests)| {
                while let Some(&issued) = instructions.split_off_first() {
                    let own = requests.split_off(..usize::from(issued.requests)).unwrap_or_default();
                    self.issue(*warp, issued, own);
                    if !own.is_empty() {
                        return true;
                    }
                }
                false
            });
        }
    }

    fn issue(&mut self, warp: usize, issued: Issued, requests: &[Request]) {
        let (cost, timeline) = (&self.costs[issued.pc as usize], &mut self.timelines[warp]);
        self.busy.iter_mut().zip(cost.busy).for_each(|(busy, more)| *busy += more);
        self.busy[Unit::L1 as usize] += f64::from(issued.wavefronts);

        let sources = cost.sources.iter().map(|&slot| timeline.scoreboard[slot as usize]);
        let mut start = sources.fold(timeline.boundary, Cycle::max);
        if !requests.is_empty() && cost.effect == (Effect::Load { is_invariant: false }) {
            start = start.max(timeline.stored);
        }
        let latency = if issued.wavefronts > 0 { self.gpu.latency.l1.into() } else { cost.latency };
        let arrivals = requests.iter().map(|&it| self.caches.serve(self.gpu, &mut self.totals, cost.effect, it, start));
        let ready = arrivals.fold(start + latency, Cycle::max);
        cost.results.iter().for_each(|&slot| timeline.scoreboard[slot as usize] = ready);
        // A `mov` makes no machine code, so it passes a pending load on without waiting for it.
        if cost.interval > 0 {
            timeline.now = timeline.now.max(start) + cost.interval;
        }
        match cost.effect {
            Effect::Store | Effect::Atomic { .. } if !requests.is_empty() => {
                timeline.stored = timeline.stored.max(start);
            }
            Effect::Boundary => timeline.wait_until(0),
            Effect::Barrier => timeline.wait_until(timeline.now + u64::from(self.gpu.latency.barrier)),
            Effect::StartCopy => timeline.copied = timeline.copied.max(ready),
            Effect::CommitCopies => timeline.groups.push_back(timeline.copied),
            Effect::WaitForGroups(left) => {
                let due = (timeline.groups.len() as u64).saturating_sub(left);
                let landed = timeline.groups.drain(..due as usize).max();
                timeline.wait_until(landed.unwrap_or_default());
            }
            Effect::WaitForCopies => {
                timeline.groups.clear();
                timeline.wait_until(timeline.copied);
            }
            _ => {}
        }
    }

    /// All warps wait for the last.
    pub fn end_phase(&mut self) {
        let end = self.timelines.iter().map(|timeline| timeline.now).max().unwrap_or_default();
        self.timelines.iter_mut().for_each(|timeline| timeline.wait_until(end));
        let cycles = end - std::mem::replace(&mut self.phase_start, end);
        self.totals.add_phase(&self.occupancy, cycles, std::mem::take(&mut self.busy));
    }

    pub fn end_block(&mut self) {
        self.end_phase();
        self.totals.add_block(self.phase_start - self.block_start);
        // The next block must not wait for a load that this one never used.
        let start = self.phase_start + u64::from(self.gpu.latency.dram);
        for timeline in &mut self.timelines {
            timeline.groups.clear();
            timeline.wait_until(start);
        }
        (self.block_start, self.phase_start) = (start, start);
        self.caches.l1.clear();
        self.caches.block += 1;
    }

    pub fn estimate(self) -> Estimate {
        self.totals.estimate(self.gpu, &self.occupancy)
    }
}

impl Timeline {
    /// Nothing later starts before this cycle, or before all that the warp has issued.
    fn wait_until(&mut self, cycle: Cycle) {
        self.now = self.now.max(cycle);
        self.boundary = self.now;
    }
}

impl Caches {
    /// Counts a request's traffic, and gives the cycle at which its answer arrives.
    fn serve(&mut self, gpu: &Gpu, totals: &mut Totals, effect: Effect, request: Request, start: Cycle) -> Cycle {
        let Request { sector, is_partial, repeats } = request;
        let writes = matches!(effect, Effect::Store | Effect::Atomic { .. });
        if !writes && let Some(&mut arrival) = self.l1.find(sector, |_| 1) {
            return arrival;
        }
        // Blocks are replayed one at a time, so between two uses by one block, the rest of its wave fills L2 unseen.
        let (block, wave) = (self.block, self.wave);
        let held = self.l2.find(sector, |state| if state.block == block { wave } else { 1 });
        let (hits, was_dirty) = (held.is_some(), held.as_ref().is_some_and(|state| state.is_dirty));
        let state = InL2 { block, is_dirty: was_dirty || writes };
        match held {
            Some(held) => *held = state,
            None => self.l2.fill(sector, state),
        }
        totals.l2_sectors += 1;
        totals.dram_sectors += u64::from(!hits && effect != Effect::Store) + u64::from(writes && !was_dirty);
        let arrival = start + u64::from(if hits { gpu.latency.l2 } else { gpu.latency.dram });
        match effect {
            Effect::Store => totals.partial_stores += u64::from(is_partial),
            Effect::Atomic { .. } => {
                let in_line = self.updates.entry(sector * SECTOR_BYTES / CACHE_LINE_BYTES).or_default();
                *in_line += u64::from(repeats);
                totals.atomic_updates += u64::from(repeats);
                totals.most_updates_in_a_line = totals.most_updates_in_a_line.max(*in_line);
            }
            _ => self.l1.fill(sector, arrival),
        }
        arrival
    }
}
