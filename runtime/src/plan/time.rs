//! The model of time that the planner and the chooser share. It is a model, and never a measurement.
//!
//! The compiler gives each entry its [`Work`]: what one warp asks of each resource, as a function of the arguments.
//! A launch then takes the time of its busiest resource.

use std::ops::{Add, Div, Mul, Sub};

use kopt_target::{Gpu, WARP_SIZE};
use serde::{Deserialize, Serialize};

/// The GPU whose capacity and start-up costs stand for those of any.
pub const GPU: Gpu = Gpu::H100;

/// A [`Term`] counts in millionths, so that a plan has only integers.
pub const UNIT: f64 = 1e6;

/// The registers of one multiprocessor.
pub const REGISTER_FILE: u32 = 1 << 16;

/// Warps queue for a resource as it nears its limit. Where its time equals their latency, the launch takes this much
/// longer than either.
const DRAM_QUEUEING: f64 = 0.414;
const ISSUE_QUEUEING: f64 = 0.2;

/// The part of the time to issue instructions that overlaps nothing else.
const EXPOSED_ISSUE: f64 = 0.1;

/// What one warp of an entry does.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
#[non_exhaustive]
pub struct Work {
    /// About how many registers a thread takes.
    pub registers: u32,
    /// The static shared memory of a block.
    pub shared_bytes: u32,
    /// The parts of the work, which add up.
    pub terms: Vec<Term>,
}

/// Work that repeats as often as the product of `times`, divided by that of `over`.
///
/// Each figure is in millionths of a multiprocessor's cycle, or for `kept` of a byte.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
#[non_exhaustive]
pub struct Term {
    /// Integer parameters, by position.
    pub times: Vec<usize>,
    /// Sides of the entry's launch: 0 to 2 are the grid's, and 3 to 5 the block's.
    pub over: Vec<u8>,
    /// Issuing instructions, or the busiest arithmetic pipe.
    pub issue: u64,
    /// Passes through L1 and shared memory.
    pub l1: u64,
    /// Moving sectors to and from L2.
    pub l2: u64,
    /// Moving each byte to or from DRAM once. Only the general entry's counts, since it is the same for all.
    pub dram: u64,
    /// Updating memory atomically.
    pub atomic: u64,
    /// How long the warp takes when nothing else runs.
    pub latency: u64,
    /// The bytes that it will read again, and so wants in a cache.
    pub kept: u64,
    /// Reading those from DRAM again, if the resident warps' bytes overflow the caches.
    pub reread: u64,
}

/// A resource that may limit a launch.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Bound {
    /// Instruction issue, or an arithmetic pipe.
    Issue,
    /// The data path of L1 and shared memory.
    L1,
    /// L2's bandwidth.
    L2,
    /// Atomic updates.
    Atomic,
    /// The rate at which blocks start.
    Launch,
    /// Too few bytes in flight to hide their latency.
    Latency,
    /// DRAM's bandwidth.
    Dram,
}

impl Bound {
    /// Its name in `--stats` and in remarks.
    pub fn name(self) -> &'static str {
        ["issue", "l1", "l2", "atomic", "launch", "latency", "dram"][self as usize]
    }
}

/// The arithmetic of the model. The host code that kopt writes for MLIR evaluates it on values of its own.
pub trait Number: Copy + Add<Output = Self> + Sub<Output = Self> + Mul<Output = Self> + Div<Output = Self> {
    /// A constant of the same kind.
    fn constant(self, number: f64) -> Self;
    /// The smaller of two.
    fn smaller(self, other: Self) -> Self;
    /// The larger of two.
    fn larger(self, other: Self) -> Self;
    /// The whole part of a number that is not negative, and under 2^63.
    fn whole(self) -> Self;
}

impl Number for f64 {
    fn constant(self, number: f64) -> Self {
        number
    }

    fn smaller(self, other: Self) -> Self {
        self.min(other)
    }

    fn larger(self, other: Self) -> Self {
        self.max(other)
    }

    fn whole(self) -> Self {
        self.trunc()
    }
}

/// A launch, as the model sees it.
#[derive(Clone, Copy)]
pub struct Shape<'s, N> {
    /// The grid's three sides, and the block's.
    pub sides: [N; 6],
    /// Each parameter's value if it is an integer, and otherwise 0.
    pub parameters: &'s [N],
    /// The dynamic shared memory of a block.
    pub shared_bytes: N,
    /// The multiprocessors that share the launch. A fraction stands for a larger launch.
    pub multiprocessors: f64,
}

impl<N: Number> Shape<'_, N> {
    fn number(&self, number: f64) -> N {
        self.shared_bytes.constant(number)
    }

    fn threads(&self) -> N {
        self.sides[3] * self.sides[4] * self.sides[5]
    }

    /// One multiprocessor's blocks, on average.
    fn share(&self) -> N {
        self.sides[0] * self.sides[1] * self.sides[2] / self.number(self.multiprocessors)
    }

    /// The warps that one multiprocessor's threads would fill. Traffic follows these, however empty the real ones are.
    fn full_warps(&self) -> N {
        self.share() * self.threads() / self.number(WARP_SIZE.into())
    }
}

