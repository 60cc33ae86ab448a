//! From `spmd` to better `spmd`.

use super::list;
use crate::Options;

/// Gives each kernel the plain form that the rest works on.
const PREPARE: &[&str] = &[
    "spmd-expand",
    "spmd-scalarize",
    "spmd-canonicalize",
    "loop-invariant-code-motion",
    "spmd-raise-loops",
    "spmd-unroll",
    "spmd-canonicalize",
    "spmd-promote",
    "loop-invariant-code-motion",
    "cse",
    "spmd-merge-branches",
];

const OPTIMIZE: &[&str] = &[
    "spmd-shuffle-trees",
    "spmd-accumulate",
    "spmd-widen-loops",
    "spmd-version-alignment",
    "spmd-simplify",
    "spmd-reuse",
    "spmd-share-reciprocals",
    "spmd-explain",
    "spmd-saturate",
    "spmd-merge-stores",
    "spmd-mark-read-only",
    "loop-invariant-code-motion",
    "spmd-walk-pointers",
    "spmd-canonicalize",
    "cse",
];

pub(super) fn passes(options: &Options) -> Vec<String> {
    let plan: &[_] = if options.plan { &["spmd-plan"] } else { &[] };
    list(&[PREPARE, plan, OPTIMIZE].concat())
}
