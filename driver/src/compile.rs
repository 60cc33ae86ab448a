//! The library's entry points, and what they return.

use std::{fmt, path::PathBuf, sync::LazyLock};

use kopt_dialects::Op;
use kopt_runtime::{host::Signature, plan::Plan};

use crate::{Compiler, Diagnostic, Options, Remark, Source, job::Job, steps::Observer};

/// The outcome of compiling a source.
#[derive(Clone, Debug, Default)]
#[non_exhaustive]
pub struct Compilation {
    /// MLIR text, PTX, a cubin or an object file, by the pipeline. Absent if the input was refused.
    pub output: Option<Vec<u8>>,
    /// Errors and warnings, with their notes.
    pub diagnostics: Vec<Diagnostic>,
    /// clang's share of the diagnostics as it wrote them, with the source lines.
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
    /// The files that the source included.
    pub(crate) headers: Vec<PathBuf>,
}

impl Compilation {
    /// The output, if it is PTX.
    pub fn ptx(&self) -> Option<&str> {
        str::from_utf8(self.output.as_ref().filter(|_| self.is_ptx)?).ok()
    }

    /// Itself if it has an output, for use with `?`.
    ///
    /// ```
    /// use kopt::{Language, Options, Source};
    ///
    /// let source = Source::text("kernel void k() {\n  x = 1;\n}", Language::OpenCl).named("k.cl");
    /// let refusal = kopt::compile(&source, &Options::default()).accepted().unwrap_err();
    /// assert_eq!(refusal.to_string(), "k.cl:2:3: error: use of undeclared identifier 'x'");
    /// assert_eq!(refusal.diagnostics[0].place.as_ref().map(|place| place.line), Some(2));
    /// ```
    pub fn accepted(self) -> Result<Self, Refusal> {
        if self.output.is_some() { Ok(self) } else { Err(Refusal { diagnostics: self.diagnostics }) }
    }
}

/// Why a source was not compiled. It displays one diagnostic a line.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Refusal {
    /// The errors, among any warnings and notes.
    pub diagnostics: Vec<Diagnostic>,
}

impl fmt::Display for Refusal {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.write_str(&self.diagnostics.iter().map(Diagnostic::to_string).collect::<Vec<_>>().join("\n"))
    }
}

impl std::error::Error for Refusal {}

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

/// Compiles one source. A [`Compiler`] is faster for several.
pub fn compile(source: &Source, options: &Options) -> Compilation {
    Compiler::new().compile(source, options)
}

/// For the command, whose compiler is never dropped: the process ends sooner without that.
pub(crate) fn compile_with(source: &Source, options: &Options, extras: Extras<'_>) -> Compilation {
    static COMPILER: LazyLock<Compiler> = LazyLock::new(Compiler::new);
    COMPILER.run(source, options, extras, Job::run)
}

/// A failure carries its error, unless MLIR or clang has reported that already.
pub(crate) type Outcome<T> = Result<T, Option<Diagnostic>>;
