//! Floats of 8 bits, as a storage type. They become bytes, which only conversions read as numbers.

use kopt_dialects::{Builder, Function, Kind, Op, Predicate, Result, Scalar, Ty, Type, Value, ops};
use rustc_hash::FxHashMap;

use crate::numbers::reals::fraction_bits;

/// Operations that would compute with them, beside those of `arith` and `math`.
const COMPUTING: &[&str] =
    &["contract", "reduc", "product", "scan", "fma", "atomic", "printf", "mma", "nvvm.", "llvm."];

const SIGN: i64 = 0x80;

/// The bits of a NaN in either format, and the mask of all but the sign.
const NAN: i64 = 0x7f;

#[derive(Clone, Copy, PartialEq)]
pub(super) enum Format {
    /// It has no infinities.
    E4M3,
    E5M2,
}

impl Format {
    fn name(self) -> &'static str {
        if self == Self::E4M3 { "f8E4M3FN" } else { "f8E5M2" }
    }

    /// The format of a type or of its elements, and the same type with bytes.
    fn of(ty: Type<'_>) -> Option<(Self, String)> {
        let text = (ty.ty().scalar == Scalar::Other).then(|| ty.to_string())?;
        // Other formats' names start with these.
        let is_named = |format: &Self| {
            text.split_once(format.name()).is_some_and(|(_, rest)| !rest.starts_with(char::is_alphabetic))
        };
        [Self::E4M3, Self::E5M2].into_iter().find(is_named).map(|format| (format, text.replace(format.name(), "i8")))
    }

    /// `arith.extf`, which is exact.
    fn extend<'a>(self, builder: Builder<'a>, byte: Value<'a>, to: Scalar) -> Value<'a> {
        use Kind::*;
        let (ty, short) = (byte.ty().of(Scalar::F16), builder.resize(byte, Scalar::Int(16), false));
        let half = match self {
            Self::E5M2 => builder.convert(Bitcast, builder.with_constant(ShLI, short, 8), ty),
            Self::E4M3 => {
                let (magnitude, sign) =
                    (builder.with_constant(AndI, short, NAN), builder.with_constant(AndI, short, SIGN));
                let moved = builder
                    .apply(OrI, &[builder.with_constant(ShLI, magnitude, 7), builder.with_constant(ShLI, sign, 8)]);
                // The product corrects the exponent's bias, of subnormals too.
                let scaled = builder.apply(MulF, &[builder.convert(Bitcast, moved, ty), builder.float(ty, 256.0)]);
                builder.select(builder.compare_with(Predicate::Eq, magnitude, NAN), builder.float(ty, f64::NAN), scaled)
            }
        };
        match to {
            Scalar::BF16 => builder.convert(TruncF, builder.convert(ExtF, half, ty.of(Scalar::F32)), ty.of(to)),
            _ => builder.convert(ExtF, half, ty.of(to)),
        }
    }

    /// `arith.truncf`, to the nearest value. What is too large becomes an infinity, or NaN in a format with none.
    fn truncate<'a>(self, builder: Builder<'a>, real: Value<'a>) -> Value<'a> {
        use Kind::*;
        let real = if real.scalar().is_half() { builder.convert(ExtF, real, real.ty().of(Scalar::F32)) } else { real };
        let (ty, width, wide_fraction) =
            (real.ty(), i64::from(real.scalar().bits()), i64::from(fraction_bits(real.scalar())));
        let (fraction, bias, too_large) = if self == Self::E4M3 { (3, 7, NAN) } else { (2, 15, 0x7c) };
        let (wide_bias, dropped) = ((1 << (width - wide_fraction - 2)) - 1, wide_fraction - fraction);
        let as_bits = |value| builder.convert(Bitcast, value, ty.of(ty.scalar.as_int()));
        let magnitude = builder.with_constant(AndI, as_bits(real), i64::MAX >> (64 - width));

        let is_odd = builder.with_constant(AndI, builder.with_constant(ShRUI, magnitude, dropped), 1);
        let rounded = builder.apply(AddI, &[builder.with_constant(AddI, magnitude, (1 << (dropped - 1)) - 1), is_odd]);
        let normal =
            builder.with_constant(SubI, builder.with_constant(ShRUI, rounded, dropped), (wide_bias - bias) << fraction);
        // A sum with this has the subnormals' spacing in its last place.
        let anchor = (wide_bias + 1 - bias + dropped) << wide_fraction;
        let sum = builder.apply(AddF, &[builder.convert(Bitcast, magnitude, ty), builder.bits(ty, anchor as u64)]);
        let is_subnormal = builder.compare_with(Predicate::Ult, magnitude, (wide_bias + 1 - bias) << wide_fraction);
        let finite = builder.select(
            is_subnormal,
            builder.with_constant(SubI, as_bits(sum), anchor),
            builder.with_constant(MinUI, normal, too_large),
        );

        let is_nan = builder.compare_with(Predicate::Ugt, magnitude, (2 * wide_bias + 1) << wide_fraction);
        let sign = builder.with_constant(AndI, builder.with_constant(ShRUI, as_bits(real), width - 8), SIGN);
        builder.resize(
            builder.apply(OrI, &[builder.select(is_nan, builder.int(finite.ty(), NAN), finite), sign]),
            Scalar::I8,
            false,
        )
    }

    /// The result of an operation that [`make_bytes`] returned, given its translated operands and type.
    pub fn translate<'a>(self, builder: Builder<'a>, op: Op<'a>, operands: &[Value<'a>], ty: Ty) -> Option<Value<'a>> {
        Some(match op.kind() {
            Kind::ExtF => self.extend(builder, operands[0], ty.scalar),
            Kind::TruncF => self.truncate(builder, operands[0]),
            _ => {
                let all = ops::Constant(op).value();
                let byte = |lane| Some(builder.bits(Scalar::I8, all.element(lane).unwrap_or(all).bits()?));
                builder.assemble(&(0..ty.count()).map(byte).collect::<Option<Vec<_>>>()?, ty)
            }
        })
    }
}

