//! Upstream `gpu` MLIR to `spmd`.
//!
//! Upstream's passes first reduce `affine`, `linalg` and `complex` to a core. In what is left, a `memref` becomes
//! the fields of its descriptor, and a vector of any rank becomes a flat one.

mod affine;
mod atomics;
mod block_reduction;
mod fp8;
mod functions;
mod launches;
mod loops;
mod memory;
mod memrefs;
mod nvvm;
mod operations;
mod outlining;
mod parameters;
mod scalars;
mod shields;
mod tensor_cores;
mod translation;
mod vectors;
mod views;

pub use functions::{choose_modules, gpu_modules};
use kopt_dialects::{Op, Pass, passes};
pub use launches::Launch;
pub use memrefs::element_size;

passes! {
    CHECK_OUTLINING = Pass::new("gpu-check-outlining", "Refuse a gpu.launch that upstream cannot outline", outlining::check);
    SHIELD = Pass::new("gpu-shield", "Hide operations from those of upstream's folders that are inexact", shields::run);
    READ_LAUNCHES = Pass::new("gpu-read-launches", "Give each kernel the constants on which its launches agree", launches::run)
        .with_options(&["whole-program"]);
    TO_FUNC = Pass::new("gpu-to-func", "Replace the module by the contents of its gpu.modules, as func.funcs", functions::to_func)
        .with_options(&["module"]);
    TO_SPMD = Pass::new("gpu-to-spmd", "Translate gpu, memref and vector operations to spmd", translation::to_spmd)
        .with_options(&["bare-ptr", "regroup", "tf32"]);
}

/// Whether a module's kernels are upstream's: in a `gpu.module`, or still in a `gpu.launch`.
pub fn has_gpu_module(module: Op<'_>) -> bool {
    !device_code(module).is_empty()
}

fn device_code(module: Op<'_>) -> Vec<Op<'_>> {
    module.walk().into_iter().filter(|op| matches!(op.name(), "gpu.module" | "gpu.launch")).collect()
}

/// The upstream passes that a module needs. Each loads dialects, which takes longer than compiling a small kernel.
#[derive(Clone, Copy, Default, PartialEq)]
pub struct Reductions {
    /// Some kernel is still the body of a `gpu.launch`.
    pub outlining: bool,
    /// Some kernel is already in the `llvm` dialect.
    pub is_llvm: bool,
    /// Some kernel asks about its cluster, whose size its launches may give.
    pub has_clusters: bool,
    /// Some kernel has operations of `linalg`.
    pub linalg: bool,
    /// Some kernel has an `scf.forall`.
    pub forall: bool,
    /// Some kernel has operations of `affine`.
    pub affine: bool,
    /// Some kernel has operations of `complex`.
    pub complex: bool,
}

/// What the module's kernels need.
pub fn needs_upstream_reduction(module: Op<'_>) -> Reductions {
    let code = device_code(module);
    let outlining = code.iter().any(|op| op.name() == "gpu.launch");
    let mut needs = Reductions { outlining, ..Reductions::default() };
    // Outlining takes along the host's functions that a kernel calls.
    for op in if outlining { vec![module] } else { code }.into_iter().flat_map(Op::walk) {
        match op.name().split_once('.').unwrap_or_default() {
            ("llvm", "func") => needs.is_llvm |= functions::is_llvm_kernel(op),
            ("gpu", name) => needs.has_clusters |= name.starts_with("cluster_"),
            ("linalg", _) => needs.linalg = true,
            ("scf", "forall") => needs.forall = true,
            ("affine", _) => needs.affine = true,
            ("complex", _) => needs.complex = true,
            _ => {}
        }
    }
    needs
}