/// The cycles that a launch takes under each bound.
#[derive(Clone, Copy, Debug)]
pub struct Bounds<N>([N; 7]);

impl<N: Number> Bounds<N> {
    /// The cycles of the launch.
    pub fn cycles(&self) -> N {
        let [issue, others @ .., latency, dram] = self.0;
        let queued = |busy: N, weight: f64| {
            let (high, low) = (latency.larger(busy), latency.smaller(busy));
            high + high.constant(weight) * low * low / high
        };
        let slowest = queued(dram, DRAM_QUEUEING).larger(queued(issue, ISSUE_QUEUEING));
        others.into_iter().fold(slowest, N::larger) + issue.constant(EXPOSED_ISSUE) * issue
    }
}

impl Bounds<f64> {
    /// The cycles under one bound.
    pub fn of(&self, bound: Bound) -> f64 {
        self.0[bound as usize]
    }

    /// The bound that decides.
    pub fn largest(&self) -> Bound {
        use Bound::*;
        let busier = |one, other| if self.of(other) > self.of(one) { other } else { one };
        [Issue, L1, L2, Atomic, Launch, Latency, Dram].into_iter().fold(Issue, busier)
    }

    /// The time of the launch, with its fixed cost.
    pub fn microseconds(&self) -> f64 {
        GPU.startup.launch_microseconds + self.cycles() / GPU.megahertz
    }
}

impl Work {
    /// The work of an entry that takes these resources.
    pub fn new(registers: u32, shared_bytes: u32, terms: Vec<Term>) -> Self {
        Self { registers, shared_bytes, terms }
    }

    /// One figure, summed over the terms.
    fn total<N: Number>(&self, shape: &Shape<'_, N>, figure: fn(&Term) -> u64) -> N {
        let zero = shape.number(0.0);
        let each = self.terms.iter().filter(|term| figure(term) > 0).map(|term| {
            let times = term.times.iter().filter_map(|&index| Some(shape.parameters.get(index)?.larger(zero)));
            let over = term.over.iter().filter_map(|&side| shape.sides.get(usize::from(side)).copied());
            over.fold(times.fold(shape.number(figure(term) as f64 / UNIT), N::mul), N::div)
        });
        each.fold(zero, N::add)
    }

    /// For the general entry: the cycles that DRAM needs to move each byte of the launch once.
    pub fn floor<N: Number>(&self, shape: &Shape<'_, N>) -> N {
        shape.full_warps() * self.total(shape, |term| term.dram)
    }

    /// The bounds of a launch, where `floor` is the [`Self::floor`] of the launch that it stands for.
    pub fn bounds<N: Number>(&self, shape: &Shape<'_, N>, floor: N) -> Bounds<N> {
        let (number, total) = (|number: f64| shape.number(number), |figure| self.total(shape, figure));
        let (one, lanes, capacity) = (number(1.0), number(WARP_SIZE.into()), GPU.capacity);
        let warps = ((shape.threads() + lanes - one) / lanes).whole();
        // The multiprocessor with the most blocks finishes last.
        let blocks = (shape.share().smaller(number(1e18)) + number(1.0 - 1e-6)).whole().larger(one);

        let shared = shape.shared_bytes + number(f64::from(self.shared_bytes) + capacity.reserved_shared_bytes as f64);
        let max_warps = capacity.warps.min(REGISTER_FILE / WARP_SIZE / (8 * self.registers.div_ceil(8).clamp(1, 32)));
        let room = (number(max_warps.into()) / warps).smaller(number(capacity.shared_bytes as f64) / shared);
        let resident = room.whole().smaller(number(capacity.blocks.into())).smaller(blocks).larger(one);

        let cache = (number(capacity.l1_bytes as f64) - resident * shared).larger(number(GPU.memory.l2_bytes as f64));
        let footprint = resident * shape.threads() / lanes * total(|term| term.kept);
        // A cache that drops its oldest line keeps little of a cycle that fills it, since other data passes through too.
        let missed = (number(5.0) * (footprint / cache - number(0.9))).larger(number(0.0)).smaller(one);

        let idle = number(GPU.startup.block_idle.into()) + number(GPU.startup.warp_idle.into()) * warps;
        Bounds([
            blocks * warps * total(|term| term.issue),
            blocks * warps * total(|term| term.l1),
            shape.full_warps() * total(|term| term.l2),
            shape.full_warps() * total(|term| term.atomic),
            blocks * number(GPU.startup.block_interval.into()),
            blocks / resident * (idle + total(|term| term.latency)),
            floor + missed * shape.full_warps() * total(|term| term.reread),
        ])
    }
}
