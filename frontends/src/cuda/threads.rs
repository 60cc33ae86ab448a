//! Special registers, block barriers, fences and scoped atomics.

use kopt_dialects::{Axis, Builder, Combiner, Keyword, Kind, Op, Predicate, Scalar, Scope, Space, Value, Values, ops};

use crate::{llvm::atomics, objects};

/// The shared word in which a barrier counts.
const COUNTER: &str = "__kopt_barrier_count";

pub(super) fn translate<'a>(builder: Builder<'a>, words: &[&str], operands: &[Value<'a>]) -> Option<Values<'a>> {
    let emit = |kind, scope: Scope| Some(builder.op(kind, &[]).keyword(scope).build().results());
    // Barriers with other numbers, or a count of threads, let parts of a block wait apart.
    let is_first = |barrier: &Value<'a>| barrier.constant() == Some(0);
    let barrier = || {
        builder
            .op(Kind::Barrier, &[])
            .keyword(Scope::Block)
            .marked(ops::Barrier::UNALIGNED, !words.contains(&"aligned"))
            .build()
    };
    let how = atomics::Atomicity { is_system: words.contains(&"sys"), flushes: true };
    let value = match (words, operands) {
        (["read", "ptx", "sreg", name @ ..], []) => register(builder, name)?,
        (["activemask"], []) => builder.op(Kind::WarpConvergedMask, &[]).value(Scalar::I32),
        (["barrier0"], []) => return emit(Kind::Barrier, Scope::Block),
        (["barrier", "cta", "sync", .., "all"], [number]) if is_first(number) => return Some(barrier().results()),
        (&["barrier", "cta", "red", how, .., "all"], &[number, condition]) if is_first(&number) => {
            let count = |condition| count(builder, condition, &barrier);
            match how {
                "popc" => count(condition)?,
                "or" => builder.compare_with(Predicate::Ne, count(condition)?, 0),
                _ => builder.compare_with(Predicate::Eq, count(builder.with_constant(Kind::XOrI, condition, 1))?, 0),
            }
        }
        (["membar", "cta"], []) => return emit(Kind::Fence, Scope::Block),
        (["membar", "gl"], []) => return emit(Kind::Fence, Scope::Grid),
        (["membar", "sys"], []) => return emit(Kind::Fence, Scope::System),
        // A sleep may be as short as nothing.
        (["nanosleep"], _) => return Some(Values::new()),
        (["atomic", "cas", "gen", _, "cta" | "sys", ..], [_, _, _]) => how.compare_and_swap(builder, operands),
        (&["atomic", name, "gen", _, "cta" | "sys", ..], &[address, value]) => {
            let name = match name {
                "add" if value.scalar().is_float() => "fadd",
                "add" | "and" | "or" | "xor" => name,
                "exch" => "xchg",
                "inc" => "uinc_wrap",
                "dec" => "udec_wrap",
                _ => return None,
            };
            atomics::update(builder, name, how, address, value)?
        }
        _ => return None,
    };
    Some([value].into_iter().collect())
}

/// A special register, by the words of its name.
pub(super) fn register<'a>(builder: Builder<'a>, name: &[&str]) -> Option<Value<'a>> {
    use Kind::*;
    let read = |kind| builder.op(kind, &[]).value(Scalar::I32);
    let clock = || builder.op(Clock, &[]).value(Scalar::I64);
    Some(match *name {
        ["laneid"] => read(LaneId),
        ["warpsize"] => read(GangSize),
        ["clock64"] => clock(),
        ["clock"] => builder.resize(clock(), Scalar::I32, false),
        ["lanemask", relation] => {
            let shifted = |bits| builder.apply(ShLI, &[builder.int(Scalar::I32, bits), read(LaneId)]);
            match relation {
                "eq" => shifted(1),
                "ge" => shifted(-1),
                "gt" => shifted(-2),
                "lt" => builder.with_constant(XOrI, shifted(-1), -1),
                "le" => builder.with_constant(XOrI, shifted(-2), -1),
                _ => return None,
            }
        }
        [id, axis] => {
            let ids = [("tid", ThreadId), ("ntid", BlockDim), ("ctaid", BlockId), ("nctaid", GridDim)];
            let kind = ids.into_iter().find(|entry| entry.0 == id)?.1;
            builder.op(kind, &[]).keyword(Axis::from_word(axis)?).value(Scalar::I32)
        }
        _ => return None,
    })
}

/// A barrier that counts the instances whose condition is true.
fn count<'a>(builder: Builder<'a>, condition: Value<'a>, barrier: &dyn Fn() -> Op<'a>) -> Option<Value<'a>> {
    let zero = builder.zero(Scalar::I32);
    let module = zero.def()?.ancestors().last()?.body();
    if module.ops().iter().all(|op| op.symbol() != COUNTER) {
        objects::object(Builder::before(module.first()?), COUNTER, Space::Shared, 4, 4, None).build();
    }
    let counter = objects::address_of(builder, COUNTER, Space::Shared);
    // Any one instance may have finished, so all of them clear it.
    builder.store(counter, zero, 4, true);
    barrier();
    builder
        .op(Kind::Atomic, &[counter, builder.resize(condition, Scalar::I32, false)])
        .keyword(Combiner::Add)
        .value(Scalar::I32);
    barrier();
    let total = builder.load(counter, zero.ty(), 4, true);
    barrier();
    Some(total)
}
