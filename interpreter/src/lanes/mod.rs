//! Operations across a gang's lanes.

pub(crate) mod members;
mod moves;
mod trees;
mod votes;

use kopt_dialects::{Kind, Result};

use crate::{datum::Datum, program::Slot, step::Execution};

impl<'m> Execution<'_, 'm, '_, '_> {
    /// Executes an operation on the active lanes.
    pub fn across_lanes(&mut self) -> Option<Result<()>> {
        use Kind::*;
        let (kind, active) = (self.instruction.kind, self.active);
        match kind {
            // Every store is seen at once, and a launch has run its tasks when it ends.
            Barrier | Sync => {}
            Reduce | InclusiveScan | ExclusiveScan => self.accumulate(active),
            Shuffle | Shuffle2 | Rotate | Shift | LaneBroadcast | LaneExtract | LaneInsert => {
                active.for_each(|lane| self.give(lane, self.moved(active, lane)));
            }
            WarpConvergedMask | SimtWarpConvergedMask => {
                active.for_each(|lane| self.give(lane, [Datum::new(active.0)]))
            }
            _ => return kind.joins_active_lanes().then(|| self.vote(active)),
        }
        Some(Ok(()))
    }

    fn inputs(&self) -> &'m [Slot] {
        &self.instruction.operands
    }

    /// The bits of an operand that must be uniform and defined.
    pub fn agreed(&mut self, slot: Slot, what: &str) -> Result<u128> {
        let first = self.active.0.trailing_zeros();
        let Datum { bits, .. } = self.gang.get(slot, 0, first);
        for lane in self.active {
            if self.settled(self.gang.get(slot, 0, lane), lane, &format!("is {what}"))? != bits {
                let message = format!("{what} must be the same in all active lanes, but differs from lane {first}'s");
                return Err(self.fault(lane, message));
            }
        }
        Ok(bits)
    }
}
