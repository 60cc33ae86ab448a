//! `spmd` to `simt`, to the `llvm` and `nvvm` dialects, to PTX; or to an object file for the host.
//!
//! In: `spmd` kernels after `spmd-expand` and `spmd-scalarize`, with no calls. `simt` settles floating point and member masks, so
//! nothing after it changes a value. Out: PTX with no unresolved symbol.

mod bfloat;
pub mod cuda;
mod format;
pub mod host;
mod nvvm;
mod pairs;
pub mod ptx;
mod simt;

use kopt_dialects::{Pass, passes};

passes! {
    TO_SIMT = Pass::new("spmd-to-simt", "Lower kernels to scalar threads with explicit member masks", simt::run);
    TO_NVVM = Pass::new("simt-to-nvvm", "Lower simt's own operations to llvm and nvvm, and math to libdevice calls", nvvm::run);
    TO_HOST = Pass::new("simt-to-host", "Lower kernels to llvm functions for one instance, and entries that launch them", host::run);
    LEAVE_BLOCKS = Pass::new(
        "host-leave-blocks", "Turn the host's aborts into returns, and its barriers into suspensions", host::exits::run,
    );
}
