//! The `vector` dialect on lists of lanes. Most of it only picks lanes, and so leaves no code.

use kopt_dialects::{Builder, Kind, Op, Predicate, Scalar, Type, Value, Values, ops};

/// The lanes of `op`'s results, which have the types `types`, from the lanes of each operand.
pub(super) fn rearrange<'a>(
    builder: Builder<'a>,
    op: Op<'a>,
    operands: &[Values<'a>],
    types: &[Type<'a>],
) -> Option<Values<'a>> {
    use Kind::*;
    let poison = || builder.op(Poison, &[]).typed_value(types[0]);
    let pick = |lanes: &[Value<'a>], index: i64| {
        usize::try_from(index).ok().and_then(|index| lanes.get(index).copied()).unwrap_or_else(poison)
    };
    let is_lane = |index: Value<'a>, lane: usize| builder.compare_with(Predicate::Eq, index, lane as i64);
    let position = op.integers(ops::ExtractOrInsert::STATIC_POSITION).first().copied();
    let start = || op.integers(ops::ExtractSlice::OFFSETS).first().map_or(0, |&start| start as usize);
    Some(match (op.kind(), operands) {
        (FromElements | ToElements | ShapeCast, _) => operands.iter().flatten().copied().collect(),
        (Broadcast, [source]) => source.iter().copied().cycle().take(types.len()).collect(),
        (Step, []) => (0..types.len()).map(|lane| builder.int(Scalar::I64, lane as i64)).collect(),
        (Extract | Insert, [whole, ..]) if position.is_none() => whole.clone(),
        (Extract, [lanes]) => [pick(lanes, position?)].into_iter().collect(),
        (Extract, [lanes, index]) => {
            let chosen = (1..lanes.len())
                .fold(lanes[0], |lower, lane| builder.select(is_lane(index[0], lane), lanes[lane], lower));
            [chosen].into_iter().collect()
        }
        (Insert, [value, lanes]) => {
            (0..lanes.len()).map(|lane| if position == Some(lane as i64) { value[0] } else { lanes[lane] }).collect()
        }
        (Insert, [value, lanes, index]) => {
            (0..lanes.len()).map(|lane| builder.select(is_lane(index[0], lane), value[0], lanes[lane])).collect()
        }
        (VectorShuffle, [left, right]) => {
            let both = [&left[..], right].concat();
            ops::VectorShuffle(op).mask().into_iter().map(|index| pick(&both, index)).collect()
        }
        (ExtractSlice, [lanes]) => lanes[start()..][..types.len()].into(),
        (InsertSlice, [part, lanes]) => [&lanes[..start()], part, &lanes[start() + part.len()..]].concat().into(),
        (Interleave, [even, odd]) => even.iter().zip(odd).flat_map(|(&even, &odd)| [even, odd]).collect(),
        (Deinterleave, [lanes]) => lanes.iter().step_by(2).chain(lanes.iter().skip(1).step_by(2)).copied().collect(),
        (VectorBitcast, [lanes]) => {
            (0..types.len()).map(|lane| recut(builder, lanes, lane, types[0].ty().scalar)).collect()
        }
        (VectorReduction, [lanes, accumulator @ ..]) => {
            let kind = combining_kind(&op.attr(ops::VectorReduction::KIND)?.word(), lanes[0].scalar().is_float())?;
            let all = accumulator.iter().flatten().chain(lanes).copied();
            all.reduce(|total, lane| builder.flagged(kind, &[total, lane], op.flags())).into_iter().collect()
        }
        _ => return None,
    })
}

fn combining_kind(word: &str, is_float: bool) -> Option<Kind> {
    let suffix = match word {
        "add" | "mul" if is_float => "f",
        "add" | "mul" | "and" | "or" | "xor" => "i",
        _ => "",
    };
    Some(Kind::from_name(&format!("arith.{word}{suffix}"))).filter(|&kind| kind != Kind::Other)
}

/// Lane number `lane` of the bits of `source`, cut into elements of type `to`. The first lane is the lowest.
fn recut<'a>(builder: Builder<'a>, source: &[Value<'a>], lane: usize, to: Scalar) -> Value<'a> {
    let (width, start) = (source[0].scalar().bits() as usize, lane * to.bits() as usize);
    if width == to.bits() as usize {
        return builder.convert(Kind::Bitcast, source[lane], to);
    }
    let shifted = |kind, value, by: usize| if by == 0 { value } else { builder.with_constant(kind, value, by as i64) };
    let piece = |index: usize| {
        let bits = builder.convert(Kind::Bitcast, source[index], source[index].scalar().as_int());
        let low = shifted(Kind::ShRUI, bits, start.saturating_sub(index * width));
        shifted(Kind::ShLI, builder.resize(low, to.as_int(), false), (index * width).saturating_sub(start))
    };
    let pieces = (start / width..(start + to.bits() as usize).div_ceil(width)).map(piece);
    let whole = pieces.reduce(|low, high| builder.apply(Kind::OrI, &[low, high])).expect("a lane has bits");
    builder.convert(Kind::Bitcast, whole, to)
}
