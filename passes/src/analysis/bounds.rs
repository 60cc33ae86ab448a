//! What enclosing branches and loops say of the order of integers.
//!
//! Each known comparison bounds one sum of atoms. Alignment tightens it: if `x` and `w` are multiples of 4, then
//! `x < w` bounds `x - w` by -4, which settles `x + 3 <= w - 1`.

use kopt_dialects::{Predicate, Value};

use super::{
    affine::{Affine, Forms, Term},
    known::Known,
    operator::is_tracked,
};

/// Forms are numbers modulo 2⁶⁴. Within these sizes, an equation between them is one between integers.
const LARGEST_VALUE: i64 = 1 << 61;
const LARGEST_CONSTANT: u64 = 1 << 40;

/// Only this many of the innermost bounds are searched.
const MOST_BOUNDS: usize = 64;

/// A sum of atoms is at most a number.
#[derive(Clone, Copy)]
struct Bound<'b>(&'b [Term], i64);

pub(crate) struct Bounds<'a, 'b> {
    pub forms: Forms<'a, 'b>,
    known: &'b Known<'a>,
    bounds: Vec<Bound<'b>>,
}

impl<'a, 'b> Bounds<'a, 'b> {
    pub fn new(forms: Forms<'a, 'b>, known: &'b Known<'a>) -> Self {
        Self { forms, known, bounds: Vec::new() }
    }

    /// What [`Self::forget_since`] takes.
    pub fn mark(&self) -> usize {
        self.bounds.len()
    }

    pub fn forget_since(&mut self, mark: usize) {
        self.bounds.truncate(mark);
    }

    /// Records a comparison that holds, and whose operands are not poison.
    pub fn assume(&mut self, predicate: Predicate, left: Value<'a>, right: Value<'a>) {
        let Some((low, high, gap)) = self.order(predicate, left, right) else { return };
        let least = Affine::number(self.known.of(low).min as u64);
        let (low, high) = (self.forms.signed(low), self.forms.signed(high));
        for low in [low, least] {
            if let Some(Bound(terms, most)) = self.bound(low, high, gap) {
                self.bounds.push(Bound(terms, most & (-1 << self.forms.zeros(terms).min(32))));
            }
        }
    }

    /// Whether the comparison holds wherever its operands are not poison.
    pub fn proves(&mut self, predicate: Predicate, left: Value<'a>, right: Value<'a>) -> bool {
        let Some((low, high, gap)) = self.order(predicate, left, right) else { return false };
        let (low_facts, high_facts) = (self.known.of(low), self.known.of(high));
        let (low, high) = (self.forms.signed(low), self.forms.signed(high));
        let is_met = |Bound(terms, most): Bound<'b>| {
            terms.is_empty() && most >= 0
                || self.bounds.iter().rev().take(MOST_BOUNDS).any(|known| known.0 == terms && known.1 <= most)
        };
        low_facts.max + gap <= high_facts.min || self.bound(low, high, gap).is_some_and(is_met)
    }

    /// A comparison as `low + gap <= high`, in signed numbers.
    fn order(&self, predicate: Predicate, left: Value<'a>, right: Value<'a>) -> Option<(Value<'a>, Value<'a>, i64)> {
        use Predicate::*;
        let least = if predicate.is_unsigned() { 0 } else { -LARGEST_VALUE };
        let is_small = |value: Value<'a>| {
            let facts = self.known.of(value);
            is_tracked(value.scalar()) && least <= facts.min && facts.max <= LARGEST_VALUE
        };
        match predicate {
            _ if !is_small(left) || !is_small(right) => None,
            Slt | Ult => Some((left, right, 1)),
            Sle | Ule => Some((left, right, 0)),
            Sgt | Ugt => Some((right, left, 1)),
            Sge | Uge => Some((right, left, 0)),
            Eq | Ne => None,
        }
    }

    fn bound(&self, low: Affine<'b>, high: Affine<'b>, gap: i64) -> Option<Bound<'b>> {
        let difference = self.forms.combine(low, u64::MAX, high)?;
        let constant = difference.constant as i64;
        (constant.unsigned_abs() < LARGEST_CONSTANT).then(|| Bound(difference.terms, -constant - gap))
    }
}
