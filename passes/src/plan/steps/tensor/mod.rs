//! `plan-tensor-cores`: runs a [`Product`] of matrices on the tensor cores.
//!
//! A block of four warps stands for a square tile of the result. Its [`pipeline`] stages each [`factor`] through a ring
//! of [`tile`]s in shared memory, and multiplies them. Its [`epilogue`] then runs the kernel's own code for each of the
//! tile's instances, with their sums in place of the loop.

mod epilogue;
mod factor;
mod flatten;
mod pipeline;
mod product;
mod runs;
mod sums;
mod tile;

use kopt_dialects::{
    Access, Axis, Builder, Factors, Flags, Function, Kind, Loop, Op, PassContext, Result, Scalar, Scope, Types, Value,
    Values, WARP_SIZE, names,
};

pub(super) use self::flatten::STEP as FLATTEN;
use self::{epilogue::Epilogue, pipeline::Pipeline, product::Product, runs::Runs, sums::Sums};
use super::Transformation;
use crate::{
    analysis::{address::Addresses, products::SumOfProducts},
    plan::{
        draft::{Draft, Failure},
        recipe::{Assumption, Layout, Recipe},
        search::Survey,
        shared,
    },
    simplify::simplify,
};

pub(super) static STEP: Transformation =
    Transformation::new("plan-tensor-cores", "Run an entry's product of matrices on the tensor cores", apply)
        .proposed_by(propose, "its product on the tensor cores");

/// The sides of a block's tile of the result. The larger needs half the traffic, and the smaller fills a GPU sooner.
const SIDES: [u32; 2] = [128, 64];

/// The threads of a block: two warps by two.
const THREADS: u32 = 4 * WARP_SIZE;

/// What a thread copies at once, and a row of one of `ldmatrix`'s tiles.
const CHUNK_BYTES: i64 = 16;

/// The orders of the launch's axes. The product's rows and columns must lie along y and x.
const ORDERS: [[u8; 3]; 6] = [[0, 1, 2], [1, 0, 2], [2, 1, 0], [1, 2, 0], [0, 2, 1], [2, 0, 1]];

impl Recipe {
    pub(in crate::plan) fn uses_tensor_cores(&self) -> bool {
        self.setting(&STEP).is_some()
    }
}

/// Whether the kernel's flags and the chip allow factors of this format.
fn is_allowed<'a>(format: Factors, kernel: Function<'a>, cx: &PassContext<'a>) -> bool {
    cx.chip().has(format.feature()) && (format != Factors::TF32 || kernel.0.attr(names::TF32).is_some())
}

/// A quick test, before any copy of the kernel is made. A sum may still be in memory, so this looks at products alone.
fn may_have_product<'a>(kernel: Function<'a>, cx: &PassContext<'a>) -> bool {
    let in_loops = kernel.0.walk().into_iter().filter_map(Loop::of).flat_map(|counted| counted.body.body());
    in_loops.filter_map(SumOfProducts::format_of).any(|format| is_allowed(format, kernel, cx))
}

fn propose(survey: &Survey<'_, '_>) -> Result<Vec<Recipe>> {
    let (kernel, cx) = (survey.kernel, survey.cx);
    let Some(start) = flatten::tiled(survey).filter(|_| may_have_product(kernel, cx)) else { return Ok(Vec::new()) };
    let oriented = |axes| Recipe { layout: Layout { axes, ..start.layout }, ..start.with(&STEP, SIDES[0]) };
    let has_own_axes = start.assumptions.iter().any(|it| matches!(it, Assumption::Matrix { .. }));
    let mut found = Vec::new();
    for axes in ORDERS.into_iter().take(if has_own_axes { 1 } else { ORDERS.len() }) {
        let outline = survey.prepared(&oriented(axes), |function| {
            let addresses = cx.analysis::<Addresses>(function);
            let product = Product::find(function, &addresses).filter(|it| is_allowed(it.format, kernel, cx))?;
            Some((stores_along_x(function, &addresses), product.counts(), product.format))
        })?;
        found.extend(outline.map(|outline| (axes, outline)));
        if outline.is_some_and(|(is_coalesced, ..)| is_coalesced) {
            found.reverse();
            break;
        }
    }
    let Some(&(axes, (_, counts, format))) = found.first() else { return Ok(Vec::new()) };

    let of = CHUNK_BYTES as u64 / format.element().bytes();
    let aligned = oriented(axes).map_assumptions(|assumption| match assumption {
        Assumption::Multiple { parameter, .. } if !is_fixed(survey.start, parameter) => {
            Some(Assumption::Multiple { parameter, of })
        }
        other => Some(other),
    });
    let ragged = aligned.without(|it| matches!(it, Assumption::Aligned { .. } | Assumption::Multiple { .. }));
    let tiled =
        |(recipe, side): (&Recipe, u32)| Recipe { layout: layout(axes, counts, side), ..recipe.with(&STEP, side) };
    Ok([(&aligned, SIDES[0]), (&aligned, SIDES[1]), (&ragged, SIDES[1])].map(tiled).into())
}

