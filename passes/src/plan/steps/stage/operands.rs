//! `plan-stage-operands`: loop tiling for a [`Contraction`].
//!
//! The loop is strip-mined. For each strip, every thread fetches one element of each operand's tile, and the work-group
//! then runs the strip's iterations from the tiles, in their order.

use kopt_dialects::{
    Axis, Builder, Cloner, Flags, Kind, Op, PassContext, Predicate, Result, Scalar, Translate, Types, Value, Values,
    names,
};

use super::{SIDE, Tile, barrier, global_id, thread_id};
use crate::{
    analysis::address::Addresses,
    plan::{
        contraction::Contraction,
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

/// The work-groups of a block, which are the sums of a thread.
const GROUPS: [[u32; 3]; 2] = [[8, 8, 1], [4, 4, 1]];

fn propose(survey: &Survey<'_, '_>) -> Result<Vec<Recipe>> {
    let Some(tiled) = survey.in_tiles([SIDE, SIDE, 1]).filter(|_| survey.has_loops()) else { return Ok(Vec::new()) };
    let tiled = tiled.without(|it| matches!(it, Assumption::Aligned { .. } | Assumption::Multiple { .. }));
    let is_found = |function| Contraction::find(function, &survey.cx.analysis::<Addresses>(function)).is_some();
    let groups = GROUPS.into_iter().take(if survey.prepared(&tiled, is_found)? { GROUPS.len() } else { 0 });
    Ok(groups.map(|groups| tiled.with(&STEP, SIDE).in_groups(groups)).collect())
}

fn apply<'a>(draft: &mut Draft<'a>, cx: &PassContext<'a>) -> Result<(), Failure<'a>> {
    let function = draft.function;
    if draft.recipe().setting(&STEP).is_none() {
        return Ok(());
    }
    let found = Contraction::find(function, &cx.analysis::<Addresses>(function));
    let Some(contraction) = found.filter(|_| draft.state.layout.tile == Some([SIDE, SIDE, 1])) else {
        return Err(draft.blocked(function.0, "it has no loop whose operands a work-group shares"));
    };
    let tiles = contraction.operands.iter().map(|operand| Tile::new(function, operand.value.ty())).collect();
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
        let rest = builder.with_constant(Kind::AndI, length, side - 1);
        let whole = builder.with_constant(Kind::DivUI, length, side);
        let cannot_wrap = if counted.unsigned { Flags::NUW } else { Flags::NSW };
        let first = |builder: Builder<'a>, strip| {
            let flags = if counted.lower.constant() == Some(0) { cannot_wrap } else { Flags::empty() };
            builder.apply(
                Kind::AddI,
                &[counted.lower, builder.flagged(Kind::MulI, &[strip, builder.int(strip.ty(), side)], flags)],
            )
        };
        let main = self.repeat(builder, whole, &counted.initial, |inside, strip, carried| {
            self.strip(inside, first(inside, strip), None, carried)
        })?;
        let arm = |inside: Builder<'a>, has_rest| match has_rest {
            true => {
                self.strip(inside, first(inside, whole), Some(inside.resize(rest, Scalar::I32, false)), &main.results())
            }
            false => Ok(main.results()),
        };
        Ok(builder.branch(builder.compare_with(Predicate::Ne, rest, 0), &self.types(), arm)?.results())
    }

    /// The iterations from `first` on: a whole strip, or only `count` of them.
    fn strip(
        &self,
        builder: Builder<'a>,
        first: Value<'a>,
        count: Option<Value<'a>>,
        carried: &[Value<'a>],
    ) -> Result<Values<'a>> {
        let Contraction { counted, operands, .. } = self.contraction;
        let threads = [Axis::X, Axis::Y].map(|axis| thread_id(builder, axis));
        let cannot_wrap = if counted.unsigned { Flags::NUW } else { Flags::NSW };
        let index = |builder: Builder<'a>, step| {
            builder.flagged(Kind::AddI, &[first, builder.resize(step, first.scalar(), false)], cannot_wrap)
        };
        let mut fetched = Vec::new();
        for operand in operands {
            // Neighbouring threads read neighbouring elements.
            let [step, place] = if operand.is_along_index { threads } else { [threads[1], threads[0]] };
            let is_in_range =
                count.map_or(builder.int(Scalar::BOOL, 1), |it| builder.compare(Predicate::Slt, step, it));
            let id = global_id(builder, operand.axis, place);
            fetched.push((
                step,
                place,
                self.contraction.fetch(builder, operand, id, index(builder, step), is_in_range)?,
            ));
        }
        // The tiles are free once all have finished the last strip, which this thread waits for with its loads in flight.
        barrier(builder);
        self.tiles.iter().zip(fetched).for_each(|(tile, (step, place, value))| tile.store(builder, step, place, value));
        barrier(builder);

        let steps = count.unwrap_or_else(|| builder.int(Scalar::I32, SIDE.into()));
        let inner = self.repeat(builder, steps, carried, |inside, step, carried| {
            let mut cloner = Cloner::default();
            cloner.0.set(counted.index, index(inside, step));
            cloner.0.set_each(&counted.carried, carried);
            for (operand, tile) in operands.iter().zip(&self.tiles) {
                cloner.0.set(operand.value, tile.load(inside, step, threads[operand.axis as usize]));
            }
            cloner.translate_all(inside, &self.contraction.arithmetic())?;
            Ok(cloner.0.all(&counted.body.terminator().operands()))
        })?;
        if count.is_some() {
            inner.set_attr(names::UNROLL, builder.number_attr(1));
        }
        Ok(inner.results())
    }
}
