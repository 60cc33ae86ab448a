//! The sizes and offsets of LLVM's types on nvptx64.

use kopt_dialects::{Scalar, Space, Ty, Type};

/// A struct or array that is used as one value becomes at most this many.
const MOST_LEAVES: u64 = 4096;

#[derive(Clone, Copy)]
pub(super) struct Layout {
    /// The distance between elements of an array.
    pub size: u64,
    pub align: u64,
}

/// NVPTX has one number for generic and private pointers.
pub(super) fn space(number: u32) -> Option<Space> {
    match number {
        0 => Some(Space::Generic),
        1 => Some(Space::Global),
        3 => Some(Space::Shared),
        4 => Some(Space::Constant),
        _ => None,
    }
}

/// What a number, vector or pointer is in `spmd`.
pub(super) fn simple(ty: Type<'_>) -> Option<Ty> {
    match ty.llvm_pointer() {
        Some(number) => space(number).map(|space| Scalar::Ptr(space).into()),
        None => Some(ty.ty()).filter(|ty| ty.scalar != Scalar::Other),
    }
}

pub(super) fn of(ty: Type<'_>) -> Option<Layout> {
    if let Some((element, length)) = ty.llvm_array() {
        let element = of(element)?;
        return Some(Layout { size: element.size.checked_mul(length)?, ..element });
    }
    if ty.llvm_struct().is_some() {
        return fields(ty).map(|(_, layout)| layout);
    }
    let ty = simple(ty)?;
    let bytes = (u64::from(ty.scalar.bits()) * ty.count() as u64).div_ceil(8);
    let align = if ty.lanes.is_some() { bytes.next_power_of_two() } else { bytes.next_power_of_two().min(32) };
    Some(Layout { size: bytes.next_multiple_of(align), align })
}

/// A struct's fields with their offsets, and its layout.
fn fields(ty: Type<'_>) -> Option<(Vec<(Type<'_>, u64)>, Layout)> {
    let (types, is_packed) = ty.llvm_struct()?;
    let (mut placed, mut whole) = (Vec::new(), Layout { size: 0, align: 1 });
    for field in types {
        let layout = of(field)?;
        let align = if is_packed { 1 } else { layout.align };
        let offset = whole.size.checked_next_multiple_of(align)?;
        placed.push((field, offset));
        whole = Layout { size: offset.checked_add(layout.size)?, align: whole.align.max(align) };
    }
    Some((placed, Layout { size: whole.size.checked_next_multiple_of(whole.align)?, ..whole }))
}

/// The type and offset of a struct's field, or of an array's or vector's element.
pub(super) fn member(ty: Type<'_>, index: i64) -> Option<(Type<'_>, i64)> {
    match ty.element() {
        Some(element) => Some((element, index.wrapping_mul(of(element)?.size as i64))),
        None => fields(ty)?.0.get(usize::try_from(index).ok()?).map(|&(field, offset)| (field, offset as i64)),
    }
}

/// The numbers, vectors and pointers in a value, with their offsets.
pub(super) fn leaves(ty: Type<'_>) -> Option<Vec<(Ty, u64)>> {
    if let Some(ty) = simple(ty) {
        return Some(vec![(ty, 0)]);
    }
    let count = ty.llvm_array().map(|(_, length)| length).or_else(|| Some(ty.llvm_struct()?.0.len() as u64))?;
    let mut found = Vec::new();
    for index in 0..count {
        let (member, start) = member(ty, index as i64)?;
        found.extend(leaves(member)?.into_iter().map(|(leaf, offset)| (leaf, start as u64 + offset)));
        if index.max(found.len() as u64) > MOST_LEAVES {
            return None;
        }
    }
    Some(found)
}

/// Which of a value's leaves make up the member at `path`.
pub(super) fn leaf_range(ty: Type<'_>, path: &[i64]) -> Option<std::ops::Range<usize>> {
    let (inner, start) = path.iter().try_fold((ty, 0), |(outer, start), &index| {
        member(outer, index).map(|(inner, offset)| (inner, start + offset as u64))
    })?;
    let first = leaves(ty)?.iter().take_while(|&&(_, offset)| offset < start).count();
    Some(first..first + leaves(inner)?.len())
}
