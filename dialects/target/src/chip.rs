//! A GPU architecture, and what can be asked about it.

use std::{fmt, str::FromStr};

use crate::chips::{CHIPS, Description};

/// An NVIDIA architecture, written `sm_NN`. `sm_NNa` adds the instructions that only that chip has, and `sm_NNf` those
/// of its family.
#[derive(Clone, Copy, PartialEq, Eq)]
pub struct Chip(&'static Description);

bitflags::bitflags! {
    /// Instructions that only some chips have.
    #[derive(Clone, Copy, Debug, PartialEq, Eq)]
    pub struct Feature: u32 {
        /// `tanh.approx`.
        const TANH = 1;
        /// `redux.sync`.
        const REDUX = 1 << 1;
        /// `fma` on `bf16`.
        const BF16_FMA = 1 << 2;
        /// Conversions to `bf16` from integers and from `f64`.
        const BF16_CONVERSIONS = 1 << 3;
        /// Clusters of blocks.
        const CLUSTERS = 1 << 4;
        /// `ldmatrix`, and `mma.sync` on `f16` and 8-bit integers.
        const MMA = 1 << 5;
        /// `mma.sync` on `bf16` and `tf32`, and with twice the depth.
        const WIDE_MMA = 1 << 6;
        /// `cp.async`.
        const ASYNC_COPIES = 1 << 7;
        /// Minima and maxima of pairs of 16-bit floats, and conversions to them.
        const PAIR_EXTRAS = 1 << 8;
        /// Comparisons of pairs of `bf16`.
        const BF16_COMPARISONS = 1 << 9;
    }
}

/// The results that one multiprocessor gives in a clock cycle.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Throughput {
    /// Sums, products and `fma`s of `f32`.
    pub f32: u32,
    /// The same of `f64`.
    pub f64: u32,
}

impl Chip {
    /// The `NN` of `sm_NN`.
    pub fn number(self) -> u32 {
        self.0.number
    }

    /// The oldest PTX version that kopt writes for it, times ten.
    #[doc(hidden)]
    pub fn min_ptx_version(self) -> u32 {
        self.0.min_ptx_version
    }

    /// Whether it has these instructions.
    #[doc(hidden)]
    pub fn has(self, feature: Feature) -> bool {
        self.0.features.contains(feature)
    }

    /// The rates of its arithmetic.
    #[doc(hidden)]
    pub fn throughput(self) -> Throughput {
        self.0.throughput
    }

    /// Every chip, the oldest first.
    #[doc(hidden)]
    pub fn all() -> impl Iterator<Item = Self> {
        CHIPS.iter().map(Self)
    }
}

impl Feature {
    /// The oldest chip that has it.
    pub fn first_chip(self) -> Chip {
        Chip::all().find(|chip| chip.has(self)).expect("some chip has each feature")
    }
}

impl Default for Chip {
    fn default() -> Self {
        Self::all().find(|chip| chip.number() == 75).expect("sm_75 is in the table")
    }
}

impl FromStr for Chip {
    type Err = String;

    fn from_str(name: &str) -> Result<Self, String> {
        Self::all().find(|chip| chip.to_string() == name).ok_or_else(|| {
            let known: Vec<_> = Self::all().map(|chip| chip.to_string()).collect();
            format!("unknown chip '{name}'; the chips are {}", known.join(", "))
        })
    }
}

impl fmt::Display for Chip {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(formatter, "sm_{}{}", self.0.number, self.0.suffix)
    }
}

impl fmt::Debug for Chip {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        fmt::Display::fmt(self, formatter)
    }
}
