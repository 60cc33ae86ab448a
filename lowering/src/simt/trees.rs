//! Reductions and scans. Each has a form for a full mask, and one for any mask that combines in the same order.

use kopt_dialects::{
    Builder, Chip, Combiner, Kind, Op, Predicate, Scalar, ShuffleMode, Value, WARP_SIZE, ops, target::Feature,
};

use super::{keys::Key, warp::Warp};
use kopt_passes::warp::combining;

/// The distances between the lanes that each level combines.
const LEVELS: [i64; 5] = [1, 2, 4, 8, 16];

/// Whether `op` is a reduction that the chip has an instruction for.
pub(super) fn is_redux(op: Op<'_>, chip: Chip) -> bool {
    if op.kind() != Kind::Reduce
        || !chip.has(Feature::REDUX)
        || ops::Reduce(op).cluster().is_some_and(|lanes| lanes < WARP_SIZE.into())
    {
        return false;
    }
    has_redux(op.keyword(), op.result().scalar())
}

fn has_redux(combiner: Combiner, ty: Scalar) -> bool {
    match combiner {
        Combiner::And | Combiner::Or | Combiner::Xor => true,
        Combiner::Mul => false,
        Combiner::Add => ty.is_int() && ty.bits() <= 32,
        _ => ty.bits() == 64 || ty.is_int() && ty.bits() <= 32,
    }
}

