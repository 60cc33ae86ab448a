//! Which lane's value each lane gets.

use kopt_dialects::{Kind, ShuffleMode};

use crate::{
    datum::{Cause, Datum},
    program::Slot,
    step::{Data, Execution, Lanes},
};

impl<'a> Execution<'_, '_, 'a, '_> {
    /// One member's results.
    pub(super) fn moved(&self, members: Lanes, lane: u32) -> Data<'a> {
        use Kind::*;
        let (op, kind, inputs) = (self.instruction.op, self.instruction.kind, self.inputs());
        let read = |slot: Slot, source: i64| match members.contains(source as u32) {
            true => self.elements(&[slot], source as u32),
            false => Data::from_elem(Datum::undefined(Cause::InactiveLane, op), slot.ty.count()),
        };
        let value = inputs[0];
        let Some(&selector) = inputs.get(if kind == Shuffle2 { 2 } else { 1 }) else {
            return read(value, members.0.trailing_zeros().into());
        };
        let selector = self.gang.get(selector, 0, lane);
        let (own, width, given) = (i64::from(lane), i64::from(self.gang.width), i64::from(selector.bits as i32));
        let (wrapped, exists) = (given.rem_euclid(width), |source: i64| (0..width).contains(&source));
        let results = match kind {
            Shuffle => {
                let source = match op.keyword() {
                    ShuffleMode::Index => wrapped,
                    ShuffleMode::Xor => own ^ wrapped,
                    ShuffleMode::Up => own - wrapped,
                    ShuffleMode::Down => own + wrapped,
                };
                read(value, if exists(source) { source } else { own })
            }
            Shuffle2 => read(inputs[usize::from(given.rem_euclid(2 * width) >= width)], wrapped),
            Rotate => read(value, (own + wrapped) % width),
            Shift if exists(own + given) => read(value, own + given),
            Shift => Data::from_elem(Datum::default(), value.ty.count()),
            LaneInsert => read(if wrapped == own { inputs[2] } else { value }, own),
            _ => read(value, wrapped),
        };
        results.into_iter().map(|result| result.after(&[selector])).collect()
    }
}
