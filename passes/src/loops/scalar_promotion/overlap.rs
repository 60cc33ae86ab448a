//! Run-time alias checks: before a loop, tests that its other accesses miss the locations to be promoted.
//!
//! An induction variable lies between its first and its last value. So it misses a location if both of those are on the
//! same side of it.

use indexmap::{IndexMap, IndexSet};
use kopt_dialects::{Access, Builder, Kind, Loop, Op, Predicate, Result, Scalar, Value, ops};

use crate::analysis::{
    address::{Addresses, Family},
    induction::Induction,
};

/// Each takes about a dozen instructions.
const MAX_TESTS: usize = 8;

/// Accesses that are further apart than this are not taken as one span.
const MAX_SPAN: i64 = 1 << 32;

/// The bytes from `low` up to `high`, counted from the address of `access`.
#[derive(Clone, Copy)]
struct Span<'a> {
    access: ops::LoadOrStore<'a>,
    low: i64,
    high: i64,
}

/// Pairs of a loop-invariant span and one that may advance, which must not overlap.
pub(super) struct Tests<'a>(Vec<[Span<'a>; 2]>);

impl<'a> Tests<'a> {
    /// `aliases` pairs each store to a loop-invariant address with an access that may alias it. Every iteration makes
    /// them all.
    pub fn new(aliases: &[[Access<'a>; 2]], addresses: &Addresses<'a>) -> Option<Self> {
        let mut spans = IndexMap::<Family<'a>, (Span<'a>, u64)>::new();
        let mut pairs = IndexSet::new();
        for pair in aliases {
            let mut numbers = [0; 2];
            for (access, number) in pair.iter().zip(&mut numbers) {
                let address = addresses.of(access.address);
                let entry = spans.entry(address.family());
                *number = entry.index();
                let (span, start) = entry.or_insert((
                    Span { access: ops::LoadOrStore(access.op), low: 0, high: 0 },
                    address.offset.constant,
                ));
                let distance = address.offset.constant.wrapping_sub(*start) as i64;
                let is_comparable = access.address.scalar() == span.access.address().scalar()
                    && access.address.scalar() == pair[0].address.scalar();
                (is_comparable && (-MAX_SPAN..MAX_SPAN).contains(&distance)).then_some(())?;
                (span.low, span.high) = (span.low.min(distance), span.high.max(distance + access.ty.bytes() as i64));
            }
            if !pairs.contains(&[numbers[1], numbers[0]]) {
                pairs.insert(numbers);
            }
        }
        let can_pass = pairs.len() <= MAX_TESTS && pairs.iter().all(|[fixed, moving]| fixed != moving);
        can_pass.then(|| Self(pairs.into_iter().map(|pair| pair.map(|number| spans[number].0)).collect()))
    }

    /// The condition that the loop is entered and no pair overlaps. `None` if an address is no induction variable.
    pub fn build(&self, op: Op<'a>) -> Result<Option<Value<'a>>> {
        let (builder, counted, mut induction) =
            (Builder::before(op), Loop::of(op).expect("it is a for loop"), Induction::new(op));
        let step = counted.step.signed_constant().filter(|&step| step > 0);
        // An invariant span's base address may still be computed inside the loop.
        let mut addresses = self.0.iter().flatten().map(|span| span.access.address());
        let Some(step) = step.filter(|_| addresses.all(|address| induction.of(address).is_some())) else {
            return Ok(None);
        };
        let top = builder.with_constant(Kind::SubI, counted.upper, 1);
        let over = builder.with_constant(Kind::RemUI, builder.apply(Kind::SubI, &[top, counted.lower]), step);
        let ends = [induction.at(counted.lower)?, induction.at(builder.apply(Kind::SubI, &[top, over]))?];

        let number = |pointer| builder.convert(Kind::PtrToInt, pointer, Scalar::I64);
        let is_clear = |[fixed, moving]: &[Span<'a>; 2]| {
            let [first, last] = ends.each_ref().map(|end| {
                builder.apply(Kind::SubI, &[moving, fixed].map(|span| number(end.0.get(span.access.address()))))
            });
            // The sign of an `or` or an `and` tests two numbers at once.
            let both = |kind, predicate, bound: i64| {
                let beyond = [first, last].map(|distance| builder.with_constant(Kind::SubI, distance, bound));
                builder.compare_with(predicate, builder.apply(kind, &beyond), 0)
            };
            let sides = [
                both(Kind::OrI, Predicate::Sge, fixed.high - moving.low),
                both(Kind::AndI, Predicate::Slt, fixed.low - moving.high + 1),
            ];
            builder.apply(Kind::OrI, &sides)
        };
        let clear = self.0.iter().map(is_clear).reduce(|one, other| builder.apply(Kind::AndI, &[one, other]));
        // If the trip count is zero, the addresses may be poison.
        Ok(clear.map(|clear| builder.select(super::is_entered(op), clear, builder.int(Scalar::BOOL, 0))))
    }
}
