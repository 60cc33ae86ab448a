//! kopt compiles SPMD kernels to PTX through MLIR.
//!
//! In: OpenCL C, LLVM IR, upstream `gpu` MLIR, or kopt's `spmd` or `simt`. Out: PTX, or the IR at an earlier stage.
//! What cannot be compiled correctly is refused with a [`Diagnostic`].
//!
//! ```
//! use kopt::{Language, Options, Source};
//!
//! let kernel = "kernel void twice(global float *x) { x[get_global_id(0)] *= 2.0f; }";
//! let mut options = Options::default();
//! options.chip = Some("sm_90".parse()?);
//!
//! let compilation = kopt::compile(&Source::text(kernel, Language::OpenCl), &options);
//! let ptx = String::from_utf8(compilation.output.expect("it compiles"))?;
//! assert!(ptx.contains(".entry twice("));
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```

mod binary;
#[doc(hidden)]
pub mod check;
#[doc(hidden)]
pub mod cli;
mod compile;
mod job;
mod launch;
mod options;
mod pipelines;
mod plan;
mod report;
mod resume;
mod signatures;
mod source;
mod steps;

pub use compile::{Compilation, compile, compile_observed};
pub use kopt_dialects::{Chip, Diagnostic, Place, Remark, Severity};
pub use kopt_lowering::ptx::PtxVersion;
pub use kopt_passes::FpMode;
pub use options::Options;
pub use pipelines::Pipeline;
pub use report::report;
pub use source::{Language, Source};
pub use steps::Step;
