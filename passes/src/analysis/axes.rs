//! Which of the launch's ids each value depends on.
//!
//! In a product of matrices, `a[row * n + k]` does not depend on x, so the instances along x share it. A loaded value is
//! taken to depend on what its address does, so this only feeds estimates.

use kopt_dialects::{Axis, Function, Kind, Loop, Op, Value, WARP_SIZE};

use super::{
    dataflow::{Dataflow, Solution},
    flow::EdgeKind,
};

/// A bit for each axis, along which a value differs between a block's threads or between blocks.
#[derive(Clone, Copy, Default, PartialEq)]
pub(crate) struct Ids {
    pub threads: u8,
    pub blocks: u8,
}

/// The bits of `id / n` and `id % n`, which are like two axes in place of x.
const ROW: u8 = 1 << 3;
const COLUMN: u8 = 1 << 4;

/// The bit of a value that differs between a warp's lanes, and not between warps.
const LANE: u8 = 1 << 3;

impl Ids {
    /// Whether it differs between any two blocks that `all` tells apart.
    pub fn separates(self, all: Self) -> bool {
        let has_x = self.blocks & (ROW | COLUMN) == ROW | COLUMN;
        (self.blocks | u8::from(has_x)) & all.blocks == all.blocks
    }

    /// The ids that `op` reads itself.
    pub fn read_by(op: Op<'_>) -> Self {
        let bit = |is_read: bool| if is_read { 1 << op.keyword::<Axis>() as u8 } else { 0 };
        Self {
            threads: bit(matches!(op.kind(), Kind::ThreadId | Kind::GlobalId))
                | u8::from(op.kind().reads_gang_layout()),
            blocks: bit(matches!(op.kind(), Kind::BlockId | Kind::GlobalId)),
        }
    }

    /// The ids that `function` reads.
    pub fn read_in(function: Function<'_>) -> Self {
        function.launch_ids().map(Self::read_by).fold(Self::default(), Self::union)
    }

    pub fn union(self, other: Self) -> Self {
        Self { threads: self.threads | other.threads, blocks: self.blocks | other.blocks }
    }
}

#[derive(Default)]
pub(crate) struct Axes<'a>(Solution<'a, Ids>);

impl<'a> Axes<'a> {
    pub fn new(function: Function<'a>) -> Self {
        Self::default().solve(function.body())
    }

    pub fn of(&self, value: Value<'a>) -> Ids {
        self.0.get(&value).copied().unwrap_or_default()
    }
}

impl<'a> Dataflow<'a> for Axes<'a> {
    type Fact = Ids;

    fn solution(&mut self) -> &mut Solution<'a, Ids> {
        &mut self.0
    }

    fn join(one: Ids, other: Ids) -> Ids {
        one.union(other)
    }

    fn top(_: Value<'a>) -> Ids {
        Ids { threads: 0b111, blocks: 0b111 }
    }

    fn transfer(&self, op: Op<'a>) -> Option<Ids> {
        let ids = op.operands().into_iter().map(|operand| self.of(operand)).fold(Ids::read_by(op), Ids::union);
        let splits = || self.of(op.operand(0)).blocks == 1 && op.operand(1).constant().is_none();
        let blocks = match op.kind() {
            Kind::DivSI | Kind::DivUI if splits() => ROW,
            Kind::RemSI | Kind::RemUI if splits() => COLUMN,
            Kind::SubI if splits() && self.of(op.operand(1)).blocks == ROW => COLUMN,
            _ => ids.blocks,
        };
        // `threadIdx.x % 32` is the same in every warp.
        let is_lane = ids.threads == 1 && ids.blocks == 0 && is_within_warp(op);
        Some(Ids { blocks, threads: if is_lane { LANE } else { ids.threads } })
    }

    fn induction_variable(&self, counted: &Loop<'a>) -> Ids {
        self.of(counted.lower).union(self.of(counted.step))
    }

    fn incoming(&self, source: Value<'a>, _: EdgeKind) -> Option<Ids> {
        Some(self.of(source))
    }
}

/// Whether it is a lane's id, or keeps only the bits of one.
fn is_within_warp(op: Op<'_>) -> bool {
    let lanes = u64::from(WARP_SIZE);
    match op.kind() {
        Kind::AndI => op.operand(1).constant().is_some_and(|mask| mask < lanes),
        Kind::RemUI | Kind::RemSI => op.operand(1).constant().is_some_and(|by| lanes.is_multiple_of(by)),
        kind => kind == Kind::LaneId,
    }
}
