//! `gpu-to-spmd`: kernels and memory. Calls are inlined and control flow is structured by now.

use kopt_dialects::{
    Attr, Builder, Function, Kind, Mapping, Op, PassOptions, Predicate, Result, Scalar, Space, Translate, Type, Types,
    Value, Values, names,
};
use rustc_hash::{FxHashMap, FxHashSet};

use super::{memrefs::Shape, operations};
use crate::{UNTRANSLATED_KERNEL, objects};

pub(crate) fn to_spmd(module: Op<'_>, options: &PassOptions<'_>) -> Result<()> {
    if Function::all(module).into_iter().any(Function::is_kernel) {
        return Ok(());
    }
    if super::has_gpu_module(module) {
        return Err(
            module.error("gpu-to-spmd needs gpu-to-func and structuring first; --pipeline=import runs all three")
        );
    }
    let old = module.body().ops();
    let mut importer = Importer {
        mapping: Mapping::default(),
        bare_pointers: options.get("bare-ptr")?.unwrap_or(false),
        symbols: old.iter().map(|&op| (op.symbol(), op)).collect(),
        defined: FxHashSet::default(),
    };
    for kernel in Function::all(module).into_iter().filter(|function| function.0.attr(UNTRANSLATED_KERNEL).is_some()) {
        importer.kernel(kernel)?;
    }
    old.into_iter().for_each(Op::erase);
    Ok(())
}

struct Importer<'a> {
    mapping: Mapping<'a>,
    bare_pointers: bool,
    symbols: FxHashMap<&'a str, Op<'a>>,
    /// The names of the `spmd.global`s so far.
    defined: FxHashSet<String>,
}

impl<'a> Importer<'a> {
    fn kernel(&mut self, old: Function<'a>) -> Result<()> {
        let builder = Builder::before(old.0);
        let mut parameters = Vec::new();
        for (value, attributes) in old.parameters() {
            parameters.extend(self.expand_parameter(builder.at(value.location()), value, &attributes)?);
        }
        let new = Function::build(builder, old.0.symbol(), &parameters, &[]);
        new.0.set_attr(names::KERNEL, builder.unit_attr());
        if let Some(sides) = old.0.attr(names::BLOCK_SIZE).or(old.0.attr("gpu.known_block_size")) {
            new.0.set_attr(names::BLOCK_SIZE, sides);
        }

        let inside = builder.within(new.body());
        let mut arguments = new.body().arguments().into_iter();
        for value in old.body().arguments() {
            let Some(shape) = Shape::of(value.type_()) else {
                self.mapping.set_parts(value, arguments.next());
                continue;
            };
            // A descriptor starts with the allocated pointer, which only deallocation needs.
            let (skipped, count) = if self.bare_pointers { (0, 1) } else { (1, 2 + 2 * shape.rank()) };
            let fields: Vec<_> = arguments.by_ref().skip(skipped).take(count).collect();
            self.mapping.set_parts(value, shape.parts(inside, fields[0], |position| fields[1 + position]));
        }
        self.translate_all(inside, &old.body().ops())
    }

