//! Pointers, loads, stores and atomics.

use kopt_dialects::{Access, Attr, Combiner, Kind, Result, Scalar, Space};

use crate::{
    datum::{Cause, Datum, Doubt, truncate},
    memory::Object,
    program::Instruction,
    step::{Data, Step},
};

impl<'a> Step<'_, '_, 'a, '_> {
    /// Executes an operation on pointers or memory.
    pub fn access(&mut self) -> Option<Result<()>> {
        use Kind::*;
        let op = self.instruction.op;
        Some(match self.instruction.kind {
            PtrAdd | SimtPtrAdd => self.map(|_, inputs| {
                Ok(Datum::new((inputs[0].bits as u64).wrapping_add(inputs[1].bits as u64)).after(inputs))
            }),
            Cast | SimtCast | PtrToInt | SimtPtrToInt | IntToPtr | SimtIntToPtr => self.map(|_, inputs| Ok(inputs[0])),
            AddressOf | SimtAddressOf => {
                let address = self.machine.objects[op.attr("object").and_then(Attr::text)?];
                self.map(|_, _| Ok(Datum::new(address)))
            }
            Assume => {
                let divisor = op.number("multiple_of")?;
                self.map(|_, inputs| {
                    match inputs[0].doubt.is_undefined() || inputs[0].bits % u128::from(divisor) == 0 {
                        true => Ok(inputs[0]),
                        false => {
                            Err(op.error(format!("{:#x} is assumed to be a multiple of {divisor}", inputs[0].bits)))
                        }
                    }
                })
            }
            Alloca | SimtAlloca => self.each(Self::alloca),
            Load | VLoad | SimtLoad => self.load(),
            Store | VStore | SimtStore => self.store(),
            Atomic | SimtAtomic | AtomicCas | SimtAtomicCas => self.each(Self::atomic),
            // Every access is seen at once.
            Fence | SimtFence => Ok(()),
            _ => return None,
        })
    }

    fn alloca(&mut self, lane: u32) -> Result<()> {
        let op = self.instruction.op;
        if !self.gang.private.contains_key(&(op, lane)) {
            let [align, size] = ["align", "size"].map(|name| op.number(name).unwrap_or(0));
            let address = self.machine.memory.reserve("a private array".to_owned(), Space::Private, align, size);
            self.gang.private.insert((op, lane), address.map_err(|message| op.error(message))?);
        }
        self.give(lane, [Datum::new(self.gang.private[&(op, lane)])]);
        Ok(())
    }

    /// Does `work` on the object that the first operand points into, given the offset there.
    pub fn within<T>(
        &mut self,
        lane: u32,
        (size, align): (u64, u64),
        what: &str,
        work: impl FnOnce(&mut Object<'a>, u64) -> T,
    ) -> Result<T> {
        let address = self.settled(self.operand(0, lane), lane, "is used as an address")? as u64;
        let space = self.instruction.operands[0].ty.scalar.space().expect("an address is a pointer");
        let problem = match self.machine.memory.locate(address, size, space, what != "load") {
            Ok((object, offset)) if address.is_multiple_of(align) => return Ok(work(object, offset)),
            Ok((_, offset)) => format!("is misaligned: its offset is {offset}, but it needs an alignment of {align}"),
            Err(problem) => problem,
        };
        Err(self.fault(lane, format!("this {what} {problem}")))
    }

    /// The type and number of an access's elements, and its size and alignment.
    fn extent(&self, values: &[crate::program::Slot]) -> (Scalar, u64, (u64, u64)) {
        let (scalar, count) = (values[0].ty.scalar, values.iter().map(|slot| slot.ty.count() as u64).sum::<u64>());
        let align = self.instruction.op.number("align").unwrap_or(Access::natural_align(scalar));
        (scalar, count, (scalar.bytes() * count, align))
    }

    fn load(&mut self) -> Result<()> {
        let (op, (scalar, count, extent)) = (self.instruction.op, self.extent(&self.instruction.results));
        self.each(|step, lane| {
            let values: Data<'a> = step.within(lane, extent, "load", |object, offset| {
                (0..count).map(|index| object.read(offset + index * scalar.bytes(), scalar.bytes(), op)).collect()
            })?;
            step.give(lane, values.into_iter().map(|value| Datum { bits: truncate(scalar, value.bits), ..value }));
            Ok(())
        })
    }

    fn store(&mut self) -> Result<()> {
        let Instruction { op, operands, .. } = self.instruction;
        let (scalar, _, extent) = self.extent(&operands[1..]);
        self.each(|step, lane| {
            let values = step.elements(&operands[1..], lane);
            let is_result = step.within(lane, extent, "store", |object, offset| {
                let places = (offset..).step_by(scalar.bytes() as usize);
                places.zip(&values).for_each(|(place, &value)| object.write(place, scalar.bytes(), value));
                object.is_global()
            })?;
            match undefined_result(&values).filter(|_| is_result && !step.machine.options.for_comparison) {
                Some(Doubt::Undefined(cause, origin)) => Err(step.blame(lane, cause.error(origin, *op, "is stored"))),
                _ => Ok(()),
            }
        })
    }

    fn atomic(&mut self, lane: u32) -> Result<()> {
        let Instruction { op, kind, operands, .. } = self.instruction;
        let (scalar, given) = (operands[1].ty.scalar, self.elements(&operands[1..], lane));
        let (size, extent) = (scalar.bytes(), (scalar.bytes(), scalar.bytes()));
        if let Some(&value) = given.iter().find(|value| value.doubt.is_undefined()) {
            self.settled(value, lane, "is given to an atomic")?;
        }
        let (old, is_global) =
            self.within(lane, extent, "atomic", |object, at| (object.read(at, size, *op), object.is_global()))?;
        let new = match kind {
            Kind::AtomicCas | Kind::SimtAtomicCas => {
                if old.bits == given[0].bits { given[1] } else { old }.after(&[old, given[0]])
            }
            _ if scalar.is_float() && op.keyword::<Combiner>() == Combiner::Add => {
                self.arithmetic(scalar).atomic_sum(old, given[0], is_global)
            }
            _ => self.combine(op.keyword(), scalar, old, given[0]),
        };
        self.within(lane, extent, "atomic", |object, offset| object.write(offset, size, new))?;
        self.give(lane, [old]);
        Ok(())
    }
}

/// What is undefined in a store, but for padding: that of a struct, or the fourth element of a vector of three.
fn undefined_result<'a>(values: &[Datum<'a>]) -> Option<Doubt<'a>> {
    let has_defined_element = values.iter().any(|value| !value.doubt.is_undefined());
    values.iter().map(|value| value.doubt).find(|doubt| match doubt {
        Doubt::Undefined(Cause::PartlyUnwritten, _) => false,
        Doubt::Undefined(Cause::Poison | Cause::Unwritten, _) => !has_defined_element,
        _ => doubt.is_undefined(),
    })
}
