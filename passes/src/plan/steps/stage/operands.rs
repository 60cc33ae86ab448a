//! `plan-stage-operands`: loop tiling for a [`Contraction`].
//!
//! The loop is strip-mined. For each strip, every thread fetches its share of each operand's tile, and the work-group
//! then runs the strip's iterations from the tiles, in their order.

use kopt_dialects::{
    Axis, Builder, Cloner, Flags, Kind, Op, PassContext, Result, Scalar, Translate, Types, Value, Values, names,
};

use super::{SIDE, Tile, barrier, global_id, thread_id};
use crate::{
    analysis::address::Addresses,
    plan::{
        contraction::{Contraction, Operand},
        draft::{Draft, Failure},
        guards::unguard,
        recipe::{Assumption, Recipe},
        search::Survey,
        steps::Transformation,
    },
    simplify::simplify,
};

pub(in crate::plan::steps) static STEP: Transformation =
    Transformation::new("plan-stage-operands", "Stage the operands of an entry's contraction in shared memory", apply)
        .proposed_by(propose, "operands staged in shared memory");

const HEIGHT: u32 = SIDE / 2;

/// Three blocks of 128 threads fit on a multiprocessor, with registers enough for 64 sums in each thread.
const WORK_GROUP: [u32; 3] = [SIDE, HEIGHT, 1];

/// The work-groups of a block, which are the sums of a thread. The first whose sums fit is tried.
const LARGE: [[u32; 3]; 3] = [[8, 8, 1], [4, 8, 1], [4, 4, 1]];
const MAX_CARRIED_BYTES: u64 = 256;

/// For a launch that has too few large tiles to fill a GPU.
const SMALL: [u32; 3] = [2, 4, 1];

/// So that the loads of one iteration overlap the arithmetic of another.
const UNROLL: u64 = 4;

fn propose(survey: &Survey<'_, '_>) -> Result<Vec<Recipe>> {
    let Some(tiled) = survey.in_tiles(WORK_GROUP).filter(|_| survey.has_loops()) else { return Ok(Vec::new()) };
    let carried_bytes = |function| {
        let contraction = Contraction::find(function, &survey.cx.analysis::<Addresses>(function))?;
        Some(contraction.counted.initial.iter().map(|value| value.ty().bytes()).sum::<u64>())
    };
    // Buffers need be disjoint only if the kernel writes before the loop ends.
    for recipe in [tiled.unaligned().without(|it| matches!(it, Assumption::Disjoint { .. })), tiled.unaligned()] {
        if let Some(bytes) = survey.prepared(&recipe, carried_bytes)? {
            let largest = LARGE.into_iter().find(|[x, y, _]| u64::from(x * y) * bytes <= MAX_CARRIED_BYTES);
            return Ok(largest
                .into_iter()
                .chain([SMALL])
                .map(|groups| recipe.with(&STEP, SIDE).in_groups(groups))
                .collect());
        }
    }
    Ok(Vec::new())
}

fn apply<'a>(draft: &mut Draft<'a>, cx: &PassContext<'a>) -> Result<(), Failure<'a>> {
    let function = draft.function;
    if draft.recipe().setting(&STEP).is_none() {
        return Ok(());
    }
    let found = Contraction::find(function, &cx.analysis::<Addresses>(function));
    let Some(contraction) = found.filter(|_| draft.state.layout.tile == Some(WORK_GROUP)) else {
        return Err(draft.blocked(function.0, "it has no loop whose operands a work-group shares"));
    };
    let tiles = contraction
        .operands
        .iter()
        .map(|operand| Tile::new(function, operand.value.ty(), WORK_GROUP[operand.axis as usize]))
        .collect();
    // The slices are of the code as it is now, so the new loop is built before the old one moves.
    let (old, builder) = (contraction.op, Builder::before(contraction.op));
    // Any instance runs the loop only if the first does. Otherwise its bounds may mean nothing.
    let origin = Some(builder.int(Scalar::I32, 0));
    let is_reached = contraction.guard.build(builder, [origin, origin, None])?;
    let staging = Staging { contraction: &contraction, tiles };
    let arm =
        |inside, is_reached| if is_reached { staging.strips(inside) } else { Ok(contraction.counted.initial.clone()) };
    let new = builder.branch(is_reached, &staging.types(), arm)?;
    old.replace_with(&new.results());
    unguard(new)?;
    function.eliminate_dead_code();
    simplify(function, cx);
    Ok(())
}

struct Staging<'a, 'c> {
    contraction: &'c Contraction<'a>,
    /// For each operand: a row for each iteration of a strip, and a column for each instance along its axis.
    tiles: Vec<Tile<'a>>,
}

