//! `plan-share-rows`: a warp for each instance. Its lanes share the iterations of each loop along a row, and then combine
//! what they have reduced. They all run the rest of the instance, where only the first writes.

use kopt_dialects::{
    Access, Axis, Builder, Cloner, Combiner, Flags, Function, Kind, Op, PassContext, Predicate, Result, Scalar,
    Translate, Value, Values, WARP_SIZE, names, ops, target::MAX_ACCESS_BYTES,
};

use super::{Walk, reduction::Reduction};
use crate::{
    analysis::{address::Addresses, strides::Strides},
    plan::{
        draft::{Draft, Failure},
        recipe::{Assumption, Layout, Recipe},
        search::Survey,
        steps::{Transformation, batch, threads},
    },
    simplify::simplify,
    warp::{combining, expand::gang_barrier},
};

pub(in crate::plan::steps) static STEP: Transformation =
    Transformation::new("plan-share-rows", "Give each instance of an entry a warp, which shares its row", apply)
        .proposed_by(propose, "a warp for each row");

/// The instances of a block.
const ROWS: u32 = 4;

/// The most neighbouring elements that a lane takes at once.
const MAX_RUN: u64 = 8;

/// The registers for loads in flight, with which fewer rows are resident.
const BATCH: u32 = 32;

const LANES: i64 = WARP_SIZE as i64;

struct Shared<'a> {
    walk: Walk<'a>,
    reductions: Vec<Reduction<'a>>,
    /// The neighbouring iterations that a lane takes together, so that their accesses merge.
    run: i64,
}

fn propose(survey: &Survey<'_, '_>) -> Result<Vec<Recipe>> {
    let Some(tiled) = survey.tiled(survey.start, [ROWS, 1, 1]).filter(|_| survey.has_loops()) else {
        return Ok(Vec::new());
    };
    if survey.prepared(&tiled, |function| find(function, survey.cx).is_empty())? {
        return Ok(Vec::new());
    }
    let recipe = Recipe { layout: Layout { team: WARP_SIZE, ..tiled.layout }, ..tiled.with(&STEP, 1) };
    let any_size = recipe.without(|it| matches!(it, Assumption::Aligned { .. } | Assumption::Multiple { .. }));
    Ok([recipe, any_size].into_iter().flat_map(|recipe| [recipe.clone(), recipe.with(&batch::STEP, BATCH)]).collect())
}

/// The loops to share. There are none if the rest of the kernel cannot run in all lanes alike.
fn find<'a>(function: Function<'a>, cx: &PassContext<'a>) -> Vec<Shared<'a>> {
    let (addresses, strides) = (cx.analysis::<Addresses>(function), Strides::new(function, Axis::X));
    let differs = |op: &Op<'a>| match op.kind() {
        Kind::Atomic | Kind::AtomicCas => op.result().is_used(),
        kind => matches!(kind, Kind::Alloca | Kind::Freeze),
    };
    let shared = |op: Op<'a>| {
        let walk = Walk::of(op, &addresses, &strides)?;
        let counted = &walk.counted;
        let reductions = (0..counted.carried.len()).map(|it| Reduction::of(counted, it)).collect::<Option<_>>()?;
        let narrowest = walk.along.iter().map(|access| access.ty.bytes().next_power_of_two()).min()?;
        let zeros = addresses.ranges.of(counted.lower).zeros.min(addresses.ranges.of(counted.upper).zeros);
        let run = (MAX_ACCESS_BYTES / narrowest).clamp(1, MAX_RUN).min(1 << zeros.min(MAX_RUN.ilog2()));
        Some(Shared { walk, reductions, run: run as i64 })
    };
    let ops = function.0.walk();
    if ops.iter().any(differs) { Vec::new() } else { ops.into_iter().filter_map(shared).collect() }
}

fn apply<'a>(draft: &mut Draft<'a>, cx: &PassContext<'a>) -> Result<(), Failure<'a>> {
    let function = draft.function;
    if draft.recipe().setting(&STEP).is_none() {
        return Ok(());
    }
    let loops = find(function, cx);
    if loops.is_empty() || draft.state.layout.tile != Some([ROWS, 1, 1]) {
        return Err(draft.blocked(function.0, "it has no loop along a row whose iterations may be regrouped"));
    }
    let lane = renumber(function);
    let is_shared = |op: &Op<'a>| op.ancestors().any(|ancestor| loops.iter().any(|it| it.walk.op == ancestor));
    let writes =
        |op: &Op<'a>| ops::AnyAtomic::of(*op).is_some() || Access::of(*op).is_some_and(|it| it.stored.is_some());
    for op in function.0.walk().into_iter().filter(|op| writes(op) && !is_shared(op)) {
        let here = Builder::before(op);
        synchronise(here);
        threads::only_if(here, here.compare_with(Predicate::Eq, lane, 0), |inside| {
            Cloner::default().translate(inside, op)
        })?;
        synchronise(here);
        op.erase();
    }
    for shared in &loops {
        let (here, stores) = (Builder::before(shared.walk.op), shared.walk.op.walk().iter().any(writes));
        stores.then(|| synchronise(here));
        let results = shared.build(here, lane)?;
        stores.then(|| synchronise(here));
        shared.walk.op.replace_with(&results);
    }
    function.eliminate_dead_code();
    simplify(function, cx);
    draft.state.layout.team = WARP_SIZE;
    Ok(())
}

