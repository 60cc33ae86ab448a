//! Upstream `gpu` MLIR to `spmd`.

mod functions;
mod memrefs;
mod operations;
mod translation;

use kopt_dialects::{Op, Pass};

pub(crate) static PASSES: &[Pass] = &[
    Pass::new(
        "gpu-to-func",
        "Replace the module by the contents of its gpu.modules, as func.funcs",
        functions::to_func,
    )
    .with_options(&["module"]),
    Pass::new("gpu-to-spmd", "Translate gpu and memref operations to spmd", translation::to_spmd)
        .with_options(&["bare-ptr"]),
];

/// Whether a module's kernels are upstream's.
pub fn has_gpu_module(module: Op<'_>) -> bool {
    !functions::gpu_modules(module).is_empty()
}

/// Whether its kernels use views or `affine`, which `expand-strided-metadata` and `lower-affine` must reduce first.
pub fn needs_upstream_reduction(module: Op<'_>) -> bool {
    let views = ["memref.subview", "memref.collapse_shape", "memref.expand_shape"];
    let mut ops = functions::gpu_modules(module).into_iter().flat_map(Op::walk);
    ops.any(|op| op.name().starts_with("affine.") || views.contains(&op.name()))
}

/// What [`needs_upstream_reduction`] finds.
pub type Reductions = bool;
