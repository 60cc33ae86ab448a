//! The ways into `spmd`.
//!
//! In: OpenCL C or CUDA C++ (through [`clang`]), LLVM IR for nvptx64 or spir64, or upstream `gpu` MLIR. Out: a module
//! of `spmd` functions and globals, with `scf` control flow. Every operation keeps its source line. An instruction that
//! `spmd` does not model passes through, and what cannot be compiled at all is refused at its line.
//!
//! Both routes have three steps: make each kernel a `func.func` of `cf` branches, let upstream's
//! `lift-cf-to-scf` structure it, and translate its operations.

mod calls;
pub mod clang;
mod cuda;
pub mod gpu;
mod kernels;
mod limits;
mod link;
mod llvm;
mod numbers;
mod objects;
mod opencl;
mod switches;
pub mod tools;

pub use kernels::{IfAbsent, Selection, kernels_of, names_kernel};
use kopt_dialects::{Pass, passes};
pub use llvm::{Preparation, named_chip, prepare_llvm};
pub use opencl::source_name;

passes! {
    CHAIN_SWITCHES =
        Pass::new("cf-chain-switches", "Turn a switch whose cases fall through into a chain of tests", switches::run);
    CHECK_CALLS =
        Pass::new("spmd-check-calls", "Settle which calls stay, and refuse missing bodies and code beyond the limits", calls::run)
            .with_options(&["inline-all"]);
    LINK = Pass::new("spmd-link", "Join nested modules, and resolve their symbols", link::run).with_options(&["relocatable"]);
    SELECT_KERNELS = Pass::new("spmd-select-kernels", "Drop the kernels that are not wanted", kernels::select)
        .with_options(&["only", "if-absent", "except"]);
    LIMIT_REGISTERS = Pass::on_functions("spmd-limit-registers", "Limit the registers of each kernel", kernels::limit_registers)
        .only(|function| function.is_kernel())
        .with_options(&["count"]);
    LLVM_TO_FUNC = Pass::new("llvm-to-func", "Make each LLVM kernel a func.func with cf branches", llvm::to_func);
    LLVM_TO_SPMD = Pass::new("llvm-to-spmd", "Translate LLVM operations and built-ins to spmd", llvm::to_spmd)
        .with_options(&["relocatable"]);
}

/// Whether CUDA's driver or device runtime defines this function.
fn is_system_function(name: &str) -> bool {
    let is_of_runtime =
        name.trim_start_matches('_').strip_prefix("cuda").is_some_and(|it| it.starts_with(char::is_uppercase));
    is_of_runtime || ["malloc", "free"].contains(&name)
}

/// Marks a kernel between the first step and the last, while it may still hold branches.
const UNTRANSLATED_KERNEL: &str = "gpu.kernel";
