//! `plan-coarsen-lanes`: thread coarsening of a kernel with shuffles, votes or reductions.
//!
//! A thread runs neighbouring lanes, so its accesses merge as in any coarsened entry, and a warp runs several old ones.

pub(super) mod exchange;
mod prepare;
mod tidy;

use kopt_dialects::{Axis, Builder, Function, Kind, PassContext, Result, WARP_SIZE, target::MAX_BLOCK_THREADS};
use kopt_runtime::plan::limits::SAFE_BLOCK;

use self::exchange::Exchange;
pub(in crate::plan) use self::prepare::can_coarsen_lanes;
use super::{deltas::Deltas, ids::Coarsening, jam, widest_coarsening};
use crate::{
    analysis::{address::Addresses, axes::Ids, ranges::Ranges},
    ids::uncast,
    memory::merge_branches::merge_branches,
    plan::{
        draft::{Detail, Draft, Failure},
        freedom::{self, Freedom},
        guards,
        recipe::{Assumption, Layout, Recipe},
        search::Survey,
        steps::{Transformation, batch},
    },
    simplify::simplify,
};

pub(in crate::plan::steps) static STEP: Transformation =
    Transformation::new("plan-coarsen-lanes", "Give each thread of an entry several lanes of a warp", apply)
        .proposed_by(propose, "shuffles between them in registers");

const USUAL_COUNT: u32 = 4;
const MAX_COUNT: u32 = 8;

/// The registers for loads in flight. A warp now has the rows of several, so fewer warps should be resident.
const BATCHES: [u32; 2] = [16, 64];

fn propose<'a>(survey: &Survey<'a, '_>) -> Result<Vec<Recipe>> {
    let (kernel, start) = (survey.kernel, survey.start);
    let has_warps = start.block.is_none_or(|sides| sides[0] % WARP_SIZE == 0);
    let has_arrays = kernel.0.walk().iter().any(|op| op.kind() == Kind::Alloca);
    let is_free = || freedom::apart_from(kernel, &survey.addresses(), can_coarsen_lanes).is_ok();
    if survey.freedom.is_some() || !has_warps || has_arrays || !is_free() {
        return Ok(Vec::new());
    }
    let (widest, covers) = survey.prepared(start, |function| {
        prepare::number_lanes(function);
        (widest_coarsening(function), flatten(function, survey.cx).then(|| guards::covers(function)))
    })?;
    let mut counts = if widest == 2 { vec![2] } else { vec![USUAL_COUNT, widest.clamp(USUAL_COUNT, MAX_COUNT)] };
    counts.dedup();

    let mut recipes = Vec::new();
    for count in counts {
        let mut recipe = Recipe { layout: Layout { instances: [count, 1, 1], ..start.layout }, ..start.with(&STEP, 1) };
        recipe.assumptions.extend(start.block.is_none().then_some(Assumption::WholeWarps));
        recipes.push(recipe.clone());
        if survey.has_long_loops() {
            recipes.extend(BATCHES.map(|registers| recipe.with(&batch::STEP, registers)));
        } else if let Some(covers) = &covers {
            recipe.assumptions.extend(covers);
            recipe.layout.tile = Some([MAX_BLOCK_THREADS.min(SAFE_BLOCK as u32 * count), 1, 1]);
            recipes.push(recipe);
        } else if freedom::can_merge_groups(kernel, &survey.addresses()) {
            recipes.push(recipe.in_groups([count.min(USUAL_COUNT), 1, 1]));
        }
    }
    Ok(recipes)
}

/// Takes lanes from the global id, and returns whether the kernel then depends on nothing else of its blocks.
fn flatten<'a>(function: Function<'a>, cx: &PassContext<'a>) -> bool {
    for op in function.0.walk() {
        let within_warp = |number: u64| match op.kind() {
            Kind::AndI => number < WARP_SIZE.into(),
            _ => u64::from(WARP_SIZE).is_multiple_of(number),
        };
        let is_lane = matches!(op.kind(), Kind::RemUI | Kind::RemSI | Kind::AndI)
            && op.operand(1).constant().is_some_and(within_warp)
            && uncast(op.operand(0)).def_of(Kind::ThreadId).is_some_and(|id| id.keyword::<Axis>() == Axis::X);
        if is_lane {
            let id = Builder::before(op).op(Kind::GlobalId, &[]).keyword(Axis::X).value(op.result().ty());
            op.set_operands(&[id, op.operand(1)]);
        }
    }
    function.eliminate_dead_code();
    let freedom = freedom::apart_from(function, &cx.analysis::<Addresses>(function), can_coarsen_lanes);
    freedom.ok() == Some(Freedom::Flat) && Ids::read_in(function).blocks == 1
}

fn is_flat<'a>(function: Function<'a>, cx: &PassContext<'a>) -> Result<bool> {
    let copy = Draft::new(function, "", &Recipe::default(), Detail::Sketch)?.function;
    prepare::number_lanes(copy);
    let is_flat = flatten(copy, cx);
    copy.0.erase();
    Ok(is_flat)
}

fn apply<'a>(draft: &mut Draft<'a>, cx: &PassContext<'a>) -> Result<(), Failure<'a>> {
    let (function, instances) = (draft.function, draft.recipe().layout.instances);
    if draft.recipe().setting(&STEP).is_none() {
        return Ok(());
    }
    if draft.recipe().layout.tile.is_some() && !is_flat(function, cx)? {
        return Err(draft.blocked(function.0, "it depends on its block, which would change"));
    }
    prepare::run(draft, cx)?;
    let count = instances[0];
    let is_too_narrow = |op| Exchange::of(op).is_some_and(|exchange| exchange.width() < count);
    if let Some(op) = function.0.walk().into_iter().find(|&op| is_too_narrow(op)) {
        return Err(draft.blocked(op, "this operation spans fewer lanes than a thread would run"));
    }
    // This leaves the other ids in 32 bits, as for any entry.
    for axis in [Axis::Z, Axis::Y] {
        Coarsening { axis, count: 1 }.rewrite(function)?;
    }
    let instance = Coarsening { axis: Axis::X, count }.rewrite(function)?;
    let ranges = cx.analysis::<Ranges>(function);
    let deltas = Deltas::of_lanes(function.body(), instance, count, &ranges);
    if let Some(obstacle) = jam::obstacle(function, &deltas) {
        return Err(draft.blocked(obstacle.op, obstacle.reason));
    }
    draft.fallbacks += jam::jam(function, instance, &deltas, draft.detail)?;
    function.eliminate_dead_code();
    tidy::number_values(function.body());
    simplify(function, cx);
    merge_branches(function);
    tidy::erase_unused_shuffles(function.body());
    draft.state.layout.instances = [count, 1, 1];
    Ok(())
}
