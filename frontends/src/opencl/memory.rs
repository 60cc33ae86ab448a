//! Vector loads and stores, atomics, barriers and fences.

use kopt_dialects::{Combiner, Keyword, Kind, Scalar, Scope, Ty, Value};

use super::Call;

const GLOBAL_MEM_FENCE: u64 = 2;

/// For `vloadN` and `vload_halfN`, or their stores: the type in memory, given the type in registers.
fn stored_type(suffix: &str, ty: Ty) -> Option<Ty> {
    match suffix.trim_matches(|c: char| c.is_ascii_digit()) {
        "" => Some(ty),
        "_half" => Some(ty.of(Scalar::F16)),
        rounded if rounded.starts_with("_half") && rounded.ends_with("_rte") => Some(ty.of(Scalar::F16)),
        _ => None,
    }
}

pub(super) fn function<'a>(call: &Call<'a>, ty: Ty) -> Option<Value<'a>> {
    let builder = call.builder;
    if let (Some(suffix), &[index, base]) = (call.name.strip_prefix("vload"), &call.arguments[..]) {
        let stored = stored_type(suffix, ty)?;
        let loaded = builder.load(builder.indexed(base, index, stored.bytes()), stored, stored.scalar.bytes(), false);
        return Some(builder.convert(Kind::ExtF, loaded, ty));
    }
    let atomic =
        |combiner: Combiner, address, value| builder.op(Kind::Atomic, &[address, value]).keyword(combiner).value(ty);
    let name = call.name.strip_prefix("atomic_").or_else(|| call.name.strip_prefix("atom_"))?;
    Some(match (name, &call.arguments[..]) {
        ("inc", &[address]) => atomic(Combiner::Add, address, builder.int(ty, 1)),
        ("dec", &[address]) => atomic(Combiner::Add, address, builder.int(ty, -1)),
        ("xchg", &[address, value]) => atomic(Combiner::Swap, address, value),
        ("min", &[address, value]) => atomic(call.by_sign(Combiner::Min, Combiner::UMin), address, value),
        ("max", &[address, value]) => atomic(call.by_sign(Combiner::Max, Combiner::UMax), address, value),
        ("add" | "sub" | "and" | "or" | "xor", &[address, value]) => atomic(Combiner::from_word(name)?, address, value),
        ("cmpxchg", [_, _, _]) => builder.op(Kind::AtomicCas, &call.arguments).value(ty),
        _ => return None,
    })
}

/// The built-ins that return nothing.
pub(super) fn procedure(call: &Call<'_>) -> Option<()> {
    let builder = call.builder;
    let emit = |kind, scope: Scope| _ = builder.op(kind, &[]).keyword(scope).build();
    match (call.name, &call.arguments[..]) {
        ("barrier" | "work_group_barrier", [_]) => emit(Kind::Barrier, Scope::Block),
        ("sub_group_barrier", [_]) => emit(Kind::Barrier, Scope::Gang),
        ("mem_fence" | "read_mem_fence" | "write_mem_fence", [flags]) => {
            let is_local = flags.constant().is_some_and(|flags| flags & GLOBAL_MEM_FENCE == 0);
            emit(Kind::Fence, if is_local { Scope::Block } else { Scope::Grid });
        }
        // Only a hint.
        ("prefetch", [_, _]) => {}
        (name, &[value, index, base]) => {
            let stored = stored_type(name.strip_prefix("vstore")?, value.ty())?;
            let value = builder.convert(Kind::TruncF, value, stored);
            builder.store(builder.indexed(base, index, stored.bytes()), value, stored.scalar.bytes(), false);
        }
        _ => return None,
    }
    Some(())
}
