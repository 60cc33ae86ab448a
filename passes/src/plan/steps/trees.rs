//! `plan-shuffle-trees`: `spmd-shuffle-trees`, for an entry whose block is known.

use kopt_dialects::{Builder, PassContext, Result, Value};

use super::{Transformation, coarsen::PHYSICAL_ID};
use crate::{
    plan::draft::{Draft, Failure},
    warp::trees::shuffle_trees,
};

pub(super) static STEP: Transformation =
    Transformation::new("plan-shuffle-trees", "Turn an entry's reduction trees in shared memory into shuffles", apply);

fn apply<'a>(draft: &mut Draft<'a>, cx: &PassContext<'a>) -> Result<(), Failure<'a>> {
    // Only a known block is sure to keep the whole gang that a tree needs.
    if draft.function.block_size().is_some() {
        for id in shuffle_trees(draft.function, cx)?.into_iter().filter_map(Value::def) {
            id.set_attr(PHYSICAL_ID, Builder::before(id).unit_attr());
        }
    }
    Ok(())
}
