//! `plan-stage-rows`: a warp moves 32 columns of its 32 rows through shared memory at a time, in whole lines. Each thread
//! still walks its own row in order, so every bit stays.
//!
//! The old loop takes the columns that are left, and all of them in a warp whose lanes are not all there.

use kopt_dialects::{
    Access, Axis, Builder, Cloner, Flags, Function, Kind, Op, PassContext, Predicate, Result, Scalar, Translate, Value,
    Values, WARP_SIZE, names, ops,
};

use super::Walk;
use crate::{
    analysis::{address::Addresses, strides::Strides},
    plan::{
        draft::{Draft, Failure},
        recipe::{Assumption, Recipe},
        search::Survey,
        shared,
        slice::Slice,
        steps::{Transformation, threads},
    },
    simplify::simplify,
    warp::expand::{gang_barrier, query},
};

pub(in crate::plan::steps) static STEP: Transformation =
    Transformation::new("plan-stage-rows", "Move the rows that an entry's threads walk through shared memory", apply)
        .proposed_by(propose, "rows staged through shared memory");

/// The threads of a block. Small ones spread few rows over more multiprocessors.
const THREADS: u32 = 64;

/// The tiles that a warp may have, of elements of up to [`ELEMENT_BYTES`].
const MAX_TILES: usize = 3;
const ELEMENT_BYTES: u64 = 4;

const SIDE: i64 = WARP_SIZE as i64;

/// A row has one more element, so that a column has no bank conflicts.
const PITCH: u64 = (WARP_SIZE as u64 + 1) * ELEMENT_BYTES;

struct Staged<'a> {
    walk: Walk<'a>,
    streams: Vec<Stream<'a>>,
}

/// An iteration's accesses to one element.
struct Stream<'a> {
    /// One that every iteration makes.
    model: Access<'a>,
    address: Slice<'a>,
    members: Vec<Access<'a>>,
}

fn propose(survey: &Survey<'_, '_>) -> Result<Vec<Recipe>> {
    let Some(tiled) = survey.tiled(survey.start, [THREADS, 1, 1]).filter(|_| survey.has_loops()) else {
        return Ok(Vec::new());
    };
    let tiled = tiled.without(|it| matches!(it, Assumption::Multiple { .. }));
    let is_found = survey.prepared(&tiled, |function| !find(function, survey.cx).is_empty())?;
    Ok(is_found.then(|| tiled.with(&STEP, 1)).into_iter().collect())
}

fn find<'a>(function: Function<'a>, cx: &PassContext<'a>) -> Vec<Staged<'a>> {
    let (addresses, strides) = (cx.analysis::<Addresses>(function), Strides::new(function, Axis::X));
    let staged = |op: Op<'a>| {
        let walk = Walk::of(op, &addresses, &strides)?;
        let (counted, mut streams) = (&walk.counted, Vec::<Stream<'a>>::new());
        let bounds = Slice::of(&[counted.lower, counted.upper], None)?;
        (!bounds.axes[0] && bounds.loads().next().is_none()).then_some(())?;
        let always = |access: &Access<'a>| access.op.block() == Some(counted.body);
        let all: Vec<_> = counted.body.walk().into_iter().filter_map(Access::of).collect();
        for &model in walk.along.iter().filter(|&access| always(access)) {
            let coincides = |other: &Access<'a>| addresses.footprint(&model).coincides(&addresses.footprint(other));
            let members: Vec<_> = all.iter().copied().filter(coincides).collect();
            let stores = || members.iter().filter(|member| member.stored.is_some());
            let fits = members.iter().all(|it| it.ty == model.ty)
                && model.ty.length.is_none()
                && model.ty.bytes() <= ELEMENT_BYTES;
            // The whole tile is written back, so each element must have been stored.
            let is_whole = stores().next().is_none() || stores().any(always);
            let is_new = streams.len() < MAX_TILES && !streams.iter().any(|stream| coincides(&stream.model));
            let address = Slice::of(&[model.address], Some(counted.index)).filter(|it| it.loads().next().is_none());
            if let Some(address) = address.filter(|_| fits && is_whole && is_new) {
                streams.push(Stream { model, address, members });
            }
        }
        (!streams.is_empty()).then_some(Staged { walk, streams })
    };
    function.0.walk().into_iter().filter_map(staged).collect()
}

fn apply<'a>(draft: &mut Draft<'a>, cx: &PassContext<'a>) -> Result<(), Failure<'a>> {
    let function = draft.function;
    if draft.recipe().setting(&STEP).is_none() {
        return Ok(());
    }
    let loops = find(function, cx);
    let most = loops.iter().map(|staged| staged.streams.len()).max();
    let Some(most) = most.filter(|_| draft.state.layout.tile == Some([THREADS, 1, 1])) else {
        return Err(draft.blocked(function.0, "it has no loop along a row that can be staged"));
    };
    let tiles: Vec<_> = (0..most).map(|_| shared::allocate(function, u64::from(THREADS) * PITCH)).collect();
    loops.iter().try_for_each(|staged| staged.build(&tiles))?;
    function.eliminate_dead_code();
    simplify(function, cx);
    Ok(())
}

fn synchronise(builder: Builder<'_>) {
    gang_barrier(builder).set_attr(names::WHOLE_GANG, builder.unit_attr());
}

