//! LLVM IR to `spmd`.

pub(crate) mod atomics;
mod convergence;
mod copies;
pub(crate) mod declarations;
mod formats;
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

use kopt_dialects::Pass;
pub use prepare::{Preparation, prepare_llvm};
pub(crate) use translation::Importer;

pub(crate) static PASSES: &[Pass] = &[
    Pass::new("llvm-to-func", "Make each LLVM kernel a func.func with cf branches", functions::to_func),
    Pass::new("llvm-to-spmd", "Translate LLVM operations and built-ins to spmd", translation::to_spmd),
];
