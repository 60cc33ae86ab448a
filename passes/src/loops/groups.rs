//! Partial loop unrolling. A new loop runs whole groups of iterations, and the old one becomes the remainder loop.

use kopt_dialects::{Builder, Cloner, Flags, Kind, Loop, Op, Result, Translate, Types, Values, names, ops};

/// Whether `op` is an innermost `scf.for` that may be grouped, and has no wish of its own.
pub(super) fn can_group(op: Op<'_>) -> bool {
    op.kind() == Kind::For && can_unroll(op)
}

/// The same of any loop.
pub(super) fn can_unroll(op: Op<'_>) -> bool {
    // With a convergent operation, lanes with different trip counts would no longer execute it together.
    let is_in_the_way =
        |inner: &Op<'_>| matches!(inner.kind(), Kind::For | Kind::While) || inner.kind().is_convergent();
    op.attr(names::UNROLL).is_none() && !op.walk().iter().any(is_in_the_way)
}

pub(super) struct Grouping<'a> {
    pub op: Op<'a>,
    /// It and `iterations` are powers of two.
    pub step: u64,
    pub iterations: u64,
    /// Whether the trip count is known to be a multiple of `iterations`.
    pub is_exact: bool,
}

impl<'a> Grouping<'a> {
    /// Leaves the old loop only the iterations that `new` does not run.
    pub fn finish(&self, new: Op<'a>) {
        let old = ops::For(self.op);
        if self.is_exact {
            return self.op.replace_with(&new.results());
        }
        let bounds = [ops::For(new).upper_bound(), old.upper_bound(), old.step()];
        self.op.set_operands(&[&bounds, &new.results()[..]].concat());
        self.op.set_attr(names::UNROLL, Builder::before(self.op).number_attr(1));
    }

    /// Builds the loop over whole groups before the old one, whose operands stay as they are.
    pub fn build(&self) -> Result<Op<'a>> {
        let (builder, old) = (Builder::before(self.op), Loop::of(self.op).expect("it is a for loop"));
        let span = (self.iterations * self.step) as i64;
        let upper = if self.is_exact {
            old.upper
        } else {
            let end = builder.apply(if old.unsigned { Kind::MaxUI } else { Kind::MaxSI }, &[old.upper, old.lower]);
            // The last iteration may start less than a step before the end.
            let length = builder.apply(Kind::SubI, &[end, old.lower]);
            let length =
                if self.step > 1 { builder.with_constant(Kind::AddI, length, self.step as i64 - 1) } else { length };
            let whole = builder.with_constant(Kind::AndI, length, -span);
            builder.apply(Kind::AddI, &[old.lower, whole])
        };
        let bounds = [old.lower, upper, builder.int(upper.ty(), span)];
        let types: Types<'a> = old.initial.iter().map(|value| value.type_()).collect();
        let new = builder.op(Kind::For, &[&bounds[..], &old.initial].concat()).attrs(self.op.attrs());
        let new = new.result_types(&types).regions(1).build();

        let body = new.add_block(0);
        let first = body.add_argument(upper.type_(), builder.location());
        let mut carried: Values<'a> = types.iter().map(|&ty| body.add_argument(ty, builder.location())).collect();
        let (inside, mut cloner) = (builder.within(body), Cloner::default());
        let cannot_wrap = if old.unsigned { Flags::NUW } else { Flags::NSW };
        for iteration in 0..self.iterations {
            let later =
                || inside.flagged(Kind::AddI, &[first, inside.bits(first.ty(), iteration * self.step)], cannot_wrap);
            cloner.0.set(old.index, if iteration == 0 { first } else { later() });
            cloner.0.set_each(&old.carried, &carried);
            carried = cloner.inline(inside, old.body)?;
        }
        inside.op(Kind::Yield, &carried).build();
        Ok(new)
    }
}
