//! Atomic instructions and fences. An atomic of `spmd` orders nothing, so an ordering becomes fences.

use kopt_dialects::{Attr, Builder, Combiner, Kind, Op, Predicate, Scalar, Scope, Value, Values, ops};

use super::{layout::is_machine_size, origin::Origin};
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

/// Whom an atomic is indivisible for, and how it adds.
#[derive(Clone, Copy)]
pub(crate) struct Atomicity {
    /// For the host and other devices too.
    pub is_system: bool,
    /// An `f32` sum may take subnormals for zero.
    pub flushes: bool,
}

/// Whether `op` is how clang writes CUDA's `atomicAdd` and its kin, which have the device's scope.
fn is_cuda_builtin(op: Op<'_>, origin: Origin) -> bool {
    let ordering = op.number(if op.name() == "llvm.atomicrmw" { "ordering" } else { "success_ordering" });
    origin == Origin::Cuda && ordering == Some(SEQUENTIAL) && op.attr("syncscope").is_none()
}

/// Nothing, for an operation that concerns only its own thread.
fn scope(op: Op<'_>, origin: Origin) -> Option<Scope> {
    match op.attr("syncscope").and_then(Attr::text) {
        Some("singlethread") => None,
        Some("block" | "workgroup" | "subgroup" | "wavefront") => Some(Scope::Block),
        Some("cluster" | "device" | "agent") => Some(Scope::Grid),
        _ if is_cuda_builtin(op, origin) => Some(Scope::Grid),
        _ => Some(Scope::System),
    }
}

/// Builds an access between the fences that the ordering of `op` calls for.
pub(super) fn ordered<'a, T>(builder: Builder<'a>, op: Op<'a>, origin: Origin, access: impl FnOnce() -> T) -> T {
    let ordering = |name| op.number(name).unwrap_or(0);
    let main = ordering("ordering").max(ordering("success_ordering"));
    if main == SEQUENTIAL || main >= RELEASE && op.name() != "llvm.load" {
        fence(builder, scope(op, origin));
    }
    let result = access();
    if main >= ACQUIRE && main != RELEASE && op.name() != "llvm.store" || ordering("failure_ordering") >= ACQUIRE {
        fence(builder, scope(op, origin));
    }
    result
}

pub(crate) fn fence(builder: Builder<'_>, scope: Option<Scope>) {
    scope.inspect(|&scope| _ = builder.op(Kind::Fence, &[]).keyword(scope).build());
}

pub(super) fn translate<'a>(
    builder: Builder<'a>,
    op: Op<'a>,
    origin: Origin,
    operands: &[Value<'a>],
) -> Option<Values<'a>> {
    let how = Atomicity { is_system: scope(op, origin) == Some(Scope::System), flushes: origin == Origin::Cuda };
    match *operands {
        [] => {
            fence(builder, scope(op, origin));
            Some(Values::new())
        }
        [address, expected, _] if is_machine_size(expected.scalar()) => ordered(builder, op, origin, || {
            let old = how.compare_and_swap(builder, operands);
            let number = |value| {
                if expected.scalar().is_int() { value } else { builder.convert(Kind::PtrToInt, value, Scalar::I64) }
            };
            (address.scalar().space().is_some())
                .then(|| [old, builder.compare(Predicate::Eq, number(old), number(expected))].into_iter().collect())
        }),
        [address, value] => {
            let build = || update(builder, OPERATIONS.get(op.number("bin_op")? as usize)?, how, address, value);
            // CUDA's order nothing, whatever the instruction says. NVPTX adds no fence either.
            let old = if is_cuda_builtin(op, origin) { build() } else { ordered(builder, op, origin, build) };
            Some([old?].into_iter().collect())
        }
        _ => None,
    }
}

impl Atomicity {
    /// `spmd.atomic`.
    pub(crate) fn combine<'a>(
        self,
        builder: Builder<'a>,
        combiner: Combiner,
        address: Value<'a>,
        value: Value<'a>,
    ) -> Value<'a> {
        let is_sum = value.scalar() == Scalar::F32 && matches!(combiner, Combiner::Add | Combiner::Sub);
        let atomic = builder.op(Kind::Atomic, &[address, value]).keyword(combiner);
        atomic
            .marked(ops::AnyAtomic::SYSTEM, self.is_system)
            .marked(ops::Atomic::FLUSHES, self.flushes && is_sum)
            .value(value.ty())
    }

    /// `spmd.atomic_cas`, of an address, the expected value and the new one.
    pub(crate) fn compare_and_swap<'a>(self, builder: Builder<'a>, operands: &[Value<'a>]) -> Value<'a> {
        builder.op(Kind::AtomicCas, operands).marked(ops::AnyAtomic::SYSTEM, self.is_system).value(operands[1].ty())
    }
}

/// An `atomicrmw`, by the name of its operation.
pub(crate) fn update<'a>(
    builder: Builder<'a>,
    name: &str,
    how: Atomicity,
    address: Value<'a>,
    value: Value<'a>,
) -> Option<Value<'a>> {
    use kopt_dialects::Keyword;
    if value.ty().length.is_some() {
        // Only each element is indivisible.
        let element = |(lane, element)| {
            update(builder, name, how, builder.offset(address, (lane * value.scalar().bytes()) as i64), element)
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
        Some(combiner) => Some(how.combine(builder, combiner, address, value)),
        None => Some(retry(builder, name, how, address, value)),
    }
}

/// Computes the new value from a guess at the old one, until the guess was right.
fn retry<'a>(builder: Builder<'a>, name: &str, how: Atomicity, address: Value<'a>, value: Value<'a>) -> Value<'a> {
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
    let seen = how.compare_and_swap(inside, &[address, guess, new]);
    let was_wrong = inside.compare(Predicate::Ne, reals::bits(inside, seen), reals::bits(inside, guess));
    inside.op(Condition, &[was_wrong, seen]).build();
    repeat.result()
}
