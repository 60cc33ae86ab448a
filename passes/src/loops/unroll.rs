//! `spmd-unroll`: full loop unrolling. It replaces a small loop by its iterations, so that their accesses can merge.
//!
//! The trip count comes from running the loop on constants alone, so `for (s = 128; s > 0; s /= 2)` has one too.

use kopt_dialects::{
    Access, Block, Builder, Cloner, Function, Kind, Loop, Op, PassContext, Result, Scalar, Space, Translate, Value,
    names,
};
use rustc_hash::FxHashMap;
use smallvec::SmallVec;

use crate::{
    analysis::{fold::fold, operator::Operator},
    cost,
};

const MAX_TRIPS: usize = 32;

/// The levels of a reduction tree over the largest block, plus the exit test.
const MAX_TREE_ITERATIONS: usize = 11;

/// The trip count limit under `#pragma unroll`.
const MAX_ASKED_TRIPS: usize = 1024;

/// The most operations that one loop may become.
const MAX_OPS: usize = 1024;

/// The most operations that unrolling may add to one function.
const MAX_GROWTH: usize = 16 * MAX_OPS;

pub(crate) fn run<'a>(function: Function<'a>, _: &PassContext<'a>) -> Result<()> {
    unroll_loops(function).map(drop)
}

/// Returns whether anything was unrolled.
pub(crate) fn unroll_loops(function: Function<'_>) -> Result<bool> {
    let mut unroller = Unroller { budget: MAX_GROWTH };
    unroller.visit(function.body().ops())?;
    Ok(unroller.budget < MAX_GROWTH)
}

struct Unroller {
    budget: usize,
}

impl Unroller {
    fn visit(&mut self, ops: Vec<Op<'_>>) -> Result<()> {
        for op in ops {
            op.blocks().into_iter().try_for_each(|block| self.visit(block.ops()))?;
            let (max_trips, max_ops) = match op.number(names::UNROLL) {
                None => (MAX_TRIPS, MAX_OPS),
                Some(0) => (MAX_ASKED_TRIPS, MAX_GROWTH),
                // A loop with more iterations than its unroll factor is left to LLVM.
                Some(factor) => {
                    (usize::try_from(factor).map_or(MAX_ASKED_TRIPS, |factor| factor.min(MAX_ASKED_TRIPS)), MAX_GROWTH)
                }
            };
            let Some(trips) = trip_count(op, max_trips) else { continue };
            let inside = op.walk();
            if op.attr(names::UNROLL).is_none() && trips > 1 && gains_nothing(op, &inside, trips) {
                continue;
            }
            let size = trips * inside.iter().map(|&inner| cost::code_size(inner)).sum::<usize>();
            if size <= max_ops.min(self.budget) {
                self.budget -= size;
                // An inner loop's bounds may have become constant.
                self.visit(unroll(op, trips)?)?;
            } else {
                op.missed("budget", || {
                    let most = max_ops.min(self.budget);
                    let cure =
                        if size <= self.budget { "ask for it with `#pragma unroll`" } else { "shorten the loop" };
                    format!(
                        "not unrolled: {trips} iterations would make {size} instructions, over the budget of {most}; {cure}"
                    )
                });
            }
        }
        Ok(())
    }
}

/// Whether barriers or inner loops would still keep the iterations' accesses from merging, and SROA gains nothing.
fn gains_nothing<'a>(op: Op<'a>, inside: &[Op<'a>], trips: usize) -> bool {
    let separates_iterations = |inner: &Op<'a>| match inner.kind() {
        Kind::Barrier => trips > MAX_TREE_ITERATIONS,
        Kind::For => inner.operands()[..3].iter().all(|&bound| bound.constant().is_some() || !op.defines_inside(bound)),
        _ => false,
    };
    let is_private = |&inner: &Op<'a>| Access::of(inner).is_some_and(|access| access.space() == Space::Private);
    inside.iter().any(separates_iterations) && !inside.iter().any(is_private)
}

