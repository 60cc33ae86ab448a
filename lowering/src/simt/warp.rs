//! Cross-lane operations on any scalar, from the hardware's on 32 bits.

use kopt_dialects::{Builder, Chip, Combiner, Kind, Predicate, Scalar, ShuffleMode, Value};

/// The distances between the lanes that each level of a reduction combines.
const LEVELS: [i64; 5] = [1, 2, 4, 8, 16];

#[derive(Clone, Copy)]
pub(super) struct Warp<'a> {
    pub builder: Builder<'a>,
    pub mask: Value<'a>,
    pub chip: Chip,
}

impl<'a> Warp<'a> {
    pub fn ballot(self, condition: Value<'a>) -> Value<'a> {
        self.builder.op(Kind::SimtBallot, &[self.mask, condition]).value(Scalar::I32)
    }

    /// Moves `value` a word at a time.
    pub fn shuffle(self, mode: ShuffleMode, value: Value<'a>, selector: Value<'a>) -> Value<'a> {
        let (builder, ty) = (self.builder, value.scalar());
        let (to_bits, from_bits) = if ty.space().is_some() {
            (Kind::SimtPtrToInt, Kind::SimtIntToPtr)
        } else {
            (Kind::Bitcast, Kind::Bitcast)
        };
        let bits = builder.convert(to_bits, value, ty.as_int());
        let shifted =
            |kind, value, by: u32| if by == 0 { value } else { builder.with_constant(kind, value, by.into()) };
        let words = (0..ty.bits()).step_by(32).map(|position| {
            let word = builder.resize(shifted(Kind::ShRUI, bits, position), Scalar::I32, false);
            let moved = builder.op(Kind::SimtShuffle, &[self.mask, word, selector]).keyword(mode).value(Scalar::I32);
            shifted(Kind::ShLI, builder.resize(moved, ty.as_int(), false), position)
        });
        builder.convert(
            from_bits,
            words.reduce(|low, high| builder.apply(Kind::OrI, &[low, high])).expect("it has bits"),
            ty,
        )
    }

    pub fn reduce(self, combiner: Combiner, value: Value<'a>) -> Value<'a> {
        let (builder, ty) = (self.builder, value.scalar());
        if ty.is_int() && ty.bits() <= 32 && self.chip.number() >= 80 {
            let word = builder.resize(value, Scalar::I32, matches!(combiner, Combiner::Min | Combiner::Max));
            return builder.resize(
                builder.op(Kind::Redux, &[self.mask, word]).keyword(combiner).value(Scalar::I32),
                ty,
                false,
            );
        }
        let combine = combining_kind(combiner, ty.is_float());
        if self.mask.signed_constant() == Some(-1) {
            return self.butterfly(combine, value);
        }
        let is_full = builder.compare_with(Predicate::Eq, self.mask, -1);
        let arm = |builder: Builder<'a>, is_full| {
            let total = match is_full {
                true => Self { builder, mask: builder.int(Scalar::I32, -1), ..self }.butterfly(combine, value),
                false => Self { builder, ..self }.sparse_butterfly(combine, value),
            };
            Ok([total].into_iter().collect())
        };
        builder.branch(is_full, &[value.type_()], arm).expect("neither arm fails").result()
    }

    fn butterfly(self, combine: Kind, value: Value<'a>) -> Value<'a> {
        LEVELS.into_iter().fold(value, |total, distance| {
            let other = self.shuffle(ShuffleMode::Xor, total, self.builder.int(Scalar::I32, distance));
            self.builder.apply(combine, &[total, other])
        })
    }

    /// The same tree, with lanes missing. Every member of a subtree holds its total, so any of them can be asked.
    fn sparse_butterfly(self, combine: Kind, value: Value<'a>) -> Value<'a> {
        use Kind::*;
        let builder = self.builder;
        let lane = builder.op(SimtLaneId, &[]).value(Scalar::I32);
        LEVELS.into_iter().fold(value, |total, distance| {
            let start = builder.with_constant(AndI, builder.with_constant(XOrI, lane, distance), -distance);
            let subtree = builder.apply(ShLI, &[builder.int(Scalar::I32, (1 << distance) - 1), start]);
            let members = builder.apply(AndI, &[self.mask, subtree]);
            let is_empty = builder.compare_with(Predicate::Eq, members, 0);
            let source = builder.select(is_empty, lane, builder.apply(CountTrailingZeros, &[members]));
            builder.select(
                is_empty,
                total,
                builder.apply(combine, &[total, self.shuffle(ShuffleMode::Index, total, source)]),
            )
        })
    }
}

fn combining_kind(combiner: Combiner, is_float: bool) -> Kind {
    match (combiner, is_float) {
        (Combiner::Add, true) => Kind::AddF,
        (Combiner::Min, true) => Kind::MinNumF,
        (Combiner::Max, true) => Kind::MaxNumF,
        (Combiner::Add, _) => Kind::AddI,
        (Combiner::Min, _) => Kind::MinSI,
        (Combiner::Max, _) => Kind::MaxSI,
        (Combiner::UMin, _) => Kind::MinUI,
        (Combiner::UMax, _) => Kind::MaxUI,
        (Combiner::And, _) => Kind::AndI,
        (Combiner::Or, _) => Kind::OrI,
        (Combiner::Xor, _) => Kind::XOrI,
        (Combiner::Sub | Combiner::Swap, _) => unreachable!("the verifier allows only commutative combiners"),
    }
}
