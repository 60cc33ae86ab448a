//! Typed builders for every operation of `spmd`, which melior generates from the dialect's TableGen.
//!
//! It is no stable interface; programs use `kopt::mlir::spmd`.

// The generated code wants two marker types that melior has only along with its builders for all of upstream's
// dialects, which take minutes to compile. So this crate stands in for melior, and adds them.
extern crate self as melior;

use kopt_dialects::melior::{Context, Error, ir};

#[doc(hidden)]
#[allow(missing_docs, reason = "these mirror melior's own")]
pub mod dialect {
    pub mod ods {
        pub mod __private {
            pub struct Set;
            pub struct Unset;
        }
    }
}

#[allow(warnings, clippy::all, reason = "generated code")]
mod generated {
    kopt_dialects::melior::dialect! {
        name: "spmd",
        files: ["Spmd.td"],
        include_directory_env_vars: ["KOPT_TABLEGEN"],
    }
}

/// The operations, type and keywords of the `spmd` dialect.
///
/// Each operation has a function that takes what it requires, and a type with a builder for the optional parts.
pub mod spmd {
    pub use kopt_dialects::{
        Axis, Combiner, Factors, Fragment, Keyword, PairFunction, Scope, ShuffleMode, Sign, Space,
    };

    pub use crate::generated::spmd::*;
    use crate::{
        Context,
        ir::{Attribute, Type, attribute::IntegerAttribute, r#type::IntegerType},
    };

    /// `!spmd.ptr<space>`.
    ///
    /// # Panics
    /// If kopt is not registered in `context`.
    pub fn pointer_type(context: &Context, space: Space) -> Type<'_> {
        Type::parse(context, &format!("!spmd.ptr<{}>", space.word())).expect("kopt is registered in the context")
    }

    /// A keyword such as [`Axis::X`], as the attribute that operations hold.
    pub fn keyword<K: Keyword>(context: &Context, case: K) -> Attribute<'_> {
        IntegerAttribute::new(IntegerType::new(context, K::BITS).into(), case.number().into()).into()
    }
}