impl<'a> Warp<'a> {
    pub(super) fn combine(self, op: Op<'a>, value: Value<'a>) -> Value<'a> {
        let builder = self.builder;
        let key = Key { builder, ty: value.scalar(), given: op.keyword() };
        let (combiner, own) = (key.combiner(), key.encode(value));
        let stride = ops::Reduce::of(op).and_then(ops::Reduce::stride).unwrap_or(1) as i64;
        let span =
            ops::Reduce::of(op).and_then(ops::Reduce::cluster).map_or(WARP_SIZE.into(), |lanes| lanes as i64 * stride);
        let total = if is_redux(op, self.chip) {
            self.in_halves(combiner, own, |combiner, value| {
                let redux =
                    |word| builder.op(Kind::SimtWarpRedux, &[self.mask, word]).keyword(combiner).value(Scalar::I32);
                self.by_words(value, redux)
            })
        } else if op.kind() == Kind::Reduce {
            self.by_fullness(own, |warp| {
                warp.in_halves(combiner, own, |combiner, value| warp.reduce(combiner, value, stride, span))
            })
        } else {
            let identity = || key.encode(combining::identity(builder, key.given, key.ty.into()));
            let first = (op.kind() == Kind::ExclusiveScan).then(identity);
            self.by_fullness(own, |warp| warp.scan(combiner, own, first))
        };
        key.decode(total)
    }

    /// Finds the least or greatest of 64 bits as the best high word, then the best low word that goes with it.
    fn in_halves(
        self,
        combiner: Combiner,
        value: Value<'a>,
        reduce: impl Fn(Combiner, Value<'a>) -> Value<'a>,
    ) -> Value<'a> {
        let builder = self.builder;
        let unsigned = match (combiner, value.scalar()) {
            (Combiner::Min | Combiner::UMin, Scalar::I64) => Combiner::UMin,
            (Combiner::Max | Combiner::UMax, Scalar::I64) => Combiner::UMax,
            _ => return reduce(combiner, value),
        };
        let [low, high] =
            [value, builder.with_constant(Kind::ShRUI, value, 32)].map(|word| builder.resize(word, Scalar::I32, false));
        let best = reduce(combiner, high);
        let ignored = combining::identity(builder, unsigned, low.ty());
        let low = reduce(unsigned, builder.select(builder.compare(Predicate::Eq, high, best), low, ignored));
        let [low, high] = [low, best].map(|word| builder.resize(word, Scalar::I64, false));
        builder.apply(Kind::OrI, &[low, builder.with_constant(Kind::ShLI, high, 32)])
    }

    /// Builds a value like `like` with a constant mask if the mask is full, testing that unless it is known.
    fn by_fullness(self, like: Value<'a>, build: impl Fn(Self) -> Value<'a>) -> Value<'a> {
        if self.is_full() || self.is_partial {
            return build(self);
        }
        let arm = |builder: Builder<'a>, is_full| {
            let mask = if is_full { builder.int(Scalar::I32, -1) } else { self.mask };
            Ok([build(Self { builder, mask, ..self })].into_iter().collect())
        };
        let is_full = self.builder.compare_with(Predicate::Eq, self.mask, -1);
        self.builder.branch(is_full, &[like.type_()], arm).expect("neither arm fails").result()
    }

    fn lane(self) -> Value<'a> {
        self.builder.op(Kind::SimtLaneId, &[]).value(Scalar::I32)
    }

    /// A butterfly over the lanes that are `stride` apart in each run of `span`.
    fn reduce(self, combiner: Combiner, value: Value<'a>, stride: i64, span: i64) -> Value<'a> {
        use Kind::*;
        let builder = self.builder;
        let level = |total, distance| {
            let with = |mode, source| combining::combine(builder, combiner, total, self.shuffle(mode, total, source));
            if self.is_full() {
                return with(ShuffleMode::Xor, builder.int(Scalar::I32, distance));
            }
            // Every member of a subtree holds its total, so any of them can be asked.
            let lane = self.lane();
            let start =
                builder.with_constant(AndI, builder.with_constant(XOrI, lane, distance), -distance | (stride - 1));
            let shape = (0..distance).step_by(stride as usize).map(|lane| 1 << lane).sum();
            let members =
                builder.apply(AndI, &[self.mask, builder.apply(ShLI, &[builder.int(Scalar::I32, shape), start])]);
            let is_empty = builder.compare_with(Predicate::Eq, members, 0);
            let source = builder.select(is_empty, lane, builder.apply(CountTrailingZeros, &[members]));
            builder.select(is_empty, total, with(ShuffleMode::Index, source))
        };
        LEVELS.into_iter().filter(|distance| (stride..span).contains(distance)).fold(value, level)
    }

    /// An inclusive scan, or with `first` for the first lane, an exclusive one.
    fn scan(self, combiner: Combiner, value: Value<'a>, first: Option<Value<'a>>) -> Value<'a> {
        use Kind::*;
        let builder = self.builder;
        // With lanes missing, each keeps the number of the member that it asks next, or -1.
        let nearest = (!self.is_full()).then(|| {
            let gap = builder.apply(CountLeadingZeros, &[self.below(self.mask)]);
            builder.apply(SubI, &[builder.int(Scalar::I32, 31), gap])
        });
        let ask = |value, distance, source: Option<Value<'a>>| {
            let Some(source) = source else { return self.shuffle_up(value, distance) };
            let exists = builder.compare_with(Predicate::Sge, source, 0);
            (self.shuffle(ShuffleMode::Index, value, builder.select(exists, source, self.lane())), exists)
        };
        // An exclusive scan is the inclusive one less the lane's own term, if the combiner has an exact inverse and
        // that term is not poison.
        let undo = match combiner {
            Combiner::Add if value.scalar().is_int() => first.and(Some(SubI)),
            Combiner::Xor => first.and(Some(XOrI)),
            _ => None,
        };
        let value = if undo.is_some() { builder.apply(SimtFreeze, &[value]) } else { value };
        let (mut total, mut source) = (value, nearest);
        for distance in LEVELS {
            let (lower, exists) = ask(total, distance, source);
            total = builder.select(exists, combining::combine(builder, combiner, lower, total), total);
            source = source.filter(|_| distance < 16).map(|source| ask(source, distance, Some(source)).0);
        }
        match (first, undo) {
            (None, _) => total,
            (_, Some(undo)) => builder.apply(undo, &[total, value]),
            (Some(first), None) => {
                let (lower, exists) = ask(total, 1, nearest);
                builder.select(exists, lower, first)
            }
        }
    }
}
