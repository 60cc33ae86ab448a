//! Splits a branch condition into the comparisons that it implies.

use kopt_dialects::{Kind, Predicate, Value};

/// A longer chain of `&&` and `||` is not taken apart further.
const MAX_DEPTH: u32 = 16;

/// A condition, or its negation if `holds` is false.
#[derive(Clone, Copy)]
pub(crate) struct Literal<'a> {
    pub condition: Value<'a>,
    pub holds: bool,
}

impl<'a> Literal<'a> {
    /// The literals whose conjunction it is, in short-circuit order: one may be poison if an earlier one is false.
    pub fn conjuncts(self) -> Vec<Self> {
        let (mut found, mut pending) = (Vec::new(), vec![(self, 0)]);
        while let Some((literal, depth)) = pending.pop() {
            match literal.parts().filter(|_| depth + found.len() as u32 <= MAX_DEPTH) {
                Some(parts) => pending.extend(parts.into_iter().rev().map(|part| (part, depth + 1))),
                None => found.push(literal),
            }
        }
        found
    }

    fn parts(self) -> Option<Vec<Self>> {
        let (op, holds) = (self.condition.def()?, self.holds);
        let part = |index, holds| Self { condition: op.operand(index), holds };
        let is_opposite = |index| op.operand(index).constant() == Some((!holds).into());
        Some(match op.kind() {
            Kind::AndI if holds => vec![part(0, true), part(1, true)],
            Kind::OrI if !holds => vec![part(0, false), part(1, false)],
            Kind::XOrI if op.operand(1).constant() == Some(1) => vec![part(0, !holds)],
            Kind::Select if is_opposite(2) => vec![part(0, true), part(1, holds)],
            Kind::Select if is_opposite(1) => vec![part(0, false), part(2, holds)],
            _ => return None,
        })
    }

    /// The two sides of `value < limit`, signed or not, if that is what it states.
    pub fn below(self) -> Option<(Value<'a>, Value<'a>)> {
        match self.comparison()? {
            (Predicate::Slt | Predicate::Ult, value, limit) | (Predicate::Sgt | Predicate::Ugt, limit, value) => {
                Some((value, limit))
            }
            _ => None,
        }
    }

    /// The comparison of integers that it states.
    pub fn comparison(self) -> Option<(Predicate, Value<'a>, Value<'a>)> {
        let op = self.condition.def_of(Kind::CmpI).filter(|op| op.result().ty().length.is_none())?;
        let predicate: Predicate = op.keyword();
        Some((if self.holds { predicate } else { predicate.negated() }, op.operand(0), op.operand(1)))
    }
}
