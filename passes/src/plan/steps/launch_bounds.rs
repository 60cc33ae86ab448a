//! `plan-launch-bounds`: carries the kernel's limits on its blocks over to the entry's launch.

use kopt_dialects::{Builder, PassContext, Result, names, target::MAX_BLOCK_THREADS};
use kopt_runtime::plan::{limits::SAFE_BLOCK, time::REGISTER_FILE};

use super::Transformation;
use crate::plan::draft::{Draft, Failure};

pub(super) static STEP: Transformation =
    Transformation::new("plan-launch-bounds", "Declare the largest block of each entry", apply);

fn apply<'a>(draft: &mut Draft<'a>, _: &PassContext<'a>) -> Result<(), Failure<'a>> {
    let (kernel, entry, layout) = (draft.kernel.0, draft.function.0, draft.state.layout);
    // ptxas lets a limit on registers override one on the block, so it must fit the largest block by itself.
    let declared = draft.function.block_size().map(|sides| sides.iter().product::<i64>() as u64);
    let largest = kernel.number(names::MAX_BLOCK_SIZE).unwrap_or(MAX_BLOCK_THREADS.into());
    let any = if layout.regroup { SAFE_BLOCK } else { largest.div_ceil(layout.instances_per_thread().into()) };
    let threads = declared.unwrap_or(any).max(1);
    if let Some(registers) = entry.number(names::MAX_REGISTERS) {
        // Warps get registers in eights, and each quarter of a multiprocessor has its own.
        let room = u64::from(REGISTER_FILE) / threads.next_multiple_of(128) / 8 * 8;
        entry.set_attr(names::MAX_REGISTERS, Builder::before(entry).number_attr(registers.min(room)));
    }
    // The limits are on the source's blocks, which regrouping replaces.
    if layout.regroup {
        return Ok(());
    }
    // ptxas must leave enough registers for the largest block that the plan may launch.
    if declared.is_none() {
        entry.set_attr(names::MAX_BLOCK_SIZE, Builder::before(entry).number_attr(threads));
    }
    // A block of several work-groups needs the registers of several.
    kernel
        .attr(names::MIN_BLOCKS)
        .filter(|_| layout.groups == [1; 3])
        .inspect(|&count| entry.set_attr(names::MIN_BLOCKS, count));
    Ok(())
}
