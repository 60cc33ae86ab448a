//! `plan-registers`: tells ptxas how many registers an entry with a register tile or a deep batch may take.
//!
//! Left alone, it aims at more resident warps than such an entry needs, and starts loads late or spills to get them.

use kopt_dialects::{Builder, PassContext, Result, names};
use kopt_runtime::plan::time::REGISTER_FILE;

use super::Transformation;
use crate::plan::{
    draft::{Draft, Failure},
    estimate::pressure,
};

pub(super) static STEP: Transformation =
    Transformation::new("plan-registers", "Give ptxas a budget of registers for each large entry", apply);

/// The estimate is rough, and a spill costs more than a block fewer.
const MARGIN: f64 = 1.25;

/// With this few, ptxas's own choice is good.
const FEW_REGISTERS: u64 = 32;

/// Half the warps that a multiprocessor could hold have this many each.
const MIN_BUDGET: u64 = 64;

fn apply<'a>(draft: &mut Draft<'a>, _: &PassContext<'a>) -> Result<(), Failure<'a>> {
    let (entry, recipe) = (draft.function, draft.recipe());
    let is_plain = recipe.settings.is_empty() && recipe.layout.groups == [1; 3];
    let Some(sides) = entry.block_size().filter(|_| !is_plain) else { return Ok(()) };
    let registers = pressure::once_scheduled(entry);
    if registers > FEW_REGISTERS && entry.0.attr(names::MIN_BLOCKS).or(entry.0.attr(names::MAX_REGISTERS)).is_none() {
        let threads = (sides.iter().product::<i64>() as u64).next_multiple_of(128);
        let budget = ((registers as f64 * MARGIN) as u64).next_multiple_of(8).max(MIN_BUDGET);
        // Small blocks give up little for more room.
        let blocks = u64::from(REGISTER_FILE) / (threads * budget);
        let blocks = if blocks > 3 && budget > MIN_BUDGET { blocks - 1 } else { blocks.max(1) };
        entry.0.set_attr(names::MIN_BLOCKS, Builder::before(entry.0).number_attr(blocks));
    }
    Ok(())
}
