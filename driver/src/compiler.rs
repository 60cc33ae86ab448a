//! The library's entry points.

use std::{fmt, sync::LazyLock};

use crate::{
    Compilation, Options, Source, Step, cache, clang_messages,
    contexts::ContextPool,
    job::{Extras, Job},
};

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
    contexts: ContextPool,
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
        let compile = |options: &Options| Job::execute(&self.contexts, source, options, Extras::default(), Job::run);
        with_clang_diagnostics(cache::get_or_compile(source, options, compile))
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
        with_clang_diagnostics(Job::execute(
            &self.contexts,
            source,
            &Options { threads: 1, ..options.clone() },
            extras,
            Job::run,
        ))
    }
}

/// Compiles one source. A [`Compiler`] is faster for several.
pub fn compile(source: &Source, options: &Options) -> Compilation {
    Compiler::new().compile(source, options)
}

/// For the command, whose contexts are never dropped: the process ends sooner without that.
pub(crate) fn compile_with(source: &Source, options: &Options, extras: Extras<'_>) -> Compilation {
    static CONTEXTS: LazyLock<ContextPool> = LazyLock::new(ContextPool::default);
    Job::execute(&CONTEXTS, source, options, extras, Job::run)
}

/// The command prints clang's own text, so only the library's callers get these.
fn with_clang_diagnostics(mut compilation: Compilation) -> Compilation {
    compilation.diagnostics.splice(..0, clang_messages::diagnostics(&compilation.clang_messages));
    compilation
}
