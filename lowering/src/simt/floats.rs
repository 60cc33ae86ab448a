//! Resolves fast-math flags into explicit operations, so that no flag is left for LLVM.

use std::f64::consts::{LN_2, LOG2_E, LOG10_2};

use kopt_dialects::{
    Approximation, Builder, Chip, Flags, Kind, Op, Result, Scalar, Value, Values, ops, target::Feature,
};

use crate::nvvm::libdevice;

pub(super) const FAST_MATH: Flags = Flags::all().difference(Flags::NSW.union(Flags::NUW));

/// The results of `op` on `operands`, or nothing if it only loses its flags.
pub(super) fn settle<'a>(
    builder: Builder<'a>,
    op: Op<'a>,
    operands: &[Value<'a>],
    chip: Chip,
) -> Result<Option<Values<'a>>> {
    use Kind::*;
    let settler = Settler { builder, approximates: op.flags().contains(Flags::AFN), chip };
    let magnitude =
        |predicate, bound: Value<'a>| builder.compare_floats(predicate, builder.apply(AbsF, &operands[..1]), bound);
    let infinity = || builder.float(operands[0].ty(), f64::INFINITY);
    let value = match (op.kind(), operands) {
        (SinCos, _) => return Ok(Some([Sin, Cos].into_iter().map(|kind| settler.function(kind, operands)).collect())),
        (Mad, _) => builder.apply(Fma, operands),
        (ClampF, &[x, low, high]) => builder.apply(MaximumF, &[builder.apply(MinimumF, &[x, high]), low]),
        // A double holds the exponent exactly, and with it the sign of the result.
        (PowI, &[x, power]) => {
            let wide = [builder.convert(ExtF, x, Scalar::F64), builder.convert(SIToFP, power, Scalar::F64)];
            builder.convert(TruncF, builder.apply(PowF, &wide), x.ty())
        }
        (IsNan, &[x]) => builder.compare_floats("uno", x, x),
        (IsInf, _) => magnitude("oeq", infinity()),
        (IsFinite, _) => magnitude("olt", infinity()),
        (IsNormal, &[x]) => {
            let fraction_bits = match x.scalar() {
                Scalar::BF16 => 7,
                Scalar::F16 => 10,
                Scalar::F32 => 23,
                _ => 52,
            };
            builder.apply(
                AndI,
                &[magnitude("oge", builder.bits(x.ty(), 1 << fraction_bits)), magnitude("olt", infinity())],
            )
        }
        (TruncF, &[x]) => match op.number(ops::TruncF::ROUNDINGMODE) {
            None | Some(0) => builder.convert(TruncF, x, op.result().ty()),
            Some(_) => return Err(op.error("only rounding to the nearest value is supported")),
        },
        (kind, _) if matches!(kind, DivF | Sqrt) || libdevice::function(kind).is_some() => {
            settler.function(kind, operands)
        }
        _ => return Ok(None),
    };
    Ok(Some([value].into_iter().collect()))
}

struct Settler<'a> {
    builder: Builder<'a>,
    approximates: bool,
    chip: Chip,
}

impl<'a> Settler<'a> {
    fn function(&self, kind: Kind, operands: &[Value<'a>]) -> Value<'a> {
        let (builder, ty) = (self.builder, operands[0].scalar());
        if ty.bits() < 32 {
            let wide: Values<'a> =
                operands.iter().map(|&operand| builder.convert(Kind::ExtF, operand, Scalar::F32)).collect();
            return builder.convert(Kind::TruncF, self.function(kind, &wide), ty);
        }
        // libdevice's `rsqrtf` is this instruction too.
        let may_approximate = ty == Scalar::F32 && (self.approximates || kind == Kind::Rsqrt);
        may_approximate
            .then(|| self.approximate(kind, operands))
            .flatten()
            .unwrap_or_else(|| builder.apply(kind, operands))
    }

    fn hardware(&self, function: Approximation, inputs: &[Value<'a>]) -> Value<'a> {
        self.builder.op(Kind::SimtApprox, inputs).keyword(function).value(Scalar::F32)
    }

    /// `x` to the power `y`, by logarithms. `pow(x, 2)` is common, so signs must come out right.
    fn power(&self, x: Value<'a>, y: Value<'a>) -> Value<'a> {
        let builder = self.builder;
        let number = |value| builder.float(Scalar::F32, value);
        let is_whole = |value| builder.compare_floats("oeq", builder.apply(Kind::Trunc, &[value]), value);
        let base = builder.select(is_whole(y), builder.apply(Kind::AbsF, &[x]), x);
        let exponent = builder.apply(Kind::MulF, &[self.hardware(Approximation::Log2, &[base]), y]);
        let size = self.hardware(Approximation::Exp2, &[exponent]);
        let is_even = is_whole(builder.apply(Kind::MulF, &[y, number(0.5)]));
        let signed = builder.select(is_even, size, builder.apply(Kind::CopySign, &[size, x]));
        builder.select(builder.compare_floats("oeq", y, number(0.0)), number(1.0), signed)
    }

    fn approximate(&self, kind: Kind, operands: &[Value<'a>]) -> Option<Value<'a>> {
        use Approximation::*;
        let builder = self.builder;
        let hardware = |function, inputs: &[Value<'a>]| self.hardware(function, inputs);
        let times = |value, factor| builder.apply(Kind::MulF, &[value, builder.float(Scalar::F32, factor)]);
        Some(match kind {
            Kind::Sin => hardware(Sin, operands),
            Kind::Cos => hardware(Cos, operands),
            Kind::Tan => hardware(Div, &[hardware(Sin, operands), hardware(Cos, operands)]),
            Kind::Tanh if self.chip.has(Feature::TANH) => hardware(Tanh, operands),
            Kind::Exp2 => hardware(Exp2, operands),
            Kind::Exp => hardware(Exp2, &[times(operands[0], LOG2_E)]),
            Kind::Log2 => hardware(Log2, operands),
            Kind::Log => times(hardware(Log2, operands), LN_2),
            Kind::Log10 => times(hardware(Log2, operands), LOG10_2),
            Kind::PowF => self.power(operands[0], operands[1]),
            Kind::Sqrt => hardware(Sqrt, operands),
            Kind::Rsqrt => hardware(Rsqrt, operands),
            Kind::DivF => hardware(Div, operands),
            _ => return None,
        })
    }
}
