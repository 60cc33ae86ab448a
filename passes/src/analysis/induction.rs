//! Induction analysis: the step of an address from one iteration of a loop to the next.
//!
//! The address of an access that runs in every iteration is never poison. So its `nsw` and `nuw` flags hold in every
//! iteration, and `a[r * n + i]` advances by exactly one element, although the index is extended after the sum. A step
//! need not be constant, so this builds it as code before the loop.

use kopt_dialects::{Builder, Cloner, Flags, Kind, Loop, Op, Result, Scalar, Translate, Value, ops};
use rustc_hash::FxHashSet;

/// How far back an address is followed.
const MAX_DEPTH: u32 = 10;

/// What each iteration adds to a value.
#[derive(Clone, Copy)]
pub(crate) enum Increment<'a> {
    /// The value is loop-invariant.
    Zero,
    /// An `i64`.
    By(Value<'a>),
}

pub(crate) struct Induction<'a> {
    op: Op<'a>,
    builder: Builder<'a>,
    counted: Loop<'a>,
    /// The operations in the loop that compute the induction variables found so far.
    sources: FxHashSet<Op<'a>>,
}

impl<'a> Induction<'a> {
    /// For an `scf.for`. New code is inserted before the loop, and may end up dead.
    pub fn new(op: Op<'a>) -> Self {
        let counted = Loop::of(op).expect("it is a for loop");
        Self { op, builder: Builder::before(op), counted, sources: FxHashSet::default() }
    }

    /// The increment of an address that every iteration uses, if it is an induction variable.
    pub fn of(&mut self, address: Value<'a>) -> Option<Increment<'a>> {
        self.follow(address, Flags::empty(), MAX_DEPTH)
    }

    /// Clones the induction variables found so far to before the loop, evaluated at `index`.
    pub fn at(&self, index: Value<'a>) -> Result<Cloner<'a>> {
        let mut cloner = Cloner::default();
        cloner.0.set(self.counted.index, index);
        let sources: Vec<_> = self.counted.body.ops().into_iter().filter(|op| self.sources.contains(op)).collect();
        cloner.translate_all(self.builder, &sources)?;
        Ok(cloner)
    }

    /// A value narrower than 64 bits is taken as sign-extended if `exact` is `nsw`, and zero-extended if it is `nuw`.
    fn follow(&mut self, value: Value<'a>, exact: Flags, depth: u32) -> Option<Increment<'a>> {
        use {Increment::*, Kind::*};
        let builder = self.builder;
        let wide = |value: Value<'a>| match value.signed_constant().filter(|&number| number >= 0) {
            Some(number) => builder.int(Scalar::I64, number),
            None => builder.resize(value, Scalar::I64, exact != Flags::NUW),
        };
        let is_wide = value.scalar().bits() == 64;
        if value == self.counted.index {
            let is_exact = is_wide || (exact == Flags::NUW) == self.counted.unsigned;
            return (is_exact && value.scalar().bits() <= 64).then(|| By(wide(self.counted.step)));
        }
        if !self.op.defines_inside(value) {
            return Some(Zero);
        }
        let op = value.def().filter(|_| depth > 0 && value.ty().length.is_none())?;
        let mut operand = |index, exact| self.follow(op.operand(index), exact, depth - 1);
        let increment = match op.kind() {
            Constant => Zero,
            ExtSI if exact != Flags::NUW => operand(0, Flags::NSW)?,
            ExtUI => operand(0, Flags::NUW)?,
            _ if !is_wide && !op.flags().contains(exact) => return None,
            AddI | PtrAdd | SubI => match (operand(0, exact)?, operand(1, exact)?, op.kind()) {
                (left, Zero, _) => left,
                (Zero, By(right), SubI) => By(builder.apply(SubI, &[builder.int(Scalar::I64, 0), right])),
                (Zero, right, _) => right,
                (By(left), By(right), kind) => {
                    By(builder.apply(if kind == SubI { SubI } else { AddI }, &[left, right]))
                }
            },
            MulI => match (operand(0, exact)?, operand(1, exact)?) {
                (Zero, Zero) => Zero,
                (By(step), Zero) => By(scale(builder, step, wide(self.outside(ops::MulI(op).rhs())?))),
                (Zero, By(step)) => By(scale(builder, step, wide(self.outside(ops::MulI(op).lhs())?))),
                _ => return None,
            },
            _ => return None,
        };
        self.sources.insert(op);
        Some(increment)
    }

    /// `value` if it dominates the loop, or a copy of it if it is a constant.
    fn outside(&self, value: Value<'a>) -> Option<Value<'a>> {
        if self.op.defines_inside(value) { Some(self.builder.bits(value.ty(), value.constant()?)) } else { Some(value) }
    }
}

/// A product, with all its constants as the last factor.
fn scale<'a>(builder: Builder<'a>, step: Value<'a>, factor: Value<'a>) -> Value<'a> {
    let scaled = step.def_of(Kind::MulI).and_then(|op| Some((op.operand(0), op.operand(1).signed_constant()?)));
    match (step.signed_constant(), scaled, factor.signed_constant()) {
        (Some(number), _, Some(by)) => builder.int(Scalar::I64, number.wrapping_mul(by)),
        (Some(_), ..) => builder.apply(Kind::MulI, &[factor, step]),
        (_, Some((rest, number)), Some(by)) => builder.with_constant(Kind::MulI, rest, number.wrapping_mul(by)),
        _ => builder.apply(Kind::MulI, &[step, factor]),
    }
}
