//! `!gpu.mma_matrix`: the `wmma` shape that a type belongs to, and the registers that each lane has of it.

use kopt_dialects::{Op, Result, Type, Value, WARP_SIZE};

use super::{Element, require};

/// The M, N and K of the products of 16-bit and 8-bit numbers.
const NARROW_SHAPES: &[[usize; 3]] = &[[16, 16, 16], [32, 8, 16], [8, 32, 16]];

/// A matrix that is spread over a warp.
#[derive(Clone, Copy)]
pub(super) struct Fragment {
    /// `a`, `b` or `c`, in `a * b + c`.
    pub role: char,
    pub element: Element,
    /// Its rows and columns.
    pub sides: [usize; 2],
    /// The M, N and K of its product. An accumulator's type does not give K, so it has the usual one.
    shape: [usize; 3],
    pub registers: usize,
}

impl Fragment {
    /// The fragment of a type that `wmma` has.
    pub fn of(ty: Type<'_>) -> Option<Self> {
        // The C API has no accessors for this type.
        let text = ty.to_string();
        let (tile, role) = text.strip_prefix("!gpu.mma_matrix<")?.split_once(", \"")?;
        let role = role.chars().next()?.to_ascii_lowercase();
        let [rows, columns, element] = tile.split('x').collect::<Vec<_>>()[..] else { return None };
        let (element, shapes): (_, &[[usize; 3]]) = match (element, role) {
            ("f16", _) => (Element::F16, NARROW_SHAPES),
            ("f64", _) => (Element::F64, &[[8, 8, 4]]),
            ("f32", 'c') => (Element::F32, NARROW_SHAPES),
            ("i32", 'c') => (Element::S32, NARROW_SHAPES),
            ("f32", _) => (Element::TF32, &[[16, 16, 8]]),
            ("si8", 'a' | 'b') => (Element::S8, NARROW_SHAPES),
            ("ui8", 'a' | 'b') => (Element::U8, NARROW_SHAPES),
            _ => return None,
        };
        let sides = [rows.parse().ok()?, columns.parse().ok()?];
        let shape = *shapes.iter().find(|&&[m, n, k]| match role {
            'a' => sides == [m, k],
            'b' => sides == [k, n],
            _ => sides == [m, n],
        })?;
        let registers = match (element, role) {
            // Several lanes hold each element.
            (Element::F16, 'a' | 'b') => 8,
            _ => sides[0] * sides[1] / WARP_SIZE as usize / element.per_register(),
        };
        Some(Self { role, element, sides, shape, registers })
    }

    /// The fragment of one of `op`'s values, or why the chip has none.
    pub fn checked(op: Op<'_>, value: Value<'_>) -> Result<Self> {
        let shapes = "16x16x16, 32x8x16 and 8x32x16 for f16, si8 and ui8, 16x16x8 for f32, and 8x8x4 for f64";
        let refusal = || op.error(format!("wmma has no fragment '{}'; its MxNxK are {shapes}", value.type_()));
        let fragment = Self::of(value.type_()).ok_or_else(refusal)?;
        let first_chip = match fragment.element {
            Element::F16 | Element::F32 => 70,
            Element::S8 | Element::U8 | Element::S32 => 72,
            Element::BF16 | Element::TF32 | Element::F64 => 80,
        };
        require(op, &format!("wmma on {}", fragment.element.name()), first_chip)?;
        Ok(fragment)
    }

    /// The start of its intrinsics' names.
    pub fn prefix(self) -> String {
        let [m, n, k] = self.shape;
        format!("wmma.m{m}n{n}k{k}")
    }
}
