//! `plan-fold`: constant propagation and unrolling, once a block or an argument is constant.

use kopt_dialects::{PassContext, Result};

use super::Transformation;
use crate::{
    loops::unroll::unroll_loops,
    plan::{
        draft::{Draft, Failure},
        recipe::Assumption,
    },
    simplify::simplify,
};

pub(super) static STEP: Transformation =
    Transformation::new("plan-fold", "Fold the constants that an entry assumes, and unroll", apply);

fn apply<'a>(draft: &mut Draft<'a>, cx: &PassContext<'a>) -> Result<(), Failure<'a>> {
    let recipe = draft.recipe();
    if recipe.block.is_some() || recipe.assumptions.iter().any(|it| matches!(it, Assumption::Equal { .. })) {
        simplify(draft.function, cx);
        if unroll_loops(draft.function)? {
            simplify(draft.function, cx);
        }
    }
    Ok(())
}
