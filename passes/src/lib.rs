//! Analyses of `spmd`, and passes from `spmd` to better `spmd`.
//!
//! In and out: a module of `spmd` functions. Each pass is correct on any valid input, and keeps every value
//! that has no fast-math flag bit for bit. Those after `spmd-scalarize` only improve scalar code. Budgets
//! count operations and rounds, never time, so the same input always gives the same output.

mod accumulate;
pub mod analysis;
mod explain;
mod fp_mode;
mod merge_branches;
mod merge_stores;
mod plan;
mod promote;
mod raise_loops;
mod read_only;
mod reciprocals;
mod reuse;
mod saturate;
mod scalarize;
mod simplify;
mod slopes;
mod trees;
mod unroll;
mod version;
mod walk_pointers;
mod widen_loops;

pub use fp_mode::FpMode;
use kopt_dialects::Pass;
pub use plan::read_plan;
pub use saturate::RewriteRule;

/// This crate's passes.
pub static PASSES: &[Pass] = &[
    Pass::new("spmd-fp-mode", "Set the fast-math flags to strict, contract or fast", fp_mode::run)
        .with_options(&["mode"]),
    Pass::new("spmd-scalarize", "Split vector arithmetic into lanes, and make index an i64", scalarize::run),
    Pass::new("spmd-raise-loops", "Turn counting scf.while loops into scf.for", raise_loops::run),
    Pass::new("spmd-unroll", "Unroll small loops with a constant trip count", unroll::run),
    Pass::new("spmd-promote", "Keep private arrays with constant indices in values", promote::run),
    Pass::new("spmd-merge-branches", "Move out of a branch the accesses that both arms make", merge_branches::run),
    Pass::new("spmd-plan", "Add specialised and coarsened entries, and their launch plan", plan::run),
    Pass::new("spmd-shuffle-trees", "Let one gang work through a tree in shared memory", trees::run),
    Pass::new("spmd-accumulate", "Keep in a register what a loop updates in memory", accumulate::run),
    Pass::new("spmd-widen-loops", "Unroll loops whose rounds' accesses can merge", widen_loops::run),
    Pass::new("spmd-simplify", "Settle integer arithmetic by the conditions around it", simplify::run),
    Pass::new("spmd-reuse", "Forward stores to loads, drop dead stores and share address bases", reuse::run),
    Pass::new("spmd-version-alignment", "Test alignment at run time where that allows wide accesses", version::run),
    Pass::new("spmd-explain", "Make remarks on what keeps code from being faster", explain::run),
    Pass::new("spmd-saturate", "Fuse, coalesce loads and simplify, by equality saturation", saturate::run)
        .with_options(&["max-rounds", "max-growth", "rules"]),
    Pass::new("spmd-merge-stores", "Merge adjacent stores into wide ones", merge_stores::run),
    Pass::new("spmd-share-reciprocals", "Divide once for the quotients that share a divisor", reciprocals::run),
    Pass::new("spmd-mark-read-only", "Mark the loads of restrict buffers that nothing writes", read_only::run),
    Pass::new("spmd-walk-pointers", "Carry the addresses that move evenly through a loop", walk_pointers::run),
    Pass::new("spmd-print-addresses", "Note each access's address form on it", analysis::print::addresses),
    Pass::new("spmd-print-uniformity", "Note each result's uniformity on it", analysis::print::uniformity),
];
