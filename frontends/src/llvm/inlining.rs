//! Which calls are inlined. One stays if it is recursive, if the source asks for that, or if a large function would be
//! copied many times.

use kopt_dialects::{
    Diagnostic, Place, Result, Severity,
    llvm::{Function, Module},
};
use petgraph::{
    algo::kosaraju_scc,
    graph::{DiGraph, NodeIndex},
    visit::Dfs,
};
use rustc_hash::{FxHashMap, FxHashSet};

use super::convergence;
use crate::opencl;

/// Inlining comes first so that structs passed between functions become values. None of these passes
/// touches floating point, or moves a convergent call to where other lanes are active.
const PASSES: &str = "function(lower-invoke),always-inline,\
    function(sroa,lower-constant-intrinsics,scalarize-masked-mem-intrin,simplifycfg),globaldce";

/// A function of fewer instructions costs less than its call, with its spills and generic pointers.
const MIN_CALLED_SIZE: u64 = 1000;

/// The instructions that the further copies of one function may add to a kernel.
const MAX_GROWTH: u64 = 20_000;

/// With fewer copies in a kernel, a function is inlined at any size.
const MIN_COPIES: u64 = 4;

/// The most instructions that inlining may give one function, before any are simplified.
const MAX_INSTRUCTIONS: u64 = 2_000_000;

/// On a function whose calls stay.
pub(super) const KEPT: &str = "kopt.kept";

/// On a function that other modules may call or define.
pub(super) const EXTERNAL: &str = "kopt.external";

/// Why calls may stay.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Policy {
    /// For any of the three causes.
    ByCost,
    /// For recursion, or by an earlier decision. A library's own wishes do not count.
    OnlyIfNeeded,
}

struct CallGraph<'m> {
    /// An edge for each call.
    graph: DiGraph<Function<'m>, ()>,
    /// The strongly connected components, callees first.
    components: Vec<Vec<NodeIndex>>,
}

impl<'m> CallGraph<'m> {
    fn of(module: &'m Module<'_>) -> Self {
        let mut graph = DiGraph::new();
        let nodes: FxHashMap<_, _> =
            module.defined_functions().into_iter().map(|it| (it, graph.add_node(it))).collect();
        for caller in graph.node_indices() {
            let callees = graph[caller].callees().into_iter().filter_map(|callee| nodes.get(&callee));
            callees.for_each(|&callee| _ = graph.add_edge(caller, callee, ()));
        }
        Self { components: kosaraju_scc(&graph), graph }
    }

    /// For each function, the most copies that one kernel would have if every call were inlined.
    fn copies(&self) -> Vec<u64> {
        let mut rank = vec![0; self.graph.node_count()];
        self.components.iter().flatten().enumerate().for_each(|(place, node)| rank[node.index()] = place);
        let (mut most, mut own) = (vec![0; rank.len()], vec![0u64; rank.len()]);
        for kernel in self.graph.node_indices().filter(|&node| self.graph[node].is_kernel()) {
            let mut search = Dfs::new(&self.graph, kernel);
            let mut reached: Vec<_> = std::iter::from_fn(|| search.next(&self.graph)).collect();
            reached.sort_by_key(|node| std::cmp::Reverse(rank[node.index()]));
            reached.iter().for_each(|&node| own[node.index()] = (node == kernel).into());
            for caller in reached {
                most[caller.index()] = own[caller.index()].max(most[caller.index()]);
                for callee in self.graph.neighbors(caller).filter(|it| rank[it.index()] < rank[caller.index()]) {
                    own[callee.index()] = own[callee.index()].saturating_add(own[caller.index()]);
                }
            }
        }
        most
    }
}

/// Inlines the calls that do not stay. The functions that are left are the kernels, the external ones, and their callees.
pub(super) fn run(module: &mut Module<'_>, policy: Policy) -> Result<()> {
    let mut is_weighed = false;
    if policy == Policy::ByCost && has_candidates(&CallGraph::of(module)) {
        module.run_passes("function(sroa)", None)?;
        is_weighed = true;
    }
    let calls = CallGraph::of(module);
    let (graph, copies) = (&calls.graph, if is_weighed { calls.copies() } else { Vec::new() });
    let (mut sizes, mut needs_lanes) = (vec![0u64; graph.node_count()], FxHashSet::default());
    for component in &calls.components {
        let is_recursive = component.len() > 1 || graph.contains_edge(component[0], component[0]);
        for &node in component {
            let function = graph[node];
            let own = if is_weighed { function.unrolled_size() } else { function.size() };
            let size = graph.neighbors(node).fold(own, |size, callee| size.saturating_add(sizes[callee.index()]));
            if size > MAX_INSTRUCTIONS.max(own) {
                return Err(too_large(function));
            }
            if graph.neighbors(node).any(|callee| needs_lanes.contains(&callee))
                || function.callees().into_iter().any(|callee| convergence::joins_lanes(&callee.name()))
            {
                needs_lanes.insert(node);
            }
            let copies = copies.get(node.index()).copied().unwrap_or(0);
            let is_wished =
                policy == Policy::ByCost && (is_asked_to_stay(function) || is_costly(function, size, copies));
            let may_stay = !needs_lanes.contains(&node) && !function.is_kernel();
            let stays = is_recursive || may_stay && (is_wished || function.attribute(KEPT).is_some());
            if stays {
                function.set_attribute(KEPT, "true");
            }
            sizes[node.index()] = if stays { 0 } else { size };
            function.set_inlined(!stays);
            function.set_exported(function.is_kernel() || function.attribute(EXTERNAL).is_some());
        }
    }
    Ok(module.run_passes(PASSES, None)?)
}

/// Whether sizes are worth measuring well.
fn has_candidates(calls: &CallGraph<'_>) -> bool {
    let is_candidate = |(function, copies): (&Function<'_>, u64)| {
        copies >= MIN_COPIES && !function.has("alwaysinline") && (function.size() > 100 || copies > MAX_GROWTH / 100)
    };
    calls.graph.node_weights().zip(calls.copies()).any(is_candidate)
}

/// clang marks every function so at `-O0`, and the body of each OpenCL kernel at any level.
fn is_asked_to_stay(function: Function<'_>) -> bool {
    function.has("noinline") && !function.has("optnone") && !function.name().starts_with("__clang_ocl_kern_imp_")
}

fn is_costly(function: Function<'_>, size: u64, copies: u64) -> bool {
    let is_large = size >= MIN_CALLED_SIZE && copies >= MIN_COPIES && size.saturating_mul(copies - 1) > MAX_GROWTH;
    is_large && !function.has("alwaysinline")
}

fn too_large(function: Function<'_>) -> Diagnostic {
    let name = opencl::source_name(&function.name());
    let message = format!("inlining the calls of '{name}' takes it past {MAX_INSTRUCTIONS} instructions");
    let place = function.file_and_line().map(|(file, line)| Place::new(file, line, 1));
    let mut error = Diagnostic::new(Severity::Error, place, message);
    error.function = Some(function.name());
    error
}
