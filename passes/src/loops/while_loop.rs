//! A view of an `scf.while` that tests first, and then runs its body.
//!
//! Structuring leaves `for (i = a; i < n; i += s) body` as a `while` whose first region tests `i < n`, runs the body
//! under an `scf.if` on that test, and continues if it held.

use kopt_dialects::{Block, Builder, Cloner, Kind, Op, Result, Scalar, Translate, Value, Values, ops};

pub(crate) struct WhileLoop<'a> {
    pub op: Op<'a>,
    pub before: Block<'a>,
    pub after: Block<'a>,
    /// The comparison of the counter with its bound.
    pub test: Value<'a>,
    /// The outcome of the test on which the loop continues.
    pub continues_if: bool,
}

impl<'a> WhileLoop<'a> {
    pub fn of(op: Op<'a>) -> Option<Self> {
        let (Kind::While, &[before, after]) = (op.kind(), &op.blocks()[..]) else { return None };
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

    pub fn is_guard(&self, op: Op<'a>) -> bool {
        ops::If::of(op).is_some_and(|branch| branch.condition() == self.test)
    }

    /// The arm of a guard that runs when the loop continues, or when it exits.
    pub fn arm(&self, guard: Op<'a>, continues: bool) -> Option<Block<'a>> {
        guard.entry(usize::from(continues != self.continues_if))
    }

    /// What `value` is in an iteration that continues, looking through guards and the second region's arguments.
    pub fn resolve(&self, value: Value<'a>) -> Value<'a> {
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

    /// Copies an iteration that continues, and returns the next one's arguments.
    pub fn whole_iteration(&self, builder: Builder<'a>, arguments: &[Value<'a>]) -> Result<Values<'a>> {
        let mut cloner = Cloner::default();
        let passed = self.iteration(builder, &mut cloner, arguments, true)?;
        cloner.0.set_each(&self.after.arguments(), &passed);
        cloner.inline(builder, self.after)
    }

    /// Copies the first region for a known outcome of the test, and returns what it passes on.
    pub fn iteration(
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
