//! For programs that have MLIR contexts of their own.
//!
//! Use the [`melior`] that is here: two versions of it cannot share a build.
//!
//! ```
//! use kopt::{Options, Pipeline, mlir::{self, melior::{Context, ir::Module}}};
//!
//! let context = Context::new();
//! mlir::register(&context);
//! let mut module = Module::parse(&context, "
//!     func.func @lanes(%p: !spmd.ptr<global>) attributes {spmd.kernel} {
//!       %lane = spmd.lane_id
//!       spmd.store %p, %lane : !spmd.ptr<global>, i32
//!       return
//!     }").expect("it is valid");
//!
//! let mut options = Options::default();
//! options.pipeline = Pipeline::SpmdToSimt;
//! mlir::compile_in_place(&mut module, &options).accepted()?;
//! assert!(module.as_operation().to_string().contains("simt.lane_id"));
//!
//! let compilation = mlir::compile_in_place(&mut module, &Options::default()).accepted()?;
//! assert!(compilation.ptx().expect("it is PTX").contains("%laneid"));
//! # Ok::<(), kopt::Refusal>(())
//! ```

#[cfg(feature = "builders")]
pub use kopt_builders::spmd;
pub use kopt_dialects::melior;
use kopt_dialects::{Context, Pass};

use self::melior::ir::Module;
use crate::{
    Compilation, Diagnostic, Language, Options, Source,
    contexts::ContextPool,
    job::{Extras, Job},
    pipelines,
};

/// Adds kopt's dialects and upstream's to a context, and makes the passes of both known to pass managers by name.
pub fn register(context: &melior::Context) {
    pipelines::register_passes();
    Context::register(context);
}

/// Compiles a module in its own context, and leaves in it the last MLIR of the pipeline.
///
/// After a refusal the module may be half converted. To keep a module as it is, give [`Source::module`] to a
/// [`Compiler`](crate::Compiler).
pub fn compile_in_place(module: &mut Module<'_>, options: &Options) -> Compilation {
    let source = Source::text("", Language::Mlir).named("<module>");
    Job::execute(&ContextPool::default(), &source, options, Extras::default(), |job| {
        Context::lend(module, |module| job.run_on(module))
    })
}

/// Makes a function a pass over `builtin.module`, for [`Options::passes_after`] and for any pass manager.
///
/// The function may change what the module holds, but must not replace the module. Its error refuses the input.
/// MLIR has one list of passes for the whole process, so register them before any thread compiles.
///
/// ```
/// use kopt::{Language, Options, Pipeline, Source, mlir::{self, melior::ir::BlockLike}};
///
/// mlir::register_pass("refuse-empty", |_context, module| match module.body().first_operation() {
///     Some(_) => Ok(()),
///     None => Err("there is nothing to compile".to_owned()),
/// })?;
/// let mut options = Options::default();
/// options.passes_after.push((Pipeline::Import, "refuse-empty".to_owned()));
///
/// let compilation = kopt::compile(&Source::text("module {}", Language::Mlir), &options);
/// assert_eq!(compilation.diagnostics[0].message, "there is nothing to compile");
/// # Ok::<(), kopt::Diagnostic>(())
/// ```
///
/// # Errors
/// If the name is taken, or is not made of letters, digits and dashes.
pub fn register_pass(
    name: &'static str,
    work: impl for<'c> Fn(&'c melior::Context, &mut Module<'c>) -> Result<(), String> + Send + Sync + 'static,
) -> Result<(), Diagnostic> {
    pipelines::register_passes();
    let registered =
        Pass::register_foreign(name, Box::new(move |context, module| work(context, module).map_err(Diagnostic::error)));
    registered.map_err(|error| Diagnostic::error(error.to_string()))
}
