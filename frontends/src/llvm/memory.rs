//! Private arrays, addresses, loads and stores.

use kopt_dialects::{Access, Attr, Builder, Kind, Op, Result, Scalar, Space, Ty, Type, Value, Values};

use super::{
    layout::{self, Spaces},
    operations::bitcast,
};
use crate::objects;

/// In a `getelementptr`'s list of constant indices, the mark of one that is an operand.
const DYNAMIC_INDEX: i64 = i32::MIN as i64;

pub(super) fn alloca<'a>(builder: Builder<'a>, op: Op<'a>, count: Value<'a>) -> Result<Value<'a>> {
    if op.ancestors().any(|outer| outer.kind() == Kind::While) {
        return Err(op.error("a private array cannot be allocated anew in each iteration of a loop"));
    }
    let layout = op.attr("elem_type").and_then(Attr::as_type).and_then(layout::of);
    let size = layout.zip(count.constant()).and_then(|(layout, count)| layout.size.checked_mul(count));
    let (layout, size) = layout.zip(size).ok_or_else(|| op.error("a private array needs a constant size"))?;
    let private = objects::private(builder, size, op.number("alignment").unwrap_or(layout.align));
    Ok(objects::cast(builder, private, Space::Generic))
}

pub(super) fn element_pointer<'a>(builder: Builder<'a>, op: Op<'a>, operands: &[Value<'a>]) -> Option<Value<'a>> {
    let (mut pointer, mut dynamic) = (operands[0], operands[1..].iter().copied());
    let (mut ty, mut constant) = (op.attr("elem_type")?.as_type()?, 0i64);
    for (depth, index) in op.integers("rawConstantIndices").into_iter().enumerate() {
        // The first index steps over whole objects.
        let step = |index: i64| match depth {
            0 => Some((ty, index.wrapping_mul(layout::of(ty)?.size as i64))),
            _ => layout::member(ty, index),
        };
        let variable = if index == DYNAMIC_INDEX { dynamic.next() } else { None };
        let (inner, bytes) = match variable.map_or(Ok(index), |value| value.signed_constant().ok_or(value)) {
            Ok(index) => step(index)?,
            Err(index) => {
                let (inner, stride) = step(1)?;
                pointer = builder.indexed(pointer, index, stride as u64);
                (inner, 0)
            }
        };
        (ty, constant) = (inner, constant.wrapping_add(bytes));
    }
    Some(builder.offset(pointer, constant))
}

/// A load or a store, leaf by leaf. The address is the last operand.
pub(super) fn access<'a>(builder: Builder<'a>, spaces: Spaces, op: Op<'a>, operands: &[Value<'a>]) -> Values<'a> {
    let (&address, stored) = operands.split_last().expect("an access has an address");
    let is_load = op.name() == "llvm.load";
    let whole = if is_load { op.result() } else { op.operand(0) }.type_();
    let align = op.number("alignment").or_else(|| Some(layout::of(whole)?.align)).unwrap_or(1);
    let is_atomic = op.number("ordering").is_some_and(|ordering| ordering != 0);
    let (volatile, mut loaded) = (op.attr("volatile_").is_some() || is_atomic, Values::new());
    for (index, (ty, offset)) in spaces.leaves(whole).unwrap_or_default().into_iter().enumerate() {
        let (address, align) = (builder.offset(address, offset as i64), Access::align_at(align, offset));
        if is_load {
            loaded.push(load(builder, address, ty, align, volatile));
        } else {
            builder.store(address, bitcast(builder, stored[index], in_memory(ty)), align, volatile);
        }
    }
    loaded
}

/// The leaves of the aligned value of type `whole` at `address`.
pub(super) fn load_whole<'a>(builder: Builder<'a>, spaces: Spaces, address: Value<'a>, whole: Type<'a>) -> Values<'a> {
    let align = layout::of(whole).map_or(1, |layout| layout.align);
    let leaf = |(ty, offset)| {
        load(builder, builder.offset(address, offset as i64), ty, Access::align_at(align, offset), false)
    };
    spaces.leaves(whole).unwrap_or_default().into_iter().map(leaf).collect()
}

fn load<'a>(builder: Builder<'a>, address: Value<'a>, ty: Ty, align: u64, volatile: bool) -> Value<'a> {
    bitcast(builder, builder.load(address, in_memory(ty), align, volatile), ty)
}

/// LLVM packs a vector's elements bit to bit, as in one integer.
fn in_memory(ty: Ty) -> Ty {
    let is_packed = ty.length.is_some() && !layout::is_machine_size(ty.scalar) && ty.scalar.bits() != 128;
    if is_packed { Scalar::Int(ty.scalar.bits() * ty.count() as u32).into() } else { ty }
}
