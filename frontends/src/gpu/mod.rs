//! Upstream `gpu` MLIR to `spmd`.

mod functions;
mod memrefs;
mod operations;
mod translation;

pub(crate) use functions::to_func;
use kopt_dialects::Op;
pub(crate) use translation::to_spmd;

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
