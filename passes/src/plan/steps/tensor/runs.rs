//! How an address moves over a short, aligned run of ids or iterations.
//!
//! Over `i = 8n, …, 8n + 7`, `&a[row * k + i]` moves by one element at a time. If `k` is a multiple of 8 too, no sum
//! carries out of its low bits, so that holds even where the index may wrap.

use kopt_dialects::{Axis, Kind, Loop, Value, target::SECTOR_BYTES};
use rustc_hash::FxHashMap;

use crate::analysis::ranges::Ranges;

#[derive(Clone, Copy)]
pub(super) struct Stride {
    /// What each member of the run adds.
    pub size: i64,
    /// The trailing zeros of the first member's value.
    pub zeros: u32,
    /// Whether it is proven, and not only true where nothing wraps.
    pub is_exact: bool,
}

impl Stride {
    /// Whether neighbours touch the same sector or the next.
    pub fn is_near(self) -> bool {
        (1..=SECTOR_BYTES).contains(&self.size.unsigned_abs())
    }
}

pub(super) struct Runs<'a, 'r> {
    ranges: &'r Ranges<'a>,
    /// The length of a run, a power of two.
    length: i64,
    axis: Option<Axis>,
    known: FxHashMap<Value<'a>, Option<Stride>>,
}

impl<'a, 'r> Runs<'a, 'r> {
    /// For runs of instances.
    pub fn along(axis: Axis, length: i64, ranges: &'r Ranges<'a>) -> Self {
        Self { ranges, length, axis: Some(axis), known: FxHashMap::default() }
    }

    /// For runs of the iterations of a loop whose index grows by `size`.
    pub fn over(counted: &Loop<'a>, size: i64, length: i64, ranges: &'r Ranges<'a>) -> Self {
        let zeros = ranges.of(counted.lower).zeros.min(size.trailing_zeros() + length.ilog2());
        let known = FxHashMap::from_iter([(counted.index, Some(Stride { size, zeros, is_exact: true }))]);
        Self { ranges, length, axis: None, known }
    }

    /// Nothing, if the value does not move evenly. It must belong to a slice, whose size bounds the recursion.
    pub fn of(&mut self, value: Value<'a>) -> Option<Stride> {
        if let Some(&step) = self.known.get(&value) {
            return step;
        }
        let step = self.derive(value);
        self.known.insert(value, step);
        step
    }

    fn derive(&mut self, value: Value<'a>) -> Option<Stride> {
        use Kind::*;
        let fixed = Stride { size: 0, zeros: self.ranges.of(value).zeros, is_exact: true };
        let Some(op) = value.def() else { return Some(fixed) };
        if op.kind() == GlobalId && Some(op.keyword()) == self.axis {
            return Some(Stride { size: 1, zeros: self.length.ilog2(), ..fixed });
        }
        let operands: Vec<_> = op.operands().into_iter().map(|operand| self.of(operand)).collect::<Option<_>>()?;
        let is_exact = operands.iter().all(|step| step.is_exact);
        if operands.iter().all(|step| step.size == 0) {
            return Some(Stride { is_exact, ..fixed });
        }
        let (first, last) = (operands[0], operands[operands.len() - 1]);
        let constant = || op.operand(1).signed_constant();
        // Whether the run only fills the low bits of the first operand, below bit `zeros`.
        let fills = |zeros: u32| {
            let span = first.size.checked_mul(self.length).filter(|&span| span > 0);
            span.is_some_and(|span| span <= 1 << zeros.min(first.zeros).min(op.operand(0).scalar().bits() - 1).min(62))
        };
        let (size, zeros, holds) = match op.kind() {
            AddI | PtrAdd => (first.size.checked_add(last.size)?, first.zeros.min(last.zeros), true),
            SubI => (first.size.checked_sub(last.size)?, first.zeros.min(last.zeros), true),
            MulI => (first.size.checked_mul(constant()?)?, first.zeros + last.zeros, true),
            ShLI => {
                let places = u32::try_from(constant()?).ok().filter(|&places| places < 32)?;
                (first.size.checked_mul(1 << places)?, first.zeros + places, true)
            }
            Cast | Assume | TruncI => (first.size, first.zeros, true),
            ExtSI | ExtUI => (first.size, first.zeros, fills(u32::MAX)),
            RemUI => (first.size, first.zeros.min(constant()?.trailing_zeros()), fills(constant()?.trailing_zeros())),
            DivUI => (0, 0, fills(constant()?.trailing_zeros())),
            _ => return None,
        };
        Some(Stride { size, zeros: zeros.min(u64::BITS), is_exact: is_exact && holds })
    }
}
