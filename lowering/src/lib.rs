//! `spmd` to `simt`, to the `llvm` and `nvvm` dialects, to PTX.
//!
//! In: `spmd` kernels after `spmd-scalarize`, with no calls. `simt` settles floating point and member masks, so
//! nothing after it changes a value. Out: PTX with no unresolved symbol.

pub mod cuda;
mod nvvm;
pub mod ptx;
mod simt;

use kopt_dialects::Pass;

/// This crate's passes.
pub static PASSES: [Pass; 2] = [
    Pass::new("spmd-to-simt", "Lower kernels to scalar threads with explicit member masks", simt::run),
    Pass::new("simt-to-nvvm", "Lower simt's own operations to llvm and nvvm, and math to libdevice calls", nvvm::run),
];
