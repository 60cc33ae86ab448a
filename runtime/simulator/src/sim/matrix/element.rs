//! The types of a matrix's elements. An `f64` holds every value of each.

use rustc_apfloat::ieee::{Double, Float8E4M3FN, Float8E5M2};
use rustc_apfloat::{Float, FloatConvert, Round};

use crate::ptx::types::{Class, Type};
use crate::sim::float::Format;

/// The type of a matrix's elements.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Element {
    /// Of 1, 4, 8 or 32 bits.
    Integer(Type),
    E4M3,
    E5M2,
    F16,
    Bf16,
    /// An `f32` whose low 13 bits are ignored.
    Tf32,
    F32,
    F64,
}

fn widen_byte<F: Float + FloatConvert<Double>>(bits: u64) -> f64 {
    let wide: Double = F::from_bits((bits & 0xff).into()).convert(&mut false).value;
    f64::from_bits(wide.to_bits() as u64)
}

impl Element {
    /// The type of integer sums.
    pub const S32: Self = Self::Integer(Type::new(Class::Signed, 32));

    /// The type of this name, which has no dot.
    pub fn named(name: &str) -> Option<Self> {
        let integer = |class, bits| Self::Integer(Type::new(class, bits));
        Some(match name {
            "b1" => integer(Class::Bits, 1),
            "s4" => integer(Class::Signed, 4),
            "u4" => integer(Class::Unsigned, 4),
            "s8" => integer(Class::Signed, 8),
            "u8" => integer(Class::Unsigned, 8),
            "s32" => Self::S32,
            "e4m3" => Self::E4M3,
            "e5m2" => Self::E5M2,
            "f16" => Self::F16,
            "bf16" => Self::Bf16,
            "tf32" => Self::Tf32,
            "f32" => Self::F32,
            "f64" => Self::F64,
            _ => return None,
        })
    }

    /// Its width in a register or in memory.
    pub fn bits(self) -> usize {
        match self {
            Self::Integer(ty) => ty.bits as usize,
            Self::E4M3 | Self::E5M2 => 8,
            Self::F16 | Self::Bf16 => 16,
            Self::Tf32 | Self::F32 => 32,
            Self::F64 => 64,
        }
    }

    /// The type of the registers that hold it.
    pub fn register_type(self) -> Type {
        match self {
            Self::F32 => Type::F32,
            Self::F64 => Type::F64,
            _ => Type::U32,
        }
    }

    /// How many share a register.
    pub fn per_register(self) -> usize {
        (32 / self.bits()).max(1)
    }

    /// Whether products of this type may be added to a `sum`.
    pub fn sums_into(self, sum: Self) -> bool {
        match self {
            Self::S32 | Self::F32 => false,
            Self::Integer(_) => sum == Self::S32,
            Self::E4M3 | Self::E5M2 | Self::F16 => matches!(sum, Self::F16 | Self::F32),
            Self::Bf16 | Self::Tf32 => sum == Self::F32,
            Self::F64 => sum == Self::F64,
        }
    }

    /// The value in the low bits.
    pub fn widen(self, bits: u64) -> f64 {
        match self {
            Self::Integer(ty) => ty.extender()(bits) as i64 as f64,
            Self::E4M3 => widen_byte::<Float8E4M3FN>(bits),
            Self::E5M2 => widen_byte::<Float8E5M2>(bits),
            Self::F16 => Format::HALF.widen(bits),
            Self::Bf16 => Format::BRAIN.widen(bits),
            Self::Tf32 => Format::TENSOR.widen(bits >> 13),
            Self::F32 => Format::SINGLE.widen(bits),
            Self::F64 => Format::DOUBLE.widen(bits),
        }
    }

    /// The bits of a sum. Integers wrap. Tensor cores truncate to `f32`, yet overflow to infinity.
    pub fn narrow(self, sum: f64) -> u64 {
        const SINGLE_OVERFLOW: f64 = 2.0 * (1u128 << 127) as f64;
        match self {
            Self::Integer(ty) => sum as i64 as u64 & ty.mask(),
            Self::F16 => Format::HALF.narrow(sum, Round::NearestTiesToEven),
            Self::F64 => sum.to_bits(),
            _ if sum.abs() < SINGLE_OVERFLOW => Format::SINGLE.narrow(sum, Round::TowardZero),
            _ => Format::SINGLE.narrow(sum, Round::NearestTiesToEven),
        }
    }
}
