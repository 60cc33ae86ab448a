//! Range analysis and known bits: the [`Range`] of every integer and pointer in a function.
//!
//! In `for (i = 0; i < 64; i += 4)`, `i` is in 0..=63 and has two trailing zeros. A loop-carried value keeps only its
//! trailing zeros, which is the widening that makes the solver terminate.

use kopt_dialects::{Analysis, Function, Kind, Loop, Op, PassContext, Scalar, Value, names, ops};
use rustc_hash::FxHashMap;
use smallvec::SmallVec;

use super::{
    dataflow::{Dataflow, Solution},
    flow::EdgeKind,
    operator::{Operator, is_tracked},
    range::Range,
};

pub(crate) struct Ranges<'a> {
    solution: Solution<'a, Range>,
    pub block_size: Option<[i64; 3]>,
}

impl Analysis for Ranges<'static> {
    type Of<'a> = Ranges<'a>;

    fn compute<'a>(function: Function<'a>, cx: &PassContext<'a>) -> Ranges<'a> {
        Ranges::supposing(function, cx, &[])
    }
}

impl<'a> Ranges<'a> {
    /// The ranges under the hypothesis that some parameters have these trailing zeros.
    pub fn supposing(function: Function<'a>, cx: &PassContext<'a>, hypotheses: &[(Value<'a>, u32)]) -> Self {
        let mut solution = FxHashMap::default();
        for (parameter, attributes) in function.parameters() {
            let stated = attributes.iter().filter(|(name, _)| [names::ALIGN, names::MULTIPLE_OF].contains(name));
            let stated = stated.filter_map(|(_, number)| number.bits()).map(u64::trailing_zeros);
            let supposed = hypotheses.iter().filter(|(value, _)| *value == parameter).map(|&(_, zeros)| zeros);
            let range = aligned(parameter, stated.chain(supposed).max().unwrap_or(0));
            solution.extend(RangeFlow::fit(parameter, range).map(|range| (parameter, range)));
        }
        RangeFlow { ranges: Self { solution, block_size: function.block_size() }, cx }.solve(function.body()).ranges
    }

    pub fn of(&self, value: Value<'a>) -> Range {
        self.solution.get(&value).copied().unwrap_or_else(|| {
            // A pass may have created the constant after the analysis ran.
            let ty = value.scalar();
            let constant = value.constant().filter(|_| ty.is_int() && is_tracked(ty));
            constant.map_or(Range::unknown(ty), |bits| Range::exactly(ty, bits))
        })
    }

    pub fn of_operands(&self, op: Op<'a>) -> SmallVec<[(Scalar, Range); 3]> {
        op.operands().into_iter().map(|operand| (operand.scalar(), self.of(operand))).collect()
    }
}

fn aligned(value: Value<'_>, zeros: u32) -> Range {
    Range::unknown(value.scalar()).with_zeros(zeros)
}

struct RangeFlow<'a, 'c> {
    ranges: Ranges<'a>,
    cx: &'c PassContext<'a>,
}

impl<'a> Dataflow<'a> for RangeFlow<'a, '_> {
    type Fact = Range;

    fn solution(&mut self) -> &mut Solution<'a, Range> {
        &mut self.ranges.solution
    }

    fn join(one: Range, other: Range) -> Range {
        one.union(other)
    }

    fn top(value: Value<'a>) -> Range {
        aligned(value, 0)
    }

    fn fit(value: Value<'a>, range: Range) -> Option<Range> {
        let ty = value.ty();
        (ty.length.is_none() && is_tracked(ty.scalar) && !ty.scalar.is_float()).then_some(range)
    }

    fn transfer(&self, op: Op<'a>) -> Option<Range> {
        let (ranges, result) = (&self.ranges, op.result());
        if let Some(operator) = Operator::of(op) {
            return Some(Range::after(operator, &ranges.of_operands(op), ranges.block_size));
        }
        let multiple_of = |number: u64| aligned(result, number.trailing_zeros());
        Some(match op.kind() {
            Kind::Constant => Range::exactly(result.scalar(), result.constant()?),
            Kind::Poison => multiple_of(0),
            Kind::Assume => {
                let assume = ops::Assume(op);
                ranges.of(assume.value()).with_zeros(assume.multiple_of().trailing_zeros())
            }
            Kind::Alloca => multiple_of(ops::Alloca(op).align()),
            Kind::AddressOf => multiple_of(self.cx.object(ops::AddressOf(op).object())?.align()),
            _ => return None,
        })
    }

    fn induction_variable(&self, counted: &Loop<'a>) -> Range {
        let [lower, upper, step] = [counted.lower, counted.upper, counted.step].map(|bound| self.ranges.of(bound));
        let index = aligned(counted.index, lower.zeros.min(step.zeros));
        let is_ordered = lower.min < upper.max && (!counted.unsigned || lower.min >= 0 && upper.min >= 0);
        if is_ordered { Range { min: lower.min, max: upper.max - 1, ..index } } else { index }
    }

    fn incoming(&self, source: Value<'a>, edge: EdgeKind) -> Option<Range> {
        let range = self.ranges.of(source);
        match edge {
            EdgeKind::Forward => source.def_of(Kind::Poison).is_none().then_some(range),
            EdgeKind::Entry | EdgeKind::Back => Some(aligned(source, range.zeros)),
        }
    }
}
