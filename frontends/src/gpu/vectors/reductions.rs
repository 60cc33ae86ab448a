//! Reductions, scans, contractions and outer products. Each folds its lanes in row-major order.

use kopt_dialects::{Attr, Builder, Flags, Kind, Op, Result, Scalar, Value, Values};

use super::{Lanes, flat, positions, sides_of};

/// A contraction becomes this many multiplications at most.
const MAX_PRODUCTS: usize = 1 << 16;

/// Combines two numbers, in the way that `vector` and `gpu` both name so.
pub(in crate::gpu) fn combine<'a>(
    builder: Builder<'a>,
    how: &str,
    left: Value<'a>,
    right: Value<'a>,
) -> Option<Value<'a>> {
    let suffix = match how {
        "add" | "mul" if left.scalar().is_float() => "f",
        "add" | "mul" | "and" | "or" | "xor" => "i",
        _ => "",
    };
    let kind = Kind::from_name(&format!("arith.{how}{suffix}"));
    (kind != Kind::Other).then(|| builder.apply(kind, &[left, right]))
}

struct Folder<'a, 'm> {
    builder: Builder<'a>,
    how: String,
    flags: Flags,
    /// Whether each step is taken.
    mask: Option<&'m [Value<'a>]>,
}

impl<'a> Folder<'a, '_> {
    fn fold(&self, total: &mut Value<'a>, value: Value<'a>, step: usize) -> Option<()> {
        let new = combine(self.builder, &self.how, *total, value)?;
        new.def()?.set_flags(self.flags);
        self.keep(total, new, step);
        Some(())
    }

    fn fold_product(&self, total: &mut Value<'a>, left: Value<'a>, right: Value<'a>, step: usize) -> Option<()> {
        let (left, right) = (self.widen(left, total.scalar())?, self.widen(right, total.scalar())?);
        if self.how != "add" || !total.scalar().is_float() {
            return self.fold(total, combine(self.builder, "mul", left, right)?, step);
        }
        self.keep(total, self.builder.apply(Kind::Mad, &[left, right, *total]), step);
        Some(())
    }

    fn keep(&self, total: &mut Value<'a>, new: Value<'a>, step: usize) {
        *total = self.mask.map_or(new, |mask| self.builder.select(mask[step], new, *total));
    }

    fn widen(&self, value: Value<'a>, to: Scalar) -> Option<Value<'a>> {
        match value.scalar() {
            from if from == to => Some(value),
            from if from.bits() >= to.bits() || from.is_float() != to.is_float() => None,
            from if from.is_float() => Some(self.builder.convert(Kind::ExtF, value, to)),
            _ => Some(self.builder.resize(value, to, true)),
        }
    }

    /// What a masked reduction with no accumulator starts from.
    fn identity(&self, ty: Scalar) -> Value<'a> {
        let builder = self.builder;
        let lowest = || builder.with_constant(Kind::ShLI, builder.int(ty, 1), i64::from(ty.bits()) - 1);
        let ones = || builder.apply(Kind::SubI, &[builder.zero(ty), builder.int(ty, 1)]);
        match (self.how.as_str(), ty.is_float()) {
            ("add", true) => builder.float(ty, -0.0),
            ("mul", true) => builder.float(ty, 1.0),
            ("minimumf", _) => builder.float(ty, f64::INFINITY),
            ("maximumf", _) => builder.float(ty, f64::NEG_INFINITY),
            (_, true) => builder.float(ty, f64::NAN),
            ("mul", _) => builder.int(ty, 1),
            ("and" | "minui", _) => ones(),
            ("maxsi", _) => lowest(),
            ("minsi", _) => builder.apply(Kind::XOrI, &[lowest(), ones()]),
            _ => builder.zero(ty),
        }
    }
}

