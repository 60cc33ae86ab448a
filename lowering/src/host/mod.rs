//! `simt` kernels without warp operations to an object file for this machine.
//!
//! `simt-to-host` makes each kernel a function for one instance, and an entry that hands it to the loops and threads
//! of `runtime.ll`. Once upstream has made control flow into branches, `host-leave-blocks` gives aborts their way out,
//! and makes a kernel with barriers a coroutine.

mod entries;
pub(crate) mod exits;
mod instances;

use std::collections::{BTreeMap, BTreeSet};

use kopt_dialects::{
    Builder, Diagnostic, Function, Kind, Module, NewOp, Op, PassContext, Result, Scalar, Space, Type, Value,
    llvm::{self, Target},
    ops,
};

use crate::nvvm::{self, instructions, memory::bytes_type};

/// The alignment of a block's shared memory, and of its coroutines' frames, in `runtime.ll`.
const MAX_ALIGNMENT: u64 = 4096;

/// The symbol that launches a kernel.
pub fn entry_symbol(kernel: &str) -> String {
    format!("kopt_{kernel}")
}

pub(crate) fn run(module: Op<'_>, _: &PassContext<'_>) -> Result<()> {
    let old = module.body().ops();
    let Some(&first) = old.first() else { return Ok(()) };
    let top = Builder::before(first);
    top.load_dialect("llvm");
    let objects = old.iter().filter(|op| op.kind() == Kind::SimtGlobal).map(|&op| (op.symbol(), op)).collect();
    let mut symbols = Symbols { top, objects, declared: BTreeSet::new(), texts: 0 };
    for &op in &old {
        match op.kind() {
            Kind::Func if op.entry(0).is_some() && Function(op).is_simt_kernel() => {
                let instance = instances::lower(&mut symbols, Function(op))?;
                entries::build(&mut symbols, Function(op), &instance);
            }
            Kind::Func if Function(op).is_simt() => {
                return Err(op.error(format!("'{}' stays a call, and code for the host makes none", op.symbol())));
            }
            Kind::SimtGlobal if op.keyword::<Space>() == Space::Shared => {}
            Kind::SimtGlobal => define(op),
            _ => return Err(op.error(format!("'{}' is not simt; run spmd-to-simt first", op.name()))),
        }
    }
    old.into_iter().for_each(Op::erase);
    Ok(())
}

/// Compiles a lowered module for this processor. `inspect` sees LLVM's IR after it is optimised.
pub fn emit(module: &mut Module<'_>, inspect: impl FnOnce(&llvm::Module<'_>)) -> Result<Vec<u8>> {
    let (context, target) = (llvm::Context::default(), Target::host()?);
    let mut code =
        module.to_llvm(&context).ok_or_else(|| Diagnostic::error("the module cannot be translated to LLVM IR"))?;
    let runtime = context.parse(include_bytes!("runtime.ll"), "runtime.ll")?;
    target.link(&mut code, runtime)?;
    target.optimize(&mut code, "always-inline,always-inline,function(sroa),default<O3>")?;
    inspect(&code);
    Ok(target.emit_object(code)?)
}

/// The module's objects, and what has been added to it.
struct Symbols<'a> {
    /// Where declarations go.
    top: Builder<'a>,
    objects: BTreeMap<&'a str, Op<'a>>,
    declared: BTreeSet<String>,
    texts: usize,
}

impl<'a> Symbols<'a> {
    /// Calls a function that is defined elsewhere.
    fn call(&mut self, builder: Builder<'a>, name: &str, arguments: &[Value<'a>], result: Option<Type<'a>>) -> Op<'a> {
        if self.declared.insert(name.to_owned()) {
            let types: Vec<_> = arguments.iter().map(|value| value.type_()).collect();
            nvvm::function(self.top, name, &types, &result.map_or("void".to_owned(), |ty| ty.to_string())).build();
        }
        call(builder, name, arguments).result_types(result.as_slice()).build()
    }

    /// A pointer to a C string.
    fn text(&mut self, builder: Builder<'a>, text: &[u8]) -> Value<'a> {
        self.texts += 1;
        let (name, bytes) = (format!("__kopt_text{}", self.texts), [text, b"\0"].concat());
        global(self.top, &name, bytes_type(builder, bytes.len() as u64), 1, true)
            .attr("value", builder.string_attr(&bytes))
            .build();
        address_of(builder, &name)
    }
}

fn pointer(builder: Builder<'_>) -> Type<'_> {
    builder.llvm_pointer_type(0)
}

fn call<'a>(builder: Builder<'a>, name: &str, arguments: &[Value<'a>]) -> NewOp<'a> {
    instructions::call(builder, "llvm.call", arguments).attr("callee", builder.symbol_attr(name))
}

fn intrinsic<'a>(builder: Builder<'a>, name: &str, arguments: &[Value<'a>]) -> NewOp<'a> {
    instructions::call(builder, "llvm.call_intrinsic", arguments).attr("intrin", builder.string_attr(name))
}

fn address_of<'a>(builder: Builder<'a>, name: &str) -> Value<'a> {
    builder
        .named("llvm.mlir.addressof", &[])
        .attr("global_name", builder.symbol_attr(name))
        .typed_value(pointer(builder))
}

fn offset<'a>(builder: Builder<'a>, base: Value<'a>, bytes: Value<'a>) -> Value<'a> {
    (builder.named("llvm.getelementptr", &[base, bytes]))
        .attr("rawConstantIndices", builder.i32s_attr(&[i32::MIN]))
        .attr("elem_type", builder.type_attr(builder.type_(Scalar::I8)))
        .typed_value(base.type_())
}

fn offset_by<'a>(builder: Builder<'a>, base: Value<'a>, bytes: u64) -> Value<'a> {
    if bytes == 0 { base } else { offset(builder, base, builder.bits(Scalar::I64, bytes)) }
}

fn global<'a>(builder: Builder<'a>, name: &str, ty: Type<'a>, align: u64, is_constant: bool) -> NewOp<'a> {
    (builder.named("llvm.mlir.global", &[]).regions(1).number("alignment", align).marked("constant", is_constant))
        .attr("sym_name", builder.string_attr(name))
        .attr("global_type", builder.type_attr(ty))
        .attr("linkage", builder.parse_attr("#llvm.linkage<internal>"))
}

fn object_symbol(name: &str) -> String {
    format!("__kopt_object.{name}")
}

/// Lowers an object in global or constant memory.
fn define(op: Op<'_>) {
    let (builder, name) = (Builder::before(op), object_symbol(op.symbol()));
    let start = |ty| global(builder, &name, ty, ops::Global(op).align(), op.keyword::<Space>() == Space::Constant);
    nvvm::objects::initialize(builder, op, start, |inside, target| address_of(inside, &object_symbol(target)));
}

/// Defines a function, and returns it, a builder for its body and its parameters.
fn function<'a>(
    builder: Builder<'a>,
    name: &str,
    parameters: &[Type<'a>],
    result: &str,
) -> (Op<'a>, Builder<'a>, Vec<Value<'a>>) {
    let linkage = if name.starts_with("__kopt") { "internal" } else { "external" };
    let new = nvvm::function(builder, name, parameters, result);
    let new = new.attr("linkage", builder.parse_attr(&format!("#llvm.linkage<{linkage}>"))).build();
    let body = new.add_block(0);
    (new, builder.within(body), parameters.iter().map(|&ty| body.add_argument(ty, builder.location())).collect())
}