fn is_fixed(recipe: &Recipe, position: usize) -> bool {
    recipe.assumptions.iter().any(|it| matches!(*it, Assumption::Equal { parameter, .. } if parameter == position))
}

/// Whether neighbours along x write neighbouring elements.
fn stores_along_x<'a>(function: Function<'a>, addresses: &Addresses<'a>) -> bool {
    let store = function.0.walk().into_iter().filter_map(Access::of).rfind(|access| access.stored.is_some());
    store.and_then(|store| Runs::along(Axis::X, 1, &addresses.ranges).of(store.address)).is_some_and(|it| it.is_near())
}

/// The layout for tiles of this side, where an instance has `counts` sums along x and along y.
fn layout(axes: [u8; 3], counts: [u32; 2], side: u32) -> Layout {
    let [width, height] = counts.map(|count| side / count);
    let columns = width.min(WARP_SIZE.max(THREADS / height));
    let rows = height.min(THREADS / columns);
    let (instances, team) = ([width / columns, height / rows, 1], THREADS / (columns * rows));
    Layout { axes, instances, regroup: true, tile: Some([width, height, 1]), team, ..Layout::default() }
}

fn apply<'a>(draft: &mut Draft<'a>, cx: &PassContext<'a>) -> Result<(), Failure<'a>> {
    let (function, wanted, Some(side)) = (draft.function, draft.recipe().layout, draft.recipe().setting(&STEP)) else {
        return Ok(());
    };
    let addresses = cx.analysis::<Addresses>(function);
    let fits = |it: &Product<'a>| {
        is_allowed(it.format, draft.kernel, cx)
            && SIDES.contains(&side)
            && wanted == layout(wanted.axes, it.counts(), side)
    };
    let (Some(product), Some(tile)) = (Product::find(function, &addresses).filter(fits), wanted.tile) else {
        return Err(draft.blocked(function.0, "it has no product of matrices that the tensor cores can take"));
    };
    let pipeline = Pipeline::new(&product, side.into(), &addresses.ranges, cx.chip());
    if side == SIDES[0] && pipeline.is_ragged() {
        return Err(draft.blocked(product.op, "the single elements of so large a tile would not fit in registers"));
    }
    let block = [tile[0] / wanted.instances[0] * wanted.team, tile[1] / wanted.instances[1], 1];
    let epilogue = Epilogue::new(function, &product, &addresses.ranges);
    let builder = Builder::before(function.body().terminator()).at(product.op.location());
    let memory = shared::allocate(function, pipeline.bytes() as u64);
    let place = Place::new(builder, memory, side.into(), block[0].into(), tile);

    let sums = pipeline.build(builder, &place)?;
    epilogue.build(builder, &Sums { place: &place, interleaving: pipeline.interleaving() }, &sums)?;
    epilogue.erase_original();
    rename_ids(function, tile);
    function.set_block_size(block.map(i64::from));
    // Otherwise ptxas may spill the sums to fit more blocks.
    function.0.set_attr(names::MIN_BLOCKS, builder.number_attr(2));
    function.eliminate_dead_code();
    simplify(function, cx);
    draft.state.layout = wanted;
    Ok(())
}

