//! The numbers of the model of time, as `f64` values in the host code.

use std::ops::{Add, Div, Mul, Sub};

use kopt_dialects::{Builder, Kind, Scalar, Value};
use kopt_runtime::plan::time::Number;

/// A value, and where arithmetic on it is built.
#[derive(Clone, Copy)]
pub(super) struct Real<'a>(pub Builder<'a>, pub Value<'a>);

impl<'a> Real<'a> {
    /// A signed integer's value.
    pub fn of(builder: Builder<'a>, integer: Value<'a>) -> Self {
        Self(builder, builder.convert(Kind::SIToFP, integer, Scalar::F64))
    }

    pub fn is_below(self, other: Self) -> Value<'a> {
        self.0.compare_floats("olt", self.1, other.1)
    }
}

macro_rules! operators {
    ($($operator:ident $method:ident $kind:ident),*) => {$(
        impl $operator for Real<'_> {
            type Output = Self;

            fn $method(self, other: Self) -> Self {
                Self(self.0, self.0.apply(Kind::$kind, &[self.1, other.1]))
            }
        }
    )*};
}

operators!(Add add AddF, Sub sub SubF, Mul mul MulF, Div div DivF);

// Selections and conversions, since the host program may not link the maths library.
impl Number for Real<'_> {
    fn constant(self, number: f64) -> Self {
        Self(self.0, self.0.float(Scalar::F64, number))
    }

    fn smaller(self, other: Self) -> Self {
        Self(self.0, self.0.select(self.is_below(other), self.1, other.1))
    }

    fn larger(self, other: Self) -> Self {
        Self(self.0, self.0.select(other.is_below(self), self.1, other.1))
    }

    fn whole(self) -> Self {
        Self::of(self.0, self.0.convert(Kind::FPToSI, self.1, Scalar::I64))
    }
}
