//! Every pipeline, as the passes that it runs.

use std::sync::Once;

use kopt_dialects::{Pass, melior};

use crate::Options;

/// How far to compile. Each pipeline continues the one before it, and takes any input language.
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
}

/// What a module holds when it has been read.
#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Form {
    Llvm,
    Gpu { needs_reduction: bool },
    Spmd,
    Simt,
    Nvvm,
}

const STRUCTURE: &[&str] = &["cf-chain-switches", "lift-cf-to-scf"];

/// Upstream's default pipeline here would be `canonicalize`, which folds with the host's libm.
const INLINE: &[&str] = &["spmd-check-calls", "inline{default-pipeline=}"];

const OPTIMIZE: &[&str] = &[
    "spmd-scalarize",
    "spmd-canonicalize",
    "loop-invariant-code-motion",
    "spmd-raise-loops",
    "spmd-unroll",
    "spmd-canonicalize",
    "spmd-promote",
    "cse",
    "spmd-version-alignment",
    "spmd-saturate",
    "spmd-merge-stores",
    "spmd-canonicalize",
    "cse",
];

const TO_SIMT: &[&str] = &["spmd-to-simt", "cse"];

const TO_NVVM: &[&str] = &[
    "simt-to-nvvm",
    "convert-scf-to-cf",
    "convert-math-to-llvm",
    "convert-arith-to-llvm",
    "convert-ub-to-llvm",
    "convert-cf-to-llvm",
];

/// The passes that take a module of this form to the end of `options.pipeline`, or as far as MLIR goes.
pub(crate) fn passes(form: Form, options: &Options) -> Vec<String> {
    // It comes before anything that folds, since folding acts on flags.
    let fp_mode = options.fp.map(|mode| format!("spmd-fp-mode{{mode={mode}}}"));
    let fp_mode = fp_mode.as_deref().as_slice().to_owned();
    let gather =
        options.module.as_ref().map_or("gpu-to-func".to_owned(), |name| format!("gpu-to-func{{module={name:?}}}"));
    let translate = format!("gpu-to-spmd{{bare-ptr={}}}", options.bare_pointers);

    let import = match form {
        Form::Llvm => [&["llvm-to-func"], STRUCTURE, &["llvm-to-spmd"], &fp_mode, &["spmd-canonicalize"]].concat(),
        Form::Gpu { needs_reduction } => {
            let reduce: &[_] = if needs_reduction { &["expand-strided-metadata", "lower-affine"] } else { &[] };
            // Structuring refuses unreachable blocks, and canonicalizing removes them.
            let structure = [&["spmd-canonicalize"], STRUCTURE].concat();
            [&[&*gather], &fp_mode[..], &structure, INLINE, reduce, &[&translate], &fp_mode, &["spmd-canonicalize"]]
                .concat()
        }
        Form::Spmd => fp_mode,
        Form::Simt | Form::Nvvm => Vec::new(),
    };
    let stages = [
        (Pipeline::Import, import),
        (Pipeline::SpmdOpt, [if form == Form::Spmd { INLINE } else { &[] }, OPTIMIZE].concat()),
        (Pipeline::SpmdToSimt, TO_SIMT.into()),
        (Pipeline::SpmdToNvvm, TO_NVVM.into()),
    ];
    let remaining = stages.into_iter().filter(|(stage, _)| Some(*stage) > form.reached() && *stage <= options.pipeline);
    remaining.flat_map(|(_, passes)| passes).map(str::to_owned).collect()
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
        let all = kopt_frontends::PASSES.iter().chain(&kopt_passes::PASSES).chain(&kopt_lowering::PASSES);
        all.chain([&CANONICALIZE]).for_each(Pass::register);
    });
}
