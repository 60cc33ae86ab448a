//! Analyses of `spmd`, and passes from `spmd` to better `spmd`.
//!
//! In and out: a module of `spmd` functions. Each pass is correct on any valid input, and keeps every value
//! that has no fast-math flag bit for bit. Those after `spmd-scalarize` only improve scalar code. Budgets
//! count operations and rounds, never time, so the same input always gives the same output.

pub mod analysis;
mod fp_mode;
mod merge_stores;
mod promote;
mod raise_loops;
mod saturate;
mod scalarize;
mod unroll;
mod version;

pub use fp_mode::FpMode;
use kopt_dialects::Pass;

/// This crate's passes.
pub static PASSES: [Pass; 10] = [
    Pass::new("spmd-fp-mode", "Set the fast-math flags to strict, contract or fast", fp_mode::run)
        .with_options(&["mode"]),
    Pass::new("spmd-scalarize", "Split vector arithmetic into lanes, and make index an i64", scalarize::run),
    Pass::new("spmd-raise-loops", "Turn counting scf.while loops into scf.for", raise_loops::run),
    Pass::new("spmd-unroll", "Unroll small loops with a constant trip count", unroll::run),
    Pass::new("spmd-promote", "Keep private arrays with constant indices in values", promote::run),
    Pass::new("spmd-version-alignment", "Test alignment at run time where that allows wide accesses", version::run),
    Pass::new("spmd-saturate", "Fuse, coalesce loads and simplify, by equality saturation", saturate::run)
        .with_options(&["max-rounds", "max-growth"]),
    Pass::new("spmd-merge-stores", "Merge adjacent stores into wide ones", merge_stores::run),
    Pass::new("spmd-print-addresses", "Note each access's address form on it", analysis::print::addresses),
    Pass::new("spmd-print-uniformity", "Note each result's uniformity on it", analysis::print::uniformity),
];
