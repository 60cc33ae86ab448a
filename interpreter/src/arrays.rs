//! Masked, indexed and packed accesses, and those to arrays of structs.

use std::iter::repeat;

use kopt_dialects::{Kind, Result, ops};

use crate::{
    datum::{Datum, signed},
    program::{Instruction, Slot},
    step::{Execution, Lanes},
};

/// The address of element `index` of an array at `base`, whose elements are `values`.
fn element<'a>(base: Datum<'a>, index: Datum<'a>, values: &[Slot]) -> Datum<'a> {
    let size: u64 = values.iter().map(|slot| slot.ty.bytes()).sum();
    Datum::new((base.bits as u64).wrapping_add((index.bits as u64).wrapping_mul(size))).after(&[base, index])
}

impl Execution<'_, '_, '_, '_> {
    /// Executes one of the library's accesses.
    pub fn access_array(&mut self) -> Option<Result<()>> {
        use Kind::*;
        let Instruction { kind, operands, results, .. } = self.instruction;
        Some(match kind {
            MaskedLoad | PackedLoad => self.where_true(operands.get(1), &results[..1], false),
            Gather => self.where_true(operands.get(2), results, false),
            MaskedStore | PackedStore => self.where_true(operands.get(2), &operands[1..2], true),
            Scatter => self.where_true(operands.get(3), &operands[2..3], true),
            AosToSoa => self.structs(results, false),
            SoaToAos => self.structs(&operands[1..], true),
            _ => return None,
        })
    }

    fn where_true(&mut self, condition: Option<&Slot>, values: &[Slot], writes: bool) -> Result<()> {
        use Kind::*;
        let Instruction { kind, operands, results, .. } = self.instruction;
        let taking = condition.map_or(Ok(self.active), |&condition| self.choose(condition, |bits| bits != 0))?;
        let align = values[0].ty.scalar.bytes().next_power_of_two();
        self.each(|step, lane| {
            let index = match kind {
                Gather | Scatter => {
                    let index = step.operand(1, lane);
                    Datum { bits: signed(operands[1].ty.scalar, index.bits) as u128, ..index }
                }
                PackedLoad | PackedStore => {
                    step.assign(&results[results.len() - 1..], lane, [Datum::new(taking.0.count_ones())]);
                    Datum::new((taking.0 & Lanes::first(lane).0).count_ones())
                }
                _ => Datum::default(),
            };
            let address = element(step.operand(0, lane), index, values);
            match (taking.contains(lane), kind) {
                (true, _) if writes => return step.write(lane, address, values, align),
                (true, _) => return step.read(lane, address, values, align),
                (false, MaskedLoad) => step.assign(values, lane, step.elements(&operands[2..], lane)),
                (false, Gather | PackedLoad) => step.assign(values, lane, repeat(Datum::default())),
                (false, _) => {}
            }
            Ok(())
        })
    }

    fn structs(&mut self, fields: &[Slot], writes: bool) -> Result<()> {
        let Instruction { op, operands, .. } = self.instruction;
        let base = self.agreed(operands[0], "the array's address")?;
        let natural = fields[0].ty.scalar.bytes().next_power_of_two();
        let align = ops::Transpose(*op).align().unwrap_or(natural);
        self.each(|step, lane| {
            if !(base as u64).is_multiple_of(align) {
                return Err(step.fault(lane, format!("this array is misaligned: it needs an alignment of {align}")));
            }
            let address = element(Datum::new(base), Datum::new(lane), fields);
            if writes { step.write(lane, address, fields, 1) } else { step.read(lane, address, fields, 1) }
        })
    }
}
