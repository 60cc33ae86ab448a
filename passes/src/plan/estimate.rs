//! The cost model by which a plan picks its entries. It counts what one thread will run once its accesses have merged.

use kopt_dialects::{Access, Axis, Block, Function, Kind, Loop, Op, Space, Value};
use rustc_hash::{FxHashMap, FxHashSet};

use crate::analysis::{
    address::{Addresses, Root},
    dependence::Segment,
    strides::Strides,
    wide,
};

/// The instructions that start and end any thread.
const THREAD: f64 = 6.0;

/// An access to global memory holds the memory pipeline and a place in its queue, so it counts for several.
const GLOBAL_ACCESS: f64 = 4.0;
const OTHER_ACCESS: f64 = 1.5;

/// Each cache line that a warp touches with one access is a pass through the L1 cache.
const LINE: f64 = 0.125;

/// The rounds of a loop whose bounds are unknown, if it counts by ones.
const ROUNDS: f64 = 256.0;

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

pub(super) fn estimate<'a>(function: Function<'a>, addresses: &Addresses<'a, '_>) -> Estimate {
    let mut estimator = Estimator { addresses, strides: Strides::new(function, Axis::X), total: Estimate::default() };
    estimator.block(function.body(), 1.0);
    let total = estimator.total;
    Estimate { cost: total.cost + THREAD, registers: pressure(function.body(), &mut FxHashSet::default()), ..total }
}

/// The sectors that the accesses touch as they are written, if a warp lies along `axis`.
pub(super) fn sectors_as_written(function: Function<'_>, axis: Axis) -> f64 {
    let strides = Strides::new(function, axis);
    let sectors = |op: Op<'_>| op.ancestors().skip(1).map(rounds).product::<f64>();
    function
        .0
        .walk()
        .into_iter()
        .filter(|&op| is_global_access(op))
        .map(|op| strides.sectors(op.operand(0)) * sectors(op))
        .sum()
}

fn is_global_access(op: Op<'_>) -> bool {
    (Access::of(op).is_some() || matches!(op.kind(), Kind::Atomic | Kind::AtomicCas))
        && !matches!(op.operand(0).scalar().space(), Some(Space::Shared | Space::Private))
}

/// How often the regions of `op` run for each time that it does.
fn rounds(op: Op<'_>) -> f64 {
    let Some(counted) = Loop::of(op) else { return if op.kind() == Kind::While { ROUNDS / 4.0 } else { 1.0 } };
    let number = |value: Value<'_>| value.signed_constant().map(|number| number as f64);
    let step = number(counted.step).unwrap_or(ROUNDS).max(1.0);
    match (number(counted.lower), number(counted.upper)) {
        (Some(lower), Some(upper)) => ((upper - lower) / step).max(0.0),
        // What a widened loop leaves over.
        _ if counted.lower.uses().iter().any(|&(user, position)| user.kind() == Kind::For && position == 1) => 1.0,
        _ => ROUNDS / step.min(8.0),
    }
}

struct Estimator<'a, 'b, 'e> {
    addresses: &'e Addresses<'a, 'b>,
    strides: Strides<'a>,
    total: Estimate,
}

impl<'a> Estimator<'a, '_, '_> {
    fn block(&mut self, block: Block<'a>, times: f64) {
        let mut merged = FxHashSet::default();
        for segment in Segment::all_in(block, self.addresses) {
            for group in [false, true].into_iter().flat_map(|stores| wide::groups(&segment, stores)) {
                merged.extend(group.members[1..].iter().map(|member| member.access.op));
                if let Root::Parameter { value, .. } = self.addresses.of(group.members[0].access.address).root {
                    let width = self.total.widths.entry(value.position()).or_default();
                    *width = group.bytes.max(*width);
                }
            }
        }
        for op in block.body().into_iter().filter(|op| !merged.contains(op)) {
            if is_global_access(op) {
                self.total.sectors += times * self.strides.sectors(op.operand(0));
                self.total.cost += times * LINE * self.strides.lines(op.operand(0));
            }
            self.total.cost += times * cost(op);
            for inner in op.blocks() {
                let times = times * rounds(op);
                self.total.cost += if op.kind() == Kind::If { 0.0 } else { times };
                self.block(inner, times);
            }
        }
    }
}

fn cost(op: Op<'_>) -> f64 {
    use Kind::*;
    let is_fused =
        |result: Value<'_>, kinds: &[Kind]| result.uses().iter().all(|(user, _)| kinds.contains(&user.kind()));
    match op.kind() {
        _ if is_global_access(op) => GLOBAL_ACCESS,
        Load | VLoad | Store | VStore | Atomic | AtomicCas => OTHER_ACCESS,
        Constant | Poison | ExtSI | ExtUI | TruncI | Bitcast | Extract | FromElements | NegF | AbsF | Freeze
        | AddressOf => 0.0,
        PtrAdd if op.operand(1).constant().is_some() => 0.0,
        MulI if is_fused(op.result(), &[AddI, PtrAdd]) => 0.0,
        MulF if is_fused(op.result(), &[AddF, SubF]) => 0.0,
        DivSI | DivUI | RemSI | RemUI if op.operand(1).constant().is_some() => 3.0,
        DivSI | DivUI | RemSI | RemUI => 20.0,
        DivF | Sqrt => 8.0,
        Fma | MinNumF | MaxNumF | Rsqrt => 1.0,
        kind if kind.dialect() == "math" => 12.0,
        _ => 1.0,
    }
}

/// The most words that are live in `block`, given those that are live after it. `live` becomes those before it.
fn pressure<'a>(block: Block<'a>, live: &mut FxHashSet<Value<'a>>) -> u64 {
    // Constants and parameters are operands of the instructions themselves.
    let words = |value: &Value<'a>| match value.def() {
        Some(op) if op.kind() == Kind::Constant || op.kind() == Kind::PtrAdd && op.operand(1).constant().is_some() => 0,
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
