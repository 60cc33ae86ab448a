//! What each function on pairs does to one half.

use crate::{Kind, PairFunction, Scalar};

impl PairFunction {
    /// The operation on one half. A comparison's predicate is its own word.
    pub fn on_half(self) -> Kind {
        match self {
            Self::Neg => Kind::NegF,
            Self::Abs => Kind::AbsF,
            Self::Add => Kind::AddF,
            Self::Sub => Kind::SubF,
            Self::Mul => Kind::MulF,
            Self::Min => Kind::MinNumF,
            Self::Max => Kind::MaxNumF,
            Self::Minimum => Kind::MinimumF,
            Self::Maximum => Kind::MaximumF,
            Self::Fma => Kind::Fma,
            Self::Round => Kind::TruncF,
            Self::Oeq | Self::Une | Self::Ogt | Self::Oge => Kind::CmpF,
            Self::Select => Kind::Select,
        }
    }
}

impl Kind {
    /// The type of each half, if it is an operation on pairs.
    pub fn half_type(self) -> Option<Scalar> {
        match self {
            Self::F16x2 | Self::SimtF16x2 => Some(Scalar::F16),
            Self::Bf16x2 | Self::SimtBf16x2 => Some(Scalar::BF16),
            _ => None,
        }
    }
}

impl Scalar {
    /// Whether it is a float of 16 bits.
    pub fn is_half(self) -> bool {
        matches!(self, Self::F16 | Self::BF16)
    }
}
