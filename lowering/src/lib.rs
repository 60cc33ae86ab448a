//! `spmd` to `simt`, to the `llvm` and `nvvm` dialects, to PTX; or to an object file for the host.
//!
//! In: `spmd` kernels after `spmd-expand` and `spmd-scalarize`, with no calls. `simt` settles floating point and member masks, so
//! nothing after it changes a value. Out: PTX with no unresolved symbol.

mod bfloat;
mod combining;
pub mod cuda;
mod expand;
mod format;
pub mod host;
mod nvvm;
pub mod ptx;
mod simt;
mod uniform;

use kopt_dialects::Pass;

/// This crate's passes.
pub static PASSES: [Pass; 6] = [
    Pass::new("spmd-expand", "Build the library's operations from the core's", expand::run)
        .with_options(&["gang-size"]),
    Pass::new(
        "spmd-fold-uniform",
        "Fold cross-lane operations on uniform values, and gather a gang's atomics",
        uniform::run,
    ),
    Pass::new("spmd-to-simt", "Lower kernels to scalar threads with explicit member masks", simt::run),
    Pass::new("simt-to-nvvm", "Lower simt's own operations to llvm and nvvm, and math to libdevice calls", nvvm::run),
    Pass::new(
        "simt-to-host",
        "Lower kernels to llvm functions for one instance, and entries that launch them",
        host::run,
    ),
    Pass::new(
        "host-leave-blocks",
        "Turn the host's aborts into returns, and its barriers into suspensions",
        host::exits::run,
    ),
];
