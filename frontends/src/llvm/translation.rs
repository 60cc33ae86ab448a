//! `llvm-to-spmd`: kernels and their operations. A struct or array value becomes its leaves.

use kopt_dialects::{
    Attr, Builder, Function, Kind, Mapping, Op, PassContext, Result, Translate, Ty, Type, Types, Value, Values, names,
    ops,
};
use rustc_hash::FxHashSet;

use super::{
    atomics, convergence,
    copies::Fill,
    declarations,
    functions::{UNROLL_MARKER, UNTRANSLATED_FUNCTION},
    globals::Globals,
    intrinsics,
    layout::Spaces,
    memory, operations,
    origin::Origin,
    parameters,
    prepare::NATIVE,
    refusals::{Cause, Refusals},
};
use crate::{UNTRANSLATED_KERNEL, cuda, objects, opencl};

pub(crate) fn to_spmd<'a>(module: Op<'a>, cx: &PassContext<'a>) -> Result<()> {
    let old = module.body().ops();
    let (mut importer, mut refusals) = (Importer::new(module), Refusals::default());
    importer.globals.is_relocatable = cx.option("relocatable")?.unwrap_or(false);
    let is_untranslated =
        |it: &Function<'a>| it.0.attr(UNTRANSLATED_KERNEL).or(it.0.attr(UNTRANSLATED_FUNCTION)).is_some();
    let functions: Vec<_> = Function::all(module).into_iter().filter(is_untranslated).collect();
    for &function in &functions {
        refusals.report(function, importer.function(function), functions.len() == 1, cx);
    }
    functions.into_iter().for_each(|function| function.0.erase());
    importer.define_external(&old)?;
    old.into_iter().filter(|op| op.name().starts_with("llvm.")).for_each(Op::erase);
    for (name, _) in module.attrs() {
        if name.starts_with("llvm.") || name.starts_with("dlti.") {
            module.remove_attr(name);
        }
    }
    Ok(())
}

pub(crate) struct Importer<'a> {
    pub mapping: Mapping<'a>,
    pub(super) spaces: Spaces,
    pub(super) globals: Globals<'a>,
    origin: Origin,
    /// Whether lanes may reach this kernel's uniform sub-group functions in different iterations.
    pub(super) joins_iterations: bool,
    /// The PTX version that this function was written for, if the chip has its instructions.
    pub(super) native_ptx: Option<u64>,
    /// Whether this function has private arrays that live on its stack.
    uses_stack: bool,
    /// The functions that are called.
    pub(super) declared: FxHashSet<&'a str>,
    /// What is wrong with this function so far, if the translation goes on to find more.
    causes: Option<Vec<Cause>>,
}

impl<'a> Importer<'a> {
    pub(crate) fn new(module: Op<'a>) -> Self {
        let origin = Origin::of(module);
        let globals = Globals::of(module, origin);
        Self {
            mapping: Mapping::default(),
            spaces: globals.spaces(),
            globals,
            origin,
            joins_iterations: false,
            native_ptx: None,
            uses_stack: false,
            declared: FxHashSet::default(),
            causes: None,
        }
    }

