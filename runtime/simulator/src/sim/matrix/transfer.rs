//! Moves matrices between memory and a warp's registers.

use super::fragment::Fragment;
use crate::sim::execute::Machine;
use crate::sim::fault::{FaultKind, Stop};
use crate::sim::memory::{Request, read};
use crate::sim::program::{Address, Mask, Register, Row};
use crate::sim::warp::Warp;

/// The bytes of a row of an 8 by 8 matrix of 16-bit elements.
const ROW_BYTES: usize = 16;

/// Whether a transfer fills the registers or memory.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Direction {
    Load,
    Store,
}

/// An 8 by 8 matrix of 16-bit elements for each register. Lane `8 * i + j` gives the address of row `j` of matrix `i`.
pub struct RowTransfer {
    pub direction: Direction,
    pub address: Address,
    pub registers: Vec<Register>,
    pub transposes: bool,
}

/// A matrix whose rows, or columns, start a stride apart.
pub struct StridedTransfer {
    pub direction: Direction,
    pub address: Address,
    /// In elements.
    pub stride: Register,
    pub fragment: Fragment,
    /// Whether the rows of the fragment's layout are contiguous in memory, and not its columns.
    pub is_row_major: bool,
}

/// Transposes an 8 by 8 matrix of 16-bit elements, of which each lane holds two neighbours.
pub fn transposed(matrix: &Row) -> Row {
    let element = |row: usize, column: usize| matrix[4 * row + column / 2] >> (column % 2 * 16) & 0xffff;
    std::array::from_fn(|lane| {
        let (row, column) = (lane / 4, lane % 4 * 2);
        element(column, row) | element(column + 1, row) << 16
    })
}

/// These bits of an operand, on which all lanes must agree.
pub fn uniform(row: &Row, bits: u64, what: &str) -> Result<u64, Stop> {
    let Some(lane) = row.iter().position(|value| (value ^ row[0]) & bits != 0) else { return Ok(row[0] & bits) };
    Err(Stop::new(FaultKind::MemberMask, lane, format!("lanes 0 and {lane} disagree on the {what} of a matrix")))
}

fn request(direction: Direction, operand: Address, lane: usize, address: u64, size: usize) -> Request {
    let writes = direction == Direction::Store;
    Request { align: size, space: operand.space, writes, ..Request::bytes(lane, address, size) }
}

impl<'a> Machine<'a, '_> {
    /// Executes `ldmatrix` or `stmatrix`.
    pub(super) fn transfer_rows(&mut self, warp: &mut Warp<'a>, transfer: &RowTransfer) -> Result<(), Stop> {
        let &RowTransfer { direction, address, ref registers, transposes } = transfer;
        let addresses = address.in_each_lane(&warp.rows);
        if let Some(counter) = &mut self.counter {
            counter.access(ROW_BYTES, false, &addresses, Mask::MAX >> (32 - 8 * registers.len()));
        }
        let orient = |matrix: Row| if transposes { transposed(&matrix) } else { matrix };
        for (index, &register) in registers.iter().enumerate() {
            let mut matrix = orient(warp.rows[register]);
            for (lane, pairs) in (8 * index..).zip(matrix.chunks_mut(4)) {
                let request = request(direction, address, lane, addresses[lane], ROW_BYTES);
                let bytes = self.memory.locate(&mut warp.stacks[lane], request)?;
                for (pair, word) in pairs.iter_mut().zip(bytes.chunks_mut(4)) {
                    exchange(direction, pair, word);
                }
            }
            if direction == Direction::Load {
                warp.rows[register] = orient(matrix);
            }
        }
        Ok(())
    }

    /// Executes `wmma.load` or `wmma.store`, as accesses of a register where its elements are neighbours in memory,
    /// and of an element otherwise.
    pub(super) fn transfer_strided(&mut self, warp: &mut Warp<'a>, transfer: &StridedTransfer) -> Result<(), Stop> {
        let &StridedTransfer { direction, address, stride, ref fragment, is_row_major } = transfer;
        let start = uniform(&address.in_each_lane(&warp.rows), u64::MAX, "address")?;
        let stride = uniform(&warp.rows[stride], u32::MAX.into(), "stride")?;
        let (layout, bits) = (fragment.layout, fragment.layout.element.bits());
        let together = if is_row_major == layout.is_transposed { 1 } else { layout.element.per_register() };
        let size = together * bits / 8;
        for index in (0..layout.per_lane()).step_by(together) {
            let addresses = layout.positions(index).map(|(row, column)| {
                let (line, along) = if is_row_major { (row, column) } else { (column, row) };
                start.wrapping_add((line as u64 * stride + along as u64) * bits as u64 / 8)
            });
            if let Some(counter) = &mut self.counter {
                counter.access(size, false, &addresses, Mask::MAX);
            }
            let (register, shift) = fragment.slot(index);
            let mut values = warp.rows[register].map(|value| value >> shift);
            for (lane, value) in values.iter_mut().enumerate() {
                let request = request(direction, address, lane, addresses[lane], size);
                exchange(direction, value, self.memory.locate(&mut warp.stacks[lane], request)?);
            }
            if direction == Direction::Load {
                fragment.insert(&mut warp.rows, index, &values);
            }
            self.count_lanes(Mask::MAX);
        }
        if direction == Direction::Load {
            let (filled, repeats) = fragment.registers.split_at(layout.registers());
            repeats.iter().zip(filled.iter().cycle()).for_each(|(&to, &from)| warp.rows[to] = warp.rows[from]);
        }
        Ok(())
    }
}

fn exchange(direction: Direction, value: &mut u64, bytes: &mut [u8]) {
    match direction {
        Direction::Load => *value = read(bytes),
        Direction::Store => bytes.copy_from_slice(&value.to_le_bytes()[..bytes.len()]),
    }
}
