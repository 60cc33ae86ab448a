//! The ways into `spmd`.
//!
//! In: OpenCL C (through [`clang`]), LLVM IR for nvptx64, or upstream `gpu` MLIR. Out: a module of `spmd`
//! kernels and globals, with `scf` control flow and no calls. Every operation keeps its source line, and
//! whatever has no meaning in `spmd` is refused there by name.
//!
//! Both routes have three steps: make each kernel a `func.func` of `cf` branches, let upstream's
//! `lift-cf-to-scf` structure it, and translate its operations.

mod calls;
pub mod clang;
mod gpu;
mod llvm;
mod objects;
mod opencl;
mod switches;

pub use gpu::{has_gpu_module, needs_upstream_reduction};
use kopt_dialects::Pass;
pub use llvm::prepare_llvm;

/// This crate's passes.
pub static PASSES: [Pass; 6] = [
    Pass::new("cf-chain-switches", "Turn a switch whose cases fall through into a chain of tests", switches::run),
    Pass::new("spmd-check-calls", "Refuse recursion, and calls to functions with no body", calls::run),
    Pass::new("llvm-to-func", "Make each LLVM kernel a func.func with cf branches", llvm::to_func),
    Pass::new("llvm-to-spmd", "Translate LLVM operations and OpenCL built-ins to spmd", llvm::to_spmd),
    Pass::new("gpu-to-func", "Replace the module by the contents of its gpu.modules, as func.funcs", gpu::to_func)
        .with_options(&["module"]),
    Pass::new("gpu-to-spmd", "Translate gpu and memref operations to spmd", gpu::to_spmd).with_options(&["bare-ptr"]),
];

/// Marks a kernel between the first step and the last, while it may still hold branches.
const UNTRANSLATED_KERNEL: &str = "gpu.kernel";
