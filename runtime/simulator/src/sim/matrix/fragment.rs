//! Which lane and register hold each element of a matrix.
//!
//! One rule gives all layouts. A matrix is cut into tiles of 8 rows. In a tile, lane `l` holds a run of neighbouring
//! elements: run `l % 4` of row `l / 4`. A lane's registers take the tiles band by band, and column by column within a
//! band. So the four registers of A in `m16n8k16`, with runs of 2 and a band of 16 rows, hold
//!
//! ```text
//!              k 0..8   k 8..16
//! rows 0..8      a0       a2
//! rows 8..16     a1       a3
//! ```
//!
//! B is always kept transposed, as N by K, so that its rows lie along K as A's do.

use super::element::Element;
use crate::sim::program::{Register, Row};

const TILE_ROWS: usize = 8;
const LANES_PER_ROW: usize = 4;

/// How a matrix is spread over a warp.
#[derive(Clone, Copy)]
pub struct Layout {
    pub element: Element,
    pub rows: usize,
    pub columns: usize,
    /// How many neighbours a lane holds.
    pub run: usize,
    /// The rows of a band: 8 or 16.
    band: usize,
    /// Whether the rule applies to the transpose, so that runs go down the columns.
    pub is_transposed: bool,
}

impl Layout {
    /// A, which is M by K.
    pub fn left(element: Element, m: usize, k: usize) -> Self {
        Self { element, rows: m, columns: k, run: element.per_register(), band: m.min(16), is_transposed: false }
    }

    /// B, as N by K.
    pub fn right(element: Element, n: usize, k: usize) -> Self {
        Self { band: TILE_ROWS, ..Self::left(element, n, k) }
    }

    /// C or D, which are M by N.
    pub fn accumulator(element: Element, m: usize, n: usize) -> Self {
        Self { run: 2, ..Self::left(element, m, n) }
    }

    /// The same registers, taken as the transposed matrix.
    pub fn transposed(self) -> Self {
        Self { rows: self.columns, columns: self.rows, is_transposed: !self.is_transposed, ..self }
    }

    /// The elements that each lane holds.
    pub fn per_lane(self) -> usize {
        self.rows * self.columns / 32
    }

    /// The registers that they fill.
    pub fn registers(self) -> usize {
        self.per_lane() / self.element.per_register()
    }

    /// The row and column of element `index` of each lane.
    pub fn positions(self, index: usize) -> [(usize, usize); 32] {
        let columns = if self.is_transposed { self.rows } else { self.columns };
        let (tile, tile_columns) = (index / self.run, LANES_PER_ROW * self.run);
        let (down, across) = (self.band / TILE_ROWS, columns / tile_columns);
        let top = tile / (down * across) * self.band + tile % down * TILE_ROWS;
        let left = tile / down % across * tile_columns + index % self.run;
        std::array::from_fn(|lane| {
            let (row, column) = (top + lane / LANES_PER_ROW, left + lane % LANES_PER_ROW * self.run);
            if self.is_transposed { (column, row) } else { (row, column) }
        })
    }
}

/// A matrix in a warp's registers.
#[derive(Clone)]
pub struct Fragment {
    pub layout: Layout,
    /// Any beyond those that the layout fills repeat them.
    pub registers: Vec<Register>,
}

impl Fragment {
    /// The register that holds each lane's element `index`, and the element's lowest bit.
    pub fn slot(&self, index: usize) -> (Register, usize) {
        let element = self.layout.element;
        (self.registers[index / element.per_register()], index % element.per_register() * element.bits())
    }

    /// The matrix, row by row.
    pub fn read(&self, rows: &[Row]) -> Vec<f64> {
        let layout = self.layout;
        let mut values = vec![0.0; layout.rows * layout.columns];
        for index in 0..layout.per_lane() {
            let (register, shift) = self.slot(index);
            for ((row, column), bits) in layout.positions(index).into_iter().zip(rows[register]) {
                values[row * layout.columns + column] = layout.element.widen(bits >> shift);
            }
        }
        values
    }

    /// Rounds sums, given row by row, into the registers.
    pub fn write(&self, rows: &mut [Row], sums: &[f64]) {
        let layout = self.layout;
        for index in 0..layout.per_lane() {
            let positions = layout.positions(index);
            let bits = positions.map(|(row, column)| layout.element.narrow(sums[row * layout.columns + column]));
            self.insert(rows, index, &bits);
        }
    }

    /// Sets each lane's element `index`, and clears the later elements of its register.
    pub fn insert(&self, rows: &mut [Row], index: usize, bits: &Row) {
        let (register, shift) = self.slot(index);
        for (slot, bits) in rows[register].iter_mut().zip(bits) {
            *slot = *slot & ((1 << shift) - 1) | bits << shift;
        }
    }
}
