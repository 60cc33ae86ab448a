//! Pairs of 16-bit floats, as LLVM's vectors of two.

use kopt_dialects::{Builder, Chip, Keyword, Kind, Op, PairFunction, Result, Scalar, Value, Values, target::Feature};

use crate::nvvm::{instructions::require, opaque::assembly};

/// The sign bits of both halves.
const SIGNS: u32 = 0x8000_8000;

/// `lop3`'s truth table for `a ? b : c`.
const BITWISE_SELECT: u8 = 0xca;

fn bitcast<'a>(builder: Builder<'a>, value: Value<'a>, to: impl Into<kopt_dialects::Ty>) -> Value<'a> {
    builder.named("llvm.bitcast", &[value]).value(to)
}

fn vector<'a>(builder: Builder<'a>, elements: &[Value<'a>]) -> Value<'a> {
    let ty = elements[0].scalar().vector(2);
    let insert = |whole, (position, &element)| {
        builder.named("llvm.insertelement", &[whole, element, builder.int(Scalar::I32, position)]).value(ty)
    };
    (0..).zip(elements).fold(builder.named("llvm.mlir.poison", &[]).value(ty), insert)
}

/// The result of `op`, if it makes a pair or takes one apart. It suits any target.
pub(crate) fn rearrange<'a>(builder: Builder<'a>, op: Op<'a>, operands: &[Value<'a>]) -> Option<Value<'a>> {
    let half = |position| {
        let ty = op.result().scalar();
        let pair = bitcast(builder, operands[0], ty.vector(2));
        builder.named("llvm.extractelement", &[pair, builder.int(Scalar::I32, position)]).value(ty)
    };
    match op.kind() {
        Kind::SimtPack => Some(bitcast(builder, vector(builder, operands), Scalar::I32)),
        Kind::SimtLowHalf => Some(half(0)),
        Kind::SimtHighHalf => Some(half(1)),
        _ => None,
    }
}

/// `simt.f16x2` or `simt.bf16x2`.
pub(crate) fn compute<'a>(builder: Builder<'a>, op: Op<'a>, operands: &[Value<'a>], chip: Chip) -> Result<Value<'a>> {
    use PairFunction::*;
    let (function, half) = (op.keyword::<PairFunction>(), op.kind().half_type().expect("it works on pairs"));
    let instruction = |text: String| {
        let constraints = format!("=r{}", ",r".repeat(operands.len()));
        Ok(assembly(builder, text.as_bytes(), &constraints, operands).value(Scalar::I32))
    };
    if half == Scalar::BF16 {
        require(
            op,
            chip,
            if function.on_half() == Kind::CmpF { Feature::BF16_COMPARISONS } else { Feature::BF16_FMA },
        )?;
    }
    let result = match function {
        // The instructions `neg` and `abs` need not keep a NaN's bits.
        Neg if !only_feeds_arithmetic(op) => return instruction(format!("xor.b32 $0, $1, {SIGNS:#x};")),
        Abs if !only_feeds_arithmetic(op) => return instruction(format!("and.b32 $0, $1, {:#x};", !SIGNS)),
        Select => return instruction(format!("lop3.b32 $0, $1, $2, $3, {BITWISE_SELECT:#x};")),
        Oeq | Une | Ogt | Oge => {
            op.require_ptx(65);
            let relation = if function == Une { "neu" } else { &function.word()[1..] };
            return instruction(format!("set.{relation}.u32.{}x2 $0, $1, $2;", builder.type_(half)));
        }
        Round => builder.convert(Kind::TruncF, vector(builder, operands), half.vector(2)),
        _ => {
            let pairs: Values<'a> = operands.iter().map(|&word| bitcast(builder, word, half.vector(2))).collect();
            builder.apply(function.on_half(), &pairs)
        }
    };
    Ok(bitcast(builder, result, Scalar::I32))
}

fn only_feeds_arithmetic(op: Op<'_>) -> bool {
    use PairFunction::*;
    let computes = |user: Op<'_>| user.kind() == op.kind() && !matches!(user.keyword(), Neg | Abs | Select);
    op.result().uses().into_iter().all(|(user, _)| computes(user))
}
