//! The cost model: one table of what each operation costs on the target.
//!
//! The e-graph's extractor, the unroller, alignment versioning and the planner all read it. The unit is the issue slot
//! of one simple instruction. [`thresholds`] has the passes' profitability thresholds.

pub(crate) mod thresholds;

use kopt_dialects::{Access, Block, Chip, Kind, Loop, Op, Scalar, Space, Value, ops};

/// An access to global memory holds the memory pipeline and a place in its queue, so it counts for several.
pub(crate) const GLOBAL_ACCESS: f64 = 4.0;
const OTHER_ACCESS: f64 = 1.5;

/// Each cache line that a warp touches with one access is a pass through the L1 cache.
pub(crate) const CACHE_LINE: f64 = 0.125;

/// An `mma` holds the tensor cores for a cycle, in which a multiprocessor could issue this many instructions.
const MATRIX_PRODUCT: f64 = 4.0;

/// The instructions that start and end any thread.
pub(crate) const THREAD: f64 = 6.0;

/// The branch that ends an iteration.
pub(crate) const BACK_EDGE: f64 = 1.0;

/// The fraction by which a coarsened thread's cost grows for each branch that needs a scalar fallback.
pub(crate) const SCALAR_FALLBACK: f64 = 0.08;

/// For operations that ptxas folds into their users. It is not zero, so that the extractor adds none needlessly.
const NEARLY_FREE: f64 = 0.01;

/// The trip count of a loop whose bounds are unknown, if it counts by ones.
const TRIP_COUNT: f64 = 256.0;

/// The machine instructions of an operation on scalars of type `ty`.
fn instructions(kind: Kind, ty: Scalar, has_constant_operand: bool) -> f64 {
    use Kind::*;
    // Integer registers have 32 bits.
    let words = if ty == Scalar::I64 { 2.0 } else { 1.0 };
    match kind {
        NegF | AbsF | TruncI | Bitcast | PtrToInt | IntToPtr | LowHalf | HighHalf => NEARLY_FREE,
        // It folds into the access's addressing mode.
        PtrAdd if has_constant_operand => NEARLY_FREE,
        // With two negations it is still cheaper than an addition, so a sum fuses even while its product has other
        // uses.
        Fma => 1.0 - 3.0 * NEARLY_FREE,
        Mad => 1.0 + NEARLY_FREE,
        ExtSI | ExtUI => 0.5,
        MulI if !has_constant_operand => words * words,
        DivSI | DivUI | RemSI | RemUI if has_constant_operand => 3.0 * words * words,
        DivSI | DivUI | RemSI | RemUI => 20.0 * words * words,
        DivF | Sqrt => 8.0,
        // The instruction takes no subnormal, so one is scaled up first and the result after.
        Rsqrt => 4.0,
        AbsI | CountOnes | CountLeadingZeros | CountTrailingZeros => words,
        CopySign | ClampF | Floor | Ceil | Trunc | RoundEven | IsFinite | IsInf | IsNan | IsNormal => 1.0,
        // These come from libdevice.
        _ if kind == RemF || kind.dialect() == "math" => 12.0,
        _ => words,
    }
}

/// The cost of an operation on scalars of type `ty`.
pub(crate) fn of_arithmetic(chip: Chip, kind: Kind, ty: Scalar, has_constant_operand: bool) -> f64 {
    let count = instructions(kind, ty, has_constant_operand);
    let uses_f64_pipe = ty == Scalar::F64 && count > NEARLY_FREE && kind != Kind::Select;
    if uses_f64_pipe { count * f64::from(chip.throughput().f32 / chip.throughput().f64) } else { count }
}

pub(crate) fn is_global_access(op: Op<'_>) -> bool {
    let address = Access::of(op).map(|access| access.address).or(ops::AnyAtomic::of(op).map(ops::AnyAtomic::address));
    address.is_some_and(|address| !matches!(address.scalar().space(), Some(Space::Shared | Space::Private)))
}

/// The issue slots of `op` once its block is saturated, without its regions. A slow pipe does not count here: no
/// transformation of accesses changes its work, and it would hide their gains.
pub(crate) fn of_op(op: Op<'_>) -> f64 {
    use Kind::*;
    let is_fused_into = |kinds: &[Kind]| op.result().uses().iter().all(|(user, _)| kinds.contains(&user.kind()));
    match (op.kind(), &op.results()[..]) {
        _ if is_global_access(op) => GLOBAL_ACCESS,
        (Load | VLoad | Store | VStore | Atomic | AtomicCas, _) => OTHER_ACCESS,
        (Mma, _) => MATRIX_PRODUCT,
        (Constant | Poison | Extract | FromElements | Freeze | AddressOf | ExtSI | ExtUI, _) => 0.0,
        (MulI, _) if is_fused_into(&[AddI, PtrAdd]) => 0.0,
        (MulF, _) if is_fused_into(&[AddF, SubF]) => 0.0,
        (kind, &[result]) if op.region_count() == 0 => {
            // Saturation narrows most 64-bit index arithmetic.
            let ty = if result.scalar().is_int() { Scalar::I32 } else { result.scalar() };
            instructions(kind, ty, op.operands().get(1).is_some_and(|operand| operand.constant().is_some()))
        }
        _ => 1.0,
    }
}

/// The cost of executing `block` once, counting both arms of each branch.
pub(crate) fn of_block(block: Block<'_>) -> f64 {
    let inside = |op: Op<'_>| trip_count(op) * op.blocks().into_iter().map(of_block).sum::<f64>();
    block.body().into_iter().map(|op| of_op(op) + inside(op)).sum()
}

/// Roughly the instructions that `op` adds to the code.
pub(crate) fn code_size(op: Op<'_>) -> usize {
    if Access::of(op).is_some() { 1 } else { of_op(op).max(1.0) as usize }
}

/// The estimated trip count of a loop, or 1 for any other operation.
pub(crate) fn trip_count(op: Op<'_>) -> f64 {
    let Some(counted) = Loop::of(op) else { return if op.kind() == Kind::While { TRIP_COUNT / 4.0 } else { 1.0 } };
    let number = |value: Value<'_>| value.signed_constant().map(|number| number as f64);
    let step = number(counted.step).unwrap_or(TRIP_COUNT).max(1.0);
    match (number(counted.lower), number(counted.upper)) {
        (Some(lower), Some(upper)) => ((upper - lower) / step).max(0.0),
        _ if is_remainder_loop(op) => 1.0,
        _ => TRIP_COUNT / step.min(8.0),
    }
}

/// Whether an `scf.for` runs the iterations that a partly unrolled loop leaves.
pub(crate) fn is_remainder_loop<'a>(op: Op<'a>) -> bool {
    let lower = ops::For(op).lower_bound();
    let ends_a_loop = |(user, _): (Op<'a>, usize)| ops::For::of(user).is_some_and(|it| it.upper_bound() == lower);
    lower.constant().is_none() && (lower.def_of(Kind::For).is_some() || lower.uses().into_iter().any(ends_a_loop))
}

/// The estimated block frequency, relative to the function's entry.
pub(crate) fn frequency(block: Block<'_>) -> f64 {
    block.parent().into_iter().flat_map(Op::ancestors).map(trip_count).product()
}