    /// Defines those of `ops` that are variables which only the host uses.
    pub(crate) fn define_external(&mut self, ops: &[Op<'a>]) -> Result<()> {
        self.globals.define_external(ops)
    }

    /// Translates a kernel or a device function, and returns why it is refused, if it is.
    fn function(&mut self, old: Function<'a>) -> Vec<Cause> {
        self.joins_iterations = parameters::recorded(old.0, convergence::JOINS_ITERATIONS).is_some();
        self.native_ptx = parameters::recorded(old.0, NATIVE).and_then(|version| version.parse().ok());
        self.uses_stack = old.0.walk().into_iter().any(memory::is_on_stack);
        self.causes = Some(Vec::new());
        let outcome =
            if old.0.attr(UNTRANSLATED_KERNEL).is_some() { self.kernel(old) } else { self.device_function(old) };
        self.causes.take().into_iter().flatten().chain(outcome.err().map(|error| Cause::at(old.0, error))).collect()
    }

    fn kernel(&mut self, old: Function<'a>) -> Result<()> {
        let builder = Builder::before(old.0);
        let mut parameters = Vec::new();
        for (value, attributes) in old.parameters() {
            if let Some(name) = parameters::source_type(old.0, value).filter(|name| opencl::is_for_images(name)) {
                return Err(old.0.error(no_images(name)));
            }
            let refusal = || old.0.error(format!("unsupported parameter type '{}'", value.type_()));
            parameters
                .push(parameters::translate(builder, self.spaces, old.0, value, &attributes).ok_or_else(refusal)?);
        }
        let new = Function::build(builder, old.0.symbol(), &parameters, &[]);
        declarations::of(builder, old.0)?.into_iter().for_each(|(name, value)| new.0.set_attr(name, value));
        let inside = builder.within(new.body());
        for (&old, new) in old.body().arguments().iter().zip(new.body().arguments()) {
            if parameters::is_passed_as_bytes(self.spaces, old.type_()) {
                self.types_of(inside, &[old])?;
                self.mapping.set_parts(old, memory::load_whole(inside, self.spaces, new, old.type_()));
                continue;
            }
            let declared = self.spaces.simple(old.type_()).and_then(|ty| ty.scalar.space());
            self.mapping.set(old, declared.map_or(new, |space| objects::cast(inside, new, space)));
        }
        self.translate_all(inside, &old.body().ops())
    }

    /// The parts of the result of an LLVM operation, or nothing if it is not supported.
    fn parts_of(&mut self, builder: Builder<'a>, op: Op<'a>) -> Result<Option<Values<'a>>> {
        let (operands, spaces) = (self.mapping.all(&op.operands()), self.spaces);
        let types: Vec<_> = self.types_of(builder, &op.results())?.into_iter().map(Type::ty).collect();
        let each = |make: &dyn Fn(Ty) -> Value<'a>| Some(types.iter().copied().map(make).collect());
        let one = |value: Option<Value<'a>>| value.map(|value| [value].into_iter().collect());
        let instruction = cuda::Instruction { op, operands: &operands, results: &types, native_ptx: self.native_ptx };
        if let Some(name) = cuda::intrinsic_name(op) {
            return instruction.intrinsic(builder, name);
        }
        Ok(match op.name() {
            "llvm.mlir.constant" => op.attr("value").and_then(|value| constants(builder, value, &types)),
            // `undef` may be any value, but unlike poison it does not spread.
            "llvm.mlir.zero" | "llvm.mlir.undef" => each(&|ty| builder.zero(ty)),
            "llvm.mlir.poison" | "ub.poison" => each(&|ty| builder.op(Kind::Poison, &[]).value(ty)),
            "llvm.mlir.addressof" => one(Some(self.globals.address_of(builder, op)?)),
            "llvm.freeze" => Some(operands.iter().map(|&part| builder.apply(Kind::Freeze, &[part])).collect()),
            "llvm.select" => {
                let (yes, no) = operands[1..].split_at(types.len());
                Some(yes.iter().zip(no).map(|(&yes, &no)| builder.select(operands[0], yes, no)).collect())
            }
            "llvm.extractvalue" => {
                spaces.leaf_range(op.operand(0).type_(), &op.integers("position")).map(|range| operands[range].into())
            }
            "llvm.insertvalue" => spaces.leaf_range(op.operand(0).type_(), &op.integers("position")).map(|range| {
                let (whole, member) = operands.split_at(types.len());
                [&whole[..range.start], member, &whole[range.end..]].concat().into()
            }),
            "llvm.alloca" => one(Some(memory::alloca(builder, op, operands[0])?)),
            "llvm.getelementptr" => one(memory::element_pointer(builder, op, &operands)),
            "llvm.load" | "llvm.store" => {
                atomics::ordered(builder, op, self.origin, || Some(memory::access(builder, spaces, op, &operands)))
            }
            "llvm.atomicrmw" | "llvm.cmpxchg" | "llvm.fence" => atomics::translate(builder, op, self.origin, &operands),
            "llvm.intr.memcpy"
            | "llvm.intr.memcpy.inline"
            | "llvm.intr.memmove"
            | "llvm.intr.memset"
            | "llvm.intr.memset.inline" => {
                Fill::of(builder, op, &operands).build(builder);
                Some(Values::new())
            }
            "llvm.inline_asm" => Some(instruction.assembly(builder)?),
            "llvm.intr.stacksave" if self.uses_stack => each(&|ty| builder.op(Kind::StackSave, &[]).value(ty)),
            "llvm.intr.stackrestore" if self.uses_stack => {
                Some(builder.op(Kind::StackRestore, &operands).build().results())
            }
            "func.call" => Some(self.call_function(builder, op, ops::Call(op).callee())?),
            "llvm.call" => Some(self.call(builder, op, &operands, &types)?),
            _ => match intrinsics::name(op) {
                Some(name) => intrinsics::translate(builder, op, name, &operands, &types),
                None => one(types.first().and_then(|&ty| operations::translate(builder, op, &operands, ty))),
            },
        })
    }
}

