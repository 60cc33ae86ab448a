//! How an address moves from one round of a loop to the next.
//!
//! An access that every round makes has an address that is never poison. So the flags on its arithmetic hold in every
//! round, and `a[r * n + i]` moves by exactly one element, although the index is extended after the sum.

use kopt_dialects::{Builder, Cloner, Flags, Kind, Loop, Op, Result, Scalar, Translate, Value};
use rustc_hash::FxHashSet;

/// How far back an address is followed.
const MOST_DEPTH: u32 = 10;

pub(crate) struct Slopes<'a> {
    op: Op<'a>,
    builder: Builder<'a>,
    counted: Loop<'a>,
    /// The arithmetic in the loop that the slopes have come through.
    sources: FxHashSet<Op<'a>>,
}

impl<'a> Slopes<'a> {
    /// For an `scf.for`. What this makes goes before the loop, and may be left unused.
    pub fn new(op: Op<'a>) -> Self {
        let counted = Loop::of(op).expect("it is a for loop");
        Self { op, builder: Builder::before(op), counted, sources: FxHashSet::default() }
    }

    /// The `i64` that each round adds to an address that every round uses, or nothing within if it adds nothing.
    pub fn of(&mut self, address: Value<'a>) -> Option<Option<Value<'a>>> {
        self.follow(address, Flags::empty(), MOST_DEPTH)
    }

    /// What the addresses that have a slope are in the round with this index.
    pub fn at(&self, index: Value<'a>) -> Result<Cloner<'a>> {
        let mut cloner = Cloner::default();
        cloner.0.set(self.counted.index, index);
        let sources: Vec<_> = self.counted.body.ops().into_iter().filter(|op| self.sources.contains(op)).collect();
        cloner.translate_all(self.builder, &sources)?;
        Ok(cloner)
    }

    /// A narrower value is taken as extended, in the way whose overflow flag is `exact`.
    fn follow(&mut self, value: Value<'a>, exact: Flags, depth: u32) -> Option<Option<Value<'a>>> {
        use Kind::*;
        let builder = self.builder;
        let wide = |value: Value<'a>| match value.signed_constant().filter(|&number| number >= 0) {
            Some(number) => builder.int(Scalar::I64, number),
            None => builder.resize(value, Scalar::I64, exact != Flags::NUW),
        };
        let is_wide = value.scalar().bits() == 64;
        if value == self.counted.index {
            let is_exact = is_wide || (exact == Flags::NUW) == self.counted.unsigned;
            return (is_exact && value.scalar().bits() <= 64).then(|| Some(wide(self.counted.step)));
        }
        if !self.op.defines_inside(value) {
            return Some(None);
        }
        let op = value.def().filter(|_| depth > 0 && value.ty().lanes.is_none())?;
        let mut operand = |index, exact| self.follow(op.operand(index), exact, depth - 1);
        let slope = match op.kind() {
            Constant => None,
            ExtSI if exact != Flags::NUW => operand(0, Flags::NSW)?,
            ExtUI => operand(0, Flags::NUW)?,
            _ if !is_wide && !op.flags().contains(exact) => return None,
            AddI | PtrAdd | SubI => match (operand(0, exact)?, operand(1, exact)?, op.kind()) {
                (left, None, _) => left,
                (left, Some(right), SubI) => {
                    Some(builder.apply(SubI, &[left.unwrap_or(builder.int(Scalar::I64, 0)), right]))
                }
                (left, Some(right), _) => Some(left.map_or(right, |left| builder.apply(AddI, &[left, right]))),
            },
            MulI => match (operand(0, exact)?, operand(1, exact)?) {
                (None, None) => None,
                (Some(slope), None) => Some(scale(builder, slope, wide(self.outside(op.operand(1))?))),
                (None, Some(slope)) => Some(scale(builder, slope, wide(self.outside(op.operand(0))?))),
                _ => return None,
            },
            _ => return None,
        };
        self.sources.insert(op);
        Some(slope)
    }

    /// `value` as the code before the loop can use it.
    fn outside(&self, value: Value<'a>) -> Option<Value<'a>> {
        if self.op.defines_inside(value) { Some(self.builder.bits(value.ty(), value.constant()?)) } else { Some(value) }
    }
}

/// A product, with all its constants as the last factor.
fn scale<'a>(builder: Builder<'a>, slope: Value<'a>, factor: Value<'a>) -> Value<'a> {
    let scaled = slope.def_of(Kind::MulI).and_then(|op| Some((op.operand(0), op.operand(1).signed_constant()?)));
    match (slope.signed_constant(), scaled, factor.signed_constant()) {
        (Some(number), _, Some(by)) => builder.int(Scalar::I64, number.wrapping_mul(by)),
        (Some(_), ..) => builder.apply(Kind::MulI, &[factor, slope]),
        (_, Some((rest, number)), Some(by)) => builder.with_constant(Kind::MulI, rest, number.wrapping_mul(by)),
        _ => builder.apply(Kind::MulI, &[slope, factor]),
    }
}
