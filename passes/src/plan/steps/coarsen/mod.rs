//! `plan-coarsen`: thread coarsening. Along each axis in turn, one thread takes over several instances.

mod branches;
pub(super) mod deltas;
mod ids;
pub(super) mod jam;

use kopt_dialects::{Axis, Keyword, PassContext, Result};

pub(super) use self::{branches::PREDICATED, ids::PHYSICAL_ID};
use self::{deltas::Deltas, ids::Coarsening};
use super::Transformation;
use crate::{
    analysis::ranges::Ranges,
    memory::merge_branches::merge_branches,
    plan::draft::{Draft, Failure, Obstacle},
    simplify::simplify,
};

pub(super) static STEP: Transformation =
    Transformation::new("plan-coarsen", "Give each thread of an entry several instances", apply);

fn apply<'a>(draft: &mut Draft<'a>, cx: &PassContext<'a>) -> Result<(), Failure<'a>> {
    let (function, instances) = (draft.function, draft.recipe().layout.instances);
    // An earlier step may have mapped the instances in a way of its own.
    if draft.state.layout.instances != [1; 3] || draft.state.layout.team > 1 {
        return Ok(());
    }
    // Along x last, so that its instances end up side by side.
    for (&axis, count) in Axis::ALL.iter().zip(instances).rev() {
        let instance = Coarsening { axis, count }.rewrite(function)?;
        if count == 1 {
            continue;
        }
        let ranges = cx.analysis::<Ranges>(function);
        let deltas = Deltas::new(function.body(), instance, count, &ranges);
        if let Some(obstacle) = jam::obstacle(function, &deltas) {
            return Err(draft.blocked(obstacle.op, obstacle.reason));
        }
        draft.fallbacks += jam::jam(function, instance, &deltas, draft.detail)?;
        if draft.fallbacks > 0 && axis != Axis::X {
            return Err(Failure::Blocked(Obstacle {
                op: draft.kernel.0,
                reason: "rows would diverge at a bounds check",
            }));
        }
        function.eliminate_dead_code();
        simplify(function, cx);
        merge_branches(function);
    }
    function.launch_ids().for_each(|id| id.remove_attr(PHYSICAL_ID));
    if instances[0] == 1 {
        simplify(function, cx);
    }
    draft.state.layout.instances = instances;
    Ok(())
}
