//! `plan-fold`: constant propagation and unrolling, once a block or an argument is constant.

use kopt_dialects::{Axis, Builder, Kind, PassContext, Result};

use super::{Transformation, regroup::thin_out};
use crate::{
    analysis::address::Addresses,
    ids::raise_with_block,
    loops::unroll::unroll_loops,
    plan::{
        assume::guarded_divisor,
        draft::{Draft, Failure},
        freedom::{self, Freedom},
        recipe::Assumption,
    },
    simplify::simplify,
};

pub(super) static STEP: Transformation =
    Transformation::new("plan-fold", "Fold the constants that an entry assumes, and unroll", apply);

fn apply<'a>(draft: &mut Draft<'a>, cx: &PassContext<'a>) -> Result<(), Failure<'a>> {
    let recipe = draft.recipe();
    for op in draft.function.launch_ids() {
        if recipe.assumptions.contains(&Assumption::Thin { axis: op.keyword::<Axis>() as u8 }) {
            thin_out(op);
        }
    }
    let is_positive = |parameter| recipe.assumptions.contains(&Assumption::Positive { parameter });
    let guards = draft.function.0.walk().into_iter().filter(|&op| guarded_divisor(op).is_some_and(is_positive));
    let guards: Vec<_> = guards.collect();
    for &op in &guards {
        let fails = || Builder::before(op).zero(op.result().ty());
        op.replace_with(&[if op.kind() == Kind::MaxUI { op.operand(0) } else { fails() }]);
    }
    if !guards.is_empty() {
        simplify(draft.function, cx);
    }
    if recipe.block.is_some() || recipe.assumptions.iter().any(|it| matches!(it, Assumption::Equal { .. })) {
        simplify(draft.function, cx);
        // A kernel that shares memory needs its threads' places, which global ids would hide from the search for trees.
        if freedom::of(draft.function, &cx.analysis::<Addresses>(draft.function)).ok() == Some(Freedom::Independent) {
            recipe.block.inspect(|&sides| raise_with_block(draft.function, sides));
        }
        if unroll_loops(draft.function)? {
            simplify(draft.function, cx);
        }
    }
    Ok(())
}
