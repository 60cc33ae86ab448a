//! Operations that only pick lanes, and those that make masks.

use kopt_dialects::{Builder, Kind, Op, Predicate, Scalar, Value, Values};

use super::{Lanes, flat, positions, sides_of};

/// The lanes of `op`'s result.
pub(super) fn translate<'a>(builder: Builder<'a>, op: Op<'a>, operands: &[Lanes<'a>]) -> Option<Values<'a>> {
    let sides = sides_of(*op.results().first()?);
    let count = sides.iter().product::<usize>();
    let each = |lane: &dyn Fn(&[usize]) -> Value<'a>| positions(&sides).map(|position| lane(&position)).collect();
    let numbers = |name| op.integers(name).into_iter().map(|number| number as usize).collect::<Vec<_>>();
    let poison = |like: &Lanes<'a>| builder.op(Kind::Poison, &[]).typed_value(like.values[0].type_());
    Some(match (op.name().strip_prefix("vector.")?, operands) {
        ("shape_cast", [source]) => source.values.clone(),
        ("broadcast", [source]) => each(&|position| {
            let last = &position[position.len() - source.sides.len()..];
            source.at(&last.iter().zip(&source.sides).map(|(index, side)| index % side).collect::<Vec<_>>())
        }),
        ("transpose", [source]) => {
            let order = numbers("permutation");
            each(&|position| {
                let mut from = vec![0; order.len()];
                order.iter().zip(position).for_each(|(&dimension, &index)| from[dimension] = index);
                source.at(&from)
            })
        }
        ("extract", [source, indices @ ..]) => {
            let mut places = places(builder, op, &source.sides, indices).into_iter();
            let Some((first, _)) = places.next() else { return Some(Values::from_elem(poison(source), count)) };
            let mut part: Values<'a> = source.values[first..][..count].into();
            places
                .for_each(|(start, is_here)| overwrite(builder, &mut part, &source.values[start..][..count], is_here));
            part
        }
        ("insert", [part, whole, indices @ ..]) => {
            let mut lanes = whole.values.clone();
            for (start, is_here) in places(builder, op, &sides, indices) {
                overwrite(builder, &mut lanes[start..], &part.values, is_here);
            }
            lanes
        }
        ("shuffle", [left, right]) => {
            let (both, picks) = ([&left.values[..], &right.values].concat(), op.integers("mask"));
            let row = count / picks.len();
            let pick = |index: i64| match usize::try_from(index) {
                Ok(index) => both[index * row..][..row].to_vec(),
                Err(_) => vec![poison(left); row],
            };
            picks.into_iter().flat_map(pick).collect()
        }
        ("extract_strided_slice", [source]) => {
            let offsets = numbers("offsets");
            each(&|position| source.values[flat(&source.sides, position) + flat(&source.sides, &offsets)])
        }
        ("insert_strided_slice", [part, whole]) => {
            let (mut lanes, start) = (whole.values.clone(), flat(&sides, &numbers("offsets")));
            for (position, &value) in positions(&part.sides).zip(&part.values) {
                lanes[start + flat(&sides[sides.len() - part.sides.len()..], &position)] = value;
            }
            lanes
        }
        ("constant_mask", []) => {
            let bounds = numbers("mask_dim_sizes");
            let is_set = |position: &[usize]| {
                bounds.iter().enumerate().all(|(at, bound)| position.get(at).unwrap_or(&0) < bound)
            };
            each(&|position| builder.int(Scalar::BOOL, is_set(position).into()))
        }
        ("create_mask", bounds) => {
            let tests = |(dimension, bound): (usize, &Lanes<'a>)| {
                let side = sides.get(dimension).copied().unwrap_or(1) as i64;
                (0..side).map(|index| builder.compare_with(Predicate::Sgt, bound.values[0], index)).collect()
            };
            let tests: Vec<Vec<_>> = bounds.iter().enumerate().map(tests).collect();
            each(&|position| {
                let own = tests.iter().enumerate().map(|(at, tests)| tests[position.get(at).copied().unwrap_or(0)]);
                own.reduce(|all, test| builder.apply(Kind::AndI, &[all, test])).expect("a mask has a bound")
            })
        }
        _ => return None,
    })
}

/// Each lane at which the part that an `extract` or `insert` names may start, and the test that it does, if one is needed.
fn places<'a>(
    builder: Builder<'a>,
    op: Op<'a>,
    sides: &[usize],
    dynamic: &[Lanes<'a>],
) -> Vec<(usize, Option<Value<'a>>)> {
    let mut dynamic = dynamic.iter().map(|index| index.values[0]);
    let mut places = vec![(0, None)];
    for (dimension, known) in op.integers("static_position").into_iter().enumerate() {
        let index = if known == i64::MIN { dynamic.next() } else { None };
        let choices: Vec<_> = match index.map_or(Ok(known), |index| index.signed_constant().ok_or(index)) {
            Ok(known) => (0..sides[dimension]).filter(|&at| at as i64 == known).map(|at| (at, None)).collect(),
            Err(index) => (0..sides[dimension])
                .map(|at| (at, Some(builder.compare_with(Predicate::Eq, index, at as i64))))
                .collect(),
        };
        let stride = sides[dimension + 1..].iter().product::<usize>();
        let both = |outer: Option<Value<'a>>, inner| {
            outer.into_iter().chain(inner).reduce(|outer, inner| builder.apply(Kind::AndI, &[outer, inner]))
        };
        places = (places.into_iter())
            .flat_map(|(start, outer)| {
                choices.iter().map(move |&(at, inner)| (start + at * stride, both(outer, inner)))
            })
            .collect();
    }
    places
}

fn overwrite<'a>(builder: Builder<'a>, lanes: &mut [Value<'a>], new: &[Value<'a>], condition: Option<Value<'a>>) {
    for (lane, &new) in lanes.iter_mut().zip(new) {
        *lane = condition.map_or(new, |condition| builder.select(condition, new, *lane));
    }
}
