//! `spmd-share-reciprocals`: where `arcp` allows, divides once for all the quotients that have one divisor.

use indexmap::IndexMap;
use kopt_dialects::{Builder, Flags, Function, Kind, Op, PassContext, Result, Value, ops};

pub(crate) fn run<'a>(function: Function<'a>, _: &PassContext<'a>) -> Result<()> {
    let mut by_divisor = IndexMap::<_, Vec<_>>::new();
    for op in function.0.walk().into_iter().filter(|op| op.kind() == Kind::DivF && op.flags().contains(Flags::ARCP)) {
        by_divisor.entry((ops::DivF(op).rhs(), op.flags())).or_default().push(op);
    }
    by_divisor.into_values().for_each(|divisions| share(&divisions));
    Ok(())
}

/// `divisions` are in program order.
fn share<'a>(divisions: &[Op<'a>]) {
    // The divisor may itself be a quotient that has been replaced.
    let (divisor, flags) = (ops::DivF(divisions[0]).rhs(), divisions[0].flags());
    let around =
        |op: Op<'a>, divisor: Value<'a>| op.ancestors().take_while(move |ancestor| !ancestor.defines_inside(divisor));
    let repeats = around(divisions[0], divisor).any(|ancestor| matches!(ancestor.kind(), Kind::For | Kind::While));
    if divisions.len() == 1 && !repeats && divisor.constant().is_none() {
        return;
    }
    let builder = Builder::before(around(divisions[0], divisor).last().expect("the division uses the divisor"));
    let reciprocal = builder.flagged(Kind::DivF, &[builder.float(divisor.ty(), 1.0), divisor], flags);
    for &op in divisions {
        op.replace_with(&[Builder::before(op).flagged(Kind::MulF, &[ops::DivF(op).lhs(), reciprocal], flags)]);
    }
}
