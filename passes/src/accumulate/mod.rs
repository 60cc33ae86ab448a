//! `spmd-accumulate`: keeps in a register what every round of a loop reads and writes at one address.
//!
//! Where the loop's other accesses may alias that address, each thread first tests whether they do, and takes a copy
//! of the old loop if so.

mod overlap;

use kopt_dialects::{
    Access, Builder, Cloner, Function, Kind, Loop, Op, PassOptions, Predicate, Result, Translate, Types, Value, Values,
    names,
};

use self::overlap::Tests;
use crate::{
    analysis::{
        address::{Addresses, with_addresses},
        dependence::footprints,
        known::Globals,
    },
    explain::memory_name,
    simplify::sweep,
};

/// A larger loop is not copied.
const MOST_COPIED_OPS: usize = 1024;

pub(crate) fn run(module: Op<'_>, _: &PassOptions<'_>) -> Result<()> {
    let globals = Globals::of(module);
    Function::all_spmd(module).into_iter().try_for_each(|function| accumulate(function, &globals, true))
}

pub(crate) fn accumulate<'a>(function: Function<'a>, globals: &Globals<'a>, may_test: bool) -> Result<()> {
    let has_fixed_store = |op: &Op<'a>| op.kind() == Kind::For && fixed_stores(*op).next().is_some();
    let loops: Vec<_> = function.0.walk().into_iter().filter(has_fixed_store).collect();
    if loops.is_empty() {
        return Ok(());
    }
    let plans: Vec<_> = with_addresses(function, globals, |addresses| {
        loops.iter().map(|&op| Plan::new(op, addresses, may_test)).collect()
    });
    plans.into_iter().rev().try_for_each(Plan::apply)?;
    sweep(function);
    Ok(())
}

/// The stores that every round makes to an address from outside the loop.
fn fixed_stores(op: Op<'_>) -> impl Iterator<Item = Access<'_>> {
    let accesses = op.body().ops().into_iter().filter_map(Access::of);
    accesses.filter(move |access| access.stored.is_some() && !op.defines_inside(access.address))
}

fn has_rounds(op: Op<'_>) -> Value<'_> {
    let predicate = if op.attr(Loop::UNSIGNED).is_some() { Predicate::Ult } else { Predicate::Slt };
    Builder::before(op).compare(predicate, op.operand(0), op.operand(1))
}

/// A place in memory, and the accesses that every round makes to exactly that place.
struct Cell<'a> {
    store: Access<'a>,
    accesses: Vec<Access<'a>>,
    /// What the source calls its buffer, if other accesses may alias it.
    doubt: Option<String>,
}

struct Plan<'a> {
    op: Op<'a>,
    cells: Vec<Cell<'a>>,
    /// What settles the cells' doubts.
    tests: Option<Tests<'a>>,
}

impl<'a> Plan<'a> {
    fn new(op: Op<'a>, addresses: &Addresses<'a, '_>, may_test: bool) -> Self {
        let (mut cells, mut rivals) = (Vec::<Cell<'a>>::new(), Vec::new());
        let Some(all) = footprints(op, addresses) else { return Self { op, cells, tests: None } };
        let always: Vec<_> = op.body().ops().into_iter().filter_map(Access::of).collect();
        let mut can_test = may_test && {
            let inside = op.walk();
            inside.len() <= MOST_COPIED_OPS && inside.iter().all(|inner| inner.kind() != Kind::For)
        };
        for store in fixed_stores(op) {
            let place = addresses.footprint(&store);
            let is_member =
                |access: &Access<'a>| access.ty == store.ty && addresses.footprint(access).coincides(&place);
            if cells.iter().any(|cell| is_member(&cell.store)) {
                continue;
            }
            let conflicting = always.iter().copied().filter(|access| place.conflicts(&addresses.footprint(access)));
            let (accesses, others): (Vec<_>, Vec<_>) = conflicting.partition(is_member);
            let conflicts = all.iter().filter(|other| place.conflicts(other)).count();
            can_test &= conflicts == accesses.len() + others.len();
            rivals.extend(others.into_iter().map(|other| [store, other]));
            let doubt = (conflicts > accesses.len()).then(|| memory_name(place.address.root));
            // A store to constant memory conflicts with nothing, not even itself.
            cells.extend((!accesses.is_empty()).then_some(Cell { store, accesses, doubt }));
        }
        Self { op, cells, tests: can_test.then(|| Tests::new(&rivals, addresses)).flatten() }
    }

    fn apply(mut self) -> Result<()> {
        let test = self.tests.map(|tests| tests.build(self.op)).transpose()?.flatten();
        for Cell { store, doubt, .. } in &self.cells {
            match doubt {
                None => store.op.remark("accumulation", || "kept this in a register until its loop ends".to_owned()),
                Some(name) if test.is_some() => store.op.remark("accumulation", || {
                    format!(
                        "kept this in a register until its loop ends, after a test that nothing there aliases {name}"
                    )
                }),
                Some(name) => store.op.missed("accumulation", || {
                    format!("every round stores this, since other accesses may alias {name}; sum into a variable")
                }),
            }
        }
        self.cells.retain(|cell| test.is_some() || cell.doubt.is_none());
        if self.cells.is_empty() {
            return Ok(());
        }
        let op = self.op;
        // Without a round, the address may not even be valid.
        let condition = test.unwrap_or_else(|| has_rounds(op));
        let guard = Builder::before(op).branch(condition, &types(&op.results()), |inside, holds| match test {
            _ if holds => Ok(op.results()),
            None => Ok(op.operands()[3..].into()),
            Some(_) => {
                // Buffers seldom overlap, so this copy is kept small.
                let copy = Cloner::default().copy(inside, op)?;
                copy.set_attr(names::UNROLL, inside.number_attr(1));
                Ok(copy.results())
            }
        })?;
        op.results().into_iter().zip(guard.results()).for_each(|(old, new)| old.replace_with(new));
        let end = guard.body().terminator();
        end.set_operands(&carry(Builder::before(end), op, &self.cells));
        op.erase();
        Ok(())
    }
}

fn types<'a>(values: &[Value<'a>]) -> Types<'a> {
    values.iter().map(|value| value.type_()).collect()
}

/// Makes a loop that takes the body of `op`, and returns what stands for its results.
fn carry<'a>(builder: Builder<'a>, op: Op<'a>, cells: &[Cell<'a>]) -> Values<'a> {
    let first = |Cell { store, accesses, .. }: &Cell<'a>| match accesses[0].stored {
        Some(_) => builder.zero(store.ty),
        None => builder.at(accesses[0].op.location()).load(store.op.operand(0), store.ty, store.align, false),
    };
    let operands: Values<'a> = op.operands().into_iter().chain(cells.iter().map(first)).collect();
    let new = builder.op(Kind::For, &operands).attrs(op.attrs()).result_types(&types(&operands[3..]));
    let new = new.regions(1).build();
    new.take_regions(op);
    let (results, body) = (new.results(), new.body());
    let (kept, lasts) = results.split_at(op.results().len());
    for (cell, &last) in cells.iter().zip(lasts) {
        builder.at(cell.store.op.location()).store(cell.store.op.operand(0), last, cell.store.align, false);
        let mut current = body.add_argument(last.type_(), builder.location());
        for access in &cell.accesses {
            if access.stored.is_some() {
                current = access.op.operand(1);
                access.op.erase();
            } else {
                access.op.replace_with(&[current]);
            }
        }
        let terminator = body.terminator();
        terminator.set_operands(&[&terminator.operands()[..], &[current]].concat());
    }
    kept.into()
}
