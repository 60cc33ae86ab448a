//! Roughly what code costs a thread, in simple instructions. It serves choices between whole forms of a kernel.

use kopt_dialects::{Access, Block, Kind, Loop, Op, Space, Value};

/// An access to global memory holds the memory pipeline and a place in its queue, so it counts for several.
pub(crate) const GLOBAL_ACCESS: f64 = 4.0;
const OTHER_ACCESS: f64 = 1.5;

/// The rounds of a loop whose bounds are unknown, if it counts by ones.
const ROUNDS: f64 = 256.0;

pub(crate) fn is_global_access(op: Op<'_>) -> bool {
    (Access::of(op).is_some() || matches!(op.kind(), Kind::Atomic | Kind::AtomicCas))
        && !matches!(op.operand(0).scalar().space(), Some(Space::Shared | Space::Private))
}

/// How often the regions of `op` run for each time that it does.
pub(crate) fn rounds(op: Op<'_>) -> f64 {
    let Some(counted) = Loop::of(op) else { return if op.kind() == Kind::While { ROUNDS / 4.0 } else { 1.0 } };
    let number = |value: Value<'_>| value.signed_constant().map(|number| number as f64);
    let step = number(counted.step).unwrap_or(ROUNDS).max(1.0);
    match (number(counted.lower), number(counted.upper)) {
        (Some(lower), Some(upper)) => ((upper - lower) / step).max(0.0),
        // What a widened loop leaves over.
        _ if counted.lower.constant().is_none()
            && counted.lower.uses().iter().any(|&(user, position)| user.kind() == Kind::For && position == 1) =>
        {
            1.0
        }
        _ => ROUNDS / step.min(8.0),
    }
}

/// How often `block` runs for each time that its function does.
pub(crate) fn frequency(block: Block<'_>) -> f64 {
    block.parent().into_iter().flat_map(Op::ancestors).map(rounds).product()
}

/// The cost of one run of `block`, with all the arms of its branches.
pub(crate) fn of_block(block: Block<'_>) -> f64 {
    let inside = |op: Op<'_>| rounds(op) * op.blocks().into_iter().map(of_block).sum::<f64>();
    block.body().into_iter().map(|op| cost(op) + inside(op)).sum()
}

/// The cost of `op`, without what it holds.
pub(crate) fn cost(op: Op<'_>) -> f64 {
    use Kind::*;
    let is_fused =
        |result: Value<'_>, kinds: &[Kind]| result.uses().iter().all(|(user, _)| kinds.contains(&user.kind()));
    match op.kind() {
        _ if is_global_access(op) => GLOBAL_ACCESS,
        Load | VLoad | Store | VStore | Atomic | AtomicCas => OTHER_ACCESS,
        Constant | Poison | ExtSI | ExtUI | TruncI | Bitcast | Extract | FromElements | NegF | AbsF | Freeze
        | AddressOf => 0.0,
        PtrAdd if op.operand(1).constant().is_some() => 0.0,
        MulI if is_fused(op.result(), &[AddI, PtrAdd]) => 0.0,
        MulF if is_fused(op.result(), &[AddF, SubF]) => 0.0,
        DivSI | DivUI | RemSI | RemUI if op.operand(1).constant().is_some() => 3.0,
        DivSI | DivUI | RemSI | RemUI => 20.0,
        DivF | Sqrt => 8.0,
        Fma | MinNumF | MaxNumF | Rsqrt => 1.0,
        kind if kind.dialect() == "math" => 12.0,
        _ => 1.0,
    }
}
