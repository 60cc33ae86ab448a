//! Expands cross-lane moves and votes into the core's shuffles and votes.

use kopt_dialects::{Axis, Builder, Kind, Op, Predicate, Scalar, ShuffleMode, Value};

use super::{not, query};

pub(super) fn expand<'a>(builder: Builder<'a>, op: Op<'a>, gang_size: i64) -> Option<Value<'a>> {
    use Kind::*;
    let lane = || query(builder, LaneId);
    let ahead = |distance| builder.apply(AddI, &[lane(), distance]);
    Some(match (op.kind(), &op.operands()[..]) {
        (GangSize, _) => builder.int(Scalar::I32, gang_size),
        (GangCount, _) => gang_count(builder, gang_size),
        (NoLane, &[condition]) => not(builder, builder.apply(Any, &[condition])),
        (LaneBroadcast, &[value]) => from_first_lane(builder, value),
        (LaneBroadcast | LaneExtract, &[value, source]) => from_lane(builder, value, source),
        (LaneInsert, &[value, target, element]) => {
            let is_target = builder.compare(Predicate::Eq, builder.with_constant(AndI, target, gang_size - 1), lane());
            builder.select(is_target, element, value)
        }
        (Rotate, &[value, distance]) => from_lane(builder, value, ahead(distance)),
        (Shift, &[value, distance]) => {
            let source = ahead(distance);
            let is_inside = builder.compare_with(Predicate::Ult, source, gang_size);
            builder.select(is_inside, from_lane(builder, value, source), builder.zero(value.ty()))
        }
        (Shuffle2, &[first, second, source]) => {
            let in_first = builder.compare_with(Predicate::Eq, builder.with_constant(AndI, source, gang_size), 0);
            builder.select(in_first, from_lane(builder, first, source), from_lane(builder, second, source))
        }
        (kind @ (AllEqual | Match), &[value]) if value.ty().length.is_some() => {
            let each =
                builder.elements(value).into_iter().map(|part| builder.op(kind, &[part]).value(op.result().ty()));
            each.reduce(|all, next| builder.apply(AndI, &[all, next]))?
        }
        _ => return None,
    })
}

pub(super) fn gang_count(builder: Builder<'_>, gang_size: i64) -> Value<'_> {
    let [x, y, z] =
        [Axis::X, Axis::Y, Axis::Z].map(|axis| builder.op(Kind::BlockDim, &[]).keyword(axis).value(Scalar::I32));
    let instances = builder.apply(Kind::MulI, &[builder.apply(Kind::MulI, &[x, y]), z]);
    builder.with_constant(Kind::DivUI, builder.with_constant(Kind::AddI, instances, gang_size - 1), gang_size)
}

pub(super) fn from_lane<'a>(builder: Builder<'a>, value: Value<'a>, source: Value<'a>) -> Value<'a> {
    builder.op(Kind::Shuffle, &[value, source]).keyword(ShuffleMode::Index).typed_value(value.type_())
}

/// The value of the first active lane.
pub(crate) fn from_first_lane<'a>(builder: Builder<'a>, value: Value<'a>) -> Value<'a> {
    from_lane(builder, value, builder.apply(Kind::CountTrailingZeros, &[query(builder, Kind::ActiveMask)]))
}
