//! Constant folding, on bit patterns. Floats use software IEEE arithmetic, so results do not depend on the host.

use kopt_dialects::{Kind, Predicate, Scalar, Sign};
use rustc_apfloat::{
    Float, FloatConvert,
    ieee::{BFloat, Double, Half, Single},
};

use super::operator::Operator;

/// The result of `operator`, where that is defined and the same on every target. A result that the flags make
/// poison may be any value.
pub(crate) fn fold(operator: Operator, operands: &[(Scalar, u64)]) -> Option<u64> {
    let bits = match (operator.kind, operands) {
        (Kind::Select, &[(_, condition), (_, yes), (_, no)]) => Some(if condition != 0 { yes } else { no }),
        (Kind::Bitcast, &[(_, bits)]) => Some(bits),
        (Kind::Pack, &[(_, low), (_, high)]) => Some(low | high << 16),
        (Kind::LowHalf, &[(_, word)]) => Some(word),
        (Kind::HighHalf, &[(_, word)]) => Some(word >> 16),
        (Kind::ToInt, &[(Scalar::F32, bits)]) => Some(to_int(operator, f32::from_bits(bits as u32).into())),
        (Kind::ToInt, &[(_, bits)]) => Some(to_int(operator, f64::from_bits(bits))),
        _ => match operator.ty {
            Scalar::F16 => real::<Half>(operator.kind, operands),
            Scalar::BF16 => real::<BFloat>(operator.kind, operands),
            Scalar::F32 => real::<Single>(operator.kind, operands),
            Scalar::F64 => real::<Double>(operator.kind, operands),
            ty if ty.is_int() && operands.iter().all(|(ty, _)| ty.is_int()) => integer(operator, operands),
            _ => None,
        },
    };
    bits.map(|bits| operator.ty.truncate(bits))
}

fn to_int(operator: Operator, real: f64) -> u64 {
    let count = 1i128 << operator.ty.bits();
    let least = if operator.detail == Sign::Signed as u8 { -count / 2 } else { 0 };
    (real as i128).clamp(least, least + count - 1) as u64
}

fn integer(operator: Operator, operands: &[(Scalar, u64)]) -> Option<u64> {
    use Kind::*;
    let (&(ty, a), b) = (operands.first()?, operands.get(1).map_or(0, |&(_, bits)| bits));
    let (x, y) = (ty.signed(a), ty.signed(b));
    let shift = (b < ty.bits().into()).then_some(b);
    Some(match operator.kind {
        AddI => a.wrapping_add(b),
        SubI => a.wrapping_sub(b),
        MulI => a.wrapping_mul(b),
        DivUI => a.checked_div(b)?,
        RemUI => a.checked_rem(b)?,
        DivSI => x.checked_div(y)? as u64,
        RemSI => x.checked_rem(y)? as u64,
        AndI => a & b,
        OrI => a | b,
        XOrI => a ^ b,
        ShLI => a << shift?,
        ShRUI => a >> shift?,
        ShRSI => (x >> shift?) as u64,
        MinSI => x.min(y) as u64,
        MaxSI => x.max(y) as u64,
        MinUI => a.min(b),
        MaxUI => a.max(b),
        AbsI => x.unsigned_abs(),
        CountOnes => a.count_ones().into(),
        CountTrailingZeros => a.trailing_zeros().min(ty.bits()).into(),
        CountLeadingZeros => (a.leading_zeros() - (64 - ty.bits())).into(),
        ExtSI | IndexCast => x as u64,
        ExtUI | TruncI | IndexCastUI => a,
        CmpI => {
            use Predicate::*;
            let order = if operator.predicate().is_unsigned() { a.cmp(&b) } else { x.cmp(&y) };
            u64::from(match operator.predicate() {
                Eq => order.is_eq(),
                Ne => order.is_ne(),
                Slt | Ult => order.is_lt(),
                Sle | Ule => order.is_le(),
                Sgt | Ugt => order.is_gt(),
                Sge | Uge => order.is_ge(),
            })
        }
        _ => return None,
    })
}

/// A float of any type, exactly.
fn as_double(ty: Scalar, bits: u64) -> Double {
    let (bits, is_inexact) = (u128::from(bits), &mut false);
    match ty {
        Scalar::F16 => Half::from_bits(bits).convert(is_inexact).value,
        Scalar::BF16 => BFloat::from_bits(bits).convert(is_inexact).value,
        Scalar::F32 => Single::from_bits(bits).convert(is_inexact).value,
        _ => Double::from_bits(bits),
    }
}

fn real<F: Float>(kind: Kind, operands: &[(Scalar, u64)]) -> Option<u64>
where
    Double: FloatConvert<F>,
{
    let number = |index: usize| F::from_bits(operands[index].1.into());
    let &(ty, bits) = operands.first()?;
    let result = match kind {
        Kind::AddF => (number(0) + number(1)).value,
        Kind::SubF => (number(0) - number(1)).value,
        Kind::MulF => (number(0) * number(1)).value,
        Kind::DivF => (number(0) / number(1)).value,
        Kind::Fma | Kind::Mad => number(0).mul_add(number(1), number(2)).value,
        Kind::NegF => -number(0),
        Kind::AbsF => number(0).abs(),
        Kind::ExtF | Kind::TruncF => as_double(ty, bits).convert(&mut false).value,
        Kind::SIToFP => F::from_i128(ty.signed(bits).into()).value,
        Kind::UIToFP => F::from_u128(bits.into()).value,
        _ => return None,
    };
    // A NaN's payload depends on the GPU, so it is not folded.
    (!result.is_nan()).then(|| result.to_bits() as u64)
}

/// The bits of a number that is written in a rule.
pub(crate) fn literal(ty: Scalar, text: &str) -> Option<u64> {
    fn parse<F: Float>(text: &str) -> Option<u64> {
        text.parse::<F>().ok().map(|number| number.to_bits() as u64)
    }
    match ty {
        Scalar::F16 => parse::<Half>(text),
        Scalar::BF16 => parse::<BFloat>(text),
        Scalar::F32 => parse::<Single>(text),
        Scalar::F64 => parse::<Double>(text),
        _ => text.parse::<i64>().ok().filter(|_| ty.is_int()).map(|number| ty.truncate(number as u64)),
    }
}
