//! `plan-keep-rows`: a row that a block reads in several passes stays in shared memory between them.
//!
//! The caches keep short rows by themselves. Long ones, of all the resident blocks together, overflow them, and each pass
//! would read DRAM again. A thread reads back only what it put there itself, so no barrier is needed.

use kopt_dialects::{Access, Builder, Function, Kind, Loop, Op, PassContext, Result, Space, Value};

use super::Transformation;
use crate::ids::uncast;
use crate::{
    analysis::{
        Uniformity, UniformityAnalysis,
        address::{Addresses, no_alias},
    },
    loops::strided::Strided,
    plan::{
        draft::{Draft, Failure},
        recipe::{Assumption, Recipe},
        search::Survey,
        shared,
    },
};

pub(super) static STEP: Transformation =
    Transformation::new("plan-keep-rows", "Keep in shared memory a row that an entry reads more than once", apply)
        .proposed_by(propose, "its row kept in shared memory");

/// Six blocks with this much fit on a multiprocessor.
const ROW_BYTES: u64 = 32 << 10;

/// How far back two addresses are compared.
const MAX_DEPTH: u32 = 12;

/// A loop in which a block's threads go along a row, from their own ids up to a parameter.
struct Pass<'a> {
    op: Op<'a>,
    index: Value<'a>,
    /// The first index, the bound and the step.
    range: [Value<'a>; 3],
    /// What each iteration loads from global memory.
    loads: Vec<Access<'a>>,
}

/// The loads of one row: the first pass's, and each later one with its own index.
struct Row<'a> {
    loads: Vec<(Access<'a>, Value<'a>)>,
    /// The position of the parameter that is its length.
    length: usize,
}

impl<'a> Pass<'a> {
    fn of(op: Op<'a>) -> Option<Self> {
        let (index, range, body) = match Loop::of(op) {
            Some(counted) => (counted.index, [counted.lower, counted.upper, counted.step], counted.body.body()),
            None => Strided::of(op).and_then(|it| Some((it.counter, [it.first(), it.limit()?, it.step], it.body())))?,
        };
        // With a short step from a small start, the index is from 0 to the bound and does not wrap.
        let is_short = |value: Value<'a>| {
            uncast(value).def_of(Kind::BlockDim).is_some() || value.constant().is_some_and(|it| it <= 1024)
        };
        let starts_at_id = uncast(range[0]).def_of(Kind::ThreadId).is_some();
        (starts_at_id && is_short(range[2]) && index.scalar().bits() >= 32).then_some(())?;
        let is_plain = |it: &Access<'a>| {
            it.stored.is_none() && !it.volatile && it.ty.bytes().is_power_of_two() && it.ty.bytes() <= 16
        };
        Some(Self { op, index, range, loads: body.into_iter().filter_map(Access::of).filter(is_plain).collect() })
    }

    /// Whether `one`, here, is `other` in the same iteration of `later`.
    fn matches(&self, one: Value<'a>, later: &Self, other: Value<'a>, depth: u32) -> bool {
        let alike = |(a, b): (Op<'a>, Op<'a>)| {
            let is_same = (a.kind(), one.type_(), a.attrs()) == (b.kind(), other.type_(), b.attrs());
            let operands = a.operands().into_iter().zip(b.operands());
            is_same && is_arithmetic(a) && operands.into_iter().all(|(a, b)| self.matches(a, later, b, depth - 1))
        };
        one == other
            || (one, other) == (self.index, later.index)
            || depth > 0 && one.def().zip(other.def()).is_some_and(alike)
    }

    /// Whether a value is the same in every thread of the block that has the same index.
    fn is_by_index(&self, value: Value<'a>, uniformity: &UniformityAnalysis<'a>, depth: u32) -> bool {
        let from_such = |op: Op<'a>| {
            let is_id = op.kind().is_launch_id() || op.kind().sees_gangs();
            is_arithmetic(op)
                && !is_id
                && op.operands().into_iter().all(|it| self.is_by_index(it, uniformity, depth - 1))
        };
        let is_fixed = uniformity.of(value) == Uniformity::Block && !self.op.defines_inside(value);
        value == self.index || is_fixed || depth > 0 && value.def().is_some_and(from_such)
    }
}

