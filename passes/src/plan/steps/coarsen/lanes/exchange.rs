//! Cross-lane operations, once each thread runs several neighbouring lanes.
//!
//! With 4 instances a thread, an old warp becomes a *segment* of 8 lanes. A shuffle by `xor 2` is then a move between
//! registers, and one by `xor 8` is four shuffles by `xor 2`. Each instance gets the value that it got before.

use kopt_dialects::{
    Builder, Combiner, Kind, Op, Predicate, Scalar, ShuffleMode, Value, Values, WARP_SIZE, names, ops,
};

use super::super::{deltas::Deltas, jam::Jam};
use crate::warp::{combining::combine, expand::query};

/// On an operation with a member mask, until coarsening: each thread of the new warp reaches it or finishes.
pub(super) const WHOLE_WARP: &str = "plan.whole_warp";

const LANES: i64 = WARP_SIZE as i64;

/// A cross-lane operation that coarsening can rewrite.
#[derive(Clone, Copy)]
pub(in crate::plan::steps) struct Exchange<'a> {
    op: Op<'a>,
    form: Form,
    /// The lanes that work together.
    width: i64,
}

#[derive(Clone, Copy)]
enum Form {
    Shuffle(ShuffleMode),
    Reduce(Combiner),
    Any,
    All,
    Ballot,
    Sync,
}

impl<'a> Exchange<'a> {
    pub fn of(op: Op<'a>) -> Option<Self> {
        use Kind::*;
        let (form, width) = match op.kind() {
            Shuffle => (Form::Shuffle(op.keyword()), LANES),
            WarpShuffle => (Form::Shuffle(op.keyword()), shuffle_width(op)?),
            Reduce if op.number(ops::Reduce::STRIDE).is_none_or(|stride| stride == 1) => {
                (Form::Reduce(op.keyword()), ops::Reduce(op).cluster().map_or(LANES, |lanes| LANES.min(lanes as i64)))
            }
            WarpRedux => (Form::Reduce(op.keyword()), LANES),
            Any | WarpAny => (Form::Any, LANES),
            All | WarpAll => (Form::All, LANES),
            Ballot | WarpBallot => (Form::Ballot, LANES),
            WarpSync => (Form::Sync, LANES),
            _ => return None,
        };
        let names_all = !op.kind().takes_member_mask() || op.operand(0).signed_constant() == Some(-1);
        let is_plain = op.attr(names::ALL_JOIN).is_none() && op.results().iter().skip(1).all(|it| !it.is_used());
        (names_all && is_plain).then_some(Self { op, form, width })
    }

    /// The most instances that a thread may have.
    pub fn width(self) -> u32 {
        self.width as u32
    }

    /// An operand, not counting a member mask.
    fn operand(self, index: usize) -> Value<'a> {
        self.op.operand(index + usize::from(self.op.kind().takes_member_mask()))
    }

    /// The product that a shuffle moves, perhaps with another type or sign.
    pub fn moved_product(self) -> Option<Op<'a>> {
        use Kind::*;
        let mut source = matches!(self.form, Form::Shuffle(_)).then(|| self.operand(0).def())??;
        while matches!(source.kind(), Bitcast | NegF | ExtF | ExtUI | TruncI | ShRUI) {
            source = source.operand(0).def()?;
        }
        matches!(source.kind(), MulF | DivF).then_some(source)
    }

    /// Whether a thread's instances all get the same result.
    pub fn is_same(self, deltas: &Deltas<'a, '_>) -> bool {
        let same = |index| deltas.is_same(self.operand(index));
        deltas.count <= self.width()
            && match self.form {
                Form::Shuffle(ShuffleMode::Index) => same(1),
                Form::Shuffle(ShuffleMode::Xor) => same(0) && same(1),
                Form::Shuffle(_) => false,
                _ => true,
            }
    }
}

/// The `width` of CUDA's shuffles, if that is all that the clamp says.
fn shuffle_width(op: Op<'_>) -> Option<i64> {
    let mode: ShuffleMode = op.keyword();
    let Some(clamp) = op.operands().get(3).copied() else { return Some(LANES) };
    let clamp = clamp.constant()? as i64;
    let width = LANES - (clamp >> 8 & (LANES - 1));
    let bound = if mode == ShuffleMode::Up { 0 } else { width - 1 };
    // An `xor` can reach an earlier segment.
    let stays = mode != ShuffleMode::Xor || width == LANES || op.operand(2).constant()? < width as u64;
    (width.count_ones() == 1 && clamp & (width - 1) == bound && stays).then_some(width)
}

