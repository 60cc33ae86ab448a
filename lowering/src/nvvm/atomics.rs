//! Atomics in the `llvm` dialect. LLVM makes loops of those that the hardware lacks.

use kopt_dialects::{Builder, Combiner, Kind, Op, Value};

/// `llvm.atomicrmw`'s ordering that orders nothing else.
const MONOTONIC: u64 = 2;

pub(crate) fn lower<'a>(builder: Builder<'a>, op: Op<'a>, operands: &[Value<'a>]) -> Value<'a> {
    let atomic =
        |name, operands: &[Value<'a>]| builder.named(name, operands).attr("syncscope", builder.string_attr("device"));
    let scalar = op.result().scalar();
    if op.kind() == Kind::SimtAtomic {
        let update = atomic("llvm.atomicrmw", operands).number("bin_op", operation(op.keyword(), scalar.is_float()));
        return update.number("ordering", MONOTONIC).typed_value(operands[1].type_());
    }
    let bits = |value| if scalar.is_float() { builder.convert(Kind::Bitcast, value, scalar.as_int()) } else { value };
    let operands = [operands[0], bits(operands[1]), bits(operands[2])];
    let ty = operands[1].type_();
    let exchange = atomic("llvm.cmpxchg", &operands).number("success_ordering", MONOTONIC);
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
