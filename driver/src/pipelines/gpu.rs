//! From upstream's `gpu` dialect to `spmd`.

use kopt_frontends::gpu::Reductions;

use super::{INLINE, STRUCTURE, fp_mode, list};
use crate::Options;

pub(super) fn import(options: &Options, needs: Reductions) -> Vec<String> {
    let gather =
        options.module.as_ref().map_or("gpu-to-func".to_owned(), |name| format!("gpu-to-func{{module={name:?}}}"));
    let start = [outline(needs), read_launches(options, needs), vec![gather]].concat();
    if needs.is_llvm {
        return [start, list(INLINE), super::llvm::import(options), fp_mode(options)].concat();
    }
    let translate = format!("gpu-to-spmd{{bare-ptr={}}}", options.bare_pointers);
    // Structuring refuses unreachable blocks, and canonicalizing removes them.
    let middle =
        list(&[&["gpu-shield", "spmd-canonicalize"], STRUCTURE, INLINE, &needs.passes(), &[&translate]].concat());
    [start, fp_mode(options), middle, fp_mode(options), list(&["spmd-canonicalize"])].concat()
}

/// Moves the body of each `gpu.launch` to a kernel, as upstream's pipeline does first.
pub(crate) fn outline(needs: Reductions) -> Vec<String> {
    list(if needs.outlining { &["gpu-check-outlining", "gpu-kernel-outlining"] } else { &[] })
}

/// The passes that need the host code, and may change it.
pub(crate) fn read_launches(options: &Options, needs: Reductions) -> Vec<String> {
    let mut passes = Vec::new();
    if options.whole_program || options.plan || needs.has_clusters {
        // Folding finds the constants among the host's sizes. It acts on flags, so it must not reach a kernel.
        passes.push("func.func(canonicalize{region-simplify=disabled})".to_owned());
        passes.push(format!("gpu-read-launches{{whole-program={}}}", options.whole_program));
    }
    passes
}
