//! `llvm-to-spmd`: kernels, memory and aggregates. A struct or array value becomes its leaves.

use kopt_dialects::{
    Access, Attr, Builder, Function, Kind, Mapping, Op, PassOptions, Result, Scalar, Space, Translate, Ty, Type, Types,
    Value, Values, names,
};
use rustc_hash::{FxHashMap, FxHashSet};

use super::{copies::Fill, layout, operations, parameters};
use crate::{UNTRANSLATED_KERNEL, objects, opencl};

/// In a `getelementptr`'s list of constant indices, the mark of one that is an operand.
const DYNAMIC_INDEX: i64 = i32::MIN as i64;

pub(crate) fn to_spmd(module: Op<'_>, _: &PassOptions<'_>) -> Result<()> {
    let old = module.body().ops();
    let globals = old.iter().filter(|op| op.name() == "llvm.mlir.global").map(|&op| (op.symbol(), op)).collect();
    let mut importer = Importer { mapping: Mapping::default(), globals, defined: FxHashSet::default() };
    for kernel in Function::all(module).into_iter().filter(|function| function.0.attr(UNTRANSLATED_KERNEL).is_some()) {
        importer.kernel(kernel)?;
        kernel.0.erase();
    }
    old.into_iter().filter(|op| op.name().starts_with("llvm.")).for_each(Op::erase);
    for (name, _) in module.attrs() {
        if name.starts_with("llvm.") || name.starts_with("dlti.") {
            module.remove_attr(name);
        }
    }
    Ok(())
}

struct Importer<'a> {
    mapping: Mapping<'a>,
    globals: FxHashMap<&'a str, Op<'a>>,
    /// The globals that have their `spmd.global`.
    defined: FxHashSet<&'a str>,
}

impl<'a> Importer<'a> {
    fn kernel(&mut self, old: Function<'a>) -> Result<()> {
        let builder = Builder::before(old.0);
        let mut parameters = Vec::new();
        for (value, attributes) in old.parameters() {
            let refusal = || old.0.error(format!("unsupported parameter type '{}'", value.type_()));
            parameters.push(parameters::translate(builder, old.0, value, &attributes).ok_or_else(refusal)?);
        }
        let new = Function::build(builder, old.0.symbol(), &parameters, &[]);
        new.0.set_attr(names::KERNEL, builder.unit_attr());
        if let Some(sides) = old.0.attr(names::BLOCK_SIZE) {
            new.0.set_attr(names::BLOCK_SIZE, sides);
        }
        let inside = builder.within(new.body());
        for (&old, new) in old.body().arguments().iter().zip(new.body().arguments()) {
            let is_copy = new.scalar().space() == Some(Space::Private);
            self.mapping.set(old, if is_copy { objects::cast(inside, new, Space::Generic) } else { new });
        }
        self.translate_all(inside, &old.body().ops())
    }

    fn address_of(&mut self, builder: Builder<'a>, op: Op<'a>, ty: Ty) -> Result<Value<'a>> {
        let name = op.attr("global_name").and_then(Attr::text).unwrap_or_default();
        let refuse = |why: &str| op.error(format!("'{}' {why}", opencl::source_name(name)));
        let global = *self.globals.get(name).ok_or_else(|| refuse("is a function, and its address cannot be taken"))?;
        let declared = ty.scalar.space().expect("an address is a pointer");
        let space = if declared == Space::Generic { Space::Global } else { declared };
        if self.defined.insert(name) {
            let stored = global.attr("global_type").and_then(Attr::as_type).expect("a global has a type");
            let layout = layout::of(stored).ok_or_else(|| refuse("has an unsupported type"))?;
            if global.attr("value").is_none() && global.entry(0).is_none() {
                return Err(refuse("is declared but not defined"));
            }
            let is_bytes = stored.llvm_array().is_some_and(|(element, _)| element.ty() == Scalar::I8.into())
                && global.walk().iter().all(|op| op.name() != "llvm.mlir.addressof");
            if space != Space::Shared && !is_bytes {
                return Err(refuse("is initialised with an address, which is not supported"));
            }
            let align = global.number("alignment").unwrap_or(layout.align);
            let contents = global.attr("value").and_then(Attr::bytes).filter(|_| space != Space::Shared);
            let place = Builder::before(global).at(builder.location());
            objects::define(place, name, space, layout.size, align, contents);
        }
        Ok(objects::cast(builder, objects::address_of(builder, name, space), declared))
    }

    /// The parts of the result of an LLVM operation, or nothing if it is not supported.
    fn parts_of(&mut self, builder: Builder<'a>, op: Op<'a>) -> Result<Option<Values<'a>>> {
        let operands = self.mapping.all(&op.operands());
        let types: Vec<_> = self.types_of(builder, &op.results())?.into_iter().map(Type::ty).collect();
        let each = |make: &dyn Fn(Ty) -> Value<'a>| Some(types.iter().copied().map(make).collect());
        let one = |value: Option<Value<'a>>| value.map(|value| [value].into_iter().collect());
        Ok(match op.name() {
            "llvm.mlir.constant" => op.attr("value").and_then(|value| constants(builder, value, &types)),
            // `undef` may be any value, but unlike poison it does not spread.
            "llvm.mlir.zero" | "llvm.mlir.undef" => each(&|ty| builder.zero(ty)),
            "llvm.mlir.poison" | "ub.poison" => each(&|ty| builder.op(Kind::Poison, &[]).value(ty)),
            "llvm.mlir.addressof" => one(Some(self.address_of(builder, op, types[0])?)),
            "llvm.freeze" => Some(operands.iter().map(|&part| builder.apply(Kind::Freeze, &[part])).collect()),
            "llvm.select" => {
                let (yes, no) = operands[1..].split_at(types.len());
                Some(yes.iter().zip(no).map(|(&yes, &no)| builder.select(operands[0], yes, no)).collect())
            }
            "llvm.extractvalue" => {
                layout::leaf_range(op.operand(0).type_(), &op.integers("position")).map(|range| operands[range].into())
            }
            "llvm.insertvalue" => layout::leaf_range(op.operand(0).type_(), &op.integers("position")).map(|range| {
                let (whole, member) = operands.split_at(types.len());
                [&whole[..range.start], member, &whole[range.end..]].concat().into()
            }),
            "llvm.alloca" => one(Some(alloca(builder, op, operands[0])?)),
            "llvm.getelementptr" => one(element_pointer(builder, op, &operands)),
            "llvm.load" | "llvm.store" => Some(access(builder, op, &operands)?),
            "llvm.intr.memcpy" | "llvm.intr.memmove" | "llvm.intr.memset" => {
                Fill::of(op, &operands).build(builder);
                Some(Values::new())
            }
            "llvm.intr.trap" => Some(builder.op(Kind::Abort, &[]).build().results()),
            "llvm.intr.lifetime.start"
            | "llvm.intr.lifetime.end"
            | "llvm.intr.assume"
            | "llvm.intr.dbg.value"
            | "llvm.intr.dbg.declare"
            | "llvm.intr.experimental.noalias.scope.decl" => Some(Values::new()),
            "llvm.call" => Some(opencl::call(builder, op, &operands, &types)?),
            _ => one(types.first().and_then(|&ty| operations::translate(builder, op, &operands, ty))),
        })
    }
}

