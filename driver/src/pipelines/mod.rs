//! Every pipeline, as the passes that it runs.

mod form;
pub(crate) mod gpu;
pub(crate) mod llvm;
mod lower;
mod optimize;
mod upstream;

use std::sync::Once;

use kopt_dialects::{CANONICALIZE, Invocation, Pass, melior};
use kopt_frontends::{CHAIN_SWITCHES, CHECK_CALLS, LIMIT_REGISTERS, SELECT_KERNELS, Selection};

pub(crate) use self::{form::Form, upstream::LINE_TABLES};
use crate::{Options, Pipeline};

/// The passes that lead to the output of one pipeline from that of the one before.
#[derive(Clone, Debug)]
pub(crate) struct Stage {
    pub goal: Pipeline,
    pub passes: Vec<Invocation>,
}

impl Stage {
    pub fn new(goal: Pipeline, passes: Vec<Invocation>) -> Self {
        Self { goal, passes }
    }
}

/// The stages that take a module of this form to the end of `options.pipeline`, or as far as MLIR goes.
pub(crate) fn stages(form: Form, options: &Options) -> Vec<Stage> {
    let import = match form {
        Form::Llvm => llvm::import(options),
        Form::Gpu { needs_reduction } => gpu::import(options, needs_reduction),
        Form::Spmd => [select(options), fp_mode(options)].concat(),
        Form::Simt | Form::Nvvm => Vec::new(),
    };
    let limit = options.max_registers.map(|count| LIMIT_REGISTERS.with("count", count));
    let import =
        [import, Vec::from_iter(limit), Vec::from_iter(options.tf32.then(|| (&kopt_passes::ALLOW_TF32).into()))]
            .concat();
    if options.pipeline == Pipeline::SpmdToHost {
        let to_simt = if form == Form::Simt { Vec::new() } else { [inline_all(), lower::to_single_simt()].concat() };
        let lower = Stage::new(Pipeline::SpmdToHost, [to_simt, lower::to_host()].concat());
        return vec![with_callers_passes(Pipeline::Import, import, options), lower];
    }
    if form == Form::Nvvm && options.line_tables {
        return vec![Stage::new(Pipeline::SpmdToNvvm, line_tables(options))];
    }
    let stages = [
        (Pipeline::Import, import),
        (Pipeline::SpmdOpt, [inline(), optimize::passes(options)].concat()),
        (Pipeline::SpmdToSimt, lower::to_simt()),
        (Pipeline::SpmdToNvvm, [lower::to_nvvm(), line_tables(options)].concat()),
    ];
    let remaining = stages.into_iter().filter(|(goal, _)| Some(*goal) > form.reached() && *goal <= options.pipeline);
    remaining.map(|(goal, passes)| with_callers_passes(goal, passes, options)).collect()
}

/// A stage, with the passes that the options add.
fn with_callers_passes(goal: Pipeline, mut passes: Vec<Invocation>, options: &Options) -> Stage {
    let added = options.passes_after.iter().filter(|(stage, _)| *stage == goal);
    passes.extend(added.flat_map(|(_, text)| Invocation::split(&format!("builtin.module({text})"))));
    Stage::new(goal, passes)
}

/// The stages that end in `spmd`, and those that lower it.
pub(crate) fn split_at_lowering(stages: &[Stage]) -> (&[Stage], &[Stage]) {
    stages.split_at(stages.partition_point(|stage| stage.goal <= Pipeline::SpmdOpt))
}

fn list(passes: &[&'static Pass]) -> Vec<Invocation> {
    passes.iter().map(|&pass| pass.into()).collect()
}

/// From `cf` to `scf`.
fn structure() -> Vec<Invocation> {
    list(&[&CHAIN_SWITCHES, &upstream::LIFT_CF_TO_SCF])
}

/// Upstream's default pipeline here would be `canonicalize`, which folds with the host's libm.
fn inline() -> Vec<Invocation> {
    vec![(&CHECK_CALLS).into(), upstream::INLINE.with("default-pipeline", "")]
}

/// The same, for code that can make no calls.
fn inline_all() -> Vec<Invocation> {
    vec![CHECK_CALLS.with("inline-all", true), upstream::INLINE.with("default-pipeline", "")]
}

fn select(options: &Options) -> Vec<Invocation> {
    let Selection { only, if_absent, except } = options.selection();
    let pass = || {
        SELECT_KERNELS
            .with("only", only.join(";"))
            .and("if-absent", format!("{if_absent:?}"))
            .and("except", except.join(";"))
    };
    Vec::from_iter((!only.is_empty() || !except.is_empty()).then(pass))
}

/// It comes before anything that folds, since folding acts on flags.
fn fp_mode(options: &Options) -> Vec<Invocation> {
    options.fp.iter().map(|mode| kopt_passes::FP_MODE.with("mode", mode)).collect()
}

fn line_tables(options: &Options) -> Vec<Invocation> {
    Vec::from_iter(options.line_tables.then(|| LINE_TABLES.with("emission-kind", "DebugDirectivesOnly")))
}

/// kopt's passes, from the front ends' to the lowering's.
pub(crate) fn own_passes() -> impl Iterator<Item = &'static Pass> {
    let before_plan = [kopt_frontends::PASSES, kopt_frontends::gpu::PASSES, &[&CANONICALIZE], kopt_passes::PASSES];
    before_plan.concat().into_iter().chain(kopt_passes::plan::passes()).chain(kopt_lowering::PASSES.iter().copied())
}

/// Makes kopt's passes and upstream's known by name.
pub(crate) fn register_passes() {
    static REGISTER: Once = Once::new();
    REGISTER.call_once(|| {
        melior::utility::register_all_passes();
        own_passes().for_each(Pass::register);
    });
}
