//! `gpu.all_reduce`: each gang reduces its own lanes, and the gangs meet in shared memory.

use kopt_dialects::{
    Access, Builder, Kind, Loop, Op, Predicate, Result, Scalar, Scope, ShuffleMode, Value, Values, WARP_SIZE,
};
use rustc_hash::FxHashSet;

use super::{
    loops, operations,
    translation::{Importer, one},
    vectors,
};

/// The lanes in a warp, which is also the most warps in a block.
impl<'a> Importer<'a> {
    pub(super) fn block_reduction(&mut self, builder: Builder<'a>, op: Op<'a>, value: Value<'a>) -> Result<Value<'a>> {
        if op.attr("uniform").is_none() && !is_reached_by_all(op) {
            return Err(op.error("some threads of a block may not reach this reduction; if all do, mark it 'uniform'"));
        }
        let (ty, size) = (value.ty(), Access::natural_align(value.scalar()));
        // A slot for each warp, and one for the total. The barriers below make it safe to use again at once.
        let slots = self.shared(builder, size * (i64::from(WARP_SIZE) as u64 + 1), size);
        let total = builder.offset(slots, i64::from(WARP_SIZE) * size as i64);
        let [lane, gang, gangs, gang_size] = [Kind::LaneId, Kind::GangId, Kind::GangCount, Kind::GangSize]
            .map(|kind| builder.op(kind, &[]).value(Scalar::I32));
        let is_first = builder.compare_with(Predicate::Eq, lane, 0);
        let barrier = |builder: Builder<'a>| builder.op(Kind::Barrier, &[]).keyword(Scope::Block).build().results();
        let publish = |builder: Builder<'a>, address, value| {
            when(builder, is_first, |inside| {
                inside.store(address, value, size, false);
                Ok(())
            })
        };

        let is_gpu = builder.compare_with(Predicate::Eq, gang_size, i64::from(WARP_SIZE));
        builder.branch(is_gpu, &[], |builder, is_gpu| {
            if !is_gpu {
                // On the host each instance is a gang, so there are too many for the slots. They take turns.
                return loops::repeat(builder, gangs, |inside, turn| {
                    barrier(inside);
                    when(inside, inside.compare(Predicate::Eq, gang, turn), |inside| {
                        let has_total = inside.compare_with(Predicate::Ne, turn, 0);
                        let sum = inside.branch(has_total, &[value.type_()], |inside, has_total| match has_total {
                            true => self.combine(inside, op, inside.load(total, ty, size, false), value).map(one),
                            false => Ok(one(value)),
                        })?;
                        publish(inside, total, sum.result())
                    })?;
                    Ok(Values::new())
                });
            }
            let own = self.gang_reduction(builder, op, value)?;
            publish(builder, builder.indexed(slots, gang, size), own)?;
            barrier(builder);
            // The first warp has a lane for each warp, even in a block that is not whole warps.
            let tests = [builder.compare_with(Predicate::Eq, gang, 0), builder.compare(Predicate::Ult, lane, gangs)];
            when(builder, builder.apply(Kind::AndI, &tests), |inside| {
                let part = inside.load(inside.indexed(slots, lane, size), ty, size, false);
                publish(inside, total, self.gang_reduction(inside, op, part)?)
            })?;
            Ok(Values::new())
        })?;
        barrier(builder);
        Ok(builder.load(total, ty, size, false))
    }

    /// Gives lane 0 the result for the active lanes, which are the lowest ones.
    fn gang_reduction(&mut self, builder: Builder<'a>, op: Op<'a>, mut value: Value<'a>) -> Result<Value<'a>> {
        if let Some(combiner) = operations::combiner(op) {
            return Ok(builder.op(Kind::Reduce, &[value]).keyword(combiner).value(value.ty()));
        }
        let [lane, mask] = [Kind::LaneId, Kind::ActiveMask].map(|kind| builder.op(kind, &[]).value(Scalar::I32));
        let above = builder.apply(Kind::SubI, &[builder.apply(Kind::CountOnes, &[mask]), lane]);
        for distance in (0..i64::from(WARP_SIZE).ilog2()).map(|round| builder.int(Scalar::I32, 1 << round)) {
            let other = builder.op(Kind::Shuffle, &[value, distance]).keyword(ShuffleMode::Down).value(value.ty());
            let exists = builder.compare(Predicate::Ult, distance, above);
            let arm =
                |inside, exists| if exists { self.combine(inside, op, value, other).map(one) } else { Ok(one(value)) };
            value = builder.branch(exists, &[value.type_()], arm)?.result();
        }
        Ok(value)
    }

    fn combine(&mut self, builder: Builder<'a>, op: Op<'a>, left: Value<'a>, right: Value<'a>) -> Result<Value<'a>> {
        match op.attr("op") {
            Some(name) => vectors::combine(builder, &name.word(), left, right).ok_or_else(|| op.unsupported()),
            None => Ok(self.apply_region(builder, op.body(), &[left, right])?[0]),
        }
    }
}

fn when<'a>(builder: Builder<'a>, condition: Value<'a>, mut body: impl FnMut(Builder<'a>) -> Result<()>) -> Result<()> {
    let arm = |inside, taken| if taken { body(inside).map(|()| Values::new()) } else { Ok(Values::new()) };
    builder.branch(condition, &[], arm).map(drop)
}

/// Whether every branch and loop around `op` plainly goes the same way in a whole block.
fn is_reached_by_all(op: Op<'_>) -> bool {
    let mut pending = Vec::new();
    for around in op.ancestors().skip(1).take_while(|op| op.kind() != Kind::Func) {
        match around.kind() {
            Kind::If | Kind::IndexSwitch => pending.push(around.operand(0)),
            Kind::For => pending.extend_from_slice(&around.operands()[..3]),
            _ => return false,
        }
    }
    let mut seen = FxHashSet::default();
    while let Some(value) = pending.pop() {
        let owner = value.block().and_then(|block| block.parent());
        let is_uniform = match value.def().map(|op| (op, op.name().split_once('.').unwrap_or_default())) {
            None => owner.is_some_and(|op| op.kind() == Kind::Func || Loop::of(op).is_some_and(|it| it.index == value)),
            Some((_, ("gpu", name))) => matches!(name, "block_id" | "block_dim" | "grid_dim" | "all_reduce"),
            Some((op, ("arith" | "index" | "math", _) | ("memref", "dim") | ("spmd", "freeze"))) => {
                pending.extend(op.operands().into_iter().filter(|&operand| seen.insert(operand)));
                true
            }
            Some(_) => false,
        };
        if !is_uniform {
            return false;
        }
    }
    true
}
