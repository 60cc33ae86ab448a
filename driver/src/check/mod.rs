//! `kopt check`: runs a kernel after each pass and as PTX, and names the first step that changes a result.
//!
//! Each run is compared with the one before. The interpreter says how far the flags let each value move, so there is
//! no tolerance to choose. Where a plan picks another entry, that entry is followed beside the general one.

mod compare;

use kopt_dialects::{Op, Result};
use kopt_interpreter::Tolerances;
use kopt_lowering::TO_SIMT;
use kopt_passes::plan;
use kopt_passes::{ALLOW_TF32, FP_MODE};
use kopt_runtime::{Launch, cuda, host::Bound, plan::Plan};

use self::compare::{Run, compare};
pub use crate::launch::{Choice, Failure, Request};
use crate::{
    Compilation, Diagnostic, Options, Severity, Source, Step,
    compiler::compile_with,
    job::Extras,
    launch::{self, Watch},
    signatures,
};

/// What a check that passed has seen.
#[derive(Debug, Default)]
pub struct Report {
    /// How many runs were compared with an earlier one.
    pub runs: usize,
    /// The specialised entry that was checked too.
    pub planned: Option<String>,
    /// Changes that the source allows, and what could not be compared.
    pub notes: Vec<String>,
}

/// Compiles and checks. `passes` run after the pipeline.
pub fn check(source: &Source, options: &Options, passes: Option<&str>, request: Request) -> Result<Report, Failure> {
    let mut checker = Checker::new(request, options, None);
    let mut observer = |step: &Step<'_>| checker.observe(step, &mut |_, _| {});
    let compilation = compile_with(
        source,
        &Options { verify_each: true, threads: 1, ..options.clone() },
        Extras { passes, observer: Some(&mut observer), ..Extras::default() },
    );
    checker.finish(&compilation, None, &mut |_, _| {})
}

/// Follows one compilation.
pub(crate) struct Checker {
    request: Request,
    step_limit: Option<u64>,
    is_planned: bool,
    /// How to launch each entry as it is now.
    plan: Plan,
    /// How to launch each once it is finished, which is what decides between them.
    intended: Option<Plan>,
    /// The module that was last run. Most passes leave most kernels as they are.
    last_text: String,
    tracks: Option<Tracks>,
    failure: Option<Failure>,
    report: Report,
}

struct Tracks {
    /// The buffers before any run.
    start: Bound,
    source: Run,
    /// The buffers whose contents do not depend on the order of the instances.
    compared: Vec<usize>,
    general: Run,
    planned: Option<Run>,
}

type Progress<'p> = &'p mut dyn FnMut(u64, u64);

/// What `--fp` and `--tf32` leave is what the user asked for, whatever came before.
fn sets_rules(step: &Step<'_>) -> bool {
    step.is(&FP_MODE) || step.is(&ALLOW_TF32)
}

impl Checker {
    pub fn new(request: Request, options: &Options, step_limit: Option<u64>) -> Self {
        let (plan, last_text, report) = Default::default();
        Self {
            request,
            step_limit,
            is_planned: options.plan,
            plan,
            intended: None,
            last_text,
            tracks: None,
            failure: None,
            report,
        }
    }

    pub fn observe(&mut self, step: &Step<'_>, progress: Progress<'_>) {
        let is_skipped = self.request.skips_passes && !(step.is_input() || sets_rules(step) || step.is(&TO_SIMT));
        if self.failure.is_none() && !is_skipped {
            self.failure = step.with_module(|module| self.step(step, module, progress).err()).flatten();
        }
    }

    /// Runs the PTX, if the compilation made any, and gives the outcome.
    pub fn finish(
        mut self,
        compilation: &Compilation,
        gpu: Option<&cuda::Device>,
        progress: Progress<'_>,
    ) -> Result<Report, Failure> {
        self.failure.take().map_or(Ok(()), Err)?;
        if compilation.output.is_none() {
            let refusal = compilation.diagnostics.iter().find(|diagnostic| diagnostic.severity == Severity::Error);
            return Err(refusal.cloned().unwrap_or(Diagnostic::error(compilation.clang_messages.trim())).into());
        }
        let tracks = self.tracks.as_ref().ok_or(Diagnostic::error("there is no spmd or simt kernel to check"))?;
        self.request.choice.launch(&self.plan, &tracks.start)?;
        if let Some(ptx) = compilation.ptx() {
            let step_limit = self.step_limit;
            self.follow("the PTX", &mut |bound| {
                let watch = Watch { step_limit, progress: Some(progress), ..Watch::default() };
                launch::run_ptx(ptx, None, gpu, bound, watch, false).map(|_| Tolerances::default())
            })?;
        }
        Ok(self.report)
    }