/// The instance's accesses were in order, so one lane's must now wait for another's.
fn synchronise(builder: Builder<'_>) {
    gang_barrier(builder).set_attr(names::WHOLE_GANG, builder.unit_attr());
}

/// Gives each warp the ids of one instance, and returns the lane.
fn renumber(function: Function<'_>) -> Value<'_> {
    let ids: Vec<_> = function.launch_ids().collect();
    let start = Builder::before(function.body().first().expect("it has a terminator"));
    let exact = |kind, left, right| start.flagged(kind, &[left, right], Flags::NSW | Flags::NUW);
    let thread = threads::read(start, Kind::ThreadId, Axis::X);
    let [warp, lane] = [Kind::DivUI, Kind::RemUI].map(|kind| start.with_constant(kind, thread, LANES));
    let rows = |kind| exact(Kind::MulI, threads::read(start, kind, Axis::X), start.int(Scalar::I32, ROWS.into()));
    let (id, size) = (exact(Kind::AddI, rows(Kind::BlockId), warp), rows(Kind::GridDim));
    for op in ids {
        let here = Builder::before(op);
        let value = match (op.kind(), op.keyword::<Axis>()) {
            (Kind::GlobalId, Axis::X) => id,
            (_, Axis::X) => size,
            (kind, axis) => threads::read(here, kind, axis),
        };
        op.replace_with(&[here.resize(value, op.result().scalar(), true)]);
    }
    function.set_block_size([i64::from(ROWS) * LANES, 1, 1]);
    lane
}

impl<'a> Shared<'a> {
    /// Builds the loop for one lane, and returns the results of the whole.
    fn build(&self, builder: Builder<'a>, lane: Value<'a>) -> Result<Values<'a>> {
        let (old, ty, span) = (&self.walk.counted, self.walk.counted.index.scalar(), self.run * LANES);
        // A part of an integer sum may overflow where the whole does not.
        let links = self.reductions.iter().flat_map(|reduction| &reduction.links);
        links
            .filter(|link| !link.flags().is_empty() && link.result().scalar().is_int())
            .for_each(|link| link.set_flags(Flags::empty()));

        // The loop counts rounds, since the index might wrap after the last.
        let first = builder.with_constant(Kind::MulI, builder.resize(lane, ty, true), self.run);
        let end = builder.apply(if old.unsigned { Kind::MaxUI } else { Kind::MaxSI }, &[old.upper, old.lower]);
        let length = builder.apply(Kind::SubI, &[end, old.lower]);
        let has_more = builder.compare(Predicate::Ult, first, builder.with_constant(Kind::AndI, length, span - 1));
        let whole = builder.with_constant(Kind::ShRUI, length, span.ilog2().into());
        let rounds = builder.apply(Kind::AddI, &[whole, builder.resize(has_more, ty, false)]);

        let is_first = builder.compare_with(Predicate::Eq, lane, 0);
        let start = |(reduction, &initial): (&Reduction<'a>, &Value<'a>)| {
            let neutral = match reduction.combiner {
                combiner if combining::is_idempotent(combiner) => return initial,
                Combiner::Add if initial.scalar().is_float() => builder.float(initial.ty(), -0.0),
                combiner => combining::identity(builder, combiner, initial.ty()),
            };
            builder.select(is_first, initial, neutral)
        };
        let initial: Values<'a> = self.reductions.iter().zip(&old.initial).map(start).collect();
        let is_small = !old.unsigned && old.lower.signed_constant().is_some_and(|lower| lower >= 0);
        let flags = if is_small { Flags::NSW } else { Flags::empty() };
        let bounds = [builder.int(ty, 0), rounds, builder.int(ty, 1)];
        let new = threads::repeat(builder, bounds, &initial, |inside, round, mut carried| {
            let add = |left, right| inside.flagged(Kind::AddI, &[left, right], flags);
            let index = add(add(inside.flagged(Kind::MulI, &[round, inside.int(ty, span)], flags), first), old.lower);
            let mut cloner = Cloner::default();
            for next in 0..self.run {
                cloner.0.set(old.index, add(index, inside.int(ty, next)));
                cloner.0.set_each(&old.carried, &carried);
                carried = cloner.inline(inside, old.body)?;
            }
            Ok(carried)
        })?;

        let combine = |(reduction, part): (&Reduction<'a>, Value<'a>)| {
            let reduce = builder.op(Kind::Reduce, &[part]).keyword(reduction.combiner);
            reduce.marked(names::WHOLE_GANG, true).value(part.ty())
        };
        Ok(self.reductions.iter().zip(new.results()).map(combine).collect())
    }
}
