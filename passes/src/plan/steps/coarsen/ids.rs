//! Rewrites a kernel's ids and sizes in terms of a coarsened launch.

use kopt_dialects::{
    Access, Axis, Builder, Cloner, Flags, Function, Kind, Op, Result, Scalar, Space, Translate, Value,
};
use rustc_hash::FxHashSet;

/// On an id, until coarsening: it means the thread, and not the instance.
pub(in crate::plan::steps) const PHYSICAL_ID: &str = "plan.physical";

/// How a thread's instances lie along one axis.
pub(super) struct Coarsening {
    pub axis: Axis,
    pub count: u32,
}

impl Coarsening {
    /// Rewrites the ids as those of a thread's first instance, in 32 bits. Returns the constant 0 that is the
    /// placeholder for the instance's number in its thread.
    pub fn rewrite<'a>(&self, function: Function<'a>) -> Result<Value<'a>> {
        let is_physical = |op: &Op<'a>| op.attr(PHYSICAL_ID).is_some();
        let interleaved = if self.count > 1 && !function.launch_ids().any(|op| is_physical(&op)) {
            isolate_atomic_ending(function)?
        } else {
            FxHashSet::default()
        };
        let instance = Builder::before(function.body().first().expect("it has a terminator")).int(Scalar::I32, 0);
        let side = function.block_size().map(|mut sides| {
            sides[self.axis as usize] /= i64::from(self.count);
            function.set_block_size(sides);
            sides[self.axis as usize]
        });
        for op in function.launch_ids().filter(|op| op.keyword::<Axis>() == self.axis && !is_physical(op)) {
            let builder = Builder::before(op);
            let exact = |kind, left, right| builder.flagged(kind, &[left, right], Flags::NSW | Flags::NUW);
            let read = |kind| builder.op(kind, &[]).keyword(self.axis).value(Scalar::I32);
            let threads = || side.map_or_else(|| read(Kind::BlockDim), |side| builder.int(Scalar::I32, side));
            let scaled = |value| exact(Kind::MulI, value, builder.int(Scalar::I32, self.count.into()));
            let block_start = || exact(Kind::MulI, read(Kind::BlockId), threads());
            let apart = || exact(Kind::AddI, read(Kind::ThreadId), exact(Kind::MulI, instance, threads()));
            let value = match (op.kind(), interleaved.contains(&op)) {
                (Kind::ThreadId, true) => apart(),
                (Kind::GlobalId, true) => exact(Kind::AddI, scaled(block_start()), apart()),
                (Kind::ThreadId, _) => exact(Kind::AddI, scaled(read(Kind::ThreadId)), instance),
                (Kind::GlobalId, _) => {
                    exact(Kind::AddI, scaled(exact(Kind::AddI, block_start(), read(Kind::ThreadId))), instance)
                }
                (Kind::BlockDim, _) => scaled(threads()),
                (Kind::GlobalSize, _) => scaled(exact(Kind::MulI, read(Kind::GridDim), threads())),
                _ => continue,
            };
            op.replace_with(&[builder.resize(value, op.result().scalar(), true)]);
        }
        Ok(instance)
    }
}

/// Atomics cannot merge, so they coalesce best if instances are interleaved across threads. The mapping of instances to
/// threads may change at a barrier if every value that is live across it can be rematerialised. If that holds for
/// atomics after the last barrier, this gives that code ids of its own, and returns its operations.
fn isolate_atomic_ending<'a>(function: Function<'a>) -> Result<FxHashSet<Op<'a>>> {
    let top = function.body().ops();
    let Some(barrier) = top.iter().rposition(|op| op.kind() == Kind::Barrier) else { return Ok(FxHashSet::default()) };
    let ending = || top[barrier + 1..].iter().flat_map(|&op| [op].into_iter().chain(op.walk()));
    let is_global = |op: &Op<'a>| op.operand(0).scalar().space() != Some(Space::Shared);
    let has_atomics = ending().any(|op| op.kind() == Kind::Atomic && is_global(&op));
    if !has_atomics || ending().any(|op| op.kind().is_convergent() || Access::of(op).is_some() && is_global(&op)) {
        return Ok(FxHashSet::default());
    }
    let mut needed: FxHashSet<_> = ending().flat_map(Op::operands).collect();
    let mut sources = Vec::new();
    for &op in top[..barrier].iter().rev() {
        if op.results().iter().any(|result| needed.contains(result)) {
            if op.region_count() > 0 || !op.is_pure() || op.kind() == Kind::Freeze {
                return Ok(FxHashSet::default());
            }
            needed.extend(op.operands());
            sources.push(op);
        }
    }
    sources.reverse();
    let mut cloner = Cloner::default();
    cloner.translate_all(Builder::before(top[barrier + 1]), &sources)?;
    ending().for_each(|op| op.set_operands(&cloner.0.all(&op.operands())));
    let after = std::iter::successors(top[barrier].next(), |op| op.next());
    Ok(after.flat_map(|op| [op].into_iter().chain(op.walk())).collect())
}
