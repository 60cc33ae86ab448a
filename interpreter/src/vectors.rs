//! The `vector` dialect, on one instance's elements.

use kopt_dialects::{Attr, Kind, Op, Result, Scalar, ops};

use crate::{
    datum::{Cause, Datum, Uncertainty},
    pairs,
    program::Instruction,
    step::{Data, Execution},
};

impl<'a> Execution<'_, '_, 'a, '_> {
    /// Executes an operation that picks or combines elements.
    pub fn rearrange(&mut self) -> Option<Result<()>> {
        if self.instruction.kind.dialect() != "vector" || self.instruction.kind == Kind::VectorFma {
            return None;
        }
        for lane in self.active {
            let operands: Vec<_> = self.instruction.operands.iter().map(|&slot| self.elements(&[slot], lane)).collect();
            let Some(elements) = self.pick(&operands) else { return Some(Err(self.instruction.op.unsupported())) };
            self.give(lane, elements);
        }
        Some(Ok(()))
    }

    fn pick(&self, operands: &[Data<'a>]) -> Option<Data<'a>> {
        use Kind::*;
        let Instruction { op, kind, results, .. } = self.instruction;
        let (count, outside) = (results[0].ty.count(), Datum::undefined(Cause::OutOfRange, *op));
        let position = |dynamic: &[Data<'a>]| match dynamic.first() {
            Some(index) => Some(index[0]),
            None => op.integers(ops::ExtractOrInsert::STATIC_POSITION).first().map(|&index| Datum::new(index as u64)),
        };
        let start = || op.integers(ops::ExtractSlice::OFFSETS).first().map_or(0, |&start| start as usize);
        Some(match (kind, operands) {
            (FromElements | ToElements | ShapeCast, _) => operands.iter().flatten().copied().collect(),
            (Broadcast, [source]) => source.iter().copied().cycle().take(count).collect(),
            (Kind::Step, []) => (0..count as u64).map(Datum::new).collect(),
            (Extract, [whole, dynamic @ ..]) => match position(dynamic) {
                Some(index) => Data::from_elem(whole.get(index.bits as usize).unwrap_or(&outside).after(&[index]), 1),
                None => whole.clone(),
            },
            (Insert, [part, whole, dynamic @ ..]) => match position(dynamic) {
                Some(index) if index.bits >= count as u128 => Data::from_elem(outside, count),
                Some(index) => {
                    let element = |at| if at == index.bits as usize { part[0] } else { whole[at] };
                    (0..count).map(|at| element(at).after(&[index])).collect()
                }
                None => part.clone(),
            },
            (VectorShuffle, [left, right]) => {
                let (both, poison) = ([&left[..], right].concat(), Datum::undefined(Cause::Poison, *op));
                ops::VectorShuffle(*op)
                    .mask()
                    .into_iter()
                    .map(|index| *both.get(index as usize).unwrap_or(&poison))
                    .collect()
            }
            (ExtractSlice, [whole]) => whole[start()..][..count].into(),
            (InsertSlice, [part, whole]) => [&whole[..start()], part, &whole[start() + part.len()..]].concat().into(),
            (Interleave, [even, odd]) => (0..count).map(|at| [even, odd][at % 2][at / 2]).collect(),
            (Deinterleave, [whole]) => (0..2 * count).map(|at| whole[at % count * 2 + at / count]).collect(),
            (VectorBitcast, [source]) if source.len() == count => source.clone(),
            (VectorBitcast, [source]) => {
                recut(source, self.instruction.operands[0].ty.scalar, results[0].ty.scalar, self.instruction.op)
            }
            (VectorReduction, [source, initial @ ..]) => {
                let scalar = results[0].ty.scalar;
                let kind = combining_kind(&op.attr(ops::VectorReduction::KIND).map(Attr::word)?, scalar)?;
                let all = initial.iter().flatten().chain(source).copied();
                all.reduce(|total, element| self.fold(kind, scalar, total, element)).into_iter().collect()
            }
            _ => return None,
        })
    }
}

fn combining_kind(word: &str, scalar: Scalar) -> Option<Kind> {
    let spellings = [word.to_owned(), format!("{word}{}", if scalar.is_float() { 'f' } else { 'i' })];
    spellings.into_iter().map(|name| Kind::from_name(&format!("arith.{name}"))).find(|&kind| kind != Kind::Other)
}

/// The same bits as elements of another width. The first element holds the lowest.
fn recut<'a>(source: &[Datum<'a>], from: Scalar, to: Scalar, user: Op<'a>) -> Data<'a> {
    if from.is_half() && to == Scalar::I32 && !source.iter().any(|half| half.uncertainty.is_undefined()) {
        return source.chunks(2).map(|halves| pairs::join([halves[0], halves[1]], from)).collect();
    }
    if from == Scalar::I32 && to.is_half() {
        return source.iter().flat_map(|&word| pairs::split(word, to, user)).collect();
    }
    let (from, to) = (from.bits() as usize, to.bits() as usize);
    let element = |start: usize| {
        (start..start + to).rev().fold(Datum::default(), |high: Datum<'a>, bit| {
            let Datum { bits, uncertainty } = source[bit / from];
            Datum {
                bits: high.bits << 1 | bits >> (bit % from) & 1,
                uncertainty: Uncertainty::and(high.uncertainty, uncertainty),
            }
        })
    };
    (0..source.len() * from).step_by(to).map(element).collect()
}
