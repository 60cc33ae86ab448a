//! From upstream's `gpu` dialect to `spmd`.

use super::{INLINE, STRUCTURE, fp_mode, list};
use crate::Options;

pub(super) fn import(options: &Options, needs_reduction: bool) -> Vec<String> {
    let gather =
        options.module.as_ref().map_or("gpu-to-func".to_owned(), |name| format!("gpu-to-func{{module={name:?}}}"));
    let reduce: &[_] = if needs_reduction { &["expand-strided-metadata", "lower-affine"] } else { &[] };
    let translate = format!("gpu-to-spmd{{bare-ptr={}}}", options.bare_pointers);
    // Structuring refuses unreachable blocks, and canonicalizing removes them.
    let middle = list(&[&["spmd-canonicalize"], STRUCTURE, INLINE, reduce, &[&translate]].concat());
    [vec![gather], fp_mode(options), middle, fp_mode(options), list(&["spmd-canonicalize"])].concat()
}