impl<'a> Jam<'a, '_> {
    /// All the thread's instances must be active.
    pub(in crate::plan::steps::coarsen) fn exchange(&mut self, builder: Builder<'a>, exchange: Exchange<'a>) {
        let count = self.instances.len();
        let each = |index| -> Values<'a> { (0..count).map(|it| self.get(it, exchange.operand(index))).collect() };
        let thread = Thread { builder, exchange, count: count as i64 };
        let all =
            |kind| each(0).into_iter().reduce(|one, other| builder.apply(kind, &[one, other])).expect("it has one");
        let results = match exchange.form {
            Form::Shuffle(mode) => {
                let (own, selectors) = (each(0), each(1));
                (0..count).map(|instance| thread.shuffle(mode, &own, instance as i64, selectors[instance])).collect()
            }
            Form::Reduce(combiner) => vec![thread.reduce(combiner, each(0)); count],
            Form::Any => vec![builder.compare_with(Predicate::Ne, thread.ballot(all(Kind::OrI)), 0); count],
            Form::All => {
                let dissent = thread.ballot(builder.with_constant(Kind::XOrI, all(Kind::AndI), 1));
                vec![builder.compare_with(Predicate::Eq, dissent, 0); count]
            }
            Form::Ballot => vec![thread.interleaved_ballots(&each(0)); count],
            Form::Sync => {
                builder.op(Kind::WarpSync, &[thread.members()]).build();
                return;
            }
        };
        for (cloner, result) in self.instances.iter_mut().zip(results) {
            cloner.0.set(exchange.op.nth_result(0), result);
        }
    }
}

struct Thread<'a> {
    builder: Builder<'a>,
    exchange: Exchange<'a>,
    /// Its instances.
    count: i64,
}

