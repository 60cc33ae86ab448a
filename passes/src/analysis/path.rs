//! Constant propagation along one path through a function.

use kopt_dialects::{Kind, Op, Predicate, Scalar, Value};
use rustc_hash::FxHashMap;
use smallvec::SmallVec;

use super::{fold::fold, operator::Operator};

/// The constants and comparisons that the branch outcomes along a path imply.
#[derive(Default)]
pub struct PathFacts<'a> {
    constants: FxHashMap<Value<'a>, u64>,
    /// The comparisons that are true.
    comparisons: Vec<(Predicate, Value<'a>, Value<'a>)>,
}

/// How far to look back through the definitions of a value.
const MAX_DEPTH: u32 = 6;

impl<'a> PathFacts<'a> {
    /// Records a condition's outcome, and what follows for the conditions that it is made of.
    pub fn assume(&mut self, condition: Value<'a>, outcome: bool) {
        let is_new = self.constants.insert(condition, outcome.into()).is_none();
        let Some(op) = condition.def().filter(|_| is_new) else { return };
        match (op.kind(), &op.operands()[..], outcome) {
            (Kind::XOrI, &[inner, one], _) if one.constant() == Some(1) => self.assume(inner, !outcome),
            (Kind::AndI, parts, true) | (Kind::OrI, parts, false) => {
                parts.iter().for_each(|&part| self.assume(part, outcome));
            }
            (Kind::CmpI, &[left, right], _) => {
                let predicate = op.keyword::<Predicate>();
                self.comparisons.push((if outcome { predicate } else { predicate.negated() }, left, right));
            }
            _ => {}
        }
    }

    /// Records the result of an operation on the path.
    pub fn evaluate(&mut self, op: Op<'a>) {
        if let [result] = op.results()[..] {
            self.copy(result, result);
        }
    }

    /// Records that `to` is `from`.
    pub fn copy(&mut self, to: Value<'a>, from: Value<'a>) {
        self.constants.extend(self.of(from).map(|bits| (to, bits)));
    }

    /// A value's bits, if they are known.
    pub fn of(&self, value: Value<'a>) -> Option<u64> {
        self.within(value, MAX_DEPTH)
    }

    fn within(&self, value: Value<'a>, depth: u32) -> Option<u64> {
        if let Some(bits) = value.constant().or_else(|| self.constants.get(&value).copied()) {
            return Some(bits);
        }
        let (op, depth) = (value.def()?, depth.checked_sub(1)?);
        let (operator, operands) = (Operator::of(op)?, op.operands());
        let known: SmallVec<[_; 3]> = operands.iter().map(|&operand| self.within(operand, depth)).collect();
        let numbers: Option<SmallVec<[_; 3]>> =
            operands.iter().zip(&known).map(|(operand, &bits)| Some((operand.scalar(), bits?))).collect();
        match (operator.kind, &known[..]) {
            _ if numbers.is_some() => fold(operator, &numbers?),
            (Kind::Select, &[Some(condition), yes, no]) => {
                if condition != 0 {
                    yes
                } else {
                    no
                }
            }
            (Kind::Select, &[_, yes, no]) if yes == no => yes,
            (Kind::AndI, _) if known.contains(&Some(0)) => Some(0),
            (Kind::OrI, _) if operator.ty == Scalar::BOOL && known.contains(&Some(1)) => Some(1),
            (Kind::CmpI, _) => {
                let holds = |predicate: Predicate| {
                    self.comparisons.contains(&(predicate, operands[0], operands[1]))
                        || self.comparisons.contains(&(predicate.swapped(), operands[1], operands[0]))
                };
                let predicate = operator.predicate();
                [(predicate, 1), (predicate.negated(), 0)].into_iter().find(|it| holds(it.0)).map(|it| it.1)
            }
            _ => None,
        }
    }
}
