//! Arithmetic on integers.

use kopt_dialects::{Flags, Kind, Op, Predicate, Result, Scalar, ops};

use crate::{
    datum::{Cause, Datum, Uncertainty, signed, truncate},
    program::Instruction,
    step::Execution,
};

pub(crate) fn execute(step: &mut Execution<'_, '_, '_, '_>) -> Option<Result<()>> {
    let instruction = step.instruction;
    let integers =
        Integers::new(instruction, instruction.operands.first()?.ty.scalar, instruction.results.first()?.ty.scalar);
    Some(step.map(|result, inputs| {
        integers.apply(instruction.kind, result, inputs)?.ok_or_else(|| instruction.op.unsupported())
    }))
}

pub(crate) struct Integers<'a> {
    op: Op<'a>,
    flags: Flags,
    /// Whether dropping a set bit is poison.
    is_exact: bool,
    predicate: Option<Predicate>,
    from: Scalar,
    to: Scalar,
}

impl<'a> Integers<'a> {
    pub fn new(instruction: &Instruction<'a>, from: Scalar, to: Scalar) -> Self {
        use Kind::*;
        let Instruction { op, kind, flags, .. } = *instruction;
        let is_exact = matches!(kind, DivSI | DivUI | ShRSI | ShRUI) && op.attr(ops::DivSI::IS_EXACT).is_some();
        Self { op, flags, is_exact, predicate: (kind == CmpI).then(|| op.keyword()), from, to }
    }

