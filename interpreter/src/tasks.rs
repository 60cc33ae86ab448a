//! How `foreach` shares out a range, and how a launch counts its tasks.

use kopt_dialects::{Result, Scalar};

use crate::{
    datum::{Datum, signed, truncate},
    program::{Instruction, Slot},
    step::{Execution, Lanes},
};

/// A task's place in its launch, along x, y and z.
#[derive(Clone, Copy)]
pub(crate) struct Task {
    pub index: [u64; 3],
    pub count: [u64; 3],
}

impl Task {
    /// The one after it, with x counting fastest.
    pub fn next(mut self) -> Option<Self> {
        let axis = (0..3).find(|&axis| self.index[axis] + 1 < self.count[axis])?;
        self.index[..axis].fill(0);
        self.index[axis] += 1;
        Some(self)
    }
}

/// A launch's counts, and its task's arguments.
pub(crate) fn launch_operands<'i>(launch: &'i Instruction<'_>) -> (&'i [Slot], &'i [Slot]) {
    launch.operands.split_at(launch.op.integers("operandSegmentSizes")[0] as usize)
}

impl<'a> Execution<'_, '_, 'a, '_> {
    /// The first task of this launch, unless it has none.
    pub fn first_task(&mut self) -> Result<Option<Task>> {
        let mut count = [1; 3];
        for (side, &slot) in count.iter_mut().zip(launch_operands(self.instruction).0) {
            *side = signed(Scalar::I32, self.agreed(slot, "the number of tasks")?).max(0) as u64;
        }
        Ok((!count.contains(&0)).then_some(Task { index: [0; 3], count }))
    }

    /// The task that is running. Outside a launch, each gang of the grid is one.
    pub fn task(&self) -> Task {
        self.launched.unwrap_or_else(|| {
            let [mut index, mut count] = [self.machine.block, self.machine.launch.grid].map(|it| it.map(u64::from));
            index[0] = index[0] * self.gang_count() + self.gang_id();
            count[0] *= self.gang_count();
            Task { index, count }
        })
    }

    /// Gives each active lane its first index of this `foreach`, and returns the lanes that have one.
    pub fn share_out(&mut self) -> Result<Lanes> {
        let (foreach, first) = (self.instruction, self.active.0.trailing_zeros());
        let scalar = foreach.operands[0].ty.scalar;
        let mut bound = |number| self.agreed(foreach.operands[number], "a bound of 'foreach'");
        let (lower, upper) = (signed(scalar, bound(0)?), signed(scalar, bound(1)?));
        if (upper - lower) >> (scalar.bits() - 1) > 0 {
            return Err(self.fault(first, format!("the length of the range from {lower} to {upper} overflows")));
        }
        let indices = self.active.zip(lower..);
        Ok(indices
            .filter(|&(lane, index)| self.move_to(foreach, lane, index, &foreach.operands[2..]))
            .map(|it| it.0)
            .collect())
    }

    /// Ends an iteration of a `foreach` that `stride` lanes began, and returns the lanes that have another.
    pub fn stride_on(&mut self, foreach: &Instruction<'a>, stride: u32) -> Lanes {
        let (counter, carried) = (self.arguments(foreach, 0)[0], &self.instruction.operands);
        let active = self.active;
        let goes_on = |&lane: &u32| {
            let index = signed(counter.ty.scalar, self.gang.get(counter, 0, lane).bits);
            self.move_to(foreach, lane, index + i128::from(stride), carried)
        };
        active.filter(goes_on).collect()
    }

    /// Whether `index` is in the range. If not, the carried values are the results.
    fn move_to(&mut self, foreach: &Instruction<'a>, lane: u32, index: i128, carried: &[Slot]) -> bool {
        let (arguments, upper) = (self.arguments(foreach, 0), foreach.operands[1]);
        let is_inside = index < signed(upper.ty.scalar, self.gang.get(upper, 0, lane).bits);
        self.assign(if is_inside { &arguments[1..] } else { &foreach.results }, lane, self.elements(carried, lane));
        *self.gang.cell(arguments[0], 0, lane) = Datum::new(truncate(upper.ty.scalar, index as u128));
        is_inside
    }
}
