//! Loops with a stride that is not known, such as `for (i = id; i < n; i += blockDim.x * gridDim.x)`.
//!
//! The counter may wrap, so there is no trip count. But it needs only arithmetic, so a thread can run it ahead and see
//! whether a whole batch of iterations will happen.

use kopt_dialects::{Builder, Cloner, Kind, Op, Predicate, Result, Scalar, Translate, Types, Value, Values};

use super::while_loop::WhileLoop;
use crate::{analysis::conditions::Literal, ids::uncast};

/// On the loop over whole batches: the iterations in each. The loop that it was made from follows, and runs the rest.
const BATCH: &str = "kopt.batch";

/// How far back a counter's update is followed.
const MAX_DEPTH: u32 = 8;

pub(crate) struct Strided<'a> {
    view: WhileLoop<'a>,
    pub counter: Value<'a>,
    /// The counter's value in the next iteration.
    next: Value<'a>,
    pub bound: Value<'a>,
    pub step: Value<'a>,
}

impl<'a> Strided<'a> {
    pub fn of(op: Op<'a>) -> Option<Self> {
        let view = WhileLoop::of(op)?;
        let test = view.test.def_of(Kind::CmpI).filter(|it| !matches!(it.keyword(), Predicate::Eq | Predicate::Ne))?;
        let is_carried = |value: &Value<'a>| value.def().is_none() && value.block() == Some(view.before);
        let side = test.operands().into_iter().map(uncast).position(|operand| is_carried(&operand))?;
        let (counter, bound) = (uncast(test.operand(side)), test.operand(1 - side));
        let next = view.resolve(view.after.terminator().operand(counter.position()));
        let sum = uncast(next).def_of(Kind::AddI)?;
        let side = sum.operands().into_iter().position(|operand| view.resolve(uncast(operand)) == counter)?;
        let strided = Self { view, counter, next, bound, step: sum.operand(1 - side) };
        [strided.view.test, next]
            .into_iter()
            .all(|value| strided.follows_from_counter(value, MAX_DEPTH))
            .then_some(strided)
    }

    /// For a loop over whole batches: the iterations in each, and the loop that it was made from.
    pub fn of_batches(op: Op<'a>) -> Option<(u64, Self)> {
        let iterations = op.number(BATCH)?;
        let mut users = op.results().into_iter().flat_map(Value::uses).map(|(user, _)| user);
        Some((iterations, users.find_map(|user| Self::of(user).or_else(|| Some(Self::of_batches(user)?.1)))?))
    }

    /// The counter's first value.
    pub fn first(&self) -> Value<'a> {
        self.view.op.operand(self.counter.position())
    }

    /// The bound, if the loop runs while the counter is below it.
    pub fn limit(&self) -> Option<Value<'a>> {
        let (_, limit) = Literal { condition: self.view.test, holds: self.view.continues_if }.below()?;
        Some(limit).filter(|&limit| limit == self.bound)
    }

    /// Whether it runs what a loop over whole batches leaves.
    pub fn is_remainder(&self) -> bool {
        self.first().def().is_some_and(|op| op.attr(BATCH).is_some())
    }

    /// The operations of an iteration that are under no condition of their own.
    pub fn body(&self) -> Vec<Op<'a>> {
        let ops = self.view.before.body().into_iter().flat_map(|op| match self.view.is_guard(op) {
            true => self.view.arm(op, true).map(|arm| arm.body()).unwrap_or_default(),
            false => vec![op],
        });
        ops.chain(self.view.after.body()).collect()
    }

    fn follows_from_counter(&self, value: Value<'a>, depth: u32) -> bool {
        let value = self.view.resolve(value);
        let is_arithmetic = |op: Op<'a>| {
            let is_plain = depth > 0 && op.region_count() == 0 && op.is_pure() && op.kind() != Kind::Freeze;
            is_plain && op.operands().into_iter().all(|operand| self.follows_from_counter(operand, depth - 1))
        };
        value == self.counter || !self.view.op.defines_inside(value) || value.def().is_some_and(is_arithmetic)
    }

    /// Computes `value` again, for the counter that `cloner` maps.
    fn replay(&self, builder: Builder<'a>, value: Value<'a>, cloner: &mut Cloner<'a>) -> Result<Value<'a>> {
        let source = self.view.resolve(value);
        if let Some(op) = source.def().filter(|_| self.view.op.defines_inside(source) && cloner.0.get(source) == source)
        {
            for operand in op.operands() {
                let new = self.replay(builder, operand, cloner)?;
                cloner.0.set(operand, new);
            }
            cloner.translate(builder, op)?;
        }
        Ok(cloner.0.get(source))
    }

    /// Puts a loop over whole batches before this one, and returns it.
    pub fn batch(&self, iterations: u64) -> Result<Op<'a>> {
        let (old, builder) = (self.view.op, Builder::before(self.view.op));
        let types: Types<'a> = old.operands().iter().map(|value| value.type_()).collect();
        let new =
            builder.op(Kind::While, &old.operands()).number(BATCH, iterations).result_types(&types).regions(2).build();
        let [(tester, carried), (runner, passed)] = [0, 1].map(|region| {
            let block = new.add_block(region);
            let arguments: Values<'a> = types.iter().map(|&ty| block.add_argument(ty, builder.location())).collect();
            (builder.within(block), arguments)
        });

        let (mut counter, mut all) = (carried[self.counter.position()], tester.int(Scalar::BOOL, 1));
        for _ in 0..iterations {
            let mut cloner = Cloner::default();
            cloner.0.set(self.counter, counter);
            let test = self.replay(tester, self.view.test, &mut cloner)?;
            let continues = tester.with_constant(Kind::XOrI, test, (!self.view.continues_if).into());
            // Once a test has failed, the counter may overflow to poison.
            all = tester.select(all, continues, tester.int(Scalar::BOOL, 0));
            counter = self.replay(tester, self.next, &mut cloner)?;
        }
        tester.op(Kind::Condition, &[&[all], &carried[..]].concat()).build();

        let next = (0..iterations).try_fold(passed, |carried, _| self.view.whole_iteration(runner, &carried))?;
        runner.op(Kind::Yield, &next).build();
        old.set_operands(&new.results());
        Ok(new)
    }
}
