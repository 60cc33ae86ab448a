//! `spmd-raise-loops`: finds the counted loops among `scf.while`s.
//!
//! Structuring leaves `for (i = a; i < n; i += s) body` as a `while` whose first region tests `i < n`, runs the body
//! under an `scf.if` on that test, and continues if it held.

use kopt_dialects::{
    Block, Builder, Cloner, Flags, Function, Kind, Op, PassContext, Predicate, Result, Scalar, Translate, Types, Value,
    Values, names, ops,
};

pub(crate) fn run<'a>(function: Function<'a>, _: &PassContext<'a>) -> Result<()> {
    // Inner loops first: raising a loop copies what it holds.
    for op in function.0.walk().into_iter().rev().filter(|op| op.kind() == Kind::While) {
        if let Some(counted) = Counted::of(op) {
            counted.raise()?;
        }
    }
    Ok(())
}

struct Counted<'a> {
    op: Op<'a>,
    before: Block<'a>,
    after: Block<'a>,
    /// The comparison of the counter with its bound.
    test: Value<'a>,
    /// The outcome of the test on which the loop continues.
    continues_if: bool,
}

struct Counter<'a> {
    argument: Value<'a>,
    bound: Value<'a>,
    predicate: Predicate,
    /// It is -1 for a countdown between constants.
    step: i64,
}