    fn expand_parameter(
        &self,
        builder: Builder<'a>,
        value: Value<'a>,
        attributes: &[(&str, Attr<'a>)],
    ) -> Result<Vec<(Type<'a>, Attr<'a>)>> {
        let plain = |ty| (ty, builder.dictionary_attr(&[] as &[(&str, _)]));
        let Some(shape) = Shape::of(value.type_()) else {
            return Ok(self.types_of(builder, &[value])?.into_iter().map(plain).collect());
        };
        let refuse =
            |why: &str| Err(kopt_dialects::Diagnostic::at(builder.location(), format!("'{}' {why}", value.type_())));
        let space = match shape.space {
            Space::Generic => Space::Global,
            Space::Shared | Space::Private => {
                return refuse("cannot be a kernel's parameter: the host cannot reach it");
            }
            space => space,
        };
        let find = |name| Attr::among(attributes, name);
        let align = find("llvm.align").and_then(Attr::bits).unwrap_or(1).max(shape.element_size());
        let mut facts = vec![(names::ALIGN, builder.number_attr(align))];
        facts.extend(find("llvm.noalias").map(|unit| (names::NOALIAS, unit)));
        let pointer = builder.type_(Scalar::Ptr(space));
        let with = |attributes: &[_]| (pointer, builder.dictionary_attr(attributes));
        let memref = (names::MEMREF, builder.type_attr(value.type_()));
        match self.bare_pointers {
            true if shape.statics().all(|known| known.is_some()) => {
                facts.extend([memref, (names::BARE, builder.unit_attr())]);
                Ok(vec![with(&facts)])
            }
            true => refuse("is not static, so it cannot be passed as a bare pointer"),
            false => {
                let numbers = shape.statics().map(|_| plain(builder.type_(Scalar::Index)));
                Ok([with(&[memref]), with(&facts)].into_iter().chain(numbers).collect())
            }
        }
    }

    /// A `memref` with no address space keeps its pointer's real one, until it meets others in `scf` or a `select`.
    fn generalize(&mut self, builder: Builder<'a>, values: &[Value<'a>]) -> Vec<(Value<'a>, Values<'a>)> {
        let mut originals = Vec::new();
        for &value in values {
            if let Some(shape) = Shape::of(value.type_()) {
                let mut parts = self.mapping.parts(value);
                originals.push((value, parts.clone()));
                parts[0] = objects::cast(builder, parts[0], shape.space);
                self.mapping.set_parts(value, parts);
            }
        }
        originals
    }

    fn allocate(&mut self, builder: Builder<'a>, op: Op<'a>, shape: &Shape<'a>) -> Result<Value<'a>> {
        let size = shape.extent().ok_or_else(|| op.error("memory that a kernel allocates needs a static size"))?;
        let align = op.number("alignment").unwrap_or(1).max(shape.element_size());
        if shape.space != Space::Shared {
            return Ok(objects::private(builder, size, align));
        }
        let function = op.ancestors().find(|op| op.kind() == Kind::Func).expect("the operation is in a kernel");
        let mut names = (0..).map(|number| format!("{}.shared{number}", function.symbol()));
        let name = names.find(|name| !self.symbols.contains_key(name.as_str()) && self.defined.insert(name.clone()));
        let name = name.expect("some name is free");
        let first = function.block().and_then(|module| module.first()).unwrap_or(function);
        objects::define(Builder::before(first).at(op.location()), &name, Space::Shared, size, align, None);
        Ok(objects::address_of(builder, &name, Space::Shared))
    }

    fn global(&mut self, builder: Builder<'a>, op: Op<'a>, shape: &Shape<'a>) -> Result<Value<'a>> {
        let name = op.attr("name").and_then(Attr::text).unwrap_or_default();
        let global = *self.symbols.get(name).ok_or_else(|| op.unsupported())?;
        let space = match shape.space {
            Space::Generic | Space::Global if global.attr("constant").is_some() => Space::Constant,
            Space::Generic => Space::Global,
            space => space,
        };
        if self.defined.insert(name.to_owned()) {
            let initial = global.attr("initial_value");
            let size = shape.extent().filter(|&size| size > 0 && (initial.is_some() || space == Space::Shared));
            let size = size.ok_or_else(|| global.error(format!("'{name}' is declared but not defined")))?;
            let contents = match initial.filter(|&value| value != builder.unit_attr()) {
                Some(value) => {
                    Some(bytes_of(value, shape, size).ok_or_else(|| global.error("unsupported initial value"))?)
                }
                None => None,
            };
            let align = global.number("alignment").unwrap_or(1).max(shape.element_size());
            objects::define(Builder::before(global), name, space, size, align, contents.as_deref());
        }
        Ok(objects::address_of(builder, name, space))
    }

    /// An operation that makes a `memref`.
    fn define_memref(&mut self, builder: Builder<'a>, op: Op<'a>, shape: &Shape<'a>) -> Result<Values<'a>> {
        let operands = op.operands();
        let mut source = operands.first().map(|&first| self.mapping.parts(first)).unwrap_or_default();
        let is_static = |_| unreachable!("the type has an extent");
        Ok(match op.name() {
            "memref.alloca" => shape.parts(builder, self.allocate(builder, op, shape)?, is_static),
            "memref.alloc" if shape.space == Space::Shared => {
                shape.parts(builder, self.allocate(builder, op, shape)?, is_static)
            }
            "memref.get_global" => shape.parts(builder, self.global(builder, op, shape)?, is_static),
            "memref.cast" | "memref.memory_space_cast" => source,
            "memref.assume_alignment" => {
                let align = op.number("alignment").unwrap_or(1);
                source[0] = builder.op(Kind::Assume, &source[..1]).number("multiple_of", align).value(source[0].ty());
                source
            }
            "memref.reinterpret_cast" => {
                let mut dynamic = self.mapping.all(&operands[1..]).into_iter();
                let numbers =
                    ["static_offsets", "static_sizes", "static_strides"].into_iter().flat_map(|name| op.integers(name));
                let number =
                    |known| if known == i64::MIN { dynamic.next() } else { Some(builder.int(Scalar::Index, known)) };
                [source[0]].into_iter().chain(numbers.filter_map(number)).collect()
            }
            _ => return Err(op.unsupported()),
        })
    }

    /// An operation that uses a `memref`, which is operand number `position`.
    fn use_memref(&mut self, builder: Builder<'a>, op: Op<'a>, position: usize) -> Option<Values<'a>> {
        let operands = op.operands();
        let (shape, parts) = (Shape::of(operands[position].type_())?, self.mapping.parts(operands[position]));
        let (value, indices) = (self.mapping.all(&operands[..position]), self.mapping.all(&operands[position + 1..]));
        let address = || shape.address(builder, &parts, &indices);
        let align = op.number("alignment").unwrap_or(shape.element_size());
        let one = |value| Some([value].into_iter().collect());
        match op.name() {
            "memref.load" | "vector.load" => one(builder.load(address(), op.result().ty(), align, false)),
            "memref.store" | "vector.store" => {
                builder.store(address(), value[0], align, false);
                Some(Values::new())
            }
            "memref.atomic_rmw" => {
                let combiner = operations::atomic_combiner(op)?;
                one(builder.op(Kind::Atomic, &[address(), value[0]]).keyword(combiner).value(value[0].ty()))
            }
            "memref.dim" => one((0..shape.rank()).fold(builder.zero(Scalar::Index), |otherwise, dimension| {
                let is_asked = builder.compare_with(Predicate::Eq, indices[0], dimension as i64);
                builder.select(is_asked, parts[2 + dimension], otherwise)
            })),
            // The first result is the buffer: the pointer, with offset 0.
            "memref.extract_strided_metadata" => {
                Some([parts[0], builder.zero(Scalar::Index)].into_iter().chain(parts[1..].iter().copied()).collect())
            }
            "memref.dealloc" if shape.space == Space::Shared => Some(Values::new()),
            _ => None,
        }
    }
}

impl<'a> Translate<'a> for Importer<'a> {
    fn mapping(&mut self) -> &mut Mapping<'a> {
        &mut self.mapping
    }

    fn part_types(&self, builder: Builder<'a>, ty: Type<'a>) -> Option<Types<'a>> {
        if let Some(shape) = Shape::of(ty) {
            let numbers = shape.statics().map(|_| Scalar::Index);
            return Some(
                [Scalar::Ptr(shape.space)].into_iter().chain(numbers).map(|part| builder.type_(part)).collect(),
            );
        }
        (ty.ty().scalar != Scalar::Other).then(|| [ty].into_iter().collect())
    }

