//! The library's entry points, and what they return.

use std::{
    panic::{AssertUnwindSafe, catch_unwind},
    thread,
};

use kopt_dialects::Op;
use kopt_runtime::{host::Signature, plan::Plan};

use crate::{Diagnostic, Options, Remark, Source, Step, job::Job, steps::Observer};

/// MLIR and LLVM recurse over nested regions and expressions. Only the pages that are touched take memory.
const STACK_BYTES: usize = 512 << 20;

/// The outcome of [`compile`].
#[derive(Clone, Debug, Default)]
#[non_exhaustive]
pub struct Compilation {
    /// MLIR text, PTX, a cubin or an object file, by the pipeline. Absent if the input was refused.
    pub output: Option<Vec<u8>>,
    /// kopt's errors and warnings.
    pub diagnostics: Vec<Diagnostic>,
    /// clang's errors and warnings, as it wrote them.
    pub clang_messages: String,
    /// What each kernel asks of its caller.
    pub signatures: Vec<Signature>,
    /// When to launch the specialised entries, if [`Options::plan`] asked for them.
    pub plan: Option<Plan>,
    /// What the optimiser did and missed, if [`Options::remarks`] asked for it.
    pub remarks: Vec<Remark>,
    /// The step before a pass that failed, and that pass.
    pub(crate) failed_pass: Option<(String, String)>,
    pub(crate) is_ptx: bool,
}

impl Compilation {
    /// The output, if it is PTX.
    pub fn ptx(&self) -> Option<&str> {
        str::from_utf8(self.output.as_ref().filter(|_| self.is_ptx)?).ok()
    }
}

/// What only the command line asks for.
#[derive(Default)]
pub(crate) struct Extras<'e> {
    /// `builtin.module(…)`, to run after the pipeline.
    pub passes: Option<&'e str>,
    /// Whether MLIR input goes to `passes` as it is, without the pipeline.
    pub skips_pipeline: bool,
    pub observer: Option<Observer<'e>>,
    /// Sees the module when the passes on `spmd` are done.
    pub inspector: Option<&'e mut (dyn FnMut(Op<'_>) + Send)>,
}

/// Compiles `source`.
pub fn compile(source: &Source, options: &Options) -> Compilation {
    compile_with(source, options, Extras::default())
}

/// Compiles `source`, and shows `observer` the code after each step.
///
/// ```
/// use kopt::{Language, Options, Source};
///
/// let source = Source::text("kernel void one(global int *x) { *x = 1; }", Language::OpenCl);
/// let mut dump = String::new();
/// let whole = kopt::compile_observed(&source, &Options::default(), |step| {
///     if step.name() == "spmd-saturate" {
///         dump = step.text();
///     }
/// });
///
/// let mut options = Options::default();
/// options.start_after = Some("spmd-saturate".into());
/// let resumed = kopt::compile(&Source::text(dump, Language::Mlir), &options);
/// assert_eq!(resumed.ptx().expect("it resumes"), whole.ptx().expect("it compiles"));
/// ```
pub fn compile_observed(source: &Source, options: &Options, mut observer: impl FnMut(&Step<'_>) + Send) -> Compilation {
    compile_with(source, options, Extras { observer: Some(&mut observer), ..Extras::default() })
}

pub(crate) fn compile_with(source: &Source, options: &Options, extras: Extras<'_>) -> Compilation {
    let work = move || {
        let mut job = Job::new(source, options, extras);
        let mut run = || catch_unwind(AssertUnwindSafe(|| job.run()));
        let (outcome, remarks) = if options.remarks { Remark::collect(run) } else { (run(), Vec::new()) };
        let outcome = outcome.unwrap_or_else(|payload| Err(Some(Diagnostic::from_panic("the compiler", &*payload))));
        Compilation { remarks, ..job.finish(outcome) }
    };
    thread::scope(|scope| match thread::Builder::new().stack_size(STACK_BYTES).spawn_scoped(scope, work) {
        Ok(worker) => worker.join().expect("the worker catches its panics"),
        Err(error) => Compilation {
            diagnostics: vec![Diagnostic::error(format!("cannot start a thread: {error}"))],
            ..Compilation::default()
        },
    })
}

/// A failure carries its error, unless MLIR or clang has reported that already.
pub(crate) type Outcome<T> = Result<T, Option<Diagnostic>>;
