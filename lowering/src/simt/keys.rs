//! The form in which a reduction or scan carries its values.

use kopt_dialects::{Builder, Combiner, Kind, Scalar, Value};

/// A narrow integer travels as a word. A double that is to be ordered travels as an integer of the same order,
/// since the hardware has no instruction for its minimum.
#[derive(Clone, Copy)]
pub(super) struct Key<'a> {
    pub builder: Builder<'a>,
    pub ty: Scalar,
    pub given: Combiner,
}

impl<'a> Key<'a> {
    fn orders_doubles(self) -> bool {
        self.ty == Scalar::F64 && !matches!(self.given, Combiner::Add | Combiner::Mul)
    }

    /// How keys combine.
    pub fn combiner(self) -> Combiner {
        match self.given {
            Combiner::Minimum if self.orders_doubles() => Combiner::Min,
            Combiner::Maximum if self.orders_doubles() => Combiner::Max,
            given => given,
        }
    }

    pub fn encode(self, value: Value<'a>) -> Value<'a> {
        let builder = self.builder;
        if self.orders_doubles() {
            // Both extreme keys decode as NaN. A NaN takes the one that wins if it must propagate, and else the one
            // that loses.
            let nan = if matches!(self.given, Combiner::Min | Combiner::Maximum) { i64::MAX } else { i64::MIN };
            let key = self.flip(builder.convert(Kind::Bitcast, value, Scalar::I64));
            return builder.select(builder.compare_floats("uno", value, value), builder.int(Scalar::I64, nan), key);
        }
        let is_narrow = self.ty.is_int() && self.ty.bits() < 32;
        if is_narrow {
            builder.resize(value, Scalar::I32, matches!(self.given, Combiner::Min | Combiner::Max))
        } else {
            value
        }
    }

    pub fn decode(self, key: Value<'a>) -> Value<'a> {
        match self.orders_doubles() {
            true => self.builder.convert(Kind::Bitcast, self.flip(key), self.ty),
            false => self.builder.convert(Kind::TruncI, key, self.ty),
        }
    }

    /// Converts sign-magnitude to two's complement, or back.
    fn flip(self, bits: Value<'a>) -> Value<'a> {
        let sign = self.builder.with_constant(Kind::ShRSI, bits, 63);
        self.builder.apply(Kind::XOrI, &[bits, self.builder.with_constant(Kind::AndI, sign, i64::MAX)])
    }
}
