//! Which lanes a sub-group function joins, where the loops of a control-flow graph do not say.

use kopt_dialects::llvm::{Function, Module};

use crate::opencl;

/// On a kernel: lanes may reach its uniform sub-group functions in different iterations of a loop.
pub(super) const JOINS_ITERATIONS: &str = "kopt.joins_iterations";

/// Whether it is one of the functions of `cl_khr_subgroups`, which every lane must call.
pub(super) fn needs_every_lane(symbol: &str) -> bool {
    opencl::source_name(symbol).strip_prefix("sub_group_").is_some_and(|name| {
        ["any", "all", "broadcast", "barrier"].contains(&name)
            || ["reduce_", "scan_"].iter().any(|start| name.starts_with(start))
    })
}

fn sees_active_lanes(symbol: &str) -> bool {
    symbol == "llvm.nvvm.activemask"
        || opencl::source_name(symbol).starts_with("sub_group_") && !needs_every_lane(symbol)
}

/// Whether its member mask is computed from the code around it, which a callee cannot see.
pub(super) fn joins_lanes(symbol: &str) -> bool {
    symbol.contains("sub_group_") && opencl::source_name(symbol).starts_with("sub_group_")
}

fn declared<'m>(module: &'m Module<'_>, wanted: impl Fn(&str) -> bool) -> Vec<Function<'m>> {
    module.declarations().into_iter().filter(|function| wanted(&function.name())).collect()
}

/// Keeps the block before a `break` or `return` in its loop's iteration. It must come before any block is merged.
///
/// If it `imports_opencl`, any function of the user's that has no body here may hold a sub-group function.
pub(super) fn keep_exits_in_loops(module: &Module<'_>, imports_opencl: bool) {
    let is_imported = |symbol: &str| imports_opencl && !symbol.starts_with("_Z") && !symbol.starts_with("llvm.");
    module.keep_calls_in_loops(&declared(module, |symbol| sees_active_lanes(symbol) || is_imported(symbol)));
}

/// Marks the kernels that need [`JOINS_ITERATIONS`], once their calls are inlined.
pub(super) fn mark_kernels(module: &Module<'_>) {
    let uniform = declared(module, needs_every_lane);
    let barriers = declared(module, |symbol| matches!(&*opencl::source_name(symbol), "barrier" | "work_group_barrier"));
    for kernel in module.kernels().into_iter().filter(|kernel| kernel.can_iterate_past(&uniform, &barriers)) {
        kernel.set_attribute(JOINS_ITERATIONS, "true");
    }
}
