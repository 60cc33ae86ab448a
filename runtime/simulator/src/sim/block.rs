//! Runs the blocks of a grid in order, the warps of a block in turn, and their barriers.

use super::copies::Copies;
use super::execute::Machine;
use super::fault::{Fault, FaultKind, Stop};
use super::program::{self, Action, Mask, Row, Tally, assign, first, lanes};
use super::warp::{Group, Wait, Warp};

/// A set of a block's warps.
type Warps = u32;
/// A stop, and its warp.
type Stopped = (usize, Stop);

/// The most that the registers of a block's warps may take together.
const MAX_REGISTER_BYTES: usize = 768 << 20;

#[derive(Clone, Copy, Default)]
struct Barrier {
    waiting: Warps,
    /// Warps that have arrived, whether or not they wait.
    arrivals: u32,
    /// The threads that it expects, if not all.
    threads: Option<u32>,
    /// The aligned barrier instruction at which the first warp arrived.
    instruction: Option<usize>,
    /// The first instruction with a source location at which a warp arrived.
    placed: Option<usize>,
}

#[derive(Default)]
struct Block<'m> {
    /// A warp has registers only from its start to its exit, so a kernel with no barrier needs one set.
    resident: Vec<Option<Box<Warp<'m>>>>,
    #[expect(clippy::vec_box, reason = "warps move to and from `resident`")]
    spare: Vec<Box<Warp<'m>>>,
    register_bytes: usize,
    unfinished: Warps,
    barriers: [Barrier; 16],
}

/// The position along each axis of the nth of some threads or blocks.
pub fn coordinates(n: u64, sides: [u32; 3]) -> [u32; 3] {
    let [x, y, _] = sides.map(u64::from);
    [n % x, n / x % y, n / x / y].map(|coordinate| coordinate as u32)
}

