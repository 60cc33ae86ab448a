//! What an atomic does to memory, and when a block may do that for its threads.

use kopt_dialects::{
    Access, Axis, Builder, Cloner, Combiner, Flags, Function, Kind, Op, PassContext, Predicate, Result, Scalar, Space,
    Translate, Value, ops,
};
use rustc_hash::FxHashSet;

use crate::{
    analysis::{
        Uniformity, UniformityAnalysis,
        address::{Addresses, Footprint, no_alias},
    },
    plan::draft::Obstacle,
    warp::{combining, waits_for_others},
};

/// An associative and commutative update of global memory. Those that are equal may be gathered into one.
#[derive(Clone, Copy, PartialEq)]
pub(super) struct Update {
    combiner: Combiner,
    pub ty: Scalar,
    flushes: bool,
}

impl Update {
    pub fn of<'a>(op: Op<'a>, addresses: &Addresses<'a>) -> Option<Self> {
        let atomic = ops::Atomic::of(op)?;
        let (combiner, ty) = (op.keyword(), op.result().scalar());
        let is_word = (ty.is_int() || ty.is_float()) && [32, 64].contains(&ty.bits());
        // The host or another device may be watching a system-wide one.
        let is_plain = addresses.of(op.operand(0)).space == Space::Global && !atomic.system();
        (is_word && is_plain && combiner != Combiner::Swap).then_some(Self { combiner, ty, flushes: atomic.flushes() })
    }

    /// How two operands become one. `m - a - b` is `m - (a + b)`.
    pub fn gatherer(self) -> Combiner {
        if self.combiner == Combiner::Sub { Combiner::Add } else { self.combiner }
    }

    pub fn gather<'a>(self, builder: Builder<'a>, left: Value<'a>, right: Value<'a>) -> Value<'a> {
        match self.gatherer() {
            // The source gives its terms no order.
            Combiner::Add if self.ty.is_float() => builder.flagged(Kind::AddF, &[left, right], Flags::REASSOC),
            gatherer => combining::combine(builder, gatherer, left, right),
        }
    }

    /// Gathers the operands of a gang's active lanes.
    pub fn gather_gang<'a>(self, builder: Builder<'a>, value: Value<'a>) -> Value<'a> {
        builder.op(Kind::Reduce, &[value]).keyword(self.gatherer()).value(self.ty)
    }

    /// Gathers an operand into shared memory, and returns what was there.
    pub fn gather_at<'a>(self, builder: Builder<'a>, address: Value<'a>, value: Value<'a>) -> Value<'a> {
        builder.op(Kind::Atomic, &[address, value]).keyword(self.gatherer()).value(self.ty)
    }

    /// The operand that leaves any memory as it is: 0 would turn -0 into 0, and an infinity would replace a NaN.
    pub fn neutral(self, builder: Builder<'_>) -> Value<'_> {
        match (self.combiner, self.ty.is_float()) {
            (Combiner::Add | Combiner::Sub, true) => builder.float(self.ty, -0.0),
            (_, true) => builder.float(self.ty, f64::NAN),
            _ => combining::identity(builder, self.gatherer(), self.ty.into()),
        }
    }

    /// Whether a gathered operand is not the neutral one. If so, some instance has made the update.
    pub fn matters<'a>(self, builder: Builder<'a>, value: Value<'a>) -> Value<'a> {
        if self.ty.is_float() && self.gatherer() != Combiner::Add {
            return builder.compare_floats("ord", value, value);
        }
        let bits = |value| builder.convert(Kind::Bitcast, value, self.ty.as_int());
        builder.compare(Predicate::Ne, bits(value), bits(self.neutral(builder)))
    }

    /// Makes the update in global memory, and returns what was there.
    pub fn make<'a>(self, builder: Builder<'a>, address: Value<'a>, value: Value<'a>) -> Value<'a> {
        let atomic = builder.op(Kind::Atomic, &[address, value]).keyword(self.combiner);
        atomic.marked(ops::Atomic::FLUSHES, self.flushes).value(self.ty)
    }

    /// What memory holds after it.
    pub fn applied<'a>(self, builder: Builder<'a>, old: Value<'a>, value: Value<'a>) -> Value<'a> {
        combining::combine(builder, self.combiner, old, value)
    }
}

/// The values that are the same throughout a block, and that may be computed anywhere.
pub(super) struct Invariants<'a> {
    values: FxHashSet<Value<'a>>,
    /// Those that compute them, in order.
    ops: Vec<Op<'a>>,
}

