//! Reads the matrices in shared memory that `wgmma` names by 64-bit descriptors.

use super::element::Element;
use super::transfer::uniform;
use crate::ptx::types::Space;
use crate::sim::execute::Machine;
use crate::sim::fault::{FaultKind, Stop};
use crate::sim::memory::{Request, read};
use crate::sim::program::Register;
use crate::sim::warp::Warp;

/// The bytes that a swizzle moves as one, which are also the unit of a descriptor's fields.
const CHUNK: u64 = 16;
/// The bytes of a row of A or B along K.
const K_BYTES: usize = 32;
const WARPS_PER_GROUP: usize = 4;

/// The dimension along which elements are neighbours in memory.
#[derive(Clone, Copy)]
pub enum Major {
    K,
    /// M for A, and N for B.
    Mn,
}

/// A as M by K, or B as N by K.
pub struct SharedMatrix {
    pub descriptor: Register,
    pub element: Element,
    pub major: Major,
    /// The rows that a warp reads.
    pub rows: usize,
    /// Whether each warp of the four reads rows of its own, as it does of A.
    pub is_split: bool,
}

struct Descriptor {
    start: u64,
    leading_offset: u64,
    stride_offset: u64,
    base_offset: u64,
    /// The bytes of a swizzled row. With no swizzle, it is one chunk.
    width: u64,
}

impl Descriptor {
    fn unpack(bits: u64) -> Self {
        let field = |shift: u32| (bits >> shift & 0x3fff) * CHUNK;
        let (base_offset, width) = (bits >> 49 & 7, [CHUNK, 128, 64, 32][(bits >> 62) as usize]);
        Self { start: field(0), leading_offset: field(16), stride_offset: field(32), base_offset, width }
    }

    /// The address of a byte of a line, where lines lie along the major dimension. Eight lines of `width` bytes are
    /// contiguous, and the two offsets lead from one such block to the next.
    fn address(&self, major: Major, line: u64, byte: u64) -> u64 {
        let (next_lines, next_bytes) = match major {
            Major::Mn if self.width == CHUNK => (self.leading_offset, self.stride_offset),
            _ => (self.stride_offset, self.leading_offset),
        };
        let block = line / 8 * next_lines + byte / self.width * next_bytes;
        let address = self.start + block + line % 8 * self.width + byte % self.width;
        address ^ (address / 128 % (self.width / CHUNK) * CHUNK)
    }
}

impl<'a> Machine<'a, '_> {
    /// A warp's part of the matrix, row by row.
    pub(super) fn read_shared_matrix(&mut self, warp: &mut Warp<'a>, matrix: &SharedMatrix) -> Result<Vec<f64>, Stop> {
        if 32 * (warp.index + 1).next_multiple_of(WARPS_PER_GROUP) > self.threads() {
            return Err(Stop::new(FaultKind::MemberMask, 0, "`wgmma` needs a whole warpgroup of 128 threads"));
        }
        let descriptor = Descriptor::unpack(uniform(&warp.rows[matrix.descriptor], u64::MAX, "descriptor")?);
        if descriptor.base_offset != 0 && descriptor.width != CHUNK {
            return Err(Stop::new(FaultKind::Unsupported, 0, "the simulator lacks descriptors with a base offset"));
        }
        let base = self.memory.base_of_packed_shared(descriptor.start);
        let top = if matrix.is_split { warp.index % WARPS_PER_GROUP * matrix.rows } else { 0 };
        let size = matrix.element.bits() / 8;
        let mut values = Vec::with_capacity(matrix.rows * K_BYTES / size);
        for row in top..top + matrix.rows {
            for k in 0..K_BYTES / size {
                let (line, byte) = match matrix.major {
                    Major::K => (row, k * size),
                    Major::Mn => (k, row * size),
                };
                let address = base + descriptor.address(matrix.major, line as u64, byte as u64);
                let request = Request { space: Space::Shared, ..Request::bytes(0, address, size) };
                values.push(matrix.element.widen(read(self.memory.locate(&mut warp.stacks[0], request)?)));
            }
        }
        self.steps += values.len() as u64;
        Ok(values)
    }
}