/// Returns the operations that took the loop's place.
fn unroll<'a>(op: Op<'a>, trips: usize) -> Result<Vec<Op<'a>>> {
    let (builder, mut cloner) = (Builder::before(op), Cloner::default());
    let marker = builder.op(Kind::Poison, &[]).value(Scalar::BOOL).def().expect("it is a result");
    let mut run = |block: Block<'a>, arguments: &[Value<'a>]| {
        cloner.0.set_each(&block.arguments(), arguments);
        cloner.inline(builder, block)
    };
    let results = match Loop::of(op) {
        Some(counted) => {
            let [lower, step] = [counted.lower, counted.step].map(|bound| Constants::default().get(bound).unwrap_or(0));
            (0..trips as u64).try_fold(counted.initial, |carried, trip| {
                let index = builder.bits(counted.index.ty(), lower.wrapping_add(step.wrapping_mul(trip)));
                run(counted.body, &[&[index], &carried[..]].concat())
            })?
        }
        None => {
            let blocks = op.blocks();
            let mut passed = run(blocks[0], &op.operands())?;
            for _ in 1..trips {
                let next = run(blocks[1], &passed[1..])?;
                passed = run(blocks[0], &next)?;
            }
            passed[1..].into()
        }
    };
    let iterations = std::iter::successors(marker.next(), |new| new.next()).take_while(|&new| new != op).collect();
    marker.erase();
    op.replace_with(&results);
    Ok(iterations)
}

/// How often a loop's first region runs, if that is constant and small.
fn trip_count(op: Op<'_>, most: usize) -> Option<usize> {
    let mut constants = Constants::default();
    if let Some(counted) = Loop::of(op) {
        let ty = counted.index.scalar();
        let number = |bits| if counted.unsigned { i128::from(bits) } else { ty.signed(bits).into() };
        let [lower, upper, step] =
            [counted.lower, counted.upper, counted.step].map(|bound| constants.get(bound).map(number));
        let trips = ((upper? - lower?).max(0) as u128).div_ceil(step.filter(|&step| step > 0)? as u128);
        return (trips <= most as u128).then_some(trips as usize);
    }
    let (Kind::While, &[before, after]) = (op.kind(), &op.blocks()[..]) else { return None };
    let mut carried = constants.get_all(&op.operands());
    for trips in 1..=most + 1 {
        let passed = constants.run(before, &carried);
        if passed[0]? == 0 {
            return Some(trips);
        }
        carried = constants.run(after, &passed[1..]);
    }
    None
}

type Numbers = SmallVec<[Option<u64>; 4]>;

/// Evaluates code on constants. A value that is not constant is `None`.
#[derive(Default)]
struct Constants<'a>(FxHashMap<Value<'a>, Option<u64>>);

impl<'a> Constants<'a> {
    /// How far back a value from outside the loop is followed.
    const MAX_DEPTH: u32 = 8;

    fn get(&mut self, value: Value<'a>) -> Option<u64> {
        self.evaluate(value, Self::MAX_DEPTH)
    }

    fn get_all(&mut self, values: &[Value<'a>]) -> Numbers {
        values.iter().map(|&value| self.get(value)).collect()
    }

    fn evaluate(&mut self, value: Value<'a>, depth: u32) -> Option<u64> {
        match self.0.get(&value) {
            Some(&known) => known,
            None => value.constant().or_else(|| self.fold(value.def()?, depth.checked_sub(1)?)),
        }
    }

    fn fold(&mut self, op: Op<'a>, depth: u32) -> Option<u64> {
        // Fast-math flags may yet change a float's value, so floats are not folded.
        let operator = Operator::of(op).filter(|operator| !operator.ty.is_float())?;
        let operands =
            op.operands().into_iter().map(|operand| Some((operand.scalar(), self.evaluate(operand, depth)?)));
        fold(operator, &operands.collect::<Option<SmallVec<[_; 3]>>>()?)
    }

    /// Returns what the block's terminator passes on.
    fn run(&mut self, block: Block<'a>, arguments: &[Option<u64>]) -> Numbers {
        self.0.extend(block.arguments().into_iter().zip(arguments.iter().copied()));
        for op in block.body().into_iter().filter(|op| op.kind() != Kind::Constant) {
            let condition = (op.kind() == Kind::If).then(|| self.get(op.operand(0))).flatten();
            let results = match condition.and_then(|condition| op.entry(usize::from(condition == 0))) {
                Some(arm) => self.run(arm, &[]),
                None => [self.fold(op, Self::MAX_DEPTH)].into_iter().collect(),
            };
            self.0.extend(op.results().into_iter().zip(results.into_iter().chain(std::iter::repeat(None))));
        }
        self.get_all(&block.terminator().operands())
    }
}
