//! Sums of products whose factors the tensor cores could multiply.
//!
//! In `sum += float(a) * float(b)` with halves `a` and `b`, the factors are `a` and `b`, and their format is `f16`.

use kopt_dialects::{Factors, Flags, Kind, Loop, Op, Scalar, Value};

/// A longer sum is not followed.
const MAX_TERMS: usize = 64;

/// What one iteration of a loop adds to a carried value.
pub(crate) struct SumOfProducts<'a> {
    /// The last addition.
    pub op: Op<'a>,
    /// In the order in which they are written.
    pub terms: Vec<Term<'a>>,
    pub is_subtracted: bool,
    /// Whether its flags allow another order, and products that are not rounded.
    pub may_regroup: bool,
}

#[derive(Clone, Copy)]
pub(crate) struct Term<'a> {
    /// Before they were widened.
    pub factors: [Value<'a>; 2],
    pub format: Factors,
}

/// A value before any casts of its bits.
pub(crate) fn uncast(mut value: Value<'_>) -> Value<'_> {
    while let Some(cast) = value.def_of(Kind::Bitcast) {
        value = cast.operand(0);
    }
    value
}

impl<'a> Term<'a> {
    /// The product of the first two operands of `op`.
    fn of(op: Op<'a>) -> Option<Self> {
        let wide = [0, 1].map(|position| op.operand(position));
        let extensions =
            wide.map(|value| value.def().filter(|it| matches!(it.kind(), Kind::ExtF | Kind::ExtSI | Kind::ExtUI)));
        let narrow = [0, 1].map(|position| extensions[position].map_or(wide[position], |it| it.operand(0)));
        let is_signed = extensions.map(|extension| extension.is_some_and(|it| it.kind() == Kind::ExtSI));
        let format = match (wide[0].scalar(), narrow.map(Value::scalar), is_signed) {
            _ if wide[0].ty().length.is_some() => return None,
            (Scalar::F32 | Scalar::F16, [Scalar::F16, Scalar::F16], _) => Factors::F16,
            (Scalar::F32 | Scalar::BF16, [Scalar::BF16, Scalar::BF16], _) => Factors::BF16,
            (Scalar::F32, ..) => return Some(Self { factors: wide, format: Factors::TF32 }),
            (Scalar::I32, [Scalar::I8, Scalar::I8], [true, true]) => Factors::S8,
            (Scalar::I32, [Scalar::I8, Scalar::I8], [false, false]) => Factors::U8,
            (Scalar::I32, [Scalar::I8, Scalar::I8], [true, false]) => Factors::S8U8,
            (Scalar::I32, [Scalar::I8, Scalar::I8], [false, true]) => Factors::U8S8,
            _ => return None,
        };
        Some(Self { factors: narrow, format })
    }

    /// The same product with its factors exchanged.
    pub fn swapped(self) -> Self {
        let format = match self.format {
            Factors::S8U8 => Factors::U8S8,
            Factors::U8S8 => Factors::S8U8,
            same => same,
        };
        Self { factors: [self.factors[1], self.factors[0]], format }
    }
}

impl<'a> SumOfProducts<'a> {
    /// The format of the factors of `op`, if it is a product that the tensor cores could make.
    pub fn format_of(op: Op<'a>) -> Option<Factors> {
        matches!(op.kind(), Kind::MulF | Kind::MulI | Kind::Fma | Kind::Mad)
            .then(|| Term::of(op))?
            .map(|term| term.format)
    }

    /// The sum that the loop's carried value at `position` is, if it is one.
    pub fn carried_by(counted: &Loop<'a>, position: usize) -> Option<Self> {
        use Kind::*;
        let last = uncast(counted.body.terminator().operand(position));
        let needed = match last.scalar() {
            Scalar::F32 => Flags::REASSOC,
            Scalar::F16 | Scalar::BF16 => Flags::REASSOC | Flags::CONTRACT,
            _ => Flags::empty(),
        };
        let (mut pending, mut terms, mut starts, mut may_regroup) = (vec![(last, false)], Vec::new(), 0, true);
        for _ in 0..2 * MAX_TERMS + 1 {
            let Some((value, is_negated)) = pending.pop().map(|(value, sign)| (uncast(value), sign)) else { break };
            if value == counted.carried[position] && !is_negated {
                starts += 1;
                continue;
            }
            let op = value.def().filter(|op| op.block() == Some(counted.body) && value.ty() == last.ty())?;
            match op.kind() {
                AddF | AddI => pending.extend([(op.operand(0), is_negated), (op.operand(1), is_negated)]),
                SubF | SubI => pending.extend([(op.operand(0), is_negated), (op.operand(1), !is_negated)]),
                MulF | MulI | Fma | Mad => {
                    terms.push((Term::of(op)?, is_negated));
                    pending.extend(op.operands().get(2).map(|&addend| (addend, is_negated)));
                }
                _ => return None,
            }
            // A product of halves in `f32` is exact.
            let is_exact = op.kind() == MulF && last.scalar() == Scalar::F32 && Term::of(op)?.format != Factors::TF32;
            may_regroup &= is_exact || op.flags().contains(needed);
        }
        let is_subtracted = terms.first()?.1;
        (pending.is_empty() && starts == 1 && terms.iter().all(|term| term.1 == is_subtracted)).then_some(())?;
        Some(Self {
            op: last.def()?,
            terms: terms.into_iter().rev().map(|term| term.0).collect(),
            is_subtracted,
            may_regroup,
        })
    }
}
