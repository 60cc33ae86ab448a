//! The demands of code that feeds the tensor cores. Its addresses are swizzled, so their strides tell nothing.

use kopt_dialects::{Access, Kind, Op, Space, WARP_SIZE, ops, target::CACHE_LINE_BYTES};
use kopt_runtime::plan::time::GPU;

use super::traffic::Demand;

/// On an access: together with its like, it moves whole lines with no bank conflict, and a stage ahead of their use.
pub(in crate::plan) const STAGED: &str = "plan.staged";

/// The demand of `op`, if it is such code. `merged` are its bytes once its neighbours have joined it.
pub(super) fn demand(op: Op<'_>, merged: Option<u64>) -> Option<Demand> {
    let of_warp = |bytes: u64| (bytes * u64::from(WARP_SIZE)) as f64;
    let passes = |bytes| (of_warp(bytes) / CACHE_LINE_BYTES as f64).max(1.0);
    let from_l2 = |bytes, l1| Demand { l1, l2: of_warp(bytes) / GPU.memory.l2_bytes_per_cycle, ..Demand::default() };
    Some(match op.kind() {
        Kind::Ldmatrix => Demand { l1: op.results().len() as f64, latency: GPU.latency.l1.into(), ..Demand::default() },
        Kind::CopyAsync => from_l2(ops::CopyAsync(op).size(), passes(ops::CopyAsync(op).size())),
        _ => {
            let access = Access::of(op).filter(|_| op.attr(STAGED).is_some() && merged != Some(0))?;
            match (merged.unwrap_or(access.ty.bytes()), access.space()) {
                (bytes, Space::Shared) => Demand { l1: passes(bytes), ..Demand::default() },
                // A lane's chunk is 16 bytes from the next, however little of it one load takes.
                (bytes, _) => Demand { latency: GPU.latency.l2.into(), ..from_l2(bytes, passes(16)) },
            }
        }
    })
}