impl<'a> Translate<'a> for Importer<'a> {
    fn mapping(&mut self) -> &mut Mapping<'a> {
        &mut self.mapping
    }

    fn part_types(&self, builder: Builder<'a>, ty: Type<'a>) -> Option<Types<'a>> {
        Some(layout::leaves(ty)?.into_iter().map(|(leaf, _)| builder.type_(leaf)).collect())
    }

    fn translate(&mut self, builder: Builder<'a>, op: Op<'a>) -> Result<()> {
        if !matches!(op.kind(), Kind::Other | Kind::Poison) {
            return self.copy(builder, op).map(drop);
        }
        let parts = self.parts_of(builder, op)?.ok_or_else(|| match op.attr("intrin").and_then(Attr::text) {
            Some(intrinsic) => op.error(format!("unsupported intrinsic '{intrinsic}'")),
            None => op.unsupported(),
        })?;
        self.bind(builder, &op.results(), &parts)
    }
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

fn alloca<'a>(builder: Builder<'a>, op: Op<'a>, count: Value<'a>) -> Result<Value<'a>> {
    let layout = op.attr("elem_type").and_then(Attr::as_type).and_then(layout::of);
    let size = layout.zip(count.constant()).and_then(|(layout, count)| layout.size.checked_mul(count));
    let (layout, size) = layout.zip(size).ok_or_else(|| op.error("a private array needs a constant size"))?;
    let private = objects::private(builder, size, op.number("alignment").unwrap_or(layout.align));
    Ok(objects::cast(builder, private, Space::Generic))
}

fn element_pointer<'a>(builder: Builder<'a>, op: Op<'a>, operands: &[Value<'a>]) -> Option<Value<'a>> {
    let (mut pointer, mut dynamic) = (operands[0], operands[1..].iter().copied());
    let (mut ty, mut constant) = (op.attr("elem_type")?.as_type()?, 0i64);
    for (depth, index) in op.integers("rawConstantIndices").into_iter().enumerate() {
        // The first index steps over whole objects.
        let step = |index: i64| match depth {
            0 => Some((ty, index.wrapping_mul(layout::of(ty)?.size as i64))),
            _ => layout::member(ty, index),
        };
        let variable = if index == DYNAMIC_INDEX { dynamic.next() } else { None };
        let (inner, bytes) = match variable.map_or(Ok(index), |value| value.signed_constant().ok_or(value)) {
            Ok(index) => step(index)?,
            Err(index) => {
                let (inner, stride) = step(1)?;
                pointer = builder.indexed(pointer, index, stride as u64);
                (inner, 0)
            }
        };
        (ty, constant) = (inner, constant.wrapping_add(bytes));
    }
    Some(builder.offset(pointer, constant))
}

/// A load or a store, leaf by leaf. The address is the last operand.
fn access<'a>(builder: Builder<'a>, op: Op<'a>, operands: &[Value<'a>]) -> Result<Values<'a>> {
    if op.number("ordering").is_some_and(|ordering| ordering != 0) {
        return Err(op.error("atomic loads and stores are not supported"));
    }
    let (&address, stored) = operands.split_last().expect("an access has an address");
    let is_load = op.name() == "llvm.load";
    let whole = if is_load { op.result() } else { op.operand(0) }.type_();
    let align = op.number("alignment").or_else(|| Some(layout::of(whole)?.align)).unwrap_or(1);
    let (volatile, mut loaded) = (op.attr("volatile_").is_some(), Values::new());
    for (index, (ty, offset)) in layout::leaves(whole).unwrap_or_default().into_iter().enumerate() {
        let (address, align) = (builder.offset(address, offset as i64), Access::align_at(align, offset));
        if is_load {
            loaded.push(builder.load(address, ty, align, volatile));
        } else {
            builder.store(address, stored[index], align, volatile);
        }
    }
    Ok(loaded)
}
