//! Asynchronous copies: `copy_async` and its groups, and the same as opaque intrinsics.
//!
//! A copy reads its source at once, but its target counts as unwritten until the thread waits for it. So a missing wait
//! is reported.

use std::{collections::VecDeque, mem::take};

use kopt_dialects::{Kind, Result, Space, ops};

use crate::{
    datum::{Cause, Datum},
    step::Execution,
};

/// A copy that has not landed.
struct Pending<'a> {
    target: u64,
    bytes: Vec<Datum<'a>>,
}

/// One thread's copies.
#[derive(Default)]
pub(crate) struct Copies<'a> {
    /// The oldest is first.
    groups: VecDeque<Vec<Pending<'a>>>,
    uncommitted: Vec<Pending<'a>>,
}

impl Copies<'_> {
    fn commit(&mut self) {
        self.groups.push_back(take(&mut self.uncommitted));
    }
}

impl<'a> Execution<'_, '_, 'a, '_> {
    /// Executes an operation that starts, commits or waits for asynchronous copies.
    pub fn copy_asynchronously(&mut self) -> Option<Result<()>> {
        use Kind::*;
        let op = self.instruction.op;
        Some(match self.instruction.kind {
            CopyAsync | SimtCopyAsync => self.each(|step, lane| step.start_copy(lane, ops::CopyAsync(op).size())),
            CommitCopies | SimtCommitCopies => self.commit(),
            WaitCopies | SimtWaitCopies => {
                self.each(|step, lane| step.land(lane, ops::WaitCopies(op).pending() as usize))
            }
            Opaque | SimtOpaque => self.copy_by_intrinsic()?,
            _ => return None,
        })
    }

    fn commit(&mut self) -> Result<()> {
        self.active.for_each(|lane| self.copies(lane).commit());
        Ok(())
    }

    fn copy_by_intrinsic(&mut self) -> Option<Result<()>> {
        let name = str::from_utf8(ops::AnyOpaque(self.instruction.op).code()).ok()?;
        let words: Vec<_> = name.strip_prefix("llvm.nvvm.cp.async.")?.split('.').collect();
        Some(match (&words[..], self.instruction.operands.len()) {
            (["ca" | "cg", "shared", "global", size], 2) | (["ca" | "cg", "shared", "global", size, "s"], 3) => {
                let size = size.parse().ok()?;
                self.each(|step, lane| step.start_copy(lane, size))
            }
            (["commit", "group"], 0) => self.commit(),
            (["wait", "group"], 1) => self.each(|step, lane| step.land(lane, step.operand(0, lane).bits as usize)),
            (["wait", "all"], 0) => self.each(|step, lane| {
                step.copies(lane).commit();
                step.land(lane, 0)
            }),
            _ => return None,
        })
    }

    fn copies(&mut self, lane: u32) -> &mut Copies<'a> {
        self.gang.copies.entry(lane).or_default()
    }

    fn start_copy(&mut self, lane: u32, size: u64) -> Result<()> {
        let (op, target, source) = (self.instruction.op, self.operand(0, lane), self.operand(1, lane));
        let available = match self.instruction.operands.len() {
            3 => self.settled(self.operand(2, lane), lane, "is the size of a copy")? as u64,
            _ => size,
        };
        if available > size {
            return Err(self.fault(lane, format!("this copy of {size} bytes reads {available}")));
        }
        let mut bytes = Vec::new();
        if available > 0 {
            bytes = self.within(lane, (1, source), (available, size), "load", |object, offset| {
                (offset..offset + available).map(|place| object.read(place, 1, op)).collect()
            })?;
        }
        bytes.resize(size as usize, Datum::new(0u64));
        self.within(lane, (0, target), (size, size), "store", |object, offset| {
            object.write(offset, size, Datum::undefined(Cause::Unwritten, op));
        })?;
        self.copies(lane).uncommitted.push(Pending { target: target.bits as u64, bytes });
        Ok(())
    }

    /// Completes all of a lane's groups but the latest `kept`.
    fn land(&mut self, lane: u32, kept: usize) -> Result<()> {
        let groups = &mut self.copies(lane).groups;
        let landed: Vec<_> = groups.drain(..groups.len().saturating_sub(kept)).flatten().collect();
        for Pending { target, bytes } in landed {
            match self.machine.memory.locate(target, bytes.len() as u64, Space::Shared, true) {
                Ok((object, offset)) => (offset..).zip(bytes).for_each(|(place, byte)| object.write(place, 1, byte)),
                Err(problem) => {
                    let message = format!("a copy that lands here {problem}");
                    return Err(self.fault(lane, message));
                }
            }
        }
        Ok(())
    }
}
