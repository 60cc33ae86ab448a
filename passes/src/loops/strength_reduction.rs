//! `spmd-walk-pointers`: strength reduction. A loop carries each address that is an
//! induction variable, in place of computing it from the index.

use indexmap::IndexMap;
use kopt_dialects::{Access, Builder, Function, Kind, Loop, Op, PassContext, Result, Space, Types, Values, ops};

use crate::analysis::induction::{Increment, Induction};

/// Each takes two registers.
const MAX_POINTERS: usize = 16;

pub(crate) fn run<'a>(function: Function<'a>, _: &PassContext<'a>) -> Result<()> {
    function.0.walk().into_iter().rev().filter(|op| op.kind() == Kind::For).try_for_each(reduce)?;
    function.eliminate_dead_code();
    Ok(())
}

fn reduce(op: Op<'_>) -> Result<()> {
    let (builder, counted) = (Builder::before(op), Loop::of(op).expect("it is a for loop"));
    let mut induction = Induction::new(op);
    let mut pointers = IndexMap::new();
    let accesses = counted.body.ops().into_iter().filter_map(Access::of);
    for access in accesses.filter(|access| matches!(access.space(), Space::Global | Space::Constant | Space::Generic)) {
        let sum = access.address.def().and_then(ops::PtrAdd::of).filter(|sum| sum.offset().constant().is_some());
        let base = sum.map_or(access.address, ops::PtrAdd::base);
        if !pointers.contains_key(&base)
            && let Some(Increment::By(step)) = induction.of(base)
        {
            pointers.insert(base, step);
        }
    }
    if !(1..=MAX_POINTERS).contains(&pointers.len()) {
        return Ok(());
    }

    let first = induction.at(counted.lower)?;
    let operands: Values<'_> =
        op.operands().into_iter().chain(pointers.keys().map(|&base| first.0.get(base))).collect();
    let types: Types<'_> = operands[3..].iter().map(|value| value.type_()).collect();
    let new = builder.op(Kind::For, &operands).attrs(op.attrs()).result_types(&types).regions(1).build();
    new.take_regions(op);
    let end = counted.body.terminator();
    for (base, step) in pointers {
        let pointer = counted.body.add_argument(base.type_(), builder.location());
        base.replace_with(pointer);
        // A dump leaves out a yield that has no operands, and its location with it.
        let next = Builder::before(end).at(builder.location()).apply(Kind::PtrAdd, &[pointer, step]);
        end.set_operands(&[&end.operands()[..], &[next]].concat());
    }
    op.replace_with(&new.results()[..counted.initial.len()]);
    Ok(())
}
