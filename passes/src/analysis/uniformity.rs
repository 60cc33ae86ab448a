//! Uniformity analysis, also called divergence analysis: which values are the same in all the instances that compute
//! them together.
//!
//! `block_id` is uniform in the block, `thread_id x / 32` in the gang, and `thread_id x` is varying. So is the result
//! of a branch on a varying condition, whatever its arms yield.

use std::iter::successors;

use kopt_dialects::{
    Access, Analysis, Axis, Function, Kind, Loop, Op, PassContext, Predicate, ShuffleMode, Space, Value, WARP_SIZE, ops,
};

use super::{
    dataflow::{Dataflow, Solution},
    flow::{self, EdgeKind},
};

/// The largest group of instances in which a value is sure to be the same.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
pub enum Uniformity {
    /// It is the same throughout a block.
    #[default]
    Block,
    /// It is the same in a gang's active lanes.
    Gang,
    /// It may differ between lanes.
    Varying,
}

/// The [`Uniformity`] of each value in a function. A load is varying unless its memory is read-only.
pub struct UniformityAnalysis<'a> {
    solution: Solution<'a, Uniformity>,
    /// The declared block.
    block: Option<[i64; 3]>,
}

impl Analysis for UniformityAnalysis<'static> {
    type Of<'a> = UniformityAnalysis<'a>;

    fn compute<'a>(function: Function<'a>, _: &PassContext<'a>) -> UniformityAnalysis<'a> {
        let varies =
            |parameter: &Value<'a>| !function.is_kernel() || parameter.scalar().space() == Some(Space::Private);
        let parameters = function.body().arguments().into_iter().filter(varies);
        let solution = parameters.map(|parameter| (parameter, Uniformity::Varying)).collect();
        UniformityAnalysis { solution, block: function.block_size() }.solve(function.body())
    }
}

impl<'a> Dataflow<'a> for UniformityAnalysis<'a> {
    type Fact = Uniformity;

    fn solution(&mut self) -> &mut Solution<'a, Uniformity> {
        &mut self.solution
    }

    fn join(one: Uniformity, other: Uniformity) -> Uniformity {
        one.max(other)
    }

    fn top(_: Value<'a>) -> Uniformity {
        Uniformity::Varying
    }

    fn transfer(&self, op: Op<'a>) -> Option<Uniformity> {
        Some(self.of_results(op))
    }

    fn induction_variable(&self, counted: &Loop<'a>) -> Uniformity {
        self.of_all(&[counted.lower, counted.step])
    }

    fn incoming(&self, source: Value<'a>, _: EdgeKind) -> Option<Uniformity> {
        Some(self.of(source))
    }

    fn control_dependence(&self, op: Op<'a>) -> Option<Uniformity> {
        Some(self.of_control(op))
    }
}

impl<'a> UniformityAnalysis<'a> {
    /// A value's uniformity.
    pub fn of(&self, value: Value<'a>) -> Uniformity {
        self.solution.get(&value).copied().unwrap_or_default()
    }

    /// The uniformity of a branch's condition, or of a loop's trip count.
    pub fn of_control(&self, op: Op<'a>) -> Uniformity {
        match op.kind() {
            Kind::Func => Uniformity::Block,
            _ if flow::is_structured(op) => self.of_all(&flow::control_operands(op)),
            _ => Uniformity::Varying,
        }
    }

    /// The uniformity of whether, and how often, instances reach `op`.
    pub fn of_reaching(&self, op: Op<'a>) -> Uniformity {
        op.enclosing().map(|ancestor| self.of_control(ancestor)).max().unwrap_or_default()
    }

    /// Whether some of a gang's lanes may reach `op` without the others.
    pub fn is_divergent(&self, op: Op<'a>) -> bool {
        self.of_reaching(op) == Uniformity::Varying
    }

