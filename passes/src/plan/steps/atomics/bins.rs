//! Private bins: a block updates a window of a buffer in shared memory, and adds the bins that changed at its end.
//!
//! If the range of the index is small, the window holds all of it. Otherwise it holds the low bins, and an update
//! that misses it goes to global memory as before.

use kopt_dialects::{Builder, Function, Kind, Loop, Op, Predicate, Result, Scalar, Value, Values};

use super::{
    totals,
    update::{Invariants, Update},
};
use crate::{
    analysis::ranges::Ranges,
    plan::{draft::Detail, shared, steps::threads},
    warp::expand::rank,
};

/// The window of an index with no known bound. Eight blocks with one each leave most of L1.
const WINDOW_BYTES: i64 = 8 << 10;

/// The largest window that holds a whole range.
const MAX_WINDOW_BYTES: i64 = 16 << 10;

/// How far back an offset is followed.
const MAX_DEPTH: u32 = 12;

/// An atomic's address, as a buffer and offsets in bytes.
pub(super) struct Bin<'a> {
    atomic: Op<'a>,
    offsets: Vec<Value<'a>>,
    /// Whether the range of the offsets is sure to be the one that its window was made for.
    is_inside: bool,
}

pub(super) struct Window<'a> {
    update: Update,
    buffer: Value<'a>,
    /// Terms of the offsets that a block shares, each with its factor. In `bins[blockIdx.y * 256 + v]`, the window
    /// moves with the block.
    origin: Vec<(Value<'a>, i64)>,
    /// Its first byte and the one after its last, from the origin.
    span: [i64; 2],
    bins: Vec<Bin<'a>>,
}

/// Splits offsets into an origin and the range of the rest. It ignores wrapping, so with an origin it is a guess.
struct Splitter<'a, 's> {
    invariants: &'s Invariants<'a>,
    ranges: &'s Ranges<'a>,
    origin: Vec<(Value<'a>, i64)>,
    rest: [i128; 2],
    /// Whether the rest grows with the ids, so that most blocks would miss any window.
    follows_ids: bool,
}

impl<'a> Splitter<'a, '_> {
    fn add(&mut self, value: Value<'a>, factor: i64, depth: u32) {
        use Kind::*;
        if value.constant().is_none() && self.invariants.contains(value) {
            return self.origin.push((value, factor));
        }
        let op = value.def().filter(|op| depth > 0 && !op.operands().is_empty());
        let scaled = |op: Op<'a>| op.operand(1).signed_constant()?.checked_mul(factor);
        match op.map(|op| (op.kind(), op)) {
            Some((AddI, op)) => op.operands().into_iter().for_each(|term| self.add(term, factor, depth - 1)),
            Some((MulI, op)) if scaled(op).is_some() => self.add(op.operand(0), scaled(op).unwrap_or(0), depth - 1),
            Some((ExtSI | ExtUI, op)) if op.operand(0).scalar().bits() >= 32 => {
                self.add(op.operand(0), factor, depth - 1)
            }
            _ => self.add_range(value, factor),
        }
    }

    fn add_range(&mut self, value: Value<'a>, factor: i64) {
        let range = self.ranges.of(value);
        let [one, other] = [range.min, range.max].map(|bound| i128::from(bound) * i128::from(factor));
        self.rest = [self.rest[0].saturating_add(one.min(other)), self.rest[1].saturating_add(one.max(other))];
        self.follows_ids |= follows_ids(value, MAX_DEPTH);
    }
}

fn follows_ids(value: Value<'_>, depth: u32) -> bool {
    use Kind::*;
    let counter = || Loop::of(value.block()?.parent()?).filter(|counted| counted.index == value);
    let Some(depth) = depth.checked_sub(1) else { return false };
    let Some(op) = value.def() else { return counter().is_some_and(|counted| follows_ids(counted.lower, depth)) };
    match op.kind() {
        BlockId | GlobalId => true,
        AddI | SubI | MulI | DivSI | DivUI | ShLI | ShRSI | ShRUI | ExtSI | ExtUI | TruncI | Select => {
            op.operands().into_iter().any(|operand| follows_ids(operand, depth))
        }
        _ => false,
    }
}

impl<'a> Window<'a> {
    /// The window for one atomic.
    pub fn of(atomic: Op<'a>, update: Update, invariants: &Invariants<'a>, ranges: &Ranges<'a>) -> Option<Self> {
        let (mut buffer, mut offsets, size) = (atomic.operand(0), Vec::new(), update.ty.bytes() as i64);
        while let Some(op) = buffer.def().filter(|op| matches!(op.kind(), Kind::PtrAdd | Kind::Cast)) {
            offsets.extend(op.operands().get(1).copied());
            buffer = op.operand(0);
        }
        let is_whole = |&offset: &Value<'a>| offset.scalar() == Scalar::I64 && ranges.of(offset).zeros >= size.ilog2();
        (invariants.contains(buffer) && offsets.iter().all(is_whole)).then_some(())?;

        let splitter = || Splitter { invariants, ranges, origin: Vec::new(), rest: [0; 2], follows_ids: false };
        let (mut exact, mut guess) = (splitter(), splitter());
        offsets.iter().for_each(|&offset| exact.add_range(offset, 1));
        offsets.iter().for_each(|&offset| guess.add(offset, 1, MAX_DEPTH));
        let span = |splitter: &Splitter<'a, '_>| {
            let [first, last] = splitter.rest.map(|bound| i32::try_from(bound).ok().map(|it| i64::from(it) & -size));
            Some([first?, last? + size]).filter(|[first, end]| end - first <= MAX_WINDOW_BYTES)
        };
        let (origin, span, is_inside) = match span(&exact) {
            Some(span) => (Vec::new(), span, true),
            None => {
                let is_whole = |&(term, factor): &(Value<'a>, i64)| {
                    ranges.of(term).zeros + factor.trailing_zeros() >= size.ilog2()
                };
                (!guess.follows_ids && guess.origin.iter().all(is_whole)).then_some(())?;
                let span = span(&guess).unwrap_or([0, WINDOW_BYTES]);
                (guess.origin, span, false)
            }
        };
        Some(Self { update, buffer, origin, span, bins: vec![Bin { atomic, offsets, is_inside }] })
    }

