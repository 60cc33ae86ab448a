//! How each value differs between the instances that one thread runs.
//!
//! The function computes a thread's first instance. A value has the *delta* `d` if instance `j` gets `j * d` more,
//! modulo its type. With delta 0 it is computed once. `4t + j < n` has delta 0 if 4 divides `n`, though its left side
//! has delta 1. Unlike a stride, a delta is exact, since code is built on it.

use kopt_dialects::{Block, Kind, Loop, Op, Predicate, Scalar, Value};

use super::lanes::exchange::Exchange;
use crate::analysis::{
    dataflow::{Dataflow, Solution},
    flow::{self, EdgeKind},
    fold::fold,
    operator::{Operator, is_tracked},
    ranges::Ranges,
};

/// How far back a value's low bits are followed.
const MAX_DEPTH: u32 = 6;

/// One bit for each of a thread's instances.
pub(in crate::plan::steps) type Instances = u32;

/// A value's delta, or `None` if it is not linear in the instance's number.
type Delta = Option<i64>;

pub(in crate::plan::steps) struct Deltas<'a, 'r> {
    ranges: &'r Ranges<'a>,
    pub count: u32,
    /// Whether the instances are neighbouring lanes of one gang, which its cross-lane operations connect.
    are_lanes: bool,
    /// A value with no entry has delta 0.
    solution: Solution<'a, Delta>,
}

impl<'a> Dataflow<'a> for Deltas<'a, '_> {
    type Fact = Delta;

    fn solution(&mut self) -> &mut Solution<'a, Delta> {
        &mut self.solution
    }

    fn join(one: Delta, other: Delta) -> Delta {
        one.filter(|_| one == other)
    }

    fn top(_: Value<'a>) -> Delta {
        None
    }

    fn fit(value: Value<'a>, delta: Delta) -> Option<Delta> {
        let ty = value.ty();
        let can_move = ty.length.is_none() && (8..=64).contains(&ty.scalar.bits()) && !ty.scalar.is_float();
        Some(delta.map(|delta| ty.scalar.signed(delta as u64)).filter(|&delta| delta == 0 || can_move))
    }

    fn transfer(&self, op: Op<'a>) -> Option<Delta> {
        (op.kind() != Kind::Constant).then(|| self.after(op))
    }

    fn induction_variable(&self, counted: &Loop<'a>) -> Delta {
        self.of(counted.lower).filter(|_| self.is_same(counted.step))
    }

    /// Poison may be taken to have any delta.
    fn incoming(&self, source: Value<'a>, _: EdgeKind) -> Option<Delta> {
        source.def_of(Kind::Poison).is_none().then(|| self.of(source))
    }

    fn control_dependence(&self, op: Op<'a>) -> Option<Delta> {
        (!self.go_together(op)).then_some(None)
    }
}

/// The first instance's value is `residue` modulo 2 to the power `zeros`.
#[derive(Clone, Copy)]
struct LowBits {
    zeros: u32,
    residue: u64,
}

impl<'a, 'r> Deltas<'a, 'r> {
    /// `instance` is the instance's number among the thread's `count`.
    pub fn new(body: Block<'a>, instance: Value<'a>, count: u32, ranges: &'r Ranges<'a>) -> Self {
        Self::unsolved(instance, count, ranges).solve(body)
    }

    /// The same for instances that are neighbouring lanes.
    pub fn of_lanes(body: Block<'a>, instance: Value<'a>, count: u32, ranges: &'r Ranges<'a>) -> Self {
        Self { are_lanes: true, ..Self::unsolved(instance, count, ranges) }.solve(body)
    }

    fn unsolved(instance: Value<'a>, count: u32, ranges: &'r Ranges<'a>) -> Self {
        Self { ranges, count, are_lanes: false, solution: [(instance, Some(1))].into_iter().collect() }
    }

