//! The numbers that buffers and parameters hold.

use std::{fmt, str::FromStr};

use rustc_apfloat::{Float, FloatConvert, ieee};
use serde::{Deserialize, Serialize};

/// A type of number.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
#[non_exhaustive]
#[allow(missing_docs, reason = "the names are Rust's")]
pub enum Element {
    Bool,
    I8,
    I16,
    I32,
    I64,
    U8,
    U16,
    U32,
    U64,
    F16,
    BF16,
    F32,
    F64,
}

use Element::*;

impl Element {
    pub(super) const ALL: [Self; 13] = [Bool, I8, I16, I32, I64, U8, U16, U32, U64, F16, BF16, F32, F64];

    /// Its size in bytes.
    pub fn size(self) -> usize {
        match self {
            Bool | I8 | U8 => 1,
            I16 | U16 | F16 | BF16 => 2,
            I32 | U32 | F32 => 4,
            I64 | U64 | F64 => 8,
        }
    }

    /// Whether it is a float.
    pub fn is_float(self) -> bool {
        matches!(self, F16 | BF16 | F32 | F64)
    }

    /// Whether a kernel accepts this type where it wants the other. Its integers are signless, and NumPy has no `bf16`.
    pub(super) fn can_stand_for(self, wanted: Self) -> bool {
        let is_bits = |element: Self| !element.is_float();
        self == wanted || self.size() == wanted.size() && is_bits(self) && (is_bits(wanted) || wanted == BF16)
    }

    /// The bits of the nearest float, or of the integer part, wrapped.
    pub fn encode(self, number: f64) -> u64 {
        fn narrow<F: Float>(number: f64) -> u64
        where
            ieee::Double: FloatConvert<F>,
        {
            ieee::Double::from_bits(number.to_bits().into()).convert(&mut false).value.to_bits() as u64
        }
        match self {
            F16 => narrow::<ieee::Half>(number),
            BF16 => narrow::<ieee::BFloat>(number),
            F32 => (number as f32).to_bits().into(),
            F64 => number.to_bits(),
            Bool => number as u64 & 1,
            _ => self.wrap(number as i128),
        }
    }

    /// The number with these bits, or the nearest `f64`.
    pub fn decode(self, bits: u64) -> f64 {
        match self {
            F16 => half::f16::from_bits(bits as u16).to_f64(),
            BF16 => half::bf16::from_bits(bits as u16).to_f64(),
            F32 => f32::from_bits(bits as u32).into(),
            F64 => f64::from_bits(bits),
            _ => self.integer(bits) as f64,
        }
    }

    fn wrap(self, number: i128) -> u64 {
        number as u64 & (u64::MAX >> (64 - 8 * self.size()))
    }

    fn integer(self, bits: u64) -> i128 {
        let unused = 64 - 8 * self.size();
        if matches!(self, I8 | I16 | I32 | I64) { ((bits << unused) as i64 >> unused).into() } else { bits.into() }
    }

    /// The bits of a written number. An integer may be written signed or unsigned, in decimal or after `0x`.
    pub(super) fn parse(self, text: &str) -> Result<u64, String> {
        let refusal = || format!("'{text}' is no {self}");
        match self {
            F32 => return text.parse::<f32>().map(|number| number.to_bits().into()).map_err(|_| refusal()),
            F16 | BF16 | F64 => return text.parse().map(|number| self.encode(number)).map_err(|_| refusal()),
            Bool => {
                let position = ["0", "1", "false", "true"].iter().position(|word| *word == text);
                return position.map(|position| position as u64 % 2).ok_or_else(refusal);
            }
            _ => {}
        }
        let number = match text.split_once("0x") {
            Some((sign @ ("" | "-"), digits)) => i128::from_str_radix(&format!("{sign}{digits}"), 16),
            _ => text.parse(),
        };
        let (number, bits) = (number.map_err(|_| refusal())?, 8 * self.size());
        let fits = (-1 << (bits - 1)..1 << bits).contains(&number);
        fits.then(|| self.wrap(number)).ok_or_else(|| format!("{text} does not fit in {bits} bits"))
    }

    /// The number with these bits, in the fewest digits that tell it from its neighbours.
    pub fn format(self, bits: u64) -> String {
        match self {
            F64 => format!("{:?}", self.decode(bits)),
            F16 | BF16 | F32 => format!("{:?}", self.decode(bits) as f32),
            _ => self.integer(bits).to_string(),
        }
    }
}

impl fmt::Display for Element {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.write_str(&format!("{self:?}").to_lowercase())
    }
}

impl FromStr for Element {
    type Err = String;

    fn from_str(name: &str) -> Result<Self, String> {
        let name = if name == "i1" { "bool" } else { name };
        Self::ALL.into_iter().find(|element| element.to_string() == name).ok_or_else(|| {
            format!("'{name}' is no type; the types are {}", Self::ALL.map(|element| element.to_string()).join(", "))
        })
    }
}
