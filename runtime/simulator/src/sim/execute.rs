//! Steps the lanes of one warp.

use super::copies::Copies;
use super::estimate::Estimator;
use super::fault::{FaultKind, Stop};
use super::memory::Memory;
use super::program::{Action, Mask, Operation, Program, Row, assign, first, lanes};
use super::stats::Counter;
use super::visibility::Epoch;
use super::warp::{Group, Wait, Warp};
use super::{Options, Schedule};
use crate::Launch;

/// After this many steps, or idle polls, a loop yields: it may be waiting for another lane or warp.
const TURN: u64 = 1 << 16;
const PATIENCE: u32 = 8;

pub struct Machine<'a, 'o> {
    pub program: &'a Program<'a>,
    pub launch: &'a Launch,
    pub memory: Memory,
    pub options: Options<'o>,
    pub counter: Option<Counter>,
    /// The index of the block that is running.
    pub block: [u32; 3],
    /// The steps so far, which is also the time that clocks show.
    pub steps: u64,
    /// The last step that this block may take.
    pub last_step: u64,
    pub epoch: Epoch,
    pub copies: Copies,
    turn_end: u64,
    is_turn_over: bool,
}

impl<'a, 'o> Machine<'a, 'o> {
    pub fn new(
        program: &'a Program<'a>,
        launch: &'a Launch,
        memory: Memory,
        mut options: Options<'o>,
        counter: Option<Counter>,
    ) -> Self {
        if counter.is_some() {
            options.schedule = Schedule::Together;
        }
        Self {
            program,
            launch,
            memory,
            options,
            counter,
            block: [0; 3],
            steps: 0,
            last_step: 0,
            epoch: Epoch::default(),
            copies: Copies::default(),
            turn_end: 0,
            is_turn_over: false,
        }
    }

    /// Runs a warp until all its lanes wait or have exited, or its turn is over.
    pub fn run_warp(&mut self, warp: &mut Warp<'a>) -> Result<(), Stop> {
        self.turn_end = self.steps + TURN;
        self.epoch.publish();
        warp.idle_polls = 0;
        self.is_turn_over = false;
        while !self.is_turn_over
            && let Some(mut group) = warp.take_next(self.program)
        {
            self.run_group(warp, &mut group).map_err(|stop| stop.at(group.pc))?;
            self.put_back(warp, group);
        }
        Ok(())
    }

    fn must_give_way(&self, warp: &Warp) -> bool {
        self.steps >= self.turn_end || warp.idle_polls >= PATIENCE
    }

    /// Runs a group until another should be considered. It is left with the lanes that are still ready.
    fn run_group(&mut self, warp: &mut Warp<'a>, group: &mut Group) -> Result<(), Stop> {
        let program = self.program;
        let has_rivals = self.options.schedule != Schedule::Alone && warp.has_ready();
        let delays_stores = has_rivals && self.options.schedule == Schedule::Apart;
        let (start, has_waited) = (self.steps, std::mem::take(&mut group.ticket) != 0);
        loop {
            group.looped = false;
            let op = &program.ops[group.pc];
            if has_rivals && op.place.meets && self.steps != start {
                return Ok(());
            }
            let mask = op.guard.map_or(group.mask, |guard| group.mask & guard.lanes(&warp.rows));
            if delays_stores && mask != 0 && is_plain_store(&op.action) && !(has_waited && self.steps == start) {
                warp.give_way(group.split(group.mask));
                return Ok(());
            }
            self.count(warp.index, group)?;
            op.sums.iter().for_each(|sum| sum.compute(&mut warp.rows));
            match &op.action {
                _ if mask == 0 => {}
                Action::Compute(compute) => compute(&mut warp.rows, mask),
                Action::Access(access) => self.access(warp, access, mask)?,
                &Action::Branch(target) if mask == group.mask => {
                    self.jump(group, target);
                    if has_rivals || group.looped && self.must_give_way(warp) {
                        return Ok(());
                    }
                    continue;
                }
                action => {
                    if self.control(warp, group, action, mask)? {
                        group.pc += 1;
                        return Ok(());
                    }
                }
            }
            group.pc += 1;
        }
    }

    fn count(&mut self, warp: usize, group: &Group) -> Result<(), Stop> {
        if self.steps >= self.last_step {
            let message = format!("the block is still running after {} steps", self.options.step_limit);
            return Err(Stop::new(FaultKind::StepLimit, first(group.mask), message));
        }
        self.steps += 1;
        if let Some(counter) = &mut self.counter {
            counter.instruction(warp, group.pc);
        }
        Ok(())
    }

    pub fn estimator(&mut self) -> Option<&mut Estimator> {
        self.counter.as_mut()?.estimator.as_mut()
    }

