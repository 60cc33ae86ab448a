//! Runs the kernel's own code for each instance of the block, with its finished sums in place of the loop.
//!
//! A warp passes its sums through shared memory, a band of rows at a time. So the code is built once, and neighbouring
//! lanes have neighbouring columns, whatever the layout of the fragments. A lane takes a few instances side by side, so
//! that their accesses merge.

use std::ops::Range;

use kopt_dialects::{
    Access, Axis, Block, Builder, Cloner, Function, Kind, Op, Predicate, Result, Scope, Translate, Types, Value,
    Values, WARP_SIZE,
};

use super::{
    CHUNK_BYTES, add, barrier, field, over, plus,
    product::Product,
    repeat,
    sums::Sums,
    tile::{BAND, Split},
    times,
};
use crate::analysis::ranges::Ranges;

/// The most columns that a lane takes at once.
const MAX_COLUMNS: i64 = 8;

/// The most operations that its copies of the code may have together.
const MAX_OPS: usize = 2048;

const LANES: i64 = WARP_SIZE as i64;

pub(super) struct Epilogue<'a, 'p> {
    product: &'p Product<'a>,
    /// The reads of the global ids along x and y.
    ids: Vec<Op<'a>>,
    /// The rest of the kernel.
    ops: Vec<Op<'a>>,
    /// The instances that a lane takes at once. They all pass the guard if one does.
    width: i64,
}

/// One of the instances that a lane takes.
struct Instance<'a> {
    cloner: Cloner<'a>,
    /// For each of the loop's results.
    sums: Values<'a>,
}

impl<'a, 'p> Epilogue<'a, 'p> {
    pub fn new(function: Function<'a>, product: &'p Product<'a>, ranges: &Ranges<'a>) -> Self {
        let ids: Vec<_> =
            function.launch_ids().filter(|id| id.kind() == Kind::GlobalId && id.keyword::<Axis>() != Axis::Z).collect();
        // Then no branch or loop that is copied whole holds one.
        for &id in &ids {
            function.body().first().filter(|&first| first != id).inspect(|&first| id.move_before(first));
        }
        let all = function.0.walk();
        let store = all.iter().filter_map(|&op| Access::of(op)).rfind(|access| access.stored.is_some());
        let columns =
            store.map_or(1, |store| CHUNK_BYTES / store.ty.scalar.bytes().next_power_of_two() as i64).min(MAX_COLUMNS);
        let room = (MAX_OPS / (all.len() - product.op.walk().len())).max(1).ilog2();
        let zeros = product.guard.limits(Axis::X).map(|limit| ranges.of(limit).zeros).fold(room, u32::min);
        let ops = function.body().body().into_iter().filter(|op| !ids.contains(op)).collect();
        Self { product, ids, ops, width: (columns / product.matrices[0].count).clamp(1, 1 << zeros) }
    }

    pub fn erase_original(&self) {
        self.ids.iter().chain(&self.ops).rev().for_each(|op| op.erase());
    }

