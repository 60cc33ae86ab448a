//! Pointers, loads, stores and atomics.

use kopt_dialects::{Access, Combiner, Kind, Result, Space, ops};

use crate::{
    datum::{Cause, Datum, Uncertainty, truncate},
    memory::Object,
    program::{Instruction, Slot},
    step::{Data, Execution},
};

impl<'a> Execution<'_, '_, 'a, '_> {
    /// Executes an operation on pointers or memory.
    pub fn access(&mut self) -> Option<Result<()>> {
        use Kind::*;
        let Instruction { op, ref operands, ref results, .. } = *self.instruction;
        let align = |value: Slot| {
            ops::LoadOrStore::of(op).and_then(ops::LoadOrStore::align).unwrap_or(Access::natural_align(value.ty.scalar))
        };
        Some(match self.instruction.kind {
            PtrAdd | SimtPtrAdd => self.map(|_, inputs| {
                Ok(Datum::new((inputs[0].bits as u64).wrapping_add(inputs[1].bits as u64)).after(inputs))
            }),
            Cast | SimtCast | PtrToInt | SimtPtrToInt | IntToPtr | SimtIntToPtr => self.map(|_, inputs| Ok(inputs[0])),
            AddressOf | SimtAddressOf => {
                let address = self.machine.objects[ops::AddressOf(op).object()];
                self.map(|_, _| Ok(Datum::new(address)))
            }
            Assume => {
                let divisor = ops::Assume(op).multiple_of();
                self.map(|_, inputs| {
                    match inputs[0].uncertainty.is_undefined() || inputs[0].bits % u128::from(divisor) == 0 {
                        true => Ok(inputs[0]),
                        false => {
                            Err(op.error(format!("{:#x} is assumed to be a multiple of {divisor}", inputs[0].bits)))
                        }
                    }
                })
            }
            Alloca | SimtAlloca => self.each(Self::alloca),
            DynamicAlloca | SimtDynamicAlloca => self.each(|step, lane| {
                let size = step.settled(step.operand(0, lane), lane, "is the size of an array")? as u64;
                let address = step.reserve_private(ops::DynamicAlloca(op).align(), size)?;
                step.give(lane, [Datum::new(address)]);
                Ok(())
            }),
            // Nothing is freed before the block ends.
            StackSave | SimtStackSave => self.map(|_, _| Ok(Datum::new(0u64))),
            StackRestore | SimtStackRestore => Ok(()),
            DynamicShared | SimtDynamicShared => {
                let address = Datum::new(self.machine.dynamic_shared);
                self.map(|_, _| Ok(address))
            }
            Load | VLoad | SimtLoad => {
                let align = align(results[0]);
                self.each(|step, lane| step.read(lane, step.operand(0, lane), results, align))
            }
            Store | VStore | SimtStore => {
                let align = align(operands[1]);
                self.each(|step, lane| step.write(lane, step.operand(0, lane), &operands[1..], align))
            }
            Atomic | SimtAtomic | AtomicCas | SimtAtomicCas => self.each(Self::atomic),
            // Every access is seen at once.
            Fence | SimtFence | Prefetch | SimtPrefetch => Ok(()),
            _ => return None,
        })
    }

    fn alloca(&mut self, lane: u32) -> Result<()> {
        let op = self.instruction.op;
        let key = (op, lane, self.gang.depth(lane));
        if !self.gang.private.contains_key(&key) {
            let address = self.reserve_private(ops::Alloca(op).align(), ops::Alloca(op).size())?;
            self.gang.private.insert(key, address);
        }
        self.give(lane, [Datum::new(self.gang.private[&key])]);
        Ok(())
    }

    fn reserve_private(&mut self, align: u64, size: u64) -> Result<u64> {
        let address = self.machine.memory.reserve("a private array".to_owned(), Space::Private, align, size);
        address.map_err(|error| self.instruction.op.error(error.to_string()))
    }

    /// Does `work` on the object that `address` lies in, given the offset there. It comes from operand `pointer`.
    pub fn within<T>(
        &mut self,
        lane: u32,
        (pointer, address): (usize, Datum<'a>),
        (size, align): (u64, u64),
        what: &str,
        work: impl FnOnce(&mut Object<'a>, u64) -> T,
    ) -> Result<T> {
        let address = self.settled(address, lane, "is used as an address")? as u64;
        let space = self.instruction.operands[pointer].ty.scalar.space().expect("an address is a pointer");
        let problem = match self.machine.memory.locate(address, size, space, what != "load") {
            Ok((object, offset)) if address.is_multiple_of(align) => return Ok(work(object, offset)),
            Ok((_, offset)) => format!("is misaligned: its offset is {offset}, but it needs an alignment of {align}"),
            Err(problem) => problem.to_string(),
        };
        Err(self.fault(lane, format!("this {what} {problem}")))
    }

    /// Loads one lane's `values`, which lie one after another.
    pub fn read(&mut self, lane: u32, address: Datum<'a>, values: &[Slot], align: u64) -> Result<()> {
        let (op, scalar) = (self.instruction.op, values[0].ty.scalar);
        let size = values.iter().map(|slot| slot.ty.bytes()).sum();
        let loaded: Data<'a> = self.within(lane, (0, address), (size, align), "load", |object, offset| {
            let places = (offset..offset + size).step_by(scalar.bytes() as usize);
            places.map(|place| object.read(place, scalar.bytes(), op)).collect()
        })?;
        self.assign(
            values,
            lane,
            loaded.into_iter().map(|value| Datum { bits: truncate(scalar, value.bits), ..value }),
        );
        Ok(())
    }

    /// Stores what [`Self::read`] would load.
    pub fn write(&mut self, lane: u32, address: Datum<'a>, values: &[Slot], align: u64) -> Result<()> {
        let (op, size, stored) = (self.instruction.op, values[0].ty.scalar.bytes(), self.elements(values, lane));
        let is_result =
            self.within(lane, (0, address), (size * stored.len() as u64, align), "store", |object, offset| {
                let places = (offset..).step_by(size as usize);
                places.zip(&stored).for_each(|(place, &value)| object.write(place, size, value));
                object.is_global()
            })?;
        match undefined_result(&stored).filter(|_| is_result && !self.machine.options.for_comparison) {
            Some(Uncertainty::Undefined(cause, origin)) => Err(self.blame(lane, cause.error(origin, op, "is stored"))),
            _ => Ok(()),
        }
    }

    fn atomic(&mut self, lane: u32) -> Result<()> {
        let Instruction { op, kind, operands, .. } = self.instruction;
        let (scalar, given) = (operands[1].ty.scalar, self.elements(&operands[1..], lane));
        let (address, size) = ((0, self.operand(0, lane)), scalar.bytes());
        if let Some(&value) = given.iter().find(|value| value.uncertainty.is_undefined()) {
            self.settled(value, lane, "is given to an atomic")?;
        }
        let (old, is_global) = self.within(lane, address, (size, size), "atomic", |object, at| {
            (object.read(at, size, *op), object.is_global())
        })?;
        let new = match kind {
            Kind::AtomicCas | Kind::SimtAtomicCas => {
                if old.bits == given[0].bits { given[1] } else { old }.after(&[old, given[0]])
            }
            _ if scalar.is_float() && matches!(op.keyword(), Combiner::Add | Combiner::Sub) => {
                // The hardware keeps subnormals in shared memory.
                let flushes = is_global && ops::Atomic::of(*op).is_some_and(ops::Atomic::flushes);
                self.arithmetic(scalar).atomic_sum(op.keyword(), old, given[0], flushes)
            }
            _ => self.combine(op.keyword(), scalar, old, given[0]),
        };
        self.within(lane, address, (size, size), "atomic", |object, offset| object.write(offset, size, new))?;
        self.give(lane, [old]);
        Ok(())
    }
}

/// What is undefined in a store, but for padding: that of a struct, or the fourth element of a vector of three.
fn undefined_result<'a>(values: &[Datum<'a>]) -> Option<Uncertainty<'a>> {
    let has_defined_element = values.iter().any(|value| !value.uncertainty.is_undefined());
    values.iter().map(|value| value.uncertainty).find(|uncertainty| match uncertainty {
        Uncertainty::Undefined(Cause::PartlyUnwritten, _) => false,
        Uncertainty::Undefined(Cause::Poison | Cause::Unwritten, _) => !has_defined_element,
        _ => uncertainty.is_undefined(),
    })
}
