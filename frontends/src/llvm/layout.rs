//! The sizes and offsets of LLVM's types on nvptx64 and spir64.

use kopt_dialects::{Scalar, Space, Ty, Type};

/// A struct or array that is used as one value becomes at most this many.
const MAX_LEAVES: u64 = 4096;

/// The deepest that structs and arrays may nest, and the most fields that a type may have at all its depths.
const MAX_DEPTH: u32 = 256;
const MAX_PARTS: u32 = 1 << 16;

#[derive(Clone, Copy)]
pub(super) struct Layout {
    /// The distance between elements of an array.
    pub size: u64,
    pub align: u64,
}

/// What a module's address space numbers mean.
#[derive(Clone, Copy)]
pub(super) struct Spaces {
    pub is_spir: bool,
}

impl Spaces {
    /// Number 0 is generic in NVPTX and private in SPIR. Generic is right for both, and holds NVPTX's local
    /// memory and a cluster's shared memory.
    pub(super) fn space(self, number: u32) -> Option<Space> {
        match (number, self.is_spir) {
            (0, _) | (4, true) | (5 | 7, false) => Some(Space::Generic),
            (1, _) => Some(Space::Global),
            (3, _) => Some(Space::Shared),
            (2, true) | (4, false) => Some(Space::Constant),
            _ => None,
        }
    }

    /// What a number, vector or pointer is in `spmd`.
    pub(super) fn simple(self, ty: Type<'_>) -> Option<Ty> {
        match ty.llvm_pointer() {
            Some(number) => self.space(number).map(|space| Scalar::Ptr(space).into()),
            None => plain(ty),
        }
    }

    /// The numbers, vectors and pointers in a value, with their offsets.
    pub(super) fn leaves(self, ty: Type<'_>) -> Option<Vec<(Ty, u64)>> {
        if let Some(ty) = self.simple(ty) {
            return Some(vec![(ty, 0)]);
        }
        let Some(count) = ty.llvm_array().map(|(_, length)| length).or_else(|| Some(ty.llvm_struct()?.0.len() as u64))
        else {
            // The importer gives inline assembly a result even if it has no output.
            return (ty.to_string() == "!llvm.void").then(Vec::new);
        };
        let count = if of(ty)?.size == 0 { 0 } else { count };
        let mut found = Vec::new();
        for index in 0..count {
            let (member, start) = member(ty, index as i64)?;
            found.extend(self.leaves(member)?.into_iter().map(|(leaf, offset)| (leaf, start as u64 + offset)));
            if index.max(found.len() as u64) > MAX_LEAVES {
                return None;
            }
        }
        Some(found)
    }

    /// Which of a value's leaves make up the member at `path`.
    pub(super) fn leaf_range(self, ty: Type<'_>, path: &[i64]) -> Option<std::ops::Range<usize>> {
        let (inner, start) = path.iter().try_fold((ty, 0), |(outer, start), &index| {
            member(outer, index).map(|(inner, offset)| (inner, start + offset as u64))
        })?;
        let first = self.leaves(ty)?.iter().take_while(|&&(_, offset)| offset < start).count();
        Some(first..first + self.leaves(inner)?.len())
    }
}

/// Whether registers and memory hold it as it is.
pub(super) fn is_machine_size(scalar: Scalar) -> bool {
    matches!(scalar.bits(), 8 | 16 | 32 | 64)
}

/// A number or a vector. SPIR's events carry nothing, and pass for numbers.
fn plain(ty: Type<'_>) -> Option<Ty> {
    if ty.ty().scalar != Scalar::Other {
        return Some(ty.ty());
    }
    let is_event =
        ty.element().is_none() && ty.llvm_struct().is_none() && ty.to_string().ends_with("<\"spirv.Event\">");
    is_event.then(|| Scalar::I64.into())
}

pub(super) fn of(ty: Type<'_>) -> Option<Layout> {
    measure(ty, 0, &mut 0)
}

/// `parts` counts the types that have been looked at.
fn measure(ty: Type<'_>, depth: u32, parts: &mut u32) -> Option<Layout> {
    *parts += 1;
    if depth > MAX_DEPTH || *parts > MAX_PARTS {
        return None;
    }
    if let Some((element, length)) = ty.llvm_array() {
        let element = measure(element, depth + 1, parts)?;
        return Some(Layout { size: element.size.checked_mul(length)?, ..element });
    }
    if ty.llvm_struct().is_some() {
        return fields(ty, depth, parts).map(|(_, layout)| layout);
    }
    let ty = if ty.llvm_pointer().is_some() { Scalar::I64.into() } else { plain(ty)? };
    let bytes = (u64::from(ty.scalar.bits()) * ty.count() as u64).div_ceil(8);
    let align = if ty.length.is_some() { bytes.next_power_of_two() } else { bytes.next_power_of_two().min(32) };
    Some(Layout { size: bytes.next_multiple_of(align), align })
}

/// A struct's fields with their offsets, and its layout.
fn fields<'a>(ty: Type<'a>, depth: u32, parts: &mut u32) -> Option<(Vec<(Type<'a>, u64)>, Layout)> {
    let (types, is_packed) = ty.llvm_struct()?;
    let (mut placed, mut whole) = (Vec::new(), Layout { size: 0, align: 1 });
    for field in types {
        let layout = measure(field, depth + 1, parts)?;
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
        None => {
            fields(ty, 0, &mut 0)?.0.get(usize::try_from(index).ok()?).map(|&(field, offset)| (field, offset as i64))
        }
    }
}
