//! From `spmd` down to the `llvm` dialect.

use super::list;

const TO_SIMT: &[&str] = &["spmd-fold-uniform", "spmd-canonicalize", "spmd-to-simt", "cse"];

const TO_NVVM: &[&str] = &[
    "simt-to-nvvm",
    "convert-scf-to-cf",
    "convert-math-to-llvm",
    "convert-arith-to-llvm",
    "convert-ub-to-llvm",
    "convert-cf-to-llvm",
];

pub(super) fn to_simt() -> Vec<String> {
    list(TO_SIMT)
}

pub(super) fn to_nvvm() -> Vec<String> {
    list(TO_NVVM)
}
