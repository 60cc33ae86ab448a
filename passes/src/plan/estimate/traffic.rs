//! What a warp's accesses ask of L1, L2 and DRAM, from the strides of their addresses.
//!
//! Data is *streamed* if each block has its own: it comes from DRAM. Data that blocks share comes from L2, and a table
//! that all of them read stays in L1. A stride that depends on a parameter is taken to be a large power of two.

use indexmap::IndexMap;
use kopt_dialects::{
    Access, Axis, Block, Function, Kind, Loop, Op, Space, Value, WARP_SIZE, ops,
    target::{CACHE_LINE_BYTES, SECTOR_BYTES},
};
use kopt_runtime::plan::time::GPU;
use rustc_hash::FxHashMap;

use super::{Merged, STAGED, staging};
use crate::analysis::{
    address::{Addresses, Root},
    axes::{Axes, Ids},
    strides::{SCATTERED, Strides},
};
use crate::{
    cost,
    loops::{batch::LEFT_OVER, strided::Strided},
};

/// The passes that random words take through the 32 banks of shared memory.
const RANDOM_CONFLICTS: f64 = 3.5;

const SECTOR: f64 = SECTOR_BYTES as f64;

/// The cycles and bytes of one execution by a warp.
#[derive(Clone, Copy, Default)]
pub(super) struct Demand {
    pub l1: f64,
    pub l2: f64,
    pub dram: f64,
    /// The same for a window that slides over what the thread's neighbours load, so that only one execution counts.
    pub dram_once: f64,
    pub atomic: f64,
    /// How long its result takes to arrive.
    pub latency: f64,
    /// Bytes that an earlier loop has read, and that must have stayed in a cache.
    pub kept: f64,
    /// Bytes of sectors that only later iterations finish, and that must stay in a cache until then.
    pub unfinished: f64,
    pub reread: f64,
}

pub(super) struct Traffic<'a, 't> {
    pub addresses: &'t Addresses<'a>,
    merged: &'t Merged<'a>,
    strides: [Strides<'a>; 2],
    axes: Axes<'a>,
    /// The ids that the entry reads.
    ids: Ids,
    block: [u32; 3],
    /// For each buffer that is streamed in or out, the loop in which that was first seen.
    streams: FxHashMap<(Root<'a>, bool), Option<Op<'a>>>,
    /// For each buffer that is read again, the first loop to do so.
    kept: FxHashMap<Root<'a>, Option<Op<'a>>>,
}

/// A load, a store or an atomic, once its neighbours have merged into it.
#[derive(Clone, Copy)]
struct Request<'a> {
    op: Op<'a>,
    address: Value<'a>,
    bytes: u64,
    writes: bool,
}

impl<'a, 't> Traffic<'a, 't> {
    pub fn new(
        function: Function<'a>,
        addresses: &'t Addresses<'a>,
        along_x: Strides<'a>,
        merged: &'t Merged<'a>,
        block: [u32; 3],
    ) -> Self {
        let (strides, axes) = ([along_x, Strides::new(function, Axis::Y)], Axes::new(function));
        Self {
            addresses,
            merged,
            strides,
            axes,
            ids: Ids::read_in(function),
            block,
            streams: FxHashMap::default(),
            kept: FxHashMap::default(),
        }
    }

    /// Whether another access does this one's work.
    pub fn is_absorbed(&self, op: Op<'a>) -> bool {
        self.merged.get(&op) == Some(&0)
    }

