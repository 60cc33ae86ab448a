//! Vector loads and stores of every kind. A lane that is masked off or out of bounds touches no memory.

use kopt_dialects::{Attr, Builder, Kind, Op, Predicate, Result, Scalar, Types, Value, Values};
use rustc_hash::{FxHashMap, FxHashSet};

use super::{Lanes, flat, lanes_of, positions, sides_of};
use crate::gpu::memrefs::View;

/// Where one lane goes, and what must hold for it to be accessed.
#[derive(Clone, PartialEq, Eq, Hash)]
struct Address<'a> {
    address: Value<'a>,
    tests: Values<'a>,
}

/// The lanes that `op` reads. `operands` are its others, and `mask` is that of a `vector.mask`.
pub(super) fn translate<'a>(
    builder: Builder<'a>,
    op: Op<'a>,
    view: &View<'a>,
    operands: &[Lanes<'a>],
    mask: Option<&[Value<'a>]>,
) -> Result<Values<'a>> {
    let name = &op.name()["vector.".len()..];
    let (stored, operands) = operands.split_at(matches!(name, "store" | "transfer_write").into());
    let (indices, rest) = operands.split_at_checked(view.shape.rank()).ok_or_else(|| op.unsupported())?;
    let indices: Values<'a> = indices.iter().map(|index| index.values[0]).collect();
    let (start, element) = (view.address(builder, &indices), view.shape.element);
    let align = op.number("alignment").unwrap_or(element.align);
    let is_write = op.results().is_empty();
    let data = stored.first().or(rest.last()).filter(|_| is_write);
    let sides =
        data.map_or_else(|| op.results().first().copied().map(sides_of).unwrap_or_default(), |it| it.sides.clone());

    if element.row.length.is_some() {
        let is_whole = view.shape.memref.element.vector_sides().is_some_and(|(_, own)| own == sides);
        return match (name, data) {
            ("load", _) if is_whole => Ok(lanes_of(builder, element.load(builder, start, align))),
            ("store", Some(data)) if is_whole => {
                element.store(builder, start, builder.vector(&data.values), align);
                Ok(Values::new())
            }
            _ => Err(op.error(format!("'{}' needs a memref of scalars here", op.name()))),
        };
    }
    let rank = view.shape.rank();
    let last: Vec<_> = (0..sides.len()).map(|at| (rank + at).checked_sub(sides.len())).collect();
    let block = |dimensions: &[Option<usize>]| block(builder, view, start, &sides, dimensions);
    let along_last = |steps| rank.checked_sub(1).map_or(start, |dimension| view.step(builder, start, dimension, steps));
    let (mut places, own_mask, otherwise) = match (name, rest) {
        ("load" | "store", []) if is_one_row(view, &sides) => {
            let Some(data) = data else {
                return Ok(lanes_of(builder, builder.load(start, element.row.scalar.vector(sides[0]), align, false)));
            };
            builder.store(start, builder.vector(&data.values), align, false);
            return Ok(Values::new());
        }
        ("load" | "store", []) => (block(&last), None, None),
        ("maskedload" | "maskedstore", [mask, otherwise]) => (block(&last), Some(mask), Some(otherwise)),
        ("gather" | "scatter", [steps, mask, otherwise]) => {
            (steps.values.iter().map(|&steps| Address::at(along_last(steps))).collect(), Some(mask), Some(otherwise))
        }
        ("expandload" | "compressstore", [mask, otherwise]) => {
            let mut taken = builder.zero(Scalar::Index);
            let place = |&is_set: &Value<'a>| {
                let address = along_last(taken);
                taken = builder.apply(Kind::AddI, &[taken, builder.resize(is_set, Scalar::Index, false)]);
                Address::at(address)
            };
            (mask.values.iter().map(place).collect(), Some(mask), Some(otherwise))
        }
        ("transfer_read" | "transfer_write", _) => {
            let dimensions = op.attr("permutation_map").map(Attr::map_dimensions).unwrap_or_default();
            let (padding, own_mask) = rest.split_at((!is_write).into());
            let mut places = block(&dimensions);
            test_bounds(builder, op, view, &indices, &mut places, &sides, &dimensions);
            for mask in own_mask.iter().map(|mask| &mask.values[..]).chain(mask) {
                test_transfer_mask(&mut places, mask, &sides, &dimensions);
            }
            return access(builder, view, places, data.or(padding.first()), is_write);
        }
        _ => return Err(op.unsupported()),
    };
    for mask in own_mask.map(|mask| &mask.values[..]).into_iter().chain(mask) {
        places.iter_mut().zip(mask).for_each(|(place, &is_set)| place.tests.push(is_set));
    }
    access(builder, view, places, data.or(otherwise), is_write)
}

impl<'a> Address<'a> {
    fn at(address: Value<'a>) -> Self {
        Self { address, tests: Values::new() }
    }
}

