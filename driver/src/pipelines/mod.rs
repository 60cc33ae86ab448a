//! Every pipeline, as the passes that it runs.

pub(crate) mod gpu;
pub(crate) mod llvm;
mod lower;
mod optimize;

use std::sync::Once;

use kopt_dialects::{Pass, melior};

use crate::Options;

/// How far to compile. Each pipeline for the GPU continues the one before it, and all take any input language.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, clap::ValueEnum)]
#[non_exhaustive]
pub enum Pipeline {
    /// The input as `spmd`.
    Import,
    /// Optimised `spmd`.
    SpmdOpt,
    /// `simt`.
    SpmdToSimt,
    /// The `llvm` and `nvvm` dialects.
    SpmdToNvvm,
    /// PTX.
    #[default]
    SpmdToPtx,
    /// Machine code, from ptxas.
    SpmdToCubin,
    /// An object file for this machine, with gangs of one.
    SpmdToHost,
    /// An upstream module, with a `gpu.binary` of PTX in place of each `gpu.module`.
    GpuToBinary,
}

/// What a module holds when it has been read.
#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Form {
    Llvm,
    Gpu { needs_reduction: kopt_frontends::gpu::Reductions },
    Spmd,
    Simt,
    Nvvm,
}

const STRUCTURE: &[&str] = &["cf-chain-switches", "lift-cf-to-scf"];

/// Upstream's default pipeline here would be `canonicalize`, which folds with the host's libm.
const INLINE: &[&str] = &["spmd-check-calls", "inline{default-pipeline=}"];

const LINE_TABLES: &[&str] = &["ensure-debug-info-scope-on-llvm-func{emission-kind=DebugDirectivesOnly}"];

/// The passes that take a module of this form to the end of `options.pipeline`, or as far as MLIR goes: those
/// that end in `spmd`, and those that lower it.
pub(crate) fn passes(form: Form, options: &Options) -> [Vec<String>; 2] {
    let import = match form {
        Form::Llvm => llvm::import(options),
        Form::Gpu { needs_reduction } => gpu::import(options, needs_reduction),
        Form::Spmd => fp_mode(options),
        Form::Simt | Form::Nvvm => Vec::new(),
    };
    let inline = if form == Form::Spmd { list(INLINE) } else { Vec::new() };
    if options.pipeline == Pipeline::SpmdToHost {
        return [[import, inline].concat(), lower::to_host(form == Form::Simt)];
    }
    let stages = [
        (Pipeline::Import, import),
        (Pipeline::SpmdOpt, [inline, optimize::passes(options)].concat()),
        (Pipeline::SpmdToSimt, lower::to_simt()),
        (Pipeline::SpmdToNvvm, [lower::to_nvvm(), list(if options.line_tables { LINE_TABLES } else { &[] })].concat()),
    ];
    let remaining = stages.into_iter().filter(|(stage, _)| Some(*stage) > form.reached() && *stage <= options.pipeline);
    let (on_spmd, lowering): (Vec<_>, Vec<_>) = remaining.partition(|(stage, _)| *stage <= Pipeline::SpmdOpt);
    [on_spmd, lowering].map(|stages| stages.into_iter().flat_map(|(_, passes)| passes).collect())
}

/// It comes before anything that folds, since folding acts on flags.
fn fp_mode(options: &Options) -> Vec<String> {
    options.fp.iter().map(|mode| format!("spmd-fp-mode{{mode={mode}}}")).collect()
}

fn list(passes: &[&str]) -> Vec<String> {
    passes.iter().map(|&pass| pass.to_owned()).collect()
}

impl Form {
    /// The pipeline whose output has this form, if that is past `spmd`.
    pub fn reached(self) -> Option<Pipeline> {
        match self {
            Self::Simt => Some(Pipeline::SpmdToSimt),
            Self::Nvvm => Some(Pipeline::SpmdToNvvm),
            _ => None,
        }
    }
}

/// Makes kopt's passes and upstream's known by name.
pub(crate) fn register_passes() {
    static REGISTER: Once = Once::new();
    static CANONICALIZE: Pass = Pass::CANONICALIZE;
    REGISTER.call_once(|| {
        melior::utility::register_all_passes();
        let all = kopt_frontends::passes().chain(&kopt_passes::PASSES).chain(&kopt_lowering::PASSES);
        all.chain([&CANONICALIZE]).for_each(Pass::register);
    });
}
