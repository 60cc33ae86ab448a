//! Where an instance is in the launch.

use kopt_dialects::{Axis, Kind, Result};

use crate::{
    datum::{Datum, truncate},
    machine::position,
    step::Step,
};

impl Step<'_, '_, '_, '_> {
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
                _ => return None,
            })
        };
        for lane in self.active {
            let number = id(lane)?.into();
            self.give(lane, [Datum::new(truncate(instruction.results[0].ty.scalar, number))]);
        }
        Some(Ok(()))
    }
}
