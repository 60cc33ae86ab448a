//! From the `llvm` dialect to `spmd`.

use kopt_dialects::llvm::Module;

use super::{STRUCTURE, fp_mode, list};
use crate::{FpMode, Options, Source};

/// The steps that LLVM takes before MLIR sees the module.
#[allow(dead_code)]
pub(crate) fn prepare(code: &mut Module<'_>, _: &Source, options: &Options) -> Result<(), String> {
    if matches!(options.fp, Some(FpMode::Strict | FpMode::Contract)) {
        code.clear_fast_math();
    }
    kopt_frontends::prepare_llvm(code)
}

pub(super) fn import(options: &Options) -> Vec<String> {
    let translate = list(&[&["llvm-to-func"], STRUCTURE, &["llvm-to-spmd"]].concat());
    [translate, fp_mode(options), list(&["spmd-canonicalize"])].concat()
}
