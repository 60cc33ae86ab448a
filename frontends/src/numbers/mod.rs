//! Arithmetic that several inputs have and `spmd` lacks, built from what it has. All of it takes scalars or vectors.

pub(crate) mod integers;
pub(crate) mod reals;
pub(crate) mod rounding;
