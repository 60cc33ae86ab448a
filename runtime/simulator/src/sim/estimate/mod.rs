//! A model of the time that a launch takes on a GPU, from what the simulator executes.
//!
//! The simulator runs a block's warps one after another, and a GPU runs them side by side. So `trace` records each
//! warp's instructions and accesses up to the next barrier, and `replay` then interleaves the warps: it passes their
//! accesses through `cache`, and times each warp by what its instructions `cost`. `bounds` turns the totals into time.

mod bounds;
mod cache;
mod cost;
mod replay;
mod trace;

use std::collections::BTreeMap;
use std::num::NonZeroU32;
use std::time::Duration;

use kopt_target::{Gpu, WARP_SIZE};
use serde::ser::{Serialize, SerializeStruct, Serializer};

use super::program::{Mask, Program, Row};
use crate::{Launch, ptx};
use replay::Replay;
use trace::Trace;

/// The most instructions and sectors that are recorded before a replay, which bounds the memory of a long block.
const MAX_RECORDS: usize = 1 << 21;

/// A launch's time by a model of a GPU. It is not a measurement: docs/simulator.md says how far off it may be.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Estimate {
    /// The whole launch's time, `overhead` included.
    pub time: Duration,
    /// The largest of `bounds`.
    pub bound: Bound,
    /// The time under each bound alone, without `overhead`.
    pub bounds: BTreeMap<Bound, Duration>,
    /// The fixed cost of any launch.
    pub overhead: Duration,
    /// The GPU that is modelled.
    pub gpu: &'static str,
    /// How many of its multiprocessors the launch has.
    pub multiprocessors: u32,
}

/// What may limit a launch's speed.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, serde::Serialize)]
#[serde(rename_all = "lowercase")]
#[non_exhaustive]
pub enum Bound {
    /// The warp schedulers, or the busiest arithmetic pipe.
    Issue,
    /// Waiting for loads, results and barriers, with too little else in flight.
    Latency,
    /// The rate at which blocks start.
    Launch,
    /// Wavefronts through L1 and shared memory.
    L1,
    /// Sectors to and from L2.
    L2,
    /// Bytes to and from DRAM, which include those that the caches lose and fetch again.
    Dram,
    /// Atomics in global memory.
    Atomic,
}

impl Serialize for Estimate {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        let microseconds = |time: Duration| time.as_nanos() as f64 / 1e3;
        let bounds: BTreeMap<_, _> = self.bounds.iter().map(|(bound, &time)| (bound, microseconds(time))).collect();
        let mut fields = serializer.serialize_struct("Estimate", 6)?;
        fields.serialize_field("microseconds", &microseconds(self.time))?;
        fields.serialize_field("bound", &self.bound)?;
        fields.serialize_field("model", &format!("{}: modelled, not measured", self.gpu))?;
        fields.serialize_field("multiprocessors", &self.multiprocessors)?;
        fields.serialize_field("overhead_microseconds", &microseconds(self.overhead))?;
        fields.serialize_field("bounds", &bounds)?;
        fields.end()
    }
}

/// How a launch's blocks spread over the GPU.
#[derive(Clone, Copy)]
struct Occupancy {
    multiprocessors: u32,
    blocks: u64,
    /// The warps of a block.
    warps: u32,
    /// The blocks that the busiest multiprocessor runs.
    share: u64,
    /// How many of those it runs at once.
    resident: u64,
    /// The L1 that shared memory leaves for each of those.
    l1_bytes: u64,
}

impl Occupancy {
    fn new(gpu: &Gpu, entry: &ptx::Entry, launch: &Launch, multiprocessors: u32) -> Self {
        let blocks: u64 = launch.grid.map(u64::from).iter().product();
        let warps = launch.block.iter().product::<u32>().div_ceil(WARP_SIZE);
        let shared_bytes = entry.static_shared_bytes + u64::from(launch.shared_bytes);
        let share = blocks.div_ceil(multiprocessors.into());
        let resident = share.min(gpu.resident_blocks(warps, shared_bytes).into()).max(1);
        let l1_bytes =
            (gpu.capacity.l1_bytes / resident).saturating_sub(shared_bytes + gpu.capacity.reserved_shared_bytes);
        Self { multiprocessors, blocks, warps, share, resident, l1_bytes }
    }

    /// The blocks that run at once on all multiprocessors.
    fn wave(&self) -> u64 {
        self.blocks.min(self.resident * u64::from(self.multiprocessors))
    }
}

/// Is told what a launch executes, and gives its [`Estimate`].
pub(super) struct Estimator {
    /// By warp.
    traces: Vec<Trace>,
    /// The warp of the latest instruction.
    running: usize,
    records: usize,
    replay: Replay,
}

impl Estimator {
    /// Without a number of multiprocessors, the launch has the whole GPU.
    pub fn new(program: &Program, entry: &ptx::Entry, launch: &Launch, multiprocessors: Option<NonZeroU32>) -> Self {
        let gpu = &Gpu::H100;
        let multiprocessors = multiprocessors.map_or(gpu.multiprocessors, NonZeroU32::get);
        let occupancy = Occupancy::new(gpu, entry, launch, multiprocessors);
        let traces = (0..occupancy.warps).map(|_| Trace::default()).collect();
        Self { traces, running: 0, records: 0, replay: Replay::new(gpu, occupancy, program) }
    }

    /// A warp, or part of one, issues an instruction.
    pub fn instruction(&mut self, warp: usize, pc: usize) {
        if self.records >= MAX_RECORDS {
            self.flush();
        }
        self.running = warp;
        self.records += 1;
        self.traces[warp].instruction(pc);
    }

    /// The latest instruction accesses this many bytes at each lane's address.
    pub fn access(&mut self, bytes: usize, addresses: &Row, mask: Mask) {
        self.records += self.traces[self.running].access(self.replay.costs(), bytes, addresses, mask);
    }

    /// A barrier opens at which all the block's remaining warps wait.
    pub fn barrier(&mut self) {
        self.flush();
        self.replay.end_phase();
    }

    /// The block's last warp has exited.
    pub fn end_block(&mut self) {
        self.flush();
        self.replay.end_block();
    }

    pub fn finish(self) -> Estimate {
        self.replay.estimate()
    }

    fn flush(&mut self) {
        self.replay.run(&self.traces);
        self.traces.iter_mut().for_each(Trace::clear);
        self.records = 0;
    }
}