/// Whether `spmd` can access the vector as it is.
fn is_one_row(view: &View<'_>, sides: &[usize]) -> bool {
    let scalar = view.shape.element.row.scalar;
    let is_word = [8, 16, 32, 64].contains(&scalar.bits());
    is_word && sides.len() == 1 && view.shape.memref.strides.last() == Some(&Some(1))
}

/// The places of a vector whose dimensions run along these of the `memref`. One that runs along none is broadcast.
fn block<'a>(
    builder: Builder<'a>,
    view: &View<'a>,
    start: Value<'a>,
    sides: &[usize],
    dimensions: &[Option<usize>],
) -> Vec<Address<'a>> {
    let mut addresses = vec![start];
    for (&side, dimension) in sides.iter().zip(dimensions) {
        let step = |address, index| {
            dimension.map_or(address, |along| view.step(builder, address, along, builder.int(Scalar::Index, index)))
        };
        addresses =
            addresses.into_iter().flat_map(|address| (0..side as i64).map(move |at| step(address, at))).collect();
    }
    addresses.into_iter().map(Address::at).collect()
}

fn test_bounds<'a>(
    builder: Builder<'a>,
    op: Op<'a>,
    view: &View<'a>,
    indices: &[Value<'a>],
    places: &mut [Address<'a>],
    sides: &[usize],
    dimensions: &[Option<usize>],
) {
    let promised = op.attr("in_bounds").map(Attr::integers).unwrap_or_default();
    for (at, along) in dimensions.iter().enumerate().filter(|(at, _)| promised.get(*at).is_none_or(|&it| it == 0)) {
        let Some(along) = *along else { continue };
        let room = builder.apply(Kind::SubI, &[view.size(along), indices[along]]);
        let tests: Vec<_> =
            (0..sides[at] as i64).map(|index| builder.compare_with(Predicate::Sgt, room, index)).collect();
        places.iter_mut().zip(positions(sides)).for_each(|(place, position)| place.tests.push(tests[position[at]]));
    }
}

/// A transfer's mask has the dimensions that are not broadcast, in the `memref`'s order.
fn test_transfer_mask<'a>(
    places: &mut [Address<'a>],
    mask: &[Value<'a>],
    sides: &[usize],
    dimensions: &[Option<usize>],
) {
    let mut order: Vec<_> = (0..sides.len()).filter(|&at| dimensions[at].is_some()).collect();
    order.sort_by_key(|&at| dimensions[at]);
    let reorder = |numbers: &[usize]| order.iter().map(|&at| numbers[at]).collect::<Vec<_>>();
    for (place, position) in places.iter_mut().zip(positions(sides)) {
        place.tests.push(mask[flat(&reorder(sides), &reorder(&position))]);
    }
}

/// Writes `values`, or reads with them in place of the lanes that are off. One value serves all lanes.
///
/// Most tiles are whole, so that case gets a copy with no tests, in which accesses can merge.
fn access<'a>(
    builder: Builder<'a>,
    view: &View<'a>,
    mut places: Vec<Address<'a>>,
    values: Option<&Lanes<'a>>,
    is_write: bool,
) -> Result<Values<'a>> {
    places.iter_mut().for_each(|place| place.tests.retain(|test| test.constant() != Some(1)));
    let all = |builder: Builder<'a>, tests: &[Value<'a>]| {
        tests.iter().copied().reduce(|all, test| builder.apply(Kind::AndI, &[all, test]))
    };
    let types = |count| Types::from_elem(view.shape.memref.element, if is_write { 0 } else { count });
    let emit = |builder: Builder<'a>, is_whole: bool| {
        let (mut lanes, mut loaded) = (Values::new(), FxHashMap::default());
        for (lane, place) in places.iter().enumerate() {
            let value = values.map(|lanes| lanes.values[lane % lanes.values.len()]);
            let touch = |builder: Builder<'a>, is_on: bool| -> Result<Values<'a>> {
                Ok(Values::from_iter(match (is_on, is_write) {
                    (true, true) => value.and_then(|value| {
                        view.store(builder, place.address, value);
                        None
                    }),
                    (true, false) => Some(view.load(builder, place.address)),
                    (false, _) => value.filter(|_| !is_write),
                }))
            };
            // The lanes of a broadcast share one load.
            let key = (place, value);
            let read = match loaded.get(&key).filter(|_| !is_write).cloned() {
                Some(read) => read,
                None => match all(builder, if is_whole { &[] } else { &place.tests }) {
                    Some(is_on) => builder.branch(is_on, &types(1), touch)?.results(),
                    None => touch(builder, true)?,
                },
            };
            lanes.extend(read.iter().copied());
            loaded.insert(key, read);
        }
        Ok(lanes)
    };
    let mut seen = FxHashSet::default();
    let tests: Vec<_> = places.iter().flat_map(|place| place.tests.clone()).filter(|&test| seen.insert(test)).collect();
    match all(builder, if places.len() > 1 { &tests } else { &[] }) {
        Some(is_whole) => Ok(builder.branch(is_whole, &types(places.len()), emit)?.results()),
        None => emit(builder, false),
    }
}
