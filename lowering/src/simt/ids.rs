//! Ids and sizes, from the hardware's 32-bit registers.

use kopt_dialects::{Axis, Builder, Flags, Kind, Scalar, Value};

pub(super) fn lower(builder: Builder<'_>, kind: Kind, axis: Axis, ty: Scalar) -> Value<'_> {
    let read = |register| builder.resize(builder.op(register, &[]).keyword(axis).value(Scalar::I32), ty, false);
    // A grid can have more than 2³² instances, but not 2⁶³.
    let flags = if ty == Scalar::I64 { Flags::NSW | Flags::NUW } else { Flags::empty() };
    let in_instances = |blocks| builder.flagged(Kind::MulI, &[read(blocks), read(Kind::SimtBlockDim)], flags);
    match kind {
        Kind::ThreadId => read(Kind::SimtThreadId),
        Kind::BlockId => read(Kind::SimtBlockId),
        Kind::BlockDim => read(Kind::SimtBlockDim),
        Kind::GridDim => read(Kind::SimtGridDim),
        Kind::GlobalSize => in_instances(Kind::SimtGridDim),
        _ => builder.flagged(Kind::AddI, &[in_instances(Kind::SimtBlockId), read(Kind::SimtThreadId)], flags),
    }
}
