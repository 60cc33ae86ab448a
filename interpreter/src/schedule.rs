//! The order in which one gang's strands run, and what each waits for.

use std::{collections::VecDeque, mem::take};

use kopt_dialects::{Diagnostic, Kind, Op, Result, names, ops};

use crate::{
    control::Pause,
    counting::{self, Counted},
    lanes::members::Arrival,
    machine::Machine,
    program::Instruction,
    step::{Execution, Gang, Lanes},
    strand::Strand,
};

pub(crate) struct Schedule<'m, 'a> {
    pub gang: Gang<'a>,
    ready: VecDeque<Strand<'m, 'a>>,
    /// At the end of a branch or loop that some lanes are still in.
    joining: Vec<Strand<'m, 'a>>,
    /// At an operation that waits for lanes wherever they are.
    meeting: Vec<(&'m Instruction<'a>, Strand<'m, 'a>)>,
    at_barrier: Vec<(Op<'a>, Strand<'m, 'a>)>,
    /// Those of them whose barrier has a result.
    counted: Vec<Counted<'m, 'a>>,
}

/// Whether a block barrier may pair with a different barrier operation.
pub(crate) fn is_unaligned(barrier: Op<'_>) -> bool {
    if barrier.kind() == Kind::Barrier {
        ops::Barrier(barrier).unaligned()
    } else {
        ops::SimtBarrier::of(barrier).is_none_or(|barrier| !barrier.aligned())
    }
}

pub(crate) fn unreached(barrier: Op<'_>, other: Op<'_>) -> Diagnostic {
    let line = other.error("").place.map_or(0, |place| place.line);
    barrier.error(format!("some running instances never reach this barrier; they wait at line {line}"))
}

/// Lets a block's gangs go on, once none can run. They must all be at the same barrier, or at unaligned ones.
pub(crate) fn pass_barrier(gangs: &mut [&mut Schedule<'_, '_>]) -> Result<()> {
    let mut waiting = gangs.iter().flat_map(|gang| &gang.at_barrier);
    let Some((first, leader)) = waiting.next() else { return Ok(()) };
    for (barrier, strand) in waiting.filter(|(barrier, _)| !(is_unaligned(*first) && is_unaligned(*barrier))) {
        let mut places = leader.calls().chain([*first]).zip(strand.calls().chain([*barrier]));
        if let Some((theirs, ours)) = places.find(|(theirs, ours)| theirs != ours) {
            return Err(unreached(theirs, ours));
        }
    }
    counting::complete(&mut Vec::from_iter(gangs.iter_mut().map(|it| (&mut it.gang, take(&mut it.counted)))));
    for gang in gangs {
        for (_, mut strand) in gang.at_barrier.drain(..) {
            strand.frames.iter_mut().for_each(|frame| frame.held_at = None);
            gang.ready.push_back(strand);
        }
    }
    Ok(())
}

impl<'m, 'a> Schedule<'m, 'a> {
    pub fn new(gang: Gang<'a>) -> Self {
        let ready = [Strand::new(gang.running)].into();
        Self { gang, ready, joining: Vec::new(), meeting: Vec::new(), at_barrier: Vec::new(), counted: Vec::new() }
    }

    /// Runs until a turn is over, which gives `true`, or until each lane has finished or waits at a barrier.
    pub fn run(&mut self, machine: &mut Machine<'m, 'a, '_>) -> Result<bool> {
        loop {
            let Some(mut strand) = self.ready.pop_front() else {
                if self.meet(machine)? || self.stop_joining() {
                    continue;
                }
                return self.check_deadlock(machine).map(|()| false);
            };
            match strand.run(machine, &mut self.gang)? {
                Pause::Finished => {}
                Pause::Join => self.join(strand),
                Pause::Barrier(instruction) => {
                    let barrier = instruction.op;
                    self.counted.extend(counting::combination(barrier).map(|_| (instruction, strand.top().active)));
                    self.ready.extend(strand.split(strand.top().active, Some(barrier)));
                    self.at_barrier.push((barrier, strand));
                }
                Pause::Members(instruction) => {
                    self.ready.extend(strand.split(strand.top().active, None));
                    self.meeting.push((instruction, strand));
                }
                Pause::Turn => {
                    if machine.program.may_hold_locks {
                        self.ready.extend(strand.split(strand.top().active, None));
                        self.meet(machine)?;
                        self.ready.extend(self.joining.drain(..));
                        let frames = self.ready.iter_mut().flat_map(|other| &mut other.frames);
                        frames.for_each(|frame| frame.absent = Lanes::default());
                    }
                    self.ready.push_back(strand);
                    return Ok(true);
                }
            }
        }
    }

    fn join(&mut self, mut strand: Strand<'m, 'a>) {
        let position = strand.position();
        match self.joining.iter().position(|other| other.position() == position) {
            Some(index) => {
                strand.merge(self.joining.swap_remove(index));
                self.ready.push_back(strand);
            }
            None => self.joining.push(strand),
        }
    }

    /// Lets the joining strand that is furthest behind continue alone, since the lanes that it waits for cannot come.
    fn stop_joining(&mut self) -> bool {
        let Some(index) = (0..self.joining.len()).min_by_key(|&index| self.joining[index].position()) else {
            return false;
        };
        let mut strand = self.joining.swap_remove(index);
        strand.frames.last_mut().expect("it has not finished").absent = Lanes::default();
        self.ready.push_back(strand);
        true
    }

    fn arrivals(&self) -> Vec<Arrival<'m, 'a>> {
        let lanes = |(instruction, strand): &(_, Strand<'m, 'a>)| {
            let instruction = *instruction;
            strand.top().active.map(move |lane| Arrival { instruction, lane })
        };
        self.meeting.iter().flat_map(lanes).collect()
    }

    /// Executes one operation whose members have all arrived, if there is one.
    fn meet(&mut self, machine: &mut Machine<'m, 'a, '_>) -> Result<bool> {
        let arrivals = self.arrivals();
        let Some(group) = arrivals.iter().find_map(|first| first.group(&self.gang, &arrivals).ok()) else {
            return Ok(false);
        };
        let (instruction, active) = (group[0].instruction, group.iter().map(|arrival| arrival.lane).collect());
        let mut step = Execution { machine, gang: &mut self.gang, instruction, active, launched: None };
        if instruction.op.attr(names::ALL_JOIN).is_some() {
            step.execute()?
        } else {
            step.among_members(&group)
        }
        for (instruction, mut strand) in std::mem::take(&mut self.meeting) {
            let waiting = strand.top().active.without(active);
            if waiting.is_empty() {
                self.ready.push_back(strand);
            } else {
                self.ready.extend(strand.split(waiting, None));
                self.meeting.push((instruction, strand));
            }
        }
        Ok(true)
    }

    fn check_deadlock(&mut self, machine: &mut Machine<'m, 'a, '_>) -> Result<()> {
        let arrivals = self.arrivals();
        let Some(first) = arrivals.first() else { return Ok(()) };
        let missing = first.group(&self.gang, &arrivals).err().unwrap_or_default();
        let message = match first.mask(&self.gang) {
            Some(mask) => format!("the member mask {mask:#010x} names lane {missing}, which does not join"),
            None => format!("every lane must join this operation, but lane {missing} does not"),
        };
        let (instruction, active) = (first.instruction, Lanes::default());
        Err(Execution { machine, gang: &mut self.gang, instruction, active, launched: None }.fault(first.lane, message))
    }
}
