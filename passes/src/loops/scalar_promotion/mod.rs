//! `spmd-accumulate`: scalar promotion. It keeps in a register what every iteration of a loop reads and writes at one
//! address.
//!
//! Where the loop's other accesses may alias that address, each thread first tests whether they do, and if so runs an
//! unchanged copy of the loop (loop versioning).

mod overlap;

use kopt_dialects::{
    Access, Builder, Cloner, Function, Kind, Op, PassContext, Predicate, Result, Translate, Types, Value, Values,
    names, ops,
};

use self::overlap::Tests;
use crate::{
    analysis::{address::Addresses, dependence::footprints},
    source_names::memory_name,
};

/// A larger loop is not copied.
const MAX_COPIED_OPS: usize = 1024;

/// What to do about accesses that may alias the promoted address.
#[derive(Clone, Copy, PartialEq)]
pub(crate) enum OnAlias {
    TestAtRunTime,
    GiveUp,
}

pub(crate) fn run<'a>(function: Function<'a>, cx: &PassContext<'a>) -> Result<()> {
    promote(function, cx, OnAlias::TestAtRunTime)
}

pub(crate) fn promote<'a>(function: Function<'a>, cx: &PassContext<'a>, on_alias: OnAlias) -> Result<()> {
    let has_fixed_store = |op: &Op<'a>| op.kind() == Kind::For && fixed_stores(*op).next().is_some();
    let loops: Vec<_> = function.0.walk().into_iter().filter(has_fixed_store).collect();
    if loops.is_empty() {
        return Ok(());
    }
    let addresses = cx.analysis::<Addresses>(function);
    let promotions: Vec<_> = loops.iter().map(|&op| Promotion::new(op, &addresses, on_alias)).collect();
    promotions.into_iter().rev().try_for_each(Promotion::apply)?;
    function.eliminate_dead_code();
    Ok(())
}

/// The stores that every iteration makes to a loop-invariant address.
fn fixed_stores(op: Op<'_>) -> impl Iterator<Item = Access<'_>> {
    let accesses = op.body().ops().into_iter().filter_map(Access::of);
    accesses.filter(move |access| access.stored.is_some() && !op.defines_inside(access.address))
}

fn is_entered(op: Op<'_>) -> Value<'_> {
    let counted = ops::For(op);
    let predicate = if counted.unsigned_cmp() { Predicate::Ult } else { Predicate::Slt };
    Builder::before(op).compare(predicate, counted.lower_bound(), counted.upper_bound())
}

/// A memory location, and the accesses in every iteration that must alias it.
struct Cell<'a> {
    store: Access<'a>,
    accesses: Vec<Access<'a>>,
    /// What the source calls its buffer, if other accesses may alias it.
    maybe_aliased: Option<String>,
}

struct Promotion<'a> {
    op: Op<'a>,
    cells: Vec<Cell<'a>>,
    /// The run-time alias checks for the cells.
    tests: Option<Tests<'a>>,
}

impl<'a> Promotion<'a> {
    fn new(op: Op<'a>, addresses: &Addresses<'a>, on_alias: OnAlias) -> Self {
        let (mut cells, mut aliases) = (Vec::<Cell<'a>>::new(), Vec::new());
        let Some(all) = footprints(op, addresses) else { return Self { op, cells, tests: None } };
        let always: Vec<_> = op.body().ops().into_iter().filter_map(Access::of).collect();
        let mut can_test = on_alias == OnAlias::TestAtRunTime && {
            let inside = op.walk();
            inside.len() <= MAX_COPIED_OPS && inside.iter().all(|inner| inner.kind() != Kind::For)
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
            aliases.extend(others.into_iter().map(|other| [store, other]));
            let maybe_aliased = (conflicts > accesses.len()).then(|| memory_name(place.address.root));
            // A store to constant memory conflicts with nothing, not even itself.
            cells.extend((!accesses.is_empty()).then_some(Cell { store, accesses, maybe_aliased }));
        }
        Self { op, cells, tests: can_test.then(|| Tests::new(&aliases, addresses)).flatten() }
    }

    fn apply(mut self) -> Result<()> {
        let test = self.tests.map(|tests| tests.build(self.op)).transpose()?.flatten();
        for Cell { store, maybe_aliased, .. } in &self.cells {
            match maybe_aliased {
                None => store.op.remark("accumulation", || "kept this in a register until its loop ends".to_owned()),
                Some(name) if test.is_some() => store.op.remark("accumulation", || {
                    format!(
                        "kept this in a register until its loop ends, after a test that nothing there aliases {name}"
                    )
                }),
                Some(name) => store.op.missed("accumulation", || {
                    format!("every iteration stores this, since other accesses may alias {name}; sum into a variable")
                }),
            }
        }
        self.cells.retain(|cell| test.is_some() || cell.maybe_aliased.is_none());
        if self.cells.is_empty() {
            return Ok(());
        }
        let op = self.op;
        // If the trip count is zero, the address may not be valid.
        let condition = test.unwrap_or_else(|| is_entered(op));
        let guard = Builder::before(op).branch(condition, &types(&op.results()), |inside, holds| match test {
            _ if holds => Ok(op.results()),
            None => Ok(ops::For(op).init_args()),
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

/// Rebuilds the loop with each cell as a loop-carried value, and returns the replacements for its results.
fn carry<'a>(builder: Builder<'a>, op: Op<'a>, cells: &[Cell<'a>]) -> Values<'a> {
    let first = |Cell { store, accesses, .. }: &Cell<'a>| match accesses[0].stored {
        Some(_) => builder.zero(store.ty),
        None => builder.at(accesses[0].op.location()).load(
            ops::LoadOrStore(store.op).address(),
            store.ty,
            store.align,
            false,
        ),
    };
    let operands: Values<'a> = op.operands().into_iter().chain(cells.iter().map(first)).collect();
    let new = builder.op(Kind::For, &operands).attrs(op.attrs()).result_types(&types(&operands[3..]));
    let new = new.regions(1).build();
    new.take_regions(op);
    let (results, body) = (new.results(), new.body());
    let (kept, lasts) = results.split_at(op.results().len());
    for (cell, &last) in cells.iter().zip(lasts) {
        builder.at(cell.store.op.location()).store(
            ops::LoadOrStore(cell.store.op).address(),
            last,
            cell.store.align,
            false,
        );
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