impl<'a> Machine<'a, '_> {
    pub fn run_grid(&mut self) -> Result<(), Fault> {
        let blocks = self.launch.grid.map(u64::from).iter().product();
        let mut block = Block::default();
        block.resident.resize_with(self.threads().div_ceil(32), || None);
        for index in 0..blocks {
            self.block = coordinates(index, self.launch.grid);
            self.last_step = self.steps.saturating_add(self.options.step_limit);
            self.memory.reset_shared();
            self.copies = Copies::default();
            self.run_block(&mut block).map_err(|(warp, stop)| {
                let thread = Some(coordinates((32 * warp + stop.lane) as u64, self.launch.block));
                let fault = Fault { block: Some(self.block), thread, ..Fault::new(stop.kind, stop.message) };
                fault.at(self.program.module, stop.pc.and_then(|pc| self.program.ops[pc].source))
            })?;
            if let Some(estimator) = self.estimator() {
                estimator.end_block();
            }
            if let Some(progress) = &mut self.options.progress {
                progress(index + 1, blocks);
            }
        }
        Ok(())
    }

    /// The threads of a block.
    pub fn threads(&self) -> usize {
        self.launch.block.iter().product::<u32>() as usize
    }

    fn run_block(&mut self, block: &mut Block<'a>) -> Result<(), Stopped> {
        block.unfinished = Warps::MAX >> (32 - block.resident.len());
        block.barriers = Default::default();
        while block.unfinished != 0 {
            let before = self.steps;
            for index in lanes(block.unfinished) {
                self.give_turn(block, index).map_err(|stop| (index, self.with_waiters(block, stop)))?;
            }
            if self.steps == before {
                return Err(self.deadlock(block));
            }
        }
        Ok(())
    }

    fn give_turn(&mut self, block: &mut Block<'a>, index: usize) -> Result<(), Stop> {
        if block.resident[index].is_none() && block.spare.is_empty() {
            block.register_bytes += self.program.rows * size_of::<Row>();
            if block.register_bytes > MAX_REGISTER_BYTES {
                let (rows, most) = (self.program.rows, MAX_REGISTER_BYTES >> 20);
                let message = format!("with {rows} registers a thread, a block needs over {most} MB to be simulated");
                return Err(Stop::new(FaultKind::Unsupported, 0, message));
            }
        }
        let warp = match &mut block.resident[index] {
            Some(warp) if warp.has_ready() => warp,
            Some(_) => return Ok(()),
            vacant => {
                let new = || Warp::new(self.program, self.options.schedule).into();
                let warp = vacant.insert(block.spare.pop().unwrap_or_else(new));
                self.start(warp, index)?;
                warp
            }
        };
        self.run_warp(warp)?;
        if warp.alive == 0 {
            block.unfinished &= !(1 << index);
            block.spare.extend(block.resident[index].take());
        } else if let Wait::Barrier(id) = warp.groups[0].wait
            && warp.groups.iter().all(|group| group.wait == Wait::Barrier(id))
        {
            self.arrive(warp, &mut block.barriers[id], id)?;
        }
        for id in 0..block.barriers.len() {
            if block.is_complete(id) {
                if let Some(estimator) = self.estimator().filter(|_| block.barriers[id].waiting == block.unfinished) {
                    estimator.barrier();
                }
                self.open(block, id);
            }
        }
        Ok(())
    }

    fn start(&self, warp: &mut Warp<'a>, index: usize) -> Result<(), Stop> {
        warp.index = index;
        warp.alive = Mask::MAX >> (32 * (index + 1)).saturating_sub(self.threads());
        self.program.thread_ids.iter().for_each(|(register, rows)| warp.rows[*register] = rows[index]);
        self.program.block_ids.iter().for_each(|&(register, axis)| warp.rows[register] = [self.block[axis].into(); 32]);
        for lane in lanes(warp.alive) {
            warp.stacks[lane].saved.clear();
            warp.stacks[lane].truncate(0);
            warp.push_frame(&self.program.functions[0], lane)?;
        }
        warp.park(Group::new(warp.alive));
        Ok(())
    }

    fn barrier_at(&self, pc: usize) -> &'a program::Barrier {
        match &self.program.ops[pc].action {
            Action::Barrier(barrier) => barrier,
            _ => unreachable!("lanes wait for a barrier at its instruction"),
        }
    }

    /// Counts a warp whose lanes all wait at one barrier.
    fn arrive(&self, warp: &mut Warp, barrier: &mut Barrier, id: usize) -> Result<(), Stop> {
        let mut leaving = 0;
        for group in &warp.groups {
            let (instruction, lane) = (self.barrier_at(group.pc), first(group.mask));
            let stop = |message| Err(Stop::new(FaultKind::Barrier, lane, message).at(group.pc));
            let threads = instruction.threads.map(|threads| warp.rows[threads][lane] as u32);
            if let Some(threads) = threads.filter(|&threads| threads == 0 || threads % 32 != 0) {
                return stop(format!("barrier {id} expects {threads} threads, which is no multiple of a warp"));
            }
            if barrier.arrivals > 0 && barrier.threads != threads {
                return stop(format!("threads disagree on how many of them barrier {id} expects"));
            }
            barrier.threads = threads;
            if instruction.aligned && threads.is_none() {
                let other = *barrier.instruction.get_or_insert(group.pc);
                if other != group.pc {
                    let line = self.program.line(other);
                    return stop(format!("divergent barrier: other threads of the block wait at PTX line {line}"));
                }
            }
            if self.options.barriers_by_source && threads.is_none() {
                self.check_source(barrier, group)?;
            }
            leaving |= if instruction.waits { 0 } else { group.mask };
        }
        barrier.arrivals += 1;
        barrier.waiting |= Warps::from(leaving != warp.alive) << warp.index;
        warp.release(leaving);
        Ok(())
    }

    /// Faults if threads arrive from two different barriers in the source, unless neither is aligned. It blames the
    /// earlier, which is likely the one that some threads went past.
    fn check_source(&self, barrier: &mut Barrier, group: &Group) -> Result<(), Stop> {
        let placed = |pc: usize| self.program.ops[pc].source.map(|it| (it.position, pc)).filter(|(at, _)| at.line > 0);
        let Some(ours) = placed(group.pc) else { return Ok(()) };
        let Some(theirs) = placed(*barrier.placed.get_or_insert(group.pc)).filter(|theirs| theirs.0 != ours.0) else {
            return Ok(());
        };
        if !self.barrier_at(ours.1).aligned && !self.barrier_at(theirs.1).aligned {
            return Ok(());
        }
        let (earlier, later) = (ours.min(theirs), ours.max(theirs));
        let message = format!(
            "divergent barrier: some threads of the block never reach it, and wait at the one on line {}",
            later.0.line
        );
        Err(Stop::new(FaultKind::Barrier, first(group.mask), message).at(earlier.1))
    }

    fn open(&self, block: &mut Block, id: usize) {
        let waiting = std::mem::take(&mut block.barriers[id]).waiting;
        let has_come = |warp: &&mut Box<Warp>| waiting >> warp.index & 1 != 0;
        let (mut voters, mut ayes) = (0, 0);
        for warp in block.resident.iter_mut().flatten().filter(has_come) {
            for group in warp.groups.iter().filter(|group| group.wait == Wait::Barrier(id)) {
                if let Some((_, predicate, _)) = self.barrier_at(group.pc).reduction {
                    voters += group.mask.count_ones();
                    ayes += (group.mask & predicate.lanes(&warp.rows)).count_ones();
                }
            }
        }
        for warp in block.resident.iter_mut().flatten().filter(has_come) {
            let mut released = 0;
            for group in warp.groups.iter().filter(|group| group.wait == Wait::Barrier(id)) {
                released |= group.mask;
                if let Some((tally, _, result)) = self.barrier_at(group.pc).reduction {
                    let value = match tally {
                        Tally::Count => ayes.into(),
                        Tally::All => (ayes == voters).into(),
                        Tally::Any => (ayes > 0).into(),
                    };
                    assign(&mut warp.rows[result], group.mask, |_| value);
                }
            }
            warp.release(released);
        }
    }

    /// Adds to the step limit's message any barrier that the running threads have not reached.
    fn with_waiters(&self, block: &Block, mut stop: Stop) -> Stop {
        let waiting = block.groups().map(|(_, group)| group).find(|group| group.wait != Wait::Ready);
        if let Some(group) = waiting.filter(|_| stop.kind == FaultKind::StepLimit) {
            let (count, line) = (block.threads_where(|other| other.pc == group.pc), self.program.line(group.pc));
            let what = if matches!(group.wait, Wait::Barrier(_)) { "barrier" } else { "warp operation" };
            stop.message +=
                &format!(", and this thread has not reached the {what} at PTX line {line}, where {count} wait");
        }
        stop
    }

    /// Blames a warp operation if one is stuck, since that is what keeps its warp from any barrier.
    fn deadlock(&self, block: &Block) -> Stopped {
        let stuck = block.groups().min_by_key(|(_, it)| (it.wait != Wait::WholeWarp, it.wait != Wait::Members));
        let (warp, group) = stuck.expect("some lanes wait");
        let stop = if let Wait::Barrier(id) = group.wait {
            let waiting = block.threads_where(|other| other.wait == group.wait);
            let expected =
                self.barrier_at(group.pc).threads.map(|threads| warp.rows[threads][first(group.mask)] as u32);
            let expected = expected.unwrap_or_else(|| block.threads_where(|_| true));
            let mut message =
                format!("barrier deadlock: {waiting} threads wait at barrier {id}, which expects {expected}");
            if let Some((_, other)) = block.groups().find(|(_, other)| other.wait != group.wait) {
                message += &format!("; others wait at PTX line {}", self.program.line(other.pc));
            }
            Stop::new(FaultKind::Barrier, first(group.mask), message)
        } else if group.wait == Wait::WholeWarp {
            warp.missing_lanes(self.program, group)
        } else {
            warp.missing_members(self.program, group)
        };
        (warp.index, stop.at(group.pc))
    }
}

impl<'m> Block<'m> {
    fn groups(&self) -> impl Iterator<Item = (&Warp<'m>, &Group)> {
        self.resident.iter().flatten().flat_map(|warp| warp.groups.iter().map(move |group| (&**warp, group)))
    }

    fn threads_where(&self, test: impl Fn(&Group) -> bool) -> u32 {
        self.groups().filter(|(_, group)| test(group)).map(|(_, group)| group.mask.count_ones()).sum()
    }

    /// A barrier is complete once every warp that it still lacks has exited.
    fn is_complete(&self, id: usize) -> bool {
        let Barrier { waiting, arrivals, threads, .. } = self.barriers[id];
        let warps = threads.map_or(self.resident.len() as u32, |threads| threads / 32);
        arrivals > 0 && (arrivals >= warps || waiting == self.unfinished && warps as usize <= self.resident.len())
    }
}
