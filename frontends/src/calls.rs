//! `spmd-check-calls`: settles which calls stay, before upstream's `inline` takes the others.
//!
//! A recursive function stays one. But one that works on the active lanes can only be inlined, so it must not recur.

use kopt_dialects::{Attr, Builder, Function, Kind, Op, PassContext, Result, ops};
use petgraph::{
    algo::kosaraju_scc,
    graph::{DiGraph, NodeIndex},
    visit::{Dfs, EdgeRef, Reversed},
};
use rustc_hash::{FxHashMap, FxHashSet};

use crate::{UNTRANSLATED_KERNEL, limits, opencl};

pub(crate) fn run(module: Op<'_>, cx: &PassContext<'_>) -> Result<()> {
    let inlines_all = cx.option("inline-all")?.unwrap_or(false);
    let is_root =
        |op: Op<'_>| Function(op).is_kernel() || Function(op).is_external() || op.attr(UNTRANSLATED_KERNEL).is_some();
    let mut graph = call_graph(module);
    let mut callers = Dfs::empty(&graph);
    callers.stack.extend(graph.node_indices().filter(|&node| inlines_all || must_be_inlined(graph[node])));
    let inlined: FxHashSet<_> = std::iter::from_fn(|| callers.next(Reversed(&graph))).collect();
    inlined.iter().for_each(|&node| graph[node].remove_attr(ops::Func::NO_INLINE));

    let mut cycle_of = FxHashMap::<NodeIndex, usize>::default();
    for (number, members) in kosaraju_scc(&graph).into_iter().enumerate() {
        cycle_of.extend(members.into_iter().map(|function| (function, number)));
    }
    let reached: FxHashSet<_> = reachable(&graph, is_root).collect();
    for edge in graph.edge_references().filter(|edge| reached.contains(&edge.source())) {
        let (call, callee) = (*edge.weight(), graph[edge.target()]);
        let name = opencl::source_name(callee.symbol());
        let is_recursive = cycle_of[&edge.source()] == cycle_of[&edge.target()];
        if inlined.contains(&edge.target()) {
            call.remove_attr(ops::Call::NO_INLINE);
        }
        if is_recursive && inlined.contains(&edge.target()) {
            let cause = if inlines_all { "" } else { ", which works on the active lanes" };
            return Err(call.error(format!("recursive call to '{name}'{cause}; write it as a loop")));
        } else if is_recursive {
            callee.set_attr(ops::Func::NO_INLINE, Builder::before(callee).unit_attr());
        }
        if call.kind() == Kind::Call && callee.entry(0).is_none() && (inlines_all || !Function(callee).is_external()) {
            return Err(call.error(format!("'{name}' is called but has no body")));
        }
    }
    graph.retain_edges(|graph, edge| {
        graph.edge_endpoints(edge).is_some_and(|(_, callee)| graph[callee].attr(ops::Func::NO_INLINE).is_none())
    });
    limits::check(module, &graph)
}

/// Whether a function's own operations need to know where it is called from.
fn must_be_inlined(function: Op<'_>) -> bool {
    use Kind::*;
    let needs_caller = |op: Op<'_>| match op.kind() {
        Launch | TaskIndex | TaskCount | Foreach => true,
        kind => kind.joins_active_lanes() && !op.is_block_barrier(),
    };
    Function(function).is_kernel() || function.walk().into_iter().any(needs_caller)
}

/// The functions, joined by their calls.
pub(crate) fn call_graph(module: Op<'_>) -> DiGraph<Op<'_>, Op<'_>> {
    let mut graph = DiGraph::<Op<'_>, Op<'_>>::new();
    let functions = module.body().ops().into_iter().filter(|op| op.attr("function_type").is_some());
    let by_name: FxHashMap<_, _> = functions.map(|function| (function.symbol(), graph.add_node(function))).collect();
    for caller in graph.node_indices() {
        for call in graph[caller].walk() {
            if let Some(&callee) = call.attr("callee").and_then(Attr::text).and_then(|name| by_name.get(name)) {
                graph.add_edge(caller, callee, call);
            }
        }
    }
    graph
}

/// The roots and all that they call, in the module's order.
pub(crate) fn reachable<'a>(
    graph: &DiGraph<Op<'a>, Op<'a>>,
    is_root: impl Fn(Op<'a>) -> bool,
) -> impl Iterator<Item = NodeIndex> {
    let mut search = Dfs::empty(graph);
    search.stack.extend(graph.node_indices().filter(|&function| is_root(graph[function])));
    while search.next(graph).is_some() {}
    graph.node_indices().filter(move |node| search.discovered.contains(node.index()))
}