    /// The demand of each access directly in `block`.
    pub fn demands(&mut self, block: Block<'a>) -> FxHashMap<Op<'a>, Demand> {
        let (mut demands, mut families) = (FxHashMap::default(), IndexMap::<_, Vec<_>>::new());
        demands.extend(
            block.ops().into_iter().filter_map(|op| Some((op, staging::demand(op, self.merged.get(&op).copied())?))),
        );
        for request in block.ops().into_iter().filter(|op| op.attr(STAGED).is_none()).filter_map(|op| self.request(op))
        {
            let address = self.addresses.of(request.address);
            let demand = match address.space {
                Space::Shared => self.shared(request),
                Space::Private | Space::Constant => {
                    Demand { l1: 1.0, latency: GPU.latency.l1.into(), ..Demand::default() }
                }
                _ if Access::of(request.op).is_none() => self.atomic(request),
                _ => {
                    families.entry((address.family(), request.writes)).or_default().push(request);
                    continue;
                }
            };
            demands.insert(request.op, demand);
        }
        for family in families.into_values() {
            let whole = self.family(&family);
            for (number, &request) in family.iter().enumerate() {
                let own = if number == 0 { whole } else { Demand { latency: whole.latency, ..Demand::default() } };
                let lanes = self.lanes(request.address);
                let passes = passes(&lanes, request.bytes.max(8)).max(pieces(&lanes, CACHE_LINE_BYTES) / 4.0);
                demands.insert(request.op, Demand { l1: passes.max(2.0).max(request.bytes as f64 / 4.0), ..own });
            }
        }
        demands
    }

    fn request(&self, op: Op<'a>) -> Option<Request<'a>> {
        let (address, bytes, writes) = match Access::of(op) {
            Some(access) => (access.address, access.ty.bytes(), access.stored.is_some()),
            None => (ops::AnyAtomic::of(op)?.address(), op.nth_result(0).ty().bytes(), true),
        };
        let bytes = self.merged.get(&op).copied().unwrap_or(bytes);
        (bytes > 0).then_some(Request { op, address, bytes, writes })
    }

    /// The distinct addresses of a warp, from its first lane's.
    fn lanes(&self, address: Value<'a>) -> Vec<u64> {
        let [x, y] = [(0, 1 << 16), (1, 1 << 22)].map(|(axis, row)| match self.strides[axis].of(address).abs() {
            stride if stride >= SCATTERED / 2.0 => f64::from(row),
            stride => stride,
        });
        let width = if self.block[1] > 1 { self.block[0].clamp(1, WARP_SIZE) } else { WARP_SIZE };
        let mut lanes: Vec<_> =
            (0..WARP_SIZE).map(|lane| (f64::from(lane % width) * x + f64::from(lane / width) * y) as u64).collect();
        lanes.sort_unstable();
        lanes.dedup();
        lanes
    }

    fn shared(&self, request: Request<'a>) -> Demand {
        let l1 = match self.strides[0].of(request.address).abs() >= SCATTERED / 2.0 {
            true => RANDOM_CONFLICTS,
            false => passes(&self.lanes(request.address), request.bytes.max(4)),
        };
        // A wide access serves a part of the warp in each pass, twice as much if neighbouring lanes share an address.
        let lane_bytes = if self.strides[0].of(request.address) == 0.0 { 8.0 } else { 4.0 };
        Demand { l1: l1.max(request.bytes as f64 / lane_bytes), latency: GPU.latency.l1.into(), ..Demand::default() }
    }

    fn atomic(&self, request: Request<'a>) -> Demand {
        let sectors = pieces(&self.lanes(request.address), SECTOR_BYTES);
        // Every multiprocessor queues for an address that does not depend on the ids.
        let is_contended = self.axes.of(request.address) == Ids::default();
        let atomic = if is_contended { GPU.multiprocessors.into() } else { sectors * GPU.memory.update_cycles };
        Demand { l1: 2.0, atomic, latency: GPU.latency.l2.into(), ..Demand::default() }
    }

    /// What accesses whose addresses differ by constants ask of L2 and DRAM together.
    fn family(&mut self, family: &[Request<'a>]) -> Demand {
        let (first, memory) = (family[0], GPU.memory);
        let (address, ids) = (self.addresses.of(first.address), self.axes.of(first.address));
        let (lanes, enclosing) =
            (self.lanes(first.address), first.op.enclosing().find(|op| matches!(op.kind(), Kind::For | Kind::While)));
        let start = |request: &Request<'a>| {
            self.addresses.of(request.address).offset.constant.wrapping_sub(address.offset.constant) as i64
        };
        let mut spans: Vec<_> = (family.iter().map(|request| (start(request), request.bytes as i64)))
            .flat_map(|(start, bytes)| lanes.iter().map(move |&lane| (start.saturating_add(lane as i64), bytes)))
            .collect();
        spans.sort_unstable();
        let (mut useful, touched) = (covered(&spans, 1), covered(&spans, SECTOR_BYTES as i64));

        let mut demand = Demand::default();
        let step = enclosing.and_then(|op| self.step(first.address, op)).filter(|&step| step < SECTOR);
        // Threads that start within a sector of each other go over the same bytes.
        let stride = self.strides[0].of(first.address).abs();
        let slides = !first.writes && step.is_some() && (1.0..=SECTOR).contains(&stride);
        useful = step.map_or(useful, |step| useful.min(step * lanes.len() as f64));
        let moved = if step.is_some() && !first.writes { useful } else { touched };
        if touched > 2.0 * moved {
            (demand.unfinished, demand.reread) = (touched, (touched - moved) / memory.dram_bytes_per_cycle);
        }
        let (is_streamed, is_table) = (ids.separates(self.ids), ids.blocks == 0 && self.ids.blocks != 0);
        demand.latency = f64::from(if is_table { GPU.latency.l1 } else { GPU.latency.l2 });
        if first.writes {
            let each = family.iter().map(|_| pieces(&lanes, SECTOR_BYTES) * SECTOR).sum::<f64>();
            let partial = if touched > 2.0 * useful { touched / SECTOR * memory.update_cycles } else { 0.0 };
            demand.l2 = (each / memory.l2_bytes_per_cycle).max(partial);
        } else if !is_table {
            demand.l2 = moved / self.sharers(ids) / memory.l2_bytes_per_cycle;
        }
        if slides {
            (demand.l2, demand.unfinished, demand.reread) = (0.0, 0.0, 0.0);
        }
        if is_streamed && enclosing.is_none_or(|op| op.defines_inside(first.address)) {
            let (cycles, key) = (useful / memory.dram_bytes_per_cycle, (address.root, first.writes));
            match self.streams.get(&key) {
                Some(&earlier)
                    if earlier != enclosing
                        && earlier.and(enclosing).is_some()
                        && !first.writes
                        && !enclosing.is_some_and(is_remainder) =>
                {
                    // A third pass needs no more room than the second.
                    let kept =
                        if *self.kept.entry(address.root).or_insert(enclosing) == enclosing { useful } else { 0.0 };
                    (demand.kept, demand.reread) = (kept, demand.reread + cycles);
                    (demand.l2, demand.latency) = (0.0, GPU.latency.l1.into());
                }
                // A stencil's other rows are its neighbours' own.
                Some(_) if !first.writes && ids.threads & 0b10 != 0 && self.block[1] > 1 => {
                    (demand.l2, demand.latency) = (demand.l2 / f64::from(self.block[1]), GPU.latency.dram.into());
                }
                Some(_) => demand.latency = GPU.latency.dram.into(),
                None if slides => {
                    demand = Demand { dram_once: cycles, latency: GPU.latency.l1.into(), ..Demand::default() }
                }
                // What the block has just written is in L2.
                None if self.streams.contains_key(&(address.root, true)) => {}
                None => (demand.dram, demand.latency) = (cycles, GPU.latency.dram.into()),
            }
            self.streams.entry(key).or_insert(enclosing);
        }
        demand
    }

    /// How far an address moves in an iteration, if that is a constant other than zero.
    fn step(&self, address: Value<'a>, op: Op<'a>) -> Option<f64> {
        let counted = Loop::of(op)?;
        let &[(index, 1)] = self.addresses.form(counted.index).terms else { return None };
        let &(_, coefficient) = self.addresses.of(address).offset.terms.iter().find(|term| term.0 == index)?;
        Some((coefficient as i64 as f64 * counted.step.signed_constant()? as f64).abs())
    }

    /// How many warps of a block read the same bytes.
    fn sharers(&self, ids: Ids) -> f64 {
        let [x, y, z] = self.block.map(f64::from);
        let rows_in_a_warp = (f64::from(WARP_SIZE) / x).max(1.0);
        let warps = [x / f64::from(WARP_SIZE), y / rows_in_a_warp, z].into_iter().enumerate();
        warps.filter(|(axis, _)| ids.threads >> axis & 1 == 0).map(|(_, count)| count.max(1.0)).product()
    }
}

/// Whether a loop goes on from where another stopped.
fn is_remainder(op: Op<'_>) -> bool {
    let is_rest =
        Loop::of(op).is_some() && cost::is_remainder_loop(op) || Strided::of(op).is_some_and(|it| it.is_remainder());
    is_rest || op.attr(LEFT_OVER).is_some()
}

/// The bytes of the aligned units that sorted spans touch. Each span is a start and a length.
fn covered(spans: &[(i64, i64)], unit: i64) -> f64 {
    let (mut units, mut end) = (0, i64::MIN);
    for &(start, length) in spans {
        let last = start.saturating_add(length - 1).div_euclid(unit);
        units += (last - start.div_euclid(unit).max(end) + 1).max(0);
        end = end.max(last.saturating_add(1));
    }
    units as f64 * unit as f64
}

/// How many aligned pieces of this size sorted addresses lie in.
fn pieces(lanes: &[u64], bytes: u64) -> f64 {
    lanes.chunk_by(|one, other| one / bytes == other / bytes).count() as f64
}

/// The passes through the banks, which hold 128 bytes side by side, for sorted accesses of this width.
fn passes(lanes: &[u64], width: u64) -> f64 {
    let (width, mut banks) = (width.min(CACHE_LINE_BYTES), [0_u8; WARP_SIZE as usize]);
    for same in lanes.chunk_by(|one, other| one / width == other / width) {
        banks[(same[0] / width % (CACHE_LINE_BYTES / width)) as usize] += 1;
    }
    banks.into_iter().max().map_or(0.0, f64::from)
}
