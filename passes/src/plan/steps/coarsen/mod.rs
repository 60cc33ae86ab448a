//! `plan-coarsen`: thread coarsening. Along each axis in turn, one thread takes over several instances.

mod branches;
pub(super) mod deltas;
mod ids;
pub(super) mod jam;
mod lanes;

use kopt_dialects::{Access, Axis, Function, Keyword, PassContext, Result, target::MAX_ACCESS_BYTES};

pub(in crate::plan) use self::lanes::can_coarsen_lanes;
pub(super) use self::{branches::PREDICATED, ids::PHYSICAL_ID, lanes::STEP as LANES};
use self::{deltas::Deltas, ids::Coarsening};
use super::Transformation;
use crate::{
    analysis::{ranges::Ranges, strides::Strides},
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
        // Coarsening along x would copy the fallback again for each of its cases.
        if draft.fallbacks > 0 && axis != Axis::X && instances[0] > 1 {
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

/// How many instances along x fill one wide access, for the loads that run along x.
pub(super) fn widest_coarsening(function: Function<'_>) -> u32 {
    let strides = Strides::new(function, Axis::X);
    let loads = function.0.walk().into_iter().filter_map(Access::of).filter(|access| access.stored.is_none());
    let runs = loads.map(|load| (strides.of(load.address), load.ty.bytes())).filter(|it| it.0 == it.1 as f64);
    runs.map(|it| it.1.next_power_of_two()).max().map_or(1, |bytes| (MAX_ACCESS_BYTES / bytes).max(1) as u32)
}
