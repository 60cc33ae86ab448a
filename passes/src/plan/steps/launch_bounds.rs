//! `plan-launch-bounds`: carries the kernel's limits on its blocks over to the entry's launch.

use kopt_dialects::{Builder, PassContext, Result, names, target::MAX_BLOCK_THREADS};

use super::Transformation;
use crate::plan::draft::{Draft, Failure};

pub(super) static STEP: Transformation =
    Transformation::new("plan-launch-bounds", "Declare the largest block of each entry", apply);

fn apply<'a>(draft: &mut Draft<'a>, _: &PassContext<'a>) -> Result<(), Failure<'a>> {
    let (kernel, entry, layout) = (draft.kernel.0, draft.function.0, draft.state.layout);
    // The limits are on the source's blocks, which regrouping replaces.
    if layout.regroup {
        return Ok(());
    }
    // ptxas must leave enough registers for the largest block that the plan may launch.
    if draft.function.block_size().is_none() {
        let largest = kernel.number(names::MAX_BLOCK_SIZE).unwrap_or(MAX_BLOCK_THREADS.into());
        let threads = largest.div_ceil(layout.instances_per_thread().into());
        entry.set_attr(names::MAX_BLOCK_SIZE, Builder::before(entry).number_attr(threads));
    }
    // A block of several work-groups needs the registers of several.
    kernel
        .attr(names::MIN_BLOCKS)
        .filter(|_| layout.groups == [1; 3])
        .inspect(|&count| entry.set_attr(names::MIN_BLOCKS, count));
    Ok(())
}
