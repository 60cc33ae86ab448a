//! From LLVM IR to `spmd`.

use kopt_dialects::{CANONICALIZE, Flags, Invocation, Result, llvm::Module};
use kopt_frontends::{LLVM_TO_FUNC, LLVM_TO_SPMD, Preparation};
use kopt_lowering::cuda::Toolkit;

use super::{fp_mode, list, structure};
use crate::{FpMode, Language, Options, Pipeline, Source};

/// The steps that LLVM takes before MLIR sees the module. `--fp` applies here, before libraries are linked.
pub(crate) fn prepare(code: &mut Module<'_>, source: &Source, options: &Options) -> Result<()> {
    // Bitcode and its wrapper both have a zero among their first bytes.
    if source.language == Language::Llvm && !source.bytes.iter().take(16).any(|&byte| byte == 0) {
        code.locate(&String::from_utf8_lossy(&source.bytes), &source.name);
    }
    let toolkit = Toolkit::new(options.cuda_home.as_deref());
    let headers = (source.language == Language::Cuda).then(|| toolkit.headers().ok()).flatten();
    let preparation = Preparation {
        chip: options.chip.unwrap_or_default(),
        is_for_host: options.pipeline == Pipeline::SpmdToHost,
        is_relocatable: options.relocatable,
        selection: &options.selection(),
        headers: headers.as_deref(),
        keeps_flags: matches!(options.fp, None | Some(FpMode::Fast)),
        added_flags: match options.fp {
            Some(FpMode::Fast) => Flags::CONTRACT | Flags::REASSOC | Flags::NSZ | Flags::ARCP | Flags::AFN,
            Some(FpMode::Contract) => Flags::CONTRACT,
            _ => Flags::empty(),
        },
        flushes: options.fp.map(|mode| mode == FpMode::Fast),
        libclc: options.libclc.as_deref(),
        libdevice: &|| toolkit.libdevice(),
    };
    kopt_frontends::prepare_llvm(code, &preparation)
}

pub(super) fn import(options: &Options) -> Vec<Invocation> {
    let to_spmd = if options.relocatable { LLVM_TO_SPMD.with("relocatable", true) } else { (&LLVM_TO_SPMD).into() };
    let translate = [list(&[&LLVM_TO_FUNC]), structure(), vec![to_spmd]].concat();
    // It also splits each `mad`, which harms no library.
    let strict = if options.fp == Some(FpMode::Strict) { fp_mode(options) } else { Vec::new() };
    [translate, strict, list(&[&CANONICALIZE])].concat()
}
