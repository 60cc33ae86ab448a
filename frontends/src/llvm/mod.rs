//! LLVM IR to `spmd`.

pub(crate) mod atomics;
mod convergence;
mod copies;
pub(crate) mod declarations;
mod functions;
mod globals;
mod intrinsics;
mod layout;
mod memory;
pub(crate) mod operations;
mod origin;
mod parameters;
mod prepare;
mod printing;
mod translation;

pub(crate) use functions::to_func;
pub use prepare::{Preparation, prepare_llvm};
pub(crate) use translation::{Importer, to_spmd};