impl<'a> Staged<'a> {
    /// Each of `tiles` has a row for each thread of the block.
    fn build(&self, tiles: &[Value<'a>]) -> Result<()> {
        let (op, old) = (self.walk.op, &self.walk.counted);
        let (builder, ty) = (Builder::before(op), old.index.scalar());
        let exact = |at: Builder<'a>, left, right| at.flagged(Kind::AddI, &[left, right], Flags::NSW | Flags::NUW);
        let thread = threads::read(builder, Kind::ThreadId, Axis::X);
        let [warp, lane] = [Kind::DivUI, Kind::RemUI].map(|kind| builder.with_constant(kind, thread, SIDE));
        let top = builder.flagged(Kind::MulI, &[warp, builder.int(Scalar::I32, SIDE)], Flags::NSW | Flags::NUW);
        let block = threads::read(builder, Kind::BlockId, Axis::X);
        let block =
            builder.flagged(Kind::MulI, &[block, builder.int(Scalar::I32, THREADS.into())], Flags::NSW | Flags::NUW);
        let top_id = exact(builder, block, top);

        let is_whole = builder.compare_with(Predicate::Eq, query(builder, Kind::ActiveMask), -1);
        let end = builder.apply(if old.unsigned { Kind::MaxUI } else { Kind::MaxSI }, &[old.upper, old.lower]);
        let mask = builder.select(is_whole, builder.int(ty, -SIDE), builder.int(ty, 0));
        let length = builder.apply(Kind::AndI, &[builder.apply(Kind::SubI, &[end, old.lower]), mask]);
        let upper = builder.apply(Kind::AddI, &[old.lower, length]);
        let cannot_wrap = if old.unsigned { Flags::NUW } else { Flags::NSW };

        let new = threads::repeat(
            builder,
            [old.lower, upper, builder.int(ty, SIDE)],
            &old.initial,
            |inside, first, carried| {
                let column = inside.flagged(Kind::AddI, &[first, inside.resize(lane, ty, true)], cannot_wrap);
                // This lane's element of a row of the warp, in global memory and in the tile.
                let places = |stream: &Stream<'a>, tile: Value<'a>, row: i64| {
                    let mut cloner = Cloner::default();
                    cloner.0.set(old.index, column);
                    let id = exact(inside, top_id, inside.int(Scalar::I32, row));
                    stream.address.build(inside, [Some(id), None, None], &mut cloner)?;
                    let corner = inside.indexed(inside.indexed(tile, top, PITCH), lane, ELEMENT_BYTES);
                    Ok((cloner.0.get(stream.model.address), inside.offset(corner, row * PITCH as i64)))
                };
                let streams = |is_stored: bool| {
                    let has =
                        move |stream: &Stream<'a>| stream.members.iter().any(|it| it.stored.is_some() == is_stored);
                    self.streams.iter().zip(tiles.iter().copied()).filter(move |(stream, _)| has(stream))
                };

                synchronise(inside);
                for (stream, tile) in streams(false) {
                    let model = stream.model;
                    let places = (0..SIDE).map(|row| places(stream, tile, row)).collect::<Result<Vec<_>>>()?;
                    let loaded: Vec<_> = places
                        .iter()
                        .map(|it| inside.load(it.0, model.ty, model.align.min(model.ty.bytes()), false))
                        .collect();
                    places
                        .iter()
                        .zip(loaded)
                        .for_each(|(it, value)| inside.store(it.1, value, model.ty.bytes(), false));
                }
                synchronise(inside);
                let bounds = [0, SIDE, 1].map(|bound| inside.int(ty, bound));
                let own = threads::repeat(inside, bounds, &carried, |at, number, carried| {
                    let index = at.flagged(Kind::AddI, &[first, number], cannot_wrap);
                    let element = |tile| at.indexed(at.indexed(tile, thread, PITCH), number, ELEMENT_BYTES);
                    self.iteration(at, index, &carried, &tiles.iter().map(|&tile| element(tile)).collect::<Vec<_>>())
                })?;
                synchronise(inside);
                for (stream, tile) in streams(true) {
                    let model = stream.model;
                    for row in 0..SIDE {
                        let (global, staged) = places(stream, tile, row)?;
                        let value = inside.load(staged, model.ty, model.ty.bytes(), false);
                        inside.store(global, value, model.align.min(model.ty.bytes()), false);
                    }
                    synchronise(inside);
                }
                Ok(own.results())
            },
        )?;
        new.set_attr(names::UNROLL, builder.number_attr(1));
        if old.unsigned {
            new.set_attr(ops::For::UNSIGNED_CMP, builder.unit_attr());
        }
        op.set_operands(&[&[upper, old.upper, old.step], &new.results()[..]].concat());
        Ok(())
    }

    /// Copies the old loop's body, with each stream's accesses at its address in `elements`.
    fn iteration(
        &self,
        builder: Builder<'a>,
        index: Value<'a>,
        carried: &[Value<'a>],
        elements: &[Value<'a>],
    ) -> Result<Values<'a>> {
        let (old, mut cloner) = (&self.walk.counted, Cloner::default());
        cloner.0.set(old.index, index);
        cloner.0.set_each(&old.carried, carried);
        for op in old.body.body() {
            let copy = cloner.copy(builder.at(op.location()), op)?;
            let all = |op: Op<'a>| [op].into_iter().chain(op.walk());
            for (original, copy) in all(op).zip(all(copy)).collect::<Vec<_>>() {
                let is_member = |stream: &Stream<'a>| stream.members.iter().any(|member| member.op == original);
                let Some(stream) = self.streams.iter().position(is_member) else { continue };
                let (here, access) = (Builder::before(copy), Access::of(copy).expect("its original is an access"));
                match access.stored {
                    Some(value) => here.store(elements[stream], value, access.ty.bytes(), false),
                    None => {
                        let value = here.load(elements[stream], access.ty, access.ty.bytes(), false);
                        copy.result().replace_with(value);
                        cloner.0.set(original.result(), value);
                    }
                }
                copy.erase();
            }
        }
        Ok(cloner.0.all(&old.body.terminator().operands()))
    }
}
