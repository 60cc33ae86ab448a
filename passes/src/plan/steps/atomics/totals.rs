//! A total: an address that is the same for a whole block. Each thread gathers its operands in a register, each warp
//! its threads', and the block's first thread makes one atomic.

use kopt_dialects::{
    Axis, Builder, Function, Kind, Op, Predicate, Result, Scalar, Space, Value, Values, WARP_SIZE, ops,
    target::MAX_BLOCK_THREADS,
};

use super::update::{Invariants, Update};
use crate::{
    analysis::conditions::Literal,
    ids::uncast,
    plan::{shared, steps::threads},
};

pub(super) struct Total<'a> {
    pub address: Value<'a>,
    pub update: Update,
    pub atomics: Vec<Op<'a>>,
}

/// A total whose warps have each left their part in shared memory.
pub(super) struct Parts<'a> {
    address: Value<'a>,
    update: Update,
    slots: Value<'a>,
}

impl<'a> Total<'a> {
    /// Replaces the atomics. `start` and `end` are at the entry's top level. The rest must follow a barrier, unless so
    /// few threads take part that each makes its own atomic.
    pub fn gather(
        &self,
        function: Function<'a>,
        invariants: &Invariants<'a>,
        [start, end]: [Builder<'a>; 2],
    ) -> Result<Option<Parts<'a>>> {
        let (update, end) = (self.update, end.at(self.atomics[0].location()));
        let (ty, bytes) = (update.ty.into(), update.ty.bytes());
        // SROA turns it into values.
        let cell = start.op(Kind::Alloca, &[]).number(ops::Alloca::SIZE, bytes).number(ops::Alloca::ALIGN, bytes);
        let cell = cell.value(Scalar::Ptr(Space::Private));
        start.store(cell, update.neutral(start), bytes, false);
        let is_for_few = self.atomics.iter().all(|&atomic| is_for_one_column(atomic));
        for &atomic in &self.atomics {
            let here = Builder::before(atomic);
            here.store(cell, update.gather(here, here.load(cell, ty, bytes, false), atomic.operand(1)), bytes, false);
            atomic.erase();
        }
        let (address, own) = (invariants.rebuild(end, self.address)?, end.load(cell, ty, bytes, false));
        if is_for_few {
            return flush(end, update, address, own).map(|()| None);
        }
        let slots = shared::allocate(function, u64::from(MAX_BLOCK_THREADS / WARP_SIZE) * bytes);
        let (part, thread) = (update.gather_gang(end, own), threads::number(end));
        let [warp, lane] = [Kind::DivUI, Kind::RemUI].map(|kind| end.with_constant(kind, thread, WARP_SIZE.into()));
        threads::only_if(end, end.compare_with(Predicate::Eq, lane, 0), |inside| {
            inside.store(inside.indexed(slots, warp, bytes), part, bytes, false);
            Ok(())
        })?;
        Ok(Some(Parts { address, update, slots }))
    }
}

impl<'a> Parts<'a> {
    pub fn flush(&self, builder: Builder<'a>) -> Result<()> {
        let (update, bytes) = (self.update, self.update.ty.bytes());
        threads::only_if(builder, threads::is_first(builder), |first| {
            let part = |at: Builder<'a>, address| at.load(address, update.ty.into(), bytes, false);
            let rounded_up = first.with_constant(Kind::AddI, threads::count(first), i64::from(WARP_SIZE) - 1);
            let (one, warps) =
                (first.int(Scalar::I32, 1), first.with_constant(Kind::DivUI, rounded_up, WARP_SIZE.into()));
            let sum = threads::repeat(first, [one, warps, one], &[part(first, self.slots)], |inside, warp, sum| {
                let next = part(inside, inside.indexed(self.slots, warp, bytes));
                Ok(Values::from_slice(&[update.gather(inside, sum[0], next)]))
            })?;
            flush(first, update, self.address, sum.result())
        })
    }
}

/// Where no instance made the update, the address need not be valid.
pub(super) fn flush<'a>(builder: Builder<'a>, update: Update, address: Value<'a>, value: Value<'a>) -> Result<()> {
    threads::only_if(builder, update.matters(builder, value), |inside| {
        update.make(inside, address, value);
        Ok(())
    })
}

/// Whether `op` is under a test such as `threadIdx.x == 0`, as after a reduction of the kernel's own.
fn is_for_one_column(op: Op<'_>) -> bool {
    let literals = op.ancestors().filter_map(|inner| {
        let branch = inner.parent().filter(|parent| parent.kind() == Kind::If)?;
        Some(Literal { condition: branch.operand(0), holds: inner.block() == branch.entry(0) }.conjuncts())
    });
    literals.flatten().filter_map(Literal::comparison).any(|(predicate, left, right)| {
        // Coarsening has scaled the id.
        let id = uncast(left).def_of(Kind::MulI).map_or(uncast(left), |product| product.operand(0));
        let is_x = id.def_of(Kind::ThreadId).is_some_and(|id| id.keyword::<Axis>() == Axis::X);
        predicate == Predicate::Eq && is_x && right.constant().is_some()
    })
}
