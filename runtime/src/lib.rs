//! Launches kernels, on a GPU or on a PTX simulator. It links no MLIR or LLVM, so a program can ship with it alone.
//!
//! In: PTX, a [`Launch`], an [`Argument`] for each parameter, and the bytes of the buffers. Out: the buffers as the
//! kernel left them, or the fault that stopped it.

#[cfg(feature = "cuda")]
pub mod cuda;
pub mod host;
pub mod plan;

#[doc(hidden)]
pub use kopt_simulator::printf;
pub use kopt_simulator::{Argument, Launch, Limits, ptx, sim};
