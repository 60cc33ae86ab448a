//! The compiler object, which keeps MLIR contexts from one compilation to the next.

use std::{
    fmt,
    panic::{AssertUnwindSafe, catch_unwind},
    sync::{Mutex, MutexGuard, PoisonError},
};

use kopt_dialects::Context;

use crate::{
    Compilation, Diagnostic, Language, Options, Remark, Source, Step, clang_messages,
    compile::{Extras, Outcome},
    job::Job,
    pipelines,
};

/// MLIR and LLVM recurse over nested regions and expressions. Only the pages that are touched take memory.
const STACK_BYTES: usize = 512 << 20;

/// A context never frees a name, constant or location, so it is dropped after this many bytes of source.
const MOST_WEAR: usize = 1 << 20;

/// What a compilation wears a context, however short its source is.
const LEAST_WEAR: usize = MOST_WEAR / 256;

/// Compiles kernels. Keep one and reuse it: its first compilation takes several times as long as the later ones.
///
/// Any number of threads may use one at once. The work is done on the caller's thread, on a stack of its own.
///
/// ```
/// use kopt::{Compiler, Language, Options, Source};
///
/// let compiler = Compiler::new();
/// std::thread::scope(|scope| {
///     for name in ["first", "second"] {
///         let compiler = &compiler;
///         scope.spawn(move || {
///             let text = format!("func.func @{name}() attributes {{spmd.kernel}} {{ return }}");
///             let compilation = compiler.compile(&Source::text(text, Language::Mlir), &Options::default());
///             assert_eq!(compilation.signatures[0].name, name);
///         });
///     }
/// });
/// ```
#[derive(Default)]
pub struct Compiler {
    idle: Mutex<Vec<Lease>>,
}

/// A context, for one compilation at a time.
pub(crate) struct Lease {
    pub context: Context,
    wear: usize,
}

impl fmt::Debug for Compiler {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.debug_struct("Compiler").finish_non_exhaustive()
    }
}

impl Compiler {
    /// A compiler. It starts MLIR when it is first used.
    pub fn new() -> Self {
        Self::default()
    }

    /// Compiles `source`. The result depends on nothing that was compiled before.
    pub fn compile(&self, source: &Source, options: &Options) -> Compilation {
        with_clang_diagnostics(self.run(source, options, Extras::default(), Job::run))
    }

    /// Compiles `source`, and shows `observer` the code after each step.
    ///
    /// ```
    /// use kopt::{Compiler, Language, Options, Source};
    ///
    /// let source = Source::text("kernel void one(global int *x) { *x = 1; }", Language::OpenCl);
    /// let (compiler, mut dump) = (Compiler::new(), String::new());
    /// let whole = compiler.compile_observed(&source, &Options::default(), |step| {
    ///     if step.name() == "spmd-saturate" {
    ///         dump = step.text();
    ///     }
    /// });
    ///
    /// let mut options = Options::default();
    /// options.start_after = Some("spmd-saturate".into());
    /// let resumed = compiler.compile(&Source::text(dump, Language::Mlir), &options);
    /// assert_eq!(resumed.ptx().expect("it resumes"), whole.ptx().expect("it compiles"));
    /// ```
    pub fn compile_observed(
        &self,
        source: &Source,
        options: &Options,
        mut observer: impl FnMut(&Step<'_>) + Send,
    ) -> Compilation {
        let extras = Extras { observer: Some(&mut observer), ..Extras::default() };
        with_clang_diagnostics(self.run(source, &Options { threads: 1, ..options.clone() }, extras, Job::run))
    }

    /// Does a job on a deep stack, where a panic becomes an error.
    pub(crate) fn run<'j, 'e>(
        &'j self,
        source: &'j Source,
        options: &'j Options,
        extras: Extras<'e>,
        work: impl FnOnce(&mut Job<'j, 'e>) -> Outcome<Vec<u8>>,
    ) -> Compilation {
        let mut job = Job::new(self, source, options, extras);
        let run = || catch_unwind(AssertUnwindSafe(|| stacker::grow(STACK_BYTES, || work(&mut job))));
        let (outcome, remarks) = if options.remarks { Remark::collect(run) } else { (Remark::muted(run), Vec::new()) };
        let outcome = outcome.unwrap_or_else(|payload| Err(Some(Diagnostic::from_panic("the compiler", &*payload))));
        let mut compilation = job.finish(outcome);
        compilation.remarks.extend(remarks);
        compilation
    }

    pub(crate) fn lease(&self, source: &Source) -> Lease {
        // A named struct or resource stays defined in its context, and would clash with another of that name.
        let needs_own = source.language == Language::Mlir && (source.says("struct") || source.says("resource"));
        let idle = if needs_own { None } else { self.idle().pop() };
        let mut lease = idle.unwrap_or_else(|| {
            pipelines::register_passes();
            Lease { context: Context::default(), wear: 0 }
        });
        lease.wear += if needs_own { MOST_WEAR } else { source.bytes.len().max(LEAST_WEAR) };
        lease
    }

    pub(crate) fn give_back(&self, lease: Lease) {
        if lease.wear < MOST_WEAR {
            self.idle().push(lease);
        }
    }

    fn idle(&self) -> MutexGuard<'_, Vec<Lease>> {
        self.idle.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

/// The command prints clang's own text, so only the library's callers get these.
fn with_clang_diagnostics(mut compilation: Compilation) -> Compilation {
    compilation.diagnostics.splice(..0, clang_messages::diagnostics(&compilation.clang_messages));
    compilation
}
