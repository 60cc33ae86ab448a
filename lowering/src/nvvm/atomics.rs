//! Atomics in the `llvm` dialect. LLVM makes loops of those that the hardware lacks.

use kopt_dialects::{Builder, Combiner, Kind, NewOp, Op, Predicate, Result, Scalar, Space, Value, names, ops};

use kopt_passes::warp::combining;

/// `llvm.atomicrmw`'s ordering that orders nothing else.
const MONOTONIC: u64 = 2;

/// Beside a term of this size, a subnormal is less than half an ulp, and a sum is either zero or normal.
const MIN_EXACT_TERM: f64 = 1.0 / (1u128 << 100) as f64;

/// In global memory, the hardware's `f32` sum flushes subnormals. A term for which that could show takes a loop.
pub(super) fn on_gpu<'a>(builder: Builder<'a>, op: Op<'a>, operands: &[Value<'a>]) -> Result<Value<'a>> {
    let is_sum = op.kind() == Kind::SimtAtomic && matches!(op.keyword(), Combiner::Add | Combiner::Sub);
    let mode = names::in_simt(names::FLUSH_SUBNORMALS);
    let may_flush = || ops::Atomic(op).flushes() || op.ancestors().any(|ancestor| ancestor.attr(&mode).is_some());
    if !is_sum
        || op.result().scalar() != Scalar::F32
        || op.operand(0).scalar().space() == Some(Space::Shared)
        || may_flush()
    {
        return Ok(lower(builder, op, operands));
    }
    let (term, least) = (operands[1], builder.float(Scalar::F32, MIN_EXACT_TERM));
    let is_tiny = builder.compare_floats("olt", builder.apply(Kind::AbsF, &[term]), least);
    let arm = |inside, is_tiny| {
        Ok([if is_tiny { add_in_a_loop(inside, op, operands[0], term)? } else { lower(inside, op, operands) }]
            .into_iter()
            .collect())
    };
    Ok(builder.branch(is_tiny, &[term.type_()], arm)?.result())
}

fn add_in_a_loop<'a>(builder: Builder<'a>, op: Op<'a>, address: Value<'a>, term: Value<'a>) -> Result<Value<'a>> {
    let first =
        builder.named("llvm.load", &[address]).number("alignment", 4).marked("volatile_", true).value(Scalar::I32);
    let repeat = builder.op(Kind::While, &[first]).result_types(&[first.type_()]).regions(2).build();
    let [before, after] = [0, 1].map(|region| repeat.add_block(region));
    let [guess, again] = [before, after].map(|block| block.add_argument(first.type_(), builder.location()));
    builder.within(after).op(Kind::Yield, &[again]).build();

    let inside = builder.within(before);
    let sum = combining::combine(inside, op.keyword(), inside.convert(Kind::Bitcast, guess, Scalar::F32), term);
    let new = inside.convert(Kind::Bitcast, sum, Scalar::I32);
    // Most such terms are zero or vanish in the sum, and then there is nothing to write.
    let arm = |arm, changes| {
        Ok([if changes { exchange(arm, op, &[address, guess, new]) } else { guess }].into_iter().collect())
    };
    let seen = inside.branch(inside.compare(Predicate::Ne, new, guess), &[first.type_()], arm)?.result();
    inside.op(Kind::Condition, &[inside.compare(Predicate::Ne, seen, guess), seen]).build();
    Ok(builder.convert(Kind::Bitcast, repeat.result(), Scalar::F32))
}

/// Starts an atomic with the scope of `op`. LLVM's default is the system.
fn scoped<'a>(builder: Builder<'a>, op: Op<'a>, name: &str, operands: &[Value<'a>]) -> NewOp<'a> {
    builder
        .named(name, operands)
        .attrs((!ops::AnyAtomic(op).system()).then(|| ("syncscope", builder.string_attr("device"))))
}

pub(crate) fn lower<'a>(builder: Builder<'a>, op: Op<'a>, operands: &[Value<'a>]) -> Value<'a> {
    let scalar = operands[1].scalar();
    if op.kind() != Kind::SimtAtomic {
        return exchange(builder, op, operands);
    }
    let update =
        scoped(builder, op, "llvm.atomicrmw", operands).number("bin_op", operation(op.keyword(), scalar.is_float()));
    update.number("ordering", MONOTONIC).typed_value(operands[1].type_())
}

fn exchange<'a>(builder: Builder<'a>, op: Op<'a>, operands: &[Value<'a>]) -> Value<'a> {
    let scalar = operands[1].scalar();
    let bits = |value| if scalar.is_float() { builder.convert(Kind::Bitcast, value, scalar.as_int()) } else { value };
    let operands = [operands[0], bits(operands[1]), bits(operands[2])];
    let ty = operands[1].type_();
    let exchange = scoped(builder, op, "llvm.cmpxchg", &operands).number("success_ordering", MONOTONIC);
    let outcome = (exchange.number("failure_ordering", MONOTONIC))
        .typed_value(builder.parse_type(&format!("!llvm.struct<({ty}, i1)>")));
    let old = builder.named("llvm.extractvalue", &[outcome]).attr("position", builder.i64s_attr(&[0])).typed_value(ty);
    if scalar.is_float() { builder.convert(Kind::Bitcast, old, scalar) } else { old }
}

/// The number in `LLVM::AtomicBinOp`.
fn operation(combiner: Combiner, is_float: bool) -> u64 {
    match combiner {
        Combiner::Swap => 0,
        Combiner::Add if is_float => 11,
        Combiner::Sub if is_float => 12,
        Combiner::Max if is_float => 13,
        Combiner::Min if is_float => 14,
        Combiner::Add => 1,
        Combiner::Sub => 2,
        Combiner::And => 3,
        Combiner::Or => 5,
        Combiner::Xor => 6,
        Combiner::Max => 7,
        Combiner::Min => 8,
        Combiner::UMax => 9,
        Combiner::UMin => 10,
        Combiner::Mul | Combiner::Minimum | Combiner::Maximum => unreachable!("the verifier refuses these in atomics"),
    }
}
