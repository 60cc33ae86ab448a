//! One operation, as a gang's active lanes execute it.

use kopt_dialects::{Diagnostic, Kind, Op, Result, ops};
use rustc_hash::FxHashMap;
use smallvec::SmallVec;

use crate::{
    async_copies::Copies,
    datum::{Cause, Datum, Uncertainty},
    floats, integers,
    machine::{Machine, position},
    program::{Instruction, Slot},
    tasks::Task,
};

/// A set of lanes. As an iterator it gives them from the lowest.
#[derive(Clone, Copy, Default, PartialEq)]
pub(crate) struct Lanes(pub u32);

impl Lanes {
    pub fn first(count: u32) -> Self {
        Self(((1u64 << count) - 1) as u32)
    }

    pub fn is_empty(self) -> bool {
        self.0 == 0
    }

    pub fn contains(self, lane: u32) -> bool {
        self.0.checked_shr(lane).is_some_and(|rest| rest & 1 == 1)
    }

    pub fn with(self, other: Self) -> Self {
        Self(self.0 | other.0)
    }

    pub fn without(self, other: Self) -> Self {
        Self(self.0 & !other.0)
    }
}

impl Iterator for Lanes {
    type Item = u32;

    fn next(&mut self) -> Option<u32> {
        let lane = (self.0 != 0).then_some(self.0.trailing_zeros())?;
        self.0 &= self.0 - 1;
        Some(lane)
    }
}

impl FromIterator<u32> for Lanes {
    fn from_iter<I: IntoIterator<Item = u32>>(lanes: I) -> Self {
        Self(lanes.into_iter().fold(0, |mask, lane| mask | 1 << lane))
    }
}

pub(crate) struct Gang<'a> {
    /// The number of its first instance in the block.
    pub first: u32,
    pub width: u32,
    /// The lanes that exist and have not finished.
    pub running: Lanes,
    pub registers: Vec<Datum<'a>>,
    /// What each `alloca` gave each lane, at each depth of recursion.
    pub private: FxHashMap<(Op<'a>, u32, usize), u64>,
    /// For each lane in a recursion, its registers before each recursive call.
    pub saved: FxHashMap<u32, Vec<Vec<Datum<'a>>>>,
    /// The asynchronous copies that each lane has not waited for.
    pub copies: FxHashMap<u32, Copies<'a>>,
}

impl<'a> Gang<'a> {
    pub fn new(first: u32, width: u32, running: Lanes) -> Self {
        Self {
            first,
            width,
            running,
            registers: Vec::new(),
            private: FxHashMap::default(),
            saved: FxHashMap::default(),
            copies: FxHashMap::default(),
        }
    }

    /// How many recursive calls a lane is in.
    pub fn depth(&self, lane: u32) -> usize {
        self.saved.get(&lane).map_or(0, Vec::len)
    }

    pub fn save_registers(&mut self, lane: u32) {
        let own = self.registers.iter().skip(lane as usize).step_by(self.width as usize);
        self.saved.entry(lane).or_default().push(own.copied().collect());
    }

    pub fn restore_registers(&mut self, lane: u32) {
        let saved = self.saved.get_mut(&lane).and_then(Vec::pop).unwrap_or_default();
        let own = self.registers.iter_mut().skip(lane as usize).step_by(self.width as usize);
        own.zip(saved).for_each(|(cell, value)| *cell = value);
    }

    fn index(&self, slot: Slot, element: usize, lane: u32) -> usize {
        // A scalar operand serves every element.
        (slot.start + if slot.ty.length.is_some() { element } else { 0 }) * self.width as usize + lane as usize
    }

    pub fn get(&self, slot: Slot, element: usize, lane: u32) -> Datum<'a> {
        self.registers[self.index(slot, element, lane)]
    }

    pub fn cell(&mut self, slot: Slot, element: usize, lane: u32) -> &mut Datum<'a> {
        let index = self.index(slot, element, lane);
        &mut self.registers[index]
    }
}

pub(crate) type Data<'a> = SmallVec<[Datum<'a>; 4]>;

pub(crate) struct Execution<'s, 'm, 'a, 'o> {
    pub machine: &'s mut Machine<'m, 'a, 'o>,
    pub gang: &'s mut Gang<'a>,
    pub instruction: &'m Instruction<'a>,
    pub active: Lanes,
    /// The task that a launch is running, if one is.
    pub launched: Option<Task>,
}

