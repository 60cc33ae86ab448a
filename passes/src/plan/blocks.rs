//! Guesses the block that a kernel is launched with. An entry that relies on a guess requires it.

use kopt_dialects::{Axis, Function, Kind, Op, Value, WARP_SIZE, ops, target::MAX_BLOCK_THREADS};

use super::shared;
use crate::analysis::axes::Ids;

/// The block for which an entry that takes any is estimated.
pub(super) fn usual(kernel: Function<'_>) -> [u32; 3] {
    let ids = Ids::read_in(kernel);
    if ids.threads & 0b110 == 0 { [256, 1, 1] } else { [16, 16, 1] }
}

/// The two sides that `blockIdx.x * 16 + threadIdx.x` and its like suggest, or else a square array in shared memory.
pub(super) fn likely_tile(kernel: Function<'_>) -> Option<[u32; 3]> {
    let square = || {
        let floats = ops::Storage::of(*shared::arrays(kernel).first()?)?.size() / 4;
        Some(floats.isqrt() as u32).filter(|side| side.is_power_of_two()).map(|side| [side, side, 1])
    };
    let sides = stated_tile(kernel).or_else(square)?;
    (WARP_SIZE..=MAX_BLOCK_THREADS).contains(&sides[0].saturating_mul(sides[1])).then_some(sides)
}

/// The constants that a kernel multiplies its block's ids along x and y by, if it reads its thread's along both.
pub(super) fn stated_tile(kernel: Function<'_>) -> Option<[u32; 3]> {
    let ops = kernel.0.walk();
    let side = |axis| ops.iter().find_map(|&op| block_start(op).filter(|it| it.0 == axis)).map(|it| it.1);
    (Ids::read_in(kernel).threads == 0b11).then_some([side(Axis::X)?, side(Axis::Y)?, 1])
}

/// The axis and the constant of `blockIdx.x * 16`.
fn block_start(op: Op<'_>) -> Option<(Axis, u32)> {
    let side = match op.kind() {
        Kind::MulI => op.operand(1).constant()?,
        Kind::ShLI => 1 << op.operand(1).constant()?.min(63),
        _ => return None,
    };
    let axis = uncast(op.operand(0)).def_of(Kind::BlockId)?.keyword();
    (2..=MAX_BLOCK_THREADS.into()).contains(&side).then_some((axis, side as u32))
}

/// A value before it was extended, or cut to no fewer than 32 bits. Ids keep their values through those.
pub(super) fn uncast(mut value: Value<'_>) -> Value<'_> {
    let is_cast = |op: &Op<'_>| matches!(op.kind(), Kind::ExtSI | Kind::ExtUI | Kind::TruncI);
    while let Some(op) = value.def().filter(|op| is_cast(op) && op.result().scalar().bits() >= 32) {
        value = op.operand(0);
    }
    value
}
