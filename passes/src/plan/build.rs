//! Makes the code of one entry.

use kopt_dialects::{Axis, Builder, Function, Keyword, Result, Values, names};
use kopt_runtime::plan::{Entry, Requirement};

use super::{
    Obstacle, assume,
    ids::{self, Coarsening},
    jam,
    steps::Steps,
};
use crate::{
    accumulate::accumulate,
    analysis::known::{Globals, Known},
    merge_branches::merge_branches,
    reuse::reuse,
    simplify::{simplify, sweep},
    trees::shuffle_trees,
    unroll::unroll_loops,
    widen_loops::widen_loops,
};

const LARGEST_BLOCK: u64 = 1024;

#[derive(Clone, Copy, PartialEq)]
pub(super) enum Detail {
    /// Only what most threads run. It serves for an estimate, and must then be erased.
    Sketch,
    Full,
}

pub(super) struct Built<'a> {
    pub function: Function<'a>,
    /// How many branches need code for threads whose instances part.
    pub partings: u32,
}

/// Puts the entry's function after `kernel`.
pub(super) fn build<'a>(
    kernel: Function<'a>,
    entry: &Entry,
    globals: &Globals<'a>,
    detail: Detail,
) -> Result<Result<Built<'a>, Obstacle<'a>>> {
    let function = specialise(kernel, entry, globals)?;
    // Only a known block is sure to keep the whole gang that a tree needs.
    let threads = if function.block_size().is_some() { shuffle_trees(function, globals)? } else { Values::new() };
    accumulate(function, globals, false)?;
    ids::permute(function, entry.axes);
    if entry.regroup {
        ids::flatten(function);
    }

    // Along x last, so that its instances end up side by side.
    let mut partings = 0;
    for (&axis, count) in Axis::ALL.iter().zip(entry.instances).rev() {
        let instance = Coarsening { axis, count, threads: &threads }.rewrite(function)?;
        if count == 1 {
            continue;
        }
        let known = Known::new(function, globals, &[]);
        let steps = Steps::new(function.body(), instance, count, &known);
        let mut obstacle = jam::obstacle(function, &steps);
        if obstacle.is_none() {
            partings += jam::jam(function, instance, &steps, detail)?;
            let reason = "rows would part at a bound";
            obstacle = (partings > 0 && axis != Axis::X).then_some(Obstacle { op: kernel.0, reason });
        }
        if let Some(obstacle) = obstacle {
            // Its operation goes with the copy.
            let op = kernel.0.walk().into_iter().find(|op| op.location() == obstacle.op.location()).unwrap_or(kernel.0);
            function.0.erase();
            return Ok(Err(Obstacle { op, ..obstacle }));
        }
        sweep(function);
        simplify(function, globals);
        merge_branches(function);
    }
    if entry.instances[0] == 1 {
        simplify(function, globals);
    }
    // ptxas must leave enough registers for the largest block that the plan may launch.
    if !entry.regroup && function.block_size().is_none() {
        let largest = kernel.0.number(names::MAX_BLOCK_SIZE).unwrap_or(LARGEST_BLOCK);
        let threads = largest.div_ceil(entry.instances.iter().product::<u32>().into());
        function.0.set_attr(names::MAX_BLOCK_SIZE, Builder::before(function.0).number_attr(threads));
    }
    // It counts the source's blocks, which regrouping replaces.
    kernel
        .0
        .attr(names::MIN_BLOCKS)
        .filter(|_| !entry.regroup)
        .inspect(|&count| function.0.set_attr(names::MIN_BLOCKS, count));
    widen_loops(function, globals, false)?;
    reuse(function, globals);
    Ok(Ok(Built { function, partings }))
}

/// A copy of `kernel` under the entry's requirements, for the kernel's own launch.
pub(super) fn specialise<'a>(kernel: Function<'a>, entry: &Entry, globals: &Globals<'a>) -> Result<Function<'a>> {
    let function = assume::copy(kernel, entry)?;
    let makes_constants =
        |requirement: &Requirement| matches!(requirement, Requirement::Equal { .. } | Requirement::Block { .. });
    if entry.requires.iter().any(makes_constants) {
        simplify(function, globals);
        if unroll_loops(function)? {
            simplify(function, globals);
        }
    }
    Ok(function)
}
