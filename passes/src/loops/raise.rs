//! `spmd-raise-loops`: finds the counted loops among `scf.while`s.

use kopt_dialects::{
    Builder, Cloner, Flags, Function, Kind, PassContext, Predicate, Result, Types, Value, Values, names, ops,
};

use super::while_loop::WhileLoop;

pub(crate) fn run<'a>(function: Function<'a>, _: &PassContext<'a>) -> Result<()> {
    // Inner loops first: raising a loop copies what it holds.
    for op in function.0.walk().into_iter().rev().filter(|op| op.kind() == Kind::While) {
        if let Some(counted) = WhileLoop::of(op) {
            counted.raise()?;
        }
    }
    Ok(())
}

struct Counter<'a> {
    argument: Value<'a>,
    bound: Value<'a>,
    predicate: Predicate,
    /// It is -1 for a countdown between constants.
    step: i64,
}

impl<'a> WhileLoop<'a> {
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
        let inside = builder.within(body);
        let mirrored = || inside.apply(Kind::SubI, &[inside.apply(Kind::AddI, &[lower, upper]), index]);
        carried[counter.argument.position()] = if direction < 0 { mirrored() } else { index };
        let next = self.whole_iteration(inside, &carried)?;
        inside.op(Kind::Yield, &next).build();

        let results = self.iteration(builder, &mut Cloner::default(), &new.results(), false)?;
        self.op.replace_with(&results);
        Ok(())
    }
}