    /// The view of an operation that connects the instances.
    pub fn exchange(&self, op: Op<'a>) -> Option<Exchange<'a>> {
        self.are_lanes.then(|| Exchange::of(op))?
    }

    pub fn of(&self, value: Value<'a>) -> Delta {
        self.solution.get(&value).copied().unwrap_or(Some(0))
    }

    pub fn is_same(&self, value: Value<'a>) -> bool {
        self.of(value) == Some(0)
    }

    /// Whether a branch or loop is uniform across a thread's instances.
    pub fn go_together(&self, op: Op<'a>) -> bool {
        match Loop::of(op) {
            Some(Loop { index, upper, step, unsigned, .. }) => {
                let predicate = if unsigned { Predicate::Ult } else { Predicate::Slt };
                self.is_same(step) && self.agree(predicate, index, upper)
            }
            None => flow::control_operands(op).into_iter().all(|operand| self.is_same(operand)),
        }
    }

    /// The instances that pass a comparison in the thread that straddles the bound, if that set is known.
    pub fn edge(&self, predicate: Predicate, left: Value<'a>, right: Value<'a>) -> Option<Instances> {
        let ty = Some(left.ty()).filter(|ty| ty.length.is_none() && is_tracked(ty.scalar))?.scalar;
        let zeros = self.low_bits(left, MAX_DEPTH).zeros.min(self.low_bits(right, MAX_DEPTH).zeros).min(ty.bits() - 1);
        let (lefts, rights) = (self.within(left, zeros)?, self.within(right, zeros)?);
        let compare =
            Operator { kind: Kind::CmpI, ty: Scalar::BOOL, flags: Default::default(), detail: predicate as u8 };
        let outcomes = lefts.zip(rights).map(|(left, right)| fold(compare, &[(ty, left), (ty, right)]));
        outcomes.enumerate().map(|(instance, holds)| Some((holds? as Instances) << instance)).sum()
    }

    fn agree(&self, predicate: Predicate, left: Value<'a>, right: Value<'a>) -> bool {
        self.is_same(left) && self.is_same(right)
            || self.edge(predicate, left, right).is_some_and(|edge| edge == 0 || edge.count_ones() == self.count)
    }

    /// Each instance's low `zeros` bits, if those are known and are the only ones that differ.
    fn within(&self, value: Value<'a>, zeros: u32) -> Option<impl Iterator<Item = u64> + use<>> {
        let (low, delta) = (self.low_bits(value, MAX_DEPTH), self.of(value)?);
        let first = (zeros <= low.zeros && zeros < 63).then(|| (low.residue % (1 << zeros)) as i64)?;
        let last = delta.checked_mul((self.count - 1).into())?.checked_add(first)?;
        (0..1 << zeros)
            .contains(&last)
            .then_some((0..i64::from(self.count)).map(move |instance| (first + instance * delta) as u64))
    }

    /// The fewest low bits that hold all the difference between the instances.
    fn span(&self, value: Value<'a>) -> Option<u32> {
        let most = self.low_bits(value, MAX_DEPTH).zeros.min(value.scalar().bits() - 1).min(16);
        (0..=most).find(|&zeros| self.within(value, zeros).is_some())
    }

    fn low_bits(&self, value: Value<'a>, depth: u32) -> LowBits {
        const ALL: u32 = 62;
        if let Some(residue) = value.constant() {
            return LowBits { zeros: value.scalar().bits().min(ALL), residue };
        }
        let derived = value.def().filter(|_| depth > 0).and_then(|op| {
            let operand = |index| self.low_bits(op.operand(index), depth - 1);
            let (x, y) = match op.kind() {
                Kind::ExtSI | Kind::ExtUI | Kind::TruncI => return Some(operand(0)),
                Kind::AddI | Kind::SubI | Kind::MulI => (operand(0), operand(1)),
                _ => return None,
            };
            let residue = match op.kind() {
                Kind::AddI => x.residue.wrapping_add(y.residue),
                Kind::SubI => x.residue.wrapping_sub(y.residue),
                _ => x.residue.wrapping_mul(y.residue),
            };
            Some(LowBits { zeros: x.zeros.min(y.zeros), residue })
        });
        let aligned = LowBits { zeros: self.ranges.of(value).zeros, residue: 0 };
        let best = derived.filter(|derived| derived.zeros > aligned.zeros).unwrap_or(aligned);
        LowBits { zeros: best.zeros.min(value.scalar().bits()).min(ALL), ..best }
    }

    /// Whether one instance can do `op`, which has no regions, for all.
    pub fn is_shared(&self, op: Op<'a>) -> bool {
        !matches!(op.kind(), Kind::Alloca | Kind::Atomic | Kind::AtomicCas)
            && op.operands().into_iter().all(|operand| self.is_same(operand))
    }

    fn after(&self, op: Op<'a>) -> Delta {
        use Kind::*;
        if self.are_lanes && op.kind().is_convergent() {
            return self.exchange(op)?.is_same(self).then_some(0);
        }
        if self.is_shared(op) {
            return Some(0);
        }
        let operator = Operator::of(op).filter(|operator| !operator.ty.is_float())?;
        let number = |value: Value<'a>| value.signed_constant().filter(|_| self.is_same(value));
        match (operator.kind, &op.operands()[..]) {
            (AddI | PtrAdd, &[x, y]) => Some(self.of(x)?.wrapping_add(self.of(y)?)),
            (SubI, &[x, y]) => Some(self.of(x)?.wrapping_sub(self.of(y)?)),
            (MulI, &[x, y]) => {
                [(x, y), (y, x)].into_iter().find_map(|(x, y)| Some(self.of(x)?.wrapping_mul(number(y)?)))
            }
            (ShLI, &[x, y]) => self.of(x)?.checked_shl(number(y)?.try_into().ok()?),
            (TruncI, &[x]) => self.of(x),
            (ExtSI | ExtUI, &[x]) => self.span(x).and(self.of(x)),
            (ShRSI | ShRUI, &[x, y]) => (i64::from(self.span(x)?) <= number(y)?).then_some(0),
            (AndI, &[x, y]) => {
                let low = (1 << self.span(x)?) - 1;
                match number(y)? & low {
                    0 => Some(0),
                    kept => self.of(x).filter(|_| kept == low),
                }
            }
            (DivSI | DivUI | RemSI | RemUI, &[x, y]) => {
                let is_natural = matches!(operator.kind, DivUI | RemUI) || self.ranges.of(x).min >= 0;
                let divides = is_natural && self.is_same(y) && self.span(x)? <= self.ranges.of(y).zeros;
                if matches!(operator.kind, DivSI | DivUI) { Some(0) } else { self.of(x) }.filter(|_| divides)
            }
            (CmpI, &[x, y]) => self.agree(operator.predicate(), x, y).then_some(0),
            (Select, &[condition, yes, no]) => {
                self.of(yes).filter(|&delta| self.is_same(condition) && self.of(no) == Some(delta))
            }
            _ => None,
        }
    }
}
