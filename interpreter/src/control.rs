//! Branches, loops and calls: which lanes are active where, and when a strand must wait.

use kopt_dialects::{Kind, Result, names, ops};

use crate::{
    counting,
    datum::{Datum, signed, truncate},
    machine::Machine,
    program::{Instruction, Slot},
    schedule::{is_unaligned, unreached},
    step::{Execution, Gang, Lanes},
    strand::{Frame, Strand},
    tasks::{Task, launch_operands},
};

/// The operations that a strand executes before another gets a turn.
const TURN: u32 = 1 << 14;

const MAX_RECURSION: usize = 1024;

/// Why a strand stops running.
pub(crate) enum Pause<'m, 'a> {
    Turn,
    Finished,
    /// Lanes that belong here are in another strand.
    Join,
    Barrier(&'m Instruction<'a>),
    /// The operation waits for lanes that are not active here.
    Members(&'m Instruction<'a>),
}

impl<'m, 'a> Strand<'m, 'a> {
    pub fn run(&mut self, machine: &mut Machine<'m, 'a, '_>, gang: &mut Gang<'a>) -> Result<Pause<'m, 'a>> {
        for _ in 0..TURN {
            let Some(top) = self.frames.last_mut() else { return Ok(Pause::Finished) };
            if top.absent.0 & gang.running.0 != 0 {
                return Ok(Pause::Join);
            }
            let (frame, instruction) = (*top, &machine.program.blocks[top.block].instructions[top.next]);
            top.next += 1;
            machine.steps += 1;
            let mut step = Execution { machine, gang, instruction, active: frame.active, launched: frame.launched };
            let Instruction { op, kind, .. } = *instruction;
            if step.machine.steps > step.machine.options.step_limit {
                let limit = step.machine.options.step_limit;
                let message =
                    format!("the block is still running after {limit} steps; raise --step-limit if it should be");
                return Err(step.fault(frame.active.0.trailing_zeros(), message));
            }
            let is_barrier = match kind {
                Kind::Barrier | Kind::SimtBarrier => op.is_block_barrier(),
                Kind::Opaque | Kind::SimtOpaque => counting::combination(op).is_some(),
                _ => false,
            };
            if let Some(barrier) = frame.held_at {
                let meets_it = is_barrier && is_unaligned(op) && is_unaligned(barrier);
                if (is_barrier || kind.joins_active_lanes()) && !meets_it {
                    return Err(unreached(barrier, op));
                }
            }
            match kind {
                _ if is_barrier => return Ok(Pause::Barrier(instruction)),
                Kind::If | Kind::IndexSwitch | Kind::For | Kind::While | Kind::Foreach | Kind::Call | Kind::Launch => {
                    self.enter(&mut step, frame)?
                }
                Kind::Yield | Kind::ForeachYield | Kind::Condition | Kind::Return => self.leave(&mut step, frame)?,
                Kind::SimtExit => {
                    step.gang.running = step.gang.running.without(frame.active);
                    self.remove(frame.active);
                }
                _ if kind.warp_instruction().is_some() => {
                    if !step.meet_here()? {
                        return Ok(Pause::Members(instruction));
                    }
                }
                _ if kind.joins_active_lanes()
                    && frame.active != step.gang.running
                    && op.attr(names::ALL_JOIN).is_some() =>
                {
                    return Ok(Pause::Members(instruction));
                }
                _ => step.execute()?,
            }
        }
        Ok(if self.frames.is_empty() { Pause::Finished } else { Pause::Turn })
    }

    /// Starts block `number` of `owner` in `lanes`.
    fn push(&mut self, outer: Frame<'m, 'a>, owner: &'m Instruction<'a>, number: usize, active: Lanes) {
        if let Some(&block) = owner.blocks.get(number).filter(|_| !active.is_empty()) {
            self.frames.push(Frame { owner: Some(owner), block, next: 0, active, absent: Lanes::default(), ..outer });
        }
    }

    fn start_task(&mut self, outer: Frame<'m, 'a>, launch: &'m Instruction<'a>, launched: Option<Task>) {
        if launched.is_some() {
            self.push(Frame { launched, ..outer }, launch, 0, outer.active);
        }
    }

