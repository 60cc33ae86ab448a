//! Branches, loops, calls and block barriers: which lanes are active where.

use kopt_dialects::{Kind, Loop, Op, Result, Scope};

use crate::{
    datum::{Datum, signed, truncate},
    machine::Machine,
    program::{Instruction, Slot},
    step::{Gang, Lanes, Step},
    tasks::{Task, launch_operands},
};

/// The operations that a strand executes before another gets a turn.
const TURN: u32 = 1 << 14;

/// A block that some lanes have entered.
#[derive(Clone, Copy)]
struct Frame<'m, 'a> {
    /// The operation that holds or called it.
    owner: Option<&'m Instruction<'a>>,
    block: usize,
    next: usize,
    active: Lanes,
    /// Lanes that belong here too, but wait at this barrier.
    held_at: Option<Op<'a>>,
    /// The task that a launch is running here.
    launched: Option<Task>,
    /// In a `foreach`, the number of lanes that began it.
    stride: u32,
}

/// Lanes of one gang that run together. A gang is one strand, unless only some of it reaches a barrier. Then the
/// rest go on alone, since they count as arrived once they finish.
#[derive(Clone)]
pub(crate) struct Strand<'m, 'a> {
    /// The last is running. Each of the others has yet to start, or waits for those after it.
    frames: Vec<Frame<'m, 'a>>,
    /// The last barrier that it reached, after the calls that led there.
    barrier: Vec<Op<'a>>,
}

pub(crate) enum Pause<'m, 'a> {
    Turn,
    Finished,
    Barrier { others: Option<Strand<'m, 'a>> },
}

fn unreached(barrier: Op<'_>, other: Op<'_>) -> kopt_dialects::Diagnostic {
    let line = other.error("").place.map_or(0, |place| place.line);
    barrier.error(format!("some running instances never reach this barrier; they wait at line {line}"))
}

impl<'m, 'a> Strand<'m, 'a> {
    pub fn new(active: Lanes) -> Self {
        let body = Frame { owner: None, block: 0, next: 0, active, held_at: None, launched: None, stride: 0 };
        Self { frames: vec![body], barrier: Vec::new() }
    }

    /// Fails unless both wait at the same barrier.
    pub fn meets(&self, other: &Self) -> Result<()> {
        let difference = other.barrier.iter().zip(&self.barrier).find(|(theirs, ours)| theirs != ours);
        difference.map_or(Ok(()), |(&theirs, &ours)| Err(unreached(theirs, ours)))
    }

    pub fn run(&mut self, machine: &mut Machine<'m, 'a, '_>, gang: &mut Gang<'a>) -> Result<Pause<'m, 'a>> {
        for _ in 0..TURN {
            let Some(top) = self.frames.last_mut() else { return Ok(Pause::Finished) };
            let (frame, instruction) = (*top, &machine.program.blocks[top.block].instructions[top.next]);
            top.next += 1;
            machine.steps += 1;
            let mut step = Step { machine, gang, instruction, active: frame.active, launched: frame.launched };
            let Instruction { op, kind, .. } = *instruction;
            if step.machine.steps > step.machine.options.step_limit {
                let limit = step.machine.options.step_limit;
                let message =
                    format!("the block is still running after {limit} steps; raise --step-limit if it should be");
                return Err(step.fault(frame.active.0.trailing_zeros(), message));
            }
            if let Some(barrier) = frame.held_at.filter(|_| step.waits_for_lanes()) {
                return Err(unreached(barrier, op));
            }
            match kind {
                Kind::Barrier if op.keyword::<Scope>() == Scope::Block => return Ok(self.arrive(op, frame.active)),
                Kind::SimtBarrier => return Ok(self.arrive(op, frame.active)),
                Kind::If | Kind::IndexSwitch | Kind::For | Kind::While | Kind::Foreach | Kind::Call | Kind::Launch => {
                    self.enter(&mut step, frame)?
                }
                Kind::Yield | Kind::ForeachYield | Kind::Condition | Kind::Return => self.leave(&mut step, frame)?,
                _ => step.execute()?,
            }
        }
        Ok(Pause::Turn)
    }

    fn arrive(&mut self, barrier: Op<'a>, arrived: Lanes) -> Pause<'m, 'a> {
        let calls = self
            .frames
            .iter()
            .filter_map(|frame| frame.owner)
            .filter(|owner| matches!(owner.kind, Kind::Call | Kind::Launch));
        self.barrier = calls.map(|call| call.op).chain([barrier]).collect();
        if self.frames[0].active == arrived {
            return Pause::Barrier { others: None };
        }
        let mut others = self.clone();
        for (ours, theirs) in self.frames.iter_mut().zip(&mut others.frames) {
            theirs.active = ours.active.without(arrived);
            ours.active = ours.active.without(theirs.active);
            theirs.held_at = theirs.held_at.or((!ours.active.is_empty()).then_some(barrier));
        }
        [&mut self.frames, &mut others.frames].into_iter().for_each(|all| all.retain(|it| !it.active.is_empty()));
        Pause::Barrier { others: Some(others) }
    }

    /// Starts block `number` of `owner` in `lanes`.
    fn push(&mut self, outer: Frame<'m, 'a>, owner: &'m Instruction<'a>, number: usize, active: Lanes) {
        if let Some(&block) = owner.blocks.get(number).filter(|_| !active.is_empty()) {
            self.frames.push(Frame { owner: Some(owner), block, next: 0, active, ..outer });
        }
    }

    fn start_task(&mut self, outer: Frame<'m, 'a>, launch: &'m Instruction<'a>, launched: Option<Task>) {
        if launched.is_some() {
            self.push(Frame { launched, ..outer }, launch, 0, outer.active);
        }
    }

    fn enter(&mut self, step: &mut Step<'_, 'm, 'a, '_>, frame: Frame<'m, 'a>) -> Result<()> {
        let owner = step.instruction;
        match owner.kind {
            Kind::If => {
                let taking = step.choose(owner.operands[0], |bits| bits != 0)?;
                self.push(frame, owner, 1, frame.active.without(taking));
                self.push(frame, owner, 0, taking);
            }
            Kind::IndexSwitch => {
                let mut rest = frame.active;
                for (number, case) in owner.op.integers("cases").into_iter().enumerate() {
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
                step.pass(&owner.operands, step.arguments(owner, 0), frame.active);
                self.push(frame, owner, 0, frame.active);
            }
        }
        Ok(())
    }

    fn leave(&mut self, step: &mut Step<'_, 'm, 'a, '_>, frame: Frame<'m, 'a>) -> Result<()> {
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
            _ => step.pass(passed, &owner.results, frame.active),
        }
        Ok(())
    }
}

impl<'m, 'a> Step<'_, 'm, 'a, '_> {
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
        let (arguments, is_unsigned) = (self.arguments(counted, 0), counted.op.attr(Loop::UNSIGNED).is_some());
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
