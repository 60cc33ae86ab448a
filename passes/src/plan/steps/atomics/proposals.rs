//! The launches in which combining atomics is worth a trial. The more instances a block has, the fewer atomics are left.

use indexmap::IndexSet;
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

const THREADS: u32 = SAFE_BLOCK as u32;

/// The instances of a thread in one work-group.
const USUAL_COUNT: u32 = 4;
const MAX_COUNT: u32 = 8;

pub(super) fn propose<'a>(survey: &Survey<'a, '_>) -> Result<Vec<Recipe>> {
    let (kernel, cx) = (survey.kernel, survey.cx);
    if kernel.0.walk().iter().all(|op| op.kind() != Kind::Atomic) {
        return Ok(Vec::new());
    }
    // A block that lies along x shares the most addresses, such as `&sums[y]`.
    let in_a_row = survey.tiled(survey.start, [THREADS, 1, 1]);
    let (has_targets, has_counters, width) =
        survey.prepared(in_a_row.as_ref().unwrap_or(survey.start), |function| {
            let is_free = update::obstacle(function, cx).is_none();
            let has_counters = is_free && !counters::find(function, cx).is_empty();
            (is_free && Targets::find(function, cx).is_some(), has_counters, widest_coarsening(function))
        })?;
    if !has_targets && !has_counters {
        return Ok(Vec::new());
    }

    let (best, has_rows) = (&survey.best.recipe, survey.in_rows(survey.start).is_none());
    let coarsened =
        |start: &Recipe, count| Recipe { layout: Layout { instances: [count, 1, 1], ..start.layout }, ..start.clone() };
    let usual = best.layout.instances[0].min(USUAL_COUNT);
    let mut recipes = vec![best.clone()];
    if survey.has_long_loops() {
        recipes.extend(in_a_row.filter(|_| has_rows).map(|row| coarsened(&row, usual)));
    } else if in_a_row.is_some() {
        // Only the last block of a row is ragged, so one entry serves all sizes.
        let any_size = survey.start.without(|it| matches!(it, Assumption::Multiple { .. }));
        for count in IndexSet::from([usual, width.min(MAX_COUNT)]) {
            // Each work-group has its own counter, so merging them would save none of those atomics.
            let groups = if has_targets { GROUPS.max(count) } else { 1 };
            let threads = (MAX_BLOCK_THREADS / count).min(THREADS);
            let row = survey.tiled(if has_rows { survey.start } else { &any_size }, [threads * count, 1, 1]);
            recipes.extend(row.map(|row| coarsened(&row, count).in_groups([if has_rows { 1 } else { groups }, 1, 1])));
            let tile = survey.in_tiles([WARP_SIZE * count, threads / WARP_SIZE, 1]).filter(|_| has_rows);
            recipes.extend(tile.map(|tile| coarsened(&tile, count).in_groups([1, groups, 1])));
        }
    } else if has_targets && freedom::can_merge_groups(kernel, &survey.addresses()) {
        recipes.push(best.in_groups([GROUPS, 1, 1]));
    }
    let steps = [(&STEP, has_targets), (&COUNTERS, has_counters)].into_iter().filter(|step| step.1);
    Ok(recipes.into_iter().map(|recipe| steps.clone().fold(recipe, |recipe, step| recipe.with(step.0, 1))).collect())
}
