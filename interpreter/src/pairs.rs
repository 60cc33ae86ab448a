//! Pairs of 16-bit floats in one word. A word has one error bound, which holds for each of its halves.

use kopt_dialects::{Keyword, Kind, PairFunction, Result, Scalar};

use crate::{
    datum::{Cause, Datum, Uncertainty},
    floats::{Arithmetic, element_of},
    step::{Data, Execution},
};

const HALF_MASK: u128 = 0xffff;

/// The halves of a word, as floats of type `ty`.
pub(crate) fn split(word: Datum<'_>, ty: Scalar) -> [Datum<'_>; 2] {
    let uncertainty = match word.uncertainty {
        Uncertainty::Rounded(bound) if Some(bound.element) == element_of(ty) => word.uncertainty,
        // This half may be the written one.
        Uncertainty::Undefined(Cause::PartlyUnwritten, _) => Uncertainty::None,
        other => other.and(Uncertainty::None),
    };
    [word.bits & HALF_MASK, word.bits >> 16].map(|bits| Datum { bits, uncertainty })
}

/// The word with these halves. It is undefined only if both are.
pub(crate) fn join([low, high]: [Datum<'_>; 2], ty: Scalar) -> Datum<'_> {
    use Uncertainty::{Arbitrary, Rounded, Undefined};
    let element = element_of(ty).expect("a half is a float");
    let uncertainty = match (low.uncertainty, high.uncertainty) {
        (Undefined(..), other) | (other, Undefined(..)) => other,
        (Uncertainty::None, Uncertainty::None) => Uncertainty::None,
        _ => low.error_bound(element).zip(high.error_bound(element)).map_or(Arbitrary, |(x, y)| Rounded(x.union(y))),
    };
    Datum { bits: low.bits | high.bits << 16, uncertainty }
}

impl Execution<'_, '_, '_, '_> {
    /// Executes an operation that makes, takes apart or computes with pairs.
    pub fn on_pairs(&mut self) -> Option<Result<()>> {
        use Kind::*;
        let instruction = self.instruction;
        Some(match instruction.kind {
            Pack | SimtPack => {
                self.map(|_, halves| Ok(join([halves[0], halves[1]], instruction.operands[0].ty.scalar)))
            }
            LowHalf | SimtLowHalf => self.map(|_, inputs| Ok(split(inputs[0], instruction.results[0].ty.scalar)[0])),
            HighHalf | SimtHighHalf => self.map(|_, inputs| Ok(split(inputs[0], instruction.results[0].ty.scalar)[1])),
            kind => {
                let (ty, function) = (kind.half_type()?, instruction.op.keyword());
                let arithmetic = self.arithmetic(if function == PairFunction::Round { Scalar::F32 } else { ty });
                self.map(|_, inputs| Ok(compute(arithmetic.giving(ty), function, inputs)))
            }
        })
    }
}

fn compute<'a>(arithmetic: Arithmetic<'a>, function: PairFunction, inputs: &[Datum<'a>]) -> Datum<'a> {
    let (ty, kind) = (arithmetic.to, function.on_half());
    let apply = |operands: &[Datum<'a>]| arithmetic.apply(kind, operands).expect("it is an operation on floats");
    let halves = |side: usize| inputs.iter().map(|&word| split(word, ty)[side]).collect::<Data<'a>>();
    match kind {
        Kind::TruncF => join([apply(&inputs[..1]), apply(&inputs[1..])], ty),
        Kind::CmpF => {
            let [low, high] = [0, 1].map(|side| arithmetic.compare(function.word(), &halves(side)));
            Datum::new((low.bits | high.bits << 16) * HALF_MASK).after(&[low, high])
        }
        Kind::Select => {
            let choose = |side| {
                let [mask, yes, no] = [0, 1, 2].map(|position| halves(side)[position]);
                match mask.bits {
                    HALF_MASK => yes.after(&[mask]),
                    0 => no.after(&[mask]),
                    _ => Datum::new(mask.bits & yes.bits | !mask.bits & no.bits).after(&[mask, yes, no]),
                }
            };
            join([0, 1].map(choose), ty)
        }
        _ => join([0, 1].map(|side| apply(&halves(side))), ty),
    }
}
