//! The ways into `spmd`.
//!
//! In: OpenCL C (through [`clang`]), LLVM IR for nvptx64 or spir64, or upstream `gpu` MLIR. Out: a module of `spmd`
//! kernels and globals, with `scf` control flow and no calls. Every operation keeps its source line, and
//! whatever has no meaning in `spmd` is refused there by name.
//!
//! Both routes have three steps: make each kernel a `func.func` of `cf` branches, let upstream's
//! `lift-cf-to-scf` structure it, and translate its operations.

mod calls;
pub mod clang;
mod cuda;
pub mod gpu;
mod limits;
mod llvm;
mod numbers;
mod objects;
mod opencl;
mod switches;
pub mod tools;

use kopt_dialects::{Pass, passes};
pub use llvm::{Preparation, prepare_llvm};

passes! {
    CHAIN_SWITCHES =
        Pass::new("cf-chain-switches", "Turn a switch whose cases fall through into a chain of tests", switches::run);
    CHECK_CALLS =
        Pass::new("spmd-check-calls", "Refuse recursion, calls to functions with no body, and code beyond the limits", calls::run);
    LLVM_TO_FUNC = Pass::new("llvm-to-func", "Make each LLVM kernel a func.func with cf branches", llvm::to_func);
    LLVM_TO_SPMD = Pass::new("llvm-to-spmd", "Translate LLVM operations and built-ins to spmd", llvm::to_spmd);
}

/// Marks a kernel between the first step and the last, while it may still hold branches.
const UNTRANSLATED_KERNEL: &str = "gpu.kernel";