/// The lanes of `op`'s results.
pub(super) fn translate<'a>(
    builder: Builder<'a>,
    op: Op<'a>,
    operands: &[Lanes<'a>],
    mask: Option<&[Value<'a>]>,
) -> Result<Values<'a>> {
    let how = op.attr("kind").map_or_else(|| "add".to_owned(), Attr::word);
    let folder = Folder { builder, how, flags: op.flags(), mask };
    let lanes = match (&op.name()["vector.".len()..], operands) {
        ("reduction", [source, rest @ ..]) => {
            let mut total = rest.first().map_or_else(|| folder.identity(source.values[0].scalar()), |it| it.values[0]);
            let mut steps = source.values.iter().enumerate();
            steps
                .try_for_each(|(step, &value)| folder.fold(&mut total, value, step))
                .map(|()| Values::from_elem(total, 1))
        }
        ("multi_reduction", [source, start]) => reduce(&folder, source, start, &op.integers("reduction_dims")),
        ("outerproduct", [left, right, rest @ ..]) => outer_product(&folder, left, right, rest.first()),
        ("scan", [source, start]) => scan(&folder, op, source, start),
        ("contract", [left, right, start]) => return contract(&folder, op, [left, right, start]),
        _ => None,
    };
    lanes.ok_or_else(|| op.unsupported())
}

fn reduce<'a>(folder: &Folder<'a, '_>, source: &Lanes<'a>, start: &Lanes<'a>, reduced: &[i64]) -> Option<Values<'a>> {
    let mut totals = start.values.clone();
    for (step, position) in positions(&source.sides).enumerate() {
        let kept: Vec<_> =
            (0..).zip(position).filter(|(at, _)| !reduced.contains(at)).map(|(_, index)| index).collect();
        folder.fold(&mut totals[flat(&start.sides, &kept)], source.values[step], step)?;
    }
    Some(totals)
}

fn outer_product<'a>(
    folder: &Folder<'a, '_>,
    left: &Lanes<'a>,
    right: &Lanes<'a>,
    start: Option<&Lanes<'a>>,
) -> Option<Values<'a>> {
    let pairs = left.values.iter().flat_map(|&left| right.values.iter().map(move |&right| (left, right)));
    let lane = |(step, (left, right))| match start.map(|start| start.values[step]) {
        Some(mut total) => folder.fold_product(&mut total, left, right, step).map(|()| total),
        None => combine(folder.builder, "mul", left, right),
    };
    pairs.enumerate().map(lane).collect()
}

/// The scanned vector, then its last slice. As upstream lowers it, an inclusive scan ignores `start`.
fn scan<'a>(folder: &Folder<'a, '_>, op: Op<'a>, source: &Lanes<'a>, start: &Lanes<'a>) -> Option<Values<'a>> {
    let (dimension, is_inclusive) = (op.number("reduction_dim")? as usize, op.number("inclusive")? != 0);
    let stride = source.sides[dimension + 1..].iter().product::<usize>();
    let (mut totals, mut lanes) = (start.values.clone(), Values::new());
    for (lane, mut position) in positions(&source.sides).enumerate() {
        let index = position.remove(dimension);
        let total = &mut totals[flat(&start.sides, &position)];
        match (index, is_inclusive) {
            (0, true) => *total = source.values[lane],
            (0, false) => {}
            (_, true) => folder.fold(total, source.values[lane], lane)?,
            (_, false) => folder.fold(total, source.values[lane - stride], lane)?,
        }
        lanes.push(*total);
    }
    lanes.extend(totals);
    Some(lanes)
}

fn contract<'a>(folder: &Folder<'a, '_>, op: Op<'a>, operands: [&Lanes<'a>; 3]) -> Result<Values<'a>> {
    let maps = op.attr("indexing_maps").map(Attr::members).unwrap_or_default();
    let maps: Vec<Vec<_>> = maps.into_iter().map(|map| map.map_dimensions().into_iter().flatten().collect()).collect();
    let mut space = vec![1; op.attr("iterator_types").map_or(0, |types| types.members().len())];
    for (map, operand) in maps.iter().zip(operands) {
        map.iter().zip(&operand.sides).for_each(|(&dimension, &side)| space[dimension] = side);
    }
    if space.iter().product::<usize>() > MAX_PRODUCTS {
        return Err(op.error(format!("this contraction has over {MAX_PRODUCTS} products; tile it with a loop")));
    }
    let ([left, right, start], sides) = (operands, sides_of(op.result()));
    let mut totals = start.values.clone();
    for (step, position) in positions(&space).enumerate() {
        let [in_left, in_right, in_total] =
            [0, 1, 2].map(|operand| maps[operand].iter().map(|&at| position[at]).collect::<Vec<_>>());
        (folder.fold_product(&mut totals[flat(&sides, &in_total)], left.at(&in_left), right.at(&in_right), step))
            .ok_or_else(|| op.error("a contraction's operands must widen to the type of its accumulator"))?;
    }
    Ok(totals)
}
