//! `spmd-simplify`: instruction simplification and value numbering (common-subexpression elimination), with the
//! conditions that dominate each operation.
//!
//! The e-graph sees one block and no conditions. This sees the branches and loops around an operation, so under
//! `if (x < w)` it knows that `min(x, w - 1)` is `x`. It also folds constants and applies the e-graph's identities, in
//! one pass, which makes it cheap enough to run on every entry that a plan tries.

use kopt_dialects::{
    Block, Builder, Flags, Function, Kind, Loop, Op, PassContext, Predicate, Result, Scalar, Value, Values, ops,
};
use rustc_hash::FxHashMap;

use crate::{
    analysis::{
        bounds::Bounds,
        conditions::Literal,
        operator::{Operator, is_tracked},
        ranges::Ranges,
    },
    saturate::identities,
};

pub(crate) fn run<'a>(function: Function<'a>, cx: &PassContext<'a>) -> Result<()> {
    simplify(function, cx);
    Ok(())
}

pub(crate) fn simplify<'a>(function: Function<'a>, cx: &PassContext<'a>) {
    let ranges = cx.analysis::<Ranges>(function);
    let bounds = Bounds::new(cx.arena(), ranges.clone());
    Simplifier { ranges: &ranges, bounds, values: FxHashMap::default(), scope: Vec::new() }.block(function.body(), []);
}

type Comparison<'a> = (Predicate, Value<'a>, Value<'a>);

#[derive(Clone, PartialEq, Eq, Hash)]
enum Key<'a> {
    Constant(Scalar, u64),
    Apply(Operator, Values<'a>),
}

struct Simplifier<'a, 'r> {
    ranges: &'r Ranges<'a>,
    bounds: Bounds<'a>,
    /// The computations that dominate this point, as a scoped hash table: `scope` is its undo stack.
    values: FxHashMap<Key<'a>, Value<'a>>,
    scope: Vec<Key<'a>>,
}

