//! Ids, sizes and sub-group functions. A sub-group is a gang.

use kopt_dialects::{Axis, Combiner, Keyword, Kind, Predicate, Scalar, ShuffleMode, Ty, Value};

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
        ("get_sub_group_local_id", []) => builder.op(Kind::LaneId, &[]).value(ty),
        ("get_max_sub_group_size", []) => builder.op(Kind::GangSize, &[]).value(ty),
        (name, _) => return across_lanes(call, name.strip_prefix("sub_group_")?, ty),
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

fn across_lanes<'a>(call: &Call<'a>, name: &str, ty: Ty) -> Option<Value<'a>> {
    let builder = call.builder;
    let vote = |kind, condition, outcome: Scalar| {
        builder.op(kind, &[builder.compare_with(Predicate::Ne, condition, 0)]).value(outcome)
    };
    let shuffle = |mode: ShuffleMode| builder.op(Kind::Shuffle, &call.arguments).keyword(mode).value(ty);
    let reduce = |combiner: Combiner| builder.op(Kind::Reduce, &call.arguments).keyword(combiner).value(ty);
    // Only the active lanes ever take part, so the non-uniform forms are the same operations.
    Some(match (name.trim_start_matches("non_uniform_"), &call.arguments[..]) {
        ("any", &[condition]) => builder.resize(vote(Kind::Any, condition, Scalar::BOOL), ty.scalar, false),
        ("all", &[condition]) => builder.resize(vote(Kind::All, condition, Scalar::BOOL), ty.scalar, false),
        ("ballot", &[condition]) => {
            let zero = builder.zero(Scalar::I32);
            builder.vector(&[vote(Kind::Ballot, condition, Scalar::I32), zero, zero, zero])
        }
        ("broadcast" | "shuffle", [_, _]) => shuffle(ShuffleMode::Index),
        ("shuffle_xor", [_, _]) => shuffle(ShuffleMode::Xor),
        ("reduce_add", [_]) => reduce(Combiner::Add),
        ("reduce_min", [_]) => reduce(call.by_sign(Combiner::Min, Combiner::UMin)),
        ("reduce_max", [_]) => reduce(call.by_sign(Combiner::Max, Combiner::UMax)),
        ("reduce_and", [_]) => reduce(Combiner::And),
        ("reduce_or", [_]) => reduce(Combiner::Or),
        ("reduce_xor", [_]) => reduce(Combiner::Xor),
        _ => return None,
    })
}
