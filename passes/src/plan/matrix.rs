//! Delinearisation: a kernel that finds a row and a column by `id / n` and `id % n` becomes one over x and y.

use kopt_dialects::{Axis, Builder, Function, Kind, Op, Predicate, Result, Scalar, Value, Values};

use super::{guards::common_bounds, recipe::Assumption};
use crate::analysis::{conditions::Literal, ranges::Ranges};
use crate::ids::uncast;

/// Whether a value is the global id along x.
fn is_id<'a>(value: Value<'a>, ranges: &Ranges<'a>) -> bool {
    match uncast(value).def() {
        // OpenCL's division keeps its dividend from the least integer in this way.
        Some(op) if op.kind() == Kind::MaxSI => ranges.of(op.operand(1)).max <= 0 && is_id(op.operand(0), ranges),
        Some(op) => op.kind() == Kind::GlobalId && op.keyword::<Axis>() == Axis::X && op.result().scalar().bits() >= 32,
        None => false,
    }
}

/// The position of the parameter that a value is, given that the parameter is positive and under 2^31.
fn parameter(value: Value<'_>) -> Option<usize> {
    let value = uncast(value);
    match value.def() {
        // And its divisor from zero in this way.
        Some(op) => {
            (op.kind() == Kind::MaxUI && op.operand(1).constant() == Some(1)).then(|| parameter(op.operand(0)))?
        }
        None => {
            (value.block()?.parent()?.kind() == Kind::Func && value.scalar().bits() >= 32).then(|| value.position())
        }
    }
}

/// For `id / n` or `id % n`: the axis that it stands for, and the position of `n`.
fn coordinate<'a>(value: Value<'a>, ranges: &Ranges<'a>) -> Option<(Axis, usize)> {
    let op = uncast(value).def()?;
    let axis = match op.kind() {
        Kind::DivSI | Kind::DivUI => Axis::Y,
        Kind::RemSI | Kind::RemUI | Kind::SubI => Axis::X,
        _ => return None,
    };
    is_id(op.operand(0), ranges).then_some(())?;
    if op.kind() != Kind::SubI {
        return Some((axis, parameter(op.operand(1))?));
    }
    // `id - id / n * n`
    let product = uncast(op.operand(1)).def_of(Kind::MulI)?;
    let columns = |side: usize| {
        parameter(product.operand(side))
            .filter(|&it| coordinate(product.operand(1 - side), ranges) == Some((Axis::Y, it)))
    };
    Some((axis, columns(0).or_else(|| columns(1))?))
}

/// The rows that `id < rows * columns` or `id / columns < rows` admits.
fn row_bound<'a>(literal: Literal<'a>, columns: usize, ranges: &Ranges<'a>) -> Option<usize> {
    let (value, limit) = literal.below()?;
    if coordinate(value, ranges) == Some((Axis::Y, columns)) {
        return parameter(limit);
    }
    let product = uncast(limit).def_of(Kind::MulI).filter(|_| is_id(value, ranges))?;
    let sides = [parameter(product.operand(0))?, parameter(product.operand(1))?];
    Some(sides[1 - sides.iter().position(|&side| side == columns)?])
}

/// The matrix whose elements are all the instances that do anything, in a kernel that reads only the id along x.
pub(super) fn find<'a>(kernel: Function<'a>, ranges: &Ranges<'a>) -> Option<Assumption> {
    kernel.launch_ids().all(|op| is_id(op.result(), ranges)).then_some(())?;
    let results = kernel.0.walk().into_iter().filter_map(|op| op.results().first().copied());
    let (_, columns) = results.filter(|value| value.scalar().is_int()).find_map(|value| coordinate(value, ranges))?;
    let rows = *common_bounds(kernel, |literal| row_bound(literal, columns, ranges)).first()?;
    Some(Assumption::Matrix { rows, columns })
}

/// Rewrites a kernel that [`find`] accepts, for a launch with columns along x and rows along y.
pub(super) fn delinearise<'a>(function: Function<'a>, ranges: &Ranges<'a>, rows: usize, columns: usize) -> Result<()> {
    let (old, builder) = (function.body().body(), Builder::before(function.body().terminator()));
    let [x, y] = [Axis::X, Axis::Y].map(|axis| builder.op(Kind::GlobalId, &[]).keyword(axis).value(Scalar::I32));
    let [width, height] = [columns, rows].map(|side| builder.resize(function.body().argument(side), Scalar::I32, true));
    let id = builder.apply(Kind::AddI, &[builder.apply(Kind::MulI, &[y, width]), x]);

    let replacement = |op: Op<'a>| {
        let value = op.results().first().copied().filter(|it| it.scalar().is_int() && it.ty().length.is_none())?;
        let holds = |holds| row_bound(Literal { condition: value, holds }, columns, ranges) == Some(rows);
        let here = Builder::before(op);
        Some(match coordinate(value, ranges).filter(|it| it.1 == columns) {
            Some((axis, _)) => here.resize([x, y][axis as usize], value.scalar(), true),
            None if op.kind() == Kind::GlobalId => here.resize(id, value.scalar(), true),
            None => here.int(Scalar::BOOL, [true, false].into_iter().find(|&outcome| holds(outcome))?.into()),
        })
    };
    let inside = old.iter().flat_map(|&op| [op].into_iter().chain(op.walk()));
    let replacements: Vec<_> = inside.filter_map(|op| Some((op, replacement(op)?))).collect();
    replacements.into_iter().for_each(|(op, value)| op.replace_with(&[value]));

    // What was just built has to come before the old code, which goes under the new bounds check.
    let first_new = x.def().expect("it is a result");
    let old: Vec<_> = function.body().ops().into_iter().take_while(|&op| op != first_new).collect();
    let bounds = [(x, width), (y, height)].map(|(id, side)| builder.compare(Predicate::Slt, id, side));
    let guard = builder.branch(builder.apply(Kind::AndI, &bounds), &[], |_, _| Ok(Values::new()))?;
    old.into_iter().for_each(|op| op.move_before(guard.body().terminator()));
    Ok(())
}
