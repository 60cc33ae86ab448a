//! `plan-stage-transposes`: an access that runs down a column is made by the work-group's mirror instance.
//!
//! In `out[x * h + y] = v` a warp writes one element of each of many rows. Staged, thread (x, y) puts `v` in a tile,
//! and after a barrier thread (y, x) stores it, so that a warp writes along rows. A load goes the other way.

use kopt_dialects::{
    Access, Axis, Builder, Cloner, Function, Op, PassContext, Result, Space, Value, Values, target::SECTOR_BYTES,
};

use super::{SIDE, Tile, barrier, global_id, thread_id};
use crate::{
    analysis::{
        address::{Addresses, no_alias},
        strides::Strides,
    },
    plan::{
        contraction::is_unwritten,
        draft::{Draft, Failure},
        guards::Guard,
        recipe::Recipe,
        search::Survey,
        slice::{Position, Slice},
        steps::Transformation,
    },
    simplify::simplify,
};

pub(in crate::plan::steps) static STEP: Transformation =
    Transformation::new("plan-stage-transposes", "Turn an entry's accesses down columns through shared memory", apply)
        .proposed_by(propose, "transposes through shared memory");

/// Several work-groups in a block keep enough loads in flight.
const GROUPS: [[u32; 3]; 2] = [[2, 2, 1], [2, 4, 1]];

const MAX_TILES: usize = 4;

struct Transposed<'a> {
    access: Access<'a>,
    address: Slice<'a>,
    guard: Guard<'a>,
}

fn propose(survey: &Survey<'_, '_>) -> Result<Vec<Recipe>> {
    let Some(tiled) = survey.in_tiles([SIDE, SIDE, 1]) else { return Ok(Vec::new()) };
    let tiled = tiled.unaligned();
    let is_found = survey.prepared(&tiled, |function| !find(function, survey.cx).is_empty())?;
    Ok(GROUPS.into_iter().filter(|_| is_found).map(|groups| tiled.with(&STEP, SIDE).in_groups(groups)).collect())
}

fn find<'a>(function: Function<'a>, cx: &PassContext<'a>) -> Vec<Transposed<'a>> {
    let (addresses, ops) = (cx.analysis::<Addresses>(function), function.0.walk());
    let [across, down] = [Axis::X, Axis::Y].map(|axis| Strides::new(function, axis));
    let transposed = |(position, &op): (usize, &Op<'a>)| {
        let access = Access::of(op).filter(|it| it.ty.length.is_none() && it.ty.scalar.space().is_none())?;
        let (bytes, address) = (access.ty.bytes(), addresses.of(access.address));
        let is_column =
            across.of(access.address).abs() >= SECTOR_BYTES as f64 && down.of(access.address).abs() == bytes as f64;
        (is_column && address.space == Space::Global && [1, 2, 4, 8].contains(&bytes)).then_some(())?;
        // A load moves to the kernel's start, and a store to its end.
        let leaves_alone = |&later: &Op<'a>| match Access::of(later) {
            Some(other) => no_alias(address, addresses.of(other.address)),
            None => later.region_count() > 0 || later.is_effect_free() || later.next().is_none(),
        };
        let can_move = match access.stored {
            Some(_) => ops[position + 1..].iter().all(leaves_alone),
            None => is_unwritten(access, &ops[..position], &addresses),
        };
        let address = Slice::of(&[access.address], None).filter(|slice| can_move && slice.loads().next().is_none())?;
        Some(Transposed { access, address, guard: Guard::of(op)? })
    };
    ops.iter().enumerate().filter_map(transposed).take(MAX_TILES).collect()
}

fn apply<'a>(draft: &mut Draft<'a>, cx: &PassContext<'a>) -> Result<(), Failure<'a>> {
    let function = draft.function;
    if draft.recipe().setting(&STEP).is_none() {
        return Ok(());
    }
    let found = find(function, cx);
    if found.is_empty() || draft.state.layout.tile != Some([SIDE, SIDE, 1]) {
        return Err(draft.blocked(function.0, "it has no access down a column that can move"));
    }
    let top = function.body().first().expect("it has a terminator");
    let (start, end) = (Builder::before(top), Builder::before(function.body().terminator()));
    let tiles: Vec<_> = found.iter().map(|it| Tile::new(function, it.access.ty, SIDE)).collect();
    let [x, y] = [Axis::X, Axis::Y].map(|axis| thread_id(start, axis));
    let mirror: Position<'a> =
        [Some(global_id(start, Axis::X, SIDE, y)), Some(global_id(start, Axis::Y, SIDE, x)), None];
    let (stores, loads): (Vec<_>, Vec<_>) = found.iter().zip(tiles).partition(|(it, _)| it.access.stored.is_some());

    let loaded = loads.iter().map(|(load, _)| load.repeat(start, mirror, None)).collect::<Result<Vec<_>>>()?;
    loads.iter().zip(loaded).for_each(|((_, tile), value)| tile.store(start, x, y, value[0]));
    loads.first().inspect(|_| barrier(start));
    stores.first().inspect(|_| barrier(end));
    for (store, tile) in &stores {
        store.repeat(end, mirror, Some(tile.load(end, x, y)))?;
    }
    for (Transposed { access, .. }, tile) in loads.into_iter().chain(stores) {
        let here = Builder::before(access.op);
        match access.stored {
            // The stored value may have been a staged load's.
            Some(_) => {
                tile.store(here, y, x, access.op.operand(1));
                access.op.erase();
            }
            None => access.op.replace_with(&[tile.load(here, y, x)]),
        }
    }
    function.eliminate_dead_code();
    simplify(function, cx);
    Ok(())
}

impl<'a> Transposed<'a> {
    /// Makes the access for the instance at `position`, if that reaches it. A load gives zero otherwise.
    fn repeat(&self, builder: Builder<'a>, position: Position<'a>, stored: Option<Value<'a>>) -> Result<Values<'a>> {
        let (access, builder) = (self.access, builder.at(self.access.op.location()));
        let types: Vec<_> = access.op.results().iter().map(|result| result.type_()).collect();
        let arm = |inside: Builder<'a>, passes: bool| {
            if !passes {
                return Ok(types.iter().map(|_| inside.zero(access.ty)).collect());
            }
            let mut cloner = Cloner::default();
            self.address.build(inside, position, &mut cloner)?;
            let operands: Values<'a> = [cloner.0.get(access.address)].into_iter().chain(stored).collect();
            Ok(inside.op(access.op.kind(), &operands).attrs(access.op.attrs()).result_types(&types).build().results())
        };
        Ok(builder.branch(self.guard.build(builder, position)?, &types, arm)?.results())
    }
}
