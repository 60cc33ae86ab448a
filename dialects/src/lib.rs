//! The `spmd` and `simt` dialects, and a safe layer over melior for reading and changing IR.
//!
//! The dialects are defined in `tablegen/`. This crate and `llvm/` hold the compiler's C++, and the `unsafe` code that
//! calls MLIR and LLVM. It serves kopt's other crates and is no stable interface; programs use the `kopt` crate.
//!
//! What holds:
//! - A handle ([`Op`], [`Block`], [`Value`]) lives only inside a pass or [`Module::edit`], and an erased
//!   operation is freed when that ends. No handle dangles.
//! - A panic in a pass fails the pass; it never unwinds into MLIR.

#![allow(unsafe_code, reason = "this crate wraps the C APIs of MLIR and LLVM")]

mod builder;
mod context;
mod diagnostic;
mod ffi;
mod ir;
mod keywords;
mod kind;
mod matrices;
mod module;
pub mod ops;
mod pairs;
mod pass;
pub mod process;
mod remark;
mod translate;
mod views;

pub use builder::{Builder, NewOp};
pub use context::{Context, PipelineError};
pub use diagnostic::{Diagnostic, Place, Reported, Result, Severity};
pub use ir::{Attr, Block, Location, MemRef, Op, Scalar, Ty, Type, Value, Values};
pub use keywords::*;
pub use kind::Kind;
pub use kopt_llvm as llvm;
pub use kopt_target::{self as target, Chip, WARP_SIZE};
pub use melior;
pub use module::Module;
pub use pass::{Analysis, CANONICALIZE, Invocation, OnFunction, OnModule, Pass, PassContext, RegistryError};
pub use remark::{Candidate, Comparison, ENode, Remark, Saturation};
pub use translate::{Cloner, Mapping, Translate, Types};
pub use views::{Access, Function, Hints, Loop, names, padded_size};
