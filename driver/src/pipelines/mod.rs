//! Every pipeline, as the passes that it runs.

pub(crate) mod gpu;
pub(crate) mod llvm;
mod lower;
mod optimize;

use std::sync::Once;

use kopt_dialects::{Function, Op, Pass, melior};
use serde::{Deserialize, Serialize};

use crate::{Options, steps::split_passes};

/// How far to compile. Each pipeline for the GPU continues the one before it, and all take any input language.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[cfg_attr(feature = "cli", derive(clap::ValueEnum))]
#[serde(rename_all = "kebab-case")]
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

/// The passes that lead to the output of one pipeline from that of the one before.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub(crate) struct Stage {
    #[serde(rename = "stage")]
    pub goal: Pipeline,
    #[serde(rename = "rest")]
    pub passes: Vec<String>,
}

impl Stage {
    pub fn new(goal: Pipeline, passes: Vec<String>) -> Self {
        Self { goal, passes }
    }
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

pub(crate) const LINE_TABLE_PASS: &str = "ensure-debug-info-scope-on-llvm-func";

/// The stages that take a module of this form to the end of `options.pipeline`, or as far as MLIR goes.
pub(crate) fn stages(form: Form, options: &Options) -> Vec<Stage> {
    let import = match form {
        Form::Llvm => llvm::import(options),
        Form::Gpu { needs_reduction } => gpu::import(options, needs_reduction),
        Form::Spmd => fp_mode(options),
        Form::Simt | Form::Nvvm => Vec::new(),
    };
    if options.pipeline == Pipeline::SpmdToHost {
        let inline = list(if form == Form::Simt { &[] } else { INLINE });
        let lower = [inline, lower::to_host(form == Form::Simt)].concat();
        return vec![with_hosts_own(Pipeline::Import, import, options), Stage::new(Pipeline::SpmdToHost, lower)];
    }
    if form == Form::Nvvm && options.line_tables {
        return vec![Stage::new(Pipeline::SpmdToNvvm, line_tables(options))];
    }
    let stages = [
        (Pipeline::Import, import),
        (Pipeline::SpmdOpt, [list(INLINE), optimize::passes(options)].concat()),
        (Pipeline::SpmdToSimt, lower::to_simt()),
        (Pipeline::SpmdToNvvm, [lower::to_nvvm(), line_tables(options)].concat()),
    ];
    let remaining = stages.into_iter().filter(|(goal, _)| Some(*goal) > form.reached() && *goal <= options.pipeline);
    remaining.map(|(goal, passes)| with_hosts_own(goal, passes, options)).collect()
}

/// A stage, with the rules and passes that the options add.
fn with_hosts_own(goal: Pipeline, mut passes: Vec<String>, options: &Options) -> Stage {
    let rules: Vec<_> = options.rules.iter().map(ToString::to_string).collect();
    for pass in passes.iter_mut().filter(|pass| *pass == "spmd-saturate" && !rules.is_empty()) {
        *pass += &format!("{{rules=\"{}\"}}", rules.join(";"));
    }
    let added = options.passes_after.iter().filter(|(stage, _)| *stage == goal);
    passes.extend(added.flat_map(|(_, text)| split_passes(&format!("builtin.module({text})"))));
    Stage::new(goal, passes)
}

/// The stages that end in `spmd`, and those that lower it.
pub(crate) fn split_at_lowering(stages: &[Stage]) -> (&[Stage], &[Stage]) {
    stages.split_at(stages.partition_point(|stage| stage.goal <= Pipeline::SpmdOpt))
}

/// It comes before anything that folds, since folding acts on flags.
fn fp_mode(options: &Options) -> Vec<String> {
    options.fp.iter().map(|mode| format!("spmd-fp-mode{{mode={mode}}}")).collect()
}

fn line_tables(options: &Options) -> Vec<String> {
    Vec::from_iter(options.line_tables.then(|| format!("{LINE_TABLE_PASS}{{emission-kind=DebugDirectivesOnly}}")))
}

fn list(passes: &[&str]) -> Vec<String> {
    passes.iter().map(|&pass| pass.to_owned()).collect()
}

impl Form {
    /// What a module of MLIR holds.
    pub fn of(module: Op<'_>) -> Self {
        let functions = Function::all(module);
        if kopt_frontends::gpu::has_gpu_module(module) {
            Self::Gpu { needs_reduction: kopt_frontends::gpu::needs_upstream_reduction(module) }
        } else if functions.iter().any(|function| function.is_kernel()) {
            Self::Spmd
        } else if functions.iter().any(|function| function.is_simt_kernel()) {
            Self::Simt
        } else if module.body().ops().iter().any(|op| op.attr("nvvm.kernel").is_some()) {
            Self::Nvvm
        } else {
            Self::Spmd
        }
    }

    /// The pipeline whose output has this form, if that is past `spmd`.
    pub fn reached(self) -> Option<Pipeline> {
        match self {
            Self::Simt => Some(Pipeline::SpmdToSimt),
            Self::Nvvm => Some(Pipeline::SpmdToNvvm),
            _ => None,
        }
    }
}

/// kopt's passes, from the front ends' to the lowering's.
pub(crate) fn own_passes() -> impl Iterator<Item = &'static Pass> {
    static CANONICALIZE: Pass = Pass::CANONICALIZE;
    kopt_frontends::passes().chain([&CANONICALIZE]).chain(kopt_passes::PASSES).chain(&kopt_lowering::PASSES)
}

/// Makes kopt's passes and upstream's known by name.
pub(crate) fn register_passes() {
    static REGISTER: Once = Once::new();
    REGISTER.call_once(|| {
        melior::utility::register_all_passes();
        own_passes().for_each(Pass::register);
    });
}
