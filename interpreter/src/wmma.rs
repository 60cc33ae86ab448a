//! `wmma`'s loads and stores, which reach the interpreter as opaque intrinsics.
//!
//! The PTX ISA leaves a fragment's layout open, so the simulator decides it. It runs the instruction on a dense copy of the
//! tile, whose every element is checked here.

use std::ops::Range;

use kopt_dialects::{Op, Result, Scalar, ops};

use crate::{
    datum::{Datum, Uncertainty, signed},
    memory::Object,
    step::Execution,
};

/// A tile in memory.
#[derive(Clone, Copy)]
pub(crate) struct Tile {
    pub is_stored: bool,
    lines: u64,
    /// The elements of a line, and the bits of each.
    pub length: u64,
    bits: u64,
    pub has_stride: bool,
}

impl Tile {
    /// The tile that `op` loads or stores, from a name like `llvm.nvvm.wmma.m16n16k16.load.a.row.stride.f16.p0`.
    pub fn of(op: Op<'_>) -> Option<Self> {
        let name = str::from_utf8(ops::AnyOpaque(op).code()).ok()?.strip_prefix("llvm.nvvm.wmma.m")?;
        let words: Vec<_> = name.split('.').collect();
        let [shape, action @ ("load" | "store"), matrix, layout, ref rest @ ..] = words[..] else { return None };
        let sides: Vec<u64> = shape.split(['n', 'k']).map(|side| side.parse().ok()).collect::<Option<_>>()?;
        let [rows, columns] = match (matrix, &sides[..]) {
            ("a", &[m, _, k]) => [m, k],
            ("b", &[_, n, k]) => [k, n],
            (_, &[m, n, _]) => [m, n],
            _ => return None,
        };
        let [lines, length] = if layout == "row" { [rows, columns] } else { [columns, rows] };
        let has_stride = rest.first() == Some(&"stride");
        let bits = rest.get(usize::from(has_stride))?.trim_start_matches(char::is_alphabetic).parse().ok()?;
        Some(Self { is_stored: action == "store", lines, length, bits, has_stride })
    }

    fn line_bytes(self) -> u64 {
        self.length * self.bits / 8
    }

    pub fn bytes(self) -> usize {
        (self.lines * self.line_bytes()) as usize
    }
}

impl<'a> Execution<'_, '_, 'a, '_> {
    /// Does `work` on each element of a tile, or each byte of narrower ones, given its place in the dense copy.
    fn each_element(&mut self, tile: Tile, mut work: impl FnMut(&mut Object<'a>, u64, Range<usize>)) -> Result<()> {
        let (operands, lane) = (&self.instruction.operands, self.active.0.trailing_zeros());
        let start = self.agreed(operands[0], "a tile's address")? as u64;
        let stride = match operands.last().filter(|_| tile.has_stride) {
            Some(&slot) => signed(Scalar::I32, self.agreed(slot, "a tile's stride")?) as i64 * tile.bits as i64 / 8,
            None => tile.line_bytes() as i64,
        };
        let (size, length, what) =
            (tile.bits.div_ceil(8), tile.line_bytes(), if tile.is_stored { "store" } else { "load" });
        (0..tile.lines).try_for_each(|line| {
            let address = Datum::new(start.wrapping_add_signed(line as i64 * stride));
            self.within(lane, (0, address), (length, length.min(16)), what, |object, offset| {
                for place in (0..length).step_by(size as usize) {
                    let dense = (line * length + place) as usize;
                    work(object, offset + place, dense..dense + size as usize);
                }
            })
        })
    }

    /// Fills `dense` from memory, and returns how uncertain its elements are.
    pub fn read_tile(&mut self, tile: Tile, dense: &mut [u8]) -> Result<Uncertainty<'a>> {
        let (op, mut uncertainty) = (self.instruction.op, Uncertainty::None);
        self.each_element(tile, |object, offset, range| {
            let (size, value) = (range.len(), object.read(offset, range.len() as u64, op));
            dense[range].copy_from_slice(&value.bits.to_le_bytes()[..size]);
            // A tile may overhang what has been written, and the results from there be dropped.
            uncertainty = uncertainty.and(if value.uncertainty.is_undefined() {
                Uncertainty::Arbitrary
            } else {
                value.uncertainty
            });
        })?;
        Ok(uncertainty)
    }

    pub fn write_tile(&mut self, tile: Tile, dense: &[u8], uncertainty: Uncertainty<'a>) -> Result<()> {
        self.each_element(tile, |object, offset, range| {
            let bits = dense[range.clone()].iter().rev().fold(0, |high, &byte| high << 8 | u128::from(byte));
            object.write(offset, range.len() as u64, Datum { bits, uncertainty });
        })
    }
}
