//! Vector loads and stores, copies, barriers and fences.

use std::iter::successors;

use kopt_dialects::{Axis, Builder, Keyword, Kind, Scalar, Scope, Space, Ty, Value};

use super::{Call, conversions::split_rounding, scopes};
use crate::{llvm::atomics, numbers::rounding::Rounding, objects};

const GLOBAL_MEM_FENCE: u64 = 2;

/// What a member of the `vload` or `vstore` family touches.
struct Address<'a> {
    address: Value<'a>,
    ty: Ty,
    align: u64,
}

impl<'a> Address<'a> {
    /// `suffix` follows `vload` or `vstore`, and `ty` is the type in registers.
    fn new(call: &Call<'a>, suffix: &str, ty: Ty, index: Value<'a>, base: Value<'a>) -> Option<Self> {
        let halves = ty.of(Scalar::F16);
        let (ty, stride, align) = match suffix.trim_matches(|c: char| c.is_ascii_digit()) {
            "" => (ty, ty.bytes(), ty.scalar.bytes()),
            "_half" => (halves, halves.bytes(), 2),
            "a_half" => (halves, halves.bytes().next_power_of_two(), halves.bytes().next_power_of_two()),
            _ => return None,
        };
        Some(Self { address: call.builder.indexed(base, index, stride), ty, align })
    }
}

pub(super) fn function<'a>(call: &Call<'a>, ty: Ty) -> Option<Value<'a>> {
    let builder = call.builder;
    match (call.name, &call.arguments[..]) {
        ("async_work_group_copy", &[to, from, count, event]) => {
            copy(call, to, from, count, builder.int(Scalar::I64, 1)).map(|()| event)
        }
        ("async_work_group_strided_copy", &[to, from, count, stride, event]) => {
            copy(call, to, from, count, stride).map(|()| event)
        }
        (name, &[index, base]) => {
            let place = Address::new(call, name.strip_prefix("vload")?, ty, index, base)?;
            Some(builder.convert(Kind::ExtF, builder.load(place.address, place.ty, place.align, false), ty))
        }
        _ => None,
    }
}

/// `to_global` and its kin, where the pointer's origin is in sight. clang does not mangle them.
pub(super) fn narrow<'a>(builder: Builder<'a>, symbol: &str, pointer: Value<'a>, ty: Ty) -> Option<Value<'a>> {
    let wanted = Space::from_word(&symbol.strip_prefix("__to_")?.replace("local", "shared"))?;
    let source = |step: &Value<'a>| Some(step.def_of(Kind::Cast).or(step.def_of(Kind::PtrAdd))?.operand(0));
    let own =
        successors(Some(pointer), source).find_map(|step| step.scalar().space().filter(|&it| it != Space::Generic))?;
    Some(objects::cast(builder, if own == wanted { pointer } else { builder.zero(pointer.ty()) }, ty.scalar.space()?))
}

/// The block's instances copy the elements by turns, at once. Waiting for them is then a barrier.
fn copy<'a>(call: &Call<'a>, to: Value<'a>, from: Value<'a>, count: Value<'a>, stride: Value<'a>) -> Option<()> {
    let (builder, element) = (call.builder, call.first?);
    let element = Ty { length: element.length.map(usize::next_power_of_two), ..element };
    let read = |kind, axis: Axis| builder.op(kind, &[]).keyword(axis).value(Scalar::I64);
    let (mut position, mut instances) = (read(Kind::ThreadId, Axis::Z), read(Kind::BlockDim, Axis::Z));
    for axis in [Axis::Y, Axis::X] {
        let times_side = |value| builder.apply(Kind::MulI, &[value, read(Kind::BlockDim, axis)]);
        position = builder.apply(Kind::AddI, &[times_side(position), read(Kind::ThreadId, axis)]);
        instances = times_side(instances);
    }
    let body = builder.op(Kind::For, &[position, count, instances]).regions(1).build().add_block(0);
    let (inside, index) = (builder.within(body), body.add_argument(count.type_(), builder.location()));
    let place = |base: Value<'a>| {
        let is_dense = base.scalar().space() == Some(Space::Shared);
        inside.indexed(base, if is_dense { index } else { inside.apply(Kind::MulI, &[index, stride]) }, element.bytes())
    };
    inside.store(place(to), inside.load(place(from), element, element.bytes(), false), element.bytes(), false);
    inside.op(Kind::Yield, &[]).build();
    Some(())
}

/// The scope of a fence, which for local memory alone is at most the block.
fn reach(flags: Value<'_>, scope: Scope) -> Scope {
    if flags.constant().is_some_and(|flags| flags & GLOBAL_MEM_FENCE == 0) { scope.min(Scope::Block) } else { scope }
}

/// A barrier releases as it is entered and acquires as it is left, which takes fences beyond those who wait.
fn barrier(call: &Call<'_>, waiting: Scope, memory: Scope) {
    let fence = || atomics::fence(call.builder, (memory > waiting).then_some(memory));
    fence();
    call.across_lanes(Kind::Barrier, &[]).keyword(waiting).build();
    fence();
}

/// The built-ins that return nothing.
pub(super) fn procedure(call: &Call<'_>) -> Option<()> {
    let builder = call.builder;
    let emit = |kind, scope: Scope| _ = builder.op(kind, &[]).keyword(scope).build();
    match (call.name, &call.arguments[..]) {
        ("barrier" | "work_group_barrier", [_]) | ("wait_group_events", [_, _]) => emit(Kind::Barrier, Scope::Block),
        ("work_group_barrier", &[flags, scope]) => barrier(call, Scope::Block, reach(flags, scopes::of(scope))),
        ("sub_group_barrier", [_]) => barrier(call, Scope::Gang, Scope::Gang),
        ("sub_group_barrier", &[flags, scope]) => barrier(call, Scope::Gang, reach(flags, scopes::of(scope))),
        ("mem_fence" | "read_mem_fence" | "write_mem_fence", &[flags]) => emit(Kind::Fence, reach(flags, Scope::Grid)),
        ("atomic_work_item_fence", &[flags, _, scope]) => emit(Kind::Fence, reach(flags, scopes::of(scope))),
        // Only a hint.
        ("prefetch", [_, _]) => {}
        (name, &[value, index, base]) => {
            let (suffix, rounding) = split_rounding(name.strip_prefix("vstore")?);
            let place = Address::new(call, suffix, value.ty(), index, base)?;
            let value = match place.ty == value.ty() {
                true => value,
                false => rounding.unwrap_or(Rounding::Nearest).resize(builder, value, place.ty.scalar),
            };
            builder.store(place.address, value, place.align, false);
        }
        _ => return None,
    }
    Some(())
}
