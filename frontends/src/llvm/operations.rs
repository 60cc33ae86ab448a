//! LLVM's operations on single values.

use kopt_dialects::{Builder, Flags, Kind, Op, Predicate, Scalar, Ty, Value, ops};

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
        _ => return None,
    })
}

/// What `op` computes from `operands`, which are translated already. Its result is to have type `ty`.
pub(super) fn translate<'a>(builder: Builder<'a>, op: Op<'a>, operands: &[Value<'a>], ty: Ty) -> Option<Value<'a>> {
    let name = op.name().strip_prefix("llvm.")?;
    // Addresses are analysed as sums.
    if name == "or" && op.attr("isDisjoint").is_some() && operands[1].constant().is_some() {
        return Some(builder.flagged(Kind::AddI, operands, Flags::NSW | Flags::NUW));
    }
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
        ("fcmp", _) => builder
            .op(Kind::CmpF, operands)
            .attr(ops::CmpF::PREDICATE, op.attr("predicate")?)
            .flags(op.flags())
            .value(ty),
        // Such a pointer is held as a generic one, whose number is another.
        ("ptrtoint" | "inttoptr", _)
            if [op.operand(0), op.result()].iter().any(|it| it.type_().llvm_pointer() == Some(7)) =>
        {
            return None;
        }
        ("ptrtoint" | "ptrtoaddr", &[pointer]) => builder.resize(as_number(pointer), ty.scalar, false),
        ("inttoptr", &[number]) => builder.convert(Kind::IntToPtr, builder.resize(number, Scalar::I64, false), ty),
        ("addrspacecast", &[pointer]) => objects::cast(builder, pointer, ty.scalar.space()?),
        ("bitcast", &[value]) => bitcast(builder, value, ty),
        ("extractelement", &[vector, index]) => element_op(builder, Kind::Extract, &[vector], index, ty),
        ("insertelement", &[vector, value, index]) => element_op(builder, Kind::Insert, &[value, vector], index, ty),
        ("shufflevector", _) => builder
            .op(Kind::VectorShuffle, operands)
            .attr(ops::VectorShuffle::MASK, builder.i64s_attr(&op.integers("mask")))
            .value(ty),
        _ => return None,
    })
}

pub(crate) fn bitcast<'a>(builder: Builder<'a>, value: Value<'a>, to: Ty) -> Value<'a> {
    // A half travels between pieces of inline PTX as an integer, which would hide a product from its sum.
    let value = value.def_of(Kind::Bitcast).map_or(value, |cast| cast.operand(0));
    let whole = value.def_of(Kind::Extract).map(|it| it.operand(0)).filter(|vector| vector.ty().count() == 1);
    if let Some(pair) = whole.and_then(|it| it.def_of(Kind::VectorBitcast)).filter(|cast| cast.operand(0).ty() == to) {
        return pair.operand(0);
    }
    if value.ty().length == to.length {
        return builder.convert(Kind::Bitcast, value, to);
    }
    let vector = if value.ty().length.is_some() { value } else { builder.vector(&[value]) };
    let cast = builder.convert(Kind::VectorBitcast, vector, to.scalar.vector(to.count()));
    if to.length.is_some() { cast } else { builder.extract(cast, 0) }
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
    builder.op(kind, &operands).attr(ops::ExtractOrInsert::STATIC_POSITION, builder.i64s_attr(&[position])).value(ty)
}
