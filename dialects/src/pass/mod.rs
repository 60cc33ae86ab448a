//! Passes: kopt's own, which are written in Rust, and upstream's.

mod context;
mod invocation;
mod registry;

use std::panic::{AssertUnwindSafe, catch_unwind};

pub(crate) use self::context::AnalysisCache;
pub use self::{
    context::{Analysis, PassContext},
    invocation::Invocation,
    registry::RegistryError,
};
use crate::{Diagnostic, Function, Op, Result};

/// A pass over a `builtin.module`. Each is a `static`, and is equal only to itself.
pub struct Pass {
    name: &'static str,
    summary: &'static str,
    options: &'static [&'static str],
    work: Work,
}

/// What a pass does to a module.
pub type OnModule = for<'a> fn(Op<'a>, &PassContext<'a>) -> Result<()>;

/// What a pass does to one function.
pub type OnFunction = for<'a> fn(Function<'a>, &PassContext<'a>) -> Result<()>;

enum Work {
    Module(OnModule),
    Functions {
        run: OnFunction,
        is_wanted: fn(Function<'_>) -> bool,
    },
    Canonicalize,
    /// It runs on the module, or on each operation of this name in it.
    Upstream {
        anchor: Option<&'static str>,
    },
    Foreign(&'static Foreign),
}

/// A host's pass, written against melior.
type Foreign = dyn for<'c> Fn(&'c melior::Context, &mut melior::ir::Module<'c>) -> Result<()> + Send + Sync;

/// Upstream's folders and its simplifications of `scf`, without those that could change a result.
pub static CANONICALIZE: Pass = Pass {
    name: "spmd-canonicalize",
    summary: "Fold and simplify control flow, without using the host's libm or merging blocks",
    options: &[],
    work: Work::Canonicalize,
};

impl Pass {
    /// A pass that calls `run` with the module.
    pub const fn new(name: &'static str, summary: &'static str, run: OnModule) -> Self {
        Self { name, summary, options: &[], work: Work::Module(run) }
    }

    /// A pass that calls `run` with each function of `spmd`.
    pub const fn on_functions(name: &'static str, summary: &'static str, run: OnFunction) -> Self {
        Self { name, summary, options: &[], work: Work::Functions { run, is_wanted: |_| true } }
    }

    /// The same function pass, restricted to the functions that satisfy `is_wanted`.
    pub const fn only(self, is_wanted: fn(Function<'_>) -> bool) -> Self {
        let Work::Functions { run, .. } = self.work else { panic!("only a pass on functions can skip some") };
        Self { work: Work::Functions { run, is_wanted }, ..self }
    }

    /// One of MLIR's passes.
    pub const fn upstream(name: &'static str) -> Self {
        Self { name, summary: "", options: &[], work: Work::Upstream { anchor: None } }
    }

    /// One of MLIR's passes, for each operation of the module that is named `anchor`.
    pub const fn upstream_on(anchor: &'static str, name: &'static str) -> Self {
        Self { work: Work::Upstream { anchor: Some(anchor) }, ..Self::upstream(name) }
    }

    /// The same pass, taking these options.
    pub const fn with_options(self, options: &'static [&'static str]) -> Self {
        Self { options, ..self }
    }

    /// The name that pipelines use.
    pub fn name(&self) -> &'static str {
        self.name
    }

    /// The names of its options.
    pub fn options(&self) -> &'static [&'static str] {
        self.options
    }

    /// Whether it changes the IR only through handles, so that analyses can outlive it.
    pub(crate) fn uses_handles(&self) -> bool {
        matches!(self.work, Work::Module(_) | Work::Functions { .. })
    }

    /// Runs a pass that [uses handles](Self::uses_handles).
    pub(crate) fn run<'a>(&self, module: Op<'a>, cx: &PassContext<'a>) -> Result<(), Vec<Diagnostic>> {
        let outcome = self.catching_panics(|| match self.work {
            Work::Module(run) => run(module, cx),
            Work::Functions { run, is_wanted } => {
                Function::all_spmd(module).into_iter().filter(|&it| is_wanted(it)).try_for_each(|it| run(it, cx))
            }
            _ => unreachable!("MLIR runs the other passes"),
        });
        let diagnostics: Vec<_> = cx.reported.take().into_iter().chain(outcome.err()).collect();
        if diagnostics.is_empty() { Ok(()) } else { Err(diagnostics) }
    }

    fn catching_panics(&self, work: impl FnOnce() -> Result<()>) -> Result<()> {
        catch_unwind(AssertUnwindSafe(work)).unwrap_or_else(|payload| Err(Diagnostic::from_panic(self.name, &*payload)))
    }
}

impl PartialEq for Pass {
    fn eq(&self, other: &Self) -> bool {
        std::ptr::eq(self, other)
    }
}

impl std::fmt::Debug for Pass {
    fn fmt(&self, formatter: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        formatter.write_str(self.name)
    }
}

/// Defines a `pub static` for each pass, and `PASSES`, which lists them.
#[macro_export]
macro_rules! passes {
    ($($name:ident = $pass:expr;)*) => {
        $(#[allow(missing_docs, reason = "the pass has a summary")] pub static $name: $crate::Pass = $pass;)*

        /// The passes of this module.
        pub static PASSES: &[&$crate::Pass] = &[$(&$name),*];
    };
}
