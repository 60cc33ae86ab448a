//! The `vector` dialect. A vector of any rank becomes a flat one, in row-major order, so each operation is a rule for
//! where its lanes come from.

mod accesses;
mod moves;
mod reductions;

use kopt_dialects::{Builder, Kind, Op, Result, Scalar, Translate, Value, Values};
pub(super) use reductions::combine;

use super::translation::{Importer, one};

/// A larger vector is refused, since each operation on it becomes this many.
pub(super) const MAX_LANES: usize = 4096;

/// A translated scalar or vector. A scalar has no sides.
struct Lanes<'a> {
    sides: Vec<usize>,
    values: Values<'a>,
}

impl<'a> Lanes<'a> {
    fn at(&self, position: &[usize]) -> Value<'a> {
        self.values[flat(&self.sides, position)]
    }
}

/// The lane at which a position, or the start of one, lies.
fn flat(sides: &[usize], position: &[usize]) -> usize {
    sides.iter().enumerate().fold(0, |lane, (dimension, side)| lane * side + position.get(dimension).unwrap_or(&0))
}

/// Every position in a vector, in the order of its lanes.
fn positions(sides: &[usize]) -> impl Iterator<Item = Vec<usize>> {
    (0..sides.iter().product()).map(move |mut lane: usize| {
        let mut position = sides.to_vec();
        for side in position.iter_mut().rev() {
            (*side, lane) = (lane % *side, lane / *side);
        }
        position
    })
}

fn sides_of(value: Value<'_>) -> Vec<usize> {
    value.type_().vector_sides().map(|(_, sides)| sides).unwrap_or_default()
}

/// A flat vector's elements, or a scalar alone, with no new code if they are at hand.
pub(super) fn lanes_of<'a>(builder: Builder<'a>, value: Value<'a>) -> Values<'a> {
    let constants = || {
        let dense = value.def_of(Kind::Constant)?.attr("value")?;
        (0..value.ty().length?).map(|lane| Some(builder.constant_of(value.scalar(), dense.element(lane)?))).collect()
    };
    value.def_of(Kind::FromElements).map(Op::operands).or_else(constants).unwrap_or_else(|| builder.elements(value))
}

impl<'a> Importer<'a> {
    /// The results of `op`, under the translated mask of a `vector.mask` if one holds it.
    pub(super) fn vector(&mut self, builder: Builder<'a>, op: Op<'a>, mask: Option<Value<'a>>) -> Result<Values<'a>> {
        use Kind::*;
        let (operands, results) = (op.operands(), op.results());
        let types = self.types_of(builder, &results)?;
        self.types_of(builder, &operands)?;
        if op.name() == "vector.mask" {
            return self.masked(builder, op);
        }
        let is_flat = operands.iter().chain(&results).all(|value| value.scalar() != Scalar::Other);
        let ignores_rank =
            matches!(op.kind(), FromElements | ToElements | VectorBitcast | VectorFma | Interleave | Deinterleave);
        if op.kind() != Other && mask.is_none() && (is_flat || ignores_rank) {
            return Ok(self.copy(builder, op)?.results());
        }

        let mask = mask.map(|mask| lanes_of(builder, mask));
        let lanes = |&old: &Value<'a>| Lanes { sides: sides_of(old), values: lanes_of(builder, self.mapping.get(old)) };
        let made = match operands.iter().position(|operand| operand.type_().memref().is_some()) {
            Some(at) => {
                let view = self.view(operands[at]).ok_or_else(|| op.unsupported())?;
                let others: Vec<_> = operands[..at].iter().chain(&operands[at + 1..]).map(lanes).collect();
                accesses::translate(builder, op, &view, &others, mask.as_deref())?
            }
            None => {
                let operands: Vec<_> = operands.iter().map(lanes).collect();
                match op.name() {
                    "vector.reduction"
                    | "vector.multi_reduction"
                    | "vector.contract"
                    | "vector.outerproduct"
                    | "vector.scan" => reductions::translate(builder, op, &operands, mask.as_deref())?,
                    _ => moves::translate(builder, op, &operands)
                        .filter(|_| mask.is_none())
                        .ok_or_else(|| op.unsupported())?,
                }
            }
        };
        let mut made = made.into_iter();
        let mut take = |count| made.by_ref().take(count).collect::<Values<'a>>();
        Ok(types.iter().map(|ty| builder.assemble(&take(ty.ty().count()), ty.ty())).collect())
    }

    fn masked(&mut self, builder: Builder<'a>, op: Op<'a>) -> Result<Values<'a>> {
        let operands = self.mapping.all(&op.operands());
        for inner in op.body().body() {
            let results = self.vector(builder.at(inner.location()), inner, Some(operands[0]))?;
            self.bind(builder, &inner.results(), &results)?;
        }
        let yielded = self.mapping.all(&op.body().terminator().operands());
        Ok(match operands[..] {
            [mask, otherwise] => one(builder.select(mask, yielded[0], otherwise)),
            _ => yielded,
        })
    }
}
