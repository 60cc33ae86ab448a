//! One lane's scalar, with its uncertainty: an error bound, or the cause of its being undefined.

use kopt_dialects::{Diagnostic, Op, Scalar};

use crate::error_bound::ErrorBound;

#[derive(Clone, Copy, Default)]
pub(crate) struct Datum<'a> {
    /// Zero-extended.
    pub bits: u128,
    pub uncertainty: Uncertainty<'a>,
}

#[derive(Clone, Copy, Default)]
pub(crate) enum Uncertainty<'a> {
    #[default]
    None,
    /// A float that other legal roundings could change, within this error bound.
    Rounded(ErrorBound),
    /// Other legal roundings could give any value.
    Arbitrary,
    /// It has no value, because of this operation.
    Undefined(Cause, Op<'a>),
}

#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Cause {
    Poison,
    Unwritten,
    /// A load of some written bytes and some unwritten ones, as when a struct is copied with its padding.
    PartlyUnwritten,
    InactiveLane,
    Overflow,
    Shift,
    Inexact,
    OutOfRange,
    NotFinite,
}

impl Cause {
    fn phrase(self) -> &'static str {
        match self {
            Self::Poison => "poison",
            Self::Unwritten | Self::PartlyUnwritten => "a load of memory that nothing has written",
            Self::InactiveLane => "a read of an inactive lane",
            Self::Overflow => "an overflow",
            Self::Shift => "a shift by the width or more",
            Self::Inexact => "an 'exact' operation that drops bits",
            Self::OutOfRange => "an index or conversion that is out of range",
            Self::NotFinite => "a NaN or infinity that the flags rule out",
        }
    }

    /// The error for `user`, where a value that `origin` left undefined `role`, as in "decides a branch".
    pub fn error(self, origin: Op<'_>, user: Op<'_>, role: &str) -> Diagnostic {
        let place = origin.error("").place.filter(|place| place.line > 0);
        let place = place.map(|place| format!(" at {}:{}", place.file, place.line)).unwrap_or_default();
        user.error(format!("an undefined value {role}; it comes from {}{place}", self.phrase()))
    }
}

impl<'a> Uncertainty<'a> {
    pub fn is_undefined(self) -> bool {
        matches!(self, Self::Undefined(..))
    }

    /// The uncertainty of a result that depends on the bits of both values.
    pub fn and(self, other: Self) -> Self {
        match (self, other) {
            (Self::Undefined(..), _) => self,
            (_, Self::Undefined(..)) => other,
            _ if self.has_fixed_bits() && other.has_fixed_bits() => Self::None,
            _ => Self::Arbitrary,
        }
    }

    /// Whether every correct execution gives these same bits.
    pub fn has_fixed_bits(self) -> bool {
        match self {
            Self::None => true,
            Self::Rounded(error_bound) => error_bound.has_fixed_bits && error_bound.undefined_half.is_none(),
            Self::Arbitrary | Self::Undefined(..) => false,
        }
    }
}

impl<'a> Datum<'a> {
    pub fn new(bits: impl Into<u128>) -> Self {
        Self { bits: bits.into(), uncertainty: Uncertainty::None }
    }

    pub fn undefined(cause: Cause, origin: Op<'a>) -> Self {
        Self { bits: 0, uncertainty: Uncertainty::Undefined(cause, origin) }
    }

    /// The same value, with the uncertainty of `inputs` added.
    pub fn after(self, inputs: &[Self]) -> Self {
        match inputs.iter().fold(Uncertainty::None, |uncertainty, input| uncertainty.and(input.uncertainty)) {
            Uncertainty::None => self,
            uncertainty => Self { uncertainty: uncertainty.and(self.uncertainty), ..self },
        }
    }

    pub fn is_true(self) -> bool {
        self.bits != 0
    }
}

/// The low bits of `bits` that fit `scalar`.
pub(crate) fn truncate(scalar: Scalar, bits: u128) -> u128 {
    bits & (u128::MAX >> (128 - scalar.bits()))
}

/// The bits of a `scalar`, as a signed number.
pub(crate) fn signed(scalar: Scalar, bits: u128) -> i128 {
    let unused = 128 - scalar.bits();
    (bits << unused) as i128 >> unused
}
