//! What an entry will do once its accesses have merged: its instructions, and its [`Work`] for the model of time.

pub(super) mod pressure;
mod staging;
mod traffic;
mod trips;
mod work;

use kopt_dialects::{Axis, Block, Function, Kind, Op, PassContext};
use kopt_runtime::plan::time::Work;
use rustc_hash::FxHashMap;

pub(super) use self::staging::STAGED;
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
    pub work: Work,
}

/// `block` is the entry's, or the likeliest if it takes any.
pub(super) fn estimate<'a>(function: Function<'a>, block: [u32; 3], cx: &PassContext<'a>) -> Estimate {
    let (addresses, strides) = (&*cx.analysis::<Addresses>(function), Strides::new(function, Axis::X));
    let mut estimator = Estimator { addresses, strides, merged: Merged::default(), total: Estimate::default() };
    estimator.block(function.body(), 1.0);
    let Estimator { strides, merged, total, .. } = estimator;
    Estimate {
        cost: total.cost + cost::THREAD,
        registers: pressure::of_values(function),
        work: work::of(function, traffic::Traffic::new(function, addresses, strides, &merged, block)),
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

/// For each access that merges with others: the wide access's bytes if it is the first of them, and otherwise 0.
type Merged<'a> = FxHashMap<Op<'a>, u64>;

struct Estimator<'a, 'e> {
    addresses: &'e Addresses<'a>,
    strides: Strides<'a>,
    merged: Merged<'a>,
    total: Estimate,
}

impl<'a> Estimator<'a, '_> {
    fn block(&mut self, block: Block<'a>, times: f64) {
        for segment in Segment::all_in(block, self.addresses) {
            for group in wide::all_groups(&segment) {
                self.merged.extend(group.members.iter().map(|member| (member.access.op, 0)));
                self.merged.insert(group.members[0].access.op, group.bytes);
                if let Root::Parameter { value, .. } = self.addresses.of(group.members[0].access.address).root {
                    let width = self.total.widths.entry(value.position()).or_default();
                    *width = group.bytes.max(*width);
                }
            }
        }
        for op in block.body() {
            if self.merged.get(&op) == Some(&0) {
                continue;
            }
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
