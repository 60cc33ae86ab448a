//! `llvm-to-func`: upstream's `lift-cf-to-scf` needs a `func.func`, `cf` branches and one kind of exit.

use kopt_dialects::{Attr, Block, Builder, Kind, Op, PassContext, Result, Scalar, Type, names, ops};
use rustc_hash::FxHashSet;

use super::{inlining::EXTERNAL, parameters, refusals};
use crate::{UNTRANSLATED_KERNEL, calls};

/// Marks a device function until it is translated.
pub(super) const UNTRANSLATED_FUNCTION: &str = "kopt.device";

/// The attribute of an operation that holds the unroll factor of the loop around it.
pub(super) const UNROLL_MARKER: &str = "kopt.unroll";

fn is_kernel(op: Op<'_>) -> bool {
    let is_launched = || op.attr("CConv").is_some_and(|it| matches!(&*it.word(), "ptx_kernelcc" | "spir_kernelcc"));
    op.name() == "llvm.func" && op.entry(0).is_some() && is_launched()
}

pub(crate) fn to_func(module: Op<'_>, _: &PassContext<'_>) -> Result<()> {
    let graph = calls::call_graph(module);
    let is_root = |op: Op<'_>| is_kernel(op) || parameters::recorded(op, EXTERNAL).is_some();
    let pointed_to: FxHashSet<_> = module.walk().iter().filter_map(|op| op.attr("global_name")?.text()).collect();
    let can_be_called = |op: &Op<'_>| {
        let is_variadic = || op.attr("function_type").is_some_and(|ty| ty.to_string().ends_with("...)>"));
        op.name() == "llvm.func"
            && op.entry(0).is_some()
            && (is_kernel(*op) || !pointed_to.contains(op.symbol()) && !is_variadic())
    };
    let functions: Vec<_> = calls::reachable(&graph, is_root).map(|node| graph[node]).filter(can_be_called).collect();
    let callable: FxHashSet<_> = functions.iter().map(|function| function.symbol()).collect();
    for call in graph.edge_weights() {
        let Some(callee) = call.attr("callee").filter(|it| it.text().is_some_and(|name| callable.contains(name)))
        else {
            continue;
        };
        let types: Vec<_> = call.results().iter().map(|result| result.type_()).collect();
        let new = Builder::before(*call).op(Kind::Call, &call.operands()).attr(ops::Call::CALLEE, callee);
        call.replace_with(&new.result_types(&types).build().results());
    }
    functions.into_iter().try_for_each(convert)
}

fn convert(old: Op<'_>) -> Result<()> {
    simplify_locations(old);
    let builder = Builder::before(old);
    builder.load_dialect("cf");
    builder.load_dialect("gpu");
    let (parameters, results) = signature(old);
    let blocks = old.blocks();
    for (position, block) in blocks.iter().enumerate() {
        mark_unrolling(block.terminator(), &blocks[..=position]);
        convert_terminator(block.terminator(), &results)?;
    }
    let kept =
        ["sym_name", "arg_attrs", "res_attrs", "no_inline", "passthrough", "denormal_fp_math", "denormal_fp_math_f32"];
    let role = if is_kernel(old) { UNTRANSLATED_KERNEL } else { UNTRANSLATED_FUNCTION };
    let new = (builder.op(Kind::Func, &[]).regions(1).marked(role, true))
        .attrs(kept.into_iter().filter_map(|name| Some((name, old.attr(name)?))))
        .attrs(old.attrs().into_iter().filter(|(name, _)| name.starts_with("nvvm.") && *name != "nvvm.kernel"))
        .attr(ops::Func::FUNCTION_TYPE, builder.type_attr(builder.function_type(&parameters, &results)))
        .attrs(old.attr("reqd_work_group_size").map(|sides| (names::BLOCK_SIZE, sides)))
        .build();
    new.take_regions(old);
    old.erase();
    Ok(())
}

/// The parameter and result types of a function, before or after it is converted.
pub(super) fn signature(function: Op<'_>) -> (Vec<Type<'_>>, Vec<Type<'_>>) {
    let Some(ty) = function.attr("function_type").and_then(Attr::as_type) else { return Default::default() };
    match ty.llvm_function() {
        Some((inputs, result)) => (inputs, Vec::from_iter((result.to_string() != "!llvm.void").then_some(result))),
        None => (ty.inputs(), ty.results()),
    }
}

/// Drops debug information but for the position. An operation that has none takes the one before it.
fn simplify_locations(function: Op<'_>) {
    let mut latest = function.location();
    for op in [function].into_iter().chain(function.walk()) {
        refusals::record_call_site(op);
        let own = op.location().plain().filter(|plain| plain.place().is_some_and(|place| place.line > 0));
        latest = own.unwrap_or(latest);
        op.set_location(latest);
    }
}

/// LLVM notes `#pragma unroll` on a loop's backward branch, which structuring drops. The loop's first block
/// survives, so a marker goes there. The importer puts a block after those that dominate it.
fn mark_unrolling<'a>(branch: Op<'a>, earlier: &[Block<'a>]) -> Option<()> {
    let annotation = branch.attr("loop_annotation")?.to_string();
    let settings = annotation.split_once("unroll = <")?.1.split_once('>')?.0;
    let setting = |name| settings.split(", ").find_map(|entry| entry.strip_prefix(name)?.split(' ').next());
    let factor = match (setting("count = "), setting("disable = "), setting("full = ")) {
        (Some(count), ..) => count.parse().ok()?,
        (_, Some("true"), _) => 1,
        (None, None, None) => return None,
        _ => 0,
    };
    let header = earlier.iter().rev().find(|block| branch.successors().contains(block))?;
    let builder = Builder::before(header.first()?);
    builder.named("llvm.mlir.undef", &[]).number(UNROLL_MARKER, factor).value(Scalar::BOOL);
    Some(())
}

fn convert_terminator<'a>(op: Op<'a>, results: &[Type<'a>]) -> Result<()> {
    let builder = Builder::before(op);
    match op.name() {
        name @ ("llvm.br" | "llvm.cond_br" | "llvm.switch") => {
            let kept = ["operandSegmentSizes", "case_values", "case_operand_segments"];
            (builder.named(&name.replace("llvm", "cf"), &op.operands()).successors(&op.successors()))
                .attrs(kept.into_iter().filter_map(|name| Some((name, op.attr(name)?))))
                .build();
        }
        "llvm.return" => _ = builder.op(Kind::Return, &op.operands()).build(),
        "llvm.unreachable" => {
            builder.op(Kind::Abort, &[]).build();
            let poison = |&ty| builder.named("llvm.mlir.poison", &[]).typed_value(ty);
            builder.op(Kind::Return, &results.iter().map(poison).collect::<Vec<_>>()).build();
        }
        _ => return Err(op.unsupported()),
    }
    op.erase();
    Ok(())
}
