//! Register pressure: the peak of live 32-bit words.

use kopt_dialects::{Block, Function, Kind, Value, ops};
use rustc_hash::FxHashSet;

/// What a thread takes for addresses, indices and counters, beside its data.
const BOOKKEEPING: u64 = 20;

/// Of every value, in the order that the code has now.
pub(super) fn of_values(function: Function<'_>) -> u64 {
    peak(function.body(), &mut FxHashSet::default(), words)
}

/// What ptxas will need. It moves integer arithmetic to its use and fuses products, so only data counts.
pub(in crate::plan) fn once_scheduled(function: Function<'_>) -> u64 {
    BOOKKEEPING + peak(function.body(), &mut FxHashSet::default(), data_words)
}

fn words(value: Value<'_>) -> u64 {
    // Constants and parameters are operands of the instructions themselves.
    match value.def() {
        Some(op) if op.kind() == Kind::Constant => 0,
        Some(op) if ops::PtrAdd::of(op).is_some_and(|sum| sum.offset().constant().is_some()) => 0,
        None if value.block().and_then(Block::parent).is_some_and(|op| op.kind() == Kind::Func) => 0,
        _ => value.ty().bytes().div_ceil(4),
    }
}

fn data_words(value: Value<'_>) -> u64 {
    let is_fused = || value.only_use().is_some_and(|(user, _)| matches!(user.kind(), Kind::AddF | Kind::SubF));
    match value.def() {
        Some(op) if op.kind() == Kind::MulF && is_fused() => 0,
        Some(op) if op.region_count() == 0 && op.is_pure() && !value.scalar().is_float() => 0,
        _ => words(value),
    }
}

/// `live` goes from the block's live-outs to its live-ins.
fn peak<'a>(block: Block<'a>, live: &mut FxHashSet<Value<'a>>, words: fn(Value<'a>) -> u64) -> u64 {
    let mut now: u64 = live.iter().copied().map(words).sum();
    let mut most = now;
    for op in block.ops().into_iter().rev() {
        now -= op.results().into_iter().filter(|result| live.remove(result)).map(words).sum::<u64>();
        if op.region_count() > 0 {
            let after = live.clone();
            for inner in op.blocks() {
                let mut inside = after.clone();
                most = most.max(peak(inner, &mut inside, words));
                live.extend(inside);
            }
            now = live.iter().copied().map(words).sum();
        }
        now += op.operands().into_iter().filter(|&operand| live.insert(operand)).map(words).sum::<u64>();
        most = most.max(now);
    }
    block.arguments().iter().for_each(|argument| _ = live.remove(argument));
    most
}
