//! `llvm-to-func`: upstream's `lift-cf-to-scf` needs a `func.func`, `cf` branches and one kind of exit.

use kopt_dialects::{Block, Builder, Kind, Op, PassContext, Result, Scalar, names};

use crate::{UNTRANSLATED_KERNEL, calls};

/// The attribute of an operation that holds the unroll factor of the loop around it.
pub(super) const UNROLL_MARKER: &str = "kopt.unroll";

fn is_kernel(op: Op<'_>) -> bool {
    let is_launched = || op.attr("CConv").is_some_and(|it| matches!(&*it.word(), "ptx_kernelcc" | "spir_kernelcc"));
    op.name() == "llvm.func" && op.entry(0).is_some() && is_launched()
}

pub(crate) fn to_func(module: Op<'_>, _: &PassContext<'_>) -> Result<()> {
    calls::reachable_calls(&calls::call_graph(module), is_kernel)?;
    for kernel in module.body().ops().into_iter().filter(|&op| is_kernel(op)) {
        simplify_locations(kernel);
        let builder = Builder::before(kernel);
        builder.load_dialect("cf");
        builder.load_dialect("gpu");
        let blocks = kernel.blocks();
        for (position, block) in blocks.iter().enumerate() {
            mark_unrolling(block.terminator(), &blocks[..=position]);
            convert_terminator(block.terminator())?;
        }
        let parameters: Vec<_> = kernel.body().arguments().iter().map(|parameter| parameter.type_()).collect();
        let function = (builder.op(Kind::Func, &[]).regions(1).marked(UNTRANSLATED_KERNEL, true))
            .attrs(
                ["sym_name", "arg_attrs", "passthrough", "denormal_fp_math", "denormal_fp_math_f32"]
                    .into_iter()
                    .filter_map(|name| Some((name, kernel.attr(name)?))),
            )
            .attrs(kernel.attrs().into_iter().filter(|(name, _)| name.starts_with("nvvm.") && *name != "nvvm.kernel"))
            .attr("function_type", builder.type_attr(builder.function_type(&parameters, &[])))
            .attrs(kernel.attr("reqd_work_group_size").map(|sides| (names::BLOCK_SIZE, sides)))
            .build();
        function.take_regions(kernel);
        kernel.erase();
    }
    Ok(())
}

/// Drops debug information but for the position. An operation that has none takes the one before it.
fn simplify_locations(kernel: Op<'_>) {
    let mut latest = kernel.location();
    for op in [kernel].into_iter().chain(kernel.walk()) {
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

fn convert_terminator(op: Op<'_>) -> Result<()> {
    let builder = Builder::before(op);
    match op.name() {
        name @ ("llvm.br" | "llvm.cond_br" | "llvm.switch") => {
            let kept = ["operandSegmentSizes", "case_values", "case_operand_segments"];
            (builder.named(&name.replace("llvm", "cf"), &op.operands()).successors(&op.successors()))
                .attrs(kept.into_iter().filter_map(|name| Some((name, op.attr(name)?))))
                .build();
        }
        "llvm.return" if op.operands().is_empty() => _ = builder.op(Kind::Return, &[]).build(),
        "llvm.unreachable" => {
            builder.op(Kind::Abort, &[]).build();
            builder.op(Kind::Return, &[]).build();
        }
        _ => return Err(op.unsupported()),
    }
    op.erase();
    Ok(())
}