impl<'a> Execution<'_, '_, 'a, '_> {
    /// Executes an operation that holds no others.
    pub fn execute(&mut self) -> Result<()> {
        let Instruction { op, kind, .. } = *self.instruction;
        match kind {
            Kind::Constant => self.constant(),
            Kind::Poison => self.map(|_, _| Ok(Datum::undefined(Cause::Poison, op))),
            Kind::Select => {
                self.map(|_, inputs| Ok(inputs[if inputs[0].is_true() { 1 } else { 2 }].after(&inputs[..1])))
            }
            Kind::Opaque | Kind::OpaqueValue | Kind::SimtOpaque | Kind::SimtOpaqueValue => {
                self.copy_asynchronously().or_else(|| self.on_matrices()).unwrap_or_else(|| self.simulate())
            }
            Kind::Bitcast => self.map(|_, inputs| Ok(inputs[0])),
            Kind::Freeze | Kind::SimtFreeze => self.map(|_, inputs| {
                Ok(if inputs[0].uncertainty.is_undefined() { Datum::new(inputs[0].bits) } else { inputs[0] })
            }),
            _ => (self.identify().or_else(|| self.access()).or_else(|| self.access_array()))
                .or_else(|| self.across_lanes())
                .or_else(|| self.on_pairs())
                .or_else(|| self.on_matrices())
                .or_else(|| self.copy_asynchronously())
                .or_else(|| self.debug())
                .or_else(|| self.rearrange())
                .or_else(|| floats::execute(self))
                .or_else(|| integers::execute(self))
                .unwrap_or_else(|| Err(op.unsupported())),
        }
    }

    fn constant(&mut self) -> Result<()> {
        let (op, slot) = (self.instruction.op, self.instruction.results[0]);
        for index in 0..slot.ty.count() {
            let number = op
                .attr(ops::Constant::VALUE)
                .and_then(|all| if slot.ty.length.is_some() { all.element(index) } else { Some(all) });
            let bits = number.and_then(|number| {
                let wide = || number.to_string().split(' ').next()?.parse::<i128>().ok();
                number.bits().map(u128::from).or_else(|| Some(crate::datum::truncate(slot.ty.scalar, wide()? as u128)))
            });
            let value = Datum::new(bits.ok_or_else(|| op.error("unsupported kind of constant"))?);
            self.active.for_each(|lane| *self.gang.cell(slot, index, lane) = value);
        }
        Ok(())
    }

    /// One lane's value of a scalar operand.
    pub fn operand(&self, number: usize, lane: u32) -> Datum<'a> {
        self.gang.get(self.instruction.operands[number], 0, lane)
    }

    /// The elements of these values, one after another.
    pub fn elements(&self, slots: &[Slot], lane: u32) -> Data<'a> {
        slots.iter().flat_map(|&slot| (0..slot.ty.count()).map(move |index| self.gang.get(slot, index, lane))).collect()
    }

    /// The inverse of [`Self::elements`].
    pub fn assign(&mut self, slots: &[Slot], lane: u32, elements: impl IntoIterator<Item = Datum<'a>>) {
        let cells = slots.iter().flat_map(|&slot| (0..slot.ty.count()).map(move |index| (slot, index)));
        cells.zip(elements).for_each(|((slot, index), value)| *self.gang.cell(slot, index, lane) = value);
    }

    /// Sets the elements of one lane's results.
    pub fn give(&mut self, lane: u32, elements: impl IntoIterator<Item = Datum<'a>>) {
        self.assign(&self.instruction.results, lane, elements);
    }

    /// Does `work` for each active lane, in this run's order.
    pub fn each(&mut self, mut work: impl FnMut(&mut Self, u32) -> Result<()>) -> Result<()> {
        let active = self.active;
        let lanes = self.machine.ordered(self.gang.width.into()).map(|lane| lane as u32);
        lanes.filter(|&lane| active.contains(lane)).try_for_each(|lane| work(self, lane))
    }

    /// Computes each element of each result from the operands' elements there. `work` is told the result's number.
    pub fn map(&mut self, mut work: impl FnMut(usize, &[Datum<'a>]) -> Result<Datum<'a>>) -> Result<()> {
        let Instruction { operands, results, .. } = self.instruction;
        let mut inputs = Data::from_elem(Datum::default(), operands.len());
        for (number, &result) in results.iter().enumerate() {
            for (index, lane) in (0..result.ty.count()).flat_map(|index| self.active.map(move |lane| (index, lane))) {
                inputs.iter_mut().zip(operands).for_each(|(input, &slot)| *input = self.gang.get(slot, index, lane));
                match work(number, &inputs) {
                    Ok(value) => *self.gang.cell(result, index, lane) = value,
                    Err(error) => return Err(self.blame(lane, error)),
                }
            }
        }
        Ok(())
    }

    /// The bits of a value that must be defined, such as a branch condition or an address. `role` continues "an
    /// undefined value …".
    pub fn settled(&mut self, value: Datum<'a>, lane: u32, role: &str) -> Result<u128> {
        let op = self.instruction.op;
        match value.uncertainty {
            Uncertainty::Undefined(cause, origin) => return Err(self.blame(lane, cause.error(origin, op, role))),
            uncertainty if uncertainty.has_fixed_bits() || self.machine.unsettled.is_some() => {}
            _ => self.machine.unsettled = Some(op.error("").place.unwrap_or(kopt_dialects::Place::new("", 0, 0))),
        }
        Ok(value.bits)
    }

    /// An error at this operation, in one instance.
    pub fn fault(&self, lane: u32, message: impl Into<String>) -> Diagnostic {
        self.blame(lane, self.instruction.op.error(message))
    }

    /// Names the instance in an error.
    pub fn blame(&self, lane: u32, mut error: Diagnostic) -> Diagnostic {
        let thread = position((self.gang.first + lane).into(), self.machine.launch.block);
        let [thread, block] = [thread, self.machine.block].map(|[x, y, z]| format!("({x},{y},{z})"));
        error.message += &format!(", in thread {thread} of block {block}");
        error
    }
}
