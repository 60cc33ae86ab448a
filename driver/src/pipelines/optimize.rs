//! From `spmd` to better `spmd`.

use super::list;
use crate::Options;

const OPTIMIZE: &[&str] = &[
    "spmd-expand",
    "spmd-scalarize",
    "spmd-canonicalize",
    "loop-invariant-code-motion",
    "spmd-raise-loops",
    "spmd-unroll",
    "spmd-canonicalize",
    "spmd-promote",
    "cse",
    "spmd-version-alignment",
    "spmd-saturate",
    "spmd-merge-stores",
    "spmd-canonicalize",
    "cse",
];

pub(super) fn passes(_: &Options) -> Vec<String> {
    list(OPTIMIZE)
}
