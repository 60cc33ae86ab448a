//! A warp's registers, and the groups that its lanes have diverged into.

use std::cmp::Reverse;

use super::Schedule;
use super::program::{Mask, Program, Row, lanes};
use super::stack::Stack;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Wait {
    Ready,
    /// For the other members of a warp operation.
    Members,
    /// For all 32 lanes to reach the same matrix instruction.
    WholeWarp,
    Barrier(usize),
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub struct Frame {
    /// The call instruction.
    pub site: usize,
    pub callee: usize,
}

/// Lanes at the same instruction, under the same calls.
#[derive(Clone)]
pub struct Group {
    pub pc: usize,
    pub mask: Mask,
    pub calls: Vec<Frame>,
    pub wait: Wait,
    /// Whether it has just jumped back to the head of a loop.
    pub looped: bool,
    /// 0, or its turn among the groups that have yielded.
    pub ticket: u64,
}

impl Group {
    pub fn new(mask: Mask) -> Self {
        Self { pc: 0, mask, calls: Vec::new(), wait: Wait::Ready, looped: false, ticket: 0 }
    }

    /// Takes some of its lanes away, as a group of their own.
    pub fn split(&mut self, mask: Mask) -> Self {
        self.mask &= !mask;
        Self { mask, ..self.clone() }
    }

    pub fn advanced(self) -> Self {
        Self { pc: self.pc + 1, wait: Wait::Ready, ..self }
    }
}

pub struct Warp<'m> {
    /// Its position in the block.
    pub index: usize,
    pub rows: Vec<Row>,
    pub stacks: [Stack<'m>; 32],
    /// The lanes that exist and have not exited.
    pub alive: Mask,
    /// All of those, but for the group that is running.
    pub groups: Vec<Group>,
    /// Volatile loads and atomics since it last changed memory. Many of them mean that it waits for another thread.
    pub idle_polls: u32,
    schedule: Schedule,
    tickets: u64,
}

impl Warp<'_> {
    pub fn new(program: &Program, schedule: Schedule) -> Self {
        let mut rows = vec![[0; 32]; program.rows];
        program.constants.iter().for_each(|&(register, value)| rows[register] = [value; 32]);
        let (stacks, groups) = Default::default();
        Self { index: 0, rows, stacks, alive: 0, groups, idle_polls: 0, schedule, tickets: 0 }
    }

    /// Only an atomic that changes nothing counts as an idle poll, as when lanes spin on a lock that is taken.
    pub fn note_atomic(&mut self, changed_memory: bool) {
        self.idle_polls = if changed_memory { 0 } else { self.idle_polls.saturating_add(1) };
    }

    pub fn has_ready(&self) -> bool {
        self.groups.iter().any(|group| group.wait == Wait::Ready)
    }

    /// Takes the group to run: the one that is furthest behind, so that it can catch up with the others.
    pub fn take_next(&mut self, program: &Program) -> Option<Group> {
        let ready = self.groups.iter().enumerate().filter(|(_, group)| group.wait == Wait::Ready);
        let (index, _) = ready.min_by_key(|(_, group)| {
            let place = program.ops[group.pc].place;
            let rank = if group.looped { place.rank_again } else { place.rank };
            (group.ticket, Reverse(group.calls.len()), rank, group.mask)
        })?;
        Some(self.groups.swap_remove(index))
    }

    /// Puts a group back, joining it to one that is at the same place.
    pub fn park(&mut self, mut group: Group) {
        if self.schedule == Schedule::Alone {
            self.groups.extend(lanes(group.mask).map(|lane| group.split(1 << lane)));
        } else if let Some(other) = self
            .groups
            .iter_mut()
            .find(|other| (other.pc, other.wait, &other.calls) == (group.pc, group.wait, &group.calls))
        {
            other.mask |= group.mask;
            other.looped |= group.looped && group.mask != 0;
        } else if group.mask != 0 {
            self.groups.push(group);
        }
    }

    /// Puts a group back, to run when no other can, and after those that yielded before it.
    pub fn give_way(&mut self, group: Group) {
        self.tickets += 1;
        self.park(Group { ticket: self.tickets, ..group });
    }

    /// Lets these waiting lanes go on to their next instruction.
    pub fn release(&mut self, mask: Mask) {
        while let Some(index) = self.groups.iter().position(|group| group.wait != Wait::Ready && group.mask & mask != 0)
        {
            let group = &mut self.groups[index];
            let released =
                if group.mask & !mask == 0 { self.groups.swap_remove(index) } else { group.split(group.mask & mask) };
            self.park(released.advanced());
        }
    }
}
