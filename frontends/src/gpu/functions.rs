//! `gpu-to-func`: drops the host code, and gathers the device code in the top module.

use kopt_dialects::{Attr, Builder, Function, Kind, Op, PassContext, Result};
use rustc_hash::FxHashMap;

use super::nvvm;
use crate::UNTRANSLATED_KERNEL;

/// The `gpu.module`s in a module and in those that it holds.
pub fn gpu_modules(module: Op<'_>) -> Vec<Op<'_>> {
    let within = |op| match Op::name(op) {
        "gpu.module" => vec![op],
        "builtin.module" => gpu_modules(op),
        _ => vec![],
    };
    module.body().ops().into_iter().flat_map(within).collect()
}

/// Those with the name `wanted`, or all.
pub fn choose_modules<'a>(module: Op<'a>, wanted: Option<&str>) -> Result<Vec<Op<'a>>> {
    let mut chosen = gpu_modules(module);
    if let Some(wanted) = wanted {
        let all: Vec<_> = chosen.iter().map(|gpu| gpu.symbol()).collect();
        chosen.retain(|gpu| gpu.symbol() == wanted);
        if chosen.is_empty() {
            return Err(module.error(format!("there is no gpu.module '{wanted}'; there are: {}", all.join(", "))));
        }
    }
    chosen.iter().flat_map(|gpu| gpu.ancestors()).try_for_each(check_layout)?;
    Ok(chosen)
}

/// The width of `index` sets the size of a descriptor's fields.
fn check_layout(module: Op<'_>) -> Result<()> {
    let layout = module.attr("dlti.dl_spec").map(|layout| layout.to_string()).unwrap_or_default();
    match layout.split_once("index = ").and_then(|(_, rest)| rest.split(' ').next()) {
        None | Some("64") => Ok(()),
        Some(bits) => Err(module.error(format!("this data layout gives 'index' {bits} bits, but kopt needs 64"))),
    }
}

pub(crate) fn to_func(module: Op<'_>, cx: &PassContext<'_>) -> Result<()> {
    let chosen = choose_modules(module, cx.option::<String>("module")?.as_deref())?;
    if chosen.is_empty() {
        return Ok(());
    }
    if let Some(kernel) = Function::all(module).into_iter().find(|function| function.is_kernel()) {
        return Err(kernel.0.error("an spmd kernel cannot share a file with a gpu.module"));
    }

    let device = || gpu_modules(module).into_iter().flat_map(|gpu| gpu.body().ops());
    let is_other_kernel = |op: Op<'_>| op.name() != "llvm.func" && op.attr(UNTRANSLATED_KERNEL).is_some();
    if let Some(kernel) = device().find(|&op| is_llvm_kernel(op)).filter(|_| device().any(is_other_kernel)) {
        return Err(kernel.error("an llvm.func kernel cannot be compiled beside others; put it in a file of its own"));
    }

    let host = module.body().ops();
    let mut definitions = FxHashMap::<&str, usize>::default();
    for op in chosen.iter().flat_map(|gpu| gpu.body().ops()) {
        *definitions.entry(op.symbol()).or_default() += 1;
    }
    for gpu in chosen {
        let bodiless = gpu.body().ops().into_iter().filter(|op| op.kind() == Kind::Func && op.entry(0).is_none());
        let declared: Vec<_> = bodiless.map(Op::symbol).collect();
        for op in gpu.walk() {
            nvvm::normalize(op)?;
            nvvm::replace_library_call(op, |name| declared.contains(&name));
        }
        qualify_clashes(gpu, &definitions);
        for op in gpu.body().ops() {
            op.move_before(host[0]);
            if is_llvm_kernel(op) {
                op.set_attr("CConv", Builder::before(op).parse_attr("#llvm.cconv<ptx_kernelcc>"));
                op.attr("gpu.known_block_size").inspect(|&sides| op.set_attr("reqd_work_group_size", sides));
            }
            unify_exits(op);
            if op.name() == "gpu.func" {
                convert_function(op);
            }
        }
    }
    host.into_iter().for_each(Op::erase);
    // The others describe the host.
    module
        .attrs()
        .into_iter()
        .filter(|(name, _)| name.contains('.') && !name.starts_with("spmd."))
        .for_each(|(name, _)| module.remove_attr(name));
    Ok(())
}

