//! One factor's tile in shared memory, and how a warp reads its fragments.
//!
//! A tile keeps the order that its factor has in global memory, so that chunks of 16 bytes are copied whole. Its rows
//! have no padding. Instead a chunk's place in its row is xored with the row's number, so that any eight rows' same
//! chunk, and any eight chunks in a row, cover the 32 banks once.

use kopt_dialects::{Axis, Builder, Kind, Scalar, Value, Values, ops};

use super::{CHUNK_BYTES, Place, THREADS, add, field, over, product::DEPTH_BYTES, times};
use crate::warp::expand::Matrices;

/// The chunks that cover the banks.
const BANK_CHUNKS: i64 = 8;

/// The instances along its side that a warp reads at once: one left fragment, or two right ones.
pub(super) const BAND: i64 = 16;

/// The bytes of depth that one `mma` takes.
pub(super) const STEP_BYTES: i64 = 32;

/// What lies along a tile's rows.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Major {
    /// The terms of a sum.
    Depth,
    /// The rows or columns of the result.
    Side,
}

#[derive(Clone, Copy)]
pub(super) struct Tile {
    pub axis: Axis,
    pub major: Major,
    /// The bytes of an element.
    pub size: i64,
    pub side: i64,
}

/// A place in a tile, as a part that depends on the thread, and a constant part with no bit in common with it.
#[derive(Clone, Copy)]
pub(super) struct Split<'a>(pub Value<'a>, pub i64);

impl Tile {
    pub fn bytes(self) -> i64 {
        self.side * DEPTH_BYTES
    }

    fn row_chunks(self) -> i64 {
        (if self.major == Major::Depth { DEPTH_BYTES } else { self.side * self.size }) / CHUNK_BYTES
    }

    /// Whether a band's two halves are its even and its odd members, and not its first eight and its last.
    pub fn is_interleaved(self) -> bool {
        self.major == Major::Side && self.size == 1
    }

    /// The row and chunk of each copy that a thread makes.
    pub fn chunks<'a>(self, builder: Builder<'a>, thread: Value<'a>) -> Vec<[Split<'a>; 2]> {
        let (row, chunk) = (over(builder, thread, self.row_chunks()), field(builder, thread, 1, self.row_chunks()));
        let (passes, rows) = (self.bytes() / CHUNK_BYTES / i64::from(THREADS), i64::from(THREADS) / self.row_chunks());
        (0..passes).map(|pass| [Split(row, pass * rows), Split(chunk, 0)]).collect()
    }

    /// Which term a row holds, in a tile whose rows lie along its side. `ldmatrix` transposes only pairs of bytes, so for
    /// other sizes the rows are in the order that a lane needs.
    pub fn term_of<'a>(self, builder: Builder<'a>, row: Value<'a>) -> Value<'a> {
        // Each field is a step, a count and where it goes.
        let fields: &[[i64; 3]] = match self.size {
            1 => &[[1, 2, 1], [2, 4, 4], [8, 2, 2], [16, 4, 16]],
            2 => return row,
            _ => &[[1, 2, 4], [2, 4, 1], [8, 2, 8]],
        };
        let moved = fields.iter().map(|&[step, count, to]| times(builder, field(builder, row, step, count), to));
        moved.reduce(|sum, next| add(builder, sum, next)).expect("there are fields")
    }

    /// The address of a chunk in the stage that starts at `stage`.
    pub fn address<'a>(
        self,
        builder: Builder<'a>,
        place: &Place<'a>,
        stage: Value<'a>,
        [row, chunk]: [Split<'a>; 2],
    ) -> Value<'a> {
        // Short rows share the banks with the next.
        let (rows_in_banks, count) = ((BANK_CHUNKS / self.row_chunks()).max(1), self.row_chunks().min(BANK_CHUNKS));
        let swizzled = builder.apply(Kind::XOrI, &[chunk.0, field(builder, row.0, rows_in_banks, count)]);
        let own = times(builder, add(builder, times(builder, row.0, self.row_chunks()), swizzled), CHUNK_BYTES);
        // The swizzle is linear, so the constant parts only flip bits.
        let flipped = builder.with_constant(Kind::XOrI, own, (chunk.1 ^ (row.1 / rows_in_banks)) % count * CHUNK_BYTES);
        let start = if self.axis == Axis::X { 0 } else { self.bytes() };
        let constant = start + (row.1 * self.row_chunks() + chunk.1 / count * count) * CHUNK_BYTES;
        place.address(builder, add(builder, flipped, stage), constant)
    }

    /// The lane's words of one band of its warp's quarter, in one step: for each half of the band, each half of the depth.
    pub fn read<'a>(
        self,
        matrices: Matrices<'a>,
        place: &Place<'a>,
        stage: Value<'a>,
        [band, step]: [i64; 2],
    ) -> [[Value<'a>; 2]; 2] {
        let builder = matrices.builder;
        let (lane, corner) =
            (|step, count| field(builder, place.thread, step, count), place.corner[self.axis as usize]);
        let at = |row, chunk| self.address(builder, place, stage, [row, chunk]);
        // `mma` needs a fragment in consecutive registers, so the left and right factor take their tiles in other orders.
        let [half_step, depth_step] = if self.axis == Axis::Y { [1, 2] } else { [2, 1] };
        let (half, depth) = (lane(8 * half_step, 2), lane(8 * depth_step, 2));
        let eight_rows = |from| add(builder, lane(1, 8), times(builder, from, 8));
        let first_chunk = over(builder, corner, CHUNK_BYTES / self.size);
        let chunk = |within| Split(add(builder, first_chunk, within), band * BAND * self.size / CHUNK_BYTES);
        let first_row = step * STEP_BYTES / self.size;
        let tiles = match (self.major, self.size) {
            (Major::Depth, _) => {
                let row = Split(add(builder, corner, eight_rows(half)), band * BAND);
                matrices.load_tiles(at(row, Split(depth, 2 * step)), 4, false)
            }
            (Major::Side, 2) => matrices.load_tiles(at(Split(eight_rows(depth), first_row), chunk(half)), 4, true),
            (Major::Side, 1) => {
                let tiles =
                    matrices.load_tiles(at(Split(lane(1, 32), first_row), chunk(builder.zero(Scalar::I32))), 4, true);
                return [EVEN_BYTES, ODD_BYTES]
                    .map(|bytes| [0, 2].map(|first| permute(builder, &tiles[first..first + 2], bytes)));
            }
            (Major::Side, _) => {
                let word = |half: i64, depth: i64| {
                    let Split(own, constant) = chunk(lane(16, 2));
                    let start =
                        at(Split(times(builder, lane(1, 4), 2), first_row + depth), Split(own, constant + 2 * half));
                    builder.load(builder.indexed(start, lane(4, 4), 4), Scalar::I32.into(), 4, false)
                };
                return [0, 1].map(|half| [0, 1].map(|depth| word(half, depth)));
            }
        };
        [0, 1].map(|half| [0, 1].map(|depth| tiles[(half * half_step + depth * depth_step) as usize]))
    }
}

/// `prmt`'s selectors.
const EVEN_BYTES: i64 = 0x6420;
const ODD_BYTES: i64 = 0x7531;

fn permute<'a>(builder: Builder<'a>, words: &[Value<'a>], selector: i64) -> Value<'a> {
    let operands: Values<'a> = words.iter().copied().chain([builder.int(Scalar::I32, selector)]).collect();
    builder
        .op(Kind::OpaqueValue, &operands)
        .attr(ops::AnyOpaque::CODE, builder.string_attr("llvm.nvvm.prmt"))
        .value(Scalar::I32)
}
