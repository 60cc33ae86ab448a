//! The shapes and layouts of `spmd.matmul`.

use kopt_target::Feature;

use crate::{Factors, Fragment, Scalar};

impl Factors {
    /// The type of their elements.
    pub fn element(self) -> Scalar {
        match self {
            Self::F16 => Scalar::F16,
            Self::BF16 => Scalar::BF16,
            Self::TF32 => Scalar::F32,
            _ => Scalar::I8,
        }
    }

    /// The type in which their products are summed.
    pub fn sum(self) -> Scalar {
        if self.element().is_float() { Scalar::F32 } else { Scalar::I32 }
    }

    /// Whether the left and the right factor are signed, if they are integers.
    pub fn are_signed(self) -> [bool; 2] {
        [matches!(self, Self::S8 | Self::S8U8), matches!(self, Self::S8 | Self::U8S8)]
    }

    /// What a chip needs to multiply them on its tensor cores.
    pub fn feature(self) -> Feature {
        if matches!(self, Self::BF16 | Self::TF32) { Feature::WIDE_MMA } else { Feature::MMA }
    }
}

impl Fragment {
    /// The row and column of a lane's element `index`, where a word holds `per_word` elements. It is the sum of the
    /// positions for `(lane, 0)` and `(0, index)`.
    pub fn position(self, per_word: usize, lane: usize, index: usize) -> [usize; 2] {
        let (group, member, word, element) = (lane / 4, lane % 4, index / per_word, index % per_word);
        match self {
            Self::Left => [group + 8 * (word % 2), per_word * (member + 4 * (word / 2)) + element],
            Self::Right => [per_word * (member + 4 * word) + element, group],
            Self::Sum => [group + 8 * (index / 2), 2 * member + index % 2],
        }
    }
}
