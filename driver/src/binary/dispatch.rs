//! Turns a `gpu.launch_func` into host code that does what `Plan::choose` does, and launches the entry that it picks.
//!
//! That code is a function of `cf` branches, which `gpu-to-llvm` lowers with no other pass.

use kopt_dialects::{Block, Builder, Function, Kind, Op, Predicate, Scalar, Value};
use kopt_frontends::gpu::Launch;
use kopt_runtime::plan::{Plan, limits};

use super::{chooser::Chooser, parameters};
use crate::Options;

/// `launch` names a kernel of `gpu`, whose plan is `plan`.
pub(super) fn rewrite<'a>(launch: Launch<'a>, gpu: Op<'a>, plan: &Plan, options: &Options) {
    let kernel = plan.kernels.iter().find(|kernel| kernel.name == launch.kernel());
    let Some((general, entries)) = kernel.and_then(|kernel| Some((kernel.work.as_ref()?, &kernel.entries))) else {
        return;
    };
    // A plan would cut across clusters. Upstream lowers no launch that waits for other than its own stream.
    let (old, waits) = (launch.0, launch.dependencies().len());
    if entries.is_empty() || !launch.cluster().is_empty() || waits > old.results().len() {
        return;
    }
    let caller = Builder::before(old);
    ["arith", "cf", "memref"].into_iter().for_each(|dialect| caller.load_dialect(dialect));
    if let Some(token) = old.results().first().filter(|_| waits == 0) {
        let stream = caller.named("gpu.wait", &[]).typed_value(token.type_());
        let mut groups: Vec<_> = old.integers("operandSegmentSizes").into_iter().map(|size| size as i32).collect();
        groups[0] = 1;
        old.set_operands(&[&[stream], &old.operands()[..]].concat());
        old.set_attr("operandSegmentSizes", caller.i32s_attr(&groups));
    }

    let function = declare(launch, gpu);
    let (builder, operands) = (caller.within(function.body()), function.body().arguments());
    let arguments = operands[launch.arguments()].iter();
    let side = |position: usize| builder.resize(operands[launch.sides().start + position], Scalar::I64, false);
    let mut chooser = Chooser {
        parameters: arguments.flat_map(|&value| parameters::of(builder, value, options.bare_pointers)).collect(),
        // These may reach past the `memref` that the host passed.
        knows_lengths: !gpu
            .walk()
            .into_iter()
            .any(|op| op.name() == "memref.reinterpret_cast" || op.name().starts_with("llvm.")),
        grid: [0, 1, 2].map(side),
        block: [3, 4, 5].map(side),
        shared_bytes: launch.shared_bytes().map(|position| operands[position]),
        multiprocessors: limits::multiprocessors(options.multiprocessors),
        function: function.0,
        builder,
        otherwise: function.body(),
    };
    let finish = |builder: Builder<'a>, operands: &[Value<'a>], name: &str| {
        let path = [gpu.symbol(), name].map(|name| builder.symbol_attr(name));
        let token: Vec<_> = old.results().iter().map(|token| token.type_()).collect();
        let new = builder.named(old.name(), operands).attrs(old.attrs()).result_types(&token).build();
        new.set_attr("kernel", builder.parse_attr(&format!("{}::{}", path[0], path[1])));
        builder.op(Kind::Return, &[]).build();
    };
    let fastest = chooser.fastest(general, entries);
    for (number, entry) in (1..).zip(entries) {
        chooser.otherwise = function.0.add_block(0);
        chooser.require(&[chooser.is(fastest, Predicate::Eq, number)]);
        let (grid, block) = chooser.reshape(entry);
        let mut changed = operands.clone();
        if let Some(position) = launch.shared_bytes().filter(|_| !entry.takes_dynamic_shared()) {
            changed[position] = chooser.builder.zero(Scalar::I32);
        }
        for (operand, side) in changed[launch.sides()].iter_mut().zip([grid, block].concat()) {
            *operand = chooser.builder.resize(side, operand.scalar(), false);
        }
        finish(chooser.builder, &changed, &entry.name);
        // Blocks read best in the order in which they are tried.
        function.0.adopt_block(0, chooser.otherwise);
        chooser.builder = builder.within(chooser.otherwise);
    }
    finish(chooser.builder, &operands, launch.kernel());

    caller.op(Kind::Call, &old.operands()).attr("callee", caller.symbol_attr(function.0.symbol())).build();
    // `gpu-to-llvm` makes a launch's token the stream that it waited for. One that a call returned would pass for an event.
    old.replace_with(&old.operands()[launch.dependencies()]);
}

/// A new private function beside `gpu`, whose parameters are the launch's operands.
fn declare<'a>(launch: Launch<'a>, gpu: Op<'a>) -> Function<'a> {
    let builder = Builder::before(gpu).at(launch.0.location());
    let taken: Vec<_> = gpu.block().into_iter().flat_map(Block::ops).map(Op::symbol).collect();
    let mut names = (0..).map(|number| format!("{}__{}__launch{number}", gpu.symbol(), launch.kernel()));
    let name = names.find(|name| !taken.contains(&name.as_str())).expect("some name is free");
    let no_attributes = builder.dictionary_attr(&[] as &[(&str, _)]);
    let parameters: Vec<_> = launch.0.operands().iter().map(|operand| (operand.type_(), no_attributes)).collect();
    let function = Function::build(builder, &name, &parameters, &[]);
    function.0.set_attr("sym_visibility", builder.string_attr("private"));
    function.0.set_attr("llvm.linkage", builder.parse_attr("#llvm.linkage<internal>"));
    function
}
