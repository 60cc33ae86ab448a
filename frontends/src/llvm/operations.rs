//! LLVM's operations on single values.

use kopt_dialects::{Builder, Flags, Kind, Op, Predicate, Scalar, Ty, Value};

use crate::objects;

/// The operation with the same operands and meaning.
fn counterpart(name: &str) -> Option<Kind> {
    use Kind::*;
    Some(match name {
        "add" => AddI,
        "sub" => SubI,
        "mul" => MulI,
        "sdiv" => DivSI,
        "udiv" => DivUI,
        "srem" => RemSI,
        "urem" => RemUI,
        "and" => AndI,
        "or" => OrI,
        "xor" => XOrI,
        "shl" => ShLI,
        "ashr" => ShRSI,
        "lshr" => ShRUI,
        "fadd" => AddF,
        "fsub" => SubF,
        "fmul" => MulF,
        "fdiv" => DivF,
        "frem" => RemF,
        "fneg" => NegF,
        "sext" => ExtSI,
        "zext" => ExtUI,
        "trunc" => TruncI,
        "fpext" => ExtF,
        "fptrunc" => TruncF,
        "sitofp" => SIToFP,
        "uitofp" => UIToFP,
        "fptosi" => FPToSI,
        "fptoui" => FPToUI,
        "intr.fmuladd" => Mad,
        "intr.fma" => Fma,
        "intr.fabs" => AbsF,
        "intr.copysign" => CopySign,
        "intr.sqrt" => Sqrt,
        "intr.floor" => Floor,
        "intr.ceil" => Ceil,
        "intr.trunc" => Trunc,
        "intr.minnum" => MinNumF,
        "intr.maxnum" => MaxNumF,
        "intr.smin" => MinSI,
        "intr.smax" => MaxSI,
        "intr.umin" => MinUI,
        "intr.umax" => MaxUI,
        "intr.abs" => AbsI,
        "intr.ctpop" => CountOnes,
        "intr.ctlz" => CountLeadingZeros,
        "intr.cttz" => CountTrailingZeros,
        _ => return None,
    })
}

/// What `op` computes from `operands`, which are translated already. Its result is to have type `ty`.
pub(super) fn translate<'a>(builder: Builder<'a>, op: Op<'a>, operands: &[Value<'a>], ty: Ty) -> Option<Value<'a>> {
    let name = op.name().strip_prefix("llvm.")?;
    if let Some(kind) = counterpart(name) {
        let flags = if matches!(kind, Kind::TruncI | Kind::TruncF | Kind::ExtF) { Flags::empty() } else { op.flags() };
        return Some(builder.op(kind, operands).flags(flags).value(ty));
    }
    let as_number = |value: Value<'a>| match value.scalar() {
        Scalar::Ptr(_) => builder.convert(Kind::PtrToInt, value, Scalar::I64),
        _ => value,
    };
    Some(match (name, operands) {
        // Both dialects number their predicates alike.
        ("icmp", &[left, right]) => builder.compare(op.keyword::<Predicate>(), as_number(left), as_number(right)),
        ("fcmp", _) => {
            builder.op(Kind::CmpF, operands).attr("predicate", op.attr("predicate")?).flags(op.flags()).value(ty)
        }
        ("ptrtoint", &[pointer]) => builder.resize(as_number(pointer), ty.scalar, false),
        ("inttoptr", &[number]) => builder.convert(Kind::IntToPtr, builder.resize(number, Scalar::I64, false), ty),
        ("addrspacecast", &[pointer]) => objects::cast(builder, pointer, ty.scalar.space()?),
        ("bitcast", &[value]) => bitcast(builder, value, ty),
        // `simplifycfg` can make these of a switch.
        ("intr.fshl", &[high, low, by]) => funnel_shift(builder, Kind::ShLI, high, Kind::ShRUI, low, by),
        ("intr.fshr", &[high, low, by]) => funnel_shift(builder, Kind::ShRUI, low, Kind::ShLI, high, by),
        ("intr.scmp" | "intr.ucmp", &[left, right]) => {
            let above = if name == "intr.scmp" { Predicate::Sgt } else { Predicate::Ugt };
            let holds = |predicate| builder.resize(builder.compare(predicate, left, right), ty.scalar, false);
            builder.apply(Kind::SubI, &[holds(above), holds(above.swapped())])
        }
        ("intr.expect", &[value, _]) => value,
        ("extractelement", &[vector, index]) => element_op(builder, Kind::Extract, &[vector], index, ty),
        ("insertelement", &[vector, value, index]) => element_op(builder, Kind::Insert, &[value, vector], index, ty),
        ("shufflevector", _) => {
            builder.op(Kind::VectorShuffle, operands).attr("mask", builder.i64s_attr(&op.integers("mask"))).value(ty)
        }
        _ => return None,
    })
}

/// Shifts `kept` by `by` modulo the width, and fills the gap from the far end of `filler`.
fn funnel_shift<'a>(
    builder: Builder<'a>,
    shift: Kind,
    kept: Value<'a>,
    back: Kind,
    filler: Value<'a>,
    by: Value<'a>,
) -> Value<'a> {
    let width = i64::from(by.scalar().bits());
    let by = builder.with_constant(Kind::RemUI, by, width);
    // Two steps, since one shift by the whole width would be poison.
    let rest = builder.apply(Kind::SubI, &[builder.int(by.ty(), width - 1), by]);
    let fill = builder.apply(back, &[builder.with_constant(back, filler, 1), rest]);
    builder.apply(Kind::OrI, &[builder.apply(shift, &[kept, by]), fill])
}

fn bitcast<'a>(builder: Builder<'a>, value: Value<'a>, to: Ty) -> Value<'a> {
    if value.ty().lanes == to.lanes {
        return builder.convert(Kind::Bitcast, value, to);
    }
    let vector = if value.ty().lanes.is_some() { value } else { builder.vector(&[value]) };
    let cast = builder.convert(Kind::VectorBitcast, vector, to.scalar.vector(to.count()));
    if to.lanes.is_some() { cast } else { builder.extract(cast, 0) }
}

/// `vector.extract` or `vector.insert`. The vector is the last of `operands`.
fn element_op<'a>(builder: Builder<'a>, kind: Kind, operands: &[Value<'a>], index: Value<'a>, ty: Ty) -> Value<'a> {
    const DYNAMIC: i64 = i64::MIN;
    let lanes = operands[operands.len() - 1].ty().count() as u64;
    let (position, dynamic) = match index.constant().filter(|&lane| lane < lanes) {
        Some(lane) => (lane as i64, None),
        None => (DYNAMIC, Some(builder.resize(index, Scalar::Index, false))),
    };
    let operands: Vec<_> = operands.iter().copied().chain(dynamic).collect();
    builder.op(kind, &operands).attr("static_position", builder.i64s_attr(&[position])).value(ty)
}