impl<'a> Simplifier<'a, '_> {
    fn block(&mut self, block: Block<'a>, given: impl IntoIterator<Item = Comparison<'a>>) {
        let (bounds, values) = (self.bounds.mark(), self.scope.len());
        given.into_iter().for_each(|(predicate, left, right)| self.bounds.assume(predicate, left, right));
        block.ops().into_iter().for_each(|op| self.op(op));
        self.bounds.forget_since(bounds);
        self.scope.drain(values..).for_each(|key| _ = self.values.remove(&key));
        block.erase_dead_ops();
    }

    fn op(&mut self, op: Op<'a>) {
        match op.kind() {
            Kind::Constant => {
                let value = op.result();
                if let Some(bits) = value.constant().filter(|_| is_tracked(value.scalar())) {
                    self.merge(op, Key::Constant(value.scalar(), bits));
                }
            }
            Kind::If => self.branch(op),
            Kind::For => {
                let Loop { lower, upper, index, unsigned, body, .. } = Loop::of(op).expect("it is a for loop");
                let within = [(Predicate::Sle, lower, index), (Predicate::Slt, index, upper)];
                self.block(body, within.into_iter().filter(|_| !unsigned));
            }
            _ => match Operator::of(op) {
                Some(operator) => self.apply(op, operator),
                None => op.blocks().into_iter().for_each(|block| self.block(block, [])),
            },
        }
    }

    fn branch(&mut self, op: Op<'a>) {
        let condition = ops::If(op).condition();
        let Some(outcome) = condition.constant() else {
            for (arm, holds) in op.blocks().into_iter().zip([true, false]) {
                self.block(arm, Literal { condition, holds }.conjuncts().into_iter().filter_map(Literal::comparison));
            }
            return;
        };
        let arm = op.entry(usize::from(outcome == 0));
        let ops = arm.map(Block::body).unwrap_or_default();
        ops.iter().for_each(|inner| inner.move_before(op));
        op.replace_with(&arm.map(|arm| arm.terminator().operands()).unwrap_or_default());
        ops.into_iter().for_each(|inner| self.op(inner));
    }

    fn apply(&mut self, op: Op<'a>, mut operator: Operator) {
        if operator.ty.is_int() {
            operator.flags = self.gather_constants(op).unwrap_or(operator.flags);
            if let Some(simpler) = self.simpler(op, operator) {
                return op.replace_with(&[simpler]);
            }
        }
        if self.merge(op, Key::Apply(operator, op.operands())) && operator.ty.is_int() {
            self.bounds.forms.visit(op, operator);
        }
    }

    /// Replaces `op` by an equal one that dominates it. Returns whether it stays.
    fn merge(&mut self, op: Op<'a>, key: Key<'a>) -> bool {
        if let Some(&earlier) = self.values.get(&key) {
            op.replace_with(&[earlier]);
            return false;
        }
        self.remember(key, op.result());
        true
    }

    fn remember(&mut self, key: Key<'a>, value: Value<'a>) -> Value<'a> {
        self.scope.push(key.clone());
        self.values.insert(key, value);
        value
    }

    fn constant(&mut self, before: Op<'a>, ty: Scalar, number: i64) -> Value<'a> {
        let key = Key::Constant(ty, ty.truncate(number as u64));
        let earlier = self.values.get(&key).copied();
        earlier.unwrap_or_else(|| self.remember(key, Builder::before(before).int(ty, number)))
    }

    /// Turns `(x + a) ± b` into `x ± c` in place, and returns its new flags.
    fn gather_constants(&mut self, op: Op<'a>) -> Option<Flags> {
        let sign = match op.kind() {
            Kind::AddI => 1,
            Kind::SubI => -1,
            _ => return None,
        };
        let (inner, ty) = (op.operand(0).def_of(Kind::AddI)?, op.result().scalar());
        let total =
            i128::from(op.operand(1).signed_constant()?) + sign * i128::from(inner.operand(1).signed_constant()?);
        let fits = i128::from(ty.signed(total as u64)) == total;
        let flags = if fits { op.flags() & inner.flags() & Flags::NSW } else { Flags::empty() };
        // The result's known range may rely on either `nsw`, so the flag cannot be dropped.
        if (op.flags() | inner.flags()).contains(Flags::NSW) && flags.is_empty() {
            return None;
        }
        op.set_operands(&[inner.operand(0), self.constant(op, ty, total as i64)]);
        op.set_flags(flags);
        Some(flags)
    }

    /// An existing value or a constant that may replace the result of `op`.
    fn simpler(&mut self, op: Op<'a>, operator: Operator) -> Option<Value<'a>> {
        use {Kind::*, Predicate::*};
        if let Some(number) = self.ranges.of(op.result()).constant().filter(|_| op.is_pure()) {
            return Some(self.constant(op, operator.ty, number));
        }
        if let Some(operand) = identities::simplify(op, operator) {
            return Some(operand);
        }
        match (operator.kind, &op.operands()[..]) {
            (MinSI | MaxSI | MinUI | MaxUI, &[x, y]) => {
                let order = [(MinSI, Sle), (MaxSI, Sge), (MinUI, Ule), (MaxUI, Uge)];
                let (_, predicate) = order.into_iter().find(|&(kind, _)| kind == operator.kind)?;
                [(x, y), (y, x)]
                    .into_iter()
                    .find(|&(kept, other)| self.proves(predicate, kept, other))
                    .map(|pair| pair.0)
            }
            (CmpI, &[x, y]) => {
                let outcomes = [(operator.predicate(), 1), (operator.predicate().negated(), 0)];
                let (_, outcome) = outcomes.into_iter().find(|&(predicate, _)| self.proves(predicate, x, y))?;
                Some(self.constant(op, Scalar::BOOL, outcome))
            }
            (AndI, &[x, y]) if operator.ty == Scalar::BOOL => {
                [(x, y), (y, x)].into_iter().find(|&(kept, other)| self.implies(kept, other)).map(|pair| pair.0)
            }
            _ => None,
        }
    }

    fn proves(&mut self, predicate: Predicate, left: Value<'a>, right: Value<'a>) -> bool {
        // `max(a, b) < c` holds if `a < c` and `b < c`, and likewise for `min`.
        let either = match predicate {
            Predicate::Sle | Predicate::Slt => left.def_of(Kind::MaxSI),
            Predicate::Sge | Predicate::Sgt => left.def_of(Kind::MinSI),
            _ => None,
        };
        self.bounds.proves(predicate, left, right)
            || either.is_some_and(|op| op.operands().into_iter().all(|side| self.bounds.proves(predicate, side, right)))
    }

    fn implies(&mut self, given: Value<'a>, other: Value<'a>) -> bool {
        let [given_test, other_test] = [given, other].map(|condition| Literal { condition, holds: true }.comparison());
        given_test.zip(other_test).is_some_and(|(given, other)| {
            let mark = self.bounds.mark();
            self.bounds.assume(given.0, given.1, given.2);
            let follows = self.bounds.proves(other.0, other.1, other.2);
            self.bounds.forget_since(mark);
            follows
        })
    }
}
