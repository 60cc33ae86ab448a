//! Guesses the block that a kernel is launched with. An entry that relies on a guess requires it.

use kopt_dialects::{
    Axis, Function, WARP_SIZE, ops,
    target::{MAX_BLOCK, MAX_BLOCK_THREADS},
};

use super::shared;
use crate::{analysis::axes::Ids, ids::block_start};

/// The block for which an entry that takes any is estimated.
pub(super) fn usual(kernel: Function<'_>) -> [u32; 3] {
    let ids = Ids::read_in(kernel);
    if ids.threads & 0b110 == 0 { [256, 1, 1] } else { [16, 16, 1] }
}

/// The sides that `blockIdx.x * 16 + threadIdx.x` and its like suggest, or else a square array in shared memory.
pub(super) fn likely_tile(kernel: Function<'_>) -> Option<[u32; 3]> {
    let square = || {
        let floats = ops::Storage::of(*shared::arrays(kernel).first()?)?.size() / 4;
        Some(floats.isqrt() as u32).filter(|side| side.is_power_of_two()).map(|side| [side, side, 1])
    };
    stated(kernel).or_else(|| square().filter(is_valid))
}

/// The constants that a kernel multiplies its block's ids by, along each axis on which it reads its thread's.
pub(super) fn stated(kernel: Function<'_>) -> Option<[u32; 3]> {
    let (ops, ids) = (kernel.0.walk(), Ids::read_in(kernel));
    let side = |axis: Axis| match ids.threads >> axis as u8 & 1 {
        0 => Some(1),
        _ => ops.iter().find_map(|&op| block_start(op).filter(|it| it.0 == axis)).and_then(|it| it.1.try_into().ok()),
    };
    Some([side(Axis::X)?, side(Axis::Y)?, side(Axis::Z)?]).filter(is_valid)
}

fn is_valid(sides: &[u32; 3]) -> bool {
    let fits = sides.iter().zip(MAX_BLOCK).all(|(&side, most)| side <= most);
    fits && (WARP_SIZE..=MAX_BLOCK_THREADS).contains(&sides.iter().product())
}
