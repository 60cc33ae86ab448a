//! Operations across a gang's lanes.

mod moves;
mod trees;
mod votes;

use kopt_dialects::{Kind, Result};

use crate::{
    datum::Datum,
    program::Slot,
    step::{Lanes, Step},
};

fn has_member_mask(kind: Kind) -> bool {
    use Kind::*;
    matches!(kind, WarpSync | SimtShuffle | SimtBallot | SimtAny | SimtAll | Redux | SimtMatch | SimtMatchAll)
}

impl<'m, 'a> Step<'_, 'm, 'a, '_> {
    /// Whether the operation needs the other lanes that belong with these.
    pub fn waits_for_lanes(&self) -> bool {
        let kind = self.instruction.kind;
        kind.is_convergent() || kind == Kind::SimtBarrier || has_member_mask(kind)
    }

    /// Executes a cross-lane operation.
    pub fn across_lanes(&mut self) -> Option<Result<()>> {
        (self.waits_for_lanes() || self.instruction.kind == Kind::LaneInsert).then(|| {
            let groups = if has_member_mask(self.instruction.kind) { self.groups()? } else { vec![self.active] };
            groups.into_iter().try_for_each(|members| self.among(members))
        })
    }

    /// The sets of lanes that a `simt` operation's member masks name.
    fn groups(&mut self) -> Result<Vec<Lanes>> {
        let mut groups = Vec::new();
        for lane in self.active {
            let mask = self.settled(self.operand(0, lane), lane, "is a member mask")?;
            let mut members = Lanes(mask as u32 & self.gang.running.0);
            if !members.contains(lane) {
                return Err(self.fault(lane, format!("the member mask {mask:#010x} lacks this lane")));
            }
            if groups.contains(&members) {
                continue;
            }
            groups.push(members);
            let is_missing = |&other: &u32| !self.active.contains(other) || self.operand(0, other).bits != mask;
            if let Some(other) = members.find(is_missing) {
                let message = format!("the member mask {mask:#010x} names lane {other}, which does not join");
                return Err(self.fault(lane, message));
            }
        }
        Ok(groups)
    }

    fn among(&mut self, members: Lanes) -> Result<()> {
        use Kind::*;
        match self.instruction.kind {
            // Every store is seen at once, and a launch has run its tasks when it ends.
            Barrier | WarpSync | Sync => {}
            Reduce | Redux | InclusiveScan | ExclusiveScan => self.accumulate(members),
            Shuffle | SimtShuffle | Shuffle2 | Rotate | Shift | LaneBroadcast | LaneExtract | LaneInsert => {
                members.for_each(|lane| self.give(lane, self.moved(members, lane)));
            }
            _ => return self.vote(members),
        }
        Ok(())
    }

    /// The operands, but for a member mask.
    fn inputs(&self) -> &'m [Slot] {
        &self.instruction.operands[usize::from(has_member_mask(self.instruction.kind))..]
    }

    /// The bits of an operand that the active lanes must agree on, and that the course of the run depends on.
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
