//! Asynchronous copies to shared memory.
//!
//! A GPU may write a copy's bytes at any time between `cp.async` and the wait for it. So the target holds garbage for
//! all of that time here: a missing wait shows, and so does a copy that starts while its target is still in use.

use std::collections::{BTreeMap, VecDeque};

use super::Schedule;
use super::execute::Machine;
use super::fault::Stop;
use super::mbarrier::Mbarrier;
use super::memory::{GARBAGE, Request, read};
use super::program::{Access, Address, Mask, Predicate, Register, Row, lanes};
use super::warp::Warp;
use crate::ptx::types::Space;

const MAX_COPY_BYTES: usize = 16;
const MBARRIER_BYTES: usize = 8;
/// The copies that a block may have in flight, which would fill shared memory many times. A thread that starts one more
/// lands all of its own.
const MAX_IN_FLIGHT: usize = 1 << 20;

/// An instruction that starts copies, or waits for them.
pub enum CopyOp {
    Start(AsyncCopy),
    /// `cp.async.commit_group`.
    Commit,
    /// `cp.async.wait_group`, which leaves this many of the latest groups in flight.
    WaitGroup(u64),
    /// `cp.async.wait_all`.
    WaitAll,
    /// `cp.async.mbarrier.arrive`: the barrier gets an arrival once the thread's copies so far have landed.
    Arrive {
        barrier: Address,
        /// Whether the phase first expects one more arrival, as it does without `.noinc`.
        increments: bool,
    },
    /// An access that tests or resets an `mbarrier`, and so waits for the copies that arrive on it.
    Observe(Box<Access>),
}

/// `cp.async`.
pub struct AsyncCopy {
    pub to: Address,
    pub from: Address,
    pub size: usize,
    pub source_size: SourceSize,
}

/// How many bytes a copy reads. It writes zeros after them.
#[derive(Clone, Copy)]
pub enum SourceSize {
    Bytes(Register),
    /// None where this holds, and all elsewhere.
    NoneIf(Predicate),
}

impl AsyncCopy {
    fn source_sizes(&self, rows: &[Row]) -> [usize; 32] {
        match self.source_size {
            SourceSize::Bytes(count) => rows[count].map(|count| self.size.min(count as u32 as usize)),
            SourceSize::NoneIf(predicate) => {
                let ignoring = predicate.lanes(rows);
                std::array::from_fn(|lane| if ignoring >> lane & 1 == 0 { self.size } else { 0 })
            }
        }
    }
}

struct InFlight {
    /// An address that has passed its checks.
    target: u64,
    bytes: [u8; MAX_COPY_BYTES],
    size: usize,
    /// How many copies and groups its thread had made before it.
    serial: u64,
    group: u64,
}

/// One thread's copies, from the oldest.
#[derive(Default)]
struct Queue {
    copies: VecDeque<InFlight>,
    started: u64,
    committed: u64,
}

/// What a thread's copies owe to one `mbarrier`.
#[derive(Default)]
struct Arrivals {
    count: u64,
    /// How many copies the thread had started at the last of them.
    started: u64,
}

/// A block's copies in flight. They outlive a thread that exits, since another may wait for them on an `mbarrier`.
#[derive(Default)]
pub struct Copies {
    /// By thread.
    queues: Vec<Queue>,
    /// By the barrier's address, and thread.
    arrivals: BTreeMap<(u64, usize), Arrivals>,
    in_flight: usize,
}

impl Copies {
    fn queue(&mut self, thread: usize) -> &mut Queue {
        if self.queues.len() <= thread {
            self.queues.resize_with(thread + 1, Queue::default);
        }
        &mut self.queues[thread]
    }

    /// Takes a thread's oldest copy, if it is due.
    fn take(&mut self, thread: usize, is_due: impl Fn(&InFlight) -> bool) -> Option<InFlight> {
        let copies = &mut self.queue(thread).copies;
        copies.front().filter(|copy| is_due(copy))?;
        let copy = copies.pop_front();
        self.in_flight -= 1;
        copy
    }
}

