//! The memory that a kernel declares: named objects and private arrays.

use kopt_dialects::{Builder, Kind, NewOp, Scalar, Space, Value, ops};

/// kopt places these objects itself, so it aligns them for wide accesses as far as their sizes allow.
fn generous_align(size: u64, align: u64) -> u64 {
    align.max(1 << (size | 16).trailing_zeros())
}

/// Starts a named object.
pub(crate) fn object<'a>(
    builder: Builder<'a>,
    name: &str,
    space: Space,
    size: u64,
    align: u64,
    contents: Option<&[u8]>,
) -> NewOp<'a> {
    let contents = contents.filter(|bytes| bytes.iter().any(|&byte| byte != 0));
    (builder.op(Kind::Global, &[]).keyword(space))
        .attr(ops::Global::SYM_NAME, builder.string_attr(name))
        .number(ops::Storage::SIZE, size)
        .number(ops::Storage::ALIGN, generous_align(size, align))
        .attrs(contents.map(|bytes| (ops::Global::CONTENTS, builder.string_attr(bytes))))
}

pub(crate) fn address_of<'a>(builder: Builder<'a>, name: &str, space: Space) -> Value<'a> {
    builder.op(Kind::AddressOf, &[]).attr(ops::AddressOf::OBJECT, builder.symbol_attr(name)).value(Scalar::Ptr(space))
}

pub(crate) fn private(builder: Builder<'_>, size: u64, align: u64) -> Value<'_> {
    let op = builder
        .op(Kind::Alloca, &[])
        .number(ops::Storage::SIZE, size)
        .number(ops::Storage::ALIGN, generous_align(size, align));
    op.value(Scalar::Ptr(Space::Private))
}

/// `pointer` in another address space, by way of the generic one if need be.
pub(crate) fn cast<'a>(builder: Builder<'a>, pointer: Value<'a>, to: Space) -> Value<'a> {
    if pointer.scalar().space() == Some(to) {
        return pointer;
    }
    let generic = builder.convert(Kind::Cast, pointer, Scalar::Ptr(Space::Generic));
    builder.convert(Kind::Cast, generic, Scalar::Ptr(to))
}