    fn of_all(&self, values: &[Value<'a>]) -> Uniformity {
        values.iter().map(|&value| self.of(value)).max().unwrap_or_default()
    }

    fn of_results(&self, op: Op<'a>) -> Uniformity {
        use Kind::*;
        let operands = op.operands();
        let in_gang = |value| self.of(value).max(Uniformity::Gang);
        match op.kind() {
            ThreadId => self.of_thread_id(op.keyword()),
            Reduce if ops::Reduce(op).cluster().is_some_and(|lanes| lanes < WARP_SIZE.into()) => Uniformity::Varying,
            Ballot | Any | All | NoLane | ActiveMask | Reduce | AllEqual | PackedStore => Uniformity::Gang,
            GangId | TaskIndex | TaskCount => Uniformity::Gang,
            LaneBroadcast if operands.len() == 1 => Uniformity::Gang,
            Shuffle if op.keyword::<ShuffleMode>() != ShuffleMode::Index => in_gang(operands[0]),
            Shuffle | LaneBroadcast | LaneExtract => in_gang(operands[0]).min(in_gang(operands[1])),
            Rotate | Match => in_gang(operands[0]),
            // Two lanes may freeze one poison differently.
            GlobalId | LaneId | LaneInsert | Freeze => Uniformity::Varying,
            Load | VLoad if is_fixed(op) => self.of(operands[0]),
            _ if self.ignores_lane(op) => Uniformity::Gang,
            _ if op.is_effect_free() => self.of_all(&operands),
            _ => Uniformity::Varying,
        }
    }

    fn of_thread_id(&self, axis: Axis) -> Uniformity {
        match self.block {
            Some(sides) if sides[axis as usize] == 1 => Uniformity::Block,
            Some(sides) if sides[..axis as usize].iter().product::<i64>() % i64::from(WARP_SIZE) == 0 => {
                Uniformity::Gang
            }
            _ => Uniformity::Varying,
        }
    }

    /// Whether `op` is like `thread_id x / 32` or `thread_id x < 64`, in a block whose rows are whole gangs.
    fn ignores_lane(&self, op: Op<'a>) -> bool {
        use Predicate::*;
        let &[id, constant] = &op.operands()[..] else { return false };
        let Some(number) = constant.constant() else { return false };
        let lane = number % u64::from(WARP_SIZE);
        let ignores = match op.kind() {
            Kind::ShRUI | Kind::ShRSI => number >= WARP_SIZE.ilog2().into(),
            Kind::DivUI => lane == 0,
            Kind::DivSI => lane == 0 && id_along_x(id) == Some(Kind::ThreadId),
            Kind::AndI => lane == 0,
            Kind::CmpI => match op.keyword() {
                Ult | Slt | Uge | Sge => lane == 0,
                Ule | Sle | Ugt | Sgt => lane + 1 == u64::from(WARP_SIZE),
                Eq | Ne => false,
            },
            _ => false,
        };
        ignores && id_along_x(id).is_some() && self.block.is_some_and(|sides| sides[0] % i64::from(WARP_SIZE) == 0)
    }
}

/// Whether `load` is invariant: nothing writes its memory.
fn is_fixed(load: Op<'_>) -> bool {
    let is_constant = Access::of(load).is_some_and(|access| access.space() == Space::Constant && !access.volatile);
    is_constant || ops::LoadOrStore(load).is_read_only()
}

/// How far to look for an id.
const MAX_CASTS: usize = 4;

/// The kind of id along x that `value` is, at any width of 32 bits or more.
fn id_along_x<'a>(value: Value<'a>) -> Option<Kind> {
    use Kind::*;
    let source = |value: Value<'a>| value.def().filter(|_| value.scalar().bits() >= 32);
    let is_cast = |op: &Op<'a>| matches!(op.kind(), ExtSI | ExtUI | TruncI | IndexCast | IndexCastUI);
    let op =
        successors(source(value), |op| source(*op.operands().first()?)).take(MAX_CASTS + 1).find(|op| !is_cast(op))?;
    (matches!(op.kind(), ThreadId | GlobalId) && op.keyword::<Axis>() == Axis::X).then(|| op.kind())
}
