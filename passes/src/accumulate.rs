//! `spmd-accumulate`: keeps in a register what every round of a loop reads and writes at one address.

use kopt_dialects::{Access, Builder, Function, Kind, Loop, Op, PassOptions, Predicate, Result, Types, Value, Values};

use crate::{
    analysis::{
        address::{Addresses, with_addresses},
        dependence::footprints,
        known::Globals,
    },
    explain::memory_name,
};

pub(crate) fn run(module: Op<'_>, _: &PassOptions<'_>) -> Result<()> {
    let globals = Globals::of(module);
    Function::all_spmd(module).into_iter().try_for_each(|function| accumulate(function, &globals))
}

pub(crate) fn accumulate<'a>(function: Function<'a>, globals: &Globals<'a>) -> Result<()> {
    let has_fixed_store = |op: &Op<'a>| op.kind() == Kind::For && fixed_stores(*op).next().is_some();
    let loops: Vec<_> = function.0.walk().into_iter().filter(has_fixed_store).collect();
    if loops.is_empty() {
        return Ok(());
    }
    let cells: Vec<_> =
        with_addresses(function, globals, |addresses| loops.iter().map(|&op| cells(op, addresses)).collect());
    loops
        .into_iter()
        .zip(cells)
        .rev()
        .filter(|(_, cells)| !cells.is_empty())
        .try_for_each(|(op, cells)| carry(op, &cells))
}

/// The stores that every round makes to an address from outside the loop.
fn fixed_stores(op: Op<'_>) -> impl Iterator<Item = Access<'_>> {
    let accesses = op.body().ops().into_iter().filter_map(Access::of);
    accesses.filter(move |access| access.stored.is_some() && !op.defines_inside(access.address))
}

/// A place in memory that nothing in the loop touches but `accesses`, which every round makes.
struct Cell<'a> {
    store: Access<'a>,
    accesses: Vec<Access<'a>>,
}

fn cells<'a>(op: Op<'a>, addresses: &Addresses<'a, '_>) -> Vec<Cell<'a>> {
    let Some(all) = footprints(op, addresses) else { return Vec::new() };
    let mut cells = Vec::<Cell<'a>>::new();
    for store in fixed_stores(op) {
        let place = addresses.footprint(&store);
        let is_member = |access: &Access<'a>| access.ty == store.ty && addresses.footprint(access).coincides(&place);
        let accesses: Vec<_> = op.body().ops().into_iter().filter_map(Access::of).filter(is_member).collect();
        if cells.iter().any(|cell| is_member(&cell.store)) {
            continue;
        }
        if all.iter().filter(|other| place.conflicts(other)).count() == accesses.len() {
            cells.push(Cell { store, accesses });
        } else if all.iter().all(|other| other.address.root != place.address.root || other.coincides(&place)) {
            store.op.missed("accumulation", || {
                let name = memory_name(place.address.root);
                format!(
                    "every round stores here, since its other accesses may alias; mark {name} restrict, or use --plan"
                )
            });
        }
    }
    cells
}

fn carry<'a>(op: Op<'a>, cells: &[Cell<'a>]) -> Result<()> {
    let (builder, old) = (Builder::before(op), Loop::of(op).expect("it is a for loop"));
    let types = |values: &[Value<'a>]| values.iter().map(|value| value.type_()).collect::<Types<'a>>();
    let runs = builder.compare(if old.unsigned { Predicate::Ult } else { Predicate::Slt }, old.lower, old.upper);
    // Without a round, the address may not even be valid.
    let guard = builder.branch(runs, &types(&old.initial), |inside, runs| {
        if !runs {
            return Ok(old.initial.clone());
        }
        let first = |Cell { store, accesses }: &Cell<'a>| match accesses[0].stored {
            Some(_) => inside.zero(store.ty),
            None => inside.load(store.op.operand(0), store.ty, store.align, false),
        };
        let operands: Values<'a> = op.operands().into_iter().chain(cells.iter().map(first)).collect();
        let new = inside.op(Kind::For, &operands).attrs(op.attrs()).result_types(&types(&operands[3..]));
        let new = new.regions(1).build();
        new.take_regions(op);
        let results = new.results();
        for (cell, &last) in cells.iter().zip(&results[old.initial.len()..]) {
            cell.store.op.remark("accumulation", || "kept this value in a register until its loop ends".to_owned());
            inside.store(cell.store.op.operand(0), last, cell.store.align, false);
            let mut current = old.body.add_argument(last.type_(), builder.location());
            for access in &cell.accesses {
                if access.stored.is_some() {
                    current = access.op.operand(1);
                    access.op.erase();
                } else {
                    access.op.replace_with(&[current]);
                }
            }
            let terminator = old.body.terminator();
            terminator.set_operands(&[&terminator.operands()[..], &[current]].concat());
        }
        Ok(results[..old.initial.len()].into())
    })?;
    op.replace_with(&guard.results());
    Ok(())
}
