//! Private arrays, addresses, loads and stores.

use kopt_dialects::{Access, Attr, Builder, Hints, Kind, Op, Result, Scalar, Space, Ty, Type, Value, Values, ops};

use super::{
    layout::{self, Spaces},
    operations::bitcast,
    packed::Packed,
};
use crate::objects;

/// In a `getelementptr`'s list of constant indices, the mark of one that is an operand.
const DYNAMIC_INDEX: i64 = i32::MIN as i64;

/// The first PTX version with `alloca`.
const STACK_PTX_VERSION: u64 = 73;

/// Whether it is an `alloca` whose size is not constant, or that gives new memory in each iteration of a loop.
pub(super) fn is_on_stack(op: Op<'_>) -> bool {
    op.name() == "llvm.alloca"
        && (op.operand(0).def().is_none_or(|count| !matches!(count.name(), "llvm.mlir.constant" | "arith.constant"))
            || op.ancestors().any(|outer| outer.kind() == Kind::While))
}

pub(super) fn alloca<'a>(builder: Builder<'a>, op: Op<'a>, count: Value<'a>) -> Result<Value<'a>> {
    let refusal = || op.error("this private array has an unsupported type or size");
    let layout = op.attr("elem_type").and_then(Attr::as_type).and_then(layout::of).ok_or_else(refusal)?;
    let align = op.number("alignment").unwrap_or(layout.align);
    let private = match count.constant().filter(|_| !is_on_stack(op)) {
        Some(count) => objects::private(builder, layout.size.checked_mul(count).ok_or_else(refusal)?, align),
        None => {
            op.require_ptx(STACK_PTX_VERSION);
            let size = builder.with_constant(Kind::MulI, builder.resize(count, Scalar::I64, false), layout.size as i64);
            let new = builder.op(Kind::DynamicAlloca, &[size]).number(ops::DynamicAlloca::ALIGN, align);
            new.value(Scalar::Ptr(Space::Private))
        }
    };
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
        if in_memory(ty) != ty && in_memory(ty).scalar.bits() > 128 {
            let packed = Packed { address, ty, align, volatile };
            if is_load { loaded.push(packed.load(builder)) } else { packed.store(builder, stored[index]) }
        } else if is_load {
            let hints = Hints { read_only: op.attr("invariant").is_some() && !volatile, cache: None };
            let load = builder.start_load(address, in_memory(ty), align, volatile).hints(hints);
            loaded.push(bitcast(builder, load.value(in_memory(ty)), ty));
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
        let (address, align) = (builder.offset(address, offset as i64), Access::align_at(align, offset));
        bitcast(builder, builder.load(address, in_memory(ty), align, false), ty)
    };
    spaces.leaves(whole).unwrap_or_default().into_iter().map(leaf).collect()
}

/// LLVM packs a vector's elements bit to bit, as in one integer.
fn in_memory(ty: Ty) -> Ty {
    match ty.length.filter(|_| !layout::is_machine_size(ty.scalar)) {
        Some(length) if ty.scalar.bits() == 128 => Scalar::I64.vector(2 * length),
        Some(length) => Scalar::Int(ty.scalar.bits() * length as u32).into(),
        None => ty,
    }
}