fn is_arithmetic(op: Op<'_>) -> bool {
    op.region_count() == 0
        && op.is_pure()
        && !matches!(op.kind(), Kind::Freeze | Kind::Poison)
        && op.results().len() == 1
}

fn find<'a>(function: Function<'a>, cx: &PassContext<'a>) -> Option<Row<'a>> {
    let ops = function.0.walk();
    // In a loop of rows, a fast thread would overwrite what a slow one with the same index has yet to read.
    let passes = ops.iter().filter(|op| op.enclosing().all(|ancestor| ancestor.kind() == Kind::If));
    let passes: Vec<_> = passes.filter_map(|&op| Pass::of(op)).collect();
    (passes.len() > 1).then_some(())?;
    let (addresses, uniformity) = (cx.analysis::<Addresses>(function), cx.analysis::<UniformityAnalysis>(function));
    let is_unwritten = |load: &Access<'a>| {
        let address = addresses.of(load.address);
        let leaves_alone = |&op: &Op<'a>| match Access::of(op) {
            Some(access) => access.stored.is_none() || no_alias(address, addresses.of(access.address)),
            None if matches!(op.kind(), Kind::Atomic | Kind::AtomicCas) => {
                no_alias(address, addresses.of(op.operand(0)))
            }
            None => !op.is_device_fence(),
        };
        address.space == Space::Global && ops.iter().all(leaves_alone)
    };
    passes.iter().enumerate().find_map(|(number, first)| {
        let length =
            Some(uncast(first.range[1])).filter(|it| it.def().is_none() && it.block() == Some(function.body()))?;
        let follows = |later: &&Pass<'a>| {
            let is_dominated = later.op.ancestors().any(|ancestor| ancestor.block() == first.op.block());
            is_dominated && first.range.iter().zip(later.range).all(|(&a, b)| first.matches(a, later, b, MAX_DEPTH))
        };
        let row = |load: &Access<'a>| {
            let again = passes[number + 1..].iter().filter(follows).flat_map(|later| {
                let is_same =
                    |it: &&Access<'a>| it.ty == load.ty && first.matches(load.address, later, it.address, MAX_DEPTH);
                later.loads.iter().filter(is_same).map(|&it| (it, later.index)).collect::<Vec<_>>()
            });
            let loads: Vec<_> = [(*load, first.index)].into_iter().chain(again).collect();
            let is_kept =
                loads.len() > 1 && first.is_by_index(load.address, &uniformity, MAX_DEPTH) && is_unwritten(load);
            is_kept.then_some(Row { loads, length: length.position() })
        };
        first.loads.iter().find_map(row)
    })
}

impl Row<'_> {
    fn limit(&self) -> Assumption {
        Assumption::AtMost { parameter: self.length, value: (ROW_BYTES / self.loads[0].0.ty.bytes()) as i64 }
    }
}

fn propose(survey: &Survey<'_, '_>) -> Result<Vec<Recipe>> {
    if !survey.rereads() {
        return Ok(Vec::new());
    }
    let limit = survey.prepared(survey.start, |function| find(function, survey.cx).map(|row| row.limit()))?;
    let keeping = |recipe: &Recipe| {
        let mut recipe = recipe.with(&STEP, 1);
        recipe.assumptions.push(limit?);
        Some(recipe)
    };
    Ok([survey.start, &survey.best.recipe].into_iter().filter_map(keeping).collect())
}

fn apply<'a>(draft: &mut Draft<'a>, cx: &PassContext<'a>) -> Result<(), Failure<'a>> {
    let function = draft.function;
    if draft.recipe().setting(&STEP).is_none() {
        return Ok(());
    }
    let Some(row) = find(function, cx).filter(|row| draft.recipe().assumptions.contains(&row.limit())) else {
        return Err(draft.blocked(function.0, "it reads no row more than once"));
    };
    let (start, ty) = (shared::allocate(function, ROW_BYTES), row.loads[0].0.ty);
    for (number, (load, index)) in row.loads.into_iter().enumerate() {
        let builder = Builder::before(load.op.next().expect("a terminator follows")).at(load.op.location());
        let slot = builder.indexed(start, index, ty.bytes());
        match number {
            0 => builder.store(slot, load.op.result(), ty.bytes(), false),
            _ => load.op.replace_with(&[builder.load(slot, ty, ty.bytes(), false)]),
        }
    }
    function.eliminate_dead_code();
    Ok(())
}