/// Gives the ids that are left their values in the new launch.
fn rename_ids(function: Function<'_>, tile: [u32; 3]) {
    for op in function.launch_ids() {
        let (builder, axis) = (Builder::before(op), op.keyword::<Axis>());
        let read = |kind| builder.op(kind, &[]).keyword(axis).value(op.result().ty());
        match op.kind() {
            Kind::GlobalId => op.replace_with(&[read(Kind::BlockId)]),
            Kind::GlobalSize => op.replace_with(&[times(builder, read(Kind::GridDim), tile[axis as usize].into())]),
            _ => {}
        }
    }
}

/// Where a thread is.
struct Place<'a> {
    /// The side of the block's tile.
    side: i64,
    /// The block's shared memory.
    memory: Value<'a>,
    /// The global ids of the block's first instance, along x and y.
    origin: [Value<'a>; 2],
    thread: Value<'a>,
    /// The first column and row of the warp's quarter of the tile.
    corner: [Value<'a>; 2],
}

impl<'a> Place<'a> {
    fn new(builder: Builder<'a>, memory: Value<'a>, side: i64, block_width: i64, tile: [u32; 3]) -> Self {
        let read = |kind, axis| builder.op(kind, &[]).keyword::<Axis>(axis).value(Scalar::I32);
        let thread =
            add(builder, times(builder, read(Kind::ThreadId, Axis::Y), block_width), read(Kind::ThreadId, Axis::X));
        let origin =
            [Axis::X, Axis::Y].map(|axis| times(builder, read(Kind::BlockId, axis), tile[axis as usize].into()));
        let corner =
            [1, 2].map(|warps| times(builder, field(builder, thread, warps * i64::from(WARP_SIZE), 2), side / 2));
        Self { side, memory, origin, thread, corner }
    }

    /// The address of a byte of shared memory.
    fn address(&self, builder: Builder<'a>, variable: Value<'a>, constant: i64) -> Value<'a> {
        builder.offset(builder.indexed(self.memory, variable, 1), constant)
    }
}

/// A sum of positions, which cannot overflow.
fn add<'a>(builder: Builder<'a>, left: Value<'a>, right: Value<'a>) -> Value<'a> {
    builder.flagged(Kind::AddI, &[left, right], Flags::NSW | Flags::NUW)
}

fn plus<'a>(builder: Builder<'a>, value: Value<'a>, number: i64) -> Value<'a> {
    add(builder, value, builder.int(value.ty(), number))
}

fn times<'a>(builder: Builder<'a>, value: Value<'a>, number: i64) -> Value<'a> {
    builder.flagged(Kind::MulI, &[value, builder.int(value.ty(), number)], Flags::NSW | Flags::NUW)
}

/// `value / step`, for a power of two.
fn over<'a>(builder: Builder<'a>, value: Value<'a>, step: i64) -> Value<'a> {
    builder.with_constant(Kind::ShRUI, value, step.ilog2().into())
}

/// `value / step % count`, for powers of two.
fn field<'a>(builder: Builder<'a>, value: Value<'a>, step: i64, count: i64) -> Value<'a> {
    builder.with_constant(Kind::AndI, over(builder, value, step), count - 1)
}

fn barrier(builder: Builder<'_>, scope: Scope) {
    builder.op(Kind::Barrier, &[]).keyword(scope).marked(names::WHOLE_GANG, scope == Scope::Gang).build();
}

/// A loop from 0 to `count` that is never unrolled. `body` gets the index and the carried values.
fn repeat<'a>(
    builder: Builder<'a>,
    count: Value<'a>,
    initial: &[Value<'a>],
    body: impl FnOnce(Builder<'a>, Value<'a>, &[Value<'a>]) -> Result<Values<'a>>,
) -> Result<Op<'a>> {
    let types: Types<'a> = initial.iter().map(|value| value.type_()).collect();
    let operands = [&[builder.zero(count.ty()), count, builder.int(count.ty(), 1)], initial].concat();
    let op = builder.op(Kind::For, &operands).result_types(&types).regions(1).number(names::UNROLL, 1).build();
    let block = op.add_block(0);
    let arguments: Values<'a> =
        operands[2..].iter().map(|it| block.add_argument(it.type_(), builder.location())).collect();
    let next = body(builder.within(block), arguments[0], &arguments[1..])?;
    builder.within(block).op(Kind::Yield, &next).build();
    Ok(op)
}