impl<'a> Thread<'a> {
    fn number(&self, number: i64) -> Value<'a> {
        self.builder.int(Scalar::I32, number)
    }

    fn lane_bits(&self, mask: i64) -> Value<'a> {
        self.builder.with_constant(Kind::AndI, query(self.builder, Kind::LaneId), mask)
    }

    /// The threads that work together.
    fn peers(&self) -> i64 {
        self.exchange.width / self.count
    }

    fn has_members(&self) -> bool {
        self.exchange.op.kind().takes_member_mask()
    }

    /// A bit for each thread of the old warp.
    fn segment(&self) -> Value<'a> {
        let threads = LANES / self.count;
        self.builder.apply(Kind::ShLI, &[self.number((1 << threads) - 1), self.lane_bits(-threads)])
    }

    /// A constant mask is cheaper, since ptxas checks any other as the kernel runs.
    fn members(&self) -> Value<'a> {
        if self.exchange.op.attr(WHOLE_WARP).is_some() { self.number(-1) } else { self.segment() }
    }

    /// A shuffle among the peers. For an operation with no members, the caller must discard what comes from beyond them.
    fn send(&self, mode: ShuffleMode, value: Value<'a>, selector: Value<'a>) -> Value<'a> {
        let builder = self.builder;
        if self.has_members() {
            let bound = if mode == ShuffleMode::Up { 0 } else { LANES - 1 };
            let operands = [self.members(), value, selector, self.number((LANES - self.peers()) << 8 | bound)];
            return builder.op(Kind::WarpShuffle, &operands).keyword(mode).value(Scalar::I32);
        }
        let is_absolute = mode == ShuffleMode::Index;
        let selector =
            if is_absolute { builder.apply(Kind::AddI, &[self.lane_bits(-self.peers()), selector]) } else { selector };
        builder.op(Kind::Shuffle, &[value, selector]).keyword(mode).typed_value(value.type_())
    }

    fn shuffle(&self, mode: ShuffleMode, own: &[Value<'a>], instance: i64, selector: Value<'a>) -> Value<'a> {
        let Some(distance) = selector.constant().map(|number| number as i64 & (LANES - 1)) else {
            return self.shuffle_anywhere(mode, own, instance, selector);
        };
        let (builder, kept) = (self.builder, own[instance as usize]);
        let source = match mode {
            ShuffleMode::Index => distance % self.exchange.width,
            ShuffleMode::Xor => instance ^ distance,
            ShuffleMode::Up => instance - distance,
            ShuffleMode::Down => instance + distance,
        };
        let (threads, value) = (source.div_euclid(self.count).abs(), own[source.rem_euclid(self.count) as usize]);
        match mode {
            ShuffleMode::Index => self.send(mode, value, self.number(threads)),
            _ if threads == 0 => value,
            _ if threads >= self.peers() => kept,
            ShuffleMode::Xor => self.send(mode, value, self.number(threads)),
            // Out of range, the instruction keeps what it sent.
            _ if self.has_members() && value == kept => self.send(mode, value, self.number(threads)),
            _ => {
                let place = self.lane_bits(self.peers() - 1);
                let is_in_range = match mode {
                    ShuffleMode::Up => builder.compare_with(Predicate::Uge, place, threads),
                    _ => builder.compare_with(Predicate::Ult, place, self.peers() - threads),
                };
                builder.select(is_in_range, self.send(mode, value, self.number(threads)), kept)
            }
        }
    }

    /// With a selector that is not known, it fetches all of the source thread's values, and picks one.
    fn shuffle_anywhere(&self, mode: ShuffleMode, own: &[Value<'a>], instance: i64, selector: Value<'a>) -> Value<'a> {
        let (builder, width) = (self.builder, self.exchange.width);
        let first = builder.with_constant(Kind::MulI, self.lane_bits(self.peers() - 1), self.count);
        let place = builder.with_constant(Kind::AddI, first, instance);
        let moved = |kind| {
            let source = builder.apply(kind, &[place, builder.with_constant(Kind::AndI, selector, LANES - 1)]);
            builder.select(builder.compare_with(Predicate::Ult, source, width), source, place)
        };
        let source = match mode {
            ShuffleMode::Index => builder.with_constant(Kind::AndI, selector, width - 1),
            ShuffleMode::Xor => moved(Kind::XOrI),
            ShuffleMode::Up => moved(Kind::SubI),
            ShuffleMode::Down => moved(Kind::AddI),
        };
        let [thread, which] = [Kind::DivUI, Kind::RemUI].map(|kind| builder.with_constant(kind, source, self.count));
        let fetched = own.iter().map(|&value| self.send(ShuffleMode::Index, value, thread)).zip(0..);
        let pick = |(earlier, _), (value, number)| {
            (builder.select(builder.compare_with(Predicate::Eq, which, number), value, earlier), number)
        };
        fetched.reduce(pick).expect("there is an instance").0
    }

    /// The tree combines neighbours first, so its lowest levels are the thread's own.
    fn reduce(&self, combiner: Combiner, mut level: Values<'a>) -> Value<'a> {
        let builder = self.builder;
        while level.len() > 1 {
            level = level.chunks(2).map(|pair| combine(builder, combiner, pair[0], pair[1])).collect();
        }
        let across = match self.peers() {
            1 => return level[0],
            _ if self.has_members() => builder.op(Kind::WarpRedux, &[self.segment(), level[0]]),
            peers => builder.op(Kind::Reduce, &level).number(ops::Reduce::CLUSTER, peers as u64),
        };
        across.keyword(combiner).value(level[0].ty())
    }

    /// A bit for each thread of the segment whose condition holds, at its place in the new warp.
    fn ballot(&self, condition: Value<'a>) -> Value<'a> {
        let builder = self.builder;
        let vote = match self.has_members() {
            true => builder.op(Kind::WarpBallot, &[self.members(), condition]),
            false => builder.op(Kind::Ballot, &[condition]),
        };
        builder.apply(Kind::AndI, &[vote.value(Scalar::I32), self.segment()])
    }

    /// The old warp's ballot: bit `t` of instance `j`'s ballot becomes bit `t * count + j`.
    fn interleaved_ballots(&self, conditions: &[Value<'a>]) -> Value<'a> {
        let (builder, threads) = (self.builder, LANES / self.count);
        let spread = |(&condition, instance): (&Value<'a>, i64)| {
            let mut bits = builder.apply(Kind::ShRUI, &[self.ballot(condition), self.lane_bits(-threads)]);
            // Each round halves the runs of bits, and moves the upper halves to their places.
            for run in (0..threads.ilog2()).rev().map(|level| 1_i64 << level) {
                let kept = (0..LANES).filter(|bit| bit % (run * self.count) < run).map(|bit| 1 << bit).sum();
                let moved = builder.with_constant(Kind::ShLI, bits, run * (self.count - 1));
                bits = builder.with_constant(Kind::AndI, builder.apply(Kind::OrI, &[bits, moved]), kept);
            }
            builder.with_constant(Kind::ShLI, bits, instance)
        };
        let all = conditions.iter().zip(0..).map(spread).reduce(|one, other| builder.apply(Kind::OrI, &[one, other]));
        all.expect("there is an instance")
    }
}
