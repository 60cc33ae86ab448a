//! Where merging work-groups is worth a trial.

use kopt_dialects::{Kind, Op, Result, WARP_SIZE};
use kopt_runtime::plan::time::Bound;

use crate::{
    analysis::axes::Ids,
    plan::{
        blocks,
        freedom::{self, Freedom},
        recipe::Recipe,
        search::Survey,
    },
};

/// Register tiles, for work-groups that share what they stage.
const TILES: [[u32; 3]; 2] = [[8, 8, 1], [4, 4, 1]];

/// For work-groups that only do too little.
const ROWS: [[u32; 3]; 2] = [[2, 1, 1], [4, 1, 1]];

/// Four such work-groups make a usual block, so any number of those divides.
const NARROW_ROW: u32 = 64;

pub(super) fn propose(survey: &Survey<'_, '_>) -> Result<Vec<Recipe>> {
    if !freedom::can_merge_groups(survey.kernel, &survey.addresses()) {
        return Ok(Vec::new());
    }
    let mut recipes = Vec::new();
    let is_tiled = survey.freedom == Some(Freedom::WithinBlocks) && Ids::read_in(survey.kernel).blocks & 0b11 == 0b11;
    if is_tiled && matches!(survey.bound(), Bound::L1 | Bound::L2 | Bound::Issue) {
        let block = survey.start.block.or_else(|| blocks::likely_tile(survey.kernel));
        let start = Recipe { block, ..survey.start.unaligned() };
        recipes.extend(block.iter().flat_map(|_| TILES).map(|groups| start.in_groups(groups)));
    }
    let best = &survey.best.recipe;
    let threads =
        best.block.map_or(WARP_SIZE, |sides| sides.iter().product::<u32>() / best.layout.instances_per_thread());
    if matches!(survey.bound(), Bound::Launch | Bound::Latency) && !survey.has_long_loops() && threads >= WARP_SIZE {
        let row = survey.in_rows(best).unwrap_or_else(|| best.clone());
        recipes.extend(ROWS.map(|groups| row.in_groups(groups)));
    }
    // Neighbouring instances share a row only if its length divides. Work-groups need nothing of it.
    let divides = |op: &Op<'_>| {
        matches!(op.kind(), Kind::DivSI | Kind::DivUI | Kind::RemSI | Kind::RemUI) && op.operand(1).constant().is_none()
    };
    if !survey.has_loops() && survey.kernel.0.walk().iter().any(divides) {
        recipes.extend(survey.in_rows_of(&survey.start.unaligned(), NARROW_ROW).map(|row| row.in_groups(ROWS[1])));
    }
    Ok(recipes)
}
