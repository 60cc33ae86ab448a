//! Staging: the threads of a work-group move a tile between global and shared memory in whole lines, whichever of them
//! needs which element. It moves data and no arithmetic, so every bit stays.

mod operands;
mod transposes;

use kopt_dialects::{Axis, Builder, Flags, Function, Kind, Scalar, Ty, Value};

pub(super) use self::{operands::STEP as OPERANDS, transposes::STEP as TRANSPOSES};
use crate::plan::shared;

/// The width of a work-group that stages, and the rows of a tile. `plan-merge-groups` makes larger tiles from several.
const SIDE: u32 = 16;

/// An array in shared memory. Its rows have one more element, so that a column has no bank conflicts either.
#[derive(Clone, Copy)]
struct Tile<'a> {
    start: Value<'a>,
    element: Ty,
    columns: u32,
}

impl<'a> Tile<'a> {
    fn new(function: Function<'a>, element: Ty, columns: u32) -> Self {
        Self { start: shared::allocate(function, u64::from(SIDE * (columns + 1)) * element.bytes()), element, columns }
    }

    fn address(self, builder: Builder<'a>, row: Value<'a>, column: Value<'a>) -> Value<'a> {
        let bytes = self.element.bytes();
        builder.indexed(builder.indexed(self.start, column, bytes), row, u64::from(self.columns + 1) * bytes)
    }

    fn load(self, builder: Builder<'a>, row: Value<'a>, column: Value<'a>) -> Value<'a> {
        builder.load(self.address(builder, row, column), self.element, self.element.bytes(), false)
    }

    fn store(self, builder: Builder<'a>, row: Value<'a>, column: Value<'a>, value: Value<'a>) {
        builder.store(self.address(builder, row, column), value, self.element.bytes(), false);
    }
}

fn thread_id(builder: Builder<'_>, axis: Axis) -> Value<'_> {
    builder.op(Kind::ThreadId, &[]).keyword(axis).value(Scalar::I32)
}

/// The global id along `axis` of the instance at `place`, in a work-group with this side.
fn global_id<'a>(builder: Builder<'a>, axis: Axis, side: u32, place: Value<'a>) -> Value<'a> {
    let group = builder.op(Kind::BlockId, &[]).keyword(axis).value(Scalar::I32);
    let exact = |kind, left, right| builder.flagged(kind, &[left, right], Flags::NSW | Flags::NUW);
    exact(Kind::AddI, exact(Kind::MulI, group, builder.int(Scalar::I32, side.into())), place)
}

fn barrier(builder: Builder<'_>) {
    builder.op(Kind::Barrier, &[]).keyword(kopt_dialects::Scope::Block).build();
}
