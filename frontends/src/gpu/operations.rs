//! The `gpu` dialect's own operations.

use kopt_dialects::{Axis, Builder, Combiner, Keyword, Kind, Op, Predicate, Scalar, Scope, ShuffleMode, Value, Values};

/// The results of `op`, given its translated operands.
pub(super) fn translate<'a>(builder: Builder<'a>, op: Op<'a>, operands: &[Value<'a>]) -> Option<Values<'a>> {
    let one = |value| Some([value].into_iter().collect());
    let as_index = |kind| one(builder.resize(builder.op(kind, &[]).value(Scalar::I32), Scalar::Index, false));
    match (op.name().strip_prefix("gpu.")?, operands) {
        (name @ ("thread_id" | "block_id" | "block_dim" | "grid_dim" | "global_id"), []) => {
            let axis = Axis::from_word(&op.attr("dimension")?.word())?;
            one(builder.op(Kind::from_name(&format!("spmd.{name}")), &[]).keyword(axis).value(Scalar::Index))
        }
        ("lane_id", []) => as_index(Kind::LaneId),
        ("subgroup_size", []) => as_index(Kind::GangSize),
        ("barrier", []) => Some(builder.op(Kind::Barrier, &[]).keyword(Scope::Block).build().results()),
        ("shuffle", &[value, selector, width]) => {
            let mode = ShuffleMode::from_word(&op.attr("mode")?.word())?;
            let lane = builder.op(Kind::LaneId, &[]).value(Scalar::I32);
            let source = match mode {
                ShuffleMode::Index => selector,
                ShuffleMode::Xor => builder.apply(Kind::XOrI, &[lane, selector]),
                ShuffleMode::Up => builder.apply(Kind::SubI, &[lane, selector]),
                ShuffleMode::Down => builder.apply(Kind::AddI, &[lane, selector]),
            };
            let moved = builder.op(Kind::Shuffle, &[value, selector]).keyword(mode).value(value.ty());
            Some([moved, builder.compare(Predicate::Ult, source, width)].into_iter().collect())
        }
        ("subgroup_reduce", &[value]) if op.attr("cluster_size").is_none() => {
            let combiner = match op.attr("op")?.word().as_str() {
                "minsi" | "minnumf" => Combiner::Min,
                "maxsi" | "maxnumf" => Combiner::Max,
                "minui" => Combiner::UMin,
                "maxui" => Combiner::UMax,
                word => Combiner::from_word(word)?,
            };
            one(builder.op(Kind::Reduce, &[value]).keyword(combiner).value(value.ty()))
        }
        _ => None,
    }
}

/// The combiner for a kind of `memref.atomic_rmw`.
pub(super) fn atomic_combiner(op: Op<'_>) -> Option<Combiner> {
    use Combiner::*;
    // In the order of `arith::AtomicRMWKind`.
    let kinds = [
        Some(Add),
        Some(Add),
        Some(And),
        Some(Swap),
        None,
        None,
        Some(Max),
        Some(UMax),
        None,
        None,
        Some(Min),
        Some(UMin),
        None,
        None,
        Some(Or),
        Some(Xor),
    ];
    *kinds.get(op.number("kind")? as usize)?
}