    /// Charges for work that is done a lane at a time.
    pub fn count_lanes(&mut self, mask: Mask) {
        self.steps += u64::from(mask.count_ones());
    }

    fn jump(&self, group: &mut Group, target: usize) {
        group.looped = self.program.ops[target].place.rank <= self.program.ops[group.pc].place.rank;
        group.pc = target;
    }

    fn branch(&mut self, warp: &mut Warp, mut group: Group, target: usize) {
        self.jump(&mut group, target);
        self.put_back(warp, group);
    }

    fn put_back(&mut self, warp: &mut Warp, group: Group) {
        if group.looped && self.must_give_way(warp) {
            self.is_turn_over = true;
            warp.give_way(group);
        } else {
            warp.park(group);
        }
    }

    /// Executes what is neither arithmetic nor an access. Tells whether the lanes of `mask` have left the group.
    fn control(&mut self, warp: &mut Warp<'a>, group: &mut Group, action: &Action, mask: Mask) -> Result<bool, Stop> {
        if matches!(action, Action::Collective(_) | Action::Nothing) {
            self.epoch.publish();
        }
        if matches!(
            action,
            Action::Collective(_) | Action::Copy(_) | Action::Matrix(_) | Action::Call(_) | Action::Return
        ) {
            self.count_lanes(mask);
        }
        match *action {
            Action::Copy(ref op) => self.copy_op(warp, op, mask)?,
            Action::Matrix(ref op) => {
                warp.park(Group { wait: Wait::WholeWarp, ..group.split(mask) });
                self.complete_matrix_op(warp, op, group.pc)?;
            }
            Action::Branch(target) => self.branch(warp, group.split(mask), target),
            Action::Switch { index, ref targets } => {
                for (index, mask) in partition(&warp.rows[index], u32::MAX.into(), mask) {
                    let Some(&target) = targets.get(index as usize) else {
                        let message = format!("branch to target {index} of {}", targets.len());
                        return Err(Stop::new(FaultKind::Trap, first(mask), message));
                    };
                    self.branch(warp, group.split(mask), target);
                }
            }
            Action::Call(ref call) => self.call(warp, group.split(mask), call)?,
            Action::Return if !group.calls.is_empty() => self.leave(warp, group.split(mask))?,
            Action::Return | Action::Exit => {
                group.mask &= !mask;
                warp.alive &= !mask;
                warp.complete_collectives(self.program);
            }
            Action::Collective(ref collective) => {
                warp.check_members(collective, mask)?;
                warp.park(Group { wait: Wait::Members, ..group.split(mask) });
                warp.complete_collectives(self.program);
            }
            Action::Barrier(ref barrier) => {
                for (id, mask) in partition(&warp.rows[barrier.id], u32::MAX.into(), mask) {
                    if id >= 16 {
                        return Err(Stop::new(FaultKind::Barrier, first(mask), format!("there is no barrier {id}")));
                    }
                    warp.park(Group { wait: Wait::Barrier(id as usize), ..group.split(mask) });
                }
            }
            Action::Trap => return Err(Stop::new(FaultKind::Trap, first(mask), "the kernel aborted (`trap`)")),
            Action::Sleep => warp.idle_polls += PATIENCE,
            Action::Clock { result, shift } => assign(&mut warp.rows[result], mask, |_| self.steps >> shift),
            Action::Alloca { result, size, size_mask, align } => {
                for lane in lanes(mask) {
                    let size = warp.rows[size][lane] & size_mask;
                    warp.rows[result][lane] = warp.stacks[lane].push(lane, "alloca", size, align)?;
                }
            }
            Action::StackSave(result) => assign(&mut warp.rows[result], mask, |lane| warp.stacks[lane].height() as u64),
            Action::StackRestore(height) => {
                lanes(mask).for_each(|lane| warp.stacks[lane].truncate(warp.rows[height][lane] as u32 as usize));
            }
            Action::Nothing | Action::Compute(_) | Action::Access(_) => {}
        }
        Ok(group.mask & mask == 0)
    }
}

fn is_plain_store(action: &Action) -> bool {
    matches!(action, Action::Access(access) if matches!(access.operation, Operation::Store) && !access.signals)
}

/// The values that some lanes hold in the given bits of a row, each with its lanes.
pub fn partition(row: &Row, bits: u64, mut mask: Mask) -> impl Iterator<Item = (u64, Mask)> + use<> {
    let row = *row;
    std::iter::from_fn(move || {
        let value = row[lanes(mask).next()?] & bits;
        let same = mask & row.iter().rev().fold(0, |same, other| same << 1 | Mask::from(other & bits == value));
        mask &= !same;
        Some((value, same))
    })
}