impl<'a> Staging<'a, '_> {
    fn types(&self) -> Types<'a> {
        self.contraction.counted.initial.iter().map(|value| value.type_()).collect()
    }

    /// A loop from 0 that carries the contraction's values. `body` gets the index and those values.
    fn repeat(
        &self,
        builder: Builder<'a>,
        count: Value<'a>,
        initial: &[Value<'a>],
        body: impl FnOnce(Builder<'a>, Value<'a>, &[Value<'a>]) -> Result<Values<'a>>,
    ) -> Result<Op<'a>> {
        let bounds = [builder.int(count.ty(), 0), count, builder.int(count.ty(), 1)];
        let op = builder.op(Kind::For, &[&bounds[..], initial].concat()).result_types(&self.types()).regions(1).build();
        let (block, location) = (op.add_block(0), builder.location());
        let index = block.add_argument(count.type_(), location);
        let carried: Values<'a> = self.types().into_iter().map(|ty| block.add_argument(ty, location)).collect();
        let next = body(builder.within(block), index, &carried)?;
        builder.within(block).op(Kind::Yield, &next).build();
        Ok(op)
    }

    fn strips(&self, builder: Builder<'a>) -> Result<Values<'a>> {
        let (counted, side) = (&self.contraction.counted, i64::from(SIDE));
        let end =
            builder.apply(if counted.unsigned { Kind::MaxUI } else { Kind::MaxSI }, &[counted.upper, counted.lower]);
        let length = builder.apply(Kind::SubI, &[end, counted.lower]);
        let has_rest = builder.with_constant(Kind::MinUI, builder.with_constant(Kind::AndI, length, side - 1), 1);
        let strips =
            builder.apply(Kind::AddI, &[builder.with_constant(Kind::ShRUI, length, side.ilog2().into()), has_rest]);
        let op = self.repeat(builder, strips, &counted.initial, |inside, strip, carried| {
            let done = inside.with_constant(Kind::MulI, strip, side);
            let count = inside.with_constant(Kind::MinUI, inside.apply(Kind::SubI, &[length, done]), side);
            self.strip(
                inside,
                inside.apply(Kind::AddI, &[counted.lower, done]),
                inside.resize(count, Scalar::I32, false),
                carried,
            )
        })?;
        Ok(op.results())
    }

    /// The `count` iterations from `first` on. Only the last strip may have fewer than [`SIDE`].
    fn strip(
        &self,
        builder: Builder<'a>,
        first: Value<'a>,
        count: Value<'a>,
        carried: &[Value<'a>],
    ) -> Result<Values<'a>> {
        let Contraction { counted, operands, .. } = self.contraction;
        let threads = [Axis::X, Axis::Y].map(|axis| thread_id(builder, axis));
        let cannot_wrap = if counted.unsigned { Flags::NUW } else { Flags::NSW };
        let index = |builder: Builder<'a>, step| {
            builder.flagged(Kind::AddI, &[first, builder.resize(step, first.scalar(), false)], cannot_wrap)
        };
        let mut fetched = Vec::new();
        for (operand, &tile) in operands.iter().zip(&self.tiles) {
            for [step, place] in shares(builder, operand, threads) {
                let index =
                    index(builder, builder.apply(Kind::MinSI, &[step, builder.with_constant(Kind::SubI, count, 1)]));
                let id = global_id(builder, operand.axis, tile.columns, place);
                fetched.push((tile, step, place, self.contraction.fetch(builder, operand, id, index)?));
            }
        }
        // The tiles are free once all have finished the last strip, which this thread waits for with its loads in flight.
        barrier(builder);
        fetched.into_iter().for_each(|(tile, step, place, value)| tile.store(builder, step, place, value));
        barrier(builder);

        let inner = self.repeat(builder, count, carried, |inside, step, carried| {
            let mut cloner = Cloner::default();
            cloner.0.set(counted.index, index(inside, step));
            cloner.0.set_each(&counted.carried, carried);
            for (operand, tile) in operands.iter().zip(&self.tiles) {
                cloner.0.set(operand.value, tile.load(inside, step, threads[operand.axis as usize]));
            }
            cloner.translate_all(inside, &self.contraction.arithmetic())?;
            Ok(cloner.0.all(&counted.body.terminator().operands()))
        })?;
        inner.set_attr(names::UNROLL, builder.number_attr(UNROLL));
        Ok(inner.results())
    }
}

/// The elements of an operand's tile that a thread fetches, each as an iteration of the strip and a place along the
/// operand's axis. Neighbouring threads get neighbours in memory.
fn shares<'a>(builder: Builder<'a>, operand: &Operand<'a>, [x, y]: [Value<'a>; 2]) -> Vec<[Value<'a>; 2]> {
    let constant = |kind, value, number: u32| builder.with_constant(kind, value, number.into());
    let lower_half = constant(Kind::AddI, y, HEIGHT);
    match (operand.axis, operand.is_along_index) {
        (Axis::X, true) => vec![[x, y], [x, lower_half]],
        (Axis::X, false) => vec![[y, x], [lower_half, x]],
        (_, true) => vec![[x, y]],
        (_, false) => {
            let step =
                builder.apply(Kind::AddI, &[constant(Kind::MulI, y, 2), constant(Kind::ShRUI, x, HEIGHT.ilog2())]);
            vec![[step, constant(Kind::AndI, x, HEIGHT - 1)]]
        }
    }
}
