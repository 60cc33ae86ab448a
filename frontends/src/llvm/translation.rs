//! `llvm-to-spmd`: kernels and their operations. A struct or array value becomes its leaves.

use kopt_dialects::{
    Attr, Builder, Function, Kind, Mapping, Op, PassContext, Result, Scalar, Translate, Ty, Type, Types, Value, Values,
    llvm::NEVER, names,
};

use super::{
    atomics, convergence, copies::Fill, declarations, functions::UNROLL_MARKER, globals::Globals, intrinsics,
    layout::Spaces, memory, operations, origin::Origin, parameters, prepare::MISSING_LIBRARY,
};
use crate::{UNTRANSLATED_KERNEL, cuda, objects, opencl};

pub(crate) fn to_spmd(module: Op<'_>, _: &PassContext<'_>) -> Result<()> {
    let old = module.body().ops();
    let mut importer = Importer::new(module);
    for kernel in Function::all(module).into_iter().filter(|function| function.0.attr(UNTRANSLATED_KERNEL).is_some()) {
        importer.kernel(kernel)?;
        kernel.0.erase();
    }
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
    joins_iterations: bool,
}

impl<'a> Importer<'a> {
    pub(crate) fn new(module: Op<'a>) -> Self {
        let origin = Origin::of(module);
        let globals = Globals::of(module, origin);
        Self { mapping: Mapping::default(), spaces: globals.spaces(), globals, origin, joins_iterations: false }
    }

    /// Defines those of `ops` that are variables which only the host uses.
    pub(crate) fn define_external(&mut self, ops: &[Op<'a>]) -> Result<()> {
        self.globals.define_external(ops)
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
        self.joins_iterations = parameters::recorded(old.0, convergence::JOINS_ITERATIONS).is_some();
        self.translate_all(inside, &old.body().ops())
    }

    /// The parts of the result of an LLVM operation, or nothing if it is not supported.
    fn parts_of(&mut self, builder: Builder<'a>, op: Op<'a>) -> Result<Option<Values<'a>>> {
        let (operands, spaces) = (self.mapping.all(&op.operands()), self.spaces);
        let types: Vec<_> = self.types_of(builder, &op.results())?.into_iter().map(Type::ty).collect();
        let each = |make: &dyn Fn(Ty) -> Value<'a>| Some(types.iter().copied().map(make).collect());
        let one = |value: Option<Value<'a>>| value.map(|value| [value].into_iter().collect());
        if let Some(name) = cuda::intrinsic_name(op) {
            return Ok(cuda::intrinsic(builder, name, &operands, &types));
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
            "llvm.inline_asm" => Some(cuda::assembly(builder, op, &operands, &types)?),
            "llvm.call" => Some(self.call(builder, op, &operands, &types)?),
            _ => match intrinsics::name(op) {
                Some(name) => intrinsics::translate(builder, op, name, &operands, &types),
                None => one(types.first().and_then(|&ty| operations::translate(builder, op, &operands, ty))),
            },
        })
    }

    /// A call to a function that has no body.
    fn call(&mut self, builder: Builder<'a>, op: Op<'a>, operands: &[Value<'a>], types: &[Ty]) -> Result<Values<'a>> {
        let symbol =
            op.attr("callee").and_then(Attr::text).ok_or_else(|| op.error("indirect calls are not supported"))?;
        if let Some(results) = self.printing_call(builder, op, symbol, types)? {
            return Ok(results);
        }
        if symbol == NEVER {
            return Ok([builder.zero(Scalar::BOOL)].into_iter().collect());
        }
        let all_join = self.joins_iterations && convergence::needs_every_lane(symbol);
        let translated = cuda::libdevice::call(builder, symbol, operands, op.flags());
        let translated = translated.or_else(|| opencl::call(builder, symbol, operands, types, op.flags(), all_join));
        let has_types = |results: &Values<'a>| results.iter().map(|result| result.ty()).eq(types.iter().copied());
        translated.filter(has_types).ok_or_else(|| {
            let name = opencl::source_name(symbol);
            op.error(
                match self.globals.function(symbol).and_then(|callee| parameters::recorded(callee, MISSING_LIBRARY)) {
                    Some(library) => format!("'{}' needs {library}", name.trim_start_matches("__nv_")),
                    None if opencl::is_for_images(&name) => {
                        no_images(if name.starts_with("__") { "sampler_t" } else { &name })
                    }
                    None if self.globals.function(symbol).is_some_and(|callee| callee.entry(0).is_some()) => {
                        format!("'{name}' cannot be inlined, and kopt makes no calls")
                    }
                    None => format!("'{name}' has no body, and is not a supported built-in"),
                },
            )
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
        if !matches!(op.kind(), Kind::Other | Kind::Poison) {
            let new = self.copy(builder, op)?;
            let inner = if op.kind() == Kind::While { op.body().ops() } else { Vec::new() };
            if let Some(factor) = inner.into_iter().find_map(|inner| inner.attr(UNROLL_MARKER)) {
                new.set_attr(names::UNROLL, factor);
            }
            return Ok(());
        }
        let parts = self.parts_of(builder, op)?.ok_or_else(|| {
            let known = cuda::intrinsic_name(op).map(|name| format!("nvvm.{name}"));
            match known.as_deref().or(intrinsics::name(op)) {
                Some(name) => op.error(format!("unsupported intrinsic 'llvm.{name}'")),
                None => op.unsupported(),
            }
        })?;
        self.bind(builder, &op.results(), &parts)
    }
}

fn no_images(name: &str) -> String {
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