    fn enter(&mut self, step: &mut Execution<'_, 'm, 'a, '_>, frame: Frame<'m, 'a>) -> Result<()> {
        let owner = step.instruction;
        match owner.kind {
            Kind::If => {
                let taking = step.choose(owner.operands[0], |bits| bits != 0)?;
                self.push(frame, owner, 1, frame.active.without(taking));
                self.push(frame, owner, 0, taking);
            }
            Kind::IndexSwitch => {
                let mut rest = frame.active;
                for (number, case) in ops::IndexSwitch(owner.op).cases().into_iter().enumerate() {
                    let taking = step.choose(owner.operands[0], |bits| bits as i64 == case)?;
                    self.push(frame, owner, number + 1, taking);
                    rest = rest.without(taking);
                }
                self.push(frame, owner, 0, rest);
            }
            Kind::For => {
                let lanes = step.count(owner, &owner.operands[3..], true)?;
                self.push(frame, owner, 0, lanes);
            }
            Kind::Foreach => {
                self.push(Frame { stride: frame.active.0.count_ones(), ..frame }, owner, 0, step.share_out()?);
            }
            Kind::Launch => {
                step.pass(launch_operands(owner).1, step.arguments(owner, 0), frame.active);
                self.start_task(frame, owner, step.first_task()?);
            }
            _ => {
                for lane in frame.active.filter(|_| owner.is_recursive) {
                    if step.gang.depth(lane) == MAX_RECURSION {
                        return Err(step.fault(lane, format!("the recursion is over {MAX_RECURSION} calls deep")));
                    }
                    step.gang.save_registers(lane);
                }
                step.pass(&owner.operands, step.arguments(owner, 0), frame.active);
                self.push(frame, owner, 0, frame.active);
            }
        }
        Ok(())
    }

    fn leave(&mut self, step: &mut Execution<'_, 'm, 'a, '_>, frame: Frame<'m, 'a>) -> Result<()> {
        self.frames.pop();
        let passed = &step.instruction.operands[..];
        let Some(owner) = frame.owner else {
            step.gang.running = step.gang.running.without(frame.active);
            return Ok(());
        };
        match (owner.kind, step.instruction.kind) {
            (Kind::For, _) => self.push(frame, owner, 0, step.count(owner, passed, false)?),
            (Kind::Foreach, _) => self.push(frame, owner, 0, step.stride_on(owner, frame.stride)),
            (Kind::Launch, _) => self.start_task(frame, owner, frame.launched.and_then(Task::next)),
            (Kind::While, Kind::Condition) => {
                let staying = step.choose(passed[0], |bits| bits != 0)?;
                step.pass(&passed[1..], step.arguments(owner, 1), staying);
                step.pass(&passed[1..], &owner.results, frame.active.without(staying));
                self.push(frame, owner, 1, staying);
            }
            (Kind::While, _) => {
                step.pass(passed, step.arguments(owner, 0), frame.active);
                self.push(frame, owner, 0, frame.active);
            }
            (Kind::Call, _) if owner.is_recursive => {
                for lane in frame.active {
                    let results = step.elements(passed, lane);
                    step.gang.restore_registers(lane);
                    step.assign(&owner.results, lane, results);
                }
            }
            _ => step.pass(passed, &owner.results, frame.active),
        }
        Ok(())
    }
}

impl<'m, 'a> Execution<'_, 'm, 'a, '_> {
    pub fn arguments(&self, owner: &Instruction<'a>, number: usize) -> &'m [Slot] {
        &self.machine.program.blocks[owner.blocks[number]].arguments
    }

    fn pass(&mut self, from: &[Slot], to: &[Slot], lanes: Lanes) {
        lanes.for_each(|lane| self.assign(to, lane, self.elements(from, lane)));
    }

    /// The active lanes whose `value` passes `test`.
    pub fn choose(&mut self, value: Slot, test: impl Fn(u128) -> bool) -> Result<Lanes> {
        let mut chosen = Lanes::default();
        for lane in self.active {
            chosen.0 |= u32::from(test(self.settled(self.gang.get(value, 0, lane), lane, "decides a branch")?)) << lane;
        }
        Ok(chosen)
    }

    /// Moves an `scf.for` to its first or next index, and returns the lanes that run the body.
    fn count(&mut self, counted: &Instruction<'a>, carried: &[Slot], is_first: bool) -> Result<Lanes> {
        let (arguments, is_unsigned) = (self.arguments(counted, 0), counted.op.attr(ops::For::UNSIGNED_CMP).is_some());
        let (scalar, mut staying) = (arguments[0].ty.scalar, Lanes::default());
        for lane in self.active {
            let mut bound =
                |number| self.settled(self.gang.get(counted.operands[number], 0, lane), lane, "bounds a loop");
            let (lower, upper, stride) = (bound(0)?, bound(1)?, bound(2)?);
            let next = || truncate(scalar, self.gang.get(arguments[0], 0, lane).bits.wrapping_add(stride));
            let index = if is_first { lower } else { next() };
            let stays = if is_unsigned { index < upper } else { signed(scalar, index) < signed(scalar, upper) };
            self.assign(if stays { &arguments[1..] } else { &counted.results }, lane, self.elements(carried, lane));
            *self.gang.cell(arguments[0], 0, lane) = Datum::new(index);
            staying.0 |= u32::from(stays) << lane;
        }
        Ok(staying)
    }
}