    /// Result number `result` of an operation, if it is one on integers.
    pub fn apply(&self, kind: Kind, result: usize, inputs: &[Datum<'a>]) -> Result<Option<Datum<'a>>> {
        use Kind::*;
        let (a, b) = (inputs[0].bits, inputs.get(1).map_or(0, |input| input.bits));
        let (x, y, width) = (signed(self.from, a), signed(self.from, b), self.from.bits());
        // The sum or product as signed and as unsigned numbers, where 128 bits hold it.
        let checked = |bits: u128, as_signed: Option<i128>, as_unsigned: Option<u128>| {
            let kept = truncate(self.to, bits);
            let overflows = self.flags.contains(Flags::NSW) && as_signed != Some(signed(self.to, kept))
                || self.flags.contains(Flags::NUW) && as_unsigned != Some(kept);
            (kept, overflows.then_some(Cause::Overflow))
        };
        let plain = |bits: u128| (truncate(self.to, bits), None);
        let exact =
            |bits: u128, dropped: u128| (plain(bits).0, (self.is_exact && dropped != 0).then_some(Cause::Inexact));
        if matches!(kind, DivSI | DivUI | RemSI | RemUI | CeilDivSI | CeilDivUI | FloorDivSI) {
            self.check_division(
                inputs,
                !matches!(kind, DivUI | RemUI | CeilDivUI) && y == -1 && a == 1 << (width - 1),
            )?;
        }
        let (bits, poison) = match kind {
            AddI => checked(a.wrapping_add(b), x.checked_add(y), a.checked_add(b)),
            SubI => checked(a.wrapping_sub(b), x.checked_sub(y), a.checked_sub(b)),
            MulI => checked(a.wrapping_mul(b), x.checked_mul(y), a.checked_mul(b)),
            TruncI => checked(a, Some(x), Some(a)),
            ShLI | ShRSI | ShRUI if b >= width.into() => (0, Some(Cause::Shift)),
            ShLI => checked(a << b, Some(x << b).filter(|it| it >> b == x), Some(a << b).filter(|it| it >> b == a)),
            ShRSI => exact((x >> b) as u128, a & ((1 << b) - 1)),
            ShRUI => exact(a >> b, a & ((1 << b) - 1)),
            DivSI => exact(x.wrapping_div(y) as u128, x.wrapping_rem(y) as u128),
            DivUI => exact(a / b, a % b),
            RemSI => plain(x.wrapping_rem(y) as u128),
            RemUI => plain(a % b),
            CeilDivUI => plain(a.div_ceil(b)),
            CeilDivSI => plain((x.wrapping_div(y) + i128::from(x.wrapping_rem(y) != 0 && (x < 0) == (y < 0))) as u128),
            FloorDivSI => plain((x.wrapping_div(y) - i128::from(x.wrapping_rem(y) != 0 && (x < 0) != (y < 0))) as u128),
            AndI => plain(a & b),
            OrI => plain(a | b),
            XOrI => plain(a ^ b),
            MinSI => plain(x.min(y) as u128),
            MaxSI => plain(x.max(y) as u128),
            MinUI => plain(a.min(b)),
            MaxUI => plain(a.max(b)),
            AbsI => plain(x.unsigned_abs()),
            CountOnes => plain(a.count_ones().into()),
            CountLeadingZeros => plain((a.leading_zeros() - (128 - width)).into()),
            CountTrailingZeros => plain(a.trailing_zeros().min(width).into()),
            ExtSI | IndexCast => plain(x as u128),
            ExtUI | IndexCastUI => plain(a),
            AddUIExtended if result == 0 => plain(a.wrapping_add(b)),
            AddUIExtended => plain((truncate(self.from, a.wrapping_add(b)) < a).into()),
            MulSIExtended | MulUIExtended if result == 0 => plain(a.wrapping_mul(b)),
            MulSIExtended if width <= 64 => plain(((x * y) >> width) as u128),
            MulUIExtended if width <= 64 => plain((a * b) >> width),
            MulSIExtended | MulUIExtended => plain(high_product(width, a, b, kind == MulSIExtended)),
            AvgUp | AvgDown | AddSat | SubSat => plain(self.without_overflow(kind, a, b)),
            CmpI => plain(self.compare(x.cmp(&y), a.cmp(&b)).into()),
            _ => return Ok(None),
        };
        let uncertainty = poison.map_or(Uncertainty::None, |cause| Uncertainty::Undefined(cause, self.op));
        Ok(Some(Datum { bits, uncertainty }.after(inputs)))
    }

    /// An average, or a sum or difference that saturates.
    fn without_overflow(&self, kind: Kind, a: u128, b: u128) -> u128 {
        // Adding `zero` to a signed number makes it an unsigned one of the same order.
        let most = truncate(self.from, u128::MAX);
        let zero = if self.op.is_signed() { most / 2 + 1 } else { 0 };
        let (a, b) = (a ^ zero, b ^ zero);
        let (raised, lowered) = (|by: u128| a.saturating_add(by).min(most), |by: u128| a.saturating_sub(by));
        zero ^ match kind {
            Kind::AvgDown => a.min(b) + a.abs_diff(b) / 2,
            Kind::AvgUp => a.max(b) - a.abs_diff(b) / 2,
            _ if (kind == Kind::AddSat) == (b >= zero) => raised(b.abs_diff(zero)),
            _ => lowered(b.abs_diff(zero)),
        }
    }

    fn check_division(&self, inputs: &[Datum<'a>], overflows: bool) -> Result<()> {
        match inputs[1].uncertainty {
            Uncertainty::Undefined(cause, origin) => Err(cause.error(origin, self.op, "is a divisor")),
            _ if inputs[1].bits == 0 => Err(self.op.error("division by zero")),
            _ if overflows && !inputs[0].uncertainty.is_undefined() => {
                Err(self.op.error("the least integer is divided by -1"))
            }
            _ => Ok(()),
        }
    }

    fn compare(&self, as_signed: std::cmp::Ordering, as_unsigned: std::cmp::Ordering) -> bool {
        use Predicate::*;
        let predicate = self.predicate.expect("a comparison has one");
        let order = if predicate.is_unsigned() { as_unsigned } else { as_signed };
        match predicate {
            Eq => order.is_eq(),
            Ne => order.is_ne(),
            Slt | Ult => order.is_lt(),
            Sle | Ule => order.is_le(),
            Sgt | Ugt => order.is_gt(),
            Sge | Uge => order.is_ge(),
        }
    }
}

/// The upper half of a product of over 128 bits, by long multiplication.
fn high_product(width: u32, a: u128, b: u128, signed: bool) -> u128 {
    let unsigned = (0..width).fold(0u128, |high, bit| {
        let term = a * (b >> bit & 1);
        (high >> 1) + (term >> 1) + (high & term & 1)
    });
    let correction = |factor: u128, other: u128| if signed { other * (factor >> (width - 1)) } else { 0 };
    unsigned.wrapping_sub(correction(a, b)).wrapping_sub(correction(b, a))
}
