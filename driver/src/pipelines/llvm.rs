//! From the `llvm` dialect to `spmd`.

use super::{STRUCTURE, fp_mode, list};
use crate::Options;

pub(super) fn import(options: &Options) -> Vec<String> {
    let translate = list(&[&["llvm-to-func"], STRUCTURE, &["llvm-to-spmd"]].concat());
    [translate, fp_mode(options), list(&["spmd-canonicalize"])].concat()
}
