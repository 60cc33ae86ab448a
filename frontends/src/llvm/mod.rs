//! LLVM IR to `spmd`.

pub(crate) mod atomics;
mod calls;
mod convergence;
mod copies;
pub(crate) mod declarations;
mod functions;
mod globals;
mod inlining;
mod intrinsics;
mod layout;
mod memory;
pub(crate) mod operations;
mod origin;
mod packed;
mod parameters;
mod prepare;
mod printing;
mod refusals;
mod translation;

pub(crate) use functions::to_func;
pub use prepare::{Preparation, named_chip, prepare_llvm};
pub(crate) use translation::{Importer, to_spmd};
