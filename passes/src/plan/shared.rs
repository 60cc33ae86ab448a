//! The arrays in shared memory that a function uses, and those that are made for an entry.

use indexmap::IndexSet;
use kopt_dialects::{Builder, Function, Kind, Op, Scalar, Space, Value, ops, target::MAX_ACCESS_BYTES};

/// On an array that belongs to one entry. It comes straight after the entry, and is erased with it.
const OWNED: &str = "plan.owned";

/// The operations of `function` that name an array in shared memory.
pub(super) fn uses(function: Function<'_>) -> impl Iterator<Item = ops::AddressOf<'_>> {
    let is_shared = |it: &ops::AddressOf<'_>| it.0.result().scalar().space() == Some(Space::Shared);
    function.0.walk().into_iter().filter_map(ops::AddressOf::of).filter(is_shared)
}

/// The definitions of the arrays that `function` uses.
pub(super) fn arrays(function: Function<'_>) -> Vec<Op<'_>> {
    let names: IndexSet<_> = uses(function).map(ops::AddressOf::object).collect();
    let module = function.0.block().filter(|_| !names.is_empty()).map(|block| block.ops()).unwrap_or_default();
    module.into_iter().filter(|op| op.kind() == Kind::Global && names.contains(op.symbol())).collect()
}

/// Makes an array for `entry`, and returns its address at the entry's start.
pub(super) fn allocate(entry: Function<'_>, bytes: u64) -> Value<'_> {
    let module = entry.0.block().expect("an entry is in a module");
    let taken: IndexSet<_> = module.ops().into_iter().map(Op::symbol).collect();
    let mut names = (0..).map(|number| format!("{}__shared{number}", entry.0.symbol()));
    let name = names.find(|name| !taken.contains(name.as_str())).expect("some name is free");
    let after =
        entry.0.next().map_or(Builder::at_end(module, entry.0.location()), Builder::before).at(entry.0.location());
    (after.op(Kind::Global, &[]).keyword(Space::Shared).marked(OWNED, true))
        .attr(ops::Global::SYM_NAME, after.string_attr(&name))
        .number(ops::Storage::SIZE, bytes)
        .number(ops::Storage::ALIGN, MAX_ACCESS_BYTES)
        .build();
    let start = Builder::before(entry.body().first().expect("it has a terminator"));
    start
        .op(Kind::AddressOf, &[])
        .attr(ops::AddressOf::OBJECT, start.symbol_attr(&name))
        .value(Scalar::Ptr(Space::Shared))
}

/// The arrays that were made for `entry`.
pub(super) fn owned_by(entry: Function<'_>) -> Vec<Op<'_>> {
    std::iter::successors(entry.0.next(), |op| op.next()).take_while(|op| op.attr(OWNED).is_some()).collect()
}

/// Erases the arrays that were made for `entry`, and that it no longer uses.
pub(super) fn erase_unused(entry: Function<'_>) {
    let used: IndexSet<_> = uses(entry).map(ops::AddressOf::object).collect();
    owned_by(entry).into_iter().filter(|array| !used.contains(array.symbol())).for_each(Op::erase);
}
