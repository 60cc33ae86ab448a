//! Pairs of 16-bit floats in one word. A word has one error bound, which holds for each of its halves.

use kopt_dialects::{Keyword, Kind, Op, PairFunction, Result, Scalar};

use crate::{
    datum::{Cause, Datum, Uncertainty},
    error_bound::ErrorBound,
    floats::{Arithmetic, element_of},
    step::{Data, Execution},
};

const HALF_MASK: u128 = 0xffff;

/// The halves of a word, as floats of type `ty`. One that is undefined by itself is blamed on `user`.
pub(crate) fn split<'a>(word: Datum<'a>, ty: Scalar, user: Op<'a>) -> [Datum<'a>; 2] {
    let uncertainty = |side| match word.uncertainty {
        Uncertainty::Rounded(ErrorBound { undefined_half: Some((half, cause)), .. }) if half == side => {
            Uncertainty::Undefined(cause, user)
        }
        Uncertainty::Rounded(bound) if Some(bound.element) == element_of(ty) => {
            Uncertainty::Rounded(bound.with_undefined_half(None))
        }
        // This half may be the written one.
        Uncertainty::Undefined(Cause::PartlyUnwritten, _) => Uncertainty::None,
        other => other.and(Uncertainty::None),
    };
    [0, 1].map(|side| Datum { bits: word.bits >> (16 * side) & HALF_MASK, uncertainty: uncertainty(side) })
}

/// The word with these halves. It is undefined only if both are.
pub(crate) fn join([low, high]: [Datum<'_>; 2], ty: Scalar) -> Datum<'_> {
    use Uncertainty::{Arbitrary, Rounded, Undefined};
    let element = element_of(ty).expect("a half is a float");
    let but_for = |side, cause, other: Datum<'_>| {
        let bound = other.error_bound(element);
        bound.map_or(Arbitrary, |bound| Rounded(bound.with_undefined_half(Some((side, cause)))))
    };
    let uncertainty = match (low.uncertainty, high.uncertainty) {
        (Undefined(..), Undefined(..)) => high.uncertainty,
        (Undefined(cause, _), _) => but_for(0, cause, high),
        (_, Undefined(cause, _)) => but_for(1, cause, low),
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
            LowHalf | SimtLowHalf => {
                self.map(|_, inputs| Ok(split(inputs[0], instruction.results[0].ty.scalar, instruction.op)[0]))
            }
            HighHalf | SimtHighHalf => {
                self.map(|_, inputs| Ok(split(inputs[0], instruction.results[0].ty.scalar, instruction.op)[1]))
            }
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
    let halves = |side: usize| inputs.iter().map(|&word| split(word, ty, arithmetic.op)[side]).collect::<Data<'a>>();
    match kind {
        Kind::TruncF => join([apply(&inputs[..1]), apply(&inputs[1..])], ty),
        Kind::CmpF => {
            let [low, high] = [0, 1].map(|side| arithmetic.compare(function.word(), &halves(side)));
            let [low, high] = [low, high].map(|truth| Datum::new(truth.bits * HALF_MASK).after(&[truth]));
            join([low, high], ty)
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
