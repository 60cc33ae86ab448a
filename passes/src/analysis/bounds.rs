//! Constraint elimination: proves integer comparisons from the conditions of dominating branches and loops.
//!
//! Each known comparison bounds one sum of atoms. Alignment tightens it: if `x` and `w` are multiples of 4, then
//! `x < w` bounds `x - w` by -4, which proves `x + 3 <= w - 1`.

use std::rc::Rc;

use bumpalo::Bump;
use kopt_dialects::{Predicate, Value};

use super::{
    affine::{Affine, Forms, Term},
    operator::is_tracked,
    ranges::Ranges,
};

/// Forms are numbers modulo 2⁶⁴. Below these magnitudes, arithmetic on them cannot wrap.
const MAX_VALUE: i64 = 1 << 61;
const MAX_CONSTANT: u64 = 1 << 40;

/// Only this many of the innermost bounds are searched.
const MAX_BOUNDS: usize = 64;

/// The constraint `Σ terms <= constant`.
#[derive(Clone, Copy)]
struct Bound<'a>(&'a [Term], i64);

pub(crate) struct Bounds<'a> {
    pub forms: Forms<'a>,
    ranges: Rc<Ranges<'a>>,
    bounds: Vec<Bound<'a>>,
}

impl<'a> Bounds<'a> {
    pub fn new(arena: &'a Bump, ranges: Rc<Ranges<'a>>) -> Self {
        Self { forms: Forms::new(arena, ranges.clone()), ranges, bounds: Vec::new() }
    }

    /// A checkpoint for [`Self::forget_since`].
    pub fn mark(&self) -> usize {
        self.bounds.len()
    }

    pub fn forget_since(&mut self, mark: usize) {
        self.bounds.truncate(mark);
    }

    /// Records a comparison that holds, and whose operands are not poison.
    pub fn assume(&mut self, predicate: Predicate, left: Value<'a>, right: Value<'a>) {
        let Some((low, high, gap)) = self.order(predicate, left, right) else { return };
        let least = Affine::number(self.ranges.of(low).min as u64);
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
        let (low_range, high_range) = (self.ranges.of(low), self.ranges.of(high));
        let (low, high) = (self.forms.signed(low), self.forms.signed(high));
        let is_met = |Bound(terms, most): Bound<'a>| {
            terms.is_empty() && most >= 0
                || self.bounds.iter().rev().take(MAX_BOUNDS).any(|known| known.0 == terms && known.1 <= most)
        };
        low_range.max + gap <= high_range.min || self.bound(low, high, gap).is_some_and(is_met)
    }

    /// A comparison as `low + gap <= high`, in signed numbers.
    fn order(&self, predicate: Predicate, left: Value<'a>, right: Value<'a>) -> Option<(Value<'a>, Value<'a>, i64)> {
        use Predicate::*;
        let least = if predicate.is_unsigned() { 0 } else { -MAX_VALUE };
        let is_small = |value: Value<'a>| {
            let range = self.ranges.of(value);
            is_tracked(value.scalar()) && least <= range.min && range.max <= MAX_VALUE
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

    fn bound(&self, low: Affine<'a>, high: Affine<'a>, gap: i64) -> Option<Bound<'a>> {
        let difference = self.forms.combine(low, u64::MAX, high)?;
        let constant = difference.constant as i64;
        (constant.unsigned_abs() < MAX_CONSTANT).then(|| Bound(difference.terms, -constant - gap))
    }
}