    /// `sums` are the pipeline's. They go through its shared memory, which has room for a band of each warp.
    pub fn build(&self, builder: Builder<'a>, memory: &Sums<'a, '_>, sums: &[Value<'a>]) -> Result<()> {
        let (place, bands) = (memory.place, memory.place.side / 2 / BAND);
        repeat(builder, builder.int(place.thread.ty(), bands), &[], |inside, band, _| {
            store_band(inside, memory, band, 0..bands, sums)?;
            barrier(inside, Scope::Gang);
            self.run_band(inside, memory, band)?;
            barrier(inside, Scope::Gang);
            Ok(Values::new())
        })
        .map(drop)
    }

    fn run_band(&self, builder: Builder<'a>, memory: &Sums<'a, '_>, band: Value<'a>) -> Result<()> {
        let place = memory.place;
        let [columns, rows] = [0, 1].map(|axis| self.product.matrices[axis].count);
        let across = place.side / 2 / columns / self.width;
        let (tasks, lane) = (across * (BAND / rows), field(builder, place.thread, 1, LANES));
        let run = |builder: Builder<'a>, task: Value<'a>| {
            let column = times(builder, field(builder, task, 1, across), self.width * columns);
            let row = times(builder, over(builder, task, across), rows);
            let id = |axis: usize, within, count| {
                add(builder, place.origin[axis], over(builder, add(builder, place.corner[axis], within), count))
            };
            let (x, y) = (id(0, column, columns), id(1, add(builder, times(builder, band, BAND), row), rows));
            let instance = |number: i64| {
                let mut cloner = Cloner::default();
                for op in &self.ids {
                    let id = if op.keyword::<Axis>() == Axis::X { plus(builder, x, number) } else { y };
                    cloner.0.set(op.result(), builder.resize(id, op.result().scalar(), true));
                }
                let load = |&[right, down]: &[i64; 2]| {
                    memory.load(
                        builder,
                        [Split(column, number * columns + right), Split(row, down)],
                        self.product.format.sum(),
                    )
                };
                Instance { cloner, sums: self.product.positions.iter().map(load).collect() }
            };
            self.jam(builder, &self.ops, &mut (0..self.width).map(instance).collect::<Vec<_>>())?;
            Ok(Values::new())
        };
        if tasks < LANES {
            let has_task = builder.compare_with(Predicate::Ult, lane, tasks);
            return builder
                .branch(has_task, &[], |inside, has_task| if has_task { run(inside, lane) } else { Ok(Values::new()) })
                .map(drop);
        }
        repeat(builder, builder.int(lane.ty(), tasks / LANES), &[], |inside, round, _| {
            run(inside, add(inside, times(inside, round, LANES), lane))
        })
        .map(drop)
    }

    /// Copies each operation for all the instances in turn. They go through the guard's branches together.
    fn jam(&self, builder: Builder<'a>, ops: &[Op<'a>], instances: &mut [Instance<'a>]) -> Result<()> {
        for &op in ops {
            let builder = builder.at(op.location());
            if op == self.product.op {
                instances.iter_mut().for_each(|instance| self.finish(builder, instance));
            } else if self.product.op.enclosing().any(|branch| branch == op) {
                let types: Types<'a> = instances.iter().flat_map(|_| op.results()).map(Value::type_).collect();
                let new = builder.branch(instances[0].cloner.0.get(op.operand(0)), &types, |inside, holds| {
                    let arm = op.entry(usize::from(!holds));
                    self.jam(inside, &arm.map(Block::body).unwrap_or_default(), instances)?;
                    let yielded = arm.map(|arm| arm.terminator().operands()).unwrap_or_default();
                    Ok(instances.iter().flat_map(|instance| instance.cloner.0.all(&yielded)).collect())
                })?;
                for (number, instance) in instances.iter_mut().enumerate() {
                    instance.cloner.0.set_each(&op.results(), &new.results()[number * op.results().len()..]);
                }
            } else {
                instances.iter_mut().try_for_each(|instance| instance.cloner.translate(builder, op))?;
            }
        }
        Ok(())
    }

    /// Gives an instance the loop's results: what it starts with, plus its sums.
    fn finish(&self, builder: Builder<'a>, Instance { cloner, sums }: &mut Instance<'a>) {
        let (product, counted) = (self.product, &self.product.counted);
        let (wide, has_iterations) = (
            product.format.sum(),
            product.has_iterations(builder, [counted.lower, counted.upper].map(|it| cloner.0.get(it))),
        );
        let kinds = if wide.is_float() { [Kind::AddF, Kind::SubF] } else { [Kind::AddI, Kind::SubI] };
        for ((result, start), &sum) in
            product.op.results().into_iter().zip(cloner.0.all(&counted.initial)).zip(sums.iter())
        {
            let narrowed =
                |total| builder.convert(Kind::Bitcast, builder.convert(Kind::TruncF, total, product.sum), start.ty());
            let value = if start.constant() == Some(0) && !product.is_subtracted {
                narrowed(sum)
            } else {
                let widened = builder.convert(Kind::ExtF, builder.convert(Kind::Bitcast, start, product.sum), wide);
                builder.select(
                    has_iterations,
                    narrowed(builder.apply(kinds[usize::from(product.is_subtracted)], &[widened, sum])),
                    start,
                )
            };
            cloner.0.set(result, value);
        }
    }
}

/// Stores the sums of `band`, one of `bands`. Tests of equality would become a jump through a table in memory.
fn store_band<'a>(
    builder: Builder<'a>,
    memory: &Sums<'a, '_>,
    band: Value<'a>,
    bands: Range<i64>,
    sums: &[Value<'a>],
) -> Result<()> {
    let middle = (bands.start + bands.end) / 2;
    if middle == bands.start {
        memory.store(builder, sums);
        return Ok(());
    }
    let (first, second) = sums.split_at(sums.len() / 2);
    let arm = |inside, is_first| {
        let (bands, sums) = if is_first { (bands.start..middle, first) } else { (middle..bands.end, second) };
        store_band(inside, memory, band, bands, sums).map(|()| Values::new())
    };
    builder.branch(builder.compare_with(Predicate::Ult, band, middle), &[], arm).map(drop)
}
