//! The launches in which combining atomics is worth a trial. The more instances a block has, the fewer atomics are left.

use kopt_dialects::{Kind, Result, WARP_SIZE, target::MAX_BLOCK_THREADS};
use kopt_runtime::plan::limits::SAFE_BLOCK;

use super::{COUNTERS, STEP, Targets, counters, update};
use crate::plan::{
    freedom,
    recipe::{Assumption, Layout, Recipe},
    search::Survey,
    steps::coarsen::widest_coarsening,
};

/// The work-groups of a block. One with more instances in a thread has fewer threads, and as many as that.
const GROUPS: u32 = 4;

/// The instances of a thread in one work-group.
const USUAL_COUNT: u32 = 4;
const MAX_COUNT: u32 = 8;

pub(super) fn propose<'a>(survey: &Survey<'a, '_>) -> Result<Vec<Recipe>> {
    let (kernel, cx) = (survey.kernel, survey.cx);
    if kernel.0.walk().iter().all(|op| op.kind() != Kind::Atomic) {
        return Ok(Vec::new());
    }
    let (has_targets, has_counters, width) = survey.prepared(survey.start, |function| {
        let is_free = update::obstacle(function, cx).is_none();
        let has_counters = is_free && !counters::find(function, cx).is_empty();
        (is_free && Targets::find(function, cx).is_some(), has_counters, widest_coarsening(function))
    })?;
    if !has_targets && !has_counters {
        return Ok(Vec::new());
    }

    let best = &survey.best.recipe;
    let mut recipes = vec![best.clone()];
    if !survey.has_long_loops() {
        // Only the last block of a launch is ragged, so one entry serves all sizes.
        let any_size = survey.start.without(|it| matches!(it, Assumption::Multiple { .. }));
        let coarsened = |start: &Recipe, count| Recipe {
            layout: Layout { instances: [count, 1, 1], ..start.layout },
            ..start.clone()
        };
        let tiled = |count: u32| {
            // Each work-group has its own counter, so merging them would save none of those atomics.
            let groups = if has_targets { GROUPS.max(count) } else { 1 };
            let threads = (MAX_BLOCK_THREADS / count).min(SAFE_BLOCK as u32);
            let row = survey.in_rows_of(&coarsened(&any_size, count), threads).map(|it| it.in_groups([groups, 1, 1]));
            let tile = survey.in_tiles([WARP_SIZE * count, threads / WARP_SIZE, 1]);
            row.or(tile.map(|tile| coarsened(&tile, count).in_groups([1, groups, 1])))
        };
        let mut counts = vec![best.layout.instances[0].min(USUAL_COUNT), width.min(MAX_COUNT)];
        counts.dedup();
        let flat: Vec<_> = counts.into_iter().filter_map(tiled).collect();
        if flat.is_empty() && has_targets && freedom::can_merge_groups(kernel, &survey.addresses()) {
            recipes.push(best.in_groups([GROUPS, 1, 1]));
        }
        recipes.extend(flat);
    }
    let steps = [(&STEP, has_targets), (&COUNTERS, has_counters)].into_iter().filter(|step| step.1);
    Ok(recipes.into_iter().map(|recipe| steps.clone().fold(recipe, |recipe, step| recipe.with(step.0, 1))).collect())
}