impl<'a> Invariants<'a> {
    pub fn new(function: Function<'a>) -> Self {
        let is_common = |parameter: &Value<'a>| parameter.scalar().space() != Some(Space::Private);
        let values = function.body().arguments().into_iter().filter(is_common).collect();
        let mut found = Self { values, ops: Vec::new() };
        for op in function.0.walk() {
            let varies = match op.kind() {
                Kind::ThreadId | Kind::GlobalId => {
                    function.block_size().is_none_or(|sides| sides[op.keyword::<Axis>() as usize] > 1)
                }
                kind => kind == Kind::Freeze || kind.sees_gangs(),
            };
            let is_plain = op.region_count() == 0 && op.results().len() == 1 && op.is_pure();
            if is_plain && !varies && op.operands().into_iter().all(|operand| found.contains(operand)) {
                found.values.insert(op.result());
                found.ops.push(op);
            }
        }
        found
    }

    pub fn contains(&self, value: Value<'a>) -> bool {
        self.values.contains(&value)
    }

    /// Computes one of them again.
    pub fn rebuild(&self, builder: Builder<'a>, value: Value<'a>) -> Result<Value<'a>> {
        let (mut needed, mut slice) = (FxHashSet::from_iter([value]), Vec::new());
        for &op in self.ops.iter().rev() {
            if needed.contains(&op.result()) {
                needed.extend(op.operands());
                slice.push(op);
            }
        }
        slice.reverse();
        let mut cloner = Cloner::default();
        cloner.translate_all(builder, &slice)?;
        Ok(cloner.0.get(value))
    }
}

/// What keeps a block's threads from waiting for each other at a new barrier.
pub(super) fn obstacle<'a>(function: Function<'a>, cx: &PassContext<'a>) -> Option<Obstacle<'a>> {
    let uniformity = cx.analysis::<UniformityAnalysis>(function);
    let reason = |op: Op<'a>| {
        let is_polled = ops::AnyAtomic::of(op).is_some() && op.result().is_used();
        let polls = is_polled && op.ancestors().any(|ancestor| ancestor.kind() == Kind::While);
        if polls || op.kind() == Kind::Fence || Access::of(op).is_some_and(|access| access.volatile) {
            return Some("instances may wait for each other here, so an atomic cannot be put off");
        }
        if op.runs_unseen_code() {
            return Some("kopt does not see what this does, so an atomic cannot be put off");
        }
        // A thread that skips it would no longer finish, but wait.
        let widest = if op.is_block_barrier() { Uniformity::Block } else { Uniformity::Gang };
        (waits_for_others(op) && uniformity.of_reaching(op) > widest)
            .then_some("this waits for threads that may have returned, so the block cannot combine its atomics")
    };
    function.0.walk().into_iter().find_map(|op| Some(Obstacle { op, reason: reason(op)? }))
}

/// The atomics that may wait until the end of their block: nothing reads their results, and whatever else may touch
/// their memory is the same update.
pub(super) fn deferrable<'a>(
    function: Function<'a>,
    addresses: &Addresses<'a>,
    invariants: &Invariants<'a>,
) -> Vec<(Op<'a>, Update)> {
    let ops = function.0.walk();
    let unread = |op: Op<'a>| Update::of(op, addresses).filter(|_| !op.result().is_used());
    let footprint = |op: Op<'a>| match Access::of(op) {
        Some(access) => Some(addresses.footprint(&access)),
        None => ops::AnyAtomic::of(op).map(|atomic| Footprint {
            address: addresses.of(atomic.address()),
            bytes: op.result().ty().bytes(),
            writes: true,
        }),
    };
    let is_apart = |atomic: Op<'a>, other: Op<'a>| {
        let own = addresses.of(atomic.operand(0));
        let Some((ours, theirs)) = footprint(atomic).zip(footprint(other)) else {
            let pointers = other.operands().into_iter().filter(|operand| operand.scalar().space().is_some());
            let is_inert = other.region_count() > 0 || other.is_effect_free();
            return is_inert || pointers.into_iter().all(|pointer| no_alias(own, addresses.of(pointer)));
        };
        // Offsets that differ in one thread may meet between two.
        let are_fixed = invariants.contains(atomic.operand(0)) && invariants.contains(other.operand(0));
        no_alias(own, theirs.address) || are_fixed && !ours.conflicts(&theirs)
    };
    let is_free = |&(atomic, update): &(Op<'a>, Update)| {
        ops.iter().all(|&other| unread(other) == Some(update) || is_apart(atomic, other))
    };
    ops.iter().filter_map(|&op| Some((op, unread(op)?))).filter(is_free).collect()
}
