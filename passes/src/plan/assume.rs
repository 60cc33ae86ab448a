//! The facts about a kernel's arguments that an entry could assume.

use indexmap::IndexSet;
use kopt_dialects::{Attr, Function, Kind, Op, Predicate, Scalar, Space, Ty, Value, names, target::MAX_ACCESS_BYTES};

use super::recipe::Assumption;
use crate::analysis::{address::Addresses, writes::Writes};

/// On an integer parameter: a value that it probably has.
const LIKELY: &str = "plan.likely";

/// Covers the largest coarsening factor, and the largest unroll factor of a widened loop.
const MAX_MULTIPLE: u64 = 8;

fn is_buffer(parameter: Value<'_>) -> bool {
    parameter.is_used() && matches!(parameter.scalar().space(), Some(Space::Global | Space::Constant | Space::Generic))
}

/// Every assumption that might be profitable.
pub(super) fn candidates<'a>(kernel: Function<'a>, addresses: &Addresses<'a>) -> Vec<Assumption> {
    let parameters = kernel.parameters();
    let last_stride = |start: usize| {
        let facts = &parameters[start].1;
        let memref = Attr::among(facts, names::MEMREF).filter(|_| Attr::among(facts, names::BARE).is_none())?;
        Some(memref.as_type()?.memref()?.sizes.len()).filter(|&rank| rank > 0).map(|rank| start + 2 + 2 * rank)
    };
    let last_strides: Vec<_> = (0..parameters.len()).filter_map(last_stride).collect();
    let mut found = Vec::new();
    for (parameter, (value, facts)) in parameters.iter().enumerate() {
        let (ty, zeros) = (value.ty(), addresses.ranges.of(*value).zeros);
        if is_buffer(*value) && zeros < MAX_ACCESS_BYTES.ilog2() {
            found.push(Assumption::Aligned { parameter, bytes: MAX_ACCESS_BYTES });
        }
        if value.is_used() && ty.length.is_none() && matches!(ty.scalar, Scalar::Int(16 | 32 | 64)) {
            let likely = Attr::among(facts, LIKELY).and_then(Attr::bits).map(|bits| ty.scalar.signed(bits));
            let likely = likely.or(last_strides.contains(&parameter).then_some(1));
            found.extend(likely.map(|value| Assumption::Equal { parameter, value }));
            let of = likely.map_or(MAX_MULTIPLE, |value| MAX_MULTIPLE.min(1 << value.trailing_zeros().min(63)));
            found.extend((of.ilog2() > zeros).then_some(Assumption::Multiple { parameter, of }));
        }
    }
    let guards = kernel.0.walk().into_iter().filter(|op| op.kind() == Kind::MaxUI);
    let divisors: IndexSet<_> = guards.filter_map(guarded_divisor).collect();
    found.extend(divisors.into_iter().map(|parameter| Assumption::Positive { parameter }));
    found.extend(separations(kernel, addresses));
    found
}

/// The parameter that `op` keeps from being 0 or tests for -1, as OpenCL C's division does. That hides its factors.
pub(super) fn guarded_divisor(op: Op<'_>) -> Option<usize> {
    let guard = match op.kind() {
        Kind::MaxUI => 1,
        Kind::CmpI if op.keyword::<Predicate>() == Predicate::Eq => -1,
        _ => return None,
    };
    let extension = op.operand(0).def_of(Kind::ExtSI).or(op.operand(0).def_of(Kind::ExtUI));
    let divisor = extension.map_or(op.operand(0), |it| it.operand(0));
    let is_parameter = divisor.def().is_none() && divisor.block()?.parent()?.kind() == Kind::Func;
    let fits = matches!(divisor.ty(), Ty { scalar: Scalar::Int(16 | 32 | 64), length: None });
    (is_parameter && fits && op.operand(1).signed_constant() == Some(guard)).then(|| divisor.position())
}

/// The pairs of buffers that must not overlap for all of them to be `restrict`.
fn separations<'a>(kernel: Function<'a>, addresses: &Addresses<'a>) -> Vec<Assumption> {
    use Kind::*;
    let ops = kernel.0.walk();
    // A pointer that is loaded, cast from an integer or used by a callee could alias any buffer.
    let is_foreign = |op: &Op<'a>| {
        let is_global = |value: &Value<'a>| matches!(value.scalar().space(), Some(Space::Global | Space::Generic));
        let passes_on = matches!(op.kind(), PtrAdd | Cast | Select | Assume | Freeze | Poison | If | For | While);
        op.runs_unseen_code() || !passes_on && op.results().iter().any(is_global)
    };
    // After a device-scope fence, another kernel or the host may have written a buffer.
    if ops.iter().any(|op| is_foreign(op) || op.is_device_fence()) {
        return Vec::new();
    }
    let writes = Writes::new(kernel, addresses);
    let is_plain = |(value, facts): &(Value<'a>, Vec<(&str, Attr<'a>)>)| {
        is_buffer(*value)
            && value.scalar().space() != Some(Space::Constant)
            && Attr::among(facts, names::NOALIAS).is_none()
    };
    let buffers: Vec<_> = kernel
        .parameters()
        .into_iter()
        .filter(is_plain)
        .map(|(value, _)| (value.position(), writes.may_go_through(value)))
        .collect();
    let pairs =
        buffers.iter().enumerate().flat_map(|(index, one)| buffers[index + 1..].iter().map(move |other| (one, other)));
    pairs
        .filter(|(one, other)| one.1 || other.1)
        .map(|(one, other)| Assumption::Disjoint { parameters: [one.0, other.0] })
        .collect()
}
