//! What a module holds, which decides where its pipeline starts.

use kopt_dialects::{Function, Op};

use crate::Pipeline;

/// What a module holds when it has been read.
#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Form {
    Llvm,
    Gpu { needs_reduction: kopt_frontends::gpu::Reductions },
    Spmd,
    Simt,
    Nvvm,
}

impl Form {
    /// What a module of MLIR holds.
    pub fn of(module: Op<'_>) -> Self {
        let functions = Function::all(module);
        if kopt_frontends::gpu::has_gpu_module(module) {
            Self::Gpu { needs_reduction: kopt_frontends::gpu::needs_upstream_reduction(module) }
        } else if functions.iter().any(|function| function.is_kernel()) {
            Self::Spmd
        } else if functions.iter().any(|function| function.is_simt()) {
            Self::Simt
        } else if module.body().ops().iter().any(|op| op.attr("nvvm.kernel").is_some()) {
            Self::Nvvm
        } else {
            Self::Spmd
        }
    }

    /// The pipeline whose output has this form, if that is past `spmd`.
    pub fn reached(self) -> Option<Pipeline> {
        match self {
            Self::Simt => Some(Pipeline::SpmdToSimt),
            Self::Nvvm => Some(Pipeline::SpmdToNvvm),
            _ => None,
        }
    }
}
