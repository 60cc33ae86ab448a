//! The `vector` dialect on lists of elements. Most of it only picks elements, and so leaves no code.

use kopt_dialects::{Builder, Kind, Op, Predicate, Scalar, Type, Value, Values, ops};

/// The elements of `op`'s results, which have the types `types`, from the elements of each operand.
pub(super) fn rearrange<'a>(
    builder: Builder<'a>,
    op: Op<'a>,
    operands: &[Values<'a>],
    types: &[Type<'a>],
) -> Option<Values<'a>> {
    use Kind::*;
    let poison = || builder.op(Poison, &[]).typed_value(types[0]);
    let pick = |elements: &[Value<'a>], index: i64| {
        usize::try_from(index).ok().and_then(|index| elements.get(index).copied()).unwrap_or_else(poison)
    };
    let is_at = |index: Value<'a>, element: usize| builder.compare_with(Predicate::Eq, index, element as i64);
    let position = op.integers(ops::ExtractOrInsert::STATIC_POSITION).first().copied();
    let start = || op.integers(ops::ExtractSlice::OFFSETS).first().map_or(0, |&start| start as usize);
    Some(match (op.kind(), operands) {
        (FromElements | ToElements | ShapeCast, _) => operands.iter().flatten().copied().collect(),
        (Broadcast, [source]) => source.iter().copied().cycle().take(types.len()).collect(),
        (Step, []) => (0..types.len()).map(|element| builder.int(Scalar::I64, element as i64)).collect(),
        (Extract | Insert, [whole, ..]) if position.is_none() => whole.clone(),
        (Extract, [elements]) => [pick(elements, position?)].into_iter().collect(),
        (Extract, [elements, index]) => {
            let chosen = (1..elements.len())
                .fold(elements[0], |lower, element| builder.select(is_at(index[0], element), elements[element], lower));
            [chosen].into_iter().collect()
        }
        (Insert, [value, elements]) => (0..elements.len())
            .map(|element| if position == Some(element as i64) { value[0] } else { elements[element] })
            .collect(),
        (Insert, [value, elements, index]) => (0..elements.len())
            .map(|element| builder.select(is_at(index[0], element), value[0], elements[element]))
            .collect(),
        (VectorShuffle, [left, right]) => {
            let both = [&left[..], right].concat();
            ops::VectorShuffle(op).mask().into_iter().map(|index| pick(&both, index)).collect()
        }
        (ExtractSlice, [elements]) => elements[start()..][..types.len()].into(),
        (InsertSlice, [part, elements]) => {
            [&elements[..start()], part, &elements[start() + part.len()..]].concat().into()
        }
        (Interleave, [even, odd]) => even.iter().zip(odd).flat_map(|(&even, &odd)| [even, odd]).collect(),
        (Deinterleave, [elements]) => {
            elements.iter().step_by(2).chain(elements.iter().skip(1).step_by(2)).copied().collect()
        }
        (VectorBitcast, [elements]) => {
            (0..types.len()).map(|element| recut(builder, elements, element, types[0].ty().scalar)).collect()
        }
        (VectorReduction, [elements, accumulator @ ..]) => {
            let kind = combining_kind(&op.attr(ops::VectorReduction::KIND)?.word(), elements[0].scalar().is_float())?;
            let all = accumulator.iter().flatten().chain(elements).copied();
            all.reduce(|total, element| builder.flagged(kind, &[total, element], op.flags())).into_iter().collect()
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

/// Result element number `element` of bitcasting `source` to elements of type `to`. Element 0 has the lowest bits.
fn recut<'a>(builder: Builder<'a>, source: &[Value<'a>], element: usize, to: Scalar) -> Value<'a> {
    let (width, start) = (source[0].scalar().bits() as usize, element * to.bits() as usize);
    if width == to.bits() as usize {
        return builder.convert(Kind::Bitcast, source[element], to);
    }
    if width == 32 && to.is_half() {
        let word = builder.convert(Kind::Bitcast, source[element / 2], Scalar::I32);
        let packed = word.def_of(Kind::Pack).map(|pack| pack.operand(element % 2)).filter(|half| half.scalar() == to);
        return packed.unwrap_or_else(|| builder.op([Kind::LowHalf, Kind::HighHalf][element % 2], &[word]).value(to));
    }
    if source[0].scalar().is_half() && to.bits() == 32 {
        return builder.convert(
            Kind::Bitcast,
            builder.op(Kind::Pack, &source[2 * element..][..2]).value(Scalar::I32),
            to,
        );
    }
    let shifted = |kind, value, by: usize| if by == 0 { value } else { builder.with_constant(kind, value, by as i64) };
    let piece = |index: usize| {
        let bits = builder.convert(Kind::Bitcast, source[index], source[index].scalar().as_int());
        let low = shifted(Kind::ShRUI, bits, start.saturating_sub(index * width));
        shifted(Kind::ShLI, builder.resize(low, to.as_int(), false), (index * width).saturating_sub(start))
    };
    let pieces = (start / width..(start + to.bits() as usize).div_ceil(width)).map(piece);
    let whole = pieces.reduce(|low, high| builder.apply(Kind::OrI, &[low, high])).expect("an element has bits");
    builder.convert(Kind::Bitcast, whole, to)
}
