//! An entry's cost by the cost model: what one thread will run once its accesses have merged.

use kopt_dialects::{Axis, Block, Function, Kind, Op, PassContext, Value, ops};
use rustc_hash::{FxHashMap, FxHashSet};

use crate::{
    analysis::{
        address::{Addresses, Root},
        dependence::Segment,
        strides::Strides,
        wide,
    },
    cost::{self, frequency, is_global_access},
};

#[derive(Clone, Default)]
pub(super) struct Estimate {
    /// In simple instructions.
    pub cost: f64,
    /// What the accesses of a warp touch in global memory.
    pub sectors: f64,
    /// The most 32-bit words that are live at once.
    pub registers: u64,
    /// For each pointer parameter, the widest access that merging makes through it.
    pub widths: FxHashMap<usize, u64>,
}

pub(super) fn estimate<'a>(function: Function<'a>, cx: &PassContext<'a>) -> Estimate {
    let (addresses, strides) = (&*cx.analysis::<Addresses>(function), Strides::new(function, Axis::X));
    let mut estimator = Estimator { addresses, strides, total: Estimate::default() };
    estimator.block(function.body(), 1.0);
    let total = estimator.total;
    Estimate {
        cost: total.cost + cost::THREAD,
        registers: pressure(function.body(), &mut FxHashSet::default()),
        ..total
    }
}

/// The sectors that the accesses touch as they are written, if a warp lies along `axis`.
pub(super) fn sectors_as_written<'a>(function: Function<'a>, addresses: &Addresses<'a>, axis: Axis) -> f64 {
    let strides = Strides::new(function, axis);
    function
        .0
        .walk()
        .into_iter()
        .filter(|&op| is_global_access(op))
        .map(|op| sectors(op, &strides, addresses) * op.block().map_or(0.0, frequency))
        .sum()
}

fn sectors<'a>(access: Op<'a>, strides: &Strides<'a>, addresses: &Addresses<'a>) -> f64 {
    strides.sectors(access.operand(0), addresses.of(access.operand(0)).offset.constant)
}

struct Estimator<'a, 'e> {
    addresses: &'e Addresses<'a>,
    strides: Strides<'a>,
    total: Estimate,
}

impl<'a> Estimator<'a, '_> {
    fn block(&mut self, block: Block<'a>, times: f64) {
        let mut merged = FxHashSet::default();
        for segment in Segment::all_in(block, self.addresses) {
            for group in wide::all_groups(&segment) {
                merged.extend(group.members[1..].iter().map(|member| member.access.op));
                if let Root::Parameter { value, .. } = self.addresses.of(group.members[0].access.address).root {
                    let width = self.total.widths.entry(value.position()).or_default();
                    *width = group.bytes.max(*width);
                }
            }
        }
        for op in block.body().into_iter().filter(|op| !merged.contains(op)) {
            if is_global_access(op) {
                self.total.sectors += times * sectors(op, &self.strides, self.addresses);
                self.total.cost += times * cost::CACHE_LINE * self.strides.lines(op.operand(0));
            }
            self.total.cost += times * cost::of_op(op);
            for inner in op.blocks() {
                let times = times * cost::trip_count(op);
                self.total.cost += if op.kind() == Kind::If { 0.0 } else { times * cost::BACK_EDGE };
                self.block(inner, times);
            }
        }
    }
}

/// Register pressure: the peak of live 32-bit words in `block`. `live` goes from its live-outs to its live-ins.
fn pressure<'a>(block: Block<'a>, live: &mut FxHashSet<Value<'a>>) -> u64 {
    // Constants and parameters are operands of the instructions themselves.
    let words = |value: &Value<'a>| match value.def() {
        Some(op)
            if op.kind() == Kind::Constant
                || ops::PtrAdd::of(op).is_some_and(|sum| sum.offset().constant().is_some()) =>
        {
            0
        }
        None if value.block().and_then(Block::parent).is_some_and(|op| op.kind() == Kind::Func) => 0,
        _ => value.ty().bytes().div_ceil(4),
    };
    let mut now: u64 = live.iter().map(words).sum();
    let mut most = now;
    for op in block.ops().into_iter().rev() {
        now -= op.results().iter().filter(|result| live.remove(result)).map(words).sum::<u64>();
        if op.region_count() > 0 {
            let after = live.clone();
            for inner in op.blocks() {
                let mut inside = after.clone();
                most = most.max(pressure(inner, &mut inside));
                live.extend(inside);
            }
            now = live.iter().map(words).sum();
        }
        now += op.operands().iter().filter(|&&operand| live.insert(operand)).map(words).sum::<u64>();
        most = most.max(now);
    }
    block.arguments().iter().for_each(|argument| _ = live.remove(argument));
    most
}
