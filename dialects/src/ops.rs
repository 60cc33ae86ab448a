//! A typed view of each operation, generated from `tablegen/`: its operands and attributes by their names there.
//!
//! `Alloca::of(op)` is MLIR's `dyn_cast`, and `Alloca(op)` its `cast`, for when the kind is known. An operation that
//! both dialects have has one view. An attribute's name is a constant, such as `Alloca::SIZE`.

use crate::{Attr, Kind, Op, Value, Values, ir::FromAttr, keywords::*};

macro_rules! view {
    (#[$doc:meta] $name:ident [$($kind:ident)*] { $($accessors:tt)* }) => {
        #[$doc]
        #[derive(Clone, Copy, PartialEq, Eq, Hash)]
        pub struct $name<'a>(pub Op<'a>);

        impl<'a> $name<'a> {
            /// The view of `op`, if it is of this kind.
            pub fn of(op: Op<'a>) -> Option<Self> {
                matches!(op.kind(), $(Kind::$kind)|*).then_some(Self(op))
            }

            #[allow(dead_code, reason = "some operations have no operands or attributes")]
            fn op(self) -> Op<'a> {
                debug_assert!(Self::of(self.0).is_some(), "{} is no {}", self.0.name(), stringify!($name));
                self.0
            }

            $($accessors)*
        }
    };
}

macro_rules! operand {
    ($name:ident, $position:literal) => {
        #[doc = concat!("Operand ", $position, ".")]
        pub fn $name(self) -> Value<'a> {
            self.op().operand($position)
        }
    };
    ($name:ident, $position:literal?) => {
        #[doc = concat!("Operand ", $position, ", if it is there.")]
        pub fn $name(self) -> Option<Value<'a>> {
            self.op().operands().get($position).copied()
        }
    };
    ($name:ident, $position:literal..) => {
        #[doc = concat!("The operands from ", $position, " on.")]
        pub fn $name(self) -> Values<'a> {
            self.op().operands()[$position..].into()
        }
    };
}

macro_rules! attribute {
    ($method:ident, $constant:ident, $name:literal, $ty:ty) => {
        /// The attribute's name.
        pub const $constant: &'static str = $name;

        #[doc = concat!("The attribute `", $name, "`.")]
        pub fn $method(self) -> $ty {
            FromAttr::from_attr(self.op().attr($name)).expect("the verifier requires the attribute")
        }
    };
}

include!(concat!(env!("OUT_DIR"), "/ops.rs"));