pub(super) fn is_llvm_kernel(op: Op<'_>) -> bool {
    op.name() == "llvm.func" && [UNTRANSLATED_KERNEL, "nvvm.kernel"].into_iter().any(|name| op.attr(name).is_some())
}

/// Renames each symbol that another module also defines to `MODULE__NAME`.
fn qualify_clashes(gpu: Op<'_>, definitions: &FxHashMap<&str, usize>) {
    for op in gpu.walk() {
        let builder = Builder::before(op);
        for attribute in ["sym_name", "callee", "name", "global_name"] {
            let name = op.attr(attribute).and_then(Attr::text);
            if let Some(name) = name.filter(|name| definitions.get(name).is_some_and(|&count| count > 1)) {
                let name = format!("{}__{name}", gpu.symbol());
                op.set_attr(
                    attribute,
                    if attribute == "sym_name" { builder.string_attr(&name) } else { builder.symbol_attr(&name) },
                );
            }
        }
    }
}

/// Structuring needs every exit to be a `func.return`.
fn unify_exits(function: Op<'_>) {
    let Some(signature) = function.attr("function_type").and_then(Attr::as_type) else { return };
    for exit in function.blocks().into_iter().map(|block| block.terminator()) {
        let builder = Builder::before(exit);
        let results = match exit.name() {
            "gpu.return" => exit.operands(),
            "ub.unreachable" => {
                builder.op(Kind::Abort, &[]).build();
                signature.results().into_iter().map(|ty| builder.op(Kind::Poison, &[]).typed_value(ty)).collect()
            }
            _ => continue,
        };
        builder.op(Kind::Return, &results).build();
        exit.erase();
    }
}

fn convert_function(old: Op<'_>) {
    let builder = Builder::before(old);
    builder.load_dialect("cf");
    builder.load_dialect("memref");
    let kept = ["sym_name", "function_type", "arg_attrs"];
    let known = ["known_block_size", "known_grid_size", "known_cluster_size"];
    let new = (builder.op(Kind::Func, &[]).regions(1))
        .attrs(kept.into_iter().filter_map(|name| Some((name, old.attr(name)?))))
        .attrs(Function(old).dialect_attrs())
        .build();
    for (name, sides) in known.into_iter().filter_map(|name| Some((name, old.attr(name)?))) {
        new.set_attr(&format!("gpu.{name}"), sides);
    }

    // The old entry's last arguments are its workgroup and private memory. A new entry allocates those.
    let arguments = old.body().arguments();
    let parameter_count = old.attr("function_type").and_then(Attr::as_type).map_or(0, |ty| ty.input_count());
    let entry = new.add_block(0);
    let inside = builder.within(entry);
    let alignments = ["workgroup_attrib_attrs", "private_attrib_attrs"]
        .into_iter()
        .flat_map(|name| old.attr(name).map(Attr::members).unwrap_or_default())
        .flat_map(Attr::entries)
        .filter(|(name, _)| *name == "llvm.align");
    let alignment = alignments.filter_map(|(_, align)| align.bits()).max();
    for (index, argument) in arguments.into_iter().enumerate() {
        argument.replace_with(if index < parameter_count {
            entry.add_argument(argument.type_(), argument.location())
        } else {
            (inside.named("memref.alloca", &[]).attr("operandSegmentSizes", builder.i32s_attr(&[0, 0])))
                .attrs(alignment.map(|align| ("alignment", builder.number_attr(align))))
                .typed_value(argument.type_())
        });
    }
    old.body().ops().into_iter().for_each(|op| op.move_to_end(entry));
    old.blocks().into_iter().skip(1).for_each(|block| new.adopt_block(0, block));
    old.erase();
}