    pub fn bytes(&self) -> u64 {
        (self.span[1] - self.span[0]) as u64
    }

    /// Takes over the atomics of `other`, or gives it back if one window cannot serve both.
    pub fn absorb(&mut self, other: Self) -> Option<Self> {
        let span = [self.span[0].min(other.span[0]), self.span[1].max(other.span[1])];
        let is_alike = (self.update, self.buffer, &self.origin) == (other.update, other.buffer, &other.origin);
        if !is_alike || span[1] - span[0] > MAX_WINDOW_BYTES {
            return Some(other);
        }
        self.span = span;
        self.bins.extend(other.bins);
        None
    }

    /// Clears the window at `start`, and sends the atomics there. A barrier must follow `start`. `is_uniform` says
    /// whether an atomic's address is the same in all the lanes of a gang.
    pub fn open(
        &self,
        function: Function<'a>,
        invariants: &Invariants<'a>,
        start: Builder<'a>,
        detail: Detail,
        is_uniform: impl Fn(Op<'a>) -> bool,
    ) -> Result<Open<'a>> {
        let (update, start) = (self.update, start.at(self.bins[0].atomic.location()));
        let mut first = start.int(Scalar::I64, self.span[0]);
        for &(term, factor) in &self.origin {
            // Where it is poison, the atomics are not reached.
            let term = start.resize(invariants.rebuild(start, term)?, Scalar::I64, true);
            first = start.apply(Kind::AddI, &[first, start.with_constant(Kind::MulI, term, factor)]);
        }
        let global = start.apply(Kind::PtrAdd, &[invariants.rebuild(start, self.buffer)?, first]);
        let open = Open { update, global, bins: shared::allocate(function, self.bytes()), bytes: self.bytes() };
        open.each(start, |inside, index| {
            let size = update.ty.bytes();
            inside.store(inside.indexed(open.bins, index, size), update.neutral(inside), size, false);
            Ok(())
        })?;

        for Bin { atomic, offsets, is_inside } in &self.bins {
            let here = Builder::before(*atomic);
            let offset = offsets.iter().copied().reduce(|one, other| here.apply(Kind::AddI, &[one, other]));
            let offset = here.apply(Kind::SubI, &[offset.expect("the address varies"), first]);
            let update_bin = |builder: Builder<'a>, value| {
                let hit = |at: Builder<'a>| update.gather_at(at, at.apply(Kind::PtrAdd, &[open.bins, offset]), value);
                if *is_inside {
                    hit(builder);
                    return Ok(());
                }
                let hits = builder.compare_with(Predicate::Ult, offset, self.bytes() as i64);
                let arm = |inside, hits| {
                    match detail {
                        _ if hits => _ = hit(inside),
                        Detail::Full => _ = update.make(inside, atomic.operand(0), value),
                        Detail::Sketch => {}
                    }
                    Ok(Values::new())
                };
                builder.branch(hits, &[], arm).map(drop)
            };
            // A float atomic in shared memory is a loop that would go round for each lane.
            if update.ty.is_float() && is_uniform(*atomic) {
                let total = update.gather_gang(here, atomic.operand(1));
                threads::only_if(here, here.compare_with(Predicate::Eq, rank(here), 0), |it| update_bin(it, total))?;
            } else {
                update_bin(here, atomic.operand(1))?;
            }
            atomic.erase();
        }
        Ok(open)
    }
}

/// A window that is in use.
pub(super) struct Open<'a> {
    update: Update,
    /// Its first bin in the buffer, and in shared memory.
    global: Value<'a>,
    bins: Value<'a>,
    bytes: u64,
}

impl<'a> Open<'a> {
    /// Shares the bins among the block's threads.
    fn each(&self, builder: Builder<'a>, work: impl FnOnce(Builder<'a>, Value<'a>) -> Result<()>) -> Result<()> {
        let count = builder.int(Scalar::I32, (self.bytes / self.update.ty.bytes()) as i64);
        let bounds = [threads::number(builder), count, threads::count(builder)];
        threads::repeat(builder, bounds, &[], |inside, index, none| work(inside, index).map(|()| none)).map(drop)
    }

    /// It must follow a barrier. A bin that nothing changed may lie outside the buffer.
    pub fn flush(&self, builder: Builder<'a>) -> Result<()> {
        let size = self.update.ty.bytes();
        self.each(builder, |inside, index| {
            let value = inside.load(inside.indexed(self.bins, index, size), self.update.ty.into(), size, false);
            totals::flush(inside, self.update, inside.indexed(self.global, index, size), value)
        })
    }
}
