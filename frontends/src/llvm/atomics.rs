//! Atomic instructions and fences. An atomic of `spmd` orders nothing, so an ordering becomes fences.

use kopt_dialects::{Attr, Builder, Combiner, Kind, Op, Predicate, Scalar, Scope, Value, Values};

use super::layout::is_machine_size;
use crate::numbers::{integers, reals};

const ACQUIRE: u64 = 4;
const RELEASE: u64 = 5;
const SEQUENTIAL: u64 = 7;

/// The operations of `atomicrmw`, in the order of MLIR's `AtomicBinOp`.
const OPERATIONS: &[&str] = &[
    "xchg",
    "add",
    "sub",
    "and",
    "nand",
    "or",
    "xor",
    "max",
    "min",
    "umax",
    "umin",
    "fadd",
    "fsub",
    "fmax",
    "fmin",
    "uinc_wrap",
    "udec_wrap",
    "usub_cond",
    "usub_sat",
    "fmaximum",
    "fminimum",
];

fn fence<'a>(builder: Builder<'a>, op: Op<'a>) {
    let scope = match op.attr("syncscope").and_then(Attr::text) {
        Some("singlethread") => return,
        Some("block" | "workgroup" | "subgroup") => Scope::Block,
        _ => Scope::Grid,
    };
    builder.op(Kind::Fence, &[]).keyword(scope).build();
}

/// Builds an access between the fences that the ordering of `op` calls for.
pub(super) fn ordered<'a, T>(builder: Builder<'a>, op: Op<'a>, access: impl FnOnce() -> T) -> T {
    let ordering = |name| op.number(name).unwrap_or(0);
    let main = ordering("ordering").max(ordering("success_ordering"));
    if main == SEQUENTIAL || main >= RELEASE && op.name() != "llvm.load" {
        fence(builder, op);
    }
    let result = access();
    if main >= ACQUIRE && main != RELEASE && op.name() != "llvm.store" || ordering("failure_ordering") >= ACQUIRE {
        fence(builder, op);
    }
    result
}

pub(super) fn translate<'a>(builder: Builder<'a>, op: Op<'a>, operands: &[Value<'a>]) -> Option<Values<'a>> {
    match *operands {
        [] => {
            fence(builder, op);
            Some(Values::new())
        }
        [address, expected, _] if is_machine_size(expected.scalar()) => ordered(builder, op, || {
            let old = builder.op(Kind::AtomicCas, operands).value(expected.ty());
            let number = |value| {
                if expected.scalar().is_int() { value } else { builder.convert(Kind::PtrToInt, value, Scalar::I64) }
            };
            (address.scalar().space().is_some())
                .then(|| [old, builder.compare(Predicate::Eq, number(old), number(expected))].into_iter().collect())
        }),
        [address, value] => {
            let build = || update(builder, OPERATIONS.get(op.number("bin_op")? as usize)?, address, value);
            // clang writes CUDA's `atomicAdd` and its kin so, though they order nothing. NVPTX adds no fence either.
            let is_cuda = op.number("ordering") == Some(SEQUENTIAL) && op.attr("syncscope").is_none();
            Some([if is_cuda { build() } else { ordered(builder, op, build) }?].into_iter().collect())
        }
        _ => None,
    }
}

/// An `atomicrmw`, by the name of its operation.
pub(crate) fn update<'a>(builder: Builder<'a>, name: &str, address: Value<'a>, value: Value<'a>) -> Option<Value<'a>> {
    use kopt_dialects::Keyword;
    if value.ty().lanes.is_some() {
        // Only each element is indivisible.
        let element = |(lane, element)| {
            update(builder, name, builder.offset(address, (lane * value.scalar().bytes()) as i64), element)
        };
        let old: Option<Vec<_>> = (0..).zip(builder.elements(value)).map(element).collect();
        return Some(builder.vector(&old?));
    }
    let word = match name {
        "xchg" => "swap",
        "fadd" | "fsub" | "fmax" | "fmin" => &name[1..],
        _ => name,
    };
    if !is_machine_size(value.scalar()) {
        return None;
    }
    match Combiner::from_word(word) {
        Some(combiner) => Some(builder.op(Kind::Atomic, &[address, value]).keyword(combiner).value(value.ty())),
        None => Some(retry(builder, name, address, value)),
    }
}

/// Computes the new value from a guess at the old one, until the guess was right.
fn retry<'a>(builder: Builder<'a>, name: &str, address: Value<'a>, value: Value<'a>) -> Value<'a> {
    use Kind::*;
    let (ty, location) = (value.ty(), builder.location());
    let first = builder.load(address, ty, ty.bytes(), true);
    let repeat = builder.op(While, &[first]).result_types(&[value.type_()]).regions(2).build();
    let [before, after] = [0, 1].map(|region| repeat.add_block(region));
    let [guess, again] = [before, after].map(|block| block.add_argument(value.type_(), location));
    builder.within(after).op(Yield, &[again]).build();

    let inside = builder.within(before);
    let unless =
        |predicate, left, right, otherwise, new| inside.select(inside.compare(predicate, left, right), otherwise, new);
    let new = match name {
        "nand" => inside.with_constant(XOrI, inside.apply(AndI, &[guess, value]), -1),
        "uinc_wrap" => unless(Predicate::Uge, guess, value, inside.zero(ty), inside.with_constant(AddI, guess, 1)),
        // Zero wraps to the greatest number, and so fails the test too.
        "udec_wrap" => inside.apply(MinUI, &[inside.with_constant(SubI, guess, 1), value]),
        "usub_cond" => unless(Predicate::Ult, guess, value, guess, inside.apply(SubI, &[guess, value])),
        "usub_sat" => integers::with_sign(inside, SubSat, false, guess, value),
        "fmaximum" => inside.apply(MaximumF, &[guess, value]),
        _ => inside.apply(MinimumF, &[guess, value]),
    };
    let seen = inside.op(AtomicCas, &[address, guess, new]).value(ty);
    let was_wrong = inside.compare(Predicate::Ne, reals::bits(inside, seen), reals::bits(inside, guess));
    inside.op(Condition, &[was_wrong, seen]).build();
    repeat.result()
}
