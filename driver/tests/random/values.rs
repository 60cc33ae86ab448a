//! The values that a kernel computes, with what the generator must know to keep the kernel valid.

use std::fmt;

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Ty {
    I1,
    I8,
    I16,
    I32,
    I64,
    F16,
    BF16,
    F32,
    F64,
}

use Ty::*;

/// Each list repeats the types that kernels use most.
pub const INTEGERS: &[Ty] = &[I32, I32, I32, I64, I64, I16, I8];
pub const FLOATS: &[Ty] = &[F32, F32, F32, F32, F32, F32, F64, F64, F16, BF16];
pub const NUMBERS: &[Ty] = &[I32, F32, F32, F32, I32, F32, I64, F64, I8, I16, F16, BF16];

impl Ty {
    pub fn bits(self) -> u64 {
        match self {
            I1 => 1,
            I8 => 8,
            I16 | F16 | BF16 => 16,
            I32 | F32 => 32,
            I64 | F64 => 64,
        }
    }

    pub fn bytes(self) -> u64 {
        self.bits().div_ceil(8)
    }

    pub fn is_float(self) -> bool {
        FLOATS.contains(&self)
    }
}

impl fmt::Display for Ty {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.write_str(&format!("{self:?}").to_lowercase())
    }
}

/// It prints as its name.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Value {
    pub number: usize,
    pub ty: Ty,
    /// It is defined, and no flag lets it change. Only such values may decide a branch or an address.
    pub is_firm: bool,
    /// It is an integer from zero to this.
    pub most: Option<u64>,
}

impl Value {
    pub fn at_most(self, most: u64) -> Self {
        Self { most: Some(most), ..self }
    }

    pub fn bound(self) -> u64 {
        self.most.expect("it is an index")
    }
}

impl fmt::Display for Value {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(formatter, "%v{}", self.number)
    }
}

const SPECIAL_FLOATS: &[f64] =
    &[0.0, -0.0, 1.0, -1.0, 0.1, 1.000244140625, 1e30, -1e30, 1e-40, 3e38, f64::INFINITY, f64::NEG_INFINITY, f64::NAN];

/// A number to put in a buffer or pass as an argument. Tame ones are small and whole, so that they are exact in any order.
pub fn number(ty: Ty, is_tame: bool, random: &mut fastrand::Rng) -> String {
    let (unused, edge) = (64 - ty.bits(), i64::MAX >> (64 - ty.bits()));
    match (ty.is_float(), random.u8(..3)) {
        (_, kind) if is_tame || kind == 0 => random.i64(-6..=6).to_string(),
        (true, 1) => format!("{:?}", (random.f64() - 0.5) * 20.0),
        (true, _) => format!("{:?}", SPECIAL_FLOATS[random.usize(..SPECIAL_FLOATS.len())]),
        (false, 1) => (random.i64(..) >> unused).to_string(),
        (false, _) => (edge.wrapping_add(random.i64(-2..=3)) << unused >> unused).to_string(),
    }
}
