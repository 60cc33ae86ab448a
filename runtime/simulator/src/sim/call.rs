//! Calls and returns. Each function has rows of its own, so only a recursive call saves any.

use super::execute::{Machine, partition};
use super::fault::{FaultKind, Stop};
use super::memory::{FUNCTIONS, Request, read, window};
use super::program::{Action, Call, Callee, Function, Slot, first, lanes};
use super::warp::{Frame, Group, Warp};
use crate::ptx::types::Space;

const MAX_DEPTH: usize = 4096;

/// Whether arguments have the number and sizes of these parameters.
pub fn fits(arguments: &[Slot], parameters: &[Slot]) -> bool {
    let same = |(a, b): (&Slot, &Slot)| a.size == b.size || !a.in_memory || !b.in_memory;
    arguments.len() == parameters.len() && arguments.iter().zip(parameters).all(same)
}

impl<'m> Warp<'m> {
    pub fn push_frame(&mut self, function: &Function<'m>, lane: usize) -> Result<(), Stop> {
        for local in &function.frame {
            self.rows[local.register][lane] = self.stacks[lane].push(lane, local.name, local.size, local.align)?;
        }
        Ok(())
    }
}

impl<'a> Machine<'a, '_> {
    pub fn call(&mut self, warp: &mut Warp<'a>, mut group: Group, call: &Call) -> Result<(), Stop> {
        match call.callee {
            Callee::Direct(callee) => self.enter(warp, group, call, callee)?,
            Callee::Indirect(pointer) => {
                for (address, mask) in partition(&warp.rows[pointer], u64::MAX, group.mask) {
                    let callee = address.wrapping_sub(FUNCTIONS) as usize;
                    if callee == 0 || callee >= self.program.functions.len() {
                        let message = format!("call to address {address:#x}, which is no function");
                        return Err(Stop::new(FaultKind::Trap, first(mask), message));
                    }
                    self.enter(warp, group.split(mask), call, callee)?;
                }
            }
            Callee::Builtin(builtin) => {
                for lane in lanes(group.mask) {
                    let arguments = self.gather(warp, &call.arguments, lane)?;
                    let arguments: Vec<u64> = arguments.iter().map(|bytes| read(bytes)).collect();
                    let result = self.builtin(builtin, &arguments, &mut warp.stacks[lane], lane)?;
                    self.scatter(warp, &call.results, lane, &[result.to_le_bytes()[..].into()])?;
                }
                warp.park(group.advanced());
            }
        }
        Ok(())
    }

    fn enter(&mut self, warp: &mut Warp<'a>, mut group: Group, call: &Call, callee: usize) -> Result<(), Stop> {
        let function = &self.program.functions[callee];
        if !fits(&call.arguments, &function.parameters) || !fits(&call.results, &function.results) {
            let message = format!("this call does not fit the parameters and results of `{}`", function.name);
            return Err(Stop::new(FaultKind::Trap, first(group.mask), message));
        }
        let is_recursive = group.calls.iter().any(|frame| frame.callee == callee);
        for lane in lanes(group.mask) {
            let arguments = self.gather(warp, &call.arguments, lane)?;
            let stack = &mut warp.stacks[lane];
            if group.calls.len() == MAX_DEPTH || stack.is_full() {
                let message = format!("stack overflow: calls nest {} deep", group.calls.len());
                return Err(Stop::new(FaultKind::StackOverflow, lane, message));
            }
            stack.saved.push(stack.height() as u64);
            if is_recursive {
                stack.saved.extend(function.registers.iter().map(|&register| warp.rows[register][lane]));
            }
            warp.push_frame(function, lane)?;
            self.scatter(warp, &function.parameters, lane, &arguments)?;
        }
        group.calls.push(Frame { site: group.pc, callee });
        warp.park(Group { pc: function.start, ..group });
        Ok(())
    }

    pub fn leave(&mut self, warp: &mut Warp<'a>, mut group: Group) -> Result<(), Stop> {
        let Frame { site, callee } = group.calls.pop().expect("a return from the entry is an exit");
        let Action::Call(call) = &self.program.ops[site].action else { unreachable!("only calls push frames") };
        let function = &self.program.functions[callee];
        let is_recursive = group.calls.iter().any(|frame| frame.callee == callee);
        for lane in lanes(group.mask) {
            let results = self.gather(warp, &function.results, lane)?;
            let stack = &mut warp.stacks[lane];
            if is_recursive {
                let saved = stack.saved.drain(stack.saved.len() - function.registers.len()..);
                function.registers.iter().zip(saved).for_each(|(&register, value)| warp.rows[register][lane] = value);
            }
            let height = stack.saved.pop().expect("each call saves the height");
            stack.truncate(height as usize);
            self.scatter(warp, &call.results, lane, &results)?;
        }
        warp.park(Group { pc: site + 1, ..group });
        Ok(())
    }

    fn variable<'w>(&'w mut self, warp: &'w mut Warp, slot: &Slot, lane: usize) -> Result<&'w mut [u8], Stop> {
        let address = window(Space::Local).wrapping_add(warp.rows[slot.register][lane]);
        self.memory.locate(&mut warp.stacks[lane], Request::bytes(lane, address, slot.size))
    }

    fn gather(&mut self, warp: &mut Warp, slots: &[Slot], lane: usize) -> Result<Values, Stop> {
        let value = |slot: &Slot| match slot.in_memory {
            true => Ok(self.variable(warp, slot, lane)?[..].into()),
            false => Ok(warp.rows[slot.register][lane].to_le_bytes()[..slot.size].into()),
        };
        slots.iter().map(value).collect()
    }

    fn scatter(&mut self, warp: &mut Warp, slots: &[Slot], lane: usize, values: &[Value]) -> Result<(), Stop> {
        for (slot, value) in slots.iter().zip(values) {
            if slot.in_memory {
                self.variable(warp, slot, lane)?.iter_mut().zip(value).for_each(|(to, from)| *to = *from);
            } else {
                warp.rows[slot.register][lane] = read(value);
            }
        }
        Ok(())
    }
}

type Value = smallvec::SmallVec<[u8; 16]>;
type Values = smallvec::SmallVec<[Value; 4]>;
