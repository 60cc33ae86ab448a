//! Analyses of `spmd`, and passes from `spmd` to better `spmd`.
//!
//! In and out: a module of `spmd` functions. Each pass is correct on any valid input, and keeps every value
//! that has no fast-math flag bit for bit. Those after `spmd-scalarize` only improve scalar code. Budgets
//! count operations and iterations, never time, so the same input always gives the same output.

pub mod analysis;
mod cost;
mod explain;
mod fp_mode;
mod ids;
mod if_conversion;
mod loops;
mod memory;
pub mod plan;
mod reciprocals;
mod saturate;
mod scalarize;
mod simplify;
mod source_names;
pub mod warp;

pub use fp_mode::FpMode;
use kopt_dialects::{Function, Pass, passes};
pub use saturate::RewriteRule;

use self::{analysis::print, plan::is_general};

/// Passes that version code skip specialised entries, whose assumptions replace the run-time tests.
fn is_general_kernel(function: Function<'_>) -> bool {
    function.is_kernel() && is_general(function)
}

passes! {
    FP_MODE = Pass::new("spmd-fp-mode", "Set the fast-math flags to strict, contract or fast", fp_mode::run)
        .with_options(&["mode"]);
    ALLOW_TF32 = Pass::on_functions("spmd-allow-tf32", "Let each kernel's f32 factors be cut to tf32", fp_mode::allow_tf32)
        .only(|function| function.is_kernel());
    EXPAND = Pass::new("spmd-expand", "Build the library's operations from the core's", warp::expand::run)
        .with_options(&["gang-size"]);
    SCALARIZE = Pass::new("spmd-scalarize", "Split vector arithmetic into scalars, and make index an i64", scalarize::run);
    RAISE_IDS = Pass::on_functions("spmd-raise-ids", "Find global ids where CUDA spells them out", ids::run);
    RAISE_LOOPS = Pass::on_functions("spmd-raise-loops", "Turn counting scf.while loops into scf.for", loops::raise::run);
    UNROLL = Pass::on_functions("spmd-unroll", "Unroll small loops with a constant trip count", loops::unroll::run);
    SROA = Pass::on_functions("spmd-promote", "SROA: keep private arrays with constant indices in values", memory::sroa::run);
    MERGE_BRANCHES = Pass::on_functions(
        "spmd-merge-branches", "Hoist and sink the accesses that both arms of a branch make", memory::merge_branches::run,
    );
    SHUFFLE_TREES = Pass::on_functions(
        "spmd-shuffle-trees", "Turn a reduction tree in shared memory into shuffles", warp::trees::run,
    ).only(is_general_kernel);
    SCALAR_PROMOTION = Pass::on_functions(
        "spmd-accumulate", "Scalar promotion: keep in a register what a loop updates in memory", loops::scalar_promotion::run,
    );
    WIDEN_LOOPS = Pass::on_functions(
        "spmd-widen-loops", "Partly unroll loops whose iterations' accesses can merge", loops::widen::run,
    ).only(is_general);
    VERSION_ALIGNMENT = Pass::on_functions(
        "spmd-version-alignment", "Test alignment at run time where that allows wide accesses", memory::version_alignment::run,
    ).only(is_general_kernel);
    BATCH_LOADS = Pass::on_functions(
        "spmd-batch-loads", "Partly unroll strided loops, so that more loads are in flight", loops::batch::run,
    );
    SIMPLIFY = Pass::on_functions("spmd-simplify", "Simplify integer arithmetic by the conditions around it", simplify::run);
    FORWARDING = Pass::on_functions(
        "spmd-reuse", "Load forwarding, dead-store elimination and shared address bases", memory::forwarding::run,
    );
    SHARE_RECIPROCALS = Pass::on_functions(
        "spmd-share-reciprocals", "Divide once for the quotients that share a divisor", reciprocals::run,
    );
    EXPLAIN = Pass::on_functions("spmd-explain", "Make remarks on what keeps code from being faster", explain::run)
        .only(is_general);
    SATURATE = Pass::new("spmd-saturate", "Fuse, coalesce loads and simplify, by equality saturation", |module, cx| {
        saturate::run(module, cx, is_general)
    }).with_options(&["max-rounds", "max-growth", "rules"]);
    MERGE_STORES = Pass::on_functions("spmd-merge-stores", "Merge adjacent stores into wide ones", memory::merge_stores::run);
    PAIR = Pass::on_functions("spmd-pair", "Pair like operations on 16-bit floats, in an e-graph", saturate::pairs::run);
    MARK_READ_ONLY = Pass::on_functions(
        "spmd-mark-read-only", "Mark the loads of restrict buffers that nothing writes", memory::read_only::run,
    );
    STRENGTH_REDUCTION = Pass::on_functions(
        "spmd-walk-pointers", "Strength reduction: carry addresses through a loop", loops::strength_reduction::run,
    );
    FOLD_UNIFORM = Pass::on_functions(
        "spmd-fold-uniform", "Fold cross-lane operations on uniform values, and aggregate a gang's atomics", warp::uniform::run,
    ).only(|function| function.is_kernel());
    PRINT_ADDRESSES = Pass::on_functions("spmd-print-addresses", "Note each access's address form on it", print::addresses);
    PRINT_RANGES = Pass::on_functions("spmd-print-ranges", "Note each result's range and known bits on it", print::ranges);
    PRINT_STRIDES = Pass::on_functions("spmd-print-strides", "Note each result's stride on it", print::strides);
    PRINT_UNIFORMITY = Pass::on_functions("spmd-print-uniformity", "Note each result's uniformity on it", print::uniformity);
}
