//! Every call is inlined, so a kernel must not reach a cycle of calls or a function with no body.

use kopt_dialects::{Attr, Function, Kind, Op, PassContext, Result};
use petgraph::{
    algo::kosaraju_scc,
    graph::{DiGraph, NodeIndex},
    visit::{Dfs, EdgeRef},
};
use rustc_hash::FxHashMap;

use crate::{UNTRANSLATED_KERNEL, limits, opencl};

pub(crate) fn run(module: Op<'_>, _: &PassContext<'_>) -> Result<()> {
    let is_kernel = |op: Op<'_>| Function(op).is_kernel() || op.attr(UNTRANSLATED_KERNEL).is_some();
    let graph = call_graph(module);
    for (call, callee) in reachable_calls(&graph, is_kernel)? {
        if call.kind() == Kind::Call && callee.entry(0).is_none() {
            return Err(call.error(format!("'{}' is called but has no body", callee.symbol())));
        }
    }
    limits::check(module, &graph)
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

/// The calls that kernels can reach, each with its callee. Fails at one that is recursive.
pub(crate) fn reachable_calls<'a>(
    graph: &DiGraph<Op<'a>, Op<'a>>,
    is_kernel: impl Fn(Op<'a>) -> bool,
) -> Result<Vec<(Op<'a>, Op<'a>)>> {
    let mut search = Dfs::empty(graph);
    search.stack.extend(graph.node_indices().filter(|&function| is_kernel(graph[function])));
    while search.next(graph).is_some() {}
    let mut cycle_of = FxHashMap::<NodeIndex, usize>::default();
    for (number, members) in kosaraju_scc(graph).into_iter().enumerate() {
        cycle_of.extend(members.into_iter().map(|function| (function, number)));
    }

    let reached = graph.edge_references().filter(|edge| search.discovered.contains(edge.source().index()));
    let check = |edge: petgraph::graph::EdgeReference<'_, Op<'a>>| {
        let (call, callee) = (*edge.weight(), graph[edge.target()]);
        if cycle_of[&edge.source()] == cycle_of[&edge.target()] {
            let name = opencl::source_name(callee.symbol());
            return Err(call.error(format!("recursive call to '{name}'; write it as a loop")));
        }
        Ok((call, callee))
    };
    reached.map(check).collect()
}
