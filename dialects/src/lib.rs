//! The `spmd` and `simt` dialects, and a safe layer over melior for reading and changing IR.
//!
//! The dialects are defined in `tablegen/`. This crate holds all of kopt's C++ and `unsafe` code. It serves
//! kopt's other crates and is no stable interface; programs use the `kopt` crate.
//!
//! What holds:
//! - A handle ([`Op`], [`Block`], [`Value`]) lives only inside a pass or [`Module::edit`], and an erased
//!   operation is freed when that ends. No handle dangles.
//! - A panic in a pass fails the pass; it never unwinds into MLIR.

#![allow(unsafe_code, reason = "this crate wraps the C APIs of MLIR and LLVM")]

mod builder;
mod chip;
mod context;
mod diagnostic;
mod ffi;
mod ir;
mod keywords;
mod kind;
pub mod llvm;
mod module;
mod pass;
pub mod process;
mod registry;
mod remark;
mod translate;
mod views;

pub use builder::{Builder, NewOp};
pub use chip::Chip;
pub use context::Context;
pub use diagnostic::{Diagnostic, Place, Result, Severity};
pub use ir::{Attr, Block, Location, MemRef, Op, Scalar, Ty, Type, Value, Values};
pub use keywords::*;
pub use kind::Kind;
pub use melior;
pub use module::Module;
pub use pass::{Pass, PassOptions};
pub use remark::{ENode, Remark, Saturation};
pub use translate::{Cloner, Mapping, Translate, Types};
pub use views::{Access, Function, Loop, names, padded_size};
