//! `plan-batch-loads`: deep unrolling, for launches with too few threads to hide latency in any other way.

use kopt_dialects::{PassContext, Result};

use super::Transformation;
use crate::{
    loops::batch::batch_deeply,
    plan::{
        draft::{Draft, Failure},
        recipe::Recipe,
        search::Survey,
    },
};

pub(super) static STEP: Transformation =
    Transformation::new("plan-batch-loads", "Unroll an entry's loops until many loads are in flight", apply)
        .proposed_by(propose, "deep batches of loads");

/// The registers of a thread that loads in flight may take.
const REGISTERS: [u32; 2] = [16, 64];

fn propose(survey: &Survey<'_, '_>) -> Result<Vec<Recipe>> {
    if !survey.has_long_loops() {
        return Ok(Vec::new());
    }
    // A thread of a block of any size has no room for the deepest.
    let deepest = survey.in_rows_of(survey.start, 128).map(|recipe| recipe.with(&STEP, REGISTERS[1]));
    let setting = REGISTERS[usize::from(survey.best.recipe.block.is_some() || survey.best.recipe.layout.regroup)];
    Ok([survey.best.recipe.with(&STEP, setting)].into_iter().chain(deepest).collect())
}

fn apply<'a>(draft: &mut Draft<'a>, cx: &PassContext<'a>) -> Result<(), Failure<'a>> {
    let (function, Some(registers)) = (draft.function, draft.recipe().setting(&STEP)) else { return Ok(()) };
    if !batch_deeply(function, cx, registers.min(REGISTERS[1]).into())? {
        return Err(draft.blocked(function.0, "it has no loop whose loads can start early"));
    }
    Ok(())
}