impl<'a> Counted<'a> {
    fn of(op: Op<'a>) -> Option<Self> {
        let [before, after] = op.blocks()[..] else { return None };
        let condition = ops::Condition(before.terminator()).condition();
        let negation = condition.def_of(Kind::XOrI).filter(|not| not.operand(1).constant() == Some(1));
        let test = negation.map_or(condition, |not| not.operand(0));
        let counted = Self { op, before, after, test, continues_if: negation.is_none() };

        // The exiting iteration is peeled to after the loop, so it must be pure arithmetic.
        let is_plain = |op: &Op<'a>| op.region_count() == 0 && op.is_pure();
        let exits_plainly = |op: &Op<'a>| {
            is_plain(op)
                || counted.is_guard(*op) && counted.arm(*op, false).is_none_or(|arm| arm.ops().iter().all(is_plain))
        };
        before.body().iter().all(exits_plainly).then_some(counted)
    }

    fn is_guard(&self, op: Op<'a>) -> bool {
        ops::If::of(op).is_some_and(|branch| branch.condition() == self.test)
    }

    /// The arm of a guard that runs when the loop continues, or when it exits.
    fn arm(&self, guard: Op<'a>, continues: bool) -> Option<Block<'a>> {
        guard.entry(usize::from(continues != self.continues_if))
    }

    /// What `value` is in an iteration that continues, looking through guards and the second region's arguments.
    fn resolve(&self, value: Value<'a>) -> Value<'a> {
        let source = match value.def() {
            Some(op) if self.is_guard(op) => self.arm(op, true).map(|arm| arm.terminator().operand(value.position())),
            Some(op) if op.kind() == Kind::Select && op.operand(0) == self.test => {
                Some(op.operand(2 - usize::from(self.continues_if)))
            }
            None if value.block() == Some(self.after) => Some(self.before.terminator().operand(1 + value.position())),
            _ => None,
        };
        source.map_or(value, |source| self.resolve(source))
    }

    fn counter(&self) -> Option<Counter<'a>> {
        use Predicate::*;
        let test = ops::CmpI::of(self.test.def()?)?;
        let mut predicate = if self.continues_if { test.predicate() } else { test.predicate().negated() };
        let (mut argument, mut bound) = (test.lhs(), test.rhs());
        if matches!(predicate, Sgt | Sge | Ugt | Uge) {
            (argument, bound, predicate) = (bound, argument, predicate.swapped());
        }
        let is_carried = |value: Value<'a>| value.def().is_none() && value.block() == Some(self.before);
        if is_carried(bound) {
            return self.countdown(Counter { argument: bound, bound: argument, predicate, step: -1 });
        }
        if !is_carried(argument) || self.op.defines_inside(bound) || !(8..=64).contains(&argument.scalar().bits()) {
            return None;
        }
        let increment = self.resolve(self.after.terminator().operand(argument.position())).def_of(Kind::AddI)?;
        let step = ops::AddI(increment).rhs().signed_constant().filter(|&step| step > 0)?;
        let cannot_wrap = increment.flags().contains(if predicate.is_unsigned() { Flags::NUW } else { Flags::NSW });
        let stops = match predicate {
            Slt | Ult => step == 1 || cannot_wrap,
            Sle | Ule => cannot_wrap,
            _ => false,
        };
        (stops && self.resolve(ops::AddI(increment).lhs()) == argument).then_some(Counter {
            argument,
            bound,
            predicate,
            step,
        })
    }

    /// `for (i = 16; i > 0; i--)`. Only the unroller gains by it, so both ends must be constant.
    fn countdown(&self, counter: Counter<'a>) -> Option<Counter<'a>> {
        let Counter { argument, bound, predicate, .. } = counter;
        let next = self.resolve(self.after.terminator().operand(argument.position())).def()?;
        let amount = next.operands().get(1)?.signed_constant()?;
        let steps_down = matches!((next.kind(), amount), (Kind::AddI, -1) | (Kind::SubI, 1));
        let (first, last) = (self.op.operand(argument.position()).signed_constant()?, bound.signed_constant()?);
        let stops = match predicate {
            Predicate::Slt | Predicate::Ult | Predicate::Sle => (0..=first).contains(&last),
            _ => false,
        };
        (steps_down && stops && self.resolve(next.operand(0)) == argument).then_some(counter)
    }

    fn raise(&self) -> Result<()> {
        let Some(counter) = self.counter() else { return Ok(()) };
        let (builder, initial) = (Builder::before(self.op), self.op.operands());
        let is_inclusive = matches!(counter.predicate, Predicate::Sle | Predicate::Ule);
        let (start, direction) = (initial[counter.argument.position()], counter.step.signum());
        let end =
            if is_inclusive { builder.with_constant(Kind::AddI, counter.bound, direction) } else { counter.bound };
        let [lower, upper] = if direction < 0 { [end, start] } else { [start, end] };
        let bounds = [lower, upper, builder.int(upper.ty(), counter.step.abs())];
        let types: Types<'a> = initial.iter().map(|value| value.type_()).collect();
        let new = (builder.op(Kind::For, &[&bounds[..], &initial].concat()).result_types(&types).regions(1))
            .marked(ops::For::UNSIGNED_CMP, counter.predicate.is_unsigned())
            .attrs(self.op.attr(names::UNROLL).map(|factor| (names::UNROLL, factor)))
            .build();

        // The counter stays carried too, for code after the loop that needs its last value.
        let body = new.add_block(0);
        let index = body.add_argument(upper.type_(), builder.location());
        let mut carried: Values<'a> = types.iter().map(|&ty| body.add_argument(ty, builder.location())).collect();
        let (inside, mut cloner) = (builder.within(body), Cloner::default());
        let mirrored = || inside.apply(Kind::SubI, &[inside.apply(Kind::AddI, &[lower, upper]), index]);
        carried[counter.argument.position()] = if direction < 0 { mirrored() } else { index };
        let passed = self.iteration(inside, &mut cloner, &carried, true)?;
        cloner.0.set_each(&self.after.arguments(), &passed);
        let next = cloner.inline(inside, self.after)?;
        inside.op(Kind::Yield, &next).build();

        let results = self.iteration(builder, &mut Cloner::default(), &new.results(), false)?;
        self.op.replace_with(&results);
        Ok(())
    }

    /// Copies the first region for a known outcome of the test, and returns what it passes on.
    fn iteration(
        &self,
        builder: Builder<'a>,
        cloner: &mut Cloner<'a>,
        arguments: &[Value<'a>],
        continues: bool,
    ) -> Result<Values<'a>> {
        cloner.0.set_each(&self.before.arguments(), arguments);
        for op in self.before.body() {
            if op.results()[..] == [self.test] {
                cloner.0.set(self.test, builder.int(Scalar::BOOL, (continues == self.continues_if).into()));
            } else if !self.is_guard(op) {
                cloner.translate_all(builder, &[op])?;
            } else if let Some(arm) = self.arm(op, continues) {
                let yielded = cloner.inline(builder, arm)?;
                cloner.0.set_each(&op.results(), &yielded);
            }
        }
        Ok(cloner.0.all(&self.before.terminator().operands()[1..]))
    }
}
