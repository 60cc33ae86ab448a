//! An operation on scalars without its operands: the key for value numbering, folding and the e-graph.

use kopt_dialects::{Axis, Builder, Flags, Keyword, Kind, Op, PairFunction, Predicate, Scalar, Sign, Ty, Value, ops};

/// Two operations with equal operators and equal operands have equal results.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub(crate) struct Operator {
    pub kind: Kind,
    /// The result's type.
    pub ty: Scalar,
    pub flags: Flags,
    /// The number of a comparison's predicate, an id's axis, a conversion's sign or a function on pairs. For
    /// `pack`, whether its halves are `bf16`.
    pub detail: u8,
}

/// Whether values of this type fit the analyses' 64-bit arithmetic.
pub(crate) fn is_tracked(scalar: Scalar) -> bool {
    (1..=64).contains(&scalar.bits())
}

impl Operator {
    /// The operator of `op`, if it makes one scalar from scalars and has no effect. Division may still fault.
    pub fn of(op: Op<'_>) -> Option<Self> {
        use Kind::*;
        let kind = op.kind();
        let is_plain = match kind {
            _ if kind.dialect() == "simt" => false,
            Constant => false,
            TruncF => ops::TruncF(op).roundingmode().is_none(),
            PtrAdd | Cast | PtrToInt | IntToPtr | Mad | LaneId | ToInt | Pack | LowHalf | HighHalf | F16x2 | Bf16x2 => {
                true
            }
            _ => kind.is_launch_id() || matches!(kind.dialect(), "arith" | "math"),
        };
        let is_scalar = |ty: Ty| ty.length.is_none() && is_tracked(ty.scalar);
        let &[result] = &is_plain.then(|| op.results())?[..] else { return None };
        let ty = result.ty();
        if !is_scalar(ty) || !op.operands().iter().all(|operand| is_scalar(operand.ty())) {
            return None;
        }
        let detail = match kind {
            CmpI => ops::CmpI(op).predicate() as u8,
            CmpF => ops::CmpF(op).predicate() as u8,
            ToInt => op.keyword::<Sign>() as u8,
            Pack => u8::from(op.operand(0).scalar() == Scalar::BF16),
            F16x2 | Bf16x2 => op.keyword::<PairFunction>() as u8,
            _ if kind.is_launch_id() => op.keyword::<Axis>() as u8,
            _ => 0,
        };
        // Negation is exact, so its fast-math flags have no effect.
        let flags = if kind == NegF { Flags::empty() } else { op.flags() };
        Some(Self { kind, ty: ty.scalar, flags, detail })
    }

    pub fn predicate(self) -> Predicate {
        Predicate::ALL[usize::from(self.detail)]
    }

    pub fn pair_function(self) -> PairFunction {
        PairFunction::ALL[usize::from(self.detail)]
    }

    pub fn build<'a>(self, builder: Builder<'a>, operands: &[Value<'a>]) -> Value<'a> {
        let op = builder.op(self.kind, operands).flags(self.flags);
        match self.kind {
            Kind::CmpI | Kind::CmpF => op.number(ops::CmpI::PREDICATE, self.detail.into()),
            Kind::ToInt => op.keyword(Sign::ALL[usize::from(self.detail)]),
            Kind::F16x2 | Kind::Bf16x2 => op.keyword(self.pair_function()),
            kind if kind.is_launch_id() => op.keyword(Axis::ALL[usize::from(self.detail)]),
            _ => op,
        }
        .value(self.ty)
    }
}
