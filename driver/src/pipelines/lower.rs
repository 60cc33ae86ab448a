//! From `spmd` down to the `llvm` dialect.

use super::list;

const TO_SIMT: &[&str] = &["spmd-fold-uniform", "spmd-canonicalize", "spmd-to-simt", "cse"];

const TO_LLVM: &[&str] =
    &["convert-scf-to-cf", "convert-math-to-llvm", "convert-arith-to-llvm", "convert-ub-to-llvm", "convert-cf-to-llvm"];

/// The optimiser's passes assume a GPU, and LLVM does the rest better for a processor.
const TO_SINGLE_SIMT: &[&str] =
    &["spmd-expand{gang-size=1}", "spmd-scalarize", "spmd-canonicalize", "spmd-raise-loops", "spmd-to-simt"];

pub(super) fn to_simt() -> Vec<String> {
    list(TO_SIMT)
}

pub(super) fn to_nvvm() -> Vec<String> {
    list(&[&["simt-to-nvvm"], TO_LLVM].concat())
}

/// From `spmd` without calls, or with `is_simt` from `simt`.
pub(super) fn to_host(is_simt: bool) -> Vec<String> {
    list(&[if is_simt { &[] } else { TO_SINGLE_SIMT }, &["simt-to-host"], TO_LLVM, &["host-leave-blocks"]].concat())
}
