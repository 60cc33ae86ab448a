//! Loop transformations.

pub(crate) mod batch;
mod groups;
pub(crate) mod raise;
pub(crate) mod scalar_promotion;
pub(crate) mod strength_reduction;
pub(crate) mod strided;
pub(crate) mod unroll;
mod while_loop;
pub(crate) mod widen;
