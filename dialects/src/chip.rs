//! The GPUs that kopt compiles for.

use std::{fmt, str::FromStr};

use crate::{Diagnostic, Op, Result, names};

/// Each chip, with the PTX version that kopt writes for it unless told otherwise, which is also the least it can.
const CHIPS: &[(u32, u32)] = &[
    (70, 63),
    (72, 63),
    (75, 70),
    (80, 70),
    (86, 71),
    (87, 74),
    (88, 90),
    (89, 78),
    (90, 78),
    (100, 86),
    (101, 86),
    (103, 88),
    (110, 90),
    (120, 87),
];

/// An NVIDIA architecture, written `sm_NN`.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Chip {
    number: u32,
    least_ptx: u32,
}

impl Chip {
    /// The `NN` of `sm_NN`.
    pub fn number(self) -> u32 {
        self.number
    }

    /// The oldest PTX version that kopt writes for it, times ten.
    #[doc(hidden)]
    pub fn least_ptx_version(self) -> u32 {
        self.least_ptx
    }

    /// The chip that a module names, or the default.
    #[doc(hidden)]
    pub fn of(module: Op<'_>) -> Result<Self> {
        match module.attr(names::CHIP).and_then(|name| name.text()) {
            Some(name) => name.parse().map_err(|message: String| Diagnostic::at(module.location(), message)),
            None => Ok(Self::default()),
        }
    }
}

impl Default for Chip {
    fn default() -> Self {
        "sm_75".parse().expect("sm_75 is in the table")
    }
}

impl FromStr for Chip {
    type Err = String;

    fn from_str(name: &str) -> Result<Self, String> {
        let chips = CHIPS.iter().map(|&(number, least_ptx)| Self { number, least_ptx });
        chips.clone().find(|chip| chip.to_string() == name).ok_or_else(|| {
            let known: Vec<_> = chips.map(|chip| chip.to_string()).collect();
            format!("unknown chip '{name}'; the chips are {}", known.join(", "))
        })
    }
}

impl fmt::Display for Chip {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(formatter, "sm_{}", self.number)
    }
}
