//! `llvm-to-func`: upstream's `lift-cf-to-scf` needs a `func.func`, `cf` branches and one kind of exit.

use kopt_dialects::{Builder, Kind, Op, PassOptions, Result, names};

use crate::{UNTRANSLATED_KERNEL, calls};

fn is_kernel(op: Op<'_>) -> bool {
    op.name() == "llvm.func" && op.entry(0).is_some() && op.attr("CConv").is_some_and(|it| it.word() == "ptx_kernelcc")
}

pub(crate) fn to_func(module: Op<'_>, _: &PassOptions<'_>) -> Result<()> {
    calls::reachable_calls(module, is_kernel)?;
    for kernel in module.body().ops().into_iter().filter(|&op| is_kernel(op)) {
        simplify_locations(kernel);
        let builder = Builder::before(kernel);
        builder.load_dialect("cf");
        builder.load_dialect("gpu");
        for block in kernel.blocks() {
            convert_terminator(block.terminator())?;
        }
        let parameters: Vec<_> = kernel.body().arguments().iter().map(|parameter| parameter.type_()).collect();
        let function = (builder.op(Kind::Func, &[]).regions(1).marked(UNTRANSLATED_KERNEL, true))
            .attrs(
                ["sym_name", "arg_attrs", "passthrough"]
                    .into_iter()
                    .filter_map(|name| Some((name, kernel.attr(name)?))),
            )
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