    fn step(&mut self, step: &Step<'_>, module: Op<'_>, progress: Progress<'_>) -> Result<(), Failure> {
        let signatures = signatures::read(module);
        if signatures.is_empty() {
            return Ok(());
        }
        let text = module.print(false);
        if text == self.last_text {
            return Ok(());
        }
        self.last_text = text;
        let step_limit = self.step_limit;
        let mut run = |bound: &mut Bound, reversed| {
            let options = kopt_interpreter::Options { reversed, for_comparison: true, ..Default::default() };
            launch::interpret(
                module,
                bound,
                Watch { step_limit, progress: Some(progress), ..Watch::default() },
                options,
            )
        };
        let start = match self.tracks.take() {
            None => self.request.bind(&signatures)?,
            Some(tracks) if sets_rules(step) => tracks.start,
            tracks => {
                self.tracks = tracks;
                if self.is_planned {
                    (self.plan, self.intended) = (plan::read_plan(module)?, Some(plan::read_intended_plan(module)?));
                }
                return Ok(self.follow(&format!("the pass {}", step.name()), &mut |bound| run(bound, false))?);
            }
        };
        let source = attempt(&start, &start.launch, &mut |bound| run(bound, false))?;
        let reversed = attempt(&start, &start.launch, &mut |bound| run(bound, true))?;
        self.begin(start, source, &reversed);
        Ok(())
    }

    /// Takes the first run as what the source means.
    fn begin(&mut self, start: Bound, source: Run, reversed: &Run) {
        let is_fixed = |&buffer: &usize| compare(&source, &source, reversed, [buffer].into_iter()).wrong.is_none();
        let (compared, raced): (Vec<_>, Vec<_>) = (0..start.memory.len()).partition(is_fixed);
        let raced = raced.into_iter().map(|buffer| {
            format!("arg{} depends on the order in which instances run, so it is not compared", start.origin(buffer).0)
        });
        let unsettled = source.tolerances.unsettled.iter().map(|place| {
            let (file, line) = (&place.file, place.line);
            format!("rounding can change a branch or address at {file}:{line}, so any value may change; --fp=strict checks all")
        });
        self.report.notes = start.warnings.iter().cloned().chain(raced).chain(unsettled).collect();
        self.tracks = Some(Tracks { start, general: source.clone(), source, compared, planned: None });
    }

    /// Runs each entry as it is after `step`, and compares it with its last run.
    fn follow(&mut self, step: &str, run: &mut dyn FnMut(&mut Bound) -> Result<Tolerances>) -> Result<()> {
        let Some(Tracks { start, source, compared, general, planned }) = &mut self.tracks else { return Ok(()) };
        let mut advance = |step: &str, launch: &Launch, old: &Run| {
            let blame = |fault: Diagnostic| {
                Diagnostic::new(
                    Severity::Error,
                    fault.place,
                    format!("{step} makes the kernel fault: {}", fault.message),
                )
            };
            let new = attempt(start, launch, run).map_err(blame)?;
            let comparison = compare(source, old, &new, compared.iter().copied());
            if let Some(wrong) = comparison.wrong {
                return Err(Diagnostic::error(format!("{step} changes a result: {}", wrong.describe(old, &new))));
            }
            let must_stay_finite = !source.tolerances.is_relaxed && !self.request.allows_non_finite;
            if let Some(lost) = comparison.lost.as_ref().filter(|_| must_stay_finite) {
                let (change, cure) = (lost.describe(old, &new), "--fp=strict keeps every rounding");
                return Err(Diagnostic::error(format!("{step} loses a finite result to rounding: {change}; {cure}")));
            }
            let rounded = comparison.rounded.or(comparison.lost).map(|rounded| rounded.describe(old, &new));
            self.report.notes.extend(rounded.map(|change| format!("{step} changes rounding, as it may: {change}")));
            self.report.runs += 1;
            Ok(new)
        };
        *general = advance(step, &start.launch, general)?;
        // A named entry does not exist before its pass has run.
        let chosen = self.request.choice.launch(self.intended.as_ref().unwrap_or(&self.plan), start);
        let chosen = chosen.and_then(|it| Choice::Named(it.entry).launch(&self.plan, start));
        let chosen = chosen.unwrap_or_else(|_| start.launch.clone());
        let old = planned.take().filter(|old| old.bound.launch == chosen);
        if chosen.entry != start.launch.entry {
            *planned =
                Some(advance(&format!("{step}, in {},", chosen.entry), &chosen, old.as_ref().unwrap_or(source))?);
        }
        self.report.planned = planned.as_ref().map(|run| run.bound.launch.entry.clone());
        Ok(())
    }
}

fn attempt(start: &Bound, launch: &Launch, run: &mut dyn FnMut(&mut Bound) -> Result<Tolerances>) -> Result<Run> {
    let mut bound = start.clone();
    bound.launch = launch.clone();
    run(&mut bound).map(|tolerances| Run { bound, tolerances })
}