    fn translate(&mut self, builder: Builder<'a>, op: Op<'a>) -> Result<()> {
        let (operands, results) = (op.operands(), op.results());
        let made = results.first().filter(|_| results.len() == 1).and_then(|result| Shape::of(result.type_()));
        let parts = match op.kind() {
            Kind::Freeze => self.mapping.parts(operands[0]),
            Kind::Poison => {
                let types = self.types_of(builder, &results)?;
                types.into_iter().map(|ty| builder.op(Kind::Poison, &[]).typed_value(ty)).collect()
            }
            Kind::Call => return Err(op.error("this call could not be inlined")),
            Kind::Other if made.is_some() => self.define_memref(builder, op, &made.expect("it was just tested"))?,
            Kind::Other => {
                let parts = match operands.iter().position(|operand| operand.type_().memref().is_some()) {
                    Some(_)
                        if results
                            .iter()
                            .chain(&operands)
                            .any(|value| self.part_types(builder, value.type_()).is_none()) =>
                    {
                        None
                    }
                    Some(position) => self.use_memref(builder, op, position),
                    None => operations::translate(builder, op, &self.mapping.all(&operands)),
                };
                parts.ok_or_else(|| op.unsupported())?
            }
            kind => {
                let originals = self.generalize(builder, &operands);
                if kind == Kind::Select {
                    self.select_parts(builder, op);
                } else {
                    self.copy(builder, op)?;
                }
                originals.into_iter().rev().for_each(|(value, parts)| self.mapping.set_parts(value, parts));
                return Ok(());
            }
        };
        self.bind(builder, &results, &parts)
    }
}

/// A dense constant as it lies in memory.
fn bytes_of(value: Attr<'_>, shape: &Shape<'_>, size: u64) -> Option<Vec<u8>> {
    let width = shape.element_size() as usize;
    let mut bytes = Vec::new();
    for index in 0..size as usize / width {
        bytes.extend_from_slice(value.element(index)?.bits()?.to_le_bytes().get(..width)?);
    }
    shape.element.lanes.is_none().then_some(bytes)
}
