//! Ids, sizes and sub-group functions.

mod sub_groups;

use kopt_dialects::{Axis, Keyword, Kind, Predicate, Scalar, Ty, Value};

use super::Call;

pub(super) fn function<'a>(call: &Call<'a>, ty: Ty) -> Option<Value<'a>> {
    let builder = call.builder;
    Some(match (call.name, &call.arguments[..]) {
        ("get_local_id", &[axis]) => along(call, Kind::ThreadId, axis, 0),
        ("get_group_id", &[axis]) => along(call, Kind::BlockId, axis, 0),
        ("get_global_id", &[axis]) => along(call, Kind::GlobalId, axis, 0),
        ("get_local_size" | "get_enqueued_local_size", &[axis]) => along(call, Kind::BlockDim, axis, 1),
        ("get_num_groups", &[axis]) => along(call, Kind::GridDim, axis, 1),
        ("get_global_size", &[axis]) => along(call, Kind::GlobalSize, axis, 1),
        ("get_global_offset", [_]) => builder.zero(ty),
        ("get_work_dim", []) => [Axis::Y, Axis::Z].into_iter().fold(builder.int(ty, 1), |lower, axis| {
            let size = builder.op(Kind::GlobalSize, &[]).keyword(axis).value(Scalar::I64);
            builder.select(builder.compare_with(Predicate::Ugt, size, 1), builder.int(ty, axis as i64 + 1), lower)
        }),
        ("get_local_linear_id", []) => linear(call, Kind::ThreadId, Kind::BlockDim),
        ("get_global_linear_id", []) => linear(call, Kind::GlobalId, Kind::GlobalSize),
        _ => return sub_groups::function(call, ty),
    })
}

/// An id or size along an axis that may be computed. Past the third axis it is `beyond`.
fn along<'a>(call: &Call<'a>, kind: Kind, axis: Value<'a>, beyond: i64) -> Value<'a> {
    let builder = call.builder;
    let read = |axis: Axis| builder.op(kind, &[]).keyword(axis).value(Scalar::I64);
    if let Some(&known) = axis.constant().and_then(|number| Axis::ALL.get(number as usize)) {
        return read(known);
    }
    Axis::ALL.iter().fold(builder.int(Scalar::I64, beyond), |otherwise, &each| {
        builder.select(builder.compare_with(Predicate::Eq, axis, each as i64), read(each), otherwise)
    })
}

/// An id that counts along x, then y, then z.
fn linear<'a>(call: &Call<'a>, id: Kind, size: Kind) -> Value<'a> {
    let builder = call.builder;
    let read = |kind, axis: Axis| builder.op(kind, &[]).keyword(axis).value(Scalar::I64);
    [Axis::Y, Axis::X].into_iter().fold(read(id, Axis::Z), |outer, axis| {
        builder.apply(Kind::AddI, &[builder.apply(Kind::MulI, &[outer, read(size, axis)]), read(id, axis)])
    })
}
