//! `spmd-walk-pointers`: strength reduction. A loop carries each address that moves evenly with its index.
//!
//! An access that every round makes has an address that is never poison. So the flags on its arithmetic hold in every
//! round, and `a[r * n + i]` moves by exactly one element, although the index is extended after the sum.

use indexmap::IndexMap;
use kopt_dialects::{
    Access, Builder, Cloner, Flags, Function, Kind, Loop, Op, PassOptions, Result, Scalar, Space, Translate, Types,
    Value, Values,
};
use rustc_hash::FxHashSet;

use crate::simplify::sweep;

/// Each takes two registers.
const MOST_POINTERS: usize = 16;

/// How far back an address is followed.
const MOST_DEPTH: u32 = 10;

pub(crate) fn run(module: Op<'_>, _: &PassOptions<'_>) -> Result<()> {
    for function in Function::all_spmd(module) {
        function.0.walk().into_iter().rev().filter(|op| op.kind() == Kind::For).try_for_each(walk)?;
        sweep(function);
    }
    Ok(())
}

fn walk(op: Op<'_>) -> Result<()> {
    let (builder, counted) = (Builder::before(op), Loop::of(op).expect("it is a for loop"));
    let mut slopes = Slopes { op, builder, counted: &counted, sources: FxHashSet::default() };
    let mut walkers = IndexMap::new();
    let accesses = counted.body.ops().into_iter().filter_map(Access::of);
    for access in accesses.filter(|access| matches!(access.space(), Space::Global | Space::Constant | Space::Generic)) {
        let is_offset = |sum: &Op<'_>| sum.operand(1).constant().is_some();
        let base = access.address.def_of(Kind::PtrAdd).filter(is_offset).map_or(access.address, |sum| sum.operand(0));
        if !walkers.contains_key(&base) {
            walkers.extend(slopes.of(base, Flags::empty(), MOST_DEPTH).flatten().map(|step| (base, step)));
        }
    }
    if !(1..=MOST_POINTERS).contains(&walkers.len()) {
        return Ok(());
    }

    let mut first = Cloner::default();
    first.0.set(counted.index, counted.lower);
    let sources: Vec<_> = counted.body.ops().into_iter().filter(|op| slopes.sources.contains(op)).collect();
    first.translate_all(builder, &sources)?;
    let operands: Values<'_> = op.operands().into_iter().chain(walkers.keys().map(|&base| first.0.get(base))).collect();
    let types: Types<'_> = operands[3..].iter().map(|value| value.type_()).collect();
    let new = builder.op(Kind::For, &operands).attrs(op.attrs()).result_types(&types).regions(1).build();
    new.take_regions(op);
    let end = counted.body.terminator();
    for (base, step) in walkers {
        let pointer = counted.body.add_argument(base.type_(), builder.location());
        base.replace_with(pointer);
        let next = Builder::before(end).apply(Kind::PtrAdd, &[pointer, step]);
        end.set_operands(&[&end.operands()[..], &[next]].concat());
    }
    op.replace_with(&new.results()[..counted.initial.len()]);
    Ok(())
}

struct Slopes<'a, 's> {
    op: Op<'a>,
    builder: Builder<'a>,
    counted: &'s Loop<'a>,
    /// The arithmetic in the loop that the slopes have come through.
    sources: FxHashSet<Op<'a>>,
}

impl<'a> Slopes<'a, '_> {
    /// What each round adds to `value`, as an `i64` made before the loop, or nothing within if it adds nothing.
    /// A narrower value is taken as extended, in the way whose overflow flag is `exact`.
    fn of(&mut self, value: Value<'a>, exact: Flags, depth: u32) -> Option<Option<Value<'a>>> {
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
        let mut operand = |index, exact| self.of(op.operand(index), exact, depth - 1);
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
