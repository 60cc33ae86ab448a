//! Sizes beyond which a module is refused, before any pass spends time or memory on it. docs/limits.md lists them.

use kopt_dialects::{Kind, Op, Result, Scalar, ops, target::MAX_PRIVATE_BYTES};
use petgraph::{
    algo::kosaraju_scc,
    graph::{DiGraph, NodeIndex},
    visit::EdgeRef,
};
use rustc_hash::FxHashMap;

/// Operations that inlining may add to a module.
const MAX_GROWTH: u64 = 2_000_000;

/// Branches and loops around one operation. MLIR's passes are quadratic in this.
const MAX_DEPTH: u64 = 1024;

const MAX_INTEGER_BITS: u32 = 1024;

/// ptxas takes no larger object.
const MAX_OBJECT_BYTES: u64 = 1 << 32;

/// Functions, callees first. No call that is inlined lies on a cycle.
fn bottom_up<N, E>(calls: &DiGraph<N, E>) -> impl Iterator<Item = NodeIndex> + use<N, E> {
    kosaraju_scc(calls).into_iter().flatten()
}

/// Fails with the function, and the end of a message, at which inlining every call would add too much.
fn check_growth<N, E>(calls: &DiGraph<N, E>, size: impl Fn(&N) -> usize) -> Result<(), (&N, String)> {
    let (mut inlined, mut growth) = (vec![0; calls.node_count()], 0);
    for function in bottom_up(calls) {
        let added: u64 = calls.edges(function).map(|call| inlined[call.target().index()]).sum();
        inlined[function.index()] = added + size(&calls[function]) as u64;
        growth += added;
        if growth > MAX_GROWTH {
            let message = format!("would add over {MAX_GROWTH} operations when inlined; use a loop");
            return Err((&calls[function], message));
        }
    }
    Ok(())
}

/// Checks each function as it will be when its calls, which are the graph's edges, are inlined.
pub(crate) fn check<'a>(module: Op<'a>, calls: &DiGraph<Op<'a>, Op<'a>>) -> Result<()> {
    if calls.edge_count() > 0 {
        check_growth(calls, |function| function.walk().len())
            .map_err(|(function, message)| function.error(format!("the calls in '{}' {message}", function.symbol())))?;
    }
    let mut deepest = vec![0; calls.node_count()];
    for function in bottom_up(calls) {
        let inside: FxHashMap<_, _> =
            calls.edges(function).map(|call| (*call.weight(), deepest[call.target().index()])).collect();
        let mut pending = vec![(calls[function], 0)];
        while let Some((parent, depth)) = pending.pop() {
            for op in parent.blocks().into_iter().flat_map(|block| block.ops()) {
                let reach = depth + inside.get(&op).unwrap_or(&0);
                if reach > MAX_DEPTH {
                    return Err(op.error(format!("branches and loops nest more than {MAX_DEPTH} deep here")));
                }
                deepest[function.index()] = reach.max(deepest[function.index()]);
                check_sizes(op)?;
                pending.extend((op.region_count() > 0).then_some((op, depth + 1)));
            }
        }
    }
    module.body().ops().into_iter().try_for_each(check_sizes)
}

fn check_sizes(op: Op<'_>) -> Result<()> {
    let too_large = |most: u64, what: &str| {
        let size = Some(ops::Storage(op).size()).filter(|&size| size > most)?;
        Some(format!("this {what} has {size} bytes; the limit is {most}, so pass it in a buffer"))
    };
    let problem = match op.kind() {
        Kind::Alloca => too_large(MAX_PRIVATE_BYTES, "private array"),
        Kind::Global => too_large(MAX_OBJECT_BYTES, "object"),
        _ => op.results().into_iter().find_map(|result| match result.scalar() {
            Scalar::Int(bits) if bits > MAX_INTEGER_BITS => {
                Some(format!("this integer has {bits} bits; the limit is {MAX_INTEGER_BITS}"))
            }
            _ => None,
        }),
    };
    problem.map_or(Ok(()), |message| Err(op.error(message)))
}
