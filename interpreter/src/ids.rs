//! Where an instance is in the launch.

use kopt_dialects::{Axis, Keyword, Kind, Result};
use smallvec::SmallVec;

use crate::{
    datum::{Datum, truncate},
    machine::position,
    step::{Execution, Lanes},
    tasks::Task,
};

impl Execution<'_, '_, '_, '_> {
    /// Executes an id or size.
    pub fn identify(&mut self) -> Option<Result<()>> {
        use Kind::*;
        let (instruction, launch, block) = (self.instruction, self.machine.launch, self.machine.block);
        let (first, width) = (self.gang.first, self.gang.width);
        let along = |sides: [u32; 3]| u64::from(sides[instruction.op.keyword::<Axis>() as usize]);
        let thread = |lane: u32| along(position((first + lane).into(), launch.block));
        let id = |lane: u32| {
            Some(match instruction.kind {
                ThreadId | SimtThreadId => thread(lane),
                BlockId | SimtBlockId => along(block),
                BlockDim | SimtBlockDim => along(launch.block),
                GridDim | SimtGridDim => along(launch.grid),
                GlobalId => along(block) * along(launch.block) + thread(lane),
                GlobalSize => along(launch.grid) * along(launch.block),
                LaneId | SimtLaneId => lane.into(),
                GangSize => width.into(),
                GangId => self.gang_id(),
                GangCount => self.gang_count(),
                SimtLowerLanes => Lanes::first(lane).0.into(),
                TaskIndex | TaskCount => self.task_id(),
                _ => return None,
            })
        };
        let numbers: SmallVec<[u64; 32]> = self.active.map(id).collect::<Option<_>>()?;
        for (lane, number) in self.active.zip(numbers) {
            self.give(lane, [Datum::new(truncate(instruction.results[0].ty.scalar, number.into()))]);
        }
        Some(Ok(()))
    }

    pub fn gang_id(&self) -> u64 {
        (self.gang.first / self.gang.width).into()
    }

    pub fn gang_count(&self) -> u64 {
        self.machine.launch.block.iter().product::<u32>().div_ceil(self.gang.width).into()
    }

    fn task_id(&self) -> u64 {
        let Task { index, count } = self.task();
        match (self.instruction.kind, self.instruction.op.number(Axis::ATTRIBUTE)) {
            (Kind::TaskIndex, Some(axis)) => index[axis as usize],
            (Kind::TaskIndex, None) => (index[2] * count[1] + index[1]).wrapping_mul(count[0]).wrapping_add(index[0]),
            (_, Some(axis)) => count[axis as usize],
            (_, None) => count.into_iter().fold(1, u64::wrapping_mul),
        }
    }
}