impl<'a> Machine<'a, '_> {
    /// Executes an instruction for some lanes.
    pub fn copy_op(&mut self, warp: &mut Warp<'a>, op: &CopyOp, mask: Mask) -> Result<(), Stop> {
        let first_thread = 32 * warp.index;
        let threads = lanes(mask).map(|lane| first_thread + lane);
        match *op {
            CopyOp::Start(ref copy) => self.start_copies(warp, copy, mask)?,
            CopyOp::Commit => threads.for_each(|thread| self.copies.queue(thread).committed += 1),
            CopyOp::WaitGroup(left) => threads.for_each(|thread| self.wait_for_groups(thread, left)),
            CopyOp::WaitAll => threads.for_each(|thread| {
                self.copies.queue(thread).committed += 1;
                self.wait_for_groups(thread, 0);
            }),
            CopyOp::Arrive { barrier, increments } => self.defer_arrivals(warp, barrier, increments, mask)?,
            CopyOp::Observe(ref access) => {
                let addresses = access.address.in_each_lane(&warp.rows);
                lanes(mask).for_each(|lane| self.wait_for_arrivals(addresses[lane]));
                self.access(warp, access, mask)?;
            }
        }
        Ok(())
    }

    fn start_copies(&mut self, warp: &mut Warp, copy: &AsyncCopy, mask: Mask) -> Result<(), Stop> {
        let (sources, targets) = (copy.from.in_each_lane(&warp.rows), copy.to.in_each_lane(&warp.rows));
        let (size, source_sizes) = (copy.size, copy.source_sizes(&warp.rows));
        if let Some(counter) = &mut self.counter {
            counter.access(size, false, &sources, mask);
            counter.access(size, false, &targets, mask);
        }
        for lane in lanes(mask) {
            let (stack, thread, filled) = (&mut warp.stacks[lane], 32 * warp.index + lane, source_sizes[lane]);
            let request =
                |address, count, space| Request { align: size, space, ..Request::bytes(lane, address, count) };
            let mut bytes = [0; MAX_COPY_BYTES];
            if filled > 0 {
                let load = request(sources[lane], filled, Space::Global);
                bytes[..filled].copy_from_slice(self.memory.locate(stack, load)?);
            }
            let store = Request { writes: true, ..request(targets[lane], size, Space::Shared) };
            self.memory.locate(stack, store)?.fill(GARBAGE);
            let Queue { copies, started, committed } = self.copies.queue(thread);
            copies.push_back(InFlight { target: targets[lane], bytes, size, serial: *started, group: *committed });
            *started += 1;
            self.copies.in_flight += 1;
            if self.copies.in_flight > MAX_IN_FLIGHT {
                self.land(thread, |_| true);
            }
        }
        Ok(())
    }

    fn defer_arrivals(&mut self, warp: &mut Warp, barrier: Address, increments: bool, mask: Mask) -> Result<(), Stop> {
        let addresses = barrier.in_each_lane(&warp.rows);
        for lane in lanes(mask) {
            let (address, thread) = (addresses[lane], 32 * warp.index + lane);
            let request = Request::bytes(lane, address, MBARRIER_BYTES);
            let request = Request { align: MBARRIER_BYTES, space: Space::Shared, writes: true, ..request };
            let bytes = self.memory.locate(&mut warp.stacks[lane], request)?;
            update(bytes, |state| Mbarrier { pending: state.pending + u64::from(increments), ..state });
            let started = self.copies.queue(thread).started;
            let arrivals = self.copies.arrivals.entry((address, thread)).or_default();
            *arrivals = Arrivals { count: arrivals.count + 1, started };
        }
        Ok(())
    }

    fn wait_for_groups(&mut self, thread: usize, left: u64) {
        let due = self.copies.queue(thread).committed.saturating_sub(left);
        self.land(thread, |copy| copy.group < due);
    }

    fn wait_for_arrivals(&mut self, barrier: u64) {
        while let Some((&key @ (_, thread), _)) =
            self.copies.arrivals.range((barrier, 0)..=(barrier, usize::MAX)).next()
            && let Some(Arrivals { count, started }) = self.copies.arrivals.remove(&key)
        {
            self.land(thread, |copy| copy.serial < started);
            let (region, span) = self.memory.checked_span(barrier, MBARRIER_BYTES);
            update(&mut region.bytes[span], |state| state.arrive(count));
        }
    }

    /// Writes the copies that are due. Like a store, each is hidden from the other lanes until the warp synchronises.
    fn land(&mut self, thread: usize, is_due: impl Fn(&InFlight) -> bool) {
        while let Some(InFlight { target, bytes, size, .. }) = self.copies.take(thread, &is_due) {
            let (region, span) = self.memory.checked_span(target, size);
            if self.options.schedule == Schedule::Apart {
                self.epoch.note_store(region, thread % 32, span.clone());
            }
            region.bytes[span].copy_from_slice(&bytes[..size]);
        }
    }
}

fn update(barrier: &mut [u8], change: impl Fn(Mbarrier) -> Mbarrier) {
    barrier.copy_from_slice(&change(Mbarrier::unpack(read(barrier))).pack().to_le_bytes());
}