/// Gives the kernel's values bytes in place of these floats. Returns the conversions and constants, which are then not
/// valid, with their formats.
pub(super) fn make_bytes<'a>(kernel: Function<'a>) -> Result<FxHashMap<Op<'a>, Format>> {
    let (builder, all, mut formats) = (Builder::before(kernel.0), kernel.0.walk(), FxHashMap::default());
    let values =
        all.iter().flat_map(|op| op.results()).chain(kernel.blocks().into_iter().flat_map(|block| block.arguments()));
    let stored: FxHashMap<_, _> = values.filter_map(|value| Some((value, Format::of(value.type_())?))).collect();
    for &op in all.iter().filter(|_| !stored.is_empty()) {
        let Some((format, _)) = op.operands().iter().chain(&op.results()).find_map(|value| stored.get(value)) else {
            continue;
        };
        let computes =
            matches!(op.kind().dialect(), "arith" | "math") || COMPUTING.iter().any(|word| op.name().contains(word));
        match op.kind() {
            Kind::TruncF if ops::TruncF(op).roundingmode().is_some_and(|mode| mode != 0) => {
                return Err(op.error(format!("{} is only rounded to the nearest value", format.name())));
            }
            Kind::ExtF | Kind::TruncF | Kind::Constant => _ = formats.insert(op, *format),
            Kind::Select | Kind::Bitcast => {}
            _ if computes => {
                return Err(op.error(format!(
                    "{} is only a storage type; extend it with arith.extf before '{}'",
                    format.name(),
                    op.name()
                )));
            }
            _ => {}
        }
    }
    stored.into_iter().for_each(|(value, (_, bytes))| value.set_type(builder.parse_type(&bytes)));
    Ok(formats)
}
