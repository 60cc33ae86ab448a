//! Which values are the same in all the instances that compute them together.

use kopt_dialects::{Block, Function, Kind, Loop, Op, Space, Value};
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

/// The [`Spread`] of each value in a function. Anything loaded counts as varying.
pub struct Uniformity<'a> {
    spreads: FxHashMap<Value<'a>, Spread>,
    changed: bool,
}

impl<'a> Uniformity<'a> {
    /// Analyses a function.
    pub fn new(function: Function<'a>) -> Self {
        let mut uniformity = Self { spreads: FxHashMap::default(), changed: true };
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
        use Kind::*;
        for op in block.ops() {
            let spread = match op.kind() {
                _ if op.region_count() > 0 => self.visit_regions(op),
                Reduce if op.attr("cluster").is_some() => Spread::Varying,
                Ballot | Any | All | Reduce | GangId | TaskIndex | TaskCount => Spread::GangUniform,
                // Two lanes may freeze one poison differently.
                ThreadId | GlobalId | LaneId | LaneInsert | Freeze => Spread::Varying,
                _ if op.is_effect_free() => self.widest(&op.operands()),
                _ => Spread::Varying,
            };
            self.raise(&op.results(), spread);
        }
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
