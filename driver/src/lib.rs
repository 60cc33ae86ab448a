//! kopt compiles SPMD kernels to PTX through MLIR.
//!
//! In: OpenCL C, LLVM IR, upstream `gpu` MLIR, or kopt's `spmd` or `simt`. Out: PTX, or the IR at an earlier stage.
//! What cannot be compiled correctly is refused with a [`Diagnostic`].
//!
//! ```
//! use kopt::{Compiler, Language, Options, Source};
//!
//! let kernel = "kernel void twice(global float *x) { x[get_global_id(0)] *= 2.0f; }";
//! let mut options = Options::default();
//! options.chip = Some("sm_90".parse()?);
//!
//! let compilation = Compiler::new().compile(&Source::text(kernel, Language::OpenCl), &options).accepted()?;
//! assert!(compilation.ptx().is_some_and(|ptx| ptx.contains(".entry twice(")));
//! assert_eq!(compilation.signatures[0].parameters[0].name, "x");
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```
//!
//! [`mlir`] is for programs that build IR themselves, and [`runtime`] launches what was compiled. The library prints
//! nothing and never forks; see [`Options::isolation`] for input that is not trusted.
//! It reads the environment only to find a tool that [`Options`] does not name.

// Some of what a compilation records is only for the command.
#![cfg_attr(not(feature = "cli"), allow(dead_code, unused_imports))]

mod binary;
mod cache;
#[cfg(feature = "cli")]
#[doc(hidden)]
pub mod check;
mod clang_messages;
#[cfg(feature = "cli")]
#[doc(hidden)]
pub mod cli;
mod compilation;
mod compiler;
mod contexts;
mod goal;
mod isolation;
mod job;
#[cfg(feature = "cli")]
mod launch;
pub mod mlir;
mod options;
mod outcome;
mod parallel;
mod pipelines;
mod report;
mod resume;
mod screening;
mod signatures;
mod source;
mod steps;

pub use cache::{Cache, CacheError};
pub use compilation::{Compilation, Refusal};
pub use compiler::{Compiler, compile};
pub use goal::Pipeline;
pub use kopt_dialects::{Chip, Diagnostic, Place, Remark, Severity};
#[doc(hidden)]
pub use kopt_frontends::clang::is_clang_flag;
pub use kopt_lowering::ptx::PtxVersion;
pub use kopt_passes::{FpMode, RewriteRule};
pub use kopt_runtime as runtime;
pub use options::Options;
pub use report::report;
pub use source::{Language, Source};
pub use steps::Step;
