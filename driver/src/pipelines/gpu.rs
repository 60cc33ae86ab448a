//! From upstream's `gpu` dialect to `spmd`.

use kopt_dialects::{CANONICALIZE, Invocation};
use kopt_frontends::gpu::{CHECK_OUTLINING, READ_LAUNCHES, Reductions, SHIELD, TO_FUNC, TO_SPMD};

use super::{fp_mode, inline_all, list, select, structure, upstream::*};
use crate::{FpMode, Options};

pub(super) fn import(options: &Options, needs: Reductions) -> Vec<Invocation> {
    let gather = options.module.as_ref().map_or((&TO_FUNC).into(), |name| TO_FUNC.with("module", name));
    let start = [outline(needs), read_launches(options, needs), vec![gather], select(options)].concat();
    if needs.is_llvm {
        return [start, inline_all(), super::llvm::import(options), fp_mode(options)].concat();
    }
    // Structuring refuses unreachable blocks, and canonicalizing removes them.
    let middle = [list(&[&SHIELD, &CANONICALIZE]), structure(), inline_all(), reduce(needs)].concat();
    let regroups = options.fp == Some(FpMode::Fast);
    let translate =
        vec![TO_SPMD.with("bare-ptr", options.bare_pointers).and("regroup", regroups).and("tf32", options.tf32)];
    [start, fp_mode(options), middle, translate, fp_mode(options), list(&[&CANONICALIZE])].concat()
}

/// The passes that reduce the kernels to what `gpu-to-spmd` takes.
fn reduce(needs: Reductions) -> Vec<Invocation> {
    let passes = [
        (needs.linalg, &LINALG_TO_LOOPS),
        (needs.forall, &FORALL_TO_FOR),
        (needs.affine || needs.linalg, &LOWER_AFFINE),
        (needs.complex, &COMPLEX_TO_STANDARD),
    ];
    passes.into_iter().filter(|(is_needed, _)| *is_needed).map(|(_, pass)| pass.into()).collect()
}

/// Moves the body of each `gpu.launch` to a kernel, as upstream's pipeline does first.
pub(crate) fn outline(needs: Reductions) -> Vec<Invocation> {
    if needs.outlining { list(&[&CHECK_OUTLINING, &OUTLINE_KERNELS]) } else { Vec::new() }
}

/// The passes that need the host code, and may change it.
pub(crate) fn read_launches(options: &Options, needs: Reductions) -> Vec<Invocation> {
    if !(options.whole_program || options.plan || needs.has_clusters) {
        return Vec::new();
    }
    // Folding finds the constants among the host's sizes. It acts on flags, so it must not reach a kernel.
    vec![
        CANONICALIZE_HOST.with("region-simplify", "disabled"),
        READ_LAUNCHES.with("whole-program", options.whole_program),
    ]
}
