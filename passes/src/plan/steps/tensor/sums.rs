//! A band of a warp's finished sums in shared memory, where they leave the layout of their fragments.
//!
//! As in a factor's tile, the chunks of a row are swizzled. Then neither the stores of fragments nor the loads of runs
//! along a row have bank conflicts.

use kopt_dialects::{Builder, Kind, Scalar, Value, WARP_SIZE, target::CACHE_LINE_BYTES};

use super::{
    CHUNK_BYTES, Place, add, field, over,
    pipeline::FRAGMENT,
    tile::{BAND, Split},
    times,
};
use crate::plan::estimate::STAGED;

const SUM_BYTES: i64 = 4;

/// The bits of an offset that say which chunk of the banks it is in.
const CHUNK_BITS: i64 = CACHE_LINE_BYTES as i64 - CHUNK_BYTES;

pub(super) struct Sums<'a, 'p> {
    pub place: &'p Place<'a>,
    /// Whether the bands along x and along y are interleaved.
    pub interleaving: [bool; 2],
}

impl<'a> Sums<'a, '_> {
    /// The address of the sum in this column and row.
    fn address(&self, builder: Builder<'a>, position @ [column, row]: [Split<'a>; 2]) -> Value<'a> {
        let (pitch, group) = (self.place.side / 2 * SUM_BYTES, if self.interleaving[1] { 2 } else { 1 });
        // A coordinate, one of its bits, and the bit of the chunk that it flips.
        let flips = [(1, group, 4), (1, 2 * group, 2), (1, 1, 1), (0, CACHE_LINE_BYTES as i64 / SUM_BYTES, 1)];
        let mut own = add(builder, times(builder, row.0, pitch), times(builder, column.0, SUM_BYTES));
        let mut constant = row.1 * pitch + column.1 * SUM_BYTES;
        for (axis, bit, flipped) in flips {
            own = builder.apply(
                Kind::XOrI,
                &[own, times(builder, field(builder, position[axis].0, bit, 2), flipped * CHUNK_BYTES)],
            );
            constant ^= position[axis].1 / bit % 2 * flipped * CHUNK_BYTES;
        }
        let start = times(builder, over(builder, self.place.thread, WARP_SIZE.into()), BAND * pitch);
        let variable = add(builder, start, builder.with_constant(Kind::XOrI, own, constant & CHUNK_BITS));
        self.place.address(builder, variable, constant & !CHUNK_BITS)
    }

    pub fn load(&self, builder: Builder<'a>, position: [Split<'a>; 2], ty: Scalar) -> Value<'a> {
        builder
            .start_load(self.address(builder, position), ty.into(), SUM_BYTES as u64, false)
            .marked(STAGED, true)
            .value(ty)
    }

    /// Stores the lane's fragments of one band of rows.
    pub fn store(&self, builder: Builder<'a>, sums: &[Value<'a>]) {
        // Along x and y: how far apart the members of half a band lie, and where its other half starts.
        let [[across, right], [down, below]] =
            self.interleaving.map(|is_interleaved| if is_interleaved { [2, 1] } else { [1, BAND / 2] });
        let column = times(builder, field(builder, self.place.thread, 1, 4), 2 * across);
        let row = times(builder, field(builder, self.place.thread, 4, 8), down);
        for (fragment, sums) in (0..).zip(sums.chunks(FRAGMENT)) {
            for (element, &sum) in (0..).zip(sums) {
                let column = Split(column, fragment / 2 * BAND + fragment % 2 * right + element % 2 * across);
                let address = self.address(builder, [column, Split(row, element / 2 * below)]);
                builder.start_store(address, sum, SUM_BYTES as u64, false).marked(STAGED, true).build();
            }
        }
    }
}
