//! Votes and moves on any scalar, from the hardware's on 32 bits.

use kopt_dialects::{Builder, Chip, Kind, Op, Scalar, ShuffleMode, Value};

#[derive(Clone, Copy)]
pub(super) struct Warp<'a> {
    pub builder: Builder<'a>,
    pub mask: Value<'a>,
    /// Whether a test has found that the mask is not full, so that another would be wasted.
    pub is_partial: bool,
    pub chip: Chip,
}

impl<'a> Warp<'a> {
    /// The result of one of the core's cross-lane operations.
    pub fn lower(self, op: Op<'a>, operands: &[Value<'a>]) -> Option<Value<'a>> {
        use Kind::*;
        let builder = self.builder;
        Some(match (op.kind(), operands) {
            (ActiveMask, _) => self.mask,
            (LanesBelow, _) => self.below(self.mask),
            (Ballot, &[condition]) => self.ballot(condition),
            (CountBelow, &[condition]) => builder.apply(CountOnes, &[self.below(self.ballot(condition))]),
            (Any, &[condition]) => self.vote(SimtWarpAny, condition),
            (All, &[condition]) => self.vote(SimtWarpAll, condition),
            (Shuffle, &[value, selector]) => self.shuffle(op.keyword(), value, selector),
            (AllEqual, &[value]) if value.scalar().is_float() => {
                let first = self.shuffle(ShuffleMode::Index, value, builder.apply(CountTrailingZeros, &[self.mask]));
                self.vote(SimtWarpAll, builder.compare_floats("oeq", value, first))
            }
            (AllEqual, &[value]) => self.matching(SimtWarpMatchAll, value, Scalar::BOOL),
            (Match, &[value]) => self.matching(SimtWarpMatch, value, Scalar::I32),
            (Reduce | InclusiveScan | ExclusiveScan, &[value]) => self.combine(op, value),
            _ => return None,
        })
    }

    pub fn is_full(self) -> bool {
        self.mask.signed_constant() == Some(-1)
    }

    pub fn ballot(self, condition: Value<'a>) -> Value<'a> {
        if condition.constant() == Some(1) {
            return self.mask;
        }
        self.builder.op(Kind::SimtWarpBallot, &[self.mask, condition]).value(Scalar::I32)
    }

    fn vote(self, kind: Kind, condition: Value<'a>) -> Value<'a> {
        self.builder.op(kind, &[self.mask, condition]).value(Scalar::BOOL)
    }

    /// Those of `lanes` that are below this one.
    pub fn below(self, lanes: Value<'a>) -> Value<'a> {
        self.builder.apply(Kind::AndI, &[lanes, self.builder.op(Kind::SimtLowerLanes, &[]).value(Scalar::I32)])
    }

    fn matching(self, kind: Kind, value: Value<'a>, outcome: Scalar) -> Value<'a> {
        let word = if value.scalar().bits() > 32 { Scalar::I64 } else { Scalar::I32 };
        let each = self.words(value, word).map(|word| self.builder.op(kind, &[self.mask, word]).value(outcome));
        each.reduce(|all, next| self.builder.apply(Kind::AndI, &[all, next])).expect("it has bits")
    }

    /// The bits of `value`, lowest first.
    fn words(self, value: Value<'a>, word: Scalar) -> impl Iterator<Item = Value<'a>> {
        let (builder, ty) = (self.builder, value.scalar());
        let bits =
            builder.convert(if ty.space().is_some() { Kind::SimtPtrToInt } else { Kind::Bitcast }, value, ty.as_int());
        let positions = (0..ty.bits()).step_by(word.bits() as usize);
        positions.map(move |position| builder.resize(self.shifted(Kind::ShRUI, bits, position), word, false))
    }

    fn shifted(self, kind: Kind, value: Value<'a>, by: u32) -> Value<'a> {
        if by == 0 { value } else { self.builder.with_constant(kind, value, by.into()) }
    }

    pub fn shuffle(self, mode: ShuffleMode, value: Value<'a>, selector: Value<'a>) -> Value<'a> {
        self.by_words(value, |word| {
            self.builder.op(Kind::SimtWarpShuffle, &[self.mask, word, selector]).keyword(mode).value(Scalar::I32)
        })
    }

    /// The value of the lane that is `distance` lower, and whether there is one.
    pub fn shuffle_up(self, value: Value<'a>, distance: i64) -> (Value<'a>, Value<'a>) {
        let (builder, mut exists) = (self.builder, None);
        let moved = self.by_words(value, |word| {
            let new = builder.op(Kind::SimtWarpShuffle, &[self.mask, word, builder.int(Scalar::I32, distance)]);
            let types = [Scalar::I32, Scalar::BOOL].map(|scalar| builder.type_(scalar));
            let results = new.keyword(ShuffleMode::Up).result_types(&types).build().results();
            exists = Some(results[1]);
            results[0]
        });
        (moved, exists.expect("it has bits"))
    }

    /// Changes `value` 32 bits at a time.
    pub fn by_words(self, value: Value<'a>, mut change: impl FnMut(Value<'a>) -> Value<'a>) -> Value<'a> {
        let (builder, ty) = (self.builder, value.scalar());
        let words = self.words(value, Scalar::I32).zip((0..).step_by(32)).map(|(word, position)| {
            self.shifted(Kind::ShLI, builder.resize(change(word), ty.as_int(), false), position)
        });
        let bits = words.reduce(|low, high| builder.apply(Kind::OrI, &[low, high])).expect("it has bits");
        // LLVM would spread a sum over the two words, which costs an instruction.
        let bits = if ty == Scalar::I64 { builder.apply(Kind::SimtFreeze, &[bits]) } else { bits };
        builder.convert(if ty.space().is_some() { Kind::SimtIntToPtr } else { Kind::Bitcast }, bits, ty)
    }
}
