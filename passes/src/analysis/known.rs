//! The [`Facts`] of every value in a function.

use std::rc::Rc;

use kopt_dialects::{Attr, Block, Function, Kind, Loop, Op, Scalar, Value, names};
use rustc_hash::FxHashMap;
use smallvec::SmallVec;

use super::{
    facts::Facts,
    operator::{Operator, is_tracked},
};

pub(crate) struct Known<'a> {
    facts: FxHashMap<Value<'a>, Facts>,
    pub block_size: Option<[i64; 3]>,
    globals: Globals<'a>,
    /// Whether the latest sweep lost a trailing zero of a loop-carried value.
    changed: bool,
}

impl<'a> Known<'a> {
    /// `hypotheses` gives some parameters more trailing zeros than they are known to have.
    pub fn new(function: Function<'a>, globals: &Globals<'a>, hypotheses: &[(Value<'a>, u32)]) -> Self {
        let block_size = function.block_size();
        let mut known = Self { facts: FxHashMap::default(), block_size, globals: globals.clone(), changed: true };
        for (parameter, attributes) in function.parameters() {
            let stated = attributes.iter().filter(|(name, _)| [names::ALIGN, names::MULTIPLE_OF].contains(name));
            let stated = stated.filter_map(|(_, number)| number.bits()).map(u64::trailing_zeros);
            let supposed = hypotheses.iter().filter(|(value, _)| *value == parameter).map(|&(_, zeros)| zeros);
            known.set_zeros(parameter, stated.chain(supposed).max().unwrap_or(0));
        }
        // Carried values start with all the zeros of their first value, and lose some until nothing changes.
        while std::mem::take(&mut known.changed) {
            known.visit(function.body());
        }
        known
    }

    pub fn of(&self, value: Value<'a>) -> Facts {
        self.facts.get(&value).copied().unwrap_or_else(|| {
            // A pass may have made the constant since.
            let ty = value.scalar();
            value
                .constant()
                .filter(|_| ty.is_int() && is_tracked(ty))
                .map_or(Facts::unknown(ty), |bits| Facts::exactly(ty, bits))
        })
    }

    pub fn of_operands(&self, op: Op<'a>) -> SmallVec<[(Scalar, Facts); 3]> {
        op.operands().into_iter().map(|operand| (operand.scalar(), self.of(operand))).collect()
    }

    fn set(&mut self, value: Value<'a>, facts: Facts) {
        let ty = value.ty();
        if ty.lanes.is_none() && is_tracked(ty.scalar) && !ty.scalar.is_float() {
            self.facts.insert(value, facts);
        }
    }

    fn set_zeros(&mut self, value: Value<'a>, zeros: u32) {
        self.set(value, Facts::unknown(value.scalar()).with_zeros(zeros));
    }

    /// Records that each of `carried` may hold the value at its place in `sources`.
    fn carry(&mut self, carried: &[Value<'a>], sources: &[Value<'a>]) {
        for (&value, &source) in carried.iter().zip(sources) {
            let (before, zeros) = (self.facts.get(&value).map(|facts| facts.zeros), self.of(source).zeros);
            if before.is_none_or(|before| zeros < before) {
                self.changed |= before.is_some();
                self.set_zeros(value, zeros);
            }
        }
    }

    fn copy(&mut self, values: &[Value<'a>], sources: &[Value<'a>]) {
        values.iter().zip(sources).for_each(|(&value, &source)| self.set(value, self.of(source)));
    }

    fn visit(&mut self, block: Block<'a>) {
        for op in block.ops() {
            if let Some(operator) = Operator::of(op) {
                self.set(op.result(), Facts::after(operator, &self.of_operands(op), self.block_size));
                continue;
            }
            let zeros = |name| op.number(name).map_or(0, u64::trailing_zeros);
            match op.kind() {
                Kind::Constant => {
                    let result = op.result();
                    result
                        .constant()
                        .into_iter()
                        .for_each(|bits| self.set(result, Facts::exactly(result.scalar(), bits)));
                }
                Kind::Poison => self.set_zeros(op.result(), 64),
                Kind::Assume => self.set(op.result(), self.of(op.operand(0)).with_zeros(zeros("multiple_of"))),
                Kind::Alloca => self.set_zeros(op.result(), zeros("align")),
                Kind::AddressOf => {
                    let align = op.attr("object").and_then(Attr::text).and_then(|name| self.globals.0.get(name));
                    self.set_zeros(op.result(), align.map_or(0, |align| align.trailing_zeros()));
                }
                Kind::For => self.visit_for(op, &Loop::of(op).expect("it is a for loop")),
                Kind::While => self.visit_while(op),
                kind => {
                    op.blocks().into_iter().for_each(|block| self.visit(block));
                    if kind == Kind::If {
                        self.join_arms(op);
                    }
                }
            }
        }
    }

    fn join_arms(&mut self, op: Op<'a>) {
        for (index, result) in op.results().into_iter().enumerate() {
            let yielded = op.blocks().into_iter().map(|arm| arm.terminator().operand(index));
            let defined = yielded.filter(|value| value.def_of(Kind::Poison).is_none());
            if let Some(facts) = defined.map(|value| self.of(value)).reduce(Facts::either) {
                self.set(result, facts);
            }
        }
    }

    fn visit_for(&mut self, op: Op<'a>, counted: &Loop<'a>) {
        let (lower, upper, step) = (self.of(counted.lower), self.of(counted.upper), self.of(counted.step));
        let mut index = Facts::unknown(counted.index.scalar()).with_zeros(lower.zeros.min(step.zeros));
        if lower.min < upper.max && (!counted.unsigned || lower.min >= 0 && upper.min >= 0) {
            (index.min, index.max) = (lower.min, upper.max - 1);
        }
        self.set(counted.index, index);
        self.carry(&counted.carried, &counted.initial);
        self.visit(counted.body);
        self.carry(&counted.carried, &counted.body.terminator().operands());
        self.copy(&op.results(), &counted.carried);
    }

    fn visit_while(&mut self, op: Op<'a>) {
        let [before, after] = op.blocks()[..] else { return };
        self.carry(&before.arguments(), &op.operands());
        self.visit(before);
        let passed = &before.terminator().operands()[1..];
        self.copy(&after.arguments(), passed);
        self.copy(&op.results(), passed);
        self.visit(after);
        self.carry(&before.arguments(), &after.terminator().operands());
    }
}

/// The alignment of a module's named objects.
#[derive(Clone)]
pub(crate) struct Globals<'a>(Rc<FxHashMap<&'a str, u64>>);

impl<'a> Globals<'a> {
    pub fn of(module: Op<'a>) -> Self {
        let globals = module.body().ops().into_iter().filter(|op| op.kind() == Kind::Global);
        Self(Rc::new(globals.filter_map(|op| Some((op.symbol(), op.number("align")?))).collect()))
    }
}
