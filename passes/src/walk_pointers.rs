//! `spmd-walk-pointers`: strength reduction. A loop carries each address that moves evenly with its index.

use indexmap::IndexMap;
use kopt_dialects::{Access, Builder, Function, Kind, Loop, Op, PassOptions, Result, Space, Types, Values};

use crate::{simplify::sweep, slopes::Slopes};

/// Each takes two registers.
const MOST_POINTERS: usize = 16;

pub(crate) fn run(module: Op<'_>, _: &PassOptions<'_>) -> Result<()> {
    for function in Function::all_spmd(module) {
        function.0.walk().into_iter().rev().filter(|op| op.kind() == Kind::For).try_for_each(walk)?;
        sweep(function);
    }
    Ok(())
}

fn walk(op: Op<'_>) -> Result<()> {
    let (builder, counted) = (Builder::before(op), Loop::of(op).expect("it is a for loop"));
    let mut slopes = Slopes::new(op);
    let mut walkers = IndexMap::new();
    let accesses = counted.body.ops().into_iter().filter_map(Access::of);
    for access in accesses.filter(|access| matches!(access.space(), Space::Global | Space::Constant | Space::Generic)) {
        let is_offset = |sum: &Op<'_>| sum.operand(1).constant().is_some();
        let base = access.address.def_of(Kind::PtrAdd).filter(is_offset).map_or(access.address, |sum| sum.operand(0));
        if !walkers.contains_key(&base) {
            walkers.extend(slopes.of(base).flatten().map(|step| (base, step)));
        }
    }
    if !(1..=MOST_POINTERS).contains(&walkers.len()) {
        return Ok(());
    }

    let first = slopes.at(counted.lower)?;
    let operands: Values<'_> = op.operands().into_iter().chain(walkers.keys().map(|&base| first.0.get(base))).collect();
    let types: Types<'_> = operands[3..].iter().map(|value| value.type_()).collect();
    let new = builder.op(Kind::For, &operands).attrs(op.attrs()).result_types(&types).regions(1).build();
    new.take_regions(op);
    let end = counted.body.terminator();
    for (base, step) in walkers {
        let pointer = counted.body.add_argument(base.type_(), builder.location());
        base.replace_with(pointer);
        let next = Builder::before(end).apply(Kind::PtrAdd, &[pointer, step]);
        end.set_operands(&[&end.operands()[..], &[next]].concat());
    }
    op.replace_with(&new.results()[..counted.initial.len()]);
    Ok(())
}
