//! Which values are the same in all the instances that compute them together.

use kopt_dialects::{Access, Axis, Block, Function, Kind, Loop, Op, Predicate, ShuffleMode, Space, Value, names};
use rustc_hash::FxHashMap;

/// How widely a value may differ.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
pub enum Spread {
    /// It is the same throughout a block.
    #[default]
    BlockUniform,
    /// It is the same in a gang's active lanes.
    GangUniform,
    /// It may differ between lanes.
    Varying,
}

/// The [`Spread`] of each value in a function. What is loaded counts as varying, unless nothing can
/// write it.
pub struct Uniformity<'a> {
    spreads: FxHashMap<Value<'a>, Spread>,
    /// The declared block.
    block: Option<[i64; 3]>,
    changed: bool,
}

impl<'a> Uniformity<'a> {
    /// Analyses a function.
    pub fn new(function: Function<'a>) -> Self {
        let mut uniformity = Self { spreads: FxHashMap::default(), block: function.block_size(), changed: true };
        for parameter in function.body().arguments() {
            if !function.is_kernel() || parameter.scalar().space() == Some(Space::Private) {
                uniformity.raise(&[parameter], Spread::Varying);
            }
        }
        while std::mem::take(&mut uniformity.changed) {
            uniformity.visit(function.body());
        }
        uniformity
    }

    /// A value's spread.
    pub fn of(&self, value: Value<'a>) -> Spread {
        self.spreads.get(&value).copied().unwrap_or_default()
    }

    /// How widely instances may differ in the way that they go through a branch or loop.
    pub fn of_control(&self, op: Op<'a>) -> Spread {
        match op.kind() {
            Kind::Func => Spread::BlockUniform,
            Kind::If => self.of(op.operand(0)),
            Kind::For => self.widest(&op.operands()[..3]),
            Kind::While => self.of(op.body().terminator().operand(0)),
            _ => Spread::Varying,
        }
    }

    fn widest(&self, values: &[Value<'a>]) -> Spread {
        values.iter().map(|&value| self.of(value)).max().unwrap_or_default()
    }

    fn raise(&mut self, values: &[Value<'a>], spread: Spread) {
        for &value in values {
            if spread > self.of(value) {
                self.spreads.insert(value, spread);
                self.changed = true;
            }
        }
    }

    fn flow(&mut self, targets: &[Value<'a>], sources: &[Value<'a>]) {
        targets.iter().zip(sources).for_each(|(&target, &source)| self.raise(&[target], self.of(source)));
    }

    fn visit(&mut self, block: Block<'a>) {
        for op in block.ops() {
            let spread = if op.region_count() > 0 { self.visit_regions(op) } else { self.of_results(op) };
            self.raise(&op.results(), spread);
        }
    }

    fn of_results(&self, op: Op<'a>) -> Spread {
        use Kind::*;
        let operands = op.operands();
        let in_gang = |value| self.of(value).max(Spread::GangUniform);
        match op.kind() {
            ThreadId => self.of_thread_id(op.keyword()),
            Reduce if op.number("cluster").is_some_and(|lanes| lanes < 32) => Spread::Varying,
            Ballot | Any | All | NoLane | ActiveMask | Reduce | AllEqual | PackedStore => Spread::GangUniform,
            GangId | TaskIndex | TaskCount => Spread::GangUniform,
            LaneBroadcast if operands.len() == 1 => Spread::GangUniform,
            Shuffle if op.keyword::<ShuffleMode>() != ShuffleMode::Index => in_gang(operands[0]),
            Shuffle | LaneBroadcast | LaneExtract => in_gang(operands[0]).min(in_gang(operands[1])),
            Rotate | Match => in_gang(operands[0]),
            // Two lanes may freeze one poison differently.
            GlobalId | LaneId | LaneInsert | Freeze => Spread::Varying,
            Load | VLoad if is_fixed(op) => self.of(operands[0]),
            _ if self.ignores_lane(op) => Spread::GangUniform,
            _ if op.is_effect_free() => self.widest(&operands),
            _ => Spread::Varying,
        }
    }

    fn of_thread_id(&self, axis: Axis) -> Spread {
        match self.block {
            Some(sides) if sides[axis as usize] == 1 => Spread::BlockUniform,
            Some(sides) if sides[..axis as usize].iter().product::<i64>() % 32 == 0 => Spread::GangUniform,
            _ => Spread::Varying,
        }
    }

    /// Whether `op` is like `thread_id x / 32` or `thread_id x < 64`, in a block whose rows are whole gangs.
    fn ignores_lane(&self, op: Op<'a>) -> bool {
        use Predicate::*;
        let &[id, constant] = &op.operands()[..] else { return false };
        let Some(number) = constant.constant() else { return false };
        let ignores = match op.kind() {
            Kind::ShRUI | Kind::ShRSI => number >= 5,
            Kind::DivUI => number % 32 == 0,
            Kind::DivSI => number % 32 == 0 && id_along_x(id) == Some(Kind::ThreadId),
            Kind::AndI => number % 32 == 0,
            Kind::CmpI => match op.keyword() {
                Ult | Slt | Uge | Sge => number % 32 == 0,
                Ule | Sle | Ugt | Sgt => number % 32 == 31,
                Eq | Ne => false,
            },
            _ => false,
        };
        ignores && id_along_x(id).is_some() && self.block.is_some_and(|sides| sides[0] % 32 == 0)
    }

    /// Passes values into and out of a branch or loop, and returns the spread of its control.
    fn visit_regions(&mut self, op: Op<'a>) -> Spread {
        let (blocks, results) = (op.blocks(), op.results());
        let passed = |block: Block<'a>| block.terminator().operands();
        match (op.kind(), Loop::of(op), &blocks[..]) {
            (_, Some(counted), _) => {
                self.raise(&[counted.index], self.widest(&[counted.lower, counted.step]));
                self.flow(&counted.carried, &counted.initial);
                self.visit(counted.body);
                self.flow(&counted.carried, &passed(counted.body));
                self.flow(&results, &counted.carried);
            }
            (Kind::While, _, &[before, after]) => {
                self.flow(&before.arguments(), &op.operands());
                self.visit(before);
                self.flow(&after.arguments(), &passed(before)[1..]);
                self.flow(&results, &passed(before)[1..]);
                self.visit(after);
                self.flow(&before.arguments(), &passed(after));
            }
            _ => blocks.iter().for_each(|&arm| {
                self.raise(&arm.arguments(), Spread::Varying);
                self.visit(arm);
                self.flow(&results, &passed(arm));
            }),
        }
        self.of_control(op)
    }
}

/// Whether nothing writes what `load` reads.
fn is_fixed(load: Op<'_>) -> bool {
    let is_constant = Access::of(load).is_some_and(|access| access.space() == Space::Constant && !access.volatile);
    is_constant || load.attr(names::READ_ONLY).is_some()
}

/// The kind of id along x that `value` is, at any width of 32 bits or more.
fn id_along_x(value: Value<'_>) -> Option<Kind> {
    use Kind::*;
    let op = value.def().filter(|_| value.scalar().bits() >= 32)?;
    match op.kind() {
        ExtSI | ExtUI | TruncI | IndexCast | IndexCastUI => id_along_x(op.operand(0)),
        kind @ (ThreadId | GlobalId) if op.keyword::<Axis>() == Axis::X => Some(kind),
        _ => None,
    }
}
