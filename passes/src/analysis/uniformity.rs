//! Which values are the same in all the instances that compute them together.

use std::iter::successors;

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
    /// The values whose spread has grown since their users last saw it.
    pending: Vec<Value<'a>>,
}

impl<'a> Uniformity<'a> {
    /// Analyses a function.
    pub fn new(function: Function<'a>) -> Self {
        let mut uniformity = Self { spreads: FxHashMap::default(), block: function.block_size(), pending: Vec::new() };
        for parameter in function.body().arguments() {
            if !function.is_kernel() || parameter.scalar().space() == Some(Space::Private) {
                uniformity.raise(&[parameter], Spread::Varying);
            }
        }
        let mut flows = Flows::default();
        for op in function.0.walk() {
            match op.kind() {
                Kind::If | Kind::For | Kind::While => flows.add(op),
                _ if op.region_count() == 0 => uniformity.raise(&op.results(), uniformity.of_results(op)),
                _ => {
                    uniformity.raise(&op.results(), Spread::Varying);
                    op.blocks().into_iter().for_each(|block| uniformity.raise(&block.arguments(), Spread::Varying));
                }
            }
        }
        // A value grows at most twice, so this is linear.
        while let Some(value) = uniformity.pending.pop() {
            uniformity.raise(flows.0.get(&value).map_or(&[], Vec::as_slice), uniformity.of(value));
            for (user, _) in value.uses() {
                if user.region_count() == 0 && !matches!(user.kind(), Kind::Yield | Kind::Condition) {
                    uniformity.raise(&user.results(), uniformity.of_results(user));
                }
            }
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

    /// How widely instances may differ in whether, and how often, they reach `op`.
    pub fn of_reaching(&self, op: Op<'a>) -> Spread {
        let holders = op.ancestors().skip(1).take_while(|holder| holder.kind() != Kind::Func);
        holders.map(|holder| self.of_control(holder)).max().unwrap_or_default()
    }

    /// Whether some of a gang's lanes may reach `op` without the others.
    pub fn is_divergent(&self, op: Op<'a>) -> bool {
        self.of_reaching(op) == Spread::Varying
    }

    fn widest(&self, values: &[Value<'a>]) -> Spread {
        values.iter().map(|&value| self.of(value)).max().unwrap_or_default()
    }

    fn raise(&mut self, values: &[Value<'a>], spread: Spread) {
        for &value in values {
            if spread > self.of(value) {
                self.spreads.insert(value, spread);
                self.pending.push(value);
            }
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
}

/// For each value, those that a branch or loop makes at least as widely spread.
#[derive(Default)]
struct Flows<'a>(FxHashMap<Value<'a>, Vec<Value<'a>>>);

impl<'a> Flows<'a> {
    fn add(&mut self, op: Op<'a>) {
        let (blocks, results) = (op.blocks(), op.results());
        let passed = |block: Block<'a>| block.terminator().operands();
        match (op.kind(), Loop::of(op), &blocks[..]) {
            (_, Some(counted), _) => {
                self.decide(&[counted.lower, counted.step], &[counted.index]);
                self.decide(&[counted.lower, counted.upper, counted.step], &results);
                self.pass(&counted.initial, &counted.carried);
                self.pass(&passed(counted.body), &counted.carried);
                self.pass(&counted.carried, &results);
            }
            (Kind::While, _, &[before, after]) => {
                let outcome = passed(before);
                self.decide(&outcome[..1], &results);
                self.pass(&op.operands(), &before.arguments());
                self.pass(&outcome[1..], &after.arguments());
                self.pass(&outcome[1..], &results);
                self.pass(&passed(after), &before.arguments());
            }
            _ => {
                self.decide(&op.operands(), &results);
                blocks.iter().for_each(|&arm| self.pass(&passed(arm), &results));
            }
        }
    }

    /// Each source goes to the target at its place.
    fn pass(&mut self, sources: &[Value<'a>], targets: &[Value<'a>]) {
        sources.iter().zip(targets).for_each(|(&source, &target)| self.decide(&[source], &[target]));
    }

    /// Each source bears on all the targets.
    fn decide(&mut self, sources: &[Value<'a>], targets: &[Value<'a>]) {
        sources.iter().for_each(|&source| self.0.entry(source).or_default().extend(targets));
    }
}

/// Whether nothing writes what `load` reads.
fn is_fixed(load: Op<'_>) -> bool {
    let is_constant = Access::of(load).is_some_and(|access| access.space() == Space::Constant && !access.volatile);
    is_constant || load.attr(names::READ_ONLY).is_some()
}

/// How far to look for an id.
const MOST_CASTS: usize = 4;

/// The kind of id along x that `value` is, at any width of 32 bits or more.
fn id_along_x<'a>(value: Value<'a>) -> Option<Kind> {
    use Kind::*;
    let source = |value: Value<'a>| value.def().filter(|_| value.scalar().bits() >= 32);
    let is_cast = |op: &Op<'a>| matches!(op.kind(), ExtSI | ExtUI | TruncI | IndexCast | IndexCastUI);
    let op =
        successors(source(value), |op| source(*op.operands().first()?)).take(MOST_CASTS + 1).find(|op| !is_cast(op))?;
    (matches!(op.kind(), ThreadId | GlobalId) && op.keyword::<Axis>() == Axis::X).then(|| op.kind())
}