impl<'a> Translate<'a> for Importer<'a> {
    fn mapping(&mut self) -> &mut Mapping<'a> {
        &mut self.mapping
    }

    fn part_types(&self, builder: Builder<'a>, ty: Type<'a>) -> Option<Types<'a>> {
        Some(self.spaces.leaves(ty)?.into_iter().map(|(leaf, _)| builder.type_(leaf)).collect())
    }

    fn translate(&mut self, builder: Builder<'a>, op: Op<'a>) -> Result<()> {
        if op.attr(UNROLL_MARKER).is_some() {
            return Ok(());
        }
        if !matches!(op.kind(), Kind::Other | Kind::Poison | Kind::Call) {
            let new = self.copy(builder, op)?;
            let inner = if op.kind() == Kind::While { op.body().ops() } else { Vec::new() };
            if let Some(factor) = inner.into_iter().find_map(|inner| inner.attr(UNROLL_MARKER)) {
                new.set_attr(names::UNROLL, factor);
            }
            return Ok(());
        }
        let unsupported = || {
            let known = cuda::intrinsic_name(op).map(|name| format!("nvvm.{name}"));
            match known.as_deref().or(intrinsics::name(op)) {
                Some(name) => op.error(format!("unsupported intrinsic 'llvm.{name}'")),
                None => op.unsupported(),
            }
        };
        let types = self.types_of(builder, &op.results())?;
        let parts = match (self.parts_of(builder, op).and_then(|parts| parts.ok_or_else(unsupported)), &mut self.causes)
        {
            (Err(error), Some(causes)) => {
                causes.push(Cause::at(op, error));
                types.into_iter().map(|ty| builder.op(Kind::Poison, &[]).typed_value(ty)).collect()
            }
            (parts, _) => parts?,
        };
        self.bind(builder, &op.results(), &parts)
    }
}

pub(super) fn no_images(name: &str) -> String {
    format!("'{name}' is not supported: kopt has no images or samplers")
}

/// A number, a vector, or an array of them.
fn constants<'a>(builder: Builder<'a>, value: Attr<'a>, types: &[Ty]) -> Option<Values<'a>> {
    let is_dense = value.element(0).is_some();
    let mut next = 0..;
    let mut leaf = |ty: Ty| {
        if let Some(bytes) = value.bytes() {
            return Some(builder.bits(ty, (*bytes.get(next.next()?)?).into()));
        }
        if !is_dense {
            return (types.len() == 1).then(|| builder.constant_of(ty, value));
        }
        let mut element = || Some(builder.constant_of(ty.scalar, value.element(next.next()?)?));
        let elements: Option<Vec<_>> = (0..ty.count()).map(|_| element()).collect();
        Some(builder.assemble(&elements?, ty))
    };
    types.iter().map(|&ty| leaf(ty)).collect()
}
