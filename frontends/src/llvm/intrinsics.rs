//! LLVM's intrinsics that belong to no target.

use kopt_dialects::{Attr, Builder, Flags, Kind, Op, Predicate, Scalar, Ty, Value, Values};

use crate::numbers::{integers, reals};

/// Those that only inform an optimiser or a debugger.
const HINTS: &[&str] = &[
    "assume",
    "lifetime",
    "dbg",
    "donothing",
    "sideeffect",
    "prefetch",
    "invariant.end",
    "var.annotation",
    "experimental.noalias.scope.decl",
    "stackrestore",
];

/// The name after `llvm.`, if `op` is an intrinsic. One that MLIR does not know still has its types at the end.
pub(super) fn name<'a>(op: Op<'a>) -> Option<&'a str> {
    op.name().strip_prefix("llvm.intr.").or_else(|| op.attr("intrin").and_then(Attr::text)?.strip_prefix("llvm."))
}

/// The operation with the same operands and meaning.
fn counterpart(name: &str) -> Option<Kind> {
    use Kind::*;
    Some(match name {
        "fmuladd" => Mad,
        "minnum" | "minimumnum" => MinNumF,
        "maxnum" | "maximumnum" => MaxNumF,
        "minimum" => MinimumF,
        "maximum" => MaximumF,
        "smin" => MinSI,
        "smax" => MaxSI,
        "umin" => MinUI,
        "umax" => MaxUI,
        "abs" => AbsI,
        "ctpop" => CountOnes,
        "ctlz" => CountLeadingZeros,
        "cttz" => CountTrailingZeros,
        _ => reals::function(name)?.0,
    })
}

/// What combines two elements in `llvm.vector.reduce.NAME`.
fn combination(name: &str) -> Option<Kind> {
    use Kind::*;
    let own = [("add", AddI), ("mul", MulI), ("and", AndI), ("or", OrI), ("xor", XOrI), ("fadd", AddF), ("fmul", MulF)];
    let found = own.into_iter().find(|entry| entry.0 == name).map(|entry| entry.1);
    found.or_else(|| counterpart(name)).or_else(|| counterpart(name.strip_prefix('f')?))
}

pub(super) fn translate<'a>(
    builder: Builder<'a>,
    op: Op<'a>,
    name: &str,
    operands: &[Value<'a>],
    types: &[Ty],
) -> Option<Values<'a>> {
    use Kind::*;
    if HINTS.iter().any(|hint| name.starts_with(hint)) {
        return Some(Values::new());
    }
    let (words, flags): (Vec<_>, _) = (name.split('.').collect(), op.flags());
    let signed = name.starts_with('s');
    let arithmetic = |word: &str| combination(&word[1..]).or((&word[1..] == "sub").then_some(SubI));
    let value = match (&words[..], operands, types) {
        (["trap" | "debugtrap" | "ubsantrap"], ..) => return Some(builder.op(Abort, &[]).build().results()),
        (&[word, "with", "overflow"], &[x, y], _) => {
            return Some(integers::overflowing(builder, arithmetic(word)?, signed, x, y).into_iter().collect());
        }
        (["sincos", ..], [_], _) => {
            return Some([Sin, Cos].into_iter().map(|kind| builder.flagged(kind, operands, flags)).collect());
        }
        (["sadd" | "uadd", "sat"], &[x, y], _) => integers::with_sign(builder, AddSat, signed, x, y),
        (["ssub" | "usub", "sat"], &[x, y], _) => integers::with_sign(builder, SubSat, signed, x, y),
        (["sshl" | "ushl", "sat"], &[x, by], _) => integers::saturating_shift(builder, signed, x, by),
        (&[word @ ("fptosi" | "fptoui"), "sat", ..], &[x], &[ty]) => {
            reals::saturate(builder, x, ty, word == "fptosi", 0)
        }
        (["fshl" | "fshr"], &[high, low, by], _) => integers::funnel_shift(builder, name == "fshl", high, low, by),
        (["bswap"], &[x], _) => integers::reverse(builder, x, 8),
        (["bitreverse"], &[x], _) => integers::reverse(builder, x, 1),
        (["scmp" | "ucmp"], &[left, right], [ty]) => {
            let above = if signed { Predicate::Sgt } else { Predicate::Ugt };
            let holds = |predicate| builder.resize(builder.compare(predicate, left, right), ty.scalar, false);
            builder.apply(SubI, &[holds(above), holds(above.swapped())])
        }
        (["is", "fpclass"], &[x], _) => reals::is_in_classes(builder, x, op.number("bit")?),
        (["is", "constant"], _, _) => builder.zero(Scalar::BOOL),
        (["powi"], &[x, power], [ty]) => {
            reals::apply(builder, PowI, &[x, builder.convert(Broadcast, power, ty.of(power.scalar()))], flags)
        }
        (["lround" | "llround"], [_], &[ty]) => builder.convert(FPToSI, builder.apply(Round, operands), ty),
        (["lrint" | "llrint"], [_], &[ty]) => builder.convert(FPToSI, builder.apply(RoundEven, operands), ty),
        (["convert", "from", "fp16", ..], &[x], [ty]) => {
            reals::resize(builder, builder.convert(Bitcast, x, Scalar::F16), ty.scalar)
        }
        (["convert", "to", "fp16", ..], &[x], _) => reals::bits(builder, reals::resize(builder, x, Scalar::F16)),
        (["canonicalize", ..], &[x], &[ty]) => builder.apply(MulF, &[x, builder.float(ty, 1.0)]),
        (
            ["expect" | "annotation", ..] | ["ssa", "copy"] | ["launder" | "strip", "invariant", "group"],
            &[value, ..],
            [_],
        ) => value,
        (["invariant", "start"] | ["stacksave"], _, &[ty]) => builder.zero(ty),
        (["ptrmask"], &[pointer, mask], _) => {
            let address = builder.convert(PtrToInt, pointer, Scalar::I64);
            let masked = builder.apply(AndI, &[address, builder.resize(mask, Scalar::I64, true)]);
            builder.apply(PtrAdd, &[pointer, builder.apply(SubI, &[masked, address])])
        }
        (&["vector", "reduce", word], _, _) => {
            let kind = combination(word)?;
            // A sum or product of floats starts from its first operand, and goes in order.
            let elements = operands.iter().flat_map(|&operand| builder.elements(operand));
            elements.reduce(|all, element| builder.flagged(kind, &[all, element], flags))?
        }
        (&[word, ..], _, &[ty]) => {
            let flags = if ty.scalar.is_float() { flags } else { Flags::empty() };
            builder.op(counterpart(word)?, operands).flags(flags).value(ty)
        }
        _ => return None,
    };
    Some([value].into_iter().collect())
}
